//go:build unix

package main

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/kb/document"
)

//go:embed peer.py
var peerScript string

const (
	mostChunks = 100_000
	width      = 384
	searches   = 41
)

// noise stands in for the embedding model, whose time is the same for each chunk.
type noise struct{ *rand.Rand }

func (n noise) Embed(_ context.Context, texts ...string) ([][]float32, error) {
	vectors := make([][]float32, len(texts))
	for i := range vectors {
		vectors[i] = make([]float32, width)
		for j := range vectors[i] {
			vectors[i][j] = n.Float32() / 10
		}
	}
	return vectors, nil
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// speed indexes documents of words drawn from the real passages, so that common words are as common
// as in real text, with new words mixed in so that the vocabulary keeps growing.
func (b *bench) speed(ctx context.Context) error {
	passages, err := kb.Read(ctx, b.passages())
	if err != nil {
		return err
	}
	var words []string
	for _, chunk := range passages {
		words = append(words, strings.Fields(chunk.Text)...)
	}
	random := rand.New(rand.NewPCG(1, 1))
	documents := make([]document.Document, mostChunks)
	for i := range documents {
		var text strings.Builder
		for fmt.Fprintf(&text, "w%d", i); text.Len() < 900; {
			text.WriteString(" " + words[random.IntN(len(words))])
		}
		documents[i].Parts = []document.Part{{Text: text.String()}}
	}
	var base *kb.Base
	var each []float64
	for _, size := range []int{mostChunks / 100, mostChunks / 10, mostChunks} {
		runtime.GC()
		start := cpuTime()
		var chunks []kb.Chunk
		for _, d := range documents[:size] {
			chunks = append(chunks, kb.DefaultSplitter.Split(d)...)
		}
		if base, err = kb.New(ctx, chunks, kb.Models{Embedder: noise{random}}); err != nil {
			return err
		}
		took := cpuTime() - start
		fmt.Printf("indexing  %6d chunks  %6.2f s  %3d µs each\n", len(chunks), took.Seconds(), took.Microseconds()/int64(len(chunks)))
		each = append(each, took.Seconds()/float64(len(chunks)))
	}
	fmt.Printf("indexing  a chunk takes %.2fx as long among %d as among %d\n", each[2]/each[1], mostChunks, mostChunks/10)
	return b.compareSearch(ctx, base)
}

func (b *bench) compareSearch(ctx context.Context, base *kb.Base) error {
	questions, err := b.questions(searches)
	if err != nil {
		return err
	}
	model, err := b.passages().Embedder(ctx, b.library)
	if err != nil {
		return err
	}
	peer := exec.CommandContext(ctx, b.python, "-c", peerScript, strconv.Itoa(len(base.Chunks())), strconv.Itoa(width), strconv.Itoa(searches))
	peer.Env, peer.Stderr = append(os.Environ(), "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1", "MKL_NUM_THREADS=1"), os.Stderr
	printed, err := peer.Output()
	if err != nil {
		return fmt.Errorf("numpy gave no answer; check -python: %w", err)
	}
	numpy, err := strconv.ParseFloat(strings.TrimSpace(string(printed)), 64)
	if err != nil {
		return err
	}
	fmt.Printf("search    numpy's product alone        %5.1f ms\n", 1000*numpy)
	for _, name := range []string{"hybrid", "hybrid, embedding the query"} {
		runtime.GC()
		var times []float64
		for _, q := range questions {
			start := cpuTime()
			if _, err := base.Search(ctx, kb.Query{Text: q.text, Top: 5}); err != nil {
				return err
			}
			times = append(times, (cpuTime() - start).Seconds())
		}
		slices.Sort(times)
		fmt.Printf("search    %-28s %5.1f ms  %.2fx\n", name, 1000*times[len(times)/2], times[len(times)/2]/numpy)
		base.Embedder = model
	}
	return nil
}
