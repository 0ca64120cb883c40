//go:build unix

// Command retrieval measures the knowledge base, and the local grading of answers.
//
//	go run ./bench/retrieval [-data DIR] [-python PATH] [-sample N] [recall] [rerank] [speed] [grading] [diagnosis]
//
// recall is recall@1 of each mode, and rerank that of hybrid search with and without the
// cross-encoder. speed times indexing, and a search against numpy's matrix-vector product on one
// thread, by CPU time. grading is how often the local models tell right answers from wrong ones.
// diagnosis is how often the report blames the part of a sample application that was broken.
// DIR holds detectors/retrieval_passages.jsonl and retrieval_questions.jsonl.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"path/filepath"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

type bench struct {
	data, python string
	sample, skip int
	verbose      bool
	library      *models.Library
}

func main() {
	b := bench{library: models.New(models.Options{Batch: true})}
	flag.StringVar(&b.data, "data", "../shared/data", "the folder of data")
	flag.StringVar(&b.python, "python", "python3", "the Python that has numpy")
	flag.IntVar(&b.sample, "sample", 60, "how many questions rerank and grading use; 0 is all")
	flag.IntVar(&b.skip, "skip", 0, "moves the sample on by so many questions, and the trials of diagnosis by so many articles too")
	flag.BoolVar(&b.verbose, "v", false, "show the answers that are graded wrongly")
	flag.Parse()
	log.SetFlags(0)
	parts := map[string]func(context.Context) error{"recall": b.recall, "rerank": b.rerank, "speed": b.speed, "grading": b.grading, "diagnosis": b.diagnosis}
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = []string{"recall", "speed"}
	}
	for _, name := range chosen {
		if parts[name] == nil {
			log.Fatalf("there is no part %q", name)
		} else if err := parts[name](context.Background()); err != nil {
			log.Fatalf("%s: %v", name, err)
		}
	}
}

type question struct{ text, passage, answer string }

func (b *bench) passages() kb.Options {
	return kb.Options{Paths: []string{filepath.Join(b.data, "detectors", "retrieval_passages.jsonl")}}
}

// questions returns so many, spread evenly over the set, or all if that is 0.
func (b *bench) questions(count int) (spread []question, err error) {
	var all []question
	spec := dataset.Spec{Columns: []dataset.Column{{Name: "text"}, {Name: "passage_id"}, {Name: "answer"}}}
	for row, err := range dataset.Read(filepath.Join(b.data, "detectors", "retrieval_questions.jsonl"), spec) {
		var q question
		for column, into := range map[string]*string{"text": &q.text, "passage_id": &q.passage, "answer": &q.answer} {
			if err == nil {
				*into, err = row.Text(column)
			}
		}
		if all = append(all, q); err != nil {
			return nil, err
		}
	}
	if count <= 0 || count >= len(all) {
		return all, nil
	}
	for i := range count {
		spread = append(spread, all[(i*len(all)/count+b.skip)%len(all)])
	}
	return spread, nil
}

func (b *bench) recall(ctx context.Context) error {
	for _, mode := range []kb.Mode{kb.BM25, kb.Dense, kb.Hybrid} {
		if err := b.printRecall(ctx, mode, false, 0); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) rerank(ctx context.Context) error {
	if err := b.printRecall(ctx, kb.Hybrid, false, b.sample); err != nil {
		return err
	}
	return b.printRecall(ctx, kb.Hybrid, true, b.sample)
}

func (b *bench) printRecall(ctx context.Context, mode kb.Mode, rerank bool, count int) error {
	questions, err := b.questions(count)
	if err != nil {
		return err
	}
	options := b.passages()
	options.Mode, options.Rerank = mode, rerank
	base, err := kb.Open(ctx, b.library, options)
	if err != nil {
		return err
	}
	right := 0
	for _, q := range questions {
		hits, err := base.Search(ctx, kb.Query{Text: q.text, Top: 1})
		if err != nil {
			return err
		} else if len(hits) > 0 && hits[0].Document == q.passage {
			right++
		}
	}
	fmt.Printf("recall@1  %-6s reranked %-5t  %.3f (%d of %d)\n", mode, rerank, float64(right)/float64(len(questions)), right, len(questions))
	return nil
}
