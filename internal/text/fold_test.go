package text

import (
	"strings"
	"testing"
)

func TestFold(t *testing.T) {
	for _, c := range []struct{ name, in, want string }{
		{"plain", "Plain text, 123.", "Plain text, 123."},
		{"width", "Ｚｅｂｒａ　４２ ｶﾞ", "Zebra 42 ガ"},
		{"styles", "𝐳𝐞𝐛𝐫𝐚 ⓩ ﬁn ᴢᴇʙʀᴀ", "zebra z fin zebra"},
		{"invisible", "z\u200be\u00adb\u202er\ufe0fa\U000e0041\u3164!", "zebra!"},
		{"marks", "z\u0337\u0321e\u0301\u200b\u0302br\u0e49a café", "zebra cafe"},
		{"look-alikes", "zеbrа Ζebra", "zebra Zebra"},
		{"other scripts stay", "сор καλο 日本語 한국어 น้อง हिन्दी", "сор καλο 日本語 한국어 น้อง हिन्दी"},
		{"composed", "\u1112\u1161\u11ab か\u3099", "한 が"},
		{"digits", "٤٢ ४२", "42 42"},
		{"typography", "don’t 1–2\u00a0“x” Acme™", `don't 1-2 "x" Acme™`},
		{"broken", "a\xffb\xe2\x80", "a\xffb\xe2\x80"},
	} {
		if got := Fold(c.in).Text; got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestFoldLeadsBack(t *testing.T) {
	const disguised = "ｚ\u200bеbra\u0301\u0302"
	original := "ﬁrst \u200b" + disguised + "\u200b last"
	f := Fold(original)
	at := strings.Index(f.Text, "zebra")
	if start, end := f.Back(at, at+5); original[start:end] != disguised {
		t.Errorf("got %q", original[start:end])
	}
}

func TestFoldCopiesOnlyWhenItMust(t *testing.T) {
	s := strings.Repeat("plain — 日本語 слово ", 20)
	if n := testing.AllocsPerRun(5, func() { Fold(s) }); n > 0 {
		t.Errorf("%v allocations", n)
	}
}

func FuzzFoldInSettledPieces(f *testing.F) {
	f.Add("zеb\u200brа сор か\u3099 \u1112\u1161\u11ab ｶﾞ a\u0301 น้ำ ⒜с ½с ŀс")
	f.Fuzz(func(t *testing.T, s string) {
		for arrived := range min(len(s), 200) {
			cut := Settle(s[:arrived], func(string) []Range { return nil })
			if got, want := Fold(s[:cut]).Text+Fold(s[cut:]).Text, Fold(s).Text; got != want {
				t.Fatalf("cut at %d: got %q, want %q", cut, got, want)
			}
		}
	})
}
