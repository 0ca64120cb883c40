package pii

import (
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/internal/text"
)

var calendarWords = sync.OnceValue(func() *text.Words {
	return text.NewWords(strings.Fields(monthNames+" "+weekdayNames), false)
})

// namedDates finds those that start with the name of a month or a day.
func (s *scan) namedDates() {
	for m := range calendarWords().All(s.Text) {
		if alnum[s.At(m.Start-1)] {
			continue
		}
		if w := s.wordAt(m.Start); w.End == m.End {
			end := s.dayAndYear(w)
			// Alone, May and April may be people, and march a verb.
			if end > w.End && (w.capital || !s.Has(w.Start, "ma")) || w.is(weekday) {
				s.emit(dateTime, w.Start, s.withTime(end))
			}
		}
		s.noteStarved(m.Start)
	}
}

// dayAndYear returns the end of what follows a month's name, as in "March 3rd, 2021".
func (s *scan) dayAndYear(name word) int {
	end, i := name.End, s.withStop(name)
	if !name.is(month) {
		return end
	}
	if day := s.day(i + 1); s.At(i) == ' ' && day > 0 && !s.joined(day, 1) && (s.At(day) != ':' || !digits[s.At(day+1)]) {
		end, i = day, day
	}
	if s.At(i) == ',' {
		i++
	}
	if s.At(i) == ' ' {
		return max(end, s.year(i+1))
	}
	return end
}

// day returns the end of a day of the month, such as 3 or 21st, or zero.
func (s *scan) day(i int) int {
	end := s.Skip(i, digits, 3)
	if n := value(s.Text[min(i, len(s.Text)):min(end, len(s.Text))]); n < 1 || n > 31 || end-i > 2 {
		return 0
	}
	return max(end, s.ordinal(i))
}

// year returns the end of one from 1000 to 2099, or zero.
func (s *scan) year(i int) int {
	if end := s.Skip(i, digits, 5); end-i == 4 && (s.Text[i] == '1' || s.Has(i, "20")) {
		return end
	}
	return 0
}

// date finds those that start with a digit.
func (s *scan) date(start int) {
	if alnum[s.At(start-1)] || s.At(start-1) == '.' && digits[s.At(start-2)] {
		return
	}
	if end := max(s.numericDate(start), s.dayFirst(start)); end > 0 {
		s.emit(dateTime, start, s.withTime(end))
	} else if end := s.clock(start); end > 0 && s.At(start-1) != ':' {
		s.emit(dateTime, start, end)
	} else if end := s.year(start); end > 0 && isYear(s.Text[start:end]) && s.alone(start, end) && !s.continues(start) &&
		!s.isAmount(start, end) && !s.cuesBefore(start).denied {
		s.emit(dateTime, start, end)
	}
}

// numericDate returns the end of one such as 2021-03-04 or 4/3/21, or zero.
func (s *scan) numericDate(start int) int {
	var f figure
	s.readFigure(&f, start)
	g := f.groups
	if f.count < 3 || g[1].separator != g[2].separator || strings.IndexByte("-/.", g[1].separator) < 0 || g[1].size > 2 || g[3].separator == '.' {
		return 0
	}
	part := func(i int) int { return value(string(f.digits[g[i].total-g[i].size : g[i].total])) }
	a, b := part(0), part(1)
	if s.year(start) > 0 && g[2].size <= 2 {
		a = part(2)
	} else if shortYear := g[2].size == 2 && (g[1].separator == '/' || f.shaped(2, 2)); g[0].size > 2 || !shortYear && s.year(g[1].end+1) == 0 || s.joined(start-1, -1) {
		return 0
	}
	if min(a, b) < 1 || min(a, b) > 12 || max(a, b) > 31 {
		return 0
	}
	return g[2].end
}

// dayFirst returns the end of one such as "3rd of March 2021" or 03-Mar-2021, or zero.
func (s *scan) dayFirst(start int) int {
	i := s.day(start)
	if i == 0 || s.At(i) != ' ' && s.At(i) != '-' && s.At(i) != '/' {
		return 0
	}
	separator := s.At(i)
	if s.Has(i, " of ") {
		i += len(" of")
	}
	name := s.word(i+1, s.skipLetters(i+1))
	if !name.is(month) {
		return 0
	}
	if i = s.withStop(name); s.At(i) == ',' {
		i++
	}
	if year := s.year(i + 1); s.At(i) == separator && year > 0 {
		return year
	}
	if !name.capital && s.Has(name.Start, "may") {
		return 0
	}
	return name.End
}

// withTime takes in the time that follows a date.
func (s *scan) withTime(end int) int {
	for _, link := range []string{"t", " at ", " ", ", "} {
		if s.Has(end, link) {
			if clock := s.clock(end + len(link)); clock > 0 {
				return clock
			}
		}
	}
	return end
}

// clock returns the end of a time such as 9pm, 09:30 or 09:30:15.2+01:00, or zero.
func (s *scan) clock(start int) int {
	end, parts := s.Skip(start, digits, 3), 1
	if end == start || value(s.Text[start:end]) > 24 {
		return 0
	}
	for ; parts < 3 && s.At(end) == ':' && s.Skip(end+1, digits, 3) == end+3 && s.At(end+1) < '6'; parts++ {
		end += 3
	}
	if parts == 3 {
		if s.At(end) == '.' && digits[s.At(end+1)] {
			end = s.Skip(end+1, digits, 9)
		}
		if b := s.At(end); b == 'Z' {
			end++
		} else if (b == '+' || b == '-') && s.Skip(end+1, digits, 2) == end+3 && s.At(end+3) == ':' {
			end = s.Skip(end+4, digits, 2)
		}
	}
	for _, half := range []string{"am", "pm", "a.m.", "p.m."} {
		if i := s.Skip(end, blanks, 1); s.Has(i, half) && !alnum[s.At(i+len(half))] {
			return i + len(half)
		}
	}
	if parts == 1 || alnum[s.At(end)] {
		return 0
	}
	return end
}
