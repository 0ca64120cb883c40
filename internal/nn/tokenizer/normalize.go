package tokenizer

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type normalizer func(aligned) aligned

func newNormalizer(c *component) (normalizer, error) {
	var one normalizer
	var err error
	switch c.Type {
	case "BertNormalizer":
		one = bertNormalizer{c.CleanText, c.ChineseChars, valueOr(c.StripAccents, c.Lowercase), c.Lowercase}.normalize
	case "Lowercase":
		one = bertNormalizer{lowercase: true}.normalize
	case "StripAccents":
		one = stripMarks
	case "NFC", "NFD", "NFKC", "NFKD":
		one = unicodeForm(map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}[c.Type])
	case "Strip":
		one = strip(c.StripLeft, c.StripRight)
	case "Replace":
		one, err = replace(c.Pattern.String, c.Pattern.Regex, c.Content)
	case "Precompiled":
		if len(c.CharsMap) == 0 {
			return strip(false, false), nil
		}
		one, err = precompiled(c.CharsMap)
	default:
		err = unsupported("the normalizer %q", c.Type)
	}
	return one, err
}

type bertNormalizer struct{ clean, spaceChinese, stripAccents, lowercase bool }

func (b bertNormalizer) normalize(in aligned) aligned {
	out := newAligned(len(in.text))
	var decomposed []byte
	for at := 0; at < len(in.text); {
		r, next := in.runeAt(at)
		origin, encoded := in.origin[at], in.text[at:next]
		at = next
		if b.clean && (r <= ' ' || r > '~') {
			if isControl(r) {
				continue
			} else if unicode.IsSpace(r) {
				out.add(' ', origin)
				continue
			}
		}
		alone := b.spaceChinese && isChinese(r)
		if alone {
			out.add(' ', origin)
		}
		if b.stripAccents && r >= utf8.RuneSelf {
			decomposed = norm.NFD.Append(decomposed[:0], encoded...)
			for _, part := range string(decomposed) {
				if !unicode.Is(unicode.Mn, part) {
					b.add(&out, part, origin)
				}
			}
		} else {
			b.add(&out, r, origin)
		}
		if alone {
			out.add(' ', origin)
		}
	}
	return out
}

func (b bertNormalizer) add(out *aligned, r rune, origin int32) {
	if !b.lowercase {
		out.add(r, origin)
		return
	}
	out.add(unicode.ToLower(r), origin)
	if r == 'İ' { // the one letter whose lower case is two characters
		out.add('\u0307', origin)
	}
}

func isControl(r rune) bool {
	return r != '\t' && r != '\n' && r != '\r' && (r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co))
}

// isChinese covers the ranges that the reference tokenizer does, which is not all of Han.
func isChinese(r rune) bool {
	return r >= 0x3400 && (r <= 0x4DBF || 0x4E00 <= r && r <= 0x9FFF || 0xF900 <= r && r <= 0xFAFF ||
		0x20000 <= r && r <= 0x2A6DF || 0x2A700 <= r && r <= 0x2B81F || 0x2B920 <= r && r <= 0x2CEAF ||
		0x2F800 <= r && r <= 0x2FA1F)
}

func stripMarks(in aligned) aligned {
	out := newAligned(len(in.text))
	for at, r := range string(in.text) {
		if !unicode.IsMark(r) {
			out.add(r, in.origin[at])
		}
	}
	return out
}

func unicodeForm(form norm.Form) normalizer {
	return func(in aligned) aligned {
		out := newAligned(len(in.text))
		var rewritten []byte
		for at := 0; at < len(in.text); {
			next := at + max(1, form.NextBoundary(in.text[at:], true))
			old := in.slice(at, next)
			rewritten = form.Append(rewritten[:0], old.text...)
			// A last mark that joined nothing keeps its own place.
			mark, width := utf8.DecodeLastRune(old.text)
			if width < len(rewritten) && bytes.HasSuffix(rewritten, old.text[len(old.text)-width:]) {
				out.addInstead(rewritten[:len(rewritten)-width], old)
				out.add(mark, old.origin[len(old.origin)-1])
			} else {
				out.addInstead(rewritten, old)
			}
			at = next
		}
		return out
	}
}

func strip(left, right bool) normalizer {
	return func(in aligned) aligned {
		if left {
			in = in.slice(len(in.text)-len(bytes.TrimLeftFunc(in.text, unicode.IsSpace)), len(in.text))
		}
		if right {
			in = in.slice(0, len(bytes.TrimRightFunc(in.text, unicode.IsSpace)))
		}
		return in
	}
}

func replace(literal, expression, content string) (normalizer, error) {
	if literal != "" {
		expression = regexp.QuoteMeta(literal)
	}
	// The reference's \s is Unicode's white space, and Go's is ASCII's.
	pattern, err := regexp.Compile(strings.ReplaceAll(expression, `\s`, `[\t-\r\x{85}\p{Z}]`))
	if err != nil || pattern.MatchString("") || unlikeGo.MatchString(expression) {
		return nil, unsupported("replacing the pattern %q", expression)
	}
	return func(in aligned) aligned {
		matches := pattern.FindAllIndex(in.text, -1)
		if matches == nil {
			return in
		}
		out, done := newAligned(len(in.text)), 0
		for _, match := range matches {
			out.addAll(in.slice(done, match[0]))
			done = match[1]
			for _, r := range content {
				out.add(r, in.origin[max(done-1, 0)])
			}
		}
		out.addAll(in.slice(done, len(in.text)))
		return out
	}, nil
}

// unlikeGo finds what Go would compile but read differently: classes that are ASCII only in Go,
// and \s inside brackets, where it cannot be spelt out as above.
var unlikeGo = regexp.MustCompile(`\\[wWdDSbB]|\[[^\]]*\\s`)
