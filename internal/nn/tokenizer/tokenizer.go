// Package tokenizer turns text into the token ids of a Hugging Face checkpoint, and keeps the
// place in the original text that each came from.
//
// It reads WordPiece, byte-level BPE and Unigram tokenizers, and gives the ids and offsets that
// transformers gives, with these exceptions:
//   - Text never becomes a special token: "[SEP]" is the characters that spell it.
//   - Offsets stay true after a removed character, where transformers can let them slip.
//   - BPE reads a word of over 16 KiB in pieces of that size, to stay linear.
//   - Characters are classed by Go's Unicode tables. The reference uses other versions, so a
//     recently encoded letter or mark may part words differently.
//
// Text passes through three stages, each named in tokenizer.json: normalizers rewrite it,
// splitters cut it into words, and a model cuts each word into pieces of the vocabulary. Every
// byte carries the offset of the original character that it stands for.
package tokenizer

import (
	"strings"
	"unicode/utf8"
)

// Token is one piece of a text.
type Token struct {
	ID int32
	// Start and End are byte offsets into the original text, on character boundaries. Tokens
	// overlap when they share a character, and a token of spaces may be empty.
	Start, End int
	// Word is the same for the pieces of one word, and rises from word to word.
	Word int
}

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	normalizers []normalizer
	splitters   []splitter
	model       model
	// The tokens added to the vocabulary are found before normalizing, or after.
	addedRaw, addedNormalized addedTokens
	single, pair              template
	// trimSpaces keeps the spaces at a token's ends out of its offsets, except, if
	// keepFirstSpace is set, for one that opens the text.
	trimSpaces, keepFirstSpace bool
	begin                      []int32
}

// model cuts a word into pieces, which it passes to [encoder.emit].
type model interface {
	cut(e *encoder, word aligned)
}

// Encode returns the tokens of a text of under 2 GiB, without special tokens. The result is never
// nil. A byte that is not UTF-8 is read as U+FFFD.
func (t *Tokenizer) Encode(text string) []Token {
	e := &encoder{Tokenizer: t, original: text, tokens: make([]Token, 0, len(text)/4+1)}
	readWords := func(word aligned) {
		t.model.cut(e, word)
		e.word++
	}
	for i := len(t.splitters) - 1; i >= 0; i-- {
		split, next := t.splitters[i], readWords
		readWords = func(part aligned) { split(part, next) }
	}
	t.addedRaw.split(e, align(text), func(part aligned) {
		t.addedNormalized.split(e, t.normalize(part), readWords)
	})
	return e.tokens
}

func (t *Tokenizer) normalize(text aligned) aligned {
	for _, normalize := range t.normalizers {
		text = normalize(text)
	}
	return text
}

// Wrap returns a network's input: the tokens with the special ones round them. For a single text
// b is nil.
func (t *Tokenizer) Wrap(a, b []Token) (ids, typeIDs []int32) {
	layout := t.single
	if b != nil {
		layout = t.pair
	}
	size := len(a) + len(b) + len(layout)
	ids, typeIDs = make([]int32, 0, size), make([]int32, 0, size)
	for _, slot := range layout {
		tokens := []Token{{ID: slot.id}}
		switch slot.id {
		case firstText:
			tokens = a
		case secondText:
			tokens = b
		}
		for _, token := range tokens {
			ids, typeIDs = append(ids, token.ID), append(typeIDs, slot.typeID)
		}
	}
	return ids, typeIDs
}

// Specials counts the tokens that [Tokenizer.Wrap] puts before a single text, and adds in all to
// a single text and to a pair.
func (t *Tokenizer) Specials() (before, single, pair int) {
	for t.single[before].id != firstText {
		before++
	}
	return before, len(t.single) - 1, len(t.pair) - 2
}

// Begin returns the token that a language model expects before a text, or nothing if it has none.
// The result is read only.
func (t *Tokenizer) Begin() []int32 { return t.begin }

// encoder is the state of one call of Encode.
type encoder struct {
	*Tokenizer
	original string
	tokens   []Token
	word     int

	// The models reuse these from word to word.
	symbols []symbol
	merges  mergeQueue
	lattice []path
}

func (e *encoder) emit(id int32, piece aligned) {
	start, last := int(piece.origin[0]), int(piece.origin[len(piece.origin)-1])
	_, width := utf8.DecodeRuneInString(e.original[last:])
	end := last + width
	if e.trimSpaces {
		text := e.original[start:end]
		leading := len(text) - len(strings.TrimLeft(text, " "))
		if !e.keepFirstSpace || start > 0 || leading != 1 {
			start += leading
		}
		end = max(start, end-len(text)+len(strings.TrimRight(text, " ")))
		if string(piece.text) == " " { // it may be a prefix, which borrows the next character's place
			end = start
		}
	}
	e.tokens = append(e.tokens, Token{ID: id, Start: start, End: end, Word: e.word})
}
