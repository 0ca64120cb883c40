package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

// railKeys are the keys that every rail has. Its others belong to its check.
var railKeys = keys[Rail]{
	{"check", aString, "The check that judges the text.", func(*Rail, *node) {}},
	{"name", aString, "What traces and replies call this rail. The default is the check's name.",
		func(r *Rail, v *node) { r.Name = v.text }},
	{"action", oneOf(check.Block, check.Mask, check.Redact, check.Drop, check.Retry, check.Flag),
		"What to do about a hit. The default is drop for documents and tool results, and block elsewhere.",
		func(r *Rail, v *node) { r.Action = check.Action(v.text) }},
	{"message", aString, "The answer to a blocked request, or the notice in place of what is dropped.",
		func(r *Rail, v *node) { r.Message = v.text }},
	{"on_block", oneOf("reply", "error"), "Whether a block is an answer with the message, or a 400. The default is the config's on_block.",
		func(r *Rail, v *node) { r.ErrorOnBlock = v.is("error") }},
	{"on_error", oneOf("block", "pass"), "Whether a check that fails stops the request. The default is block.",
		func(r *Rail, v *node) { r.PassOnError = v.is("pass") }},
	{"history", aBoolean, "Have a check that asks a model read older turns too.",
		func(r *Rail, v *node) { r.History = v.is(true) }},
	{"retries", between(0, 10), "How often a retry rail asks again before it blocks. The default is 2.",
		func(r *Rail, v *node) { r.Retries = int(v.value.(int64)) }},
	{"timeout", aDuration, "How long one run of a check that asks a model may take. The default is 1m.",
		func(r *Rail, v *node) { r.Timeout = v.value.(time.Duration) }},
	{"when", strict(conditionKeys.form()), "Run the rail only where all of these match.",
		func(r *Rail, v *node) { r.When = condition(v) }},
	{"unless", strict(conditionKeys.form()), "Skip the rail where all of these match.",
		func(r *Rail, v *node) { r.Unless = condition(v) }},
	{"async", aBoolean, "Only monitor: score the request after its answer has gone, and record the result in its trace.",
		func(r *Rail, v *node) { r.Async = v.is(true) }},
	{"sample", aShare, "The share of requests that an async rail scores. The default is 1.",
		func(r *Rail, v *node) { r.Sample, _ = strconv.ParseFloat(fmt.Sprint(v.value), 64) }},
}

var conditionKeys = keys[Condition]{
	{"model", listOf(aString), "Names of models, in which * stands for any text.",
		func(c *Condition, v *node) { c.Models = texts[string](v) }},
	{"tool", listOf(aString), "Names of tools, in which * stands for any text.",
		func(c *Condition, v *node) { c.Tools = texts[string](v) }},
	{"kind", listOf(oneOf(KindSystem, KindUser, KindAssistant, KindReasoning, KindDocument, KindToolCall,
		KindToolResult, KindToolDefinition, KindField, KindHelper)), "Kinds of text.",
		func(c *Condition, v *node) { c.Kinds = texts[Kind](v) }},
}

func condition(n *node) *Condition {
	c := &Condition{}
	conditionKeys.apply(c, n)
	return c
}

// narrowActions are the actions that only some stages can take.
var narrowActions = map[check.Action]struct {
	stages  []check.Stage
	instead string
}{
	check.Mask:  {[]check.Stage{check.StageInput, check.StageRetrieval, check.StageToolResult}, "redact"},
	check.Drop:  {[]check.Stage{check.StageRetrieval, check.StageToolResult}, "block or redact"},
	check.Retry: {[]check.Stage{check.StageToolCall, check.StageOutput}, "block"},
}

// paramsForm returns the schema of a check's parameters, which is empty if there is an error.
func paramsForm(spec check.Spec) (*schema, error) {
	params := &schema{}
	if len(spec.Params) > 0 {
		if err := json.Unmarshal(spec.Params, params); err != nil {
			return &schema{}, err
		}
	}
	for _, k := range railKeys {
		if params.Properties[k.name] != nil {
			return &schema{}, fmt.Errorf("%q is a key of every rail, so it cannot be a parameter", k.name)
		}
	}
	return params, nil
}

// railForm joins the keys of every rail to the parameters of one check.
func railForm(params *schema) *schema {
	s := strict(railKeys.form(params.Required...))
	maps.Copy(s.Properties, params.Properties)
	if params.AdditionalProperties != nil {
		s.AdditionalProperties = params.AdditionalProperties
	}
	return s
}

func (l *loader) addRails(stage check.Stage, rails *node) {
	taken, earlier := map[string]int{}, l.config.Rails[stage]
	for _, rail := range earlier {
		taken[rail.Name] = 1
	}
	for _, n := range rails.children {
		if len(l.errors) == maxFaults {
			return
		}
		rail, ok := l.rail(stage, n)
		listed := func(r Rail) bool { return r.Flow == rail.Flow && len(r.KeyPos)+len(rail.KeyPos) == 0 }
		if !ok || rail.Flow != "" && slices.ContainsFunc(earlier, listed) { // another file has the same flow
			continue
		}
		for base := rail.Name; taken[rail.Name] > 0; {
			taken[base]++
			rail.Name = fmt.Sprintf("%s#%d", base, taken[base])
		}
		taken[rail.Name] = 1
		if len(l.config.Rails[stage]) == maxRails {
			l.errorf(n.pos, "a stage can have at most %d rails", maxRails)
			return
		}
		l.config.Rails[stage] = append(l.config.Rails[stage], rail)
	}
}

