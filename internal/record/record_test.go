package record_test

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/record"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/store/storetest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
	"github.com/handrail-llm/handrail/trace"
)

const (
	providerKey = "a-providers-key"
	rails       = `
rails:
  input:
    - {check: pii, action: mask, recognizers: [{name: STAFF_ID, regex: ['EMP-\d{5}']}]}
    - {check: pattern, words: [zebra]}
    - {check: pattern, name: watch, words: [okapi], action: flag}
    - {check: blab, action: flag}
  output:
    - {check: pattern, name: hide, words: [quagga], action: redact}
`
)

// blab quotes a text that asks for it in every place that a check can write to.
var blab = check.Define("blab", "A check for tests.", struct{}{}, func(context.Context, check.Env, struct{}) (check.Check, check.Traits, error) {
	return check.Func(func(ctx context.Context, in *check.Input) (check.Result, error) {
		text, asked := strings.CutPrefix(in.Part.Text, "blab")
		if !asked {
			return check.Result{}, nil
		}
		text = "bob@example.com " + providerKey + text
		attributes := map[string]any{text: []string{text}, "card": 4111111111111111, "odd": math.NaN(), "n": 7}
		trace.From(ctx).Add(time.Now(), trace.Step{Kind: trace.CustomStep, Name: text, Error: text, Score: math.Inf(1), Attributes: attributes})
		trace.From(ctx).Add(time.Now(), trace.Step{Kind: trace.AuditStep, Name: "blab", Attributes: attributes})
		return check.Result{Hit: true, Score: 1, Label: text, Reason: text}, nil
	}), check.Traits{}, nil
})

type fixture struct {
	*testing.T
	location string
	store    *store.Store
	recorder *record.Recorder
	app      *assemble.App
	model    *llmtest.Model
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, yaml string, options record.Options) *fixture {
	t.Helper()
	f := &fixture{T: t, location: storetest.SQLite(t), model: llmtest.Echo()}
	f.store = storetest.Open(t, f.location)
	f.recorder = record.New(f.store, options)
	t.Cleanup(func() { f.recorder.Close() })
	builder, err := assemble.NewBuilder(models.Options{}, []check.Spec{blab})
	ok(t, err)
	builder.Model = record.Overlap(f.model)
	cfg, err := config.Parse("test", "test.yml", []byte(yaml), builder.Specs)
	ok(t, err)
	f.app, err = builder.Build(t.Context(), cfg)
	ok(t, err)
	return f
}

// send returns the trace's id. shown, if not nil, is given all the text so far as each chunk comes.
func (f *fixture) send(req *llm.Request, shown func(string)) (string, error) {
	q := &record.Request{Trace: trace.New(), Guard: f.app.Guard, KeyName: "web", Keys: []string{providerKey}}
	id, ctx := q.Trace.ID, f.recorder.Begin(f.Context(), q)
	defer q.End()
	var reply llm.Collector
	for chunk, err := range q.Audited(ctx, f.app.Generate(ctx, req)) {
		if err != nil {
			return id, err
		}
		if reply.Add(chunk); shown != nil {
			shown(reply.Reply().Text())
		}
	}
	return id, nil
}

func saying(text string) *llm.Request {
	return &llm.Request{Messages: []llm.Message{llm.Say(llm.User, text)}}
}

func (f *fixture) stored(req *llm.Request) (*store.Trace, string) {
	f.Helper()
	id, err := f.send(req, nil)
	ok(f.T, err)
	f.recorder.Close()
	t, err := f.store.Trace(f.Context(), id)
	ok(f.T, err)
	encoded, _ := json.Marshal([]any{t, f.audit()})
	return t, string(encoded)
}

func (f *fixture) audit() (records []*store.Audit) {
	for record, err := range f.store.Audit(f.Context(), time.Time{}, time.Time{}) {
		ok(f.T, err)
		records = append(records, record)
	}
	return records
}

func (f *fixture) actions() string {
	var all []string
	for _, record := range f.audit() {
		for _, action := range record.Actions {
			all = append(all, action.Rail+":"+action.Action)
		}
	}
	return strings.Join(all, " ")
}

