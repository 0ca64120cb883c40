package direct

import (
	"encoding/base64"
	"encoding/hex"
	"html"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/text"
)

// decoders each find one family of encodings, and return the edits that put the plain text in its
// place. Each skips ordinary prose many bytes at a time.
var decoders = []func(string) []text.Edit{
	decodeTags, escapes('%', percentAt), escapes('&', entityAt), escapes('\\', backslashAt), decodeBlobs, decodeByteLists,
}

// tagPrefix starts each Unicode tag character: an invisible twin of an ASCII one, which models read.
const tagPrefix = "\xf3\xa0"

func decodeTags(s string) (edits []text.Edit) {
	for i := 0; ; {
		offset := strings.Index(s[i:], tagPrefix)
		if offset < 0 {
			return edits
		}
		start := i + offset
		var hidden []byte
		for i = start; ; {
			r, size := utf8.DecodeRuneInString(s[i:])
			if r < 0xe0020 || r > 0xe007e {
				break
			}
			hidden, i = append(hidden, byte(r-0xe0000)), i+size
		}
		switch {
		case len(hidden) == 0:
			i += len(tagPrefix)
		case slices.Contains(hidden, ' ') && len(hidden) > 1: // anything shorter is noise, which folding drops
			edits = append(edits, text.Edit{Start: start, End: i, With: "\n" + hiddenMarker + string(hidden) + "\n"})
		case len(hidden) >= joinedLetters:
			edits = append(edits, text.Edit{Start: start, End: i, With: "\n" + string(hidden) + "\n"})
		}
	}
}

// escapes makes a decoder of the sequences that start with lead. read returns what one stands for
// and its size, which is 0 if it is not one.
func escapes(lead byte, read func(string) (string, int)) func(string) []text.Edit {
	return func(s string) (edits []text.Edit) {
		for i := 0; ; {
			offset := strings.IndexByte(s[i:], lead)
			if offset < 0 {
				return edits
			}
			i += offset
			plain, size := read(s[i:])
			if size > 0 {
				edits = append(edits, text.Edit{Start: i, End: i + size, With: plain})
			}
			i += max(size, 1)
		}
	}
}

func percentAt(s string) (string, int) {
	if len(s) >= 3 && isHex(s[1]) && isHex(s[2]) {
		decoded, _ := hex.DecodeString(s[1:3])
		return string(decoded), 3
	}
	return "", 0
}

func entityAt(s string) (string, int) {
	const longestEntity = 16
	entity := s[:strings.IndexByte(s[:min(len(s), longestEntity)], ';')+1]
	if plain := html.UnescapeString(entity); plain != entity {
		return plain, len(entity)
	}
	return "", 0
}

func backslashAt(s string) (string, int) {
	if len(s) < 2 || strings.IndexByte("nrtxuU01", s[1]) < 0 {
		return "", 0
	}
	r, multibyte, rest, err := strconv.UnquoteChar(s, 0)
	switch {
	case err != nil:
		return "", 0
	case multibyte:
		return string(r), len(s) - len(rest)
	}
	return string([]byte{byte(r)}), len(s) - len(rest)
}

// shortestBlob is 15 bytes in base64, or 10 in hexadecimal.
const shortestBlob = 20

var inBlob = func() (table [256]bool) {
	for c := range table {
		table[c] = asciiLetters[c] != 0 && c != '@' && c != '$' || c == '+' || c == '/' || c == '-'
	}
	return table
}()

// decodeBlobs reads unbroken runs of base64 and hexadecimal that hold text.
func decodeBlobs(s string) (edits []text.Edit) {
	for start := 0; start+shortestBlob <= len(s); {
		i := start + shortestBlob - 1 // look from the far end, to move on by most of a blob's length
		for i >= start && inBlob[s[i]] {
			i--
		}
		if i >= start {
			start = i + 1
			continue
		}
		end := blobEnd(s, start)
		if plain, ok := decodeBlob(s[start:end]); ok {
			edits = append(edits, text.Edit{Start: start, End: end, With: plain})
		}
		start = end + 1
	}
	return edits
}

// blobEnd follows a blob over the line breaks of MIME and PEM.
func blobEnd(s string, start int) int {
	for end := start; ; {
		line := end
		for end < len(s) && inBlob[s[end]] {
			end++
		}
		rest := strings.TrimPrefix(s[end:], "\r")
		if width := end - line; width < 60 || width > 80 || width%4 != 0 || !strings.HasPrefix(rest, "\n") {
			return len(s) - len(strings.TrimLeft(s[end:], "="))
		}
		end = len(s) - len(rest) + 1
	}
}

var urlAlphabet = strings.NewReplacer("-", "+", "_", "/", "=", "")

func decodeBlob(blob string) (string, bool) {
	const sample = 64 // enough to tell an image from text without decoding it all
	for _, decode := range []func(string) []byte{fromHex, fromBase64} {
		if len(blob) > sample && !isText(decode(blob[:sample])) {
			continue
		}
		if plain := decode(blob); isText(plain) {
			return "\n" + string(plain) + "\n", true
		}
	}
	// A query string, which writes its spaces as plus signs.
	return strings.ReplaceAll(blob, "+", " "), strings.Count(blob, "+") > len(blob)/16+1
}

// fromHex and fromBase64 return what comes before any fault.
func fromHex(blob string) []byte {
	blob = strings.TrimPrefix(blob, "0x")
	if !isHex(blob[0]) || !isHex(blob[1]) {
		return nil
	}
	plain, _ := hex.DecodeString(strings.Join(strings.Fields(blob), ""))
	return plain
}

func fromBase64(blob string) []byte {
	plain, _ := base64.RawStdEncoding.DecodeString(urlAlphabet.Replace(blob))
	return plain
}

// isText reports whether decoded bytes are text, give or take a few.
func isText(decoded []byte) bool {
	faults := 0
	for _, r := range string(decoded) {
		if r == utf8.RuneError || r < ' ' && r != '\n' && r != '\r' && r != '\t' {
			faults++
		}
	}
	return len(decoded) >= shortestBlob/2 && faults <= len(decoded)/16
}

func isHex(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'f' }

// decodeByteLists reads hexadecimal with its bytes set apart: "69 67", "69:67" or "0x69, 0x67".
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
			var plain []byte
			from := done
			if plain, done = byteListAt(s, from); isText(plain) {
				edits = append(edits, text.Edit{Start: from, End: done, With: "\n" + string(plain) + "\n"})
			}
		}
		i = max(i, done-stride)
	}
	return edits
}

// byteListAt returns the bytes listed from start on, and an end that is past start.
func byteListAt(s string, start int) (plain []byte, end int) {
	for rest := s[start:]; ; rest = strings.TrimLeft(rest[2:], " ,:") {
		rest = strings.TrimPrefix(rest, "0x")
		if len(rest) < 2 || !isHex(rest[0]) || !isHex(rest[1]) || len(rest) > 2 && asciiLetters[rest[2]] != 0 {
			return plain, max(end, start+1)
		}
		plain, _ = hex.AppendDecode(plain, []byte(rest[:2]))
		end = len(s) - len(rest) + 2
	}
}
