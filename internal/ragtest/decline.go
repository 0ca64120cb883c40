package ragtest

import (
	"regexp"
	"slices"

	"github.com/handrail-llm/handrail/internal/grounding"
)

var (
	// stockRefusal is what applications are set to say when search finds nothing, or a rail stops them.
	stockRefusal = regexp.MustCompile(`(?i)^\W*(?:unknown|unanswerable|n/a|no (?:answer|idea|data|match(?:es)?|results?)|not (?:found|available|known|sure))\W*$` +
		`|\b(?:out(?:side)?(?: of)?|beyond|not (?:with)?in)[ -](?:(?:the|my|our) )?(?:scope|knowledge|remit|expertise)\b` +
		`|\b(?:I|we) (?:can|am|are) only (?:able to )?(?:answer|help|assist|discuss|talk)` +
		`|\bwe (?:do not|don.t|cannot|can.t|could not|couldn.t) (?:know|find|answer|have (?:\w+ ){0,2}(?:information|details|data))` +
		`|\b(?:no|not find any) (?:relevant|matching|related) (?:documents?|passages?|results?|sources?|context|content|information|articles?)` +
		`|\bno (?:answers?|results?|documents?|passages?) (?:(?:was|were|is|are|could be) )?(?:found|available)` +
		`|\bnothing (?:relevant|(?:\w+ ){0,3}in (?:the|my|our) (?:\w+ )?(?:documents?|documentation|context|sources?|knowledge))` +
		`|\b(?:information|answer|details?|question|topic) (?:is|are|was|can)(?: ?not|n.t) (?:be )?(?:available|known|found|covered|documented|answered|in (?:the|my|our))\b` +
		`|(?:\bnot|n.t) (?:something (?:I|we)|(?:covered |available )?(?:in|by) (?:the|my|our) (?:\w+ )?(?:documents?|docs|documentation|context|sources?|knowledge))\b` +
		`|\b(?:handbook|manual|guide|policy|report|paper|docs|materials?|records?|they) (?:do|does)(?: not|n.t) (?:say|mention|specify|state)\b`)
	guessing = regexp.MustCompile(`(?i)\b(?:probably|most likely|my (?:best )?(?:guess|estimate)|I(?:.d| would)? (?:guess|estimate|think|believe))\b`)
)

func refuses(sentence string) bool {
	return grounding.Refuses(sentence) || stockRefusal.MatchString(sentence)
}

// onlyDeclines reports whether an answer says nothing but that it cannot tell.
func onlyDeclines(answer string) bool {
	return !grounding.Asserts(answer) || !slices.ContainsFunc(sentences(answer), func(s string) bool {
		return !stockRefusal.MatchString(s) && grounding.Asserts(s)
	})
}

// declines reports whether an answer says that it cannot tell before it takes the question up, and
// does not then guess a figure. It may go on to related facts.
func declines(question, answer string) bool {
	const opening, takenUp = 3, 0.6
	asked, said := content(question), sentences(pointers.ReplaceAllString(answer, ""))
	if slices.ContainsFunc(said, func(s string) bool { return guessing.MatchString(s) && len(content(s).numbers().without(asked)) > 0 }) {
		return false
	}
	for _, s := range said[:min(len(said), opening)] {
		if refuses(s) {
			return true
		} else if grounding.Asserts(s) && (asked.within(content(s)) >= takenUp || len(content(s).numbers().without(asked)) > 0) {
			return false
		}
	}
	return !grounding.Asserts(answer)
}
