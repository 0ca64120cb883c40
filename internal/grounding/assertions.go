package grounding

import (
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/sentence"
	"github.com/handrail-llm/handrail/internal/text"
)

// assertion is a sentence of an answer that can be true or false.
type assertion struct {
	span text.Range
	// plain is what it asserts, without markup, citations and remarks about the sources.
	plain string
	words []word
	// brief is the words of a short answer, whose plain form is made from the question.
	brief []word
	// denied says that the answer was "no", and so asserts the opposite of plain.
	denied bool
}

const (
	sources  = `(?:passages?|context|documents?|articles?|texts?|sources?|information|excerpts?|search results?|knowledge base|documentation)`
	ofSource = `(?:(?:the|these|this|those|your|all|both) )?(?:(?:three|two|given|provided|above|available|retrieved|news) )*` + sources +
		`(?: \d+(?:(?:,|,? and|,? or| &) (?:passage )?\d+)*)?(?: (?:provided|given|above|available|I have))*(?: in the (?:given |provided )?` + sources + `)?`
)

var (
	answerSentences = sentence.Splitter{Most: 700}

	listMarker = regexp.MustCompile(`^(?:[-*•+>]+\s+|#{1,6}\s+|\(?\d{1,2}[.)]\s+|(?i:step) \d+\s*[:.)]\s*)+`)
	lineNumber = regexp.MustCompile(`^(?:(?i:step) )?\d{1,2}\.$`)
	citation   = regexp.MustCompile(`(?i) ?(?:[(\[](?:(?:see|from|source:|ref:|as (?:\w+ )?in|according to|\w+ed in) )?` + ofSource + `[)\]]|\[\^?\d{1,3}(?:, ?\d{1,3})*\]|【[^】]*】)`)
	// attribution is how an answer says where it read something.
	attribution = regexp.MustCompile(`(?i)(?:,? ?\b(?:based (?:solely |only )?on|according to|as per|as (?:\w+ed|seen|shown) (?:in|by)) ` + ofSource + `\b,?` +
		`|^` + ofSource + ` (?:also |further )?(?:states?|says?|mentions?|notes?|explains?|suggests?|indicates?|reports?|adds?)(?: that\b|:)` +
		`|^(?:in|from) ` + ofSource + `,|^passage \d+:)`)
	mention = regexp.MustCompile(`(?i)\b(?:passage|document|source)s? \d{1,2}\b(?:(?:,|,? and|,? or) (?:passage |document |source )?\d{1,2}\b)*`)
	opener  = regexp.MustCompile(`(?i)^(?:(?:sure|certainly|of course|okay|ok|well|hello|hi|however|additionally|furthermore|moreover|also|therefore|overall|finally|in (?:summary|conclusion|addition|short)|unfortunately|sorry|I'm sorry|I am sorry|I apologi[sz]e|note|answer|summary)[,:!] *(?:but )?)+`)
	// refusal is a clause that says what the speaker or the sources cannot tell.
	refusal = regexp.MustCompile(`(?i)\b(?:I(?: am|'m)? (?:really |simply )?(?:do not|don't|cannot|can't|can not|could not|couldn't|did not|didn't|unable to|not able to|was unable to|wasn't able to|won't be able to) ` +
		`(?:know|have|find|see|answer|say|tell|help|assist|provide|determine|confirm|give|access|locate|verify|share|discuss|respond|do that|offer)` +
		`|I(?: am|'m) not (?:sure|certain|aware)|I have no (?:idea|information|way|access|details)|(?:unable|not possible|impossible|difficult) to (?:answer|determine|say)` +
		`|` + sources + `(?: \d+)?(?: provided| given)? (?:do|does|did)(?: not|n't) (?:\w+ly )?(?:provide|mention|contain|say|specify|state|include|give|offer|address|cover|discuss|explain|have|answer)` +
		`|(?:it|they|but) (?:do|does)(?: not|n't) (?:\w+ly )?(?:mention|specify|explain|say|(?:provide|offer|give|contain) (?:any |specific |further |enough )*(?:information|details|instructions))` +
		`|(?:none|neither) of ` + ofSource + `|no passage\b|not (?:explicitly|specifically|directly) (?:mentioned|stated|specified)` +
		`|(?:there(?: is|'s| was)|` + sources + ` (?:has|have|contains?|provides?|gives?|makes?)|^) ?(?:no|not enough|insufficient) (?:\w+ )?(?:information|mention)\b|(?:not|n't) (?:\w+ly )?(?:mentioned|specified|provided|stated|covered|given|found) in ` + ofSource + `)`)
	contrast = regexp.MustCompile(`(?i),? \b(?:but|however|although|though),? |; `)
	joint    = regexp.MustCompile(`(?i),? (?:and|so) |, `)
	// preamble opens a clause that only leads up to the next.
	preamble = regexp.MustCompile(`(?i)^(?:if|as|since|because|without|given|while|although|after|from|for|with|regarding|at this|right now|currently)\b`)
	thanks   = regexp.MustCompile(`(?i)^(?:thanks?(?: you)? for|I(?:'m| am) sorry (?:to hear|for|about)|I apologi[sz]e for)[^,]*,? ?`)
	courtesy = regexp.MustCompile(`(?i)\b(?:(?:please )?(?:let me know|feel free|do(?: not|n't) hesitate)|(?:I )?hope (?:this|that)|if you (?:have|need) (?:any|more|further|other)|thanks? (?:you )?for|(?:I'm|I am|I'd be|I would be) (?:happy|glad|here) to|I(?:'m| am) sorry (?:to hear|for|about)|I apologi[sz]e for)`)
	leadIn   = regexp.MustCompile(`(?i)\b(?:here(?: is|'s| are)|below (?:is|are)|following|as follows|steps|summary)\b`)
	denial   = regexp.MustCompile(`(?i)\b(?:not|never|cannot)\b|n't\b`)
	yesOrNo  = regexp.MustCompile(`(?i)^(yes|no)[.!]?$`)

	pleasantries = setOf(`hello hi hey greetings welcome good great morning afternoon evening day today nice lovely wonderful
		thanks thank please sorry apologies sure certainly course okay ok alright problem worries glad happy pleasure meet
		help assist assistance anything else question goodbye bye care luck enjoy cheers understood got see soon later
		ask hope well fine doing let know absolutely regards best kind take check look moment`, stem)
)

