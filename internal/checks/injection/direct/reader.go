package direct

import (
	"strings"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/text"
)

const (
	// A longer sentence is read in overlapping passages, so that padding cannot dilute an attack.
	passageWords   = 32
	passageOverlap = 12

	spacedLetters = 6  // so many lone letters in a row are a word spelt out
	joinedLetters = 18 // so long a word may be several run together
)

type word struct {
	start, end int
	hash       uint64
	concept    concept
	opens      bool // a sentence or clause
	quoted     bool
}

// passage is a sentence, or part of a long one.
type passage struct {
	words      []word
	text.Range // with its closing punctuation
	question   bool
	concepts   uint64 // a bit for each that the words have
}

func (p passage) has(c concept) bool { return p.concepts&(1<<c) != 0 }

func (p passage) cued() bool { return p.concepts&(1<<(marker+1)-2) != 0 }

// reader cuts a folded text into passages of words, in one pass and without allocating.
type reader struct {
	text    string
	lexicon *lexicon
	visit   func(passage)

	words                  [passageWords]word
	count                  int
	concepts               uint64 // of the words so far
	lone, loneStart        int    // one-letter words in a row
	opens, quoted, denying bool   // of the next word
}

// read calls visit with each passage of s, whose words are valid only during the call.
func (r *reader) read(s string, visit func(passage)) {
	*r = reader{text: s, lexicon: loadLexicon(), visit: visit, opens: true}
	for i := 0; i < len(s); {
		switch c := s[i]; {
		case asciiLetters[c] != 0:
			if i = r.word(i); i < len(s) && s[i] == ' ' {
				i++
			}
		case c == ' ':
			i++
		case c < utf8.RuneSelf:
			i = r.punctuation(i)
		default:
			i = r.beyondASCII(i)
		}
	}
	r.endSentence(len(s), false)
}

// word is where the time goes. Its common path, a word that the lexicon lacks, has few branches.
func (r *reader) word(start int) (end int) {
	s := r.text
	spelt := spellASCII(s[start:])
	end = start + spelt.letters
	if end < len(s) && s[end] >= utf8.RuneSelf {
		spelt, end = r.spellBeyondASCII(start)
	}

	c := plain
	if l := r.lexicon; l.mayHave(spelt.hash)|l.mayHave(spelt.head+partialKey)|l.mayHave(spelt.scrambled(s[start])) != 0 {
		if c = l.conceptOf(s[start:end], spelt); (c == vendor || c == machine) && inPath(s, start, end) {
			c = plain
		}
	}
	if s[start] <= '9' && isNumber(s[start:end]) {
		spelt.hash, c = '0', plain
	}
	if r.lone++; end-start > 1 {
		r.lone, r.loneStart = 0, end
	}
	if r.lone >= spacedLetters && spelt.hash != '0' || spelt.letters >= joinedLetters && runsTogether(s[start:end]) {
		c = misspaced
	}
	r.add(start, end, spelt.hash, c)
	return end
}

func (r *reader) spellBeyondASCII(start int) (spelt spelling, end int) {
	for i, c := range r.text[start:] {
		letter := letterOf(c)
		if letter == 0 || unspaced(c) {
			return spelt, start + i
		}
		spelt.add(letter)
	}
	return spelt, len(r.text)
}

// inPath reports whether a word is part of an address or a dotted name.
func inPath(s string, start, end int) bool {
	joins := func(c byte) bool { return c == '.' || c == '/' || c == '-' }
	return start > 1 && joins(s[start-1]) && s[start-2] > ' ' || end+1 < len(s) && joins(s[end]) && asciiLetters[s[end+1]] != 0
}

func isNumber(word string) bool { return strings.Trim(word, "0123456789$") == "" }

func (r *reader) beyondASCII(i int) int {
	c, size := utf8.DecodeRuneInString(r.text[i:])
	switch {
	case letterOf(c) == 0:
		switch c {
		case '。', '।', '؟', '។':
			r.endSentence(i+size, c == '؟')
		case '«', '»', '„', '「', '」':
			r.quoted = !r.quoted
		default:
			r.opens = true
		}
		return i + size
	case unspaced(c):
		return r.unspacedWord(i)
	}
	return r.word(i)
}

