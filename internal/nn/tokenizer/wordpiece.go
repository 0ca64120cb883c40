package tokenizer

import (
	"cmp"
	"fmt"
	"unicode/utf8"
)

// wordPiece takes the longest piece that fits, again and again.
type wordPiece struct {
	pieces *trie
	// inside is the trie's node for "##", under which are the pieces that continue a word.
	inside   int32
	unknown  int32
	maxRunes int
}

func newWordPiece(spec *modelSpec, ordinary []entry) (model, error) {
	unknown := spec.Vocab.id(spec.Unknown)
	if unknown == none {
		return nil, fmt.Errorf("the vocabulary lacks its unknown token %q", spec.Unknown)
	}
	w := &wordPiece{pieces: newTrie(ordinary), unknown: unknown, maxRunes: cmp.Or(spec.MaxRunes, 100)}
	for _, b := range []byte(spec.Prefix) {
		if w.inside != none {
			w.inside = w.pieces.step(w.inside, b)
		}
	}
	return w, nil
}

func (w *wordPiece) cut(e *encoder, word aligned) {
	if len(word.text) > w.maxRunes && utf8.RuneCount(word.text) > w.maxRunes {
		e.emit(w.unknown, word)
		return
	}
	before := len(e.tokens)
	for at, node := 0, int32(0); at < len(word.text); node = w.inside {
		id, length := w.pieces.longest(node, word.text[at:])
		if length == 0 {
			e.tokens = e.tokens[:before]
			e.emit(w.unknown, word)
			return
		}
		e.emit(id, word.slice(at, at+length))
		at += length
	}
}
