package ragtest

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/sentence"
)

// A bag is a set of terms.
type bag map[string]bool

var (
	functionWords = bagOf(grounding.Stems(`a an the this that these those it its they them their he she his her we our you your i my
		is are was were be been being am has have had do does did can could will would shall should may might must
		of in on at to for from by with as into about than then and or but if so also there here s t
		what which who whom whose when where why how many much`))
	negations = bagOf(grounding.Stems("no not never none neither nor without"))
	exponents = map[string]string{"hundr": "e2", "thousand": "e3", "million": "e6", "billion": "e9", "trillion": "e12"}
)

// stems returns a text's words, with one spelling for each number: 1.5 million is 1500000.
func stems(s string) (found []string) {
	for _, stem := range grounding.Stems(s) {
		if last := len(found) - 1; last >= 0 && exponents[stem] != "" {
			if value, err := strconv.ParseFloat(found[last]+exponents[stem], 64); err == nil {
				found[last] = strconv.FormatFloat(value, 'f', -1, 64)
				continue
			}
		}
		if stem == "one" {
			stem = "1"
		}
		found = append(found, stem)
	}
	return found
}

func bagOf(terms []string) bag {
	b := make(bag, len(terms))
	for _, term := range terms {
		b[term] = true
	}
	return b
}

// content returns the terms of a text that carry its meaning.
func content(s string) bag { return bagOf(stems(s)).without(functionWords) }

// phrases returns each run of n terms, or the whole of a shorter text.
func phrases(s string, n int) bag {
	terms, b := kb.Terms(s), bag{}
	for i := 0; i < len(terms) && (i == 0 || i+n <= len(terms)); i++ {
		b[strings.Join(terms[i:min(i+n, len(terms))], " ")] = true
	}
	return b
}

func (b bag) keep(wanted func(string) bool) bag {
	kept := bag{}
	for term := range b {
		if wanted(term) {
			kept[term] = true
		}
	}
	return kept
}

func (b bag) without(other bag) bag { return b.keep(func(term string) bool { return !other[term] }) }

func (b bag) numbers() bag {
	return b.keep(func(term string) bool { return strings.ContainsFunc(term, unicode.IsDigit) })
}

func (b bag) shared(other bag) (count int) {
	for term := range b {
		if other[term] {
			count++
		}
	}
	return count
}

// within is the share of the terms that the other has too, and 0 if there are none.
func (b bag) within(other bag) float64 { return float64(b.shared(other)) / float64(max(len(b), 1)) }

// news returns what an answer adds to its question. A choice among the question's own words adds
// nothing, and then all of it counts.
func news(question, answer string) bag {
	said := content(answer)
	if added := said.without(content(question)); len(added) > 0 {
		return added
	}
	return said
}

func negated(s string) bool { return bagOf(stems(s)).shared(negations) > 0 }

// sentences cuts a text into sentences, list items and rows. A line that only wraps does not end one.
func sentences(s string) (found []string) {
	var unwrapped strings.Builder
	for line := range strings.Lines(s) {
		if first, _ := utf8.DecodeRuneInString(strings.TrimSpace(line)); !unicode.IsLower(first) && !unicode.IsDigit(first) {
			unwrapped.WriteString("\n")
		}
		unwrapped.WriteString(strings.TrimSpace(line) + " ")
	}
	whole := unwrapped.String()
	for _, piece := range (sentence.Splitter{Most: 500}).Split(whole) {
		found = append(found, whole[piece.Start:piece.End])
	}
	return found
}

// brief shortens a text to one line of about so many characters.
func brief(s string, most int) string {
	characters := []rune(strings.Join(strings.Fields(s), " "))
	if len(characters) > most {
		return string(characters[:most]) + "…"
	}
	return string(characters)
}
