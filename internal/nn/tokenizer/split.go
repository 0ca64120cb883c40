package tokenizer

import (
	"bytes"
	"cmp"
	"unicode"
	"unicode/utf8"
)

// splitter passes on the words of a text. Neither the text nor any word is empty.
type splitter func(text aligned, word func(aligned))

func newSplitter(c *component) (splitter, error) {
	switch c.Type {
	case "BertPreTokenizer":
		return runs(true, true), nil
	case "WhitespaceSplit":
		return runs(true, false), nil
	case "Punctuation":
		if cmp.Or(c.Behavior, "Isolated") == "Isolated" {
			return runs(false, true), nil
		}
	case "Metaspace":
		scheme := cmp.Or(c.PrependScheme, "always")
		if !valueOr(c.AddPrefixSpace, true) {
			scheme = "never"
		}
		marker, _ := utf8.DecodeRuneInString(c.Replacement)
		return metaspace(marker, scheme, valueOr(c.Split, true)), nil
	case "ByteLevel":
		if valueOr(c.UseRegex, true) {
			return byteLevel(valueOr(c.AddPrefixSpace, true)), nil
		}
	}
	return nil, unsupported("this use of the pre-tokenizer %q", c.Type)
}

// runs splits at white space, which it drops, and at punctuation, which stands alone.
func runs(atSpace, atPunctuation bool) splitter {
	return func(text aligned, word func(aligned)) {
		start := 0
		for at := 0; at < len(text.text); {
			r, next := text.runeAt(at)
			alone := atPunctuation && (unicode.IsPunct(r) || r < utf8.RuneSelf && unicode.IsSymbol(r))
			if alone || atSpace && unicode.IsSpace(r) {
				if start < at {
					word(text.slice(start, at))
				}
				if alone {
					word(text.slice(at, next))
				}
				start = next
			}
			at = next
		}
		if start < len(text.text) {
			word(text.slice(start, len(text.text)))
		}
	}
}

// metaspace writes spaces as a marker, and starts a word at each.
func metaspace(marker rune, prepend string, split bool) splitter {
	return func(text aligned, word func(aligned)) {
		current := newAligned(32)
		for at := 0; at < len(text.text); {
			r, next := text.runeAt(at)
			if r == ' ' {
				r = marker
			}
			if at == 0 && r != marker && (prepend == "always" || prepend == "first" && text.origin[0] == 0) {
				current.add(marker, text.origin[0])
			} else if at > 0 && r == marker && split {
				word(current)
				current = current.slice(0, 0)
			}
			current.add(r, text.origin[at])
			at = next
		}
		word(current)
	}
}

func byteLevel(prefixSpace bool) splitter {
	return func(text aligned, word func(aligned)) {
		if prefixSpace && text.text[0] != ' ' {
			prefixed := newAligned(len(text.text) + 1)
			prefixed.add(' ', text.origin[0])
			prefixed.addAll(text)
			text = prefixed
		}
		for at := 0; at < len(text.text); {
			end := gpt2WordEnd(text, at)
			word(text.slice(at, end))
			at = end
		}
	}
}

var contractions = bytes.Fields([]byte("'s 't 're 've 'm 'll 'd"))

// gpt2WordEnd follows GPT-2's rule. A word is a contraction; or a run of letters, of numbers or
// of other signs, with the space before it; or a run of white space, less its last character if
// text follows.
func gpt2WordEnd(text aligned, start int) int {
	if text.text[start] == '\'' {
		for _, contraction := range contractions {
			if bytes.HasPrefix(text.text[start:], contraction) {
				return start + len(contraction)
			}
		}
	}
	r, end := text.runeAt(start)
	class := classOf(r)
	if r == ' ' && end < len(text.text) {
		following, _ := text.runeAt(end)
		class = classOf(following)
	}
	for last := start; end < len(text.text); {
		r, next := text.runeAt(end)
		if classOf(r) != class {
			if class == spaces && last > start {
				return last
			}
			break
		}
		last, end = end, next
	}
	return end
}

type runeClass int

const (
	letters runeClass = iota
	numbers
	spaces
	signs
)

func classOf(r rune) runeClass {
	switch {
	case unicode.IsLetter(r):
		return letters
	case unicode.IsNumber(r):
		return numbers
	case unicode.IsSpace(r):
		return spaces
	}
	return signs
}
