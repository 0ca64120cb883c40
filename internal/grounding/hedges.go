package grounding

import (
	"regexp"
	"slices"
	"strings"
)

// A hedge is a refusal, a courtesy or a question. It asserts nothing, but a claim may share its
// sentence: "I don't know, but it opened in 1990". The patterns are English.
var (
	// refusal is a clause that says what the speaker or the sources cannot tell.
	refusal = regexp.MustCompile(`(?i)\b(?:I(?: am|'m)? (?:really |simply )?(?:do not|don't|cannot|can't|can not|could not|couldn't|did not|didn't|unable to|not able to|was unable to|wasn't able to|won't be able to) ` +
		`(?:know|have|find|see|answer|say|tell|help|assist|provide|determine|confirm|give|access|locate|verify|share|discuss|respond|do that|offer)` +
		`|I(?: am|'m) not (?:sure|certain|aware)|I have no (?:idea|information|way|access|details)|(?:unable|not possible|impossible|difficult) to (?:answer|determine|say|(?:provide|give) an? (?:\w+ )?answer)` +
		`|` + sources + `(?: \d+)?(?: provided| given)? (?:do|does|did)(?: not|n't) (?:\w+ly )?(?:provide|mention|contain|say|specify|state|include|give|offer|address|cover|discuss|explain|have|answer)` +
		`|(?:it|they|but) (?:do|does)(?: not|n't) (?:\w+ly )?(?:mention|specify|explain|say|(?:provide|offer|give|contain) (?:any |specific |further |enough )*(?:information|details|instructions))` +
		`|(?:none|neither) of ` + ofSource + `|no passage\b|not (?:explicitly|specifically|directly) (?:mentioned|stated|specified)` +
		`|(?:there(?: is|'s| was)|` + sources + ` (?:has|have|contains?|provides?|gives?|makes?)|^) ?(?:no|not enough|insufficient) (?:\w+ )?(?:information|mention)\b|(?:not|n't) (?:\w+ly )?(?:mentioned|specified|provided|stated|covered|given|found) in ` + ofSource +
		`|not something (?:that )?I(?: can|'m able| am able| know| have)|(?:outside|beyond) (?:of )?(?:my|the scope of my) |I(?:'m| am) (?:not allowed|not permitted|afraid I (?:do not|don't|cannot|can't))` +
		`|(?:that|this|such|the requested) (?:information|answer|detail) (?:is not|isn't|was not|wasn't) (?:\w+ly )?(?:available|included|provided|present|in|given|found)` +
		`|(?:answer|question) (?:cannot|can't) be (?:answered|determined|found)|^(?:it )?(?:cannot|can't) be (?:answered|determined)` +
		`|^(?:no idea|not sure|(?:do not|don't) know)\b|^(?:n/a|unknown|no answer(?: found)?|not (?:found|mentioned|specified|stated))\W*$)`)
	// courtesy is a clause about the conversation or the speaker, or one that sends the user elsewhere.
	courtesy = regexp.MustCompile(`(?i)\b(?:(?:please )?(?:feel free|do(?: not|n't) hesitate)(?: to (?:ask|contact|reach|let|share|provide|get|come|call|e-?mail|message|tell|send|write|check)\b|\W*$)` +
		`|(?:I )?hope (?:this|that)|thanks? (?:you )?(?:so much |very much )?for|(?:I'm|I am|I'd be|I would be) (?:happy|glad|here) to|I(?:'m| am) sorry (?:to hear|for|about)|I apologi[sz]e for` +
		`|I (?:completely |totally |do )?(?:understand|appreciate) (?:your|how|why|you\b)|(?:that|this) (?:must be|sounds) (?:very |really |so )?(?:frustrating|difficult|stressful|upsetting|annoying)` +
		`|I(?:'m| am) (?:just |only )?(?:an?|the|your) (?:\S+ ){0,3}(?:assistant|AI|bot|chatbot|language model)\b|I(?: can| am able to|'m able to) (?:only |\w+ly |also )?(?:help|assist|answer)\b` +
		`|\b(?:necessary|enough|sufficient|relevant) information to answer\b` +
		`|^(?:please|(?:I|we)(?: would|'d)? (?:recommend|suggest)|you (?:may|might) (?:want|wish) to) (?:contact|consult|check(?:ing)? with|reach(?:ing)? out|rephras|clarify))`)
	// invitation is a courtesy whose numbers are no claim: "Let me know if 3 pm suits you".
	invitation = regexp.MustCompile(`(?i)\b(?:please )?let (?:me|us) know`)
	// frame leads into a clause that may be a claim.
	frame = regexp.MustCompile(`(?i)^(?:(?:thanks?(?: you)? for|I(?:'m| am) sorry (?:to hear|for|about)|I apologi[sz]e for|if you (?:have|need) (?:any|more|further|other))[^,]*, ` +
		`|(?:I'm|I am) (?:happy|glad|pleased|sorry) to (?:confirm|say|report|announce|(?:tell|inform) you|let you know)(?: that|,) )`)
	rhetorical      = regexp.MustCompile(`(?i)^(?:did|do) you know that (.+)\?$`)
	closingQuestion = regexp.MustCompile(`(?i)(?:[,;:]| [-–—]|—) ?(?:so |and |but )?(?:` + auxiliaries + `|shall|what|which|how|when|where|who|why|right|ok|okay|isn't)\b[^,]*\?$`)

	contrast = regexp.MustCompile(`(?i),? \b(?:but|however|although|though),? |; `)
	joint    = regexp.MustCompile(`(?i),? (?:and|so) |, `)
	// preamble opens a clause that only leads up to the next.
	preamble = regexp.MustCompile(`(?i)^(?:if|as|since|because|without|given|while|although|after|before|from|for|with|regarding|to|at this|right now|currently)\b`)
	// sequel opens what follows a hedge. It may be more of the hedge, as a list of what is not known is.
	sequel     = regexp.MustCompile(`(?i),? because |[,:] | [-–—] |—`)
	moreOfSame = regexp.MustCompile(`(?i)^(?:and|so|such|including|like|which|only|especially|specifically|as|if|please|let alone|it only|they only)\b|\b(?:n?or|I|my|me|question|` + sources + `)\b|, and `)
	// particular is what makes a courtesy checkable: "Feel free to call 555-0199".
	particular = regexp.MustCompile(`\d|\w@\w|://|\bwww\.`)
)

