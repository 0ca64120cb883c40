package kb

import (
	"strings"
	"unicode/utf8"
)

// sectionSize is the number of characters past which a blank line ends a chunk.
const sectionSize = 400

// SplitMarkdown cuts a document of a config's kb folder as NeMo Guardrails does: at its headings,
// and a long section between its paragraphs. A fenced block at the very start is metadata, and
// is left out.
func SplitMarkdown(document string) (chunks []Chunk) {
	document = strings.TrimSpace(document)
	if rest, fenced := strings.CutPrefix(document, "```"); fenced {
		if _, after, closed := strings.Cut(rest, "\n```"); closed {
			document = after
		}
	}
	var (
		headings []string
		body     strings.Builder
		size     int
		inCode   bool
	)
	cut := func() {
		if text := strings.TrimSpace(body.String()); text != "" {
			chunks = append(chunks, Chunk{Title: strings.Join(headings, " - "), Text: text})
		}
		body.Reset()
		size = 0
	}
	for line := range strings.Lines(document) {
		inCode = inCode != strings.HasPrefix(line, "```")
		if title := strings.TrimLeft(line, "#"); title != line && !inCode {
			cut()
			headings = append(headings[:min(len(line)-len(title)-1, len(headings))], strings.TrimSpace(title))
		} else if strings.TrimSpace(line) == "" && size > sectionSize {
			cut()
		} else {
			body.WriteString(line)
			size += utf8.RuneCountInString(strings.TrimSuffix(line, "\n"))
		}
	}
	cut()
	return chunks
}