func TestContent(t *testing.T) {
	token := "ghp" + "_" + strings.Repeat("a1B2c3", 6)
	for content, c := range map[record.Content]struct{ has, lacks []string }{
		record.Clean: {[]string{"[EMAIL_ADDRESS]", "[STAFF_ID]", "teapot", `"n":7`}, []string{"@example.com", "EMP-12345", "41111111"}},
		record.Full:  {[]string{"ann@example.com", "EMP-12345", "teapot"}, nil},
		record.None:  {[]string{`"name":"pii"`}, []string{"@example.com", "EMP-12345", "41111111", `"received"`, `"reason"`, `"error":"[EMAIL`}},
	} {
		t.Run(string(content), func(t *testing.T) {
			req := saying("blab teapot ann@example.com EMP-12345 " + token + " " + providerKey)
			req.Model = providerKey
			_, stored := start(t, rails, record.Options{Content: content}).stored(req)
			for _, want := range append(c.has, `"entries":[{"name":"blab"`) {
				if !strings.Contains(stored, want) {
					t.Errorf("%s is missing from %s", want, stored)
				}
			}
			for _, unwanted := range append(c.lacks, token, providerKey) {
				if strings.Contains(stored, unwanted) {
					t.Errorf("%s is in %s", unwanted, stored)
				}
			}
		})
	}
}

func TestBothSidesOfTheGuardAreKept(t *testing.T) {
	stored, _ := start(t, rails, record.Options{}).stored(saying("quagga ann@example.com"))
	for want, side := range map[string][]store.Message{ // what a rail redacts is private too
		"[PATTERN] [EMAIL_ADDRESS]": stored.Received, "[PATTERN] <EMAIL_ADDRESS_": stored.Forwarded,
		"[PATTERN] <EMAIL": stored.Answered, "<PATTERN> [EMAIL_ADDRESS]": stored.Returned,
	} {
		if got := side[0].Parts[0].Text; !strings.Contains(got, want) {
			t.Errorf("got %q, want %q in it", got, want)
		}
	}
}

func TestALongTraceIsCutWithoutSplittingAValue(t *testing.T) {
	req := &llm.Request{}
	for range 500 {
		req.Messages = append(req.Messages, llm.Say(llm.User, "hello"), llm.Say(llm.Assistant, "hello"))
	}
	req.Messages = append(req.Messages, llm.Say(llm.User, strings.Repeat("wrote annabel.lee.of.the.sea@example.com é ", 3000)))
	stored, encoded := start(t, rails, record.Options{}).stored(req)
	last := stored.Received[len(stored.Received)-1].Parts[0]
	if !last.Cut || len(last.Text) < 8000 || stored.Omitted+len(stored.Received) != 1001 || len(encoded) > 140<<10 || strings.Contains(encoded, "annab") {
		t.Errorf("%d bytes, %d messages and %d left out, ending in %q", len(encoded), len(stored.Received), stored.Omitted, last.Text[len(last.Text)-50:])
	}
}

func TestAuditComesBeforeWhatFollowsTheAction(t *testing.T) {
	for text, want := range map[string]string{
		"hello":                   "",
		"an okapi":                "",
		"a zebra":                 "pattern:block",
		"ann@example.com wrote":   "pii:mask",
		"one two quagga and more": "hide:redact",
		"ann@example.com saw one two three quagga and quagga": "pii:mask hide:redact",
	} {
		for _, stream := range []bool{false, true} {
			f, req := start(t, rails, record.Options{}), saying(text)
			req.Stream = stream
			_, err := f.send(req, func(shown string) {
				for mark, action := range map[string]string{"sorry": "block", "@": "mask", "<": "redact"} {
					if strings.Contains(shown, mark) && !strings.Contains(f.actions(), action) {
						t.Errorf("%q was shown before the %s was on record", shown, action)
					}
				}
			})
			if ok(t, err); f.actions() != want {
				t.Errorf("%q left %q on record, want %q", text, f.actions(), want)
			}
		}
	}
}

func TestARetryIsNotRecordedAsAPass(t *testing.T) {
	f := start(t, "rails: {output: [{check: pattern, words: [zebra], action: retry}]}", record.Options{})
	_, err := f.send(saying("a zebra"), nil)
	ok(t, err)
	var statuses []trace.Status
	for _, record := range f.audit() {
		statuses = append(statuses, record.Status)
	}
	if want := []trace.Status{trace.Modified}; !slices.Equal(statuses, want) {
		t.Errorf("the records say %v, want %v", statuses, want)
	}
}

