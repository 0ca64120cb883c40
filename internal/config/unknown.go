package config

import (
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

var (
	// guardingKeys are those whose loss lets traffic through unchecked.
	guardingKeys = []string{"rails", "context", "unreadable", "unseen", "embeddings"}
	stageNames   = []string{"input", "retrieval", "tool_call", "tool_result", "output", "tool_input", "tool_output"}

	// NeMo Guardrails' keys that a config can do without.
	nemoIdleKeys = []string{"actions_server_url", "tracing", "metrics", "core", "knowledge_base", "raw_llm_call_action", "event_source_uid"}
)

// unknownKey reports a field that s does not declare. That is an error where s is strict, or
// where ignoring the field would leave traffic unguarded, and otherwise a warning.
func (l *loader) unknownKey(field *node, s *schema) {
	name, pos := field.key, field.keyPos
	hint := text.Hint(name, keysOf(s))
	isStrict, atTop := s.AdditionalProperties != nil, s.Properties["rails"] != nil
	guarding, stage := text.Closest(name, guardingKeys), text.Closest(name, stageNames)
	if strings.EqualFold(name, "guardrails") {
		guarding = "rails"
	}
	switch {
	case atTop && name == "flows":
		l.errorf(pos, "flows cannot be defined in YAML; write them in a .co file, and list those that are rails under a stage of \"rails\"")
	case isStrict && name == "speculative_generation":
		l.warnf(pos, "NeMo Guardrails' %q has no effect: the model is asked once the input rails have passed", name)
	case isStrict && slices.Contains(stageNames, name):
		l.errorf(pos, "%q is a stage; indent it directly under \"rails\"", name)
	case slices.Contains(guardingKeys, name):
		l.misplaced(field)
	case isStrict:
		l.errorf(pos, "unknown key %q%s", name, hint)
	case atTop && guarding != "":
		l.errorf(pos, "unknown key %q; did you mean %q?", name, guarding)
	case atTop && stage != "":
		l.errorf(pos, "%q would guard nothing here; put %q under \"rails\"", name, stage)
	case atTop && slices.Contains(nemoIdleKeys, name):
		l.warnf(pos, "NeMo Guardrails' %q has no effect", name)
	case l.holdsRails(field):
		l.errorf(pos, "the rails in %q would never run; put them under a stage of \"rails\", such as \"input\"", name)
	case atTop && (strings.HasPrefix(name, "x-") || name == "$schema" || holdsAnchor(field)):
		// A place to define anchors, or a note for another tool.
	case s.Properties["parameters"] != nil && parameterKeys.form().Properties[name] != nil:
		l.warnf(pos, "%q is ignored here; put it under \"parameters\"", name)
	default:
		l.warnf(pos, "unknown key %q is ignored%s", name, hint)
	}
}

func (f *faults) misplaced(field *node) {
	f.errorf(field.keyPos, "%q belongs at the top of the file; remove the indentation before it", field.key)
}

// holdsRails reports whether n has rails in it, other than those defined for aliases to use.
func (l *loader) holdsRails(n *node) bool {
	if n.anchor != nil {
		return false
	}
	namesCheck := func(n *node) bool { return n.anchor == nil && choose(n.text, l.checkNames()) >= 0 }
	switch {
	case n.key == "flows" && len(n.children) > 0, n.key == "check" && namesCheck(n):
		return true
	case slices.Contains(stageNames, n.key) && (namesCheck(n) || n.shape == list && slices.ContainsFunc(n.children, namesCheck)):
		return true
	}
	return slices.ContainsFunc(n.children, l.holdsRails)
}

func holdsAnchor(n *node) bool { return n.reused() || slices.ContainsFunc(n.children, holdsAnchor) }
