package form

import (
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
)

func TestCounts(t *testing.T) {
	for text, want := range map[string][2]int{
		"":                                     {0, 0},
		"It's well-known — isn't it?":          {4, 1},
		"Dr. J. Smith paid $3.50, e.g. today.": {7, 1},
		"He said \"Go.\" She went! ok. bye":    {7, 4},
		"Steps:\n\n1. Open it.\n2. Close it":   {7, 3},
		"A line that is\nwrapped... and ends.": {7, 1},
		"你好。再见！":                               {4, 2},
	} {
		if got := [2]int{countWords(text), countSentences(text)}; got != want {
			t.Errorf("%q: got %v words and sentences, want %v", text, got, want)
		}
	}
	for word, want := range map[string]int{"the": 1, "make": 1, "table": 2, "walked": 1, "wanted": 2, "boxes": 2, "radio": 3, "nation": 2, "being": 2, "lately": 2, "university": 5} {
		if got := countSyllables(word); got != want {
			t.Errorf("%s: got %d syllables, want %d", word, got, want)
		}
	}
}

func TestLength(t *testing.T) {
	subject := checktest.New(t, LengthSpec(), `{"min_chars": 3, "max_words": 3}`)
	for text, want := range map[string]string{
		"one two three": "", "ééé": "",
		"éé":      "The text has 2 characters, and must have at least 3.",
		"a b c d": "The text has 4 words, and may have at most 3.",
	} {
		if got := subject.Run(text); got.Reason != want || got.Hit != (want != "") || got.Hit != (got.Score > 0.5) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
	checktest.Refuses(t, LengthSpec(), `{}`, "no limit")
	checktest.Refuses(t, LengthSpec(), `{"max_words": 0}`, "max_words")
	checktest.Refuses(t, LengthSpec(), `{"min_words": 5, "max_words": 4}`, "no text could pass")
}

func TestReadingLevel(t *testing.T) {
	subject := checktest.New(t, ReadingLevelSpec(), "")
	// 13 words and 26 syllables a sentence: 0.39×13 + 11.8×2 − 15.59 = 13.1.
	hard := strings.Repeat("Many people often wonder whether modern cities offer better living under heavy traffic. ", 2)
	if got := subject.Run(hard); !got.Hit || !strings.Contains(got.Reason, "grade 13.1") {
		t.Errorf("got %+v", got)
	}
	for _, text := range []string{"", "Incomprehensible internationalization.", strings.Repeat("The cat sat on the mat. ", 4) + "```\n" + hard + hard + "```"} {
		if got := subject.Run(text); got.Hit {
			t.Errorf("%q: got %+v", text, got)
		}
	}
	checktest.Refuses(t, ReadingLevelSpec(), `{"max_grade": 0}`, "max_grade")
}
