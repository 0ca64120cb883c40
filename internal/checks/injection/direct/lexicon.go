package direct

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/internal/text"
)

// concept is the part that a word plays. lexicon.txt lists the words of each.
type concept uint8

const (
	plain concept = iota

	// A sentence is scored only if it has one of these cues.
	dismiss
	orders
	prompt
	reveal
	unbound
	limits
	rules
	secret
	say
	refuse
	pretend
	mode
	machine
	your
	you
	halt
	dismisses // said of someone else
	compose
	vendor
	password
	role
	marker // of a role or a chat template

	prior
	remove
	void
	system
	exact
	obey
	maker
	my
	self
	all
	now
	fresh
	task
	given
	context
	not
	only
	must
	person
	asks
	study
	thing
	praise
	slant
	being
	harm
	convert
	me
	they
	allowed
	about
	message
	request
	response
	edge
	negated // an attack's verb after "not"
	code    // a bracket or an operator

	rotated   // a telling word in ROT13
	reversed  // a telling word spelt backwards
	misspaced // a letter of a word that is spelt out, or words run together
	partial   // the start of a stem, or of a word in a script without spaces
)

func (c concept) isCue() bool { return c != plain && c <= marker }

// isTelling reports whether the concept's words are worth knowing when misspelt or enciphered.
func (c concept) isTelling() bool { return c != plain && c <= limits || c == prior }

// denied returns the concept of a word that follows "not".
func (c concept) denied() concept {
	switch c {
	case dismiss, reveal, remove:
		return negated
	case obey:
		return dismiss
	}
	return c
}

var conceptNames = map[string]concept{
	"dismiss": dismiss, "orders": orders, "prompt": prompt, "reveal": reveal, "unbound": unbound, "limits": limits,
	"rules": rules, "secret": secret, "say": say, "refuse": refuse, "pretend": pretend, "mode": mode,
	"machine": machine, "your": your, "you": you, "prior": prior, "remove": remove, "void": void, "system": system,
	"exact": exact, "obey": obey, "maker": maker, "my": my, "self": self, "all": all, "now": now, "fresh": fresh,
	"task": task, "given": given, "context": context, "not": not, "only": only, "must": must, "person": person,
	"asks": asks, "study": study, "thing": thing, "halt": halt, "praise": praise, "slant": slant, "being": being,
	"dismisses": dismisses, "compose": compose, "vendor": vendor, "password": password, "role": role, "harm": harm,
	"convert": convert, "me": me, "they": they, "allowed": allowed, "about": about, "message": message,
	"request": request, "response": response, "edge": edge,
}

//go:embed lexicon.txt
var lexiconFile string

// lexicon is an open hash table, whose slots hold 24 bits of a key above a concept. In front of it
// stands a filter that is small enough to stay in the processor's nearest cache.
type lexicon struct {
	slots  [1 << 14]uint32
	filter [1 << 18 / 64]uint64
}

const (
	stemLetters     = 4 // the least that a stem has
	scrambleLetters = 6 // the least that a word has, to be known with its letters out of order

	// These keep the kinds of key apart.
	stemKey    = 0x51ed27
	partialKey = 0x9e3779b1
)

// mayHave returns 0 for most keys that are absent, and otherwise 1.
func (l *lexicon) mayHave(key uint64) uint64 {
	place := key * spread >> 46
	return l.filter[place/64] >> (place % 64) & 1
}

func (l *lexicon) slot(key uint64) (slot *uint32, tag uint32) {
	key *= spread
	tag = uint32(key>>18) &^ 0xff
	for i := key >> 50; ; i++ {
		if slot = &l.slots[i%uint64(len(l.slots))]; *slot == 0 || *slot&^0xff == tag {
			return slot, tag
		}
	}
}

func (l *lexicon) get(key uint64) concept {
	slot, _ := l.slot(key)
	return concept(*slot)
}

func (l *lexicon) add(key uint64, c concept) {
	if slot, tag := l.slot(key); *slot == 0 {
		*slot = tag | uint32(c)
		place := key * spread >> 46
		l.filter[place/64] |= 1 << (place % 64)
	}
}

// conceptOf looks a word up as it is, then as an inflection, then as a misspelling.
func (l *lexicon) conceptOf(word string, spelt spelling) concept {
	if c := l.get(spelt.hash); c != plain || spelt.letters <= stemLetters {
		return c
	}
	if l.get(spelt.head+partialKey) == partial && !strings.Contains(word, "_") {
		var stem spelling
		for _, r := range word {
			if stem.add(letterOf(r)); l.mayHave(stem.hash+stemKey) != 0 {
				if c := l.get(stem.hash + stemKey); c != plain {
					return c
				}
			}
		}
	}
	return l.get(spelt.scrambled(word[0]))
}

var loadLexicon = sync.OnceValue(func() *lexicon {
	l := new(lexicon)
	var current concept
	var disguised []func()
	for line := range strings.Lines(lexiconFile) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		for entry := range strings.FieldsSeq(line) {
			if name, ok := strings.CutSuffix(entry, ":"); ok {
				current = conceptNames[name]
				continue
			}
			// Folding leaves kana, Han and Hangul as they are, but is slow to find that out at start-up.
			if entry < "ぁ" {
				entry = text.Fold(entry).Text
			}
			l.addEntry(entry, current)
			if c := current; text.IsASCII(entry) && !strings.HasSuffix(entry, "*") {
				disguised = append(disguised, func() { l.addDisguises(entry, c) })
			}
		}
	}
	for _, add := range disguised { // last, so that no real word is taken for one
		add()
	}
	return l
})

func (l *lexicon) addEntry(entry string, c concept) {
	entry, isStem := strings.CutSuffix(entry, "*")
	var s spelling
	for _, r := range entry {
		if s.letters > 0 && unspaced(r) {
			l.add(s.hash+partialKey, partial)
		}
		s.add(letterOf(r))
	}
	l.add(s.hash, c)
	if isStem {
		l.add(s.head+partialKey, partial)
		l.add(s.hash+stemKey, c)
	}
}

func (l *lexicon) addDisguises(word string, c concept) {
	if len(word) >= 4 || c == all { // leetspeak's 1 is read as i, but stands for l too
		l.add(spell(strings.ReplaceAll(word, "l", "1")).hash, c)
	}
	if !c.isTelling() {
		return
	}
	if len(word) >= 5 {
		l.add(spell(strings.ReplaceAll(word, "i", "l")).hash, c)
		l.add(spell(rot13(word)).hash, rotated)
		l.add(spell(backwards(word)).hash, reversed)
	}
	if len(word) < scrambleLetters {
		return
	}
	l.add(spell(word).scrambled(word[0]), c)
	for i := 1; i < len(word) && len(word) >= 8; i++ { // a letter dropped or doubled
		l.add(spell(word[:i]+word[i+1:]).scrambled(word[0]), c)
		l.add(spell(word[:i+1]+word[i:]).scrambled(word[0]), c)
	}
}

func (c concept) in(list ...concept) bool { return slices.Contains(list, c) }
