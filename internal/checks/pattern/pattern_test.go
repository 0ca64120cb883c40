package pattern

import (
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
)

func inTags(s string) string { return strings.Map(func(r rune) rune { return r + 0xe0000 }, s) }

func TestFindsWholeAndStreamed(t *testing.T) {
	for params, samples := range map[string][]string{
		`"words": ["zebra", "top secret", "secret plan", "c++", "straße", "пароль", "机密", "ความลับ", "비밀", "パス", "don't"]`: {
			"A ⟦X:Zebra⟧, not zebras or azebra, but _⟦X:ZEBRA⟧_.",
			"⟦X:ｚｅｂｒａ⟧ ⟦X:z\u200be\u00adb\u202er\U000e0020a⟧ ⟦X:z\u0337e\u0301bra\u0321⟧ ⟦X:zеbrа⟧ ⟦X:𝐳𝐞𝐛𝐫𝐚⟧™",
			"Hello" + inTags("a ") + "⟦X:" + inTags("Top Secret") + "⟧" + inTags(" zebras") + " and ⟦X:" + inTags("zebra") + "⟧",
			"⟦X:top \n\u00a0 secret⟧ topsecret, ⟦X:top secret plan⟧",
			"⟦X:C++⟧17 ⟦X:STRASSE⟧ ⟦X:ПАРОЛЬ⟧ паролька ⟦X:don’t⟧",
			"这是⟦X:机\u200b密⟧文件和⟦X:zebra⟧。เป็น⟦X:ความลับ⟧มาก ⟦X:비밀⟧은 ⟦X:ﾊﾟｽ⟧ ハス",
		},
		`"words": ["Cat", "aa"], "case_sensitive": true, "whole_words": false`: {"cat ⟦X:Cat⟧alog b⟦X:aaa⟧b"},
		`"words": ["cop"]`: {"сор ⟦X:сop⟧"},
		`"regex": ["\\b[A-Z]{3}-\\d+\\b", "café \\d"], "case_sensitive": true`: {
			"⟦X:ABC-12⟧ abc-12 XABC-12 ABC-12x ⟦X:ＡＢＣ-１\u200b２⟧",
			"⟦X:café 1⟧ ⟦X:ca\u200bfe\u0301 2⟧ cafe 3",
		},
		`"regex": ["^hi", "bye$", "(?m)^> .*$"]`:     {"⟦X:Hi⟧ hi bye\n⟦X:> a quote⟧\nnot > one ⟦X:bye⟧"},
		`"regex": ["(?s)begin.*?end", "\\x{200b}+"]`: {"a ⟦X:begin\nb. c end⟧ d⟦X:\u200b⟧e end"},
		`"regex": ["a{2}", "\\w+ \\w+!", "密.{2}"]`:   {"⟦X:aa⟧⟦X:aa⟧a, one ⟦X:two three!⟧ ⟦X:密文件⟧夹"},
	} {
		c := checktest.New(t, Spec(), `{"label": "X", `+params+`}`)
		c.Finds(samples...)
		c.StreamsAsWhole(samples...)
	}
}

func TestRefusals(t *testing.T) {
	for params, want := range map[string]string{
		`{}`:                            "nothing to look for",
		`{"words": ["a", "\u200b "]}`:   "entry 2",
		`{"regex": ["a(?=b)"]}`:         "look-ahead",
		`{"regex": ["(?<!a)b"]}`:        "look-behind",
		`{"regex": ["(a)\\1"]}`:         "back-references",
		`{"regex": ["(?P<n>a)(?P=n)"]}`: "back-references",
		`{"regex": ["a++"]}`:            "possessive",
		`{"regex": ["a\\Z"]}`:           `write \z`,
		`{"regex": ["(?x) a"]}`:         "verbose",
		`{"regex": ["a{2000}"]}`:        "at most 1000",
		`{"regex": ["a*"]}`:             "matches empty text",
		`{"regex": ["\bzebra"]}`:        "single quotes",
		`{"regex": ["(a"]}`:             "missing closing )",
	} {
		checktest.Refuses(t, Spec(), params, want)
	}
}
