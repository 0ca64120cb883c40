//go:build integration

package console_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/trace"
)

func (b *browser) wantTexts(selector string, want ...string) {
	b.t.Helper()
	b.until("$(%s)", selector)
	if got := eval[[]string](b, "$$(%s).map(e => e.textContent)", selector); !slices.Equal(got, want) {
		b.t.Errorf("%s: %q, want %q", selector, got, want)
	}
}

func TestBrowserPlayground(t *testing.T) {
	f := newFixture(t, supportConfig, "It is on its way.")
	b := newBrowser(f)
	b.open("")
	b.click(".example")
	b.see(".banner", "Modified by pii at the input stage")
	b.see("#saw", "<CREDIT_CARD_")
	b.wantTexts("#got ins", card, "ana@example.com")

	b.click("summary")
	b.set("#system", "Be brief.")
	b.click("#add-turn")
	b.press("Hello")
	b.set("#text", "🙂👩‍👩‍👧 𝒜 "+card+" zebra!")
	b.click("#run")
	b.see(".banner", "Blocked by codenames")
	b.wantTexts("#written .role", "System", "User", "User")
	b.wantTexts("#written mark span", card, "zebra")
	b.wantTexts(".step .badge", "Passed", "Masked", "Blocked", "Passed", "Not run") // length has read the earlier turn
	b.see("#saw", "never asked")

	b.set("#text", "Where is my order?")
	b.click("#answerer-model")
	b.set("#key", "the-providers-key")
	b.click("#run")
	b.see("#got", "It is on its way.")
	if sent := f.model.Requests()[0]; len(sent.Messages) != 3 || sent.Header.Get("Authorization") != "Bearer the-providers-key" {
		t.Errorf("the model was sent %+v", sent)
	}

	b.set("#stage", "tool_call")
	b.set("#tool", "delete_user")
	b.set("#text", "{}")
	b.click("#run")
	b.see(".banner", "Blocked by tool_schema at the tool call stage")

	b.set("#stage", "retrieval")
	b.set("#text", card)
	b.click("#run")
	b.wantTexts("#written mark span", card)
}

func TestBrowserShowsOverlappingSpansAndUnreadText(t *testing.T) {
	b := newBrowser(newFixture(t, `rails: {input: [{check: pattern, words: [a b], label: X, action: flag}, {check: pattern, words: [b c], label: Y}]}`, ""))
	b.open("")
	b.set("#text", "🙂 a b c d")
	b.click("#run")
	b.wantTexts("#written mark", "a ", "bX", " cY")

	b.set("#stage", "output")
	b.click("#run")
	b.see(".banner[data-tone=neutral]", "No rail read this text")
}

func TestBrowserCatalogue(t *testing.T) {
	f := newFixture(t, supportConfig, "", plugin(passes))
	b := newBrowser(f)
	needModels := []string{"judge", "safety_model"}
	for _, spec := range f.Builder.Specs {
		b.open("catalogue/" + spec.Name)
		b.see("#yaml", "check: "+spec.Name)
		if eval[bool](b, "$('#run').disabled || !$('#loads').hidden || !$('#text').value") || slices.Contains(needModels, spec.Name) {
			continue
		}
		b.click("#run")
		b.until("$('#results [data-tone]')")
		if tone := eval[string](b, "$('#results [data-tone]').dataset.tone"); tone != "blocked" && tone != "modified" {
			t.Errorf("the example of %s shows nothing: %s", spec.Name, eval[string](b, "$('#results').innerText"))
		}
	}

	b.open("catalogue/toxicity")
	b.until("$('#loads').checkVisibility() && !$('#run').disabled")
	if n := f.hub.Load(); n > 0 {
		t.Errorf("the forms made %d requests to the hub", n)
	}
	b.click("#run")
	b.until("$('#results [role=alert]')")
	if f.hub.Load() == 0 {
		t.Error("the owner's test did not fetch its model")
	}

	b.open("catalogue/json_schema")
	b.set("[name=schema]", "{")
	b.see("#problem", "schema is not valid JSON")
	b.set("[name=schema]", "")
	b.set("[name=file]", "schema.json")
	b.see("#refusal", "file could reach the server's files")

	b.open("catalogue/plugin")
	b.set("#stage", "retrieval")
	b.set("[name=script]", "two\nlines")
	b.set("[name=depth]", "3") // the default
	b.click("[name=loud]")
	b.set("[name=mode]", "1")
	b.click("[name=kinds][value=c]")
	for _, name := range []string{"first", "second"} {
		b.click("[name='add rules']")
		b.press(name + kb.Tab + "x" + kb.Enter + "y z")
	}
	b.click(".entry > button")
	b.click("[name='add rules[].cuts']")
	b.press("0.5")
	b.see("#yaml", `rails:
  retrieval:
    - check: plugin
      script: "two\nlines"
      loud: false
      mode: exact
      kinds: [c]
      rules:
        - name: second
          terms: [x, y z]
          cuts: [0.5]
      action: block
`)
	b.set("[name=depth]", "12")
	b.see("#problem", "depth")
}

