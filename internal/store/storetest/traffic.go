package storetest

import (
	"fmt"
	"iter"
	"math"
	"math/rand/v2"
	"time"

	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Traffic yields n made-up traces, oldest first, spread evenly from one time up to another. All but
// their ids are the same on every call.
func Traffic(n int, from, to time.Time) iter.Seq[*store.Trace] {
	return func(yield func(*store.Trace) bool) {
		random := rand.New(rand.NewPCG(1, 2))
		for i := range n {
			if !yield(madeUp(random, from.Add(to.Sub(from)/time.Duration(n)*time.Duration(i)))) {
				return
			}
		}
	}
}

func madeUp(random *rand.Rand, start time.Time) *store.Trace {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	t := &store.Trace{
		Trace: &trace.Trace{
			ID: store.IDAt(start), Start: start, Status: trace.Passed, Protocol: "chat",
			Config: pick("support", "support", "search"), Model: pick("small", "small", "large"),
		},
		Key: pick("web", "web", "mobile", "batch"), Content: "clean",
		Received: say(llm.User, fmt.Sprintf("%s order %d?", pick("Where is", "Can I cancel", "What was in"), random.IntN(1e5))),
	}
	rail := func(name, stage, action string, hitRate float64) bool {
		step := trace.Step{Kind: trace.RailStep, Name: name, Check: name, Stage: stage, Runs: 1, Score: math.Pow(random.Float64(), 4) / 2}
		if step.Hit = random.Float64() < hitRate; step.Hit {
			step.Score, step.Action = 1-step.Score, action
		}
		addStep(t, step, time.Duration(20+random.IntN(900))*time.Microsecond)
		return step.Hit
	}
	if rail("pii", "input", "mask", 0.1) {
		t.Status, t.Rail = trace.Modified, "pii"
	}
	rail("toxicity", "input", "flag", 0.02)
	for _, name := range []string{"injection", "topic"} {
		if rail(name, "input", "block", 0.03) {
			t.Status, t.Rail, t.Returned = trace.Blocked, name, say(llm.Assistant, "I can't help with that.")
			return t
		}
	}
	t.Forwarded = t.Received
	call := trace.Step{Kind: trace.ModelStep, Name: "main", Model: t.Model}
	if random.Float64() < 0.01 {
		call.Error = "the provider is overloaded"
		t.Status, t.Error = trace.Failed, call.Error
	} else {
		call.Usage = llm.Usage{Input: 40 + random.IntN(400), Output: 10 + random.IntN(200)}
		t.Answered = say(llm.Assistant, pick("It left our warehouse today.", "I have cancelled it.", "Two mugs and a teapot."))
		t.Usage, t.Returned = call.Usage, t.Answered
	}
	addStep(t, call, time.Duration(math.Exp(random.NormFloat64()/2)*float64(600*time.Millisecond)))
	return t
}

func addStep(t *store.Trace, step trace.Step, took time.Duration) {
	step.Offset, step.Duration = t.Duration, took
	t.Steps, t.Duration = append(t.Steps, step), t.Duration+took
}

func say(role llm.Role, text string) []store.Message {
	return []store.Message{{Role: role, Parts: []store.Part{{Kind: llm.Text, Text: text}}}}
}
