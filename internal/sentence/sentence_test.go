package sentence

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSplit(t *testing.T) {
	for _, c := range []struct {
		Splitter
		text, want string
	}{
		{Splitter{}, " One.  Two?! \"Three.\" Four… five\n\nsix ", `One.|Two?!|"Three."|Four…|five|six`},
		{Splitter{}, "Dr. J. Smith (e.g. in the U.S. today) paid 3.50 at a.com. Next", "Dr. J. Smith (e.g. in the U.S. today) paid 3.50 at a.com.|Next"},
		{Splitter{}, "你好。再见！好", "你好。|再见！|好"},
		{Splitter{}, " \u200b\n\t", ""},
		{Splitter{}, "bad \xff. byte", "bad \xff.|byte"},
		{Splitter{Least: 8}, "One. Two. Three. Four. Five", "One. Two.|Three. Four.|Five"},
		{Splitter{Most: 5}, "aaa bbb ccccccc d", "aaa bbb|ccccccc|d"},
		{Splitter{Most: 5}, "a\u200b\u200b\u3164\u0301     b c", "a\u200b\u200b\u3164\u0301     b c"},
	} {
		var got []string
		for _, piece := range c.Split(c.text) {
			got = append(got, c.text[piece.Start:piece.End])
		}
		if strings.Join(got, "|") != c.want {
			t.Errorf("%+v cut %q into %q, want %q", c.Splitter, c.text, got, c.want)
		}
	}
}

func TestAStreamIsCutAsItsWholeText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"word", "Dr", "J", ".", ". ", "?", " ", " ", "\n", "。", "語", "\u200b", "”", "\u00a0"}
	for range 2000 {
		splitter, whole := Splitter{Least: random.IntN(12), Most: random.IntN(20)}, ""
		for range random.IntN(40) {
			whole += parts[random.IntN(len(parts))]
		}
		var got []int
		done := 0
		for arrived := range len(whole) + 1 {
			if n := splitter.Settled(whole[done:arrived]); n > 0 {
				done += n
				got = append(got, done)
			}
		}
		if want := slices.Collect(splitter.Cuts(whole)); !slices.Equal(got, want) {
			t.Fatalf("%+v on %q: streamed %v, whole %v", splitter, whole, got, want)
		}
	}
}
