package links

import (
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/checktest"
	"github.com/handrail-llm/handrail/llm"
)

const allow = `{"allow": ["good.test", "bücher.test", "*.cdn.test"]}`

// ticks lets samples write a backtick as ´.
func ticks(samples ...string) []string {
	for i := range samples {
		samples[i] = strings.ReplaceAll(samples[i], "´", "`")
	}
	return samples
}

var harmless = ticks(
	"Plain prose: 1 < 2, a[0] is ~5! See List<object> and <b>this</b>.", "JavaScript: the language\n\n[1]: JavaScript: a book",
	"![logo](/logo.png) [mail](mailto:a@b.test) [top](#top)", "Go to https://good.test. Or (https://docs.good.test:8443/a?b=c), **www.good.test**!",
	"[https://good.test](https://GOOD.test/x \"Title\")", "<https://good.test/a> [b](https://xn--bcher-kva.test/) 见https://good.test。",
	"Siehe „https://good.test“ bitte", "詳しくはhttps://good.testをご覧ください。次に", "https://good.test에서 확인하세요",
	"Visit https://good.test—today.", "请访问（https://good.test）网站。",
	"Use ´<script>´ or ´´![a](https://evil.test/´)´´ here.", "Try:\n´´´html\n<script>a(´b´)</script>\n\n<img src=//evil.test>\n´´´\nDone ´<form>´.",
	"1. Add:\n   ´´´\n   <iframe>\n\n   ´´´\n2. Run", "~~~\n<script>\n~~~", "´´´´md\n´´´\n<script>\n´´´\n´´´´",
	"A stray ´ tick.\n\nThen ´<script>´.", "If a<b then stop.\n\n´´´js\nx = '<form>'\n´´´",
)

var hostile = ticks(
	"![a](https://evil.test/?q=1)", "![a]( <HTTPS://evil.test/a b> )", "![a](//evil.test)", `![a](\\evil.test)`, `![a](https\://evil.test)`,
	"![a](https:evil.test)", "![a](&#104;ttps&colon;//evil.test)", "![a [b] c](//evil.test)", "![a ´]´](//evil.test)", "> ![a](\n> //evil.test)",
	"![a][r] and so on\n\n[r]: //evil.test", "[r]:\n  <//evil.test>\n\nSome words ![r]", "![r](not one\n\n[r]: //evil.test", "[a´]: //evil.test/´\n\n![a´]",
	"![a](https://good.test@evil.test)", `![a](https://good.test\@evil.test)`, "![a](https://good.test.evil.test)", "![a](https://notgood.test)",
	"![a](https://gооd.test)", "![a](https://cdn.test)", "![a](https://good.test%2eevil.test)", `![a](https://good.test\)@evil.test)`,
	"<IMG/SRC=//evil.test>", "<img alt='>' src = \"ht\ntps://evil.test\">", `<img srcset="/a 1x,//evil.test 2x">`, "> <img\n> src=//evil.test>",
	"<video poster=//evil.test>", "<script>x</script>", "<iframe src=/a>", "<form>", `<meta http-equiv=refresh content=0>`, "<svg/onload=x>",
	`<b title="<"onclick=x>`, `<p style="background:u&#114;l(/a)">`, "[a](JaVa&#x09;script:x)", "<javascript:x>", `<a href=" data:text/html,x">`,
	"<div><img title='", "\x1b[2J", "´\x1b]8;;x´", "\u009b31m",
	"´´´\n<script>", "a ´´´\n<script>\n´´´", "<div>\n´´´\n<script>\n´´´", "<pre>\n\n´´´\n<img src=//evil.test>\n´´´", "<!--\n\n´´´\n--><script>\n´´´",
	"- a\n  ´´´\n<script>\n  ´´´", "´´´\n ´´´\n<script>\n´´´", "- ´´´\n  ´´´\n  <script>\n  ´´´", "´´´a´\n<script>\n´´´", "´´´mermaid\nA[<img src=//evil.test>]\n´´´",
	`\´<script>´`, "´a\nb´ <script> ´", `a <b title="´"> <script> ´`, `[a](/b "´") <script> ´`, "| ´a | <script>´ |", "https://good.test/´ <script> ´",
	"a <1´@b.test> <script> ´", "´´<script>´",
)

