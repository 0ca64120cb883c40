package tokenizer

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
)

// entry is a string of a vocabulary.
type entry struct {
	text string
	id   int32
}

// trie finds the entries that start a text. Nodes are numbered breadth first from the root, 0, so
// the children of a node are neighbours.
type trie struct {
	labels     []byte  // the byte that leads to each node
	firstChild []int32 // has one more element than there are nodes
	ids        []int32 // none where no entry ends
}

const none = -1

// newTrie reorders entries. Of two with the same text, the higher id wins.
func newTrie(entries []entry) *trie {
	slices.SortFunc(entries, func(a, b entry) int {
		if order := strings.Compare(a.text, b.text); order != 0 {
			return order
		}
		return cmp.Compare(a.id, b.id)
	})
	t := &trie{labels: []byte{0}}
	// Each node of a level is the run of entries that share its prefix.
	level := [][]entry{entries}
	var below [][]entry
	for depth := 0; len(level) > 0; depth++ {
		for _, run := range level {
			id := int32(none)
			for ; len(run) > 0 && len(run[0].text) == depth; run = run[1:] {
				id = run[0].id
			}
			t.ids, t.firstChild = append(t.ids, id), append(t.firstChild, int32(len(t.labels)))
			for len(run) > 0 {
				label, count := run[0].text[depth], 1
				for count < len(run) && run[count].text[depth] == label {
					count++
				}
				t.labels, below, run = append(t.labels, label), append(below, run[:count]), run[count:]
			}
		}
		level, below = below, level[:0]
	}
	t.firstChild = append(t.firstChild, int32(len(t.labels)))
	return t
}

// step returns the child of a node that a byte leads to, or none.
func (t *trie) step(node int32, b byte) int32 {
	first := t.firstChild[node]
	if i := bytes.IndexByte(t.labels[first:t.firstChild[node+1]], b); i >= 0 {
		return first + int32(i)
	}
	return none
}

// longest returns the longest entry that leads on from node with the start of text. Its length
// is zero if there is none.
func (t *trie) longest(node int32, text []byte) (id int32, length int) {
	for i := 0; i < len(text) && node != none; i++ {
		if node = t.step(node, text[i]); node != none && t.ids[node] != none {
			id, length = t.ids[node], i+1
		}
	}
	return id, length
}
