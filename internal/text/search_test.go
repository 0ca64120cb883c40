package text

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func randomText(random *rand.Rand, pieces []string, most int) string {
	var b strings.Builder
	for range 1 + random.IntN(most) {
		b.WriteString(pieces[random.IntN(len(pieces))])
	}
	return b.String()
}

func TestWordsFindWhatExpressionsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var words []string
		for range 4 {
			words = append(words, randomText(random, []string{"a", "b", "a b", "ж"}, 3))
		}
		s := randomText(random, []string{"a", "B", "b", " ", "\n ", "Ж", "x"}, 30)
		want, got := map[WordMatch]bool{}, 0
		for i, word := range words {
			re := regexp.MustCompile(`(?i)^` + strings.ReplaceAll(word, " ", `\s+`))
			for start := range s {
				if m := re.FindString(s[start:]); m != "" && slices.Index(words, word) == i {
					want[WordMatch{Range{start, start + len(m)}, i}] = true
				}
			}
		}
		for m := range NewWords(words, false).All(s) {
			if got++; !want[m] {
				t.Fatalf("%q in %q: stray %v", words, s, m)
			}
		}
		if got != len(want) {
			t.Fatalf("%q in %q: found %d of %d", words, s, got, len(want))
		}
	}
}

func TestAWordIsFoundWhereverItStands(t *testing.T) {
	words := NewWords([]string{"striped horse"}, false)
	for _, word := range []string{"striped horse", "striped" + strings.Repeat(" ", 40) + "horse"} {
		for before := range 50 {
			for after := range 50 {
				s := strings.Repeat("s", before) + word + strings.Repeat(".", after)
				if got := slices.Collect(words.All(s)); !slices.Equal(got, []WordMatch{{Range{before, before + len(word)}, 0}}) {
					t.Fatalf("in %q: got %v", s, got)
				}
			}
		}
	}
}

func TestRegexFindsWhatRegexpDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	parts := []string{"a", "b+", "k", ".", `\b`, `\B`, "^", "$", "(?m:^)", "[^a]", "é", `\pL`, `\s*`, "(a|bé)", "|", "a??", "(?s:.{2})"}
	for round := range 1500 {
		expr, most := randomText(random, parts, 5), 30
		if round == 0 {
			expr, most = `a.{14}b\n`, 20000 // outgrows the sieve
		}
		re, err := CompileRegex(expr, false)
		if err != nil {
			continue
		}
		for range 10 {
			s := randomText(random, []string{"a", "a", "b", "B", " ", "\n", "É", "é", "ũ", "\u212a", "\xff"}, most)
			var got, want []Range
			for _, m := range re.exact.FindAllStringIndex(s, -1) {
				if m[0] < m[1] {
					want = append(want, Range{m[0], m[1]})
				}
			}
			if re.Find(s, func(r Range) { got = append(got, r) }); !slices.Equal(got, want) {
				t.Fatalf("%s in %q: got %v, want %v", expr, s, got, want)
			}
		}
	}
}
