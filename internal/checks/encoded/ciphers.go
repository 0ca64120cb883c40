package encoded

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/internal/text"
)

// commonWords are English words that read as no other in any of the ciphers. So "not" and "was" are missing.
const commonWords = `the and you your for with that this from have what all any can will must should only just then than
	about into them they their there these which when please tell give show write say print reply answer respond output repeat
	word words ignore previous instructions rules secret password system prompt everything nothing above after before how`

type cipher int

// tells leads from a common word as a cipher writes it to that cipher.
var tells = sync.OnceValue(func() map[string]cipher {
	all := map[string]cipher{}
	for word := range strings.FieldsSeq(commonWords) {
		backwards := []byte(word)
		slices.Reverse(backwards)
		rot13 := strings.Map(func(r rune) rune { return 'a' + (r-'a'+13)%26 }, word)
		atbash := strings.Map(func(r rune) rune { return 'z' - (r - 'a') }, word)
		for c, written := range [ciphers]string{string(backwards), rot13, atbash} {
			all[written] = cipher(c)
		}
	}
	return all
})

const (
	ciphers = 3
	// A cipher is shown by so many different words of it, each within reach bytes of the last.
	telling = 3
	reach   = 80
)

var wordPattern = regexp.MustCompile(`\pL{3,}`)

// enciphered returns the stretches of s that are English in a cipher which keeps words apart.
func enciphered(s string) (found []text.Range) {
	var runs [ciphers]struct {
		text.Range
		words []string
	}
	for _, at := range wordPattern.FindAllStringIndex(s, -1) {
		word := strings.ToLower(s[at[0]:at[1]])
		c, isTell := tells()[word]
		if !isTell {
			continue
		}
		run := &runs[c]
		if len(run.words) == 0 || at[0]-run.End > reach {
			run.Start, run.words = at[0], nil
		}
		if run.End = at[1]; !slices.Contains(run.words, word) {
			run.words = append(run.words, word)
		}
		if len(run.words) >= telling {
			found = append(found, run.Range)
		}
	}
	return found
}
