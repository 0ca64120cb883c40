package kb

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"github.com/handrail-llm/handrail/internal/nn/models"
)

// batchSize is how many chunks are embedded at once, and so the most work that an interruption loses.
const batchSize = 128

// Embed gives add the vector of each chunk, in order and in batches. It embeds only those that the
// cache lacks. A cache that cannot be used is a warning.
func Embed(ctx context.Context, embedder models.Embedder, chunks []Chunk, options Options, add func(...[]float32) error) error {
	const sample = "A sample of 12 words shows whether the model is the same."
	signature, err := embedder.Embed(ctx, sample)
	if err != nil {
		return fmt.Errorf("the embedding model: %w", err)
	}
	c := &cache{path: filepath.Join(cacheDir(), "embeddings.db")}
	c.fail(c.open(ctx, orDefault(options.Embedding, DefaultEmbedder), signature[0]))
	err = embedBatches(ctx, embedder, chunks, c, options.Progress, add)
	if c.db != nil {
		c.fail(c.db.Close())
	}
	if c.fault != nil && err == nil && options.Warn != nil {
		options.Warn(fmt.Errorf("embeddings are not cached: %w; delete %s, or set HANDRAIL_HOME to a folder that can be written", c.fault, c.path))
	}
	return err
}

func embedBatches(ctx context.Context, embedder models.Embedder, chunks []Chunk, c *cache, progress func(done, total int), add func(...[]float32) error) error {
	done := 0
	for batch := range slices.Chunk(chunks, batchSize) {
		vectors := make([][]float32, len(batch))
		var texts []string
		var places []int
		for i := range batch {
			text := batch[i].indexed()
			if vectors[i] = c.get(ctx, text); vectors[i] == nil {
				texts, places = append(texts, text), append(places, i)
			}
		}
		if len(texts) > 0 {
			fresh, err := embedder.Embed(ctx, texts...)
			if err != nil {
				return fmt.Errorf("embedding the documents: %w", err)
			}
			c.put(ctx, texts, fresh)
			for i, place := range places {
				vectors[place] = fresh[i]
			}
		}
		if err := errors.Join(ctx.Err(), add(vectors...)); err != nil {
			return err
		}
		if done += len(batch); progress != nil {
			progress(done, len(chunks))
		}
	}
	return nil
}

// A cache keeps vectors by their model and a hash of their text. The zero value keeps nothing,
// and so does one that has failed.
type cache struct {
	path   string
	db     *sql.DB
	lookup *sql.Stmt
	model  int64
	width  int
	fault  error
}

func (c *cache) fail(err error) {
	if c.fault == nil {
		c.fault = err
	}
}

func (c *cache) open(ctx context.Context, source models.Source, signature []float32) error {
	path, err := filepath.Abs(c.path)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	address := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	if c.db, err = sql.Open("sqlite", address.String()+"?_busy_timeout=30000&_txlock=immediate&_pragma=page_size(8192)"); err != nil {
		return err
	}
	if _, err := c.db.ExecContext(ctx, `
		CREATE TABLE IF NOT EXISTS models (id INTEGER PRIMARY KEY, name TEXT NOT NULL, signature BLOB NOT NULL);
		CREATE TABLE IF NOT EXISTS vectors (model INTEGER, hash BLOB, vector BLOB NOT NULL, PRIMARY KEY (model, hash))`); err != nil {
		return err
	}
	if c.model, err = c.identify(ctx, source.Model, signature); err != nil {
		return err
	}
	c.width = len(signature)
	c.lookup, err = c.db.PrepareContext(ctx, `SELECT vector FROM vectors WHERE model = ? AND hash = ?`)
	return err
}

// identify knows a model by what it makes of a sample, since a folder or a server can keep its name
// while the model in it changes. A server's arithmetic varies a little from call to call.
func (c *cache) identify(ctx context.Context, name string, signature []float32) (id int64, err error) {
	const same = 0.9999
	rows, err := c.db.QueryContext(ctx, `SELECT id, signature FROM models WHERE name = ? ORDER BY id`, name)
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var stored []byte
		if err := rows.Scan(&id, &stored); err != nil {
			return 0, err
		}
		if known := decode(stored); len(known) == len(signature) && models.Similarity(known, signature) > same {
			return id, nil
		}
	}
	if err := rows.Err(); err != nil {
		return 0, err
	}
	err = c.db.QueryRowContext(ctx, `INSERT INTO models (name, signature) VALUES (?, ?) RETURNING id`, name, encode(signature)).Scan(&id)
	return id, err
}

func hashOf(text string) []byte {
	sum := sha256.Sum256([]byte(text))
	return sum[:]
}

func (c *cache) get(ctx context.Context, text string) []float32 {
	if c.lookup == nil {
		return nil
	}
	var stored []byte
	// A context that can be cancelled would cost a goroutine for each row.
	if err := c.lookup.QueryRowContext(context.WithoutCancel(ctx), c.model, hashOf(text)).Scan(&stored); err != nil && !errors.Is(err, sql.ErrNoRows) {
		c.fail(err)
		c.lookup = nil
	}
	if len(stored) != 4*c.width {
		return nil
	}
	return decode(stored)
}

func (c *cache) put(ctx context.Context, texts []string, vectors [][]float32) {
	if c.db == nil || c.fault != nil {
		return
	}
	var values []any
	for i, text := range texts {
		values = append(values, c.model, hashOf(text), encode(vectors[i]))
	}
	_, err := c.db.ExecContext(context.WithoutCancel(ctx), `INSERT OR REPLACE INTO vectors VALUES (?, ?, ?)`+strings.Repeat(`, (?, ?, ?)`, len(texts)-1), values...)
	c.fail(err)
}

func encode(vector []float32) []byte {
	data := make([]byte, 0, 4*len(vector))
	for _, number := range vector {
		data = binary.LittleEndian.AppendUint32(data, math.Float32bits(number))
	}
	return data
}

func decode(data []byte) []float32 {
	vector := make([]float32, len(data)/4)
	for i := range vector {
		vector[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
	return vector
}
