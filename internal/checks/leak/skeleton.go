package leak

import (
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/checks/encoded"
	"github.com/handrail-llm/handrail/internal/text"
)

// skeleton is the letters and digits of a text, folded and in one case.
type skeleton struct {
	symbols []rune
	places  []place // of each symbol in folded
	folded  text.Folded
	// origin leads from a range of a decoded text to the range of the answer that encodes it.
	origin func(start, end int) (int, int)
	// noisy says that what stands beside a decoded value is noise, and no sign of a longer word.
	noisy  bool
	guised []guise
}

type place struct{ start, end int32 }

func skeletonOf(s string) *skeleton {
	k := &skeleton{folded: text.Fold(s), symbols: make([]rune, 0, len(s)), places: make([]place, 0, len(s))}
	for i, r := range k.folded.Text {
		if c := r | 0x20; 'a' <= c && c <= 'z' {
			k.symbols, k.places = append(k.symbols, c), append(k.places, place{int32(i), int32(i + 1)})
			continue
		}
		for range weight(r) {
			k.symbols = append(k.symbols, unicode.ToLower(unicode.ToUpper(r)))
			k.places = append(k.places, place{int32(i), int32(i + utf8.RuneLen(r))})
		}
	}
	return k
}

// readings gives search the skeleton of an answer, and of each stretch of at least shortest bytes
// that it decodes to.
func readings(answer string, shortest int, search func(*skeleton)) {
	plain := skeletonOf(answer)
	search(plain)
	if bare := withoutSpelling(plain.folded); bare != nil {
		search(bare)
	}
	encoded.Decode(plain.folded.Text, shortest, func(stretch encoded.Stretch) {
		decoded := skeletonOf(stretch.Text)
		decoded.noisy = !stretch.InPlace
		decoded.origin = func(start, end int) (int, int) { return plain.folded.Back(stretch.Origin(start, end)) }
		search(decoded)
	})
}

// weight is how many symbols a character counts for. One of Chinese, Japanese or Korean says
// about as much as three letters.
func weight(r rune) int {
	switch {
	case !unicode.IsLetter(r) && !unicode.IsDigit(r):
		return 0
	case r >= 0x3000:
		return 3
	}
	return 1
}

// isWhole reports whether a run is whole words.
func (s *skeleton) isWhole(first, last place) bool {
	return s.noisy || !text.InsideWord(s.folded.Text, int(first.start)) && !text.InsideWord(s.folded.Text, int(last.end))
}

// locate returns the range of the answer behind a range of the folded text.
func (s *skeleton) locate(start, end int) (int, int) {
	if start, end = s.folded.Back(start, end); s.origin != nil {
		return s.origin(start, end)
	}
	return start, end
}
