package console_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/trace"
)

type outcome struct {
	Trace   *trace.Trace
	Skipped []struct{ Name string }
	Texts   []struct {
		Role, Text string
		Marks      []struct {
			Start, End int
			Rail       string
		}
	}
	Forwarded       []struct{ Role, Text string }
	Result, Failure string
}

// marked lists the marked text as "role rail text".
func (o outcome) marked() (all []string) {
	for _, text := range o.Texts {
		for _, mark := range text.Marks {
			all = append(all, fmt.Sprint(text.Role, " ", mark.Rail, " ", string([]rune(text.Text)[mark.Start:mark.End])))
		}
	}
	return all
}

func (o outcome) wantMarked(t *testing.T, want ...string) {
	t.Helper()
	if got := o.marked(); !slices.Equal(got, want) {
		t.Errorf("marked %q, want %q", got, want)
	}
}

func TestEchoShowsMaskingAndRestoring(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	f.configs.Apps["support"].Shadow = true // the playground enforces all the same
	text := "🙂 Café: " + card + ", see https://example.net/x"
	o := answer[outcome](f, "playground", object{
		"answerer": "echo", "text": text, "system": "Escalate to bo@example.com.",
		"turns": []object{{"role": "user", "text": "I am ana@example.com"}, {"role": "assistant", "text": "Hello."}},
	})
	o.wantMarked(t, "system pii bo@example.com", "user pii ana@example.com", "user pii "+card, "assistant links https://example.net/x")
	if saw := fmt.Sprint(o.Forwarded); len(o.Forwarded) != 4 || strings.Contains(saw, "@") || !strings.Contains(saw, "<CREDIT_CARD_") {
		t.Errorf("the model saw %s", saw)
	}
	if o.Trace.Status != trace.Modified || !strings.Contains(o.Result, card) || strings.Contains(o.Result, "example.net") {
		t.Errorf("%s: the user got %q", o.Trace.Status, o.Result)
	}
	if n := len(f.model.Requests()); n > 0 {
		t.Errorf("the provider was called %d times", n)
	}
}

func TestABlockNamesTheRailsThatDidNotRun(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	o := answer[outcome](f, "playground", object{"answerer": "model", "text": "a Zebra"})
	o.wantMarked(t, "user codenames Zebra")
	if o.Trace.Rail != "codenames" || o.Result != "I can't discuss that." || o.Forwarded != nil || fmt.Sprint(o.Skipped) != "[{length} {links}]" {
		t.Errorf("%+v", o)
	}
}

func TestEachStageRunsItsOwnRails(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	for _, c := range []struct {
		sample object
		status trace.Status
	}{
		{object{"stage": "input", "text": "zebra"}, trace.Blocked},
		{object{"stage": "output", "text": "zebra"}, trace.Passed},
		{object{"stage": "output", "text": "https://example.net/"}, trace.Modified},
		{object{"stage": "tool_call", "text": "{}", "tool": "delete_user"}, trace.Blocked},
		{object{"stage": "tool_call", "text": "{}", "tool": "search"}, trace.Passed},
		{object{"stage": "retrieval", "text": card}, trace.Modified},
	} {
		if o := answer[outcome](f, "playground", c.sample); o.Trace.Status != c.status {
			t.Errorf("%v: %s, want %s", c.sample, o.Trace.Status, c.status)
		}
	}
}

func TestTheRealModelGetsTheProvidersKeyAndNeverTheAdmins(t *testing.T) {
	f := newFixture(t, supportConfig, "Done.")
	for i, key := range []string{"", "the-providers-key"} {
		o := answer[outcome](f, "playground", object{"answerer": "model", "text": card, "provider_key": key})
		sent := f.model.Requests()[i]
		header := fmt.Sprint(sent.Header)
		if o.Result != "Done." || sent.Model != "small" || strings.Contains(sent.Messages[0].Text(), card) ||
			strings.Contains(header, "admin") || !strings.Contains(header, key) {
			t.Errorf("got %+v for %+v", o, sent)
		}
	}
}

func TestAJudgeIsAskedOnceForEachText(t *testing.T) {
	var calls atomic.Int32
	f := newFixture(t, "rails: {input: [{check: plugin, action: flag, async: true}], output: [{check: plugin, action: redact}]}", "",
		plugin(func(context.Context, *check.Input) (check.Result, error) {
			n := int(calls.Add(1)) // it never says the same twice
			return check.Result{Hit: true, Score: 1, Spans: []check.Span{{Start: n, End: n + 1, Label: "X"}}}, nil
		}))
	o := answer[outcome](f, "playground", object{"answerer": "echo", "text": "0123456"})
	o.wantMarked(t, "user plugin 1", "assistant plugin 2")
	if calls.Load() != 2 || o.Result != "01<X>3456" {
		t.Errorf("%d calls gave %q", calls.Load(), o.Result)
	}
}

func TestAFailedCheckIsShownAsAFailure(t *testing.T) {
	f := newFixture(t, "rails: {input: [plugin]}", "",
		plugin(func(context.Context, *check.Input) (check.Result, error) {
			return check.Result{}, errors.New("out of order")
		}))
	for _, answerer := range []string{"none", "echo"} {
		o := answer[outcome](f, "playground", object{"answerer": answerer, "text": "hi"})
		if o.Trace.Status != trace.Failed || o.Failure == "" || o.Result != "" || o.Trace.Steps[0].Error != "out of order" {
			t.Errorf("%s: %+v", answerer, o)
		}
	}
}