func TestAFailedAudit(t *testing.T) {
	f := start(t, rails, record.Options{})
	storetest.Exec(t, f.location, "DROP TABLE audit")
	for _, c := range []struct {
		text, retry string
		calls       int
	}{
		{"ann@example.com", "false", 1},
		{"bob@example.com", "", 1}, // the store is known to be down, so the model is not paid
		{"zebra", "", 1},
		{"quagga", "false", 2},
	} {
		_, err := f.send(saying(c.text), func(shown string) { t.Errorf("%q was shown", shown) })
		failure, _ := errors.AsType[*llm.Error](err)
		if failure == nil || failure.Status != 503 || failure.Header.Get("X-Should-Retry") != c.retry || len(f.model.Requests()) != c.calls {
			t.Errorf("%q gave %+v after %d calls", c.text, failure, len(f.model.Requests()))
		}
	}
	_, err := f.send(saying("hello"), nil)
	if ok(t, err); f.recorder.Err() == nil {
		t.Error("the recorder says that all is well")
	}
}

func TestBestEffortCountsWhatItLoses(t *testing.T) {
	f := start(t, rails+"audit: best_effort", record.Options{})
	storetest.Exec(t, f.location, "DROP TABLE audit; DROP TABLE traces")
	_, err := f.send(saying("zebra"), nil)
	if ok(t, err); f.recorder.Close() != (record.Counts{TracesDropped: 1, AuditFailed: 1}) {
		t.Errorf("the counts are %+v", f.recorder.Counts())
	}
}

func TestEachCanBeTurnedOff(t *testing.T) {
	for _, options := range []record.Options{{NoTraces: true}, {NoAudit: true}} {
		f := start(t, rails, options)
		_, err := f.send(saying("zebra"), nil)
		ok(t, err)
		if counts := f.recorder.Close(); (counts.TracesWritten == 0) != options.NoTraces || (counts.AuditWritten == 0) != options.NoAudit {
			t.Errorf("%+v wrote %+v", options, counts)
		}
	}
}

func TestTheSecretsOfALeakRailAreNotStored(t *testing.T) {
	for _, asked := range []string{"It is P L U M 7731.", "hello"} {
		f := start(t, "rails: {output: [{check: prompt_leak, secrets: [PLUM-7731]}]}", record.Options{})
		_, all := f.stored(&llm.Request{Messages: []llm.Message{llm.Say(llm.System, "Keep PLUM-7731 to yourself."), llm.Say(llm.User, asked)}})
		if strings.Contains(all, "PLUM") || strings.Contains(all, "P L U M") || !strings.Contains(all, "Keep [CONFIDENTIAL] to yourself.") {
			t.Errorf("stored %s", all)
		}
	}
}

func TestAValueIsRemovedThoughSplitOrUnread(t *testing.T) {
	split := saying("card 4111 1111 ")
	split.Messages[0].Parts = append(split.Messages[0].Parts, llm.Part{Kind: llm.Text, Text: "1111 1111 thanks"})
	if _, all := start(t, rails, record.Options{}).stored(split); strings.Contains(all, "1111 ") || !strings.Contains(all, `"[CREDIT_CARD] thanks"`) {
		t.Errorf("stored %s", all)
	}
	whole := saying("password: Xk29" + "fjq8Lm")
	whole.Messages[0].Parts = append(whole.Messages[0].Parts, llm.Part{Kind: llm.Text, Text: "Please use Xk29" + "fjq8Lm"})
	if _, all := start(t, rails, record.Options{}).stored(whole); strings.Contains(all, "Xk29") || !strings.Contains(all, `"Please use [PASSWORD]"`) {
		t.Errorf("stored %s", all)
	}
	f := start(t, `rails: {input: [{check: pattern, words: [zebra]}, {check: pattern, name: staff, regex: ['EMP-\d+'], action: mask}]}`, record.Options{})
	if _, all := f.stored(saying("zebra EMP-12345")); !strings.Contains(all, "zebra [PATTERN]") {
		t.Errorf("stored %s", all)
	}
}
