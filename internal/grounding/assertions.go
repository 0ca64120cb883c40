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
		`|\b(?:so, )?the answer (?:to (?:the|your|this) question(?: "[^"]*")? )?(?:is|would be)(?: that\b|:|$)` +
		`|^(?:in|from) ` + ofSource + `,|^passage \d+:)`)
	mention = regexp.MustCompile(`(?i)\b(?:passage|document|source)s? \d{1,2}\b(?:(?:,|,? and|,? or) (?:passage |document |source )?\d{1,2}\b)*`)
	opener  = regexp.MustCompile(`^(?:(?:(?i:hello|hi|hey|dear|thanks|thank you|good (?:morning|afternoon|evening)|welcome back),?(?: (?:M[rs]s?\.|Dr\.|\p{Lu}\pL+)){1,2}(?:[,!]|\.$)` +
		`|(?i:sure|certainly|of course|okay|ok|well|hello|hi|however|additionally|furthermore|moreover|also|therefore|overall|finally|in (?:summary|conclusion|addition|short)` +
		`|unfortunately|sorry|I'm sorry|I am sorry|I apologi[sz]e|note|answer|summary|as an? (?:AI|(?:AI |large )?language model|(?:AI |virtual )?assistant))[,:!]) *(?:but )?)+`)
	leadIn  = regexp.MustCompile(`(?i)\b(?:here(?: is|'s| are)|below (?:is|are)|following|as follows|steps|summary)\b`)
	denial  = regexp.MustCompile(`(?i)\b(?:not|never|cannot)\b|n't\b`)
	yesOrNo = regexp.MustCompile(`(?i)^(yes|no|absolutely not|absolutely|definitely not|definitely)(?:, (?:I|we|you|he|she|it|they|there) (?:` + auxiliaries + `|am|ca|wo)(?:n't| ?not)?)?[.!]?$`)

	pleasantries = setOf(`hello hi hey greetings welcome good great morning afternoon evening day today nice lovely wonderful
		thanks thank please sorry apologies sure certainly course okay ok alright problem worries glad happy pleasure meet
		help assist assistance anything else question goodbye bye care luck enjoy cheers understood got see soon later
		ask hope well fine doing let know absolutely regards best kind take check look moment
		patience excellent perfect awesome pleased hear appreciate understand weekend night anytime`, stem)
)

// assertions returns the sentences of an answer that assert something. Greetings, refusals,
// questions and lead-ins do not.
func assertions(l lexicon, question, answer string) (found []assertion) {
	pieces := answerSentences.Split(unwrap(answer))
	var bare []assertion
	var table markdownTable
	for i, span := range pieces {
		written := answer[span.Start:span.End]
		if i+1 < len(pieces) && lineNumber.MatchString(written) && !strings.Contains(answer[span.End:pieces[i+1].Start], "\n") {
			continue
		}
		marker := listMarker.FindString(written)
		span.Start += len(marker)
		plain, isRule := table.read(tidy(written[len(marker):]))
		if last := len(found) - 1; isRule && last >= 0 && found[last].span.End == pieces[i-1].End {
			found = found[:last] // it was a table's header
		}
		plain = asserted(l, plain)
		words := l.words(plain)
		heading := strings.HasPrefix(marker, "#") || strings.HasSuffix(plain, ":") || strings.HasPrefix(written, "```")
		switch {
		case len(words) == 0, heading && (len(words) <= 4 && !hasNumber(words) || announces(plain, words, question)):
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

// asserted returns the part of a sentence that asserts something about the world.
func asserted(l lexicon, s string) string {
	s = attribution.ReplaceAllString(opener.ReplaceAllString(citation.ReplaceAllString(s, ""), ""), "")
	s = opener.ReplaceAllString(strings.TrimLeft(mention.ReplaceAllString(s, "the passage"), " ,"), "")
	return withoutHedges(l, s)
}

// announces reports whether a line only says what comes next. A number in it is a claim, unless it
// is the length of a summary or comes from the question.
func announces(plain string, words []word, question string) bool {
	claimed := func(w word) bool { return w.kind == number && !strings.Contains(question, w.stem) }
	return leadIn.MatchString(plain) && (!slices.ContainsFunc(words, claimed) || strings.Contains(strings.ToLower(plain), "summary") || len(words) <= 8)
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

func lastSentence(question string) string {
	pieces := answerSentences.Split(question)
	if len(pieces) == 0 {
		return ""
	}
	return strings.TrimRight(question[pieces[len(pieces)-1].Start:], "?. ")
}

// complete makes a sentence of an answer such as "Paris." by putting it into its question.
func (a *assertion) complete(l lexicon, question string) {
	const longestFragment, longestQuestion = 6, 600
	bare := yesOrNo.MatchString(a.plain)
	if !bare && (len(a.words) > longestFragment || hasAuxiliary.MatchString(a.plain)) {
		return
	}
	if question = lastSentence(question); question == "" {
		return
	}
	asked := l.words(question)
	repeats := func(w word) bool {
		return w.kind != function && slices.ContainsFunc(asked, func(q word) bool { return q.stem == w.stem })
	}
	if len(question) > longestQuestion || !bare && len(a.words) > 2 && slices.ContainsFunc(a.words, repeats) {
		return
	}
	fragment := strings.TrimRight(a.plain, ".!")
	parts, at := circumstance.FindStringSubmatch(question), asking.FindStringIndex(question)
	switch {
	case bare:
		said := strings.ToLower(yesOrNo.FindStringSubmatch(a.plain)[1])
		a.plain, a.denied = polar.ReplaceAllString(question, "$1")+".", said == "no" || strings.HasSuffix(said, "not")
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
