// Package kb finds the parts of documents that bear on a question.
//
// [Open] reads documents, cuts them into chunks and indexes them. [Base.Search] ranks the chunks by
// their words (BM25), by their meaning (dense) or by both (hybrid), and can have a cross-encoder
// reorder the best. Embeddings are cached by content, so only what has changed is embedded again.
package kb

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/handrail-llm/handrail/internal/kb/document"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/vector"
)

// The models that run when none is named.
const (
	DefaultEmbedder = "sentence-transformers/all-MiniLM-L6-v2"
	DefaultReranker = "cross-encoder/ms-marco-MiniLM-L6-v2"
)

// MaxChunks is the most that a base holds.
const MaxChunks = 2_000_000

// Mode is a way to rank chunks.
type Mode string

// The modes. The zero value is Hybrid.
const (
	Hybrid Mode = "hybrid"
	BM25   Mode = "bm25"
	Dense  Mode = "dense"
)

// Chunk is a part of a document, small enough to embed and to quote.
type Chunk struct {
	// Document is the file's name, or the id of a table's row. RowID is that id as JSON.
	Document string
	RowID    json.RawMessage
	// Path leads to the file from the folder that was given, or is its URL.
	Path string
	// Page and Row count from 1, and are 0 where they do not apply. Offset is the number of
	// characters in the document's text before the chunk.
	Page, Row, Offset int
	// Title joins the headings above the text.
	Title, Text string
	// Meta is shared by a document's chunks, and is read only.
	Meta map[string]string
}

// Citation says where a reader finds the chunk.
func (c *Chunk) Citation() string {
	switch {
	case c.RowID != nil:
		return c.Path + ", id " + c.Document
	case c.Row > 0:
		return fmt.Sprintf("%s, row %d", c.Path, c.Row)
	case c.Page > 0:
		return fmt.Sprintf("%s, page %d", c.Path, c.Page)
	}
	return c.Path
}

// Titled returns the text under its headings, which it does not repeat if it starts with them.
func (c *Chunk) Titled() string {
	if strings.HasPrefix(strings.TrimLeft(c.Text, "# "), c.Title) {
		return c.Text
	}
	return c.Title + "\n\n" + c.Text
}

// indexed is what search reads. The headings often name a subject that the text only refers to.
func (c *Chunk) indexed() string {
	if c.Title == "" {
		return c.Text
	}
	return "# " + c.Title + "\n\n" + c.Text
}

// Options say what a base holds, and how it is searched. Zero values are the defaults.
type Options struct {
	// Paths are files, folders, patterns and URLs. Relative ones start from Dir.
	Paths []string
	Dir   string
	// Columns maps "text", "title" and "id" to a table's own names for them.
	Columns map[string]string
	// Filter leaves out the chunks that do not fit it.
	Filter Filter
	// Splitter is [DefaultSplitter] if its Size is zero.
	Splitter Splitter
	Mode     Mode
	// Rerank has the model Reranking reorder the best hits.
	Rerank               bool
	Embedding, Reranking models.Source
	// Warn is told of files that are left out, and Progress of the chunks embedded so far.
	Warn     func(error)           `json:"-"`
	Progress func(done, total int) `json:"-"`
}

// Read returns the chunks of the documents.
func Read(ctx context.Context, options Options) ([]Chunk, error) {
	splitter := options.Splitter
	if splitter.Size == 0 {
		splitter = DefaultSplitter
	}
	if err := splitter.Validate(); err != nil {
		return nil, err
	}
	documents, err := document.Read(ctx, document.Options{
		Sources: options.Paths, Dir: options.Dir, Columns: options.Columns, CacheDir: cacheDir(), Warn: options.Warn,
	})
	if err != nil {
		return nil, err
	}
	var chunks []Chunk
	for _, d := range documents {
		if chunks = append(chunks, splitter.Split(d)...); len(chunks) > MaxChunks {
			return nil, fmt.Errorf("the documents make more than %d chunks, the limit; give fewer, or a larger chunk size", MaxChunks)
		}
	}
	return options.Filter.narrow(chunks)
}

func cacheDir() string { return filepath.Join(store.Home(), "cache") }

// Open reads the documents and indexes them.
func Open(ctx context.Context, library *models.Library, options Options) (*Base, error) {
	chunks, err := Read(ctx, options)
	if err != nil {
		return nil, err
	}
	with := Models{Mode: options.Mode}
	if options.Rerank {
		if with.Reranker, err = library.Reranker(ctx, options.Dir, orDefault(options.Reranking, DefaultReranker)); err != nil {
			return nil, fmt.Errorf("the reranking model: %w", err)
		}
	}
	if options.Mode == BM25 {
		return New(ctx, chunks, with)
	}
	if with.Embedder, err = options.Embedder(ctx, library); err != nil {
		return nil, err
	}
	return build(chunks, with, func(add func(...[]float32) error) error { return Embed(ctx, with.Embedder, chunks, options, add) })
}

// Embedder returns the embedding model that the options name.
func (o Options) Embedder(ctx context.Context, library *models.Library) (models.Embedder, error) {
	embedder, err := library.Embedder(ctx, o.Dir, orDefault(o.Embedding, DefaultEmbedder))
	if err != nil {
		return nil, fmt.Errorf("the embedding model: %w", err)
	}
	return embedder, nil
}

func orDefault(source models.Source, name string) models.Source {
	if source.Endpoint == "" {
		source.Model = cmp.Or(source.Model, name)
	}
	return source
}

// Models are what a base searches with. Without an Embedder the mode is BM25.
type Models struct {
	Mode     Mode
	Embedder models.Embedder
	Reranker models.Reranker
}

// Base is a set of chunks that can be searched. It is safe for concurrent use.
type Base struct {
	Models
	chunks  []Chunk
	words   *wordIndex
	vectors vector.Index
	// fields are the names that a filter can use.
	fields map[string]bool
}

// New indexes chunks, with no cache. The base keeps the slice.
func New(ctx context.Context, chunks []Chunk, with Models) (*Base, error) {
	return build(chunks, with, func(add func(...[]float32) error) error {
		return embedBatches(ctx, with.Embedder, chunks, &cache{}, nil, add)
	})
}

func build(chunks []Chunk, with Models, embed func(add func(...[]float32) error) error) (*Base, error) {
	if with.Mode = cmp.Or(with.Mode, Hybrid); with.Embedder == nil {
		with.Mode = BM25
	}
	b := &Base{Models: with, chunks: chunks, fields: fieldsOf(chunks)}
	if b.Mode != Dense {
		b.words = indexWords(chunks)
	}
	if b.Mode != BM25 {
		if err := embed(b.vectors.Add); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// Chunks returns all the chunks in the documents' order. They are read only.
func (b *Base) Chunks() []Chunk { return b.chunks }