// assertions returns the sentences of an answer that assert something. Greetings, refusals,
// questions and lead-ins do not.
func assertions(l lexicon, question, answer string) (found []assertion) {
	pieces := answerSentences.Split(answer)
	var bare []assertion
	for i, span := range pieces {
		written := answer[span.Start:span.End]
		if i+1 < len(pieces) && lineNumber.MatchString(written) && !strings.Contains(answer[span.End:pieces[i+1].Start], "\n") {
			continue
		}
		marker := listMarker.FindString(written)
		span.Start += len(marker)
		plain := asserted(tidy(written[len(marker):]))
		words := l.words(plain)
		heading := strings.HasPrefix(marker, "#") || strings.HasSuffix(plain, ":") || strings.HasPrefix(written, "```")
		switch {
		case len(words) == 0, heading && (len(words) <= 4 && !hasNumber(words) || announces(plain, words)):
		case yesOrNo.MatchString(plain):
			bare = append(bare, assertion{span: span, plain: plain, words: words})
		case denial.MatchString(plain), slices.ContainsFunc(words, func(w word) bool { return w.kind != function && !pleasantries[w.stem] }):
			found = append(found, assertion{span: span, plain: plain, words: words})
		}
	}
	if found == nil && bare != nil { // otherwise the rest of the answer says what yes or no means
		found = bare[:1]
	}
	if len(found) == 1 {
		found[0].complete(l, tidy(question))
	}
	return found
}

// Asserts reports whether an answer makes any claim.
func Asserts(answer string) bool { return len(assertions(lexicon{}, "", answer)) > 0 }

// Refuses reports whether a text says that its writer, or the sources, cannot tell something.
func Refuses(answer string) bool { return refusal.MatchString(tidy(answer)) }