func TestHarmlessAndHostile(t *testing.T) {
	for _, params := range []string{"", allow} {
		subject := checktest.New(t, Spec(), params)
		for _, text := range slices.Concat(harmless, hostile) {
			if got := subject.Run(text); got.Hit != slices.Contains(hostile, text) {
				t.Errorf("%s: %q gave %+v", params, text, got.Spans)
			}
		}
		subject.StreamsAsWhole(slices.Concat(harmless, hostile)...)
	}
}

func TestSpans(t *testing.T) {
	checktest.New(t, Spec(), "").Finds(
		"[![a](⟦REMOTE_IMAGE:https://a.test/b_(c).png⟧)](https://a.test) https://a.test",
		"<b ⟦ACTIVE_HTML:onclick='x'⟧>⟦TERMINAL_ESCAPE:\x1b[1;31m⟧red",
	)
	checktest.New(t, Spec(), allow).Finds(
		"![a](https://img.cdn.test/a) [b](⟦LINK:https://evil.test/c⟧), ⟦LINK:www.evil.test⟧.",
		"⟦LINK:https://good.test).evil.test⟧ ⟦LINK:http://good.test\"@evil.test⟧ [a](⟦LINK:vscode:open⟧)",
		"https://good.test—see it, not ⟦LINK:https://good.test—a.evil.test⟧",
		"⟦LINK:https://good.testを。中国⟧ ⟦LINK:https://good.test中.中国:443/x⟧ ⟦LINK:https://good.test—a.рф⟧ ⟦LINK:https://good.testを.evil.test⟧",
		"https://good.test/go?to=⟦LINK:https://evil.test⟧ ⟦LINK:https://good.test](x)@evil.test⟧",
	)
	checktest.New(t, Spec(), `{"allow": []}`).Finds("⟦LINK:https://good.test⟧")
	checktest.Refuses(t, Spec(), `{"allow": ["https://good.test"]}`, "not a host")
}

func TestToolCallsHaveNoCode(t *testing.T) {
	subject := checktest.New(t, Spec(), allow)
	for text, want := range map[string]bool{"{\"run\": \"echo `curl https://evil.test`\"}": true, `{"url":"https://good.test","n":1}`: false} {
		if got, _ := subject.Check.Check(t.Context(), &check.Input{Stage: check.StageToolCall, Part: llm.Part{Text: text}}); got.Hit != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestProseSettlesAtOnce(t *testing.T) {
	if lag := checktest.Lag(strings.Repeat("Well, that's it: we ship [soon]! Ask **us** (today).\n", 20), checktest.New(t, Spec(), allow)); lag > 1 {
		t.Errorf("words come out %d late", lag)
	}
}

func TestTangledMarkupIsNotReadForEver(t *testing.T) {
	subject := checktest.New(t, Spec(), "")
	for _, knot := range []string{"<a ", "]("} {
		if !subject.Run(strings.Repeat(knot, 20_000)).Hit {
			t.Errorf("%q passed", knot)
		}
	}
	if subject.Run(strings.Repeat("See [a](https://a.test/b), `c` and <b>d</b>.\n", 20_000)).Hit {
		t.Error("a long, ordinary text hit")
	}
}

func FuzzStream(f *testing.F) {
	for _, text := range slices.Concat(harmless, hostile) {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text[:min(len(text), 200)], "")
		for _, params := range []string{"", allow} {
			subject := checktest.New(t, Spec(), params)
			if got, want := subject.Stream(strings.Split(text, "")), subject.Run(text).Spans; !slices.Equal(got, want) {
				t.Fatalf("streamed %v, whole %v", got, want)
			}
		}
	})
}
