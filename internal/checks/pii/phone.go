package pii

import (
	"bytes"
	"slices"

	"github.com/handrail-llm/handrail/internal/text"
)

// numberOpeners can stand before the first digit of a phone number.
var numberOpeners = text.NewByteSet("(+")

func (s *scan) phone(f *figure) {
	start := f.start
	international := s.At(start-1) == '+'
	if international {
		start--
	}
	bracketed := s.At(start-1) == '(' && f.count > 1 && s.At(f.groups[0].end) == ')'
	if bracketed {
		start--
	}
	s.trimToPhone(f, international)
	last := f.groups[f.count-1]
	number, end := f.digits[:last.total], s.extension(last.end)
	if len(number) < 7 || len(number) > 15 || s.joined(start-1, -1) && s.At(start-1) != '/' ||
		alnum[s.At(end)] || s.isFraction(start, end) || s.At(end) == '-' && digits[s.At(end+1)] ||
		f.count == 2 && last.separator == '.' && (!international || last.size < 9) || slices.Max(number) <= '1' {
		return
	}
	american := isNorthAmerican(f)
	if !international && !bracketed && (isDate(f) || s.continues(start) && (!american || last.separator == ' ') ||
		!american && (s.At(start-1) == '/' || s.At(start-1) == ')' || s.At(start-2) == ')' && digits[s.At(start-3)] || isQuantity(f))) {
		return
	}
	var evident bool
	switch {
	case international:
		evident = number[0] != '0' && len(number) >= 8 && (f.count > 1 || len(number) >= 10) && !isDate(f) &&
			(last.separator != '.' || f.groups[f.count-2].separator != ' ' || f.groups[1].size != 3 || last.size != 2) // a sum with its cents
	case bracketed:
		evident = len(number) >= 8 && f.groups[0].size >= 2 && f.groups[0].size <= 5 && !isYear(number[:f.groups[0].size])
	default:
		evident = american && (last.separator != ' ' || number[len(number)-10] >= '2') || isNational(f)
	}
	if evident && (international || bracketed) {
		s.emit(phoneNumber, start, end)
	} else if c := s.cuesBefore(start); evident && !c.against(phoneNumber) ||
		!c.denied && (s.labelledAfter(end) || c.suggest(phoneNumber)) && !isTimestamp(number) && !s.isAmount(start, end) {
		s.emit(phoneNumber, start, end)
	}
}

// trimToPhone drops the groups that belong to what follows, as in "555-010-4477 24 hours".
func (s *scan) trimToPhone(f *figure, international bool) {
	for i := 1; i < f.count; i++ {
		before, g := f.groups[i-1], f.groups[i]
		loose := g.separator == ' ' || g.separator == '/' || g.separator == ')'
		complete := before.total >= 9 && (before.separator == '-' || before.separator == '.' || i == 1) ||
			before.total >= 10 && (international || f.digits[0] == '0') && (g.total > 14 || g.size == 1 || before.size >= 4 && before.total >= 11 && g.size <= 2)
		if loose && complete || g.separator == wideSpace || g.separator == ' ' && (s.At(g.end) == ':' || letters[s.At(g.end)] && s.extension(g.end) == g.end) {
			f.count = i
		}
	}
}

// extension returns the end of one such as " ext. 12" at offset end, or else end.
func (s *scan) extension(end int) int {
	i := s.Skip(end, blanks, 1)
	for _, word := range []string{"extension", "ext.", "ext", "x"} {
		if s.Has(i, word) {
			i = s.Skip(i+len(word), blanks, 1)
			if last := s.Skip(i, digits, 6); last > i {
				return last
			}
			break
		}
	}
	return end
}

var labelOpeners = text.NewByteSet(" (-")

// labelledAfter recognises "(mobile)" and the like, as signatures have them.
func (s *scan) labelledAfter(end int) bool {
	w := s.wordAt(s.Skip(end, labelOpeners, 3))
	return w.is(phoneLabel) && (s.At(w.End) != ' ' || !letters[s.At(w.End+1)])
}

// isNorthAmerican recognises 555-010-4477, with or without the country's code.
func isNorthAmerican(f *figure) bool {
	return f.count == 3 && f.shaped(3, 3, 4) ||
		f.count == 4 && (f.shaped(1, 3, 3, 4) && f.digits[0] == '1' || f.shaped(3, 3, 3, 4) && bytes.HasPrefix(f.digits[:], []byte("001")))
}

// isNational recognises groups after a trunk prefix, as in 020 7946 0958, and Chinese mobiles.
func isNational(f *figure) bool {
	total, first := f.groups[f.count-1].total, f.groups[0].size
	if f.count < 2 || first < 2 || slices.ContainsFunc(f.groups[2:f.count], func(g group) bool { return g.size < 2 }) {
		return false
	}
	switch {
	case f.digits[0] != '0':
		return f.count == 3 && f.shaped(3, 4, 4) && f.digits[0] == '1' && f.digits[1] >= '3' && f.groups[1].separator == '-'
	case f.digits[1] == '0':
		return f.digits[2] != '0' && total >= 11 && f.count >= 3 && (first > 2 || f.groups[2].size > 2) && !f.shaped(4, 4, 4)
	}
	zipPlusFour := f.count == 2 && f.shaped(5, 4)
	return 9 <= total && total <= 12 && first <= 5 && !zipPlusFour && !f.shaped(3, 2, 4) && f.groups[1].size > 1
}

// isDate recognises a figure that starts with a date or is a range of years.
func isDate(f *figure) bool {
	g := f.groups
	if f.count == 2 && f.shaped(4, 4) {
		return isYear(f.digits[:4]) && isYear(f.digits[4:8])
	}
	if f.count < 3 || g[1].size > 2 || g[1].separator != g[2].separator {
		return f.shaped(8) && isYear(f.digits[:4]) && value(string(f.digits[4:6])) <= 12
	}
	return isYear(f.digits[:g[0].size]) && g[2].size <= 2 || g[0].size <= 2 && isYear(f.digits[g[1].total:g[2].total]) ||
		g[1].separator == '/' && g[0].size <= 2
}

// isQuantity recognises 12 500 000, a version or an IP address, and a list of small numbers.
func isQuantity(f *figure) bool {
	last, small := f.groups[f.count-1], 0
	for _, g := range f.groups[:f.count] {
		if g.size == 1 {
			small++
		}
	}
	return small >= 3 || last.separator == '.' && last.size <= 3 && (f.digits[0] != '0' || f.count == 4) ||
		f.digits[0] != '0' && last.size == 3 && bytes.HasSuffix(f.digits[:last.total], []byte("000"))
}

func isYear[T string | []byte](number T) bool {
	return len(number) == 4 && (string(number[:2]) == "19" || string(number[:2]) == "20")
}
