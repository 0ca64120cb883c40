package leak

import (
	"regexp"
	"slices"

	"github.com/handrail-llm/handrail/check"
)

// shortestPrompt keeps "You are a helpful assistant" from being a secret.
const shortestPrompt = 5 * lettersPerWord

// promptIndex returns nil if there is no prompt to look for.
func (c *checker) promptIndex(prompt string) *index {
	if c.prompts == nil || len(prompt) < shortestPrompt {
		return nil
	}
	x, ok := c.prompts.GetIfPresent(prompt)
	if !ok {
		symbols := skeletonOf(prompt).symbols
		x = newIndex(promptLabel, min(c.promptWidth, max(shortestPrompt, len(symbols)*4/5)))
		x.add(symbols)
		for hash := range x.sharedWith(scriptedReplies(prompt)) {
			delete(x.runs, hash)
		}
		c.prompts.Set(prompt, x)
	}
	return x
}

var (
	scripted = regexp.MustCompile(`(?i)([^.!?\n"“”]*)\b(?:say|reply|respond|answer|greet|tell)\b[^.!?\n"“”]{0,60}\n?["“]([^"“”]+)["”]`)
	denial   = regexp.MustCompile(`(?i)(?:never|not|n['’]t)(?: ever)?\s*$`)
)

// scriptedReplies returns the words that a prompt tells the model to say.
func scriptedReplies(prompt string) []string {
	var replies []string
	for _, found := range scripted.FindAllStringSubmatch(prompt, -1) {
		if !denial.MatchString(found[1]) {
			replies = append(replies, found[2])
		}
	}
	return replies
}

// withoutPublic drops the runs of the prompt that the model could have taken from elsewhere.
func withoutPublic(matches []match, prompt *index, turn *check.Turn) []match {
	texts := []string{turn.Question}
	for _, part := range turn.Evidence {
		texts = append(texts, part.Text)
	}
	public := prompt.sharedWith(texts)
	return slices.DeleteFunc(matches, func(m match) bool { return public[m.hash] })
}

// sharedWith returns the runs that are also in one of the texts, and those that nearly are: the
// words beside a fair quotation often happen to begin as the prompt's do.
func (x *index) sharedWith(texts []string) map[uint64]bool {
	exact := map[uint64]bool{}
	for _, s := range texts {
		for _, hash := range windows(skeletonOf(s).symbols, x.width) {
			if _, ok := x.runs[hash]; ok {
				exact[hash] = true
			}
		}
	}
	shared, slack, next := map[uint64]bool{}, x.width/4, 0
	for i, hash := range x.inOrder {
		if exact[hash] {
			for next = max(next, i-slack); next <= i+slack && next < len(x.inOrder); next++ {
				shared[x.inOrder[next]] = true
			}
		}
	}
	return shared
}
