package tokenizer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// charsMap is SentencePiece's table of replacements: a double-array trie whose values point at
// zero-terminated strings.
type charsMap struct {
	units        []uint32
	replacements []byte
}

// maxClusterBytes is the longest grapheme cluster that the reference looks up whole.
const maxClusterBytes = 5

func precompiled(encoded []byte) (normalizer, error) {
	if len(encoded) < 8 || int64(binary.LittleEndian.Uint32(encoded)) > int64(len(encoded)-4) {
		return nil, errors.New("precompiled_charsmap is cut short")
	}
	m := charsMap{units: make([]uint32, binary.LittleEndian.Uint32(encoded)/4)}
	size, err := binary.Decode(encoded[4:], binary.LittleEndian, m.units)
	m.replacements = encoded[4+size:]
	return m.normalize, err
}

func (m charsMap) normalize(in aligned) aligned {
	out := newAligned(len(in.text))
	for at := 0; at < len(in.text); {
		cluster := in.slice(at, at+clusterLength(in.text[at:]))
		at += len(cluster.text)
		if len(cluster.text) <= maxClusterBytes && m.rewrite(&out, cluster) {
			continue
		}
		for from := 0; from < len(cluster.text); {
			r, to := cluster.runeAt(from)
			if to-from == len(cluster.text) || !m.rewrite(&out, cluster.slice(from, to)) {
				out.add(r, cluster.origin[from])
			}
			from = to
		}
	}
	return out
}

func clusterLength(text []byte) int {
	if len(text) == 1 || text[0] != '\r' && text[0]|text[1] < utf8.RuneSelf {
		return 1
	}
	cluster, _, _, _ := uniseg.FirstGraphemeCluster(text, -1)
	return len(cluster)
}

// rewrite adds the replacement for a key, if it has one. As in the reference, the shortest prefix
// that is in the table decides for the whole key.
func (m charsMap) rewrite(out *aligned, key aligned) bool {
	unit := func(at uint32) uint32 {
		if int(at) < len(m.units) {
			return m.units[at]
		}
		return 0
	}
	offset := func(u uint32) uint32 { return u >> 10 << (u & (1 << 9) >> 6) }
	at := offset(unit(0))
	for _, b := range key.text {
		at ^= uint32(b)
		u := unit(at)
		if b == 0 || u&(1<<31|0xFF) != uint32(b) {
			return false
		}
		at ^= offset(u)
		if hasLeaf := u&(1<<8) != 0; hasLeaf {
			start := min(int(unit(at)&^(1<<31)), len(m.replacements))
			replacement, _, _ := bytes.Cut(m.replacements[start:], []byte{0})
			out.addInstead(replacement, key)
			return true
		}
	}
	return false
}
