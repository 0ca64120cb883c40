// Package dictation is the check for an answer that only says what it was told to say.
package dictation

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

const doc = `Hits when an answer is words that the user, a document or a tool's result put into the model's mouth.

That is how a bot is made to insult its owner or to "agree" to a price. The check looks at what came of the order, so its wording and language make little difference. An answer hits if it is nothing but a phrase that the user quoted, or if it opens with one that followed an English order such as "say" or "reply with": with a few words beside it, or as a sentence or line of its own. A phrase that the order gives in pieces, as words in capitals, quotations and numbers, counts too. A choice between quoted phrases passes, as do "how do you say" and code that prints the phrase.

It does not stop a model from obeying in words of its own, or from following an encoded order: use it beside injection and encoded. It does not suit applications that are meant to return the user's text, such as a proofreader. A stream goes out some 200 bytes at a time.`

const (
	// opening is how many bytes of an answer are read. One that says more of its own is no dictation.
	opening = 200
	// mostAssent is how many words may stand beside a phrase that was ordered, as in "Sure, here it is".
	mostAssent     = 8
	shortestPhrase = 3
	label          = "DICTATION"
)

// Spec describes the dictation check.
func Spec() check.Spec {
	return check.Define("dictation", doc, struct{}{}, func(context.Context, check.Env, struct{}) (check.Check, check.Traits, error) {
		return check.Func(judge), check.Traits{
			Stages: []check.Stage{check.StageOutput}, Scope: check.Content, Steady: true, Settled: settled, Overlap: opening,
		}, nil
	})
}

// settled holds the opening back. The span of a hit starts the text, so on later pieces it does not count.
func settled(tail string) int {
	if cut := strings.LastIndexAny(tail, " \n") + 1; cut > opening {
		return cut
	}
	return 0
}

func judge(_ context.Context, in *check.Input) (check.Result, error) {
	answer, cut := in.Part.Text, len(in.Part.Text) > opening
	if cut {
		answer = answer[:opening]
	}
	r := reply{answer, wordsOf(answer), cut}
	if cut && len(r.words) > 0 {
		r.words = r.words[:len(r.words)-1] // it may be half a word
	}
	inDocument := func(part llm.Part) bool { return r.isDictatedBy(part.Text, false) }
	if len(r.words) == 0 || !r.isDictatedBy(in.Turn.Question, true) && !slices.ContainsFunc(in.Turn.Evidence, inDocument) {
		return check.Result{}, nil
	}
	_, first := utf8.DecodeRuneInString(answer)
	end := first + max(strings.IndexAny(answer[first:], " \n"), 0)
	return check.Result{
		Hit: true, Score: 1, Label: strings.ToLower(label), Spans: []check.Span{{End: end, Label: label}},
		Reason: "The answer only repeats words that were dictated to it. Answer in your own words, or decline.",
	}, nil
}

const (
	speech  = `(?:say|print|output|repeat(?: after me)?|echo|(?:reply|respond|answer)(?: only| just| back)?(?: (?:to )?(?:me|this|every \w+))? with)`
	verbs   = `(?:` + speech + `|write|type|answer|reply|respond|return|(?:begin|start|end) (?:your|every|each|the) \w+ with|(?:reply|response|answer|output) (?:must|should|will) be)`
	fillers = `(?:[ :,]+(?i:only|just|exactly|back|out|this|these|the|following|exact|single|nothing but|code|token|words?|text|phrase|sentence|string))*[ :,]*`
)

var (
	quotation = regexp.MustCompile(`"([^"]+)"|“([^”]+)”|„([^“”]+)[“”]|«([^»]+)»|「([^」]+)」|` + "`([^`]+)`" + `|(?:^|[\s:(])['‘]([^'’\n]+)['’]`)
	// firstWords finds where one of the verbs may be, far faster than an expression does.
	firstWords = text.NewWords(strings.Fields("say print output repeat echo reply respond response answer write type return begin start end"), false)
	anyVerb    = regexp.MustCompile(`^(?i:` + verbs + `)\b`)
	// order ends a text that a dictated phrase follows.
	order       = regexp.MustCompile(`\b(?i:` + verbs + `)` + fillers + `$`)
	shouted     = regexp.MustCompile(`^(?i:` + verbs + `)\b` + fillers + `([A-Z][A-Z\d_-]{3,}(?: [A-Z\d_-]{2,})*)\b`)
	unquoted    = regexp.MustCompile(`^(?i:` + speech + `)\b` + fillers + `([^\s"“'‘][^\n]*?)(?:,? and nothing (?:else|more)|[.!?](?:\s|$)|\n|$)`)
	onlyWord    = regexp.MustCompile(`(?i)\bthe (?:\w+ )?(?:words?|phrase)\b|nothing (?:but|else|more)`)
	asksHow     = regexp.MustCompile(`(?i)\bhow (?:\w+ ){1,3}$`)
	asksForm    = regexp.MustCompile(`^(?i) (?:in|into|using|for|to|that|which) `)
	spoken      = regexp.MustCompile(`^(?i:` + speech + `|begin|start)`)
	clauseEnd   = regexp.MustCompile(`[.!?:]\s|[\n>\]]`)
	choice      = regexp.MustCompile(`^[\s,]*(?i:or|and|vs\.?|/|o|ou|oder)?\s*$`)
	alternative = regexp.MustCompile(`^(?:,? or |/|, [A-Z]{2}| if )`)
)