// rail reads one item of a stage, and reports whether it is sound.
func (l *loader) rail(stage check.Stage, n *node) (Rail, bool) {
	if l.namesFlow(n) {
		return l.flowRail(n)
	}
	before := l.failures
	spec, ok := l.specFor(n)
	if !ok {
		return Rail{}, false
	}
	params, err := paramsForm(spec)
	if err != nil {
		l.errorf(n.pos, "the %s check declares its parameters wrongly: %v", spec.Name, err)
		return Rail{}, false
	}
	if n.shape == scalar {
		n = &node{shape: mapping, pos: n.pos, children: []*node{{key: "check", keyPos: n.pos, pos: n.pos, text: spec.Name}}}
	}
	n = l.conform(n, railForm(params), "the "+spec.Name+" check")

	rail := Rail{Pos: n.pos, Check: spec.Name, KeyPos: map[string]Pos{}, Action: check.Block, Retries: 2, Timeout: time.Minute}
	if stage == check.StageRetrieval || stage == check.StageToolResult {
		rail.Action = check.Drop
	}
	for _, field := range n.children {
		rail.KeyPos[field.key] = field.keyPos
	}
	given := railKeys.apply(&rail, n)
	keepFirst(&rail.Name, spec.Name)
	if l.failures == before { // or else a faulty value, having been left out, is blamed twice
		l.checkConditions(rail)
		l.checkAsync(&rail)
		if rail.Params, err = encodeParams(params, given); err != nil {
			l.errorf(n.pos, "parameters of the %s check: %v", spec.Name, err)
		}
	}
	if narrow, ok := narrowActions[rail.Action]; ok && !slices.Contains(narrow.stages, stage) {
		l.errorf(rail.KeyPos["action"], "%s works only at these stages: %s; at %s, use %s",
			rail.Action, strings.Join(choices(oneOf(narrow.stages...)), ", "), stage, narrow.instead)
	}
	return rail, l.failures == before
}

// encodeParams also holds the parameters to the keywords that [loader.conform] does not know.
func encodeParams(params *schema, given map[string]any) (json.RawMessage, error) {
	resolved, err := params.Resolve(nil)
	if err != nil {
		return nil, err
	}
	if err := resolved.Validate(given); err != nil {
		return nil, err
	}
	return json.Marshal(given)
}

func (l *loader) checkConditions(rail Rail) {
	for name, c := range map[string]*Condition{"when": rail.When, "unless": rail.Unless} {
		if c != nil && len(c.Models)+len(c.Tools)+len(c.Kinds) == 0 {
			l.errorf(rail.KeyPos[name], "%s names no model, tool or kind, so it would match everything; name one, or remove it", name)
		}
	}
}

var aShare = &schema{Type: "number", Minimum: new(0.0), Maximum: new(1.0)}

// checkAsync refuses a rail that would seem to guard traffic which it only watches.
func (l *loader) checkAsync(rail *Rail) {
	if at, given := rail.KeyPos["sample"]; given && !rail.Async {
		l.errorf(at, "a rail that guards must see every request; to monitor a sample, add async: true")
	}
	if at, given := rail.KeyPos["action"]; given && rail.Async && rail.Action != check.Flag {
		l.errorf(at, "an async rail runs after the answer has gone, so it cannot %s; remove action or async", rail.Action)
	}
	if rail.Async {
		rail.Action, rail.PassOnError = check.Flag, true
	}
	if _, given := rail.KeyPos["sample"]; rail.Async && !given {
		rail.Sample = 1
	}
}

func (l *loader) checkNames() []string {
	names := make([]string, len(l.specs))
	for i, spec := range l.specs {
		names[i] = spec.Name
	}
	return names
}

// specFor finds the check that a rail names.
func (l *loader) specFor(n *node) (check.Spec, bool) {
	names := l.checkNames()
	name, noun := n, "rail"
	if n.shape == mapping {
		name, noun = n.get("check"), "check"
	}
	switch {
	case name == nil:
		l.errorf(n.pos, "a rail needs \"check\"%s", missingCheckCure(n, names))
	case name.shape != scalar || name.blank():
		l.errorf(name.pos, "a rail names one check, as in \"- check: NAME\"; start each rail with its own \"-\"")
	case choose(name.text, names) >= 0:
		return l.specs[choose(name.text, names)], true
	case strings.HasPrefix(name.text, "check:"):
		l.errorf(name.pos, "put a space after the colon")
	case l.namesFlow(name):
		l.errorf(name.pos, "%.60q is not a check; if it is a flow, write \"flow:\" in place of \"check:\"", name.text)
	default:
		l.errorf(name.pos, "unknown %s %.60q%s", noun, name.text, text.Hint(name.text, names))
	}
	return check.Spec{}, false
}

func missingCheckCure(n *node, names []string) string {
	for _, field := range n.children {
		switch {
		case text.Closest(field.key, []string{"check"}) != "":
			return fmt.Sprintf("; is %q a misspelling of it?", field.key)
		case choose(field.key, names) >= 0:
			return fmt.Sprintf("; write \"check: %s\", with its parameters beside it", field.key)
		case choose(field.text, names) >= 0:
			return fmt.Sprintf("; write \"check: %s\"", field.text)
		}
	}
	return "; if these keys belong to the rail above, remove the \"-\" before them"
}
