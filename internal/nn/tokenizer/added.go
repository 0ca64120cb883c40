package tokenizer

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// addedToken is a string that was put in the vocabulary after training, and is never cut.
type addedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	Special    bool   `json:"special"`
	Normalized bool   `json:"normalized"`
	SingleWord bool   `json:"single_word"`
	StripLeft  bool   `json:"lstrip"`
	StripRight bool   `json:"rstrip"`
}

// addedTokens finds the added tokens that text may spell, which excludes the special ones.
type addedTokens struct {
	tokens []addedToken
	index  *trie // its ids index tokens
}

func (t *Tokenizer) newAddedTokens(all []addedToken, normalized bool) (a addedTokens) {
	var entries []entry
	for _, token := range all {
		if token.Special || token.Normalized != normalized {
			continue
		}
		if normalized {
			token.Content = string(t.normalize(align(token.Content)).text)
		}
		entries = append(entries, entry{token.Content, int32(len(a.tokens))})
		a.tokens = append(a.tokens, token)
	}
	a.index = newTrie(entries)
	return a
}

// split emits the added tokens in a text, and passes on what lies between them.
func (a addedTokens) split(e *encoder, text aligned, between func(aligned)) {
	done := 0
	for at := 0; len(a.tokens) > 0 && at < len(text.text); {
		found, length := a.index.longest(0, text.text[at:])
		start, end := at, at+length
		at += max(length, 1)
		if length == 0 {
			continue
		}
		token := a.tokens[found]
		before, _ := utf8.DecodeLastRune(text.text[:start])
		after, _ := text.runeAt(end)
		if token.SingleWord && (inWord(before) || inWord(after)) {
			continue
		}
		if token.StripLeft {
			start = done + len(bytes.TrimRightFunc(text.text[done:start], unicode.IsSpace))
		}
		if token.StripRight {
			end = len(text.text) - len(bytes.TrimLeftFunc(text.text[end:], unicode.IsSpace))
		}
		if done < start {
			between(text.slice(done, start))
		}
		e.emit(token.ID, text.slice(start, end))
		e.word++
		at, done = end, end
	}
	if done < len(text.text) {
		between(text.slice(done, len(text.text)))
	}
}

func inWord(r rune) bool { return unicode.In(r, unicode.L, unicode.M, unicode.Nd, unicode.Pc) }
