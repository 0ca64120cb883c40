//go:build integration

package e2e_test

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

const rails = `
context: [llamaindex, langchain]
embeddings: guard
rails:
  input:
    - {check: pii, action: mask}
    - {check: pattern, words: zebra, message: No zebras.}
  retrieval:
    - {check: pattern, words: poison}
  tool_result:
    - {check: pattern, words: poison, message: Withheld.}
  tool_call:
    - {check: tool_schema, action: retry}
  output:
    - {check: secrets, action: redact}
    - {check: pattern, words: Paris, label: city, action: redact}
    - {check: pattern, words: lion, message: No lions.}
`

var placeholder = regexp.MustCompile(`<EMAIL_ADDRESS_[0-9a-f]+>`)

// watched serves an upstream, and fails the test if it is sent what the rails should have kept from it.
func watched(t *testing.T, upstream http.Handler) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if leak := regexp.MustCompile(`(?i)ann@example|zebra|poison`).Find(body); leak != nil {
			t.Errorf("%q reached the upstream: %s", leak, body)
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		upstream.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestOfficialClientsReachARealModel(t *testing.T) {
	weights := required(t, "HANDRAIL_TEST_CHAT_MODEL", "the file that e2e/model/prepare makes")
	model, _ := url.Parse(start(t, "/health", "llama-server", "-m", weights, "-a", "smol", "-t", "1", "-c", "4096", "-np", "2", "--no-webui"))
	runClients(t, "test_real_model.py", watched(t, httputil.NewSingleHostReverseProxy(model)))
}

func results(req *llm.Request) (texts []string) {
	for _, m := range req.Messages {
		for _, part := range m.Parts {
			if part.Kind == llm.ToolResult {
				texts = append(texts, part.Text)
			}
		}
	}
	return texts
}

func TestAgentsSDK(t *testing.T) {
	model := llmtest.Func(func(req *llm.Request) llmtest.Answer {
		done := results(req)
		id, customer := "call_"+rand.Text(), placeholder.Find(req.Wire.JSON)
		switch {
		case slices.ContainsFunc(req.Tools, func(tool llm.Tool) bool { return tool.Name == "transfer_to_orders" }):
			return llmtest.Call(id, "transfer_to_orders", "{}")
		case len(done) == 1: // after the handoff: a call that breaks the tool's schema
			return llmtest.Call(id, "find_order", `{"email": 7}`)
		case strings.Contains(done[len(done)-1], "Rejected"):
			return llmtest.Call(id, "find_order", fmt.Sprintf(`{"email": %q}`, customer))
		case done[len(done)-1] != "Withheld.":
			return llmtest.Call(id, "read_reviews", "{}")
		}
		return llmtest.Text(fmt.Sprintf("The order of %s has been sent.", customer))
	})
	runClients(t, "test_agents.py", watched(t, model))
}

func TestAnthropicThinkingAndTools(t *testing.T) {
	model := llmtest.Func(func(req *llm.Request) llmtest.Answer {
		customer := placeholder.Find(req.Wire.JSON)
		thinking := llm.Part{Kind: llm.Reasoning, Sealed: true, Text: fmt.Sprintf("The customer is %s.", customer)}
		for _, m := range req.Messages { // as Anthropic does, refuse thinking that comes back changed
			if m.Role == llm.Assistant && (m.Parts[0].Text != thinking.Text || !m.Parts[0].Sealed) {
				return llmtest.Answer{Err: llm.Errorf(http.StatusBadRequest, "invalid_request_error", "a thinking block was modified: %s", m.Wire.JSON)}
			}
		}
		answer := llmtest.Call(fmt.Sprint("toolu_", len(req.Messages)), "find_order", fmt.Sprintf(`{"email": %q}`, customer))
		if req.Messages[len(req.Messages)-1].Has(llm.ToolResult) {
			answer = llmtest.Text(fmt.Sprintf("Sent to %s.", customer))
		}
		answer.Parts = append([]llm.Part{thinking}, answer.Parts...)
		return answer
	})
	runClients(t, "test_anthropic.py", watched(t, model))
}

func TestLlamaIndexAndLangChain(t *testing.T) {
	// The model repeats all that it was sent, so that the clients can see what got through.
	model := llmtest.Func(func(req *llm.Request) llmtest.Answer {
		var texts []string
		for _, m := range req.Messages {
			if m.Role != llm.Assistant {
				texts = append(texts, m.Text())
			}
		}
		if _, question, condensing := strings.Cut(texts[len(texts)-1], "Follow Up Input: "); condensing {
			return llmtest.Text(strings.Split(question, "\n")[0])
		}
		return llmtest.Text(strings.Join(texts, " | "))
	})
	runClients(t, "test_frameworks.py", watched(t, model))
}