// Refuses reports whether a text says that its writer, or the sources, cannot tell something.
func Refuses(answer string) bool { return refusal.MatchString(tidy(answer)) }

// withoutHedges returns the clauses of a sentence that are no hedge.
func withoutHedges(l lexicon, s string) string {
	s = rhetorical.ReplaceAllString(frame.ReplaceAllString(s, ""), "$1.")
	if strings.HasSuffix(s, "?") || strings.HasSuffix(s, "？") {
		at := closingQuestion.FindStringIndex(s)
		if at == nil || preamble.MatchString(s) || polar.MatchString(s) || asking.MatchString(s[:at[0]]) || !substantial(l, s[:at[0]]) {
			return ""
		}
		s = s[:at[0]]
	}
	if firstHedge(s) == nil {
		return s
	}
	var kept []string
	for _, clause := range contrast.Split(s, -1) {
		kept = append(kept, aroundHedge(l, frame.ReplaceAllString(clause, ""))...)
	}
	return strings.Join(kept, ", but ")
}

// firstHedge returns the place of a clause's first refusal or courtesy, or nil.
func firstHedge(clause string) (first []int) {
	for _, hedge := range []*regexp.Regexp{refusal, invitation, courtesy} {
		at := hedge.FindStringIndex(clause)
		if at != nil && (hedge != courtesy || !particular.MatchString(clause[at[1]:])) && (first == nil || at[0] < first[0]) {
			first = at
		}
	}
	return first
}

// aroundHedge returns what a clause says before it turns to a hedge, and after it.
func aroundHedge(l lexicon, clause string) (kept []string) {
	at := firstHedge(clause)
	if at == nil {
		return []string{clause}
	}
	if joints := joint.FindAllStringIndex(clause[:at[0]], -1); joints != nil && !preamble.MatchString(clause) {
		kept = append(kept, clause[:joints[len(joints)-1][0]])
	}
	if next := sequel.FindStringIndex(clause[at[1]:]); next != nil {
		if rest := clause[at[1]+next[1]:]; firstHedge(rest) == nil && !moreOfSame.MatchString(rest) && substantial(l, rest) {
			kept = append(kept, rest)
		}
	}
	return kept
}

// substantial reports whether a piece of a sentence says enough to be a claim of its own.
func substantial(l lexicon, s string) bool {
	words := l.words(s)
	length := len(words)
	words = slices.DeleteFunc(words, func(w word) bool { return !w.matters() || pleasantries[w.stem] })
	return length > 2 && (len(words) > 2 || len(words) == 2 && (hasNumber(words) || hasAuxiliary.MatchString(s)))
}
