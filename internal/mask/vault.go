// Package mask swaps values for placeholders on the way to a model, and back in its answer.
//
// Nothing is stored. A placeholder comes from a keyed hash of its value, so it is the same on
// every turn and replica, and a [Vault] knows only the values of the request that it serves.
package mask

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
)

const (
	shortestDigest = 4 // hexadecimal digits; more are added when two values of a request collide
	longestLabel   = 48
	longestName    = longestLabel + 1 + 2*sha256.Size
)

// Vault holds the values masked in one request. Finding and restoring do not change it.
type Vault struct {
	key     []byte
	byValue map[string]*entry
	byName  map[string]*entry
	// lengths lists, longest first, the lengths of the values that start with each byte.
	lengths     map[byte][]int
	starts      [4]uint64
	own, others int
	// logins is set if any entry has hosts.
	logins bool
}

type entry struct {
	value, name string
	own         bool
	// hosts are those whose URLs had the value as their password.
	hosts []string
}

// NewVault returns an empty vault.
func NewVault(key []byte) Vault { return Vault{key: key} }

// Empty reports whether nothing has been masked.
func (v *Vault) Empty() bool { return len(v.byValue) == 0 }

// Holds reports whether any value is the user's own or, if own is false, anyone else's.
func (v *Vault) Holds(own bool) bool { return own && v.own > 0 || !own && v.others > 0 }

// Mask returns the placeholder for a value, such as <EMAIL_ADDRESS_7f3a>. A value is the user's
// own from the first time that it is masked as such.
func (v *Vault) Mask(label, value string, own bool) string {
	e := v.byValue[value]
	if e == nil {
		e = v.add(label, value)
	}
	if own && !e.own {
		e.own = true
		v.own++
		v.others--
	}
	return "<" + e.name + ">"
}

// NoteLogin takes the text after a value that has just been masked. If the value was a URL's
// password, it may be restored as the password of that same host, which has it already.
func (v *Vault) NoteLogin(placeholder, rest string) {
	const mostHosts = 16
	host := hostAfter(rest)
	if e := v.byName[strings.Trim(placeholder, "<>")]; host != "" && e != nil && len(e.hosts) < mostHosts && !slices.Contains(e.hosts, host) {
		e.hosts, v.logins = append(e.hosts, host), true
	}
}

func (v *Vault) add(label, value string) *entry {
	if v.byValue == nil {
		v.byValue, v.byName, v.lengths = map[string]*entry{}, map[string]*entry{}, map[byte][]int{}
	}
	hash := hmac.New(sha256.New, v.key)
	hash.Write([]byte(value))
	full := Label(label) + "_" + hex.EncodeToString(hash.Sum(nil))
	size := len(full) - 2*sha256.Size + shortestDigest
	for v.byName[full[:size]] != nil {
		size++
	}
	e := &entry{value: value, name: full[:size]}
	v.byValue[value], v.byName[e.name] = e, e
	v.others++

	first := value[0]
	v.starts[first/64] |= 1 << (first % 64)
	if at, known := slices.BinarySearchFunc(v.lengths[first], len(value), func(a, b int) int { return b - a }); !known {
		v.lengths[first] = slices.Insert(v.lengths[first], at, len(value))
	}
	return e
}

// Find returns where values that are already masked stand in s, other than inside a longer word.
func (v *Vault) Find(s string) []check.Span { return v.find(s, insideWord) }

// FindAnywhere is [Vault.Find] for text in which values were restored, and so may touch a word.
func (v *Vault) FindAnywhere(s string) []check.Span {
	return v.find(s, func(s string, at int) bool { return insideWord(s, at) && isLetter(s[at]) && isLetter(s[at-1]) })
}

func (v *Vault) find(s string, insideWord func(string, int) bool) (spans []check.Span) {
	if v.Empty() {
		return nil
	}
	for i := 0; i < len(s); i++ {
		if v.starts[s[i]/64]&(1<<(s[i]%64)) == 0 || insideWord(s, i) {
			continue
		}
		for _, length := range v.lengths[s[i]] {
			if end := i + length; end <= len(s) && !insideWord(s, end) && v.byValue[s[i:end]] != nil {
				spans = append(spans, check.Span{Start: i, End: end})
				i = end - 1
				break
			}
		}
	}
	return spans
}

func insideWord(s string, at int) bool {
	return at > 0 && at < len(s) && isWordByte(s[at-1]) && isWordByte(s[at])
}

func isWordByte(b byte) bool {
	return b == '_' || '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z'
}

// Label turns a span's label into the upper-case word that stands for it in text.
func Label(label string) string {
	label = strings.Trim(strings.Map(func(r rune) rune {
		if r < 0x80 && isWordByte(byte(r)) {
			return r
		}
		return '_'
	}, strings.ToUpper(label)), "_")
	if label = strings.TrimLeft(label[:min(len(label), longestLabel)], "_0123456789"); label == "" {
		return "REDACTED"
	}
	return label
}
