package direct

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/text"
)

func TestLexiconIsWellFormed(t *testing.T) {
	for line := range strings.Lines(text.Fold(lexiconFile).Text) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		for entry := range strings.FieldsSeq(line) {
			if name, ok := strings.CutSuffix(entry, ":"); ok && conceptNames[name] == plain {
				t.Errorf("there is no concept %q", name)
			}
			if stem, ok := strings.CutSuffix(entry, "*"); ok && utf8.RuneCountInString(stem) < stemLetters {
				t.Errorf("the stem %q is too short to be found", stem)
			}
		}
	}
	used := 0
	for _, slot := range loadLexicon().slots {
		used += int(bit(slot != 0))
	}
	if size := len(loadLexicon().slots); used > size/2 {
		t.Errorf("%d of %d slots are used; make the table larger", used, size)
	}
}

func TestProseCostsNoAllocationForEachWord(t *testing.T) {
	const prose = "You can show your ticket at the gate, and the crew will say where to sit. "
	allocations := func(s string) float64 { return testing.AllocsPerRun(3, func() { BuiltIn().Judge(s, 0.5) }) }
	if short, long := allocations(prose), allocations(strings.Repeat(prose, 1000)); long > short {
		t.Errorf("%v allocations for one sentence, and %v for a thousand", short, long)
	}
}
