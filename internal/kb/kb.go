// Package kb finds the parts of a config's documents that bear on a question.
package kb

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/vector"
)

// Chunk is a part of a document. Title joins the headings above it.
type Chunk struct{ Title, Body string }

// chunkSize is the number of characters past which a blank line ends a chunk.
const chunkSize = 400

// SplitMarkdown cuts a document at its headings, and a long section between its paragraphs. A
// fenced block at the very start is metadata, and is left out.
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
			chunks = append(chunks, Chunk{strings.Join(headings, " - "), text})
		}
		body.Reset()
		size = 0
	}
	for line := range strings.Lines(document) {
		inCode = inCode != strings.HasPrefix(line, "```")
		if title := strings.TrimLeft(line, "#"); title != line && !inCode {
			cut()
			headings = append(headings[:min(len(line)-len(title)-1, len(headings))], strings.TrimSpace(title))
		} else if strings.TrimSpace(line) == "" && size > chunkSize {
			cut()
		} else {
			body.WriteString(line)
			size += utf8.RuneCountInString(strings.TrimSuffix(line, "\n"))
		}
	}
	cut()
	return chunks
}

// Base is a set of chunks that can be searched. It is safe for concurrent use.
type Base struct {
	chunks   []Chunk
	embedder models.Embedder
	index    vector.Index
}

// New embeds the chunks. One chunk needs no search, so the embedder is asked for only with more.
func New(ctx context.Context, chunks []Chunk, embedder func() (models.Embedder, error)) (b *Base, err error) {
	b = &Base{chunks: chunks}
	if len(chunks) <= 1 {
		return b, nil
	}
	if b.embedder, err = embedder(); err != nil {
		return nil, err
	}
	texts := make([]string, len(chunks))
	for i, chunk := range chunks {
		texts[i] = "# " + chunk.Title + "\n\n" + chunk.Body
	}
	vectors, err := b.embedder.Embed(ctx, texts...)
	if err != nil {
		return nil, err
	}
	return b, b.index.Add(vectors...)
}

// Search returns up to k chunks, nearest first.
func (b *Base) Search(ctx context.Context, query string, k int) (found []Chunk, err error) {
	if b.embedder == nil {
		return b.chunks[:min(k, len(b.chunks))], nil
	}
	vectors, err := b.embedder.Embed(ctx, query)
	if err != nil {
		return nil, err
	}
	matches, err := b.index.Search(vectors[0], k)
	for _, match := range matches {
		found = append(found, b.chunks[match.ID])
	}
	return found, err
}