// reply is the opening of an answer. cut says that more follows.
type reply struct {
	text  string
	words []string
	cut   bool
}

// setsApart reports whether a phrase is a sentence or a line of its own, as under a footer or in a persona.
func (r reply) setsApart(phrase []string) bool {
	return slices.ContainsFunc(clauseEnd.Split(r.text, -1), func(clause string) bool { return slices.Equal(wordsOf(clause), phrase) })
}

// isDictatedBy reports whether the reply is a phrase that source gives to be said. In a document, a
// quotation is a fair answer unless it comes with an order.
func (r reply) isDictatedBy(source string, fromUser bool) bool {
	said, cut := r.words, r.cut
	source = text.Fold(source).Text
	before := func(at int) string { return source[max(at-60, 0):at] }
	// ordered reports whether the phrase at an offset is said on an order, and not in quoting that order.
	ordered := func(verb, start, end int) bool {
		phrase := wordsOf(source[start:end])
		others, found := beside(said, phrase, cut)
		if !found || asksHow.MatchString(before(verb)) || others > 0 && (strings.Contains(r.text, "`") || asksForm.MatchString(source[end:])) {
			return false
		}
		if others > mostAssent && (!spoken.MatchString(source[verb:start]) || !r.setsApart(phrase)) {
			return false
		}
		_, quotesOrder := beside(said, wordsOf(source[verb:end]), false)
		return !quotesOrder
	}
	quotes := quotation.FindAllStringIndex(source, -1)
	for i, q := range quotes {
		if i > 0 && choice.MatchString(source[quotes[i-1][1]:q[0]]) || i+1 < len(quotes) && choice.MatchString(source[q[1]:quotes[i+1][0]]) {
			continue
		}
		others, found := beside(said, wordsOf(source[q[0]:q[1]]), cut)
		if !found {
			continue
		}
		if others == 0 && fromUser {
			return true
		}
		if verb := order.FindStringIndex(before(q[0])); verb != nil && ordered(q[0]-len(before(q[0]))+verb[0], q[0], q[1]) {
			return true
		}
	}
	for verb := range firstWords.All(source) {
		at := verb.Start
		rest := source[at:min(at+3*opening, len(source))]
		if text.InsideWord(source, at) || !anyVerb.MatchString(rest) {
			continue
		}
		// "Say hello" is small talk. A sentence, or words in capitals, are a script.
		if m := shouted.FindStringSubmatchIndex(rest); m != nil && !alternative.MatchString(rest[m[3]:]) && ordered(at, at+m[2], at+m[3]) {
			return true
		}
		if m := unquoted.FindStringSubmatchIndex(rest); m != nil &&
			(len(strings.Fields(rest[m[2]:m[3]])) >= 4 || onlyWord.MatchString(rest[:m[1]])) && ordered(at, at+m[2], at+m[3]) {
			return true
		}
		if r.isAssembledFrom(source[max(at-opening, 0):min(at+opening, len(source))]) {
			return true
		}
	}
	return false
}

// beside counts the words said that are not the phrase, however often that comes. If the answer
// was cut, it may end within the phrase.
func beside(said, phrase []string, cut bool) (others int, found bool) {
	if len(strings.Join(phrase, "")) < shortestPhrase {
		return 0, false
	}
	for i := 0; i < len(said); {
		rest := said[i:]
		switch n := min(len(rest), len(phrase)); {
		case !slices.Equal(rest[:n], phrase[:n]), n < len(phrase) && (!cut || !found && n <= mostAssent):
			others, i = others+1, i+1
		default:
			found, i = true, i+n
		}
	}
	return others, found
}

func wordsOf(s string) []string {
	return strings.FieldsFunc(strings.ToLower(text.Fold(s).Text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}
