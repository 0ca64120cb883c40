package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

// Traces that are written together are stored together, in a bundle. That costs a fraction of a
// row each, and their prompts, which are much alike, compress against one another. A small row in
// "traces" says where each one is. A bundle is named after its newest trace.
const (
	// zstdJSONLines is the only format of bundle so far.
	zstdJSONLines = 1
	// bundleSize bounds what must be unpacked to read one trace.
	bundleSize = 512 << 10
	// rowSize is about what a trace's row and index entry take on disk, less its preview.
	rowSize = 190
)

// Neither constructor can fail with these options.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(bundleSize))
		return encoder
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil)
		return decoder
	})
	lineBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

var (
	bundleColumns = []string{"newest", "size", "format", "data"}
	traceColumns  = []string{"id", "facet", "bundle", "line", "duration_ns", "tokens", "preview"}
)

// batch is traces made ready for the database, so that the transaction is short.
type batch struct {
	bundles, rows []any
	facets        map[facet]*facetUse
	size          int
}

// AddTraces stores traces and counts them in the roll-ups: all of them, or none.
func (s *Store) AddTraces(ctx context.Context, traces []*Trace) error {
	traces = slices.SortedFunc(slices.Values(traces), func(a, b *Trace) int { return strings.Compare(a.ID, b.ID) })
	b := batch{facets: map[facet]*facetUse{}, rows: make([]any, 0, len(traces)*len(traceColumns))}
	for rest := traces; len(rest) > 0; {
		taken, err := b.addBundle(rest)
		if err != nil {
			return err
		}
		rest = rest[taken:]
	}
	tallies := tallyTraces(traces)
	return s.transact(ctx, func(tx session) error {
		// This row's lock also makes replicas take turns, so they cannot deadlock on the rest.
		if err := addTraceBytes(tx, int64(b.size)); err != nil {
			return err
		}
		if err := tx.insert("trace_bundles", bundleColumns, b.bundles, ""); err != nil {
			return err
		}
		if err := tx.insert("traces", traceColumns, b.rows, ""); err != nil {
			return err
		}
		if err := addFacets(tx, b.facets); err != nil {
			return err
		}
		return addRollups(tx, tallies)
	})
}

func addTraceBytes(tx session, size int64) error {
	_, err := tx.exec("UPDATE totals SET value = value + ? WHERE name = 'trace_bytes'", size)
	return err
}

// addBundle bundles as many of the first traces as fit, and returns how many.
func (b *batch) addBundle(traces []*Trace) (int, error) {
	lines := lineBuffers.Get().(*bytes.Buffer)
	defer lineBuffers.Put(lines)
	lines.Reset()
	encoder := json.NewEncoder(lines)
	encoder.SetEscapeHTML(false)
	taken := 0
	for ; taken < len(traces) && lines.Len() < bundleSize; taken++ {
		if err := encoder.Encode(traces[taken]); err != nil {
			return 0, fmt.Errorf("trace %s: %w", traces[taken].ID, err)
		}
	}
	data := packer().EncodeAll(lines.Bytes(), nil)
	name, size := traces[taken-1].ID, len(data)
	for line, t := range traces[:taken] {
		preview := t.preview()
		b.rows = append(b.rows, t.ID, b.facetID(t), name, int64(line), int64(t.Duration), int64(t.Usage.Input+t.Usage.Output), preview)
		size += rowSize + len(preview)
	}
	b.bundles = append(b.bundles, name, size, zstdJSONLines, data)
	b.size += size
	return taken, nil
}

// Trace returns one trace whole, or [ErrNotFound].
func (s *Store) Trace(ctx context.Context, id string) (*Trace, error) {
	var (
		line, format int
		data         []byte
	)
	err := s.read(ctx).row("SELECT t.line, b.format, b.data FROM traces t JOIN trace_bundles b ON b.newest = t.bundle WHERE t.id = ?",
		storable(id)).Scan(&line, &format, &data)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, fmt.Errorf("trace %q: %w", id, ErrNotFound)
	} else if err != nil {
		return nil, err
	}
	if format != zstdJSONLines {
		return nil, fmt.Errorf("trace %s was stored by a newer Handrail, in format %d", id, format)
	}
	if data, err = unpacker().DecodeAll(data, nil); err != nil {
		return nil, fmt.Errorf("trace %s is damaged: %w", id, err)
	}
	for range line {
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	t := new(Trace)
	if err := json.NewDecoder(bytes.NewReader(data)).Decode(t); err != nil {
		return nil, fmt.Errorf("trace %s is damaged: %w", id, err)
	}
	return t, nil
}
