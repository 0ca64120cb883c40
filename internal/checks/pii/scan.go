package pii

import (
	"math/bits"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

// entities is a set of the entities that rules find.
type entities uint16

const (
	emailAddress entities = 1 << iota
	phoneNumber
	creditCard
	ibanCode
	ipAddress
	usSSN
	caSIN
	streetAddress
	dateTime

	everyEntity = dateTime<<1 - 1
)

var entityNames = [...]string{
	"EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE", "IP_ADDRESS", "US_SSN", "CA_SIN", "STREET_ADDRESS", "DATE_TIME",
}

// name is that of a set of one.
func (e entities) name() string { return entityNames[bits.TrailingZeros16(uint16(e))] }

var (
	digits   = text.NewByteSet("0-9")
	letters  = text.NewByteSet("a-zA-Z")
	capitals = text.NewByteSet("A-Z")
	alnum    = text.NewByteSet("a-zA-Z0-9")
	blanks   = text.NewByteSet(" \t")
	anchors  = text.NewByteSet("0-9@:")
)

// rules is the finder for everything that has a form or a checksum.
type rules struct{ wanted entities }

func (r rules) Find(_ string, folded text.Folded) []check.Span {
	s := scan{Reader: text.Reader{Text: folded.Text}, wanted: r.wanted}
	s.run()
	for i := range s.found {
		span := &s.found[i]
		span.Start, span.End = folded.Back(span.Start, span.End)
	}
	return s.found
}

func (r rules) Holds(original string, folded text.Folded) []text.Range {
	s := scan{Reader: text.Reader{Text: folded.Text}, wanted: r.wanted, streaming: true}
	s.run()
	holds := make([]text.Range, 0, len(s.found)+1)
	for _, span := range s.found {
		holds = append(holds, folded.Hold(span.Start, span.End, len(original)))
	}
	return append(holds, folded.Hold(s.open, len(s.Text), len(original)))
}

// scan is one reading of a folded text.
type scan struct {
	text.Reader
	wanted entities
	// streaming means that the text is the tail of a stream: what came before it is unknown, and
	// more may follow.
	streaming bool
	found     []check.Span
	// open is the earliest start of something that more text could finish or change.
	open int
}

func (s *scan) run() {
	if s.streaming {
		s.open = s.leadIn(len(s.Text))
	}
	for i := anchors.Next(s.Text, 0); i < len(s.Text); i = anchors.Next(s.Text, i) {
		anchor := i
		switch i++; s.Text[anchor] {
		case '@':
			s.email(anchor)
		case ':':
			s.ipv6(anchor)
		default:
			for i < len(s.Text) && digits[s.Text[i]] {
				i++
			}
			s.number(anchor, i)
		}
		s.noteStarved(anchor)
	}
	if s.wants(dateTime) {
		s.namedDates()
	}
}

// number tries every rule that is anchored at a run of digits, the surest first.
func (s *scan) number(start, end int) {
	if s.wants(ibanCode) && end-start >= 2 && letters[s.At(start-1)] {
		s.iban(start - 2)
	}
	if s.wants(ipAddress) && end-start <= 3 {
		s.ipv4(start)
	}
	if s.wants(creditCard | usSSN | caSIN | phoneNumber) {
		s.identifiers(start)
	}
	if s.wants(streetAddress) && end-start <= 6 && !s.insideNumber(start) {
		s.address(start)
	}
	if s.wants(dateTime) {
		s.date(start)
	}
}

// insideNumber reports whether offset i is in what was last found, and that is no address. A
// stream's tail finds more than the whole text will, so there it does not count.
func (s *scan) insideNumber(i int) bool {
	if s.streaming || len(s.found) == 0 {
		return false
	}
	last := s.found[len(s.found)-1]
	return i < last.End && (last.Label == phoneNumber.name() || last.Label == creditCard.name())
}

func (s *scan) noteStarved(anchor int) {
	if s.Starved && s.streaming {
		s.open = min(s.open, s.leadIn(anchor))
	}
	s.Starved = false
}

// leadIn returns the earliest start of anything whose anchor is at offset i or, unseen, after it.
func (s *scan) leadIn(i int) int {
	start := s.localPartStart(i)
	start = s.SkipBack(start, numberOpeners, 3)
	if s.wants(streetAddress) {
		start = min(start, s.addressLeadIn(i))
	}
	return start
}

func (s *scan) wants(e entities) bool { return s.wanted&e != 0 }

func (s *scan) emit(e entities, start, end int) {
	if s.wants(e) {
		s.found = append(s.found, check.Span{Start: start, End: end, Label: e.name()})
	}
}

// joined reports whether the byte at i ties what is on its two sides into one name or number, as
// in a-1 or 1.5. step points away from the candidate.
func (s *scan) joined(i, step int) bool {
	switch b := s.At(i); b {
	case '-', '_', '/':
		return alnum[s.At(i+step)]
	case '.':
		return digits[s.At(i+step)]
	default:
		return alnum[b]
	}
}

// alone reports whether a range is a token of its own.
func (s *scan) alone(start, end int) bool { return !s.joined(start-1, -1) && !s.joined(end, 1) }

// value returns the number that a short run of digits spells.
func value(number string) int {
	n := 0
	for i := range len(number) {
		n = n*10 + int(number[i]-'0')
	}
	return n
}