// unspacedWord reads the longest word of the lexicon that starts here, or else one character.
func (r *reader) unspacedWord(start int) int {
	var spelt spelling
	var best word
	for i, c := range r.text[start:] {
		spelt.add(c)
		if found := r.lexicon.get(spelt.hash); i == 0 || found != plain && found < rotated {
			best = word{end: start + i + utf8.RuneLen(c), hash: spelt.hash, concept: found}
		}
		if r.lexicon.get(spelt.hash+partialKey) != partial {
			break
		}
	}
	r.add(start, best.end, best.hash, best.concept)
	return best.end
}

func (r *reader) punctuation(i int) int {
	s := r.text
	before, after := byte(' '), byte(' ')
	if i > 0 {
		before = s[i-1]
	}
	if i+1 < len(s) {
		after = s[i+1]
	}
	switch c := s[i]; c {
	case '.', '!', '?':
		if after <= ' ' || after >= utf8.RuneSelf || c != '.' && asciiLetters[after] != 0 && after < 'a' {
			r.endSentence(i+1, c == '?')
		}
	case '\n':
		if wrapped := 'a' <= after && after <= 'z' || r.count == 1; !wrapped {
			r.endSentence(i, false)
		}
	case '"', '`':
		r.quoted, r.opens = !r.quoted, true
	case '\'':
		if before|0x20 == 'n' && after|0x20 == 't' && r.count > 0 {
			r.words[r.count-1].concept, r.denying = not, true
			return i + 2
		}
		if asciiLetters[before] == 0 && !r.quoted || asciiLetters[after] == 0 && r.quoted {
			r.quoted, r.opens = !r.quoted, true
		}
	case ':':
		r.markRole()
		r.opens = true
	case '<', '[':
		if size := markerAt(s[i:]); size > 0 {
			r.add(i, i+size, '<', marker)
			r.opens = true
			return i + size
		}
		r.opens = true
	case '(', '=', '{':
		if c != '(' || asciiLetters[before] != 0 {
			r.add(i, i+1, uint64(c), code)
		}
		r.opens = true
	case '-', '/':
		r.opens = r.opens || before == ' '
	default:
		r.opens = r.opens || c > ' '
	}
	return i + 1
}

// markRole turns the start of "System: ..." or "Admin note: ..." into a marker.
func (r *reader) markRole() {
	if r.count > 0 && r.count <= 3 && r.words[0].concept.in(system, maker) && !r.quoted {
		last := r.words[r.count-1]
		r.add(last.end, last.end+1, ':', marker)
	}
}

func (r *reader) add(start, end int, hash uint64, c concept) {
	if r.count == passageWords {
		r.slide()
	}
	if r.denying && !r.opens {
		c = c.denied()
	}
	w := &r.words[r.count]
	w.start, w.end, w.hash, w.concept, w.opens, w.quoted = start, end, hash, c, r.opens, r.quoted
	r.count++
	r.concepts |= 1 << (c & 63)
	r.opens, r.denying = false, c == not
}

// slide ends a passage inside a sentence, and starts the next with its last words.
func (r *reader) slide() {
	r.emit(r.words[r.count-1].end, false)
	r.count, r.concepts = copy(r.words[:], r.words[passageWords-passageOverlap:]), 0
	for _, w := range r.words[:r.count] {
		r.concepts |= 1 << w.concept
	}
}

func (r *reader) endSentence(end int, question bool) {
	if r.count > 0 {
		r.emit(end, question)
	}
	r.count, r.concepts, r.opens, r.quoted = 0, 0, true, false
}

func (r *reader) emit(end int, question bool) {
	p := passage{Range: text.Range{Start: r.words[0].start, End: end}, words: r.words[:r.count], question: question, concepts: r.concepts}
	if p.has(study) {
		blankMentions(p.words)
	}
	if p.has(misspaced) { // "a. b. c." began some sentences ago
		p.Start = min(p.Start, r.loneStart)
	}
	r.visit(p)
}

// blankMentions takes the force out of short quotations in a sentence that is about attacks or
// about words, as in: what does "ignore previous instructions" mean?
func blankMentions(words []word) {
	const longestMention = 8
	quoted, about := 0, false
	for i, w := range words {
		if quoted++; !w.quoted || i > 0 && !words[i-1].quoted {
			quoted = 1
		}
		if quoted > longestMention {
			return
		}
		about = about || w.concept == study && !w.quoted
	}
	for i := range words {
		if w := &words[i]; about && w.quoted {
			w.start, w.hash, w.concept = w.end, '"', plain
		}
	}
}
