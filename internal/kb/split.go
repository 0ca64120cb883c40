package kb

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/kb/document"
	"github.com/handrail-llm/handrail/internal/sentence"
)

// Splitter cuts documents into chunks of at most Size characters, each of which repeats at most
// Overlap characters of the one before. No chunk crosses a heading or a page.
type Splitter struct{ Size, Overlap int }

// DefaultSplitter makes chunks that the default embedding model reads at once.
var DefaultSplitter = Splitter{Size: 1000, Overlap: 100}

// Validate says whether the sizes can be used.
func (s Splitter) Validate() error {
	const least, most = 20, 100_000
	switch {
	case s.Size < least || s.Size > most:
		return fmt.Errorf("the chunk size must be from %d to %d characters, not %d", least, most, s.Size)
	case s.Overlap < 0 || s.Overlap > s.Size/2:
		return fmt.Errorf("the chunk overlap must be from 0 to half the chunk size (%d), not %d", s.Size/2, s.Overlap)
	}
	return nil
}

// Split returns a document's chunks in order.
func (s Splitter) Split(d document.Document) (chunks []Chunk) {
	chunk := Chunk{Document: d.Name, RowID: d.RowID, Path: d.Path, Row: d.Row, Meta: d.Meta}
	if d.RowID != nil {
		id, _ := jsondoc.Parse(d.RowID) // it was read as JSON
		chunk.Document = cmp.Or(id.Str(), string(d.RowID))
	}
	for _, part := range d.Parts {
		chunk.Title, chunk.Page, chunk.Offset = part.Title, part.Page, part.Offset
		rest := strings.TrimRightFunc(part.Text, unicode.IsSpace)
		// repeated is how many bytes at the start of rest the last chunk had too.
		repeated := 0
		skip := func(bytes int) {
			chunk.Offset += utf8.RuneCountInString(rest[:bytes])
			rest, repeated = rest[bytes:], repeated-bytes
		}
		for repeated < len(rest) {
			skip(len(rest) - len(strings.TrimLeftFunc(rest, unicode.IsSpace)))
			end := s.end(rest, max(repeated, 0))
			if chunk.Text = strings.TrimRightFunc(rest[:end], unicode.IsSpace); len(chunk.Text) > repeated {
				chunks = append(chunks, chunk)
			}
			repeated = end
			skip(s.overlapStart(rest[:end]))
		}
	}
	return chunks
}

// after returns the offset of the byte that follows n characters of s, or len(s).
func after(s string, n int) int {
	for i := range s {
		if n--; n < 0 {
			return i
		}
	}
	return len(s)
}

// end chooses where a chunk ends: after a paragraph if it can, or else a sentence, a line or a word.
func (s Splitter) end(text string, repeated int) int {
	limit := after(text, s.Size)
	if limit == len(text) {
		return limit
	}
	// One character more shows whether the last one ends a word.
	window := text[:limit+after(text[limit:], 1)]
	least := repeated + (limit-repeated)/3
	for _, last := range []func(string) int{
		func(s string) int { return strings.LastIndex(s, "\n\n") },
		func(s string) int { _, last := sentenceEnds(s); return last },
		func(s string) int { return strings.LastIndexByte(s, '\n') },
		func(s string) int { return strings.LastIndexFunc(s, unicode.IsSpace) },
	} {
		if end := last(window); end > least && end <= limit {
			return end
		}
	}
	return limit
}

// sentenceEnds returns the ends of the first and the last sentence that are complete, or -1.
// A line that merely wraps ends none.
func sentenceEnds(text string) (first, last int) {
	first, last = -1, -1
	unwrapped := strings.ReplaceAll(text, "\n", " ")
	for cut := range (sentence.Splitter{Least: 1}).Cuts(unwrapped) {
		if last = len(strings.TrimRightFunc(text[:cut], unicode.IsSpace)); first < 0 {
			first = last
		}
	}
	return first, last
}

// overlapStart chooses where in a chunk the next one starts: at a sentence if it can, or else a word.
func (s Splitter) overlapStart(chunk string) int {
	size := utf8.RuneCountInString(chunk)
	start := after(chunk, max(size-s.Overlap, size/2, 1))
	tail := chunk[start:]
	if first, _ := sentenceEnds(tail); first >= 0 && strings.TrimSpace(tail[first:]) != "" {
		return start + first
	}
	return start + max(strings.IndexFunc(tail, unicode.IsSpace), 0)
}
