package tokenizer

import (
	"errors"
	"slices"
)

// unigram picks the pieces whose scores have the highest sum.
type unigram struct {
	pieces       *trie
	scores       []float64
	unknown      int32
	unknownScore float64
}

// unknownPenalty is how far below the rarest piece SentencePiece scores an unknown character.
const unknownPenalty = 10

// path is the best way found to reach a byte of the word: its last piece has this id and length.
type path struct {
	score      float64
	id, length int32
}

func newUnigram(spec *modelSpec, ordinary []entry) (model, error) {
	scores, unknown := spec.Vocab.scores, valueOr(spec.UnknownID, none)
	if unknown < 0 || int(unknown) >= len(scores) {
		return nil, errors.New("the Unigram vocabulary lacks its scores or its unk_id")
	}
	return &unigram{newTrie(ordinary), scores, unknown, slices.Min(scores) - unknownPenalty}, nil
}

func (u *unigram) cut(e *encoder, word aligned) {
	size := len(word.text)
	e.lattice = append(e.lattice[:0], make([]path, size+1)...)
	best := e.lattice
	offer := func(from, to int, id int32, score float64) {
		if score += best[from].score; best[to].length == 0 || score > best[to].score {
			best[to] = path{score, id, int32(to - from)}
		}
	}
	for from := 0; from < size; {
		_, next := word.runeAt(from)
		known := false
		for to, node := from+1, int32(0); to <= size; to++ {
			if node = u.pieces.step(node, word.text[to-1]); node == none {
				break
			} else if id := u.pieces.ids[node]; id != none {
				offer(from, to, id, u.scores[id])
				known = known || to == next
			}
		}
		if !known {
			offer(from, next, u.unknown, u.unknownScore)
		}
		from = next
	}

	before := len(e.tokens)
	for to := size; to > 0; {
		id, from := best[to].id, to-int(best[to].length)
		for id == u.unknown && from > 0 && best[from].id == u.unknown { // a run of unknowns is one token
			from -= int(best[from].length)
		}
		e.emit(id, word.slice(from, to))
		to = from
	}
	slices.Reverse(e.tokens[before:])
}
