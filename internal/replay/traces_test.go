package replay_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/replay"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/store/storetest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

func said(role llm.Role, text string) []store.Message {
	if text == "" {
		return nil
	}
	return []store.Message{{Role: role, Parts: []store.Part{{Kind: llm.Text, Text: text}}}}
}

func TestTracesAreComparedWithWhatHappened(t *testing.T) {
	builder, _ := assemble.NewBuilder(models.Options{Offline: true}, nil)
	cfg, err := config.Parse("new", "new", []byte("rails: {input: [{check: pii, action: mask}], output: [{check: pattern, words: zebra}]}"), builder.Specs)
	if err != nil {
		t.Fatal(err)
	}
	app, err := builder.Build(t.Context(), cfg)
	if err != nil {
		t.Fatal(err)
	}
	past := []struct {
		question, answer string
		was              trace.Status
		want             replay.Change
	}{
		{"Hi", "Hello", trace.Passed, replay.Same},
		{"Name an animal", "A zebra", trace.Passed, replay.NewlyBlocked},
		{"Something rude", "", trace.Blocked, replay.NewlyPassed},
		{"I am [EMAIL_ADDRESS]", "Hello", trace.Modified, replay.Same},
		{"I am [EMAIL_ADDRESS]", "Hello", trace.Passed, replay.NewlyModified},
		{"I am [EMPLOYEE_ID]", "Hello", trace.Modified, replay.Unknown},
		{"", "", trace.Passed, replay.Unknown},
		{"Hi", "", trace.Failed, replay.Unknown},
	}
	const rounds = 30 // more than a page
	var traces []*store.Trace
	for i := range rounds * len(past) {
		p, at := past[i%len(past)], time.Now().Add(-time.Duration(i+1)*time.Minute)
		traces = append(traces, &store.Trace{Trace: &trace.Trace{ID: store.IDAt(at), Start: at, Status: p.was}, Received: said(llm.User, p.question), Answered: said(llm.Assistant, p.answer)})
	}
	s := storetest.Open(t, "")
	if err := s.AddTraces(t.Context(), traces); err != nil {
		t.Fatal(err)
	}
	conversations, err := replay.FromTraces(t.Context(), s, store.Filter{}, len(traces)-1)
	if err != nil || len(conversations) != len(traces)-1 {
		t.Fatalf("got %d conversations, and the error %v", len(conversations), err)
	}
	for i, c := range conversations {
		var sent replay.Conversation // as a worker gets it
		encoded, _ := json.Marshal(c)
		if err := json.Unmarshal(encoded, &sent); err != nil {
			t.Fatal(err)
		}
		if result, err := (replay.Replayer{New: app}).Do(t.Context(), sent); err != nil || result.Change != past[i%len(past)].want {
			t.Fatalf("%+v gave %+v, and the error %v", past[i%len(past)], result, err)
		}
	}
	lost := replay.Conversation{Was: replay.Effect{Status: trace.Blocked}, Lossy: true, Messages: conversations[0].Messages}
	if result, err := (replay.Replayer{New: app, Old: app}).Do(t.Context(), lost); err != nil || result.Change != replay.Unknown {
		t.Errorf("a block whose cause was not kept gave %+v, and the error %v", result, err)
	}
}
