package text

// ByteSet is a set of bytes.
type ByteSet [256]bool

// NewByteSet returns the set that a list such as "a-z0-9_-" describes.
func NewByteSet(list string) *ByteSet {
	var set ByteSet
	for i := 0; i < len(list); i++ {
		low, high := list[i], list[i]
		if i+2 < len(list) && list[i+1] == '-' {
			high, i = list[i+2], i+2
		}
		for b := int(low); b <= int(high); b++ {
			set[b] = true
		}
	}
	return &set
}

// Next returns the offset of the first byte of s from i on that is in the set, or len(s).
func (set *ByteSet) Next(s string, i int) int {
	for rest := s[i:]; len(rest) >= 4; rest, i = rest[4:], i+4 {
		if set[rest[0]] || set[rest[1]] || set[rest[2]] || set[rest[3]] {
			break
		}
	}
	for i < len(s) && !set[s[i]] {
		i++
	}
	return i
}

// Reader is a text read by hand-written rules. A rule that looks ahead only through these
// methods needs no twin for streams: Starved says when more text could change its answer.
type Reader struct {
	Text string
	// Starved is set by every look past the end.
	Starved bool
}

// At returns the byte at offset i, or zero outside the text.
func (r *Reader) At(i int) byte {
	if uint(i) < uint(len(r.Text)) {
		return r.Text[i]
	}
	r.Starved = r.Starved || i > 0 || r.Text == ""
	return 0
}

// Skip returns the end of the run of at most n bytes of the set that starts at i.
func (r *Reader) Skip(i int, set *ByteSet, n int) int {
	for ; n > 0 && set[r.At(i)]; n-- {
		i++
	}
	return i
}

// SkipBack returns the start of the run of at most n bytes of the set that ends at i.
func (r *Reader) SkipBack(i int, set *ByteSet, n int) int {
	for ; n > 0 && i > 0 && set[r.Text[i-1]]; n-- {
		i--
	}
	return i
}

// Has reports whether the ASCII string lower is at offset i, in either case.
func (r *Reader) Has(i int, lower string) bool {
	for j := range len(lower) {
		b := r.At(i + j)
		if 'A' <= b && b <= 'Z' {
			b += 'a' - 'A'
		}
		if b != lower[j] {
			return false
		}
	}
	return true
}

// Edge reports whether a name such as phone_number or phoneNumber has a word's edge at offset i.
func (r *Reader) Edge(i int) bool {
	before, after := r.At(i-1), r.At(i)
	isLetter := func(b byte) bool { return 'a' <= b|0x20 && b|0x20 <= 'z' }
	return !isLetter(before) || !isLetter(after) || before >= 'a' && after < 'a'
}
