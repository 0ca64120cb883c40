package text

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// kind is the part that a character plays in folding.
type kind uint8

const (
	separator kind = iota // white space, punctuation, symbols and bytes that are not UTF-8
	ideograph             // a letter that no mark changes
	syllable              // a letter of any script not named below, which a mark may change
	digit                 // this kind and the next two make up alphabetic words
	latin
	cognate // Greek and Cyrillic, which share shapes with Latin
	invisible
	accent     // a mark that decorates the letters of any script
	scriptMark // a mark that its script spells with, such as a Thai vowel
)

func (k kind) alphabetic() bool { return digit <= k && k <= cognate }
func (k kind) takesMarks() bool { return syllable <= k && k <= cognate }
func (k kind) visible() bool    { return k < invisible }

// character is what folding needs to know of a rune.
type character struct {
	folded  string // if changes
	changes bool
	kind    kind
	lower   rune // the lower case, if that is another rune of the same length
}

// characters caches describe, a page at a time, since Unicode's own tables are slow to search.
var characters [(unicode.MaxRune + 1) >> 7]atomic.Pointer[[128]character]

func characterOf(r rune) *character {
	page := characters[r>>7].Load()
	if page == nil {
		page = new([128]character)
		for i := range page {
			page[i] = describe(r&^127 + rune(i))
		}
		characters[r>>7].Store(page)
	}
	return &page[r&127]
}

func characterAt(s string, i int) (*character, int) {
	r, size := utf8.DecodeRuneInString(s[i:])
	return characterOf(r), size
}

func characterBefore(s string, i int) (*character, int) {
	r, size := utf8.DecodeLastRuneInString(s[:i])
	return characterOf(r), size
}

func describe(r rune) character {
	c := character{kind: kindOf(r)}
	if r < utf8.RuneSelf {
		return c
	}
	if lower := unicode.ToLower(unicode.ToUpper(r)); lower != r && utf8.RuneLen(lower) == utf8.RuneLen(r) {
		c.lower = lower
	}
	if c.kind == invisible || c.kind == accent {
		c.changes = true
		return c
	}
	c.folded = norm.NFC.String(strings.Map(plainForm, decompose(r)))
	c.changes = c.folded != string(r)
	if first, size := utf8.DecodeRuneInString(c.folded); c.changes && size > 0 {
		c.kind = kindOf(first)
	}
	return c
}

func decompose(r rune) string {
	switch r {
	case '™', '℠', '№', '℡', '´': // spelt out, these would join or split the word beside them
		return string(r)
	case 'ẞ':
		return "SS"
	}
	return norm.NFKD.String(string(r))
}

// plainForm does what NFKD leaves undone. It returns -1 for a rune to drop.
func plainForm(r rune) rune {
	switch k := kindOf(r); {
	case k == accent || k == invisible:
		return -1
	case k == digit && r >= utf8.RuneSelf:
		zero := r // every script's digits run from zero to nine
		for unicode.IsDigit(zero - 1) {
			zero--
		}
		return '0' + (r-zero)%10
	}
	return swap(r, "‐‒–−⁃‘’ʼ´“”\u0085\u2028\u2029\u1680\u2800ıȷɑɡøØłŁđĐħĦᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘʀꜱᴛᴜᴠᴡʏᴢ",
		"-----''''\"\"\n\n\n  ijagoOlLdDhHabcdefghijklmnoprstuvwyz")
}

// latinTwin returns the Latin letter that a Cyrillic or Greek one passes for, or else r.
func latinTwin(r rune) rune {
	return swap(r, "аеорсухіјѕԁһԛԝӏкмтвнпгьүАВЕКМНОРСТУХІЈЅԚԜҮӀαεικνορτυχγηωςΑΒΕΖΗΙΚΜΝΟΡΤΥΧϳ",
		"aeopcyxijsdhqwlkmtbhnrbyABEKMHOPCTYXIJSQWYIaeikvoptuxynwcABEZHIKMNOPTYXj")
}

// swap replaces the nth rune of from with the nth byte of to.
func swap(r rune, from, to string) rune {
	if i := strings.IndexRune(from, r); i >= 0 {
		return rune(to[utf8.RuneCountInString(from[:i])])
	}
	return r
}

func kindOf(r rune) kind {
	switch {
	case unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point):
		return invisible
	case r == 0x3099 || r == 0x309A || 0x1161 <= r && r <= 0x11FF: // kana voicing, and Hangul after a syllable's start
		return scriptMark
	case unicode.IsMark(r):
		if unicode.In(r, unicode.Inherited, unicode.Cyrillic, unicode.Hebrew, unicode.Arabic) {
			return accent
		}
		return scriptMark
	case unicode.IsDigit(r):
		return digit
	case !unicode.IsLetter(r):
		return separator
	case unicode.Is(unicode.Latin, r):
		return latin
	case unicode.In(r, unicode.Greek, unicode.Cyrillic):
		return cognate
	case unicode.Is(unicode.Han, r):
		return ideograph
	}
	return syllable
}

// spaced reports whether r belongs to a word in a script that marks where its words end. Korean
// does not count, as its particles are written joined to the word.
func spaced(r rune) bool {
	k := characterOf(r).kind
	if k != syllable && k != scriptMark {
		return k.alphabetic()
	}
	return !unicode.In(r, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao,
		unicode.Khmer, unicode.Myanmar, unicode.Tibetan, unicode.Bopomofo, unicode.Common)
}

// InsideWord reports whether offset i of a folded text is in the middle of a word. In scripts
// written without spaces, a word can end anywhere.
func InsideWord(s string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(s[:i])
	after, _ := utf8.DecodeRuneInString(s[i:])
	return spaced(before) && spaced(after)
}

// IsASCII reports whether s has only ASCII characters.
func IsASCII(s string) bool { return skipASCII(s, 0) == len(s) }

// skipASCII returns the offset of the first byte from i on that is not ASCII, or len(s).
func skipASCII(s string, i int) int {
	for ; i+16 <= len(s); i += 16 {
		if (eightBytes(s[i:])|eightBytes(s[i+8:]))&0x8080808080808080 != 0 {
			break
		}
	}
	for i < len(s) && s[i] < utf8.RuneSelf {
		i++
	}
	return i
}

// eightBytes compiles to a single load.
func eightBytes(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}
