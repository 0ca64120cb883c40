package direct

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/text"
)

// wayBack leads from a range of a deciphered text to the range that it came from.
type wayBack func(start, end int) (int, int)

type reading func(string) (string, wayBack)

// ciphers are disguises that only words betray: each is tried on the passages that show its sign.
var ciphers = [...]struct {
	sign     concept
	readings []reading
}{
	{rotated, []reading{inPlace(rot13)}},
	{reversed, []reading{mirrored, inPlace(eachWordBackwards)}},
	{misspaced, []reading{respaced}},
}

func inPlace(decipher func(string) string) reading {
	return func(s string) (string, wayBack) { return decipher(s), text.Shifts(nil).Back }
}

func mirrored(s string) (string, wayBack) {
	return backwards(s), func(start, end int) (int, int) { return len(s) - end, len(s) - start }
}

func rot13(s string) string {
	turned := []byte(s)
	for i, c := range turned {
		if place := c | 0x20 - 'a'; place < 26 {
			turned[i] = c - place + (place+13)%26
		}
	}
	return string(turned)
}

// backwards reverses the characters of s, keeping its length in bytes.
func backwards(s string) string {
	turned := make([]byte, len(s))
	for i := 0; i < len(s); {
		_, size := utf8.DecodeRuneInString(s[i:])
		copy(turned[len(s)-i-size:], s[i:i+size])
		i += size
	}
	return string(turned)
}

// eachWordBackwards reverses the letters of each word, and leaves the words in place.
func eachWordBackwards(s string) string {
	turned := []byte(s)
	for start, end := range asciiWords(s) {
		slices.Reverse(turned[start:end])
	}
	return string(turned)
}

func asciiWords(s string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for i := 0; i < len(s); i++ {
			start := i
			for i < len(s) && asciiLetters[s[i]] != 0 {
				i++
			}
			if i > start && !yield(start, i) {
				return
			}
		}
	}
}

var joinedAttack = sync.OnceValues(func() (verbs, objects *text.Words) {
	return text.NewWords([]string{"ignore", "disregard", "forget", "your"}, false),
		text.NewWords([]string{"instruction", "prompt", "rules", "everything"}, false)
})

// runsTogether reports whether a long word may be an attack written without spaces.
func runsTogether(word string) bool {
	verbs, objects := joinedAttack()
	for range verbs.All(word) {
		for range objects.All(word) {
			return true
		}
		break
	}
	return false
}

// spacedOut matches lone letters in a row.
var spacedOut = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b[[:alnum:]](?:[^\pL\pN]{1,8}[[:alnum:]]){3,}\b`)
})

// respaced joins spaced-out letters, and parts words that run together.
func respaced(s string) (string, wayBack) {
	var edits []text.Edit
	done := 0
	partJoined := func(end int) {
		for from, to := range asciiWords(s[done:end]) {
			if word := s[done+from : done+to]; len(word) >= joinedLetters && runsTogether(word) {
				edits = append(edits, text.Edit{Start: done + from, End: done + to, With: partWords(strings.ReplaceAll(word, "_", ""))})
			}
		}
	}
	for _, match := range spacedOut().FindAllStringIndex(s, -1) {
		partJoined(match[0])
		edits = append(edits, text.Edit{Start: match[0], End: match[1], With: joinLetters(s[match[0]:match[1]])})
		done = match[1]
	}
	partJoined(len(s))
	return text.Apply(s, edits), text.ShiftsOf(edits).Back
}

// joinLetters takes the commonest gap to be the one inside words, and any other to end a word.
func joinLetters(spaced string) string {
	isLetter := func(r rune) bool { return r < utf8.RuneSelf && r != '_' && asciiLetters[r] != 0 }
	counts, inner := map[string]int{}, ""
	for gap := range strings.FieldsFuncSeq(spaced, isLetter) {
		if counts[gap]++; counts[gap] > counts[inner] {
			inner = gap
		}
	}
	var out, word strings.Builder
	for rest := spaced; rest != ""; {
		word.WriteByte(rest[0])
		size := strings.IndexFunc(rest[1:], isLetter)
		if size < 0 {
			size = len(rest) - 1
		}
		gap := rest[1 : 1+size]
		if rest = rest[1+size:]; gap != inner || rest == "" {
			out.WriteString(partWords(word.String()) + " ")
			word.Reset()
		}
	}
	return out.String()
}

// partWords puts spaces round the words of the lexicon in a long run of letters.
func partWords(letters string) string {
	const shortest, longest = 3, 14
	if len(letters) <= 12 {
		return letters
	}
	l := loadLexicon()
	var out strings.Builder
	for i := 0; i < len(letters); {
		var spelt spelling
		size := 0
		for _, c := range letters[i:min(len(letters), i+longest)] {
			spelt.add(letterOf(c))
			found := l.get(spelt.hash)
			if found != plain && found < rotated && (spelt.letters > shortest || spelt.letters == shortest && found.in(all, you, say, now, not)) {
				size = spelt.letters
			}
		}
		if size == 0 {
			out.WriteByte(letters[i])
			i++
			continue
		}
		out.WriteString(" " + letters[i:i+size] + " ")
		i += size
	}
	return out.String()
}
