package pii

import (
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

var (
	partGap = text.NewByteSet(" ,\t\r\n")
	// margin is what starts a line that is quoted, in a comment, or in a list (? for a lost bullet).
	margin = text.NewByteSet(" \t>#/*|?-")
)

// trail is the state of a reading of what follows a street.
type trail struct {
	at  int // how far it has read
	end int // how far that surely belongs to the address
	// sure means that what was read follows nothing but a street.
	sure bool
	// The town, region and country read since the street, a flat or the postcode:
	names    int
	lastName word
	apart    bool // a comma or a line break came before them
	tied     bool // they count even if no postcode follows
	casual   bool // one had no capital

	afterUnit, coded bool
}

// locality reads the flat, town, region and postcode that follow a street. It returns their end,
// and whether they are such that the street must be one.
func (s *scan) locality(street int) (end int, sure bool) {
	t := trail{at: street, end: street, tied: true}
	if s.At(street) == '.' && s.wordBefore(street).is(shortened) && (s.At(street+1) == ',' || s.At(street+1) == '\n' || s.wordAt(street+2).is(unit)) {
		t.at++
	}
	for range 12 {
		next, comma, breaks := s.gap(t.at)
		if next == t.at || breaks > 1 && !comma {
			break
		}
		t.apart = t.apart || t.names == 0 && (comma || breaks > 0)
		if !s.trailUnit(&t, next) && !s.trailPostcode(&t, next) && !s.trailName(&t, next, comma, breaks > 0) {
			break
		}
	}
	return t.end, t.sure
}

func (s *scan) trailUnit(t *trail, i int) bool {
	end := s.unitAt(i)
	if end == 0 || t.coded {
		return false
	}
	*t = trail{at: end, end: end, tied: true, afterUnit: true, sure: t.sure || t.names == 0 && s.wordAt(i).is(dwelling|postBox)}
	return true
}

func (s *scan) trailPostcode(t *trail, i int) bool {
	end, distinct := s.postcode(i)
	if end == 0 || t.coded {
		return false
	}
	town, long := s.wordAt(s.Skip(end, blanks, 1)), end-i >= 5
	state := s.isState(t.lastName)
	switch {
	case town.is(measure), t.casual && !long,
		isYear(s.Text[i:end]) && !state && (t.names > 0 || !town.isName()),
		t.names == 0 && !distinct && !town.isName() && s.At(end) == ' ':
		return false
	}
	sure := distinct && (t.names > 0 || town.isName()) ||
		long && !t.casual && (state || t.apart && (t.names > 1 || t.names == 0 && town.isName()))
	*t = trail{at: end, end: end, coded: true, tied: t.names == 0 || s.At(end) == ',', sure: t.sure || sure}
	return true
}

func (s *scan) trailName(t *trail, i int, comma, lineBreak bool) bool {
	if region := s.Skip(i, digits, 3); region > i { // some countries number them
		t.at, t.tied = region, false
		return t.names > 0 && comma && !t.coded
	}
	w := s.wordAt(i)
	state := t.names > 0 && s.isState(w) // OR, IN and ME are words too
	if w.size() == 0 || w.is(common|month|weekday|versionLabel) && !state || s.At(w.End) == ':' || s.At(w.End) == '@' {
		return false
	}
	if !w.capital && (!w.is(particle) || t.names == 0) {
		if t.coded || !t.apart || t.names >= longestName || t.casual && !comma && !lineBreak && t.names > 1 {
			return false
		}
		t.casual = true
	}
	t.tied = t.tied && !lineBreak && !t.casual && t.names < longestName && (comma || t.names > 0 || t.coded || t.afterUnit)
	t.at, t.lastName, t.names = w.End, w, t.names+1
	if w.is(shortened) {
		t.at = s.withStop(w)
	}
	if t.tied && w.capital {
		t.end = w.End
	}
	return true
}

func (s *scan) isState(w word) bool { return w.size() == 2 && w.capital && capitals[s.Text[w.End-1]] }

// gap skips what stands between two parts of an address.
func (s *scan) gap(i int) (next int, comma bool, breaks int) {
	for limit := i + 16; i < limit && partGap[s.At(i)]; i++ {
		comma = comma || s.Text[i] == ','
		if s.Text[i] == '\n' {
			breaks++
			i = s.Skip(i+1, margin, 16) - 1
		}
	}
	return i, comma, breaks
}

// unitAt returns the end of one such as "Apt. 4B", "#12" or "3rd floor", or zero.
func (s *scan) unitAt(i int) int {
	if end := s.ordinal(i); end > 0 && s.Has(end, " floor") {
		return end + len(" floor")
	}
	if w := s.wordAt(i); w.is(unit) {
		i = s.withStop(w)
	} else if s.At(i) != '#' {
		return 0
	}
	i = s.Skip(i, numberGap, 2)
	number := s.Skip(i, capitals, 1)
	if number > i && !alnum[s.At(number)] && s.Text[i] != 'I' {
		return number
	}
	return s.houseNumber(number)
}

// postcodeForms are written with 9 for a digit and A for a capital, longer forms first.
var postcodeForms = []string{
	"99999-9999", "99999-999", "9999-999", "999-9999", "99-999", "9999 AA", "9999AA", "A9A 9A9", "A9A9A9",
	"AA99 9AA", "AA9A 9AA", "AA9 9AA", "A99 9AA", "A9A 9AA", "A9 9AA", "A-9999", "A-99999", "AA-9999", "999 99", "999999", "99999", "9999",
}

var postcodeBytes = text.NewByteSet("A-Z0-9 -")

// postcode returns the end of one, or zero, and whether its form is found in little else.
func (s *scan) postcode(start int) (end int, distinct bool) {
	// Every form has a digit within its first four characters, and is no shorter.
	if first := s.Skip(start, postcodeBytes, 4); first < start+4 || !strings.ContainsAny(s.Text[start:first], "0123456789") {
		return 0, false
	}
forms:
	for _, form := range postcodeForms {
		distinct = form == "99999-9999"
		for i := range len(form) {
			switch b := s.At(start + i); {
			case form[i] == '9' && digits[b]:
			case form[i] == 'A' && capitals[b]:
				distinct = true
			case form[i] != b:
				continue forms
			}
		}
		if end = start + len(form); !s.joined(end, 1) {
			return end, distinct
		}
	}
	return 0, false
}
