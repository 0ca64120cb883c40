package encoded

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// Stretch is text that a part of a source decodes to.
type Stretch struct {
	Text string
	// InPlace says that most of the source decodes to itself, as under URL encoding. Otherwise the
	// ends of Text may be noise.
	InPlace bool
	places  []place
}

// Origin returns the range of the source that encodes a range of Text.
func (s Stretch) Origin(start, end int) (int, int) {
	return int(s.places[start].start), int(s.places[end-1].end)
}

type place struct{ start, end int32 }

// Decode visits each stretch of at least shortest bytes that source holds in Base64, hexadecimal,
// decimal, binary or URL encoding. A stretch is valid only during the visit. Every decoder tries
// each alignment, so it can start anywhere in a text.
func Decode(source string, shortest int, visit func(Stretch)) {
	d := decoder{source: source, shortest: shortest, visit: visit}
	d.radix(base64)
	for skip := range 2 {
		d.hexadecimal(skip)
	}
	d.numbers()
	if strings.Contains(d.source, "%") {
		d.inPlace = true
		d.percents()
	}
}

// decoder gathers decoded bytes, with the place of each in the source, until they stop being text.
type decoder struct {
	source   string
	shortest int
	visit    func(Stretch)
	inPlace  bool
	bytes    []byte
	places   []place
}

func (d *decoder) put(b byte, start, end int) {
	if b < ' ' && b != '\n' && b != '\r' && b != '\t' {
		d.flush()
		return
	}
	d.bytes, d.places = append(d.bytes, b), append(d.places, place{int32(start), int32(end)})
}

func (d *decoder) flush() {
	for start, i := 0, 0; len(d.bytes)-start >= d.shortest; {
		r, size := utf8.DecodeRune(d.bytes[i:])
		if r != utf8.RuneError {
			i += size
			continue
		}
		if i-start >= d.shortest {
			d.visit(Stretch{string(d.bytes[start:i]), d.inPlace, d.places[start:i]})
		}
		i += size
		start = i
	}
	d.bytes, d.places = d.bytes[:0], d.places[:0]
}

// alphabet is an encoding in which each character holds so many bits.
type alphabet struct {
	values           [256]int8
	bits, alignments int
}

func newAlphabet(bits, alignments int, spellings ...string) *alphabet {
	a := &alphabet{bits: bits, alignments: alignments}
	for c := range a.values {
		a.values[c] = -1
	}
	for _, spelling := range spellings {
		for i := range len(spelling) {
			a.values[spelling[i]] = int8(i)
		}
	}
	return a
}

const (
	capitals      = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumerics = capitals + "abcdefghijklmnopqrstuvwxyz0123456789"
)

var (
	base64 = newAlphabet(6, 4, alphanumerics+"+/", alphanumerics+"-_")
	base32 = newAlphabet(5, 8, capitals+"234567")
)

// radix passes over line breaks and all else that is not in the alphabet. A misaligned start shifts
// the rest by whole characters, which another value of skip makes good.
func (d *decoder) radix(a *alphabet) {
	for skip := range a.alignments {
		var bits, count, previous int
		for i := range len(d.source) {
			value := a.values[d.source[i]]
			if value < 0 {
				continue
			}
			if skip--; skip >= 0 {
				continue
			}
			if bits, count = bits<<a.bits&0xFFFF|int(value), count+a.bits; count >= 8 {
				count -= 8
				d.put(byte(bits>>count), previous, i+1)
			}
			previous = i
		}
		d.flush()
	}
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// nibble returns the value of a hexadecimal digit, or -1.
func nibble(c byte) int {
	switch {
	case isDigit(c):
		return int(c - '0')
	case 'a' <= c|0x20 && c|0x20 <= 'f':
		return int(c|0x20-'a') + 10
	}
	return -1
}

// hexadecimal reads pairs of digits, however they are separated or prefixed: 0x41, \x41, \u0041.
func (d *decoder) hexadecimal(skip int) {
	high := -1
	for i := 0; i < len(d.source); i++ {
		switch c, rest := d.source[i], d.source[i:]; {
		case strings.HasPrefix(rest, `\u00`):
			i += 3
		case strings.HasPrefix(rest, "0x"), strings.HasPrefix(rest, `\x`), strings.HasPrefix(rest, "#x"):
			i++
		case nibble(c) >= 0:
			if skip++; skip%2 == 1 {
				high = i
			} else if high >= 0 {
				d.put(byte(nibble(d.source[high])<<4|nibble(c)), high, i+1)
			}
		case 'g' <= c|0x20 && c|0x20 <= 'z':
			high = -1
			d.flush()
		}
	}
	d.flush()
}

// numbers reads character codes in decimal, and bytes in binary.
func (d *decoder) numbers() {
	const longestCode = 8
	for i := 0; i < len(d.source); {
		start := i
		for i < len(d.source) && isDigit(d.source[i]) {
			i++
		}
		if i == start || i-start > longestCode {
			if c := d.source[start] | 0x20; i > start || 'a' <= c && c <= 'z' {
				d.flush()
			}
			i++
			continue
		}
		code, err := strconv.ParseInt(d.source[start:i], 2, 32)
		if err != nil || i-start < 6 {
			code, _ = strconv.ParseInt(d.source[start:i], 10, 32) // eight digits always fit
		}
		if code <= 0xFF {
			d.put(byte(code), start, i)
			continue
		}
		for _, b := range utf8.AppendRune(nil, rune(code)) {
			d.put(b, start, i)
		}
	}
	d.flush()
}

func (d *decoder) percents() {
	for s, i := d.source, 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) && nibble(s[i+1]) >= 0 && nibble(s[i+2]) >= 0 {
			d.put(byte(nibble(s[i+1])<<4|nibble(s[i+2])), i, i+3)
			i += 2
		} else {
			d.put(s[i], i, i+1)
		}
	}
	d.flush()
}
