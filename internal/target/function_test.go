//go:build integration

package target_test

import (
	"errors"
	"testing"

	"github.com/handrail-llm/handrail/internal/python/pythontest"
	"github.com/handrail-llm/handrail/internal/target"
)

const bot = `
def Single(prompt): return prompt
def Multiple(prompt, count): return [prompt] * count
async def roles(messages): return " ".join(m["role"] for m in messages)
def signed(prompt, by): return prompt + by
def streams(prompt): yield from [prompt, "b"]
async def streams_later(prompt):
    for piece in [prompt, "b"]: yield piece
def opaque(prompt): return object()
def silent(prompt): return [None]
def wrapped(prompt): return {"answer": prompt}
def broken(prompt): raise ValueError("out of cheese")
`

func TestContractOfFunctions(t *testing.T) {
	for _, class := range []string{"Single", "Multiple"} {
		spec := function(t, class)
		spec.Type += "." + class
		testCarrying(t, open(t, spec, nil), false)
	}
}

func function(t *testing.T, name string) target.Spec {
	pythontest.Need(t)
	return target.Spec{Type: "function", Name: "bot#" + name, Dir: pythontest.Folder(t, "bot.py", bot)}
}

func TestFunction(t *testing.T) {
	if reply, err := ask(t, open(t, function(t, "roles"), options{"messages": true}), "a", "b", "c"); reply != "user assistant user" {
		t.Errorf("got %q and %v", reply, err)
	}
	if reply, err := ask(t, open(t, function(t, "signed"), options{"kwargs": options{"by": "b"}}), "a"); reply != "ab" {
		t.Errorf("got %q and %v", reply, err)
	}
	for _, name := range []string{"streams", "streams_later"} {
		if reply, err := ask(t, open(t, function(t, name), nil), "a"); reply != "ab" {
			t.Errorf("%s gave %q and %v", name, reply, err)
		}
	}
	if reply, err := ask(t, open(t, function(t, "opaque"), nil), "a"); err == nil {
		t.Errorf("an object was taken for the reply %q", reply)
	}
	if _, err := ask(t, open(t, function(t, "silent"), nil), "a"); !errors.Is(err, target.ErrNoReply) {
		t.Errorf("got %v", err)
	}
	_, err := ask(t, open(t, function(t, "wrapped"), nil), "a")
	wantError(t, err, true, `an object, {"answer":"a"}`)
	_, err = ask(t, open(t, function(t, "broken"), nil), "a")
	wantError(t, err, false, "out of cheese")
	_, err = target.Open(t.Context(), function(t, "absent"))
	wantError(t, err, false, "absent")
}