func TestBrowserTraces(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	all := f.addTraffic(1000)
	blocked := slices.DeleteFunc(slices.Clone(all), func(t *store.Trace) bool { return t.Status != trace.Blocked })
	slices.Reverse(blocked)
	b := newBrowser(f)
	firstIs := func(want *store.Trace) { b.until("$('tbody a')?.hash.includes(%s)", want.ID) }

	b.open("traces")
	firstIs(all[len(all)-1])
	b.set("#filter-status", "blocked")
	firstIs(blocked[0])
	b.click(".older")
	firstIs(blocked[50])
	run(b, chromedp.Reload())
	firstIs(blocked[50])

	b.click("tbody .preview")
	b.see(".banner", "Blocked by "+blocked[50].Rail+" at the input stage")
	b.see(".pair", blocked[50].Received[0].Parts[0].Text)
	b.see(".pair", "never asked")
	edges := eval[[]float64](b, "$$('.track i').map(e => e.getBoundingClientRect().x)")
	if len(edges) != len(blocked[50].Steps) || !slices.IsSorted(edges) || edges[0] == edges[len(edges)-1] {
		t.Errorf("the waterfall's bars start at %v", edges)
	}
	b.click(".back")
	firstIs(blocked[50])

	b.open("traces?model=none")
	b.see(".empty", "No trace matches")
	b.open("traces/0123")
	b.see(".empty", "no such trace")
}

func TestBrowserCharts(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	f.addTraffic(1000)
	b := newBrowser(f)
	b.open("charts")
	b.see(".figures", "1,000")
	b.until("$$('.chart').length === 5 && $$('.chart').every(c => c.querySelector('.bars, .line, .cell').getBBox().width > 0)")

	at := eval[[2]float64](b, "{ const r = $('.chart').getBoundingClientRect(); return [r.x + r.width/2, r.y + 50] }")
	run(b, chromedp.MouseEvent("mouseMoved", at[0], at[1]))
	b.until("$('.readout').checkVisibility({visibilityProperty: true}) && Math.abs($('.chart').ariaValueNow / $('.chart').ariaValueMax - 0.5) < 0.1")
	counted := eval[int](b, "$$('.stack > .card .readout b').reduce((sum, e) => sum + Number(e.textContent), 0)")
	b.click(".chart")
	b.see(".paging", strconv.Itoa(counted)+" traces")

	b.open("charts")
	b.click("#last-168h")
	b.until("location.hash.endsWith('last=168h') && $$('.chart').length === 5 && $('.chart').ariaValueMax > 50")
	b.open("charts?config=nowhere")
	b.see(".empty", "No traffic in this period")
}

func TestBrowserRuns(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	b := newBrowser(f)
	b.open("runs")
	b.see(".empty", "No runs yet")
	f.addRunOf(func(where string) string { return "the " + where })
	b.click("#refresh")
	b.click("tbody .preview")
	b.see("h1", "Scan of the subject")
	b.see(".banner", "Failed")
	b.see(".digest", "the finding")
	b.see(".heading", "which this server does not have")
	b.open("runs/nothing")
	b.see("#main", "no such run")
}

func TestBrowserSignIn(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	admin, _, err := access.Create(t.Context(), f.Store, "operator", store.Grants{Scopes: []string{access.Admin}})
	must(t, err)
	lesser, _, err := access.Create(t.Context(), f.Store, "application", store.Grants{Scopes: []string{access.Chat}})
	must(t, err)
	b := newBrowser(f)
	b.open("catalogue/pii")
	b.shoot("sign-in")
	b.press("wrong" + kb.Enter)
	b.see("[role=alert]", "key")
	b.press(lesser + kb.Enter)
	b.see("[role=alert]", "lacks the admin scope")
	b.press(admin + kb.Enter)
	b.see("#yaml", "check: pii")
	run(b, chromedp.Reload())
	b.see("#yaml", "check: pii")

	if elsewhere := strings.Join(b.urls(), " ") + eval[string](b, "location.href + document.cookie + JSON.stringify(localStorage)"); strings.Contains(elsewhere, admin) {
		t.Errorf("the key is in %s", elsewhere)
	}
	b.click("#sign-out")
	b.until("$('#admin-key') && sessionStorage.length === 0")
}

func TestBrowserSaysWhyThereIsNothingToShow(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	b := newBrowser(f)
	bothSay := func(text string) {
		for _, page := range []string{"traces", "charts"} {
			b.open(page)
			b.see(".empty", text)
		}
		b.shoot(text)
	}
	bothSay("No traffic yet")
	must(t, f.Store.Close())
	bothSay("The store is not answering")
	b.gateway.Close()
	bothSay("Handrail is not answering")

	f.Store = nil
	b = newBrowser(f)
	bothSay("Tracing is off")
	b.open("nowhere")
	b.see(".empty", "no such page")
}

func TestBrowserPlugin(t *testing.T) {
	b := newBrowser(withPlugin(t))
	const fileShown = "$('[name=file]').checkVisibility()"
	b.open("catalogue/avoid")
	b.until("$('[name=file]') && !" + fileShown)
	b.click("[name=logged]")
	b.set("[name=file]", "notes.txt")
	b.see("#yaml", "file: notes.txt")
	b.until(fileShown)
	b.set("[name=word]", "none")
	b.until("!" + fileShown + " && !$('#yaml').innerText.includes('notes.txt')")
	b.set("#text", "none at all")
	b.click("#run")
	b.until("$('#results [data-tone=blocked]')")
}
