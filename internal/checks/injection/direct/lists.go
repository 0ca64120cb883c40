package direct

import (
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// notation is a way to write a byte.
type notation struct{ base, fewestDigits, mostDigits int }

var notations = [...]notation{{16, 2, 2}, {10, 2, 3}, {2, 7, 8}}

// decodeByteLists reads bytes that are set apart: "69 67", "0x69, 0x67", "105, 103" or "01101001 01100111".
func decodeByteLists(s string) (edits []text.Edit) {
	const stride = 7 // shares no factor with a byte's width, so some look falls on a first digit
	for i, done := 0, 0; i < len(s); i += stride {
		if c := s[i]; c-'0' > 9 {
			continue
		}
		start := i
		for start > done && (isHex(s[start-1]) || strings.IndexByte(" ,:x", s[start-1]) >= 0) {
			start--
		}
		for done = start; done <= i; {
			from := done
			done++
			for _, n := range notations {
				var room [16]byte
				plain, end := n.listAt(room[:0], s, from)
				if isText(plain) {
					edits, done = append(edits, text.Edit{Start: from, End: end, With: "\n" + string(plain) + "\n"}), end
					break
				}
				done = max(done, end)
			}
		}
		i = max(i, done-stride)
	}
	return edits
}

// listAt appends the bytes listed from start on, and returns where they end.
func (n notation) listAt(plain []byte, s string, start int) (_ []byte, end int) {
	for rest := s[start:]; ; rest = strings.TrimLeft(s[end:], " ,:") {
		rest = strings.TrimPrefix(rest, "0x")
		value, digits := 0, 0
		for ; digits < len(rest) && asciiLetters[rest[digits]] != 0; digits++ {
			digit := strings.IndexByte("0123456789abcdef"[:n.base], rest[digits]|0x20)
			if digit < 0 || digits == n.mostDigits {
				return plain, end
			}
			value = value*n.base + digit
		}
		if digits < n.fewestDigits || value > 0xff {
			return plain, end
		}
		plain, end = append(plain, byte(value)), len(s)-len(rest)+digits
	}
}

// morseTree lists the letters by their codes, as a heap: a dot leads from i to 2i, a dash to 2i+1.
const morseTree = "  etianmsurwdkgohvf l pjbxcyzq"

// decodeMorse reads Morse code, whose words end at a slash or a wider gap.
func decodeMorse(s string) (edits []text.Edit) {
	const marks, fewestLetters = ".-/| ", 12
	for done := 0; ; {
		offset := strings.Index(s[done:], ".-")
		if offset < 0 {
			return edits
		}
		start := done + len(strings.TrimRight(s[done:done+offset], marks))
		done = len(s) - len(strings.TrimLeft(s[start:], marks))
		var plain []byte
		for code := range strings.SplitSeq(s[start:done], " ") {
			plain = append(plain, morseLetter(code))
		}
		if len(plain)-strings.Count(string(plain), " ") >= fewestLetters {
			edits = append(edits, text.Edit{Start: start, End: done, With: "\n" + string(plain) + "\n"})
		}
	}
}

// morseLetter returns a space for anything but a letter.
func morseLetter(code string) byte {
	place := 1
	for _, mark := range []byte(code) {
		if place = 2*place + int(bit(mark == '-')); place >= len(morseTree) || mark != '.' && mark != '-' {
			return ' '
		}
	}
	return morseTree[place]
}
