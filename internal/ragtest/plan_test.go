package ragtest

import (
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/kb"
)

func TestOnlyStatementsAreAskedAbout(t *testing.T) {
	const fact = "Parental leave lasts eighteen weeks."
	for text, want := range map[string][]string{
		"# Leave for new parents\n\n" + fact + "\n\nSee above.\n\nA | 1.5 | 20.25 | 300 | 17":                  {fact},
		strings.Repeat("Sorting long lists quickly. In Proceedings of the Sorting Workshop, pages 12–19. ", 2): nil,
	} {
		if got := facts(&kb.Chunk{Text: text}); !slices.Equal(got, want) {
			t.Errorf("%q gave %q", text, got)
		}
	}
}
