package plugin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail"
	"github.com/handrail-llm/handrail/internal/python/pythontest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

const (
	bothWays = `{"operatesOnQueries": true, "operatesOnResponses": true}`
	bothRail = "rails: {input: [mine], output: [mine]}"
)

// process returns a guardrail.py whose process method has the given body.
func process(body string) string {
	return `import os, sys, time, json, re, threading, dataiku
from dataiku.llm.guardrails import BaseGuardrail
class Mine(BaseGuardrail):
  def process(self, input, trace):
    messages, response = input["completionQuery"]["messages"], input.get("completionResponse")
    last = messages[-1]["content"]
    ` + strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n    ") + "\n    return input\n"
}

func folder(t *testing.T, manifest, code, config string, more ...string) string {
	t.Helper()
	if !strings.Contains(config, "plugins:") {
		config = "plugins: [{path: p, workers: 1}]\n" + config
	}
	return pythontest.Folder(t, append(more, "config.yml", config,
		"p/python-guardrails/mine/guardrail.json", manifest, "p/python-guardrails/mine/guardrail.py", code)...)
}

// rig is a guard with one plugin, whose guardrail is named mine.
type rig struct {
	*handrail.Guard
	t   *testing.T
	log pythontest.Log
}

func start(t *testing.T, model llm.Model, manifest, code, config string, more ...string) *rig {
	t.Helper()
	pythontest.Need(t)
	r := &rig{t: t}
	var err error
	if r.Guard, err = handrail.Load(t.Context(), folder(t, manifest, code, config, more...), handrail.Options{Model: model, Log: r.log.Logger()}); err != nil {
		t.Fatal(err, "\n", &r.log)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// conversation makes messages of texts, which are the user's and the assistant's in turn.
func conversation(texts ...string) (messages []llm.Message) {
	for i, text := range texts {
		messages = append(messages, llm.Say([]llm.Role{llm.User, llm.Assistant}[i%2], text))
	}
	return messages
}

func (r *rig) send(messages []llm.Message) (string, *trace.Trace, error) {
	record := trace.New()
	reply, err := llm.Collect(r.Generate(trace.Into(r.t.Context(), record), &llm.Request{Messages: messages}))
	return reply.Text(), record, err
}

func (r *rig) ask(texts ...string) (string, error) {
	answer, _, err := r.send(conversation(texts...))
	return answer, err
}

func (r *rig) wants(want string, texts ...string) {
	r.t.Helper()
	if got, err := r.ask(texts...); got != want || err != nil {
		r.t.Errorf("asked %q: got %q, error %v; want %q\n%s", texts, got, err, want, &r.log)
	}
}

func (r *rig) fails(says string, texts ...string) {
	r.t.Helper()
	if got, err := r.ask(texts...); err == nil || !strings.Contains(err.Error(), says) {
		r.t.Errorf("asked %q: got %q, error %v; want an error with %q", texts, got, err, says)
	}
}

func transcript(messages []llm.Message) string {
	var lines []string
	for _, m := range messages {
		lines = append(lines, fmt.Sprintf("%s: %s", m.Role, m.Text()))
	}
	return strings.Join(lines, " | ")
}
