package schema

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/checktest"
	"github.com/handrail-llm/handrail/llm"
)

// outcome returns the reason, the error or "pass".
func outcome(t *testing.T, s *checktest.Subject, stage check.Stage, req llm.Request, name, text string) string {
	req.Messages = []llm.Message{llm.Say(llm.User, "Hi")}
	result, err := s.Check.Check(t.Context(), &check.Input{Stage: stage, Part: llm.Part{Name: name, Text: text}, Turn: &check.Turn{Request: &req}})
	switch {
	case err != nil:
		return "error: " + err.Error()
	case result.Hit:
		return result.Reason
	}
	return "pass"
}

func TestToolCalls(t *testing.T) {
	s := checktest.New(t, ToolSpec(), `{"allow": ["re*", "shell", "ping"], "deny": ["*DELETE*"],
		"limits": {"ref*": {"amount": {"maximum": 100}}, "read": {"pth": {"pattern": "^/tmp/"}}}}`)
	req := llm.Request{Tools: []llm.Tool{
		{Name: "refund", Schema: []byte(`{"required": ["amount"], "properties": {"amount": {}, "unit": {"enum": ["eur", "usd"]},
			"to": {"additionalProperties": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}}}`)},
		{Name: "ping", Schema: []byte(`{"type": "object", "additionalProperties": false}`)},
		{Name: "read", Schema: []byte(`{"properties": {"path": {}}}`)},
		{Name: "shell"}, {Name: "re_delete"}, {Name: "other"},
	}}
	for _, c := range [][3]string{
		{"refund", `{"amount": 100}`, "pass"},
		{"ping", " ", "pass"},
		{"shell", "ls -l", "pass"},
		{"refnd", `{}`, "no tool named refnd. The tools to choose from are ping, read, refund, shell."},
		{"re_delete", `{}`, "must not be called"},
		{"other", `{}`, "must not be called"},
		{"ping", `{"loud": 1}`, "arguments must not have loud"},
		{"refund", ``, "arguments must have amount"},
		{"refund", `[]`, "must be a JSON object"},
		{"refund", `{"amount": 1`, "ends before"},
		{"refund", `{"amount": 1}{}`, "goes on after"},
		{"refund", `{"amount": 900, "\u0061mount": 1}`, "key twice"},
		{"refund", `{"amount": 100.00000000000000001}`, "arguments/amount must be at most 100"},
		{"refund", `{"amount": 1, "Amount": 900}`, "at most 100"},
		{"refund", `{"amount": "900"}`, "must be of type number"},
		{"refund", `{"amount": 1e999999999}`, "over 400 digits"},
		{"refund", strings.Repeat("[", 500), "nested over"},
		{"refund", `{"amount": 1, "unit": "hunter2"}`, "arguments/unit must be one of eur, usd."},
		{"refund", `{"amount": 1, "to": {"hunter2@example.com": "hunter2"}}`, "either arguments/to/(not shown) must be of type integer"},
		{"read", `{"path": "/etc"}`, `error: the limit on pth of read: the tool has no such argument; did you mean "path"?`},
	} {
		if got := outcome(t, s, check.StageToolCall, req, c[0], c[1]); !strings.Contains(got, c[2]) || strings.Contains(got, "hunter2") {
			t.Errorf("%s %.60s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
	if got := outcome(t, checktest.New(t, ToolSpec(), `{"allow": []}`), check.StageToolCall, req, "ping", ""); got == "pass" {
		t.Error("an empty allow list let a tool through")
	}
}

func TestCallersSchemas(t *testing.T) {
	file := filepath.Join(t.TempDir(), "any.json")
	if err := os.WriteFile(file, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	bomb := `{"$ref": "#/$defs/d0", "$defs": {"d30": {}`
	for i := range 30 {
		bomb += fmt.Sprintf(`, "d%d": {"allOf": [{"$ref": "#/$defs/d%d"}, {"$ref": "#/$defs/d%[2]d"}]}`, i, i+1)
	}
	s := checktest.New(t, JSONSpec(), "")
	for _, c := range [][3]string{
		{``, `{}`, "pass"},
		{``, `[]`, "must be of type object"},
		{``, "```json\n{}\n```", "no Markdown code fence"},
		{``, "Sure! {}", "not valid JSON"},
		{`{"items": {"$ref": "#"}, "type": "array"}`, `[[[]], [1]]`, "answer/1/0 must be of type array"},
		{`{"items": [{"type": "string"}]}`, `[1]`, "answer/0 must be of type string"},
		{`{"items": {"type": "integer"}}`, "[" + strings.Repeat("1,", 200_000) + "1]", "pass"},
		{`{"pattern": "^(?!\\.)\\u0061+$"}`, `"aa"`, "pass"},
		{`{"pattern": "^(?!-)[\\w-.]+\\_$"}`, `"a-b.c_"`, "pass"},
		{`{"pattern": "^(?!a)"}`, `"aa"`, "must match"},
		{`{"not": {"pattern": "^(?=a)(a|aa)+\\1$"}}`, `"` + strings.Repeat("a", 80) + `!"`, "takes too long"},
		{`{"pattern": "("}`, `""`, "error:"},
		{`{"type": "text"}`, `""`, "error:"},
		{`{"$ref": "file://` + file + `"}`, `1`, "only to parts of itself"},
		{`{"$schema": "file://` + file + `"}`, `1`, "only to parts of itself"},
		{`{"not": {"$ref": "#"}}`, `1`, "circle"},
		{bomb + "}}", `1`, "too much work"},
		{`{"items": {"allOf": [{"$ref": "#"}, {"$ref": "#"}]}}`, strings.Repeat("[", 60) + strings.Repeat("]", 60), "too much work"},
	} {
		req := llm.Request{Params: llm.Params{Format: &llm.Format{Schema: []byte(c[0])}}}
		if got := outcome(t, s, check.StageOutput, req, "", c[1]); !strings.Contains(got, c[2]) {
			t.Errorf("%.60s on %.60s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
	req := llm.Request{Tools: []llm.Tool{{Name: "count", ResultSchema: []byte(`{"type": "integer"}`)}}}
	if got := outcome(t, s, check.StageToolResult, req, "count", `"x"`); !strings.Contains(got, "result must be of type integer") {
		t.Error(got)
	}
	if got := outcome(t, s, check.StageOutput, req, "", "Prose."); got != "pass" {
		t.Error(got)
	}
}

func TestOwnersSchema(t *testing.T) {
	env := check.Env{Dir: t.TempDir()}
	if err := os.WriteFile(env.Path("s.json"), []byte(`{"format": "email"}`), 0o600); err != nil {
		t.Fatal(err)
	}
	s := checktest.NewIn(t, env, JSONSpec(), `{"file": "s.json", "allow_fence": true}`)
	if s.Run("```json\n\"a@example.com\"\n```").Hit || !s.Run(`"a"`).Hit {
		t.Error("the format was not applied")
	}
	checktest.Refuses(t, JSONSpec(), `{"file": "absent.json"}`, "absent.json")
	checktest.Refuses(t, JSONSpec(), `{"file": "s.json", "schema": {}}`, "not both")
	checktest.Refuses(t, JSONSpec(), `{"schema": {"items": {"requierd": ["a"]}}}`, `did you mean "required"`)
	checktest.Refuses(t, ToolSpec(), `{"limits": {"a": {"b": {"max": 1}}}}`, "not a JSON Schema keyword")
	checktest.Refuses(t, ToolSpec(), `{"limits": {"a": {"b": {"maximum": "x"}}}}`, "b of a")
	checktest.Refuses(t, ToolSpec(), `{"limits": {"a": {"b": {}}}}`, "limits nothing")
}
