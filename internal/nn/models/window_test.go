package models

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/nn/tokenizer"
)

func TestWindowsFitCoverEverythingAndStayLinear(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		var b strings.Builder
		for range random.IntN(1 << random.IntN(10)) {
			b.WriteString(strings.Repeat("a", random.IntN(1<<random.IntN(8))) + " ")
		}
		return b.String()
	}
	for i := range 1000 {
		item, room := Pair{text(), text()}, 4+random.IntN(1<<random.IntN(10))
		a, b := estimateTokens(item.First), estimateTokens(item.Second)
		if i%2 == 0 {
			item.Second, b = "", nil
		}
		readings, work := plan(item, a, b, room), 0
		seen := [2][]byte{make([]byte, len(item.First)), make([]byte, len(item.Second))}
		for _, r := range readings {
			size := len(r.first.tokens) + len(r.second.tokens)
			if work += size; size > room {
				t.Fatalf("case %d: %d tokens in room for %d", i, size, room)
			}
			for side, s := range []stretch{r.first, r.second} {
				copy(seen[side][s.bytes.Start:s.bytes.End], strings.Repeat("x", s.bytes.End-s.bytes.Start))
			}
		}
		if total := len(a) + len(b); work > 5*maxPairings*total || total <= room && len(readings) != 1 {
			t.Fatalf("case %d: %d windows read %d tokens of %d, with room for %d", i, len(readings), work, total, room)
		}
		if strings.Contains(string(seen[0])+string(seen[1]), "\x00") {
			t.Fatalf("case %d: part of a text is in no window", i)
		}
		for k := 1; b == nil && k < len(readings); k++ {
			if shared := readings[k-1].first.end() - readings[k].first.first; shared < min(room/4, maxOverlap) {
				t.Fatalf("case %d: windows share %d tokens", i, shared)
			}
		}
	}
}

// SentencePiece's words hold their space and punctuation.
func TestEntitiesLeaveOutSpacesAndPunctuationAndKeepAccents(t *testing.T) {
	const text = "in \"Paris\", O'Hare Jose\u0301."
	var pieces []tagged
	for _, p := range []struct {
		start, end, word int
		label            string
	}{
		{0, 2, 0, "O"}, {2, 4, 1, "O"}, {4, 7, 1, "B-LOC"}, {7, 9, 1, "O"}, {9, 11, 1, "O"},
		{11, 13, 2, "B-LOC"}, {13, 14, 2, "O"}, {14, 18, 2, "O"}, {18, 23, 3, "PER"}, {25, 26, 3, "O"},
	} {
		pieces = append(pieces, tagged{tokenizer.Token{Start: p.start, End: p.end, Word: p.word}, new(parseTag(p.label)), 1})
	}
	var got []string
	for _, e := range entities(text, joinWords(text, pieces)) {
		got = append(got, e.Label+":"+text[e.Start:e.End])
	}
	if fmt.Sprint(got) != "[LOC:Paris LOC:O'Hare PER:Jose\u0301]" {
		t.Errorf("got %q", got)
	}
}
