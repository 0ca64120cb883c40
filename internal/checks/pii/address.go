package pii

import (
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// longestName is how many words the name of a street or a town may have.
const longestName = 5

// addressCueReach is how far before a street of no known kind a word such as "address" may start.
const addressCueReach = 20

var numberGap = text.NewByteSet(" #")

// address is anchored at the number of a house, a flat or a post box.
func (s *scan) address(start int) {
	if before := s.At(start - 1); s.joined(start-1, -1) || before == '$' || (before == ',' || before == ':') && digits[s.At(start-2)] {
		return
	}
	if end, _ := s.postcode(start); end > 0 && s.namedPostcode(start) {
		s.emit(streetAddress, start, end)
	}
	end := s.houseNumber(start)
	if end == 0 {
		return
	}
	dated := isYear(s.Text[start:end]) && s.wordBefore(max(0, start-1)).is(beforeYear)
	if streetEnd := s.streetAfter(start, end); streetEnd > 0 && !dated {
		last, _ := s.locality(streetEnd)
		s.emit(streetAddress, s.numberBefore(start), last)
	}
	if s.At(start-1) == ' ' || s.At(start-1) == '#' {
		s.streetBefore(start, end)
	}
}

// namedPostcode reports whether the words just before an offset say that a postcode is there.
func (s *scan) namedPostcode(start int) bool {
	const reach = len("postal code is: ")
	isCall := strings.Contains(s.Text[max(0, start-reach):start], "(") // zip("1234")
	return !isCall && s.cuesWithin(start, reach).suggest(postalCode)
}

// houseNumber returns the end of one such as 12, 221B or 3-5, or zero.
func (s *scan) houseNumber(start int) int {
	end := s.Skip(start, digits, 6)
	if end == start {
		return 0
	}
	if b := s.At(end); (b == '-' || b == '/') && digits[s.At(end+1)] {
		end = s.Skip(end+1, digits, 4)
	}
	end = s.Skip(end, letters, 1)
	if b := s.At(end); s.joined(end, 1) || b == '%' || (b == ',' || b == ':') && digits[s.At(end+1)] {
		return 0
	}
	return end
}

// withStop returns the end of a word, with the full stop of an abbreviation or an initial.
func (s *scan) withStop(w word) int {
	if (w.is(shortened) || w.size() == 1) && s.At(w.End) == '.' || s.Has(w.Start, "c/") {
		return w.End + 1
	}
	return w.End
}

// streetAfter returns the end of the street that follows a house number, or zero.
func (s *scan) streetAfter(start, numberEnd int) (end int) {
	i := numberEnd
	if s.At(i) == ',' {
		i++
	}
	yearLike := isYear(s.Text[start:numberEnd])
	proper, typeFirst := true, false // proper: all in capitals so far
	for n := 0; n < longestName && s.At(i) == ' '; n++ {
		if ordinalEnd := s.ordinal(i + 1); ordinalEnd > 0 {
			i = ordinalEnd
			continue
		}
		w := s.wordAt(i + 1)
		switch {
		case w.size() == 0 || w.is(unit|militaryPost) && n > 0, s.Has(w.Start, "drive") && s.wordBefore(i).is(device):
			return end
		case n == 0 && s.opensStreet(w):
			typeFirst = true
		case typeFirst && w.is(particle):
		case w.is(common) || n == 0 && w.is(measure|month) && !w.capital:
			return end
		case typeFirst:
			if !w.capital && (end > 0 || !s.Has(numberEnd+1, "rue ")) {
				return end
			}
			end = w.End
		case n > 0 && w.is(street) && (proper && (w.capital || !yearLike) || n <= 2 && !yearLike),
			(n > 0 || s.Has(w.Start, "broadway")) && w.is(maybeStreet) && proper && w.capital && !yearLike,
			w.capital && proper && !yearLike && s.endsLikeStreet(w),
			end == i && w.is(direction) && w.capital:
			end = w.End
		case n > 0 && w.is(maybeStreet) && n <= 3 && end == 0:
			if last, sure := s.locality(w.End); sure && last > w.End {
				return w.End
			}
			return 0
		case end > 0 && !w.capital, !proper && n >= 2:
			return end
		default:
			proper = proper && w.capital
			// A street of no known kind is shown up by its flat or its postcode.
			if proper && end == 0 && !yearLike && !w.is(month) {
				if _, sure := s.locality(w.End); sure {
					return w.End
				}
			}
		}
		if i = s.withStop(w); end == w.End && i > end {
			if next := s.wordAt(i + 1); s.At(i) != ' ' || !next.is(direction|streetFirst) && (n > 1 || !next.isName() || !w.is(streetFirst)) {
				return end
			}
		}
	}
	return end
}

// opensStreet reports whether a word is a kind of street that comes before the name.
func (s *scan) opensStreet(w word) bool {
	switch {
	case !w.is(streetFirst):
		return false
	case w.size() == 1: // otherwise an initial
		return s.Has(w.End, "/ ")
	case w.size() == 2:
		return s.withStop(w) > w.End
	}
	return w.capital || !w.is(english)
}

// ordinal returns the end of one such as 42nd, or zero.
func (s *scan) ordinal(i int) int {
	end := s.Skip(i, digits, 3)
	if end > i && (s.Has(end, "st") || s.Has(end, "nd") || s.Has(end, "rd") || s.Has(end, "th")) && !alnum[s.At(end+2)] {
		return end + 2
	}
	return 0
}

// namesBefore returns the words before offset i that could name a street, the nearest first.
func (s *scan) namesBefore(i int, words *[longestName]word) []word {
	n := 0
	for ; n < len(words); n++ {
		end := s.SkipBack(i, numberGap, 2)
		if n == 0 && s.At(end-1) == ',' {
			end--
		}
		stop := s.At(end-1) == '.' || s.Has(end-2, "c/")
		if stop {
			end--
		}
		w := s.wordBefore(end)
		isField := stop && w.End+1 == i && w.size() > 1 // os.Stdout
		if isField || stop && !w.is(shortened) && w.size() != 1 || !w.isName() && !w.is(streetFirst|streetLast|particle|unit|postBox) && !s.endsLikeStreet(w) {
			break
		}
		words[n], i = w, w.Start
	}
	for n > 0 && words[n-1].is(particle) && !words[n-1].capital {
		n--
	}
	return words[:n]
}

// addressLeadIn returns the earliest start of an address whose number is at offset i or later.
func (s *scan) addressLeadIn(i int) int {
	var buffer [longestName]word
	start := i
	// The last word may be unfinished, so try without it too.
	for _, end := range []int{i, s.SkipBack(s.localPartStart(i), numberOpeners, 3)} {
		if words := s.namesBefore(end, &buffer); len(words) > 0 {
			start = min(start, words[len(words)-1].Start)
		}
	}
	return s.numberBefore(start)
}

// numberBefore takes in a number that stands just before a street's name.
func (s *scan) numberBefore(start int) int {
	if number := s.SkipBack(start-1, digits, 6); s.At(start-1) == ' ' && number < start-1 && !s.joined(number-1, -1) && !isYear(s.Text[number:start-1]) {
		return number
	}
	return start
}

// streetBefore finds the forms in which the number comes last.
func (s *scan) streetBefore(numberStart, numberEnd int) {
	var buffer [longestName]word
	words := s.namesBefore(numberStart, &buffer)
	if len(words) == 0 || s.wordAt(s.Skip(numberEnd, blanks, 1)).is(measure) {
		return
	}
	start, sure := s.streetStart(words)
	afterComma := s.At(words[0].End) == ','
	if start < 0 || afterComma && (!sure || words[0].is(unit|postBox)) {
		return
	}
	end := numberEnd
	if words[0].is(unit) { // Flat 4, 12 High Street
		house := s.Skip(end, partGap, 2)
		if houseEnd := s.houseNumber(house); houseEnd > 0 {
			if streetEnd := s.streetAfter(house, houseEnd); streetEnd > 0 {
				end, sure = streetEnd, true
			}
		}
	}
	end, confirmed := s.locality(end)
	first := s.numberBefore(start)
	if !confirmed && !sure {
		sure = !words[0].is(unit) && s.cuesWithin(first, addressCueReach).suggest(streetAddress)
	}
	if confirmed || sure && (!isYear(s.Text[numberStart:numberEnd]) || words[0].is(postBox)) {
		s.emit(streetAddress, first, end)
	}
}

// streetStart returns where the name that ends with the words starts, or -1, and whether the name
// alone shows it to be an address.
func (s *scan) streetStart(words []word) (start int, sure bool) {
	last := words[0]
	switch {
	case last.is(postBox):
		for _, lead := range []string{"p.o. ", "p. o. ", "p.o.", "p.o ", "po ", "post office ", "gpo "} {
			if start := last.Start - len(lead); start >= words[len(words)-1].Start && s.Has(start, lead) && s.Edge(start) {
				return start, true
			}
		}
		return last.Start, !last.is(unit) && last.capital
	case last.is(unit):
		return last.Start, last.is(dwelling) && (last.is(shortened) || last.capital && (len(words) == 1 || !words[1].capital))
	case len(words) > 1 && words[1].is(militaryPost) && last.size() == 2:
		return words[1].Start, true
	case last.is(month | weekday | versionLabel):
		return -1, false
	}
	start = -1
	for i, w := range words {
		if i > 0 && last.capital && s.opensStreet(w) {
			return w.Start, true
		}
		if w.capital && (i == 0 && !w.is(streetLast) || i > 0 && i <= 2 && (start == words[i-1].Start || words[i-1].is(particle|streetLast))) {
			start = w.Start
		}
	}
	switch {
	case s.endsLikeStreet(last):
		return last.Start, true
	case last.is(streetLast | street):
		return start, last.is(streetLast) && !last.is(english)
	}
	return start, false
}
