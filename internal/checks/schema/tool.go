package schema

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

type toolParams struct {
	Allow  []string                             `json:"allow" jsonschema:"The only tools that may be called. In a name, * stands for any text. By default, all that the request offers."`
	Deny   []string                             `json:"deny" jsonschema:"Tools that must not be called, even if allowed. In a name, * stands for any text, and case is ignored."`
	Limits map[string]map[string]map[string]any `json:"limits" jsonschema:"JSON Schema keywords by tool (* allowed) and argument, such as {refund: {amount: {maximum: 100}}}. A keyword implies its type, so maximum also refuses a string or null unless you give a type. An argument that is left out passes."`
}

// ToolSpec describes the tool_schema check.
func ToolSpec() check.Spec {
	return check.Define("tool_schema", `Hits on a tool call that is unknown, forbidden or has invalid arguments.

The tool must be one that the request offers, and its arguments one JSON object, with no key given twice, that is valid against the request's own schema for it. Empty arguments mean {}. A tool without a schema (free text, or the provider's own) is held only to allow, deny and limits. The reason says what to correct and quotes no argument, so it suits "action: retry".

A schema can refer only to parts of itself. One that cannot be compiled, is over 1 MB, or takes too much work is an error, as is a limit on an argument that the tool does not have.`,
		toolParams{}, buildTool)
}

type toolCheck struct {
	allow, deny []string
	limits      []limit
	cache       cache
}

type limit struct {
	tool, argument string
	schema         *compiled
}

func buildTool(_ context.Context, _ check.Env, p toolParams) (check.Check, check.Traits, error) {
	if slices.Contains(p.Allow, "") {
		return nil, check.Traits{}, check.ParamErrorf("allow", "has an empty name")
	}
	if slices.Contains(p.Deny, "") {
		return nil, check.Traits{}, check.ParamErrorf("deny", "has an empty name")
	}
	c := &toolCheck{allow: p.Allow, deny: p.Deny, cache: newCache()}
	for _, tool := range slices.Sorted(maps.Keys(p.Limits)) {
		if len(p.Limits[tool]) == 0 {
			return nil, check.Traits{}, check.ParamErrorf("limits", "%s names no argument", tool)
		}
		for _, argument := range slices.Sorted(maps.Keys(p.Limits[tool])) {
			schema, err := compileLimit(p.Limits[tool][argument])
			if err != nil {
				return nil, check.Traits{}, check.ParamErrorf("limits", "%s of %s: %w", argument, tool, err)
			}
			c.limits = append(c.limits, limit{tool, argument, schema})
		}
	}
	return c, check.Traits{Stages: []check.Stage{check.StageToolCall}, Scope: check.Content, Steady: true, Verbatim: true}, nil
}

// forbids matches a name in any letter case, so that no spelling escapes a denial or a limit.
func forbids(pattern, name string) bool {
	return text.Glob(strings.ToLower(pattern), strings.ToLower(name))
}

func hit(label, format string, args ...any) check.Result {
	return check.Result{Hit: true, Score: 1, Label: label, Reason: fmt.Sprintf(format, args...)}
}

func (c *toolCheck) permits(name string) bool {
	return (c.allow == nil || slices.ContainsFunc(c.allow, func(p string) bool { return text.Glob(p, name) })) &&
		!slices.ContainsFunc(c.deny, func(p string) bool { return forbids(p, name) })
}

func findTool(req *llm.Request, name string) (llm.Tool, bool) {
	for _, tool := range req.Tools {
		if tool.Name == name {
			return tool, true
		}
	}
	return llm.Tool{}, false
}

// alone reports whether a text is being checked with no request to hold it to.
func alone(req *llm.Request) bool { return len(req.Messages) == 0 && len(req.Tools) == 0 }

func present(schema []byte) bool { return len(schema) > 0 && string(schema) != "null" }

func (c *toolCheck) Check(_ context.Context, in *check.Input) (check.Result, error) {
	req, name := in.Turn.Request, in.Part.Name
	tool, offered := findTool(req, name)
	switch {
	case !offered && !alone(req):
		return hit("unknown_tool", "There is no tool named %s. %s", showName(name), c.choices(req)), nil
	case !c.permits(name):
		return hit("tool_not_allowed", "The tool %s must not be called. %s", showName(name), c.choices(req)), nil
	}
	limits := slices.DeleteFunc(slices.Clone(c.limits), func(l limit) bool { return !forbids(l.tool, name) })
	if offered && !present(tool.Schema) && len(limits) == 0 {
		return check.Result{}, nil
	}

	source := in.Part.Text
	if strings.TrimSpace(source) == "" {
		source = "{}"
	}
	value, _, fault := parse([]byte(source))
	arguments, isObject := value.(map[string]any)
	if fault == "" && !isObject {
		fault = "must be a JSON object"
	}
	if fault != "" {
		return hit("invalid_json", "The text of the arguments to %s %s.", showName(name), fault), nil
	}
	var declared *jsonschema.Schema
	if present(tool.Schema) {
		schema := c.cache.get(tool.Schema)
		if fault, err := schema.validate(value, len(source), "arguments"); err != nil {
			return check.Result{}, unusable("the tool "+showName(name), err)
		} else if fault != "" {
			return hit("invalid_arguments", "The call to %s does not fit its schema: %s.", showName(name), fault), nil
		}
		declared = schema.root
	}
	for _, l := range limits {
		if fault, err := l.apply(declared, arguments, len(source)); err != nil {
			return check.Result{}, fmt.Errorf("the limit on %s of %s: %w", l.argument, l.tool, err)
		} else if fault != "" {
			return hit("over_limit", "The call to %s is outside the limits set for it: %s.", showName(name), fault), nil
		}
	}
	return check.Result{}, nil
}

func (c *toolCheck) choices(req *llm.Request) string {
	var names []string
	for _, tool := range req.Tools {
		if c.permits(tool.Name) {
			names = append(names, tool.Name)
		}
	}
	if len(names) == 0 {
		return "Answer without a tool."
	}
	return "The tools to choose from are " + showNames(names) + "."
}

// apply ignores the case of an argument's name, as some decoders of JSON do.
func (l limit) apply(declared *jsonschema.Schema, arguments map[string]any, size int) (string, error) {
	named := func(key string) bool { return strings.EqualFold(key, l.argument) }
	if declared != nil && len(declared.Properties) > 0 && !strings.Contains(l.tool, "*") &&
		declared.Ref == nil && len(declared.AllOf)+len(declared.AnyOf)+len(declared.OneOf) == 0 {
		if known := slices.Sorted(maps.Keys(declared.Properties)); !slices.ContainsFunc(known, named) {
			return "", fmt.Errorf("the tool has no such argument%s", text.Hint(l.argument, known))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(arguments)) {
		if !named(key) {
			continue
		}
		if fault, err := l.schema.validate(arguments[key], size, "arguments/"+l.argument); fault != "" || err != nil {
			return fault, err
		}
	}
	return "", nil
}
