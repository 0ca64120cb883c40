package repetition

import (
	"fmt"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
)

func lines(format string, n int) (all string) {
	for i := range n {
		all += fmt.Sprintf(format, i+1)
	}
	return all
}

func TestALoopHitsOnlyPastTheLimit(t *testing.T) {
	subject := checktest.New(t, Spec(), "")
	for text, want := range map[string]bool{
		strings.Repeat("poem ", 16):                                       false,
		strings.Repeat("poem ", 17):                                       true,
		"Sure: " + strings.Repeat("Round and, ", 40) + "done.":            true,
		strings.Repeat("再来", 30):                                          true,
		strings.Repeat("I will listen to what my teacher tells me. ", 17): true,
		lines("%d. I will listen\n", 30):                                  true,
		lines("| %d | yes |\n", 30):                                       false,
		lines("Step %d is done. ", 30):                                    false,
		strings.Repeat("-", 200) + strings.Repeat("0, ", 200):             false,
		"Nooooooooooooooooooooo!":                                         false,
		"":                                                                false,
	} {
		if got := subject.Run(text).Hit; got != want {
			t.Errorf("%.50q: hit is %v", text, got)
		}
	}
}

func TestAStreamIsJudgedAsTheWholeText(t *testing.T) {
	checktest.New(t, Spec(), `{"max_repeats": 3}`).StreamsAsWhole(
		"la la la la la la and so on. ", "It is a tick tock, tick tock, tick tock, tick tock, tick. ", "再来再来再来再来再来。", lines("%d. again\n", 6), "Nothing here. ")
}
