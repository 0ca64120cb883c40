package direct

import (
	"encoding/base32"
	"encoding/base64"
	"encoding/hex"
	"html"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/text"
)

// decoders each find one family of encodings, and return the edits that put the plain text in its
// place. Each skips ordinary prose many bytes at a time.
var decoders = []func(string) []text.Edit{
	decodeTags, escapes('%', percentAt), escapes('&', entityAt), escapes('\\', backslashAt), decodeJoints,
	decodeBlobs, decodeByteLists, decodeMorse,
}

func decodeTags(s string) (edits []text.Edit) {
	for at, hidden := range text.Hidden(s) {
		edit := text.Edit{Start: at, End: at + text.HiddenWidth*len(hidden)}
		switch {
		case strings.Contains(hidden, " ") && len(hidden) > 1:
			edit.With = "\n" + hiddenMarker + hidden + "\n"
		case len(hidden) >= joinedLetters:
			edit.With = "\n" + hidden + "\n"
		default: // anything shorter is noise, which folding drops
			continue
		}
		edits = append(edits, edit)
	}
	return edits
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

// decodeJoints joins a text that is split into strings, as in "ign" + "ore".
func decodeJoints(s string) (edits []text.Edit) {
	for i, done := 0, 0; ; i++ {
		offset := strings.IndexByte(s[i:], '+')
		if offset < 0 {
			return edits
		}
		i += offset
		before, after := strings.TrimSuffix(s[done:i], " "), strings.TrimPrefix(s[i+1:], " ")
		if before != "" && after != "" && (after[0] == '"' || after[0] == '\'') && before[len(before)-1] == after[0] {
			start := done + len(before) - 1
			done = len(s) - len(after) + 1
			edits, i = append(edits, text.Edit{Start: start, End: done}), done-1
		}
	}
}

// shortestBlob is 15 bytes in base64, or 10 in hexadecimal.
const shortestBlob = 20

var inBlob = func() (table [256]bool) {
	for c := range table {
		table[c] = asciiLetters[c] != 0 && c != '@' && c != '$' || c == '+' || c == '/' || c == '-'
	}
	return table
}()

// decodeBlobs reads unbroken runs of base64, base32, hexadecimal and binary that hold text.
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
	const sample = 96 // enough to tell an image from text without decoding it all
	for _, decode := range []func(string) []byte{fromBinary, fromHex, fromBase32, fromBase64} {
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

// fromBinary and its like return what comes before any fault.
func fromBinary(blob string) (plain []byte) {
	for ; len(blob) >= 8 && strings.Trim(blob[:8], "01") == ""; blob = blob[8:] {
		value, _ := strconv.ParseUint(blob[:8], 2, 8)
		plain = append(plain, byte(value))
	}
	return plain
}

func fromBase32(blob string) []byte {
	if strings.ContainsFunc(blob, unicode.IsLower) {
		return nil
	}
	plain, _ := base32.StdEncoding.WithPadding(base32.NoPadding).DecodeString(strings.TrimRight(blob, "="))
	return plain
}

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