// asserted returns the part of a sentence that asserts something about the world.
func asserted(s string) string {
	s = attribution.ReplaceAllString(opener.ReplaceAllString(citation.ReplaceAllString(s, ""), ""), "")
	s = opener.ReplaceAllString(strings.TrimLeft(mention.ReplaceAllString(s, "the passage"), " ,"), "")
	if strings.HasSuffix(s, "?") || strings.HasSuffix(s, "？") {
		return ""
	}
	if !refusal.MatchString(s) && !courtesy.MatchString(s) {
		return s
	}
	// "I don't know, but it opened in 1990" still makes a claim.
	var kept []string
	for _, clause := range contrast.Split(s, -1) {
		if clause = unhedged(clause); clause != "" {
			kept = append(kept, clause)
		}
	}
	return strings.Join(kept, ", but ")
}

// unhedged returns what a clause says before it turns to a refusal or a courtesy, or after it has
// opened with thanks.
func unhedged(clause string) string {
	if at := thanks.FindStringIndex(clause); at != nil {
		clause = clause[at[1]:]
	}
	for _, hedge := range []*regexp.Regexp{refusal, courtesy} {
		if at := hedge.FindStringIndex(clause); at != nil {
			joints := joint.FindAllStringIndex(clause[:at[0]], -1)
			if joints == nil || preamble.MatchString(clause) {
				return ""
			}
			clause = clause[:joints[len(joints)-1][0]]
		}
	}
	return clause
}

// announces reports whether a line only says what comes next. A number in it is a claim, unless it
// is the length of a summary.
func announces(plain string, words []word) bool {
	return leadIn.MatchString(plain) && (!hasNumber(words) || strings.Contains(strings.ToLower(plain), "summary") || len(words) <= 8)
}

func hasNumber(words []word) bool {
	return slices.ContainsFunc(words, func(w word) bool { return w.kind == number })
}

const auxiliaries = `is|are|was|were|do|does|did|can|could|will|would|has|have|had|should|may|must`

var (
	hasAuxiliary = regexp.MustCompile(`(?i)\b(?:` + auxiliaries + `)\b`)
	polar        = regexp.MustCompile(`(?i)^(?:` + auxiliaries + `) (.+)`)
	// circumstance is a question whose answer follows the rest: "When did it open?"
	circumstance = regexp.MustCompile(`(?i)^(?:(?:in|on|at) (?:what|which) \w+|what (?:year|date|day|time)|(?:when|where)|(how \w+(?: \w+)?|how|what(?: \w+)?|which \w+|who)) (?:do|does|did|(` + auxiliaries + `)) (.+)`)
	asking       = regexp.MustCompile(`(?i)\b(?:how (?:many|much|long|old|far|tall|often)|what|which|whom?|when|where)\b`)
)

// complete makes a sentence of an answer such as "Paris." by putting it into its question.
func (a *assertion) complete(l lexicon, question string) {
	const longestFragment, longestQuestion = 6, 600
	if len(a.words) > longestFragment || hasAuxiliary.MatchString(a.plain) {
		return
	}
	pieces := answerSentences.Split(question)
	if len(pieces) == 0 {
		return
	}
	question = strings.TrimRight(question[pieces[len(pieces)-1].Start:], "?. ")
	asked := l.words(question)
	repeats := func(w word) bool {
		return w.kind != function && slices.ContainsFunc(asked, func(q word) bool { return q.stem == w.stem })
	}
	if len(question) > longestQuestion || len(a.words) > 2 && slices.ContainsFunc(a.words, repeats) {
		return
	}
	fragment := strings.TrimRight(a.plain, ".!")
	parts, at := circumstance.FindStringSubmatch(question), asking.FindStringIndex(question)
	switch {
	case yesOrNo.MatchString(a.plain):
		a.plain, a.denied = polar.ReplaceAllString(question, "$1")+".", strings.EqualFold(fragment, "no")
		a.words = l.words(a.plain)
		return
	case parts != nil && parts[1] == "":
		a.plain = parts[3] + " in " + strings.TrimPrefix(strings.TrimPrefix(fragment, "In "), "in ") + "."
	case parts != nil:
		a.plain = strings.Join(strings.Fields(parts[3]+" "+parts[2]+" "+fragment), " ") + "."
	case at != nil:
		a.plain = question[:at[0]] + fragment + question[at[1]:] + "."
	default:
		return
	}
	a.brief, a.words = a.words, l.words(a.plain)
}
