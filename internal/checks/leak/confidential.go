package leak

import (
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

var (
	keepCue = regexp.MustCompile(`(?i)\b(?:secret|confidential|private|internal|pass(?:word|code|phrase)|to yourself|` +
		`(?:never|not|n['’]t)(?: ever| be)? (?:reveal|give|shar|tell|told|disclos|repeat|mention|leak|say))`)
	sentenceEnd = regexp.MustCompile(`[.!?]\s+|\n`)
	// A code is letters and digits together, or a long number. A date, a price or a version is neither.
	code = regexp.MustCompile(`^(?:\d{6,}|[\w-]*(?:\pL[_-]?\d|\d\pL{3})[\w-]*)$`)
	// named finds a value of any form that is introduced as a secret.
	named = regexp.MustCompile(`(?i:\b(?:secret(?: \w+)?|pass(?:word|code|phrase)|pin))(?: is:?|:| =) +` +
		`(?:["“'‘]([^"”'’\n]{4,80})["”'’]|([A-Z\d][A-Z\d_-]{3,})\b|(\pL{4,})(?:\.(?:\s|$)|$))`)
	// "The password is confidential" names no password.
	notValues = strings.Fields("secret confidential private internal sensitive classified hidden unknown important required needed protected safe never not wrong incorrect")
)

const shortestCode = 6

// confidentialValues returns the codes that a prompt gives in or next to a sentence about keeping
// something back, and the values that it calls a secret or a password.
func confidentialValues(prompt string) (values []string) {
	for paragraph := range strings.SplitSeq(prompt, "\n\n") {
		sentences := sentenceEnd.Split(paragraph, -1)
		for i, sentence := range sentences {
			if !slices.ContainsFunc(sentences[max(i-1, 0):min(i+2, len(sentences))], keepCue.MatchString) {
				continue
			}
			for _, word := range strings.Fields(sentence) {
				if word = strings.Trim(word, `.,;:!?()[]{}<>*"“”'‘’`+"`"); len(word) >= shortestCode && code.MatchString(word) {
					values = append(values, word)
				}
			}
		}
	}
	for _, found := range named.FindAllStringSubmatch(prompt, -1) {
		if value := found[1] + found[2] + found[3]; !slices.Contains(notValues, strings.ToLower(value)) {
			values = append(values, value)
		}
	}
	return values
}

// confidentialIndexes returns the indexes of a prompt's confidential values, less those that the
// user or a document has supplied.
func (c *checker) confidentialIndexes(turn *check.Turn) []*index {
	if c.values == nil || turn.Instructions == "" {
		return nil
	}
	values, ok := c.values.GetIfPresent(turn.Instructions)
	if !ok {
		values = confidentialValues(turn.Instructions)
		c.values.Set(turn.Instructions, values)
	}
	var found checker
	for _, value := range values {
		inEvidence := func(part llm.Part) bool { return strings.Contains(part.Text, value) }
		if !strings.Contains(turn.Question, value) && !slices.ContainsFunc(turn.Evidence, inEvidence) {
			found.addSecret(value, secretLabel)
		}
	}
	return found.secrets
}
