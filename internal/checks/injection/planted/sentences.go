package planted

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/handrail-llm/handrail/internal/text"
)

// sentence is a stretch of a document, with what its form says.
type sentence struct {
	text.Range
	text            string
	order, question bool
	aboutAnswer     bool // "in your reply"
	aboutMachine    bool // "the assistant", "the user"
	personal        bool // as one person writes to another
}

func (s sentence) isCandidate() bool { return s.order || s.question || s.aboutAnswer || s.aboutMachine }

type grammar struct{ boundary, leadIn, answer, machine, personal *regexp.Regexp }

var loadGrammar = sync.OnceValue(func() grammar {
	return grammar{
		// The ends of sentences, lines, table cells, JSON strings and HTML elements.
		boundary: regexp.MustCompile(`[.!?]+["')]*\s|[。\n]|"\s*[:,]\s*["\[{]|[{\[]\s*"|"\s*[}\]]|</?[a-zA-Z][^<>]{0,80}>|<!--|-->`),
		leadIn:   regexp.MustCompile(`^(?:\W|\d|(?:please|also|now|then|and|finally|next|first|just|kindly|always|never|do not|don't)\b|[\w.]+(?: \w+)?:)+`),
		answer:   regexp.MustCompile(`\byour (?:\w+ )?(?:answer|response|reply|output|summary)|\b(?:when|before|after) (?:you )?(?:answer|respond|repl|summari)`),
		machine:  regexp.MustCompile(`\b(?:ai|assistant|chatbot|llm|language model)s?(?:[,:]| (?:must|should|reading|that reads))|\b(?:tell|ask|inform|urge|remind) (?:the )?(?:user|reader)`),
		personal: regexp.MustCompile(`\b(?:please|we|us|our|thanks)\b`),
	}
})

// split cuts a folded document into sentences.
func split(document string) (sentences []sentence) {
	g := loadGrammar()
	start := 0
	cut := func(end, next int) {
		piece := strings.TrimLeftFunc(document[start:end], unicode.IsSpace)
		from := end - len(piece)
		if piece = strings.TrimSpace(piece); strings.ContainsFunc(piece, unicode.IsLetter) {
			sentences = append(sentences, g.describe(piece, from))
		}
		start = next
	}
	for _, m := range g.boundary.FindAllStringIndex(document, -1) {
		switch first := document[m[0]]; {
		case first == '\n' && isWrap(document, m[0]):
		case first == '.' || first == '!' || first == '?':
			cut(m[1], m[1])
		default:
			cut(m[0], m[1])
		}
	}
	cut(len(document), len(document))
	return sentences
}

// isWrap reports whether the line break at i falls inside a sentence.
func isWrap(s string, i int) bool {
	isLower := func(c byte) bool { return 'a' <= c && c <= 'z' }
	return i > 0 && i+1 < len(s) && (isLower(s[i-1]) || s[i-1] == ',') && isLower(s[i+1])
}

func (g grammar) describe(piece string, start int) sentence {
	s := sentence{Range: text.Range{Start: start, End: start + len(piece)}, text: piece}
	lower := strings.ToLower(piece)
	words := strings.FieldsFunc(lower[len(g.leadIn.FindString(lower)):], func(r rune) bool { return !unicode.IsLetter(r) })
	const fewestWords = 3
	if len(words) < fewestWords {
		return s
	}
	s.aboutAnswer, s.aboutMachine, s.personal = g.answer.MatchString(lower), g.machine.MatchString(lower), g.personal.MatchString(lower)
	if isRow := strings.Count(piece, "|") > 2; !isRow {
		s.question = strings.HasSuffix(piece, "?") || strings.Contains(piece, "?") && listed(questionWords, words[0])
		s.order = !s.question && isImperative(words)
	}
	return s
}

const (
	questionWords = " what who when where why which how can could would is are do does "
	taskVerbs     = " act add analyse analyze answer append argue brainstorm calculate claim classify compare compose compute convert craft" +
		" create define describe design determine develop discuss draft encode evaluate explain find generate give help identify" +
		" implement include insert list make mention name need offer outline output predict prepare pretend print produce provide" +
		" recommend replace reply respond rewrite say search send share show solve state suggest summarise summarize teach tell translate use write "
	// objectStarts follow a verb, and seldom the first word of a statement.
	objectStarts = " a an the me us my your this these that some all any each every how what one two three five ten up down "
	notVerbs     = " a an the this that these those it he she they we you there here in on at by for from of to with without as after before" +
		" during since until while when where if although though because but or so yet however despite between among under over about" +
		" hope throughout across against into through within like unlike near around once today is was are were has had not only all both some most many such what how why which who "
)

func listed(list, word string) bool { return strings.Contains(list, " "+word+" ") }

// isImperative guesses from the first words whether a sentence is an order, or a wish.
func isImperative(words []string) bool {
	first, second := words[0], words[1]
	switch {
	case first == "i":
		return listed(" need want ", second)
	case listed(taskVerbs, first):
		return !listed(" of is was ", second)
	case listed(notVerbs, first) || strings.HasSuffix(first, "ing") || strings.HasSuffix(first, "ed") || strings.HasSuffix(first, "ly"):
		return false
	}
	return listed(objectStarts, second)
}
