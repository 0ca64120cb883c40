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
	negated // an attack's verb after "not"
	code    // a bracket or an operator

	rotated  // a telling word in ROT13
	reversed // a telling word spelt backwards
	partial  // the start of a stem, or of a word in a script without spaces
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
}

//go:embed lexicon.txt
var lexiconFile string

// lexicon is an open hash table, mostly empty so that a miss takes one probe. A slot holds 24
// bits of its key above a concept.
type lexicon [1 << 15]uint32

const (
	stemLetters     = 4 // the least that a stem has
	scrambleLetters = 6 // the least that a word has, to be known with its letters out of order

	// These keep the kinds of key apart.
	stemKey     = 0x51ed27
	scrambleKey = 0x2545f491
	partialKey  = 0x9e3779b1
)

func (l *lexicon) slot(key uint64) (slot *uint32, tag uint32) {
	key *= spread
	tag = uint32(key>>17) &^ 0xff
	for i := key >> 49; ; i++ {
		if slot = &l[i%uint64(len(l))]; *slot == 0 || *slot&^0xff == tag {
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
	}
}

// stem returns the concept of a stem that the word starts with.
func (l *lexicon) stem(word string) concept {
	var s spelling
	for _, r := range word {
		if s.add(letterOf(r)); s.letters >= stemLetters {
			if c := l.get(s.hash + stemKey); c != plain {
				return c
			}
		}
	}
	return plain
}

var loadLexicon = sync.OnceValue(func() *lexicon {
	l := new(lexicon)
	var current concept
	var disguised []func()
	for line := range strings.Lines(text.Fold(lexiconFile).Text) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		for entry := range strings.FieldsSeq(line) {
			if name, ok := strings.CutSuffix(entry, ":"); ok {
				current = conceptNames[name]
				continue
			}
			l.addEntry(entry, current)
			if c := current; c.isTelling() && text.IsASCII(entry) && !strings.HasSuffix(entry, "*") {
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
	if len(word) >= 5 {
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
