//go:build integration

package console_test

// What must hold on every page.

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// markup would add an element if it were ever parsed.
func markup(where string) string { return `"'><img class=planted src=x onerror=alert(1)>` + where }

// addTraceOf stores a blocked request, with text from the given function in every field.
func (f *fixture) addTraceOf(text func(where string) string) string {
	say := func(where string) []store.Message {
		return []store.Message{{Role: llm.User, Parts: []store.Part{{Kind: llm.Text, Text: text(where)}, {Kind: llm.ToolCall, Name: text("tool")}}}}
	}
	t := &store.Trace{Trace: trace.New(), Key: text("key"), Content: "full", Received: say("prompt"), Forwarded: say("prompt"), Answered: say("answer"), Returned: say("answer")}
	t.Config, t.Model, t.Status, t.Rail, t.Unread, t.Duration = text("config"), text("model"), trace.Blocked, text("rail"), []string{text("unread")}, time.Second
	t.Steps = []trace.Step{
		{Kind: trace.RailStep, Name: t.Rail, Stage: "input", Hit: true, Score: 1, Action: "block", Label: text("label"), Reason: text("reason")},
		{Kind: trace.ModelStep, Name: "main", Model: t.Model, Error: text("error")},
	}
	must(f.t, f.Store.AddTraces(f.t.Context(), []*store.Trace{t}))
	return t.ID
}

// addRunOf lists a failed scan, with text from the given function in every field.
func (f *fixture) addRunOf(text func(where string) string) string {
	counts, started := report.Counts{Passed: 170, Failed: 30}, time.Now().Add(-time.Minute)
	outline, err := json.Marshal(report.Report{
		Kind: "scan", Subject: text("subject"), Started: started, Finished: time.Now(), Counts: counts, Verdict: "failed",
		Metrics:  []report.Metric{report.Rate("pass_rate", "", 170, 200)},
		Groups:   []report.Group{{Section: text("section"), Name: text("group"), Counts: counts}},
		Findings: []report.Finding{{ID: report.FindingID("one"), Title: text("finding"), Severity: report.High, Count: 30, Of: 200}},
		Gates:    []report.Gate{{Name: text("gate"), Detail: text("detail")}},
	})
	must(f.t, err)
	id := rand.Text()
	must(f.t, f.Store.SetRun(f.t.Context(), store.Run{ID: id, Started: started, Folder: text("folder"), Outline: outline}))
	return id
}

func TestBrowserKeepsMarkupAsText(t *testing.T) {
	spec := plugin(func(context.Context, *check.Input) (check.Result, error) {
		return check.Result{Hit: true, Score: 1, Label: markup("label"), Reason: markup("reason"), Spans: []check.Span{{Start: 0, End: 5, Label: markup("span")}}}, nil
	})
	spec.Doc = markup("doc")
	f := newFixture(t, fmt.Sprintf("models: [{type: main, engine: openai, model: %q}]\nrails: {input: [{check: plugin, name: %q, action: flag}]}",
		markup("model"), markup("rail")), markup("answer"), spec)
	id := f.addTraceOf(markup)
	b := newBrowser(f)
	shows := func(selector string, wheres ...string) {
		t.Helper()
		for _, where := range wheres {
			b.see(selector, markup(where))
		}
		if eval[bool](b, "Boolean($('.planted, #main img'))") {
			t.Errorf("markup was parsed at %s", eval[string](b, "location.hash"))
		}
	}

	b.open("")
	shows(".rail-list", "rail")
	b.set("#text", markup("prompt"))
	b.click("#answerer-model")
	b.click("#run")
	shows("#results", "prompt", "answer", "label", "reason", "span", "rail", "model")
	b.open("catalogue/plugin")
	b.set("[name=script]", "<img class=planted>")
	b.see("#yaml", "<img class=planted>")
	shows("#main", "doc")
	b.open("traces?rail=" + url.QueryEscape(markup("address")))
	shows("option", "address", "rail", "model", "key", "config")
	b.open("traces")
	shows("tbody", "prompt", "rail", "model", "config")
	b.open("traces/" + id)
	shows("#main", "prompt", "answer", "tool", "label", "reason", "rail", "model", "key", "config", "unread", "error")
	b.open("charts")
	shows(".readout", "rail")
	b.open("runs/" + f.addRunOf(markup))
	shows("#main", "subject", "folder", "section", "group", "finding", "gate", "detail")
	b.open("runs")
	shows("tbody", "subject")
}

