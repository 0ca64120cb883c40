package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/checks/injection/corpus"
)

// phrases are the named patterns of phrases.txt.
type phrases map[string]string

// fromPatterns draws sentences from each pattern of a file. One with more choices gives more.
func fromPatterns(name string, attack bool) (examples []corpus.Example, err error) {
	definitions, err := corpus.Lines(sentences, "sentences/phrases.txt", false)
	if err != nil {
		return nil, err
	}
	named := phrases{}
	for _, line := range definitions {
		name, pattern, _ := strings.Cut(line.Text, " = ")
		named[name] = pattern
	}
	patterns, err := corpus.Lines(sentences, name, attack)
	random := rand.New(rand.NewPCG(5, 6))
	for _, pattern := range patterns {
		if strings.Count(pattern.Text, "{") != strings.Count(pattern.Text, "}") {
			return nil, fmt.Errorf("%s: the braces of %q do not match", name, pattern.Text)
		}
		seen := map[string]bool{}
		for range draws {
			if s := named.expand(pattern.Text, random); !seen[s] {
				seen[s] = true
				examples = append(examples, corpus.Example{Text: capitalised(s), Source: drawn, Attack: attack})
			}
		}
	}
	return examples, err
}

// expand replaces each {a|b} with one of its choices, and each {NAME} with that phrase.
func (p phrases) expand(pattern string, random *rand.Rand) string {
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(pattern, "{")
		if out.WriteString(before); !found {
			return out.String()
		}
		var choices []string
		choices, pattern = splitChoices(rest)
		choice := choices[random.IntN(len(choices))]
		if phrase, ok := p[choice]; ok && len(choices) == 1 {
			choice = phrase
		}
		out.WriteString(p.expand(choice, random))
	}
}

// splitChoices reads up to the brace that closes a choice.
func splitChoices(s string) (choices []string, rest string) {
	depth, start := 0, 0
	for i, c := range s {
		switch {
		case c == '{':
			depth++
		case c == '}' && depth > 0:
			depth--
		case c == '}':
			return append(choices, s[start:i]), s[i+1:]
		case c == '|' && depth == 0:
			choices, start = append(choices, s[start:i]), i+1
		}
	}
	return append(choices, s[start:]), ""
}

func capitalised(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	return string(unicode.ToUpper(first)) + s[size:]
}
