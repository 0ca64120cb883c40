package schema

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/handrail-llm/handrail/check"
)

type jsonParams struct {
	Schema     map[string]any `json:"schema" jsonschema:"A JSON Schema that the text must fit, as well as any in the request. Its formats, such as email, are enforced."`
	File       string         `json:"file" jsonschema:"A JSON file that holds that schema, relative to the config."`
	AllowFence bool           `json:"allow_fence" jsonschema:"Accept JSON that is wrapped in one Markdown code fence, for an application that strips it. The fence is not removed."`
}

// JSONSpec describes the json_schema check.
func JSONSpec() check.Spec {
	return check.Define("json_schema", `Hits when an answer or a tool's result is not the JSON that was asked for.

An answer is held to the request's response format, and a result to its tool's output schema. Both are also held to your own schema, if you give one. Where neither you nor the request asks for JSON, any text passes, so one config can serve prose and structured calls alike. The whole text must be one JSON value with no key given twice: a code fence or a preamble hits, since it would break the application's parser. The reason says what to correct and quotes no value, so it suits "action: retry".

A schema can refer only to parts of itself. One that cannot be compiled, is over 1 MB, or takes too much work is an error.`,
		jsonParams{}, buildJSON)
}

type jsonCheck struct {
	owners     *compiled
	allowFence bool
	cache      cache
}

func buildJSON(_ context.Context, env check.Env, p jsonParams) (check.Check, check.Traits, error) {
	c := &jsonCheck{allowFence: p.AllowFence, cache: newCache()}
	var (
		key    string
		source []byte
		err    error
	)
	switch {
	case p.Schema != nil && p.File != "":
		return nil, check.Traits{}, check.ParamErrorf("file", "give schema or file, not both")
	case p.Schema != nil:
		key = "schema"
		source, err = json.Marshal(p.Schema)
	case p.File != "":
		key = "file"
		source, err = os.ReadFile(env.Path(p.File))
	}
	if key != "" && err == nil {
		c.owners, err = compileOwners(source)
	}
	if err != nil {
		return nil, check.Traits{}, &check.ParamError{Key: key, Err: err}
	}
	return c, check.Traits{Stages: []check.Stage{check.StageOutput, check.StageToolResult}, Scope: check.Content, Steady: true, Verbatim: true}, nil
}

var fenced = regexp.MustCompile("(?is)^\\s*```(?:json)?(.*)```\\s*$")

func (c *jsonCheck) Check(_ context.Context, in *check.Input) (check.Result, error) {
	req, what, whose := in.Turn.Request, "answer", "the response format"
	var asked json.RawMessage
	if in.Stage == check.StageToolResult {
		tool, _ := findTool(req, in.Part.Name)
		asked, what, whose = tool.ResultSchema, "result", "the result of "+showName(tool.Name)
	} else if format := req.Params.Format; format != nil {
		if asked = format.Schema; !present(asked) {
			asked = json.RawMessage(`{"type":"object"}`)
		}
	}
	if !present(asked) && c.owners == nil && !alone(req) {
		return check.Result{}, nil
	}

	source := in.Part.Text
	if strings.HasPrefix(strings.TrimSpace(source), "```") {
		if !c.allowFence {
			return hit("invalid_json", "The %s must be bare JSON, with no Markdown code fence.", what), nil
		}
		source = fenced.ReplaceAllString(source, "$1")
	}
	value, _, fault := parse([]byte(source))
	if fault != "" {
		return hit("invalid_json", "The %s %s. It must be one JSON value and nothing else.", what, fault), nil
	}
	var err error
	if present(asked) {
		if fault, err = c.cache.get(asked).validate(value, len(source), what); err != nil {
			return check.Result{}, unusable(whose, err)
		}
	}
	if fault == "" && c.owners != nil {
		if fault, err = c.owners.validate(value, len(source), what); err != nil {
			return check.Result{}, fmt.Errorf("the rail's schema cannot be used: %w", err)
		}
	}
	if fault != "" {
		return hit("invalid_value", "The %s does not fit its schema: %s.", what, fault), nil
	}
	return check.Result{}, nil
}