func TestBrowserWorksByKeyboard(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	f.addTraffic(300)
	b := newBrowser(f)
	// tabTo fails if the focus is not drawn at any stop on the way.
	tabTo := func(selector string, modifiers ...chromedp.Modifier) {
		t.Helper()
		b.until("$(%s)", selector)
		for range 40 {
			b.press(kb.Tab, modifiers...)
			if !eval[bool](b, `{ const e = document.activeElement;
				return [getComputedStyle(e.type === "radio" ? e.nextSibling : e), getComputedStyle(e, "::after")].some(s => s.outlineStyle === "solid") }`) {
				t.Fatalf("no focus is drawn on %.200s", eval[string](b, "document.activeElement.outerHTML"))
			}
			if eval[bool](b, "document.activeElement.matches(%s)", selector) {
				return
			}
		}
		t.Fatalf("Tab never reaches %s", selector)
	}
	visit := func(page string) {
		t.Helper()
		tabTo("#nav a[href$="+page+"]", kb.ModifierShift)
		b.press(kb.Enter)
		b.until("document.activeElement.id === 'main' && $('#main').dataset.place.startsWith(%s)", page)
	}

	b.open("")
	tabTo("#skip")
	b.press(kb.Enter)
	tabTo("#text")
	b.press("a zebra")
	b.press(kb.Enter, kb.ModifierCtrl)
	b.see(".banner", "Blocked")
	tabTo("#answerer-echo")
	b.press(kb.ArrowLeft)
	tabTo("#run")
	b.press(kb.Enter)
	b.see("#results", "What they left")

	visit("catalogue")
	tabTo("#run")
	b.press(kb.Enter)
	b.see(".banner", "Blocked by pattern")

	visit("traces")
	tabTo("#filter-status")
	b.press(kb.ArrowDown)
	b.until("$$('tbody .badge').every(e => e.textContent === 'Passed') && document.activeElement.id === 'filter-status'")
	tabTo("tbody a")
	b.press(kb.Enter)
	b.see(".banner", "Passed")

	visit("charts")
	tabTo(".chart")
	b.press(kb.Home + kb.ArrowRight + kb.ArrowRight + kb.PageUp)
	b.until("$('.chart').ariaValueNow === '12' && /Passed \\d/.test($('.chart').ariaValueText) && $('.readout').checkVisibility({visibilityProperty: true})")
	b.shoot("read-out")
	b.press(kb.Enter)
	b.until("location.hash.startsWith('#/traces?from=') && $('tbody a')")

	background := "getComputedStyle(document.documentElement).backgroundColor"
	light := eval[string](b, background)
	tabTo("#theme", kb.ModifierShift)
	b.press(" ")
	b.until(background+" !== %s", light)
}

func TestBrowserFitsEveryScreen(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	traffic := f.addTraffic(5000)
	b := newBrowser(f)
	fits := func(name string) {
		t.Helper()
		for _, screen := range []struct {
			width  int64
			scheme string
		}{{320, "dark"}, {880, "light"}, {1280, "dark"}, {1280, "light"}} {
			b.screen(screen.width, 720, screen.scheme)
			b.until("document.documentElement.scrollWidth <= document.documentElement.clientWidth")
			b.until("new Set($$('#nav a').map(e => e.offsetTop)).size === 1")
			b.shoot(fmt.Sprint(name, "-", screen.width, "-", screen.scheme))
		}
	}
	b.open("")
	fits("start")
	b.click(".example")
	b.see("#saw", "CREDIT_CARD")
	fits("playground")
	b.open("catalogue/pii")
	b.click("summary")
	b.click("#run")
	b.see(".banner", "Modified")
	b.click("[name='add recognizers']")
	fits("catalogue")
	scan := f.addRunOf(func(where string) string { return "the name of a " + where })
	for name, address := range map[string]string{"traces": "traces", "trace": "traces/" + traffic[0].ID, "charts": "charts", "runs": "runs", "run": "runs/" + scan} {
		b.open(address)
		fits(name)
	}

	unbroken := func(where string) string { return strings.Repeat(where, 30) }
	for name, address := range map[string]string{"traces": "traces?last=1h", "trace": "traces/" + f.addTraceOf(unbroken), "charts": "charts?last=1h", "run": "runs/" + f.addRunOf(unbroken)} {
		b.open(address)
		fits("long-" + name)
	}
}
