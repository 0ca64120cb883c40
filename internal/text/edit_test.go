package text_test

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/text"
)

func TestShiftsLeadBackToTheOriginal(t *testing.T) {
	const original = "one two three four"
	edits := []text.Edit{{Start: 0, End: 3, With: "1"}, {Start: 7, End: 8}, {Start: 13, End: 13, With: "++"}}
	edited := text.Apply(original, edits)
	if edited != "1 twothree++ four" {
		t.Fatalf("got %q", edited)
	}
	for span, want := range map[[2]int]string{{0, 1}: "one", {2, 5}: "two", {5, 10}: "three", {4, 6}: "o t", {10, 12}: "", {13, 17}: "four"} {
		if start, end := text.ShiftsOf(edits).Back(span[0], span[1]); original[start:end] != want {
			t.Errorf("%q leads back to %q, want %q", edited[span[0]:span[1]], original[start:end], want)
		}
	}
}

func TestGlob(t *testing.T) {
	for pair, want := range map[[2]string]bool{
		{"gpt-*", "gpt-4o"}: true, {"*", ""}: true, {"a*b*c", "a/b/b/c"}: true, {"*mini", "o4-mini"}: true,
		{"gpt", "gpt-4o"}: false, {"a*a", "a"}: false, {"a.c", "abc"}: false, {"*b*", "ac"}: false,
	} {
		if text.Glob(pair[0], pair[1]) != want {
			t.Errorf("Glob(%q, %q) should be %t", pair[0], pair[1], want)
		}
	}
}

func TestHint(t *testing.T) {
	known := []string{"output", "input"}
	for name, want := range map[string]string{"inptu": `; did you mean "input"?`, "OUTPUT": `; did you mean "output"?`, "exit": "; use one of: input, output"} {
		if got := text.Hint(name, known); got != want {
			t.Errorf("Hint(%q) = %q, want %q", name, got, want)
		}
	}
}

func TestForTerminal(t *testing.T) {
	if got, want := text.ForTerminal("é\x1b[2J\r\u009b\u202e\tok\n"), `é\x1b[2J\r\u009b\u202e`+"\tok\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
