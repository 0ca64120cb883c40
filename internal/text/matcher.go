package text

// Matcher finds words and regular expressions through disguises, at their places in the original
// text. It is what a user's own lists of either are given to.
type Matcher struct {
	// Words may be nil. If WholeWords is set, they match only as whole words.
	Words      *Words
	WholeWords bool
	Regexes    []*Regex
}

// MatcherOverlap is how many bytes before a piece of a stream a [Matcher] needs to see.
const MatcherOverlap = 8

// Find calls found with each match in s. Matches may overlap or repeat. folded is Fold(s).
func (m *Matcher) Find(s string, folded Folded, found func(Range)) {
	if m.Words != nil {
		for match := range m.Words.All(folded.Text) {
			if !m.WholeWords || !InsideWord(folded.Text, match.Start) && !InsideWord(folded.Text, match.End) {
				start, end := folded.Back(match.Start, match.End)
				found(Range{start, end})
			}
		}
	}
	m.eachView(s, folded, func(re *Regex, view Folded) {
		re.Find(view.Text, func(r Range) {
			start, end := view.Back(r.Start, r.End)
			found(Range{start, end})
		})
	})
}

// Holds returns the ranges that [Settle] must not cut. folded is Fold(s).
func (m *Matcher) Holds(s string, folded Folded) []Range {
	var holds []Range
	if m.Words != nil {
		for match := range m.Words.All(folded.Text) {
			holds = append(holds, folded.Hold(match.Start, match.End, len(s)))
		}
		holds = append(holds, folded.Hold(m.Words.Pending(folded.Text), len(folded.Text), len(s)))
	}
	m.eachView(s, folded, func(re *Regex, view Folded) {
		re.Holds(view.Text, func(r Range) { holds = append(holds, view.Hold(r.Start, r.End, len(s))) })
	})
	return holds
}

// eachView pairs each expression with the texts that it reads. One may be written for what
// folding takes away, so it reads the original too.
func (m *Matcher) eachView(s string, folded Folded, read func(*Regex, Folded)) {
	var accented *Folded
	for _, re := range m.Regexes {
		read(re, folded)
		if len(folded.Shifts) == 0 {
			continue
		}
		read(re, Folded{Text: s})
		if re.accented {
			if accented == nil {
				accented = new(foldKeepingAccents(s))
			}
			read(re, *accented)
		}
	}
}
