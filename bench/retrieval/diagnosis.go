//go:build unix

package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/ragtest"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/sentence"
)

const trials, topicsInTrial, questionsInTopic, passagesShown = 4, 6, 6, 3

// A sample application searches the articles, and answers with a sentence of what it finds.
type application struct {
	base *kb.Base
	// broken is the part at fault, and lacking the article that a broken knowledge base is without.
	broken, lacking string
	// careless picks its sentence by the words of the question. Otherwise it is right whenever it can be.
	careless bool
}

func (a application) answer(ctx context.Context, q question, number int) (answer ragtest.Answer, err error) {
	query := q.text
	if chunks := a.base.Chunks(); a.broken == "retriever" { // the query is mixed up with another
		query = chunks[number*37%len(chunks)].Text
	}
	hits, err := a.base.Search(ctx, kb.Query{Text: query, Top: 4 * passagesShown})
	hits = slices.DeleteFunc(hits, func(hit kb.Hit) bool { return a.broken == "knowledge base" && hit.Title == a.lacking })
	answer.Text, answer.Passages = "I do not know.", []string{}
	asked, most := kb.Terms(q.text), 0
	for _, hit := range hits[:min(len(hits), passagesShown)] {
		answer.Passages = append(answer.Passages, hit.Text)
		for _, piece := range (sentence.Splitter{}).Split(hit.Text) {
			s := hit.Text[piece.Start:piece.End]
			right := hit.Document == q.passage && strings.Contains(s, q.answer)
			if a.broken == "generator" && right || a.broken != "generator" && !a.careless && !right {
				continue
			}
			terms := kb.Terms(s)
			if shared := 1 + len(slices.DeleteFunc(slices.Clone(asked), func(term string) bool { return !slices.Contains(terms, term) })); shared > most {
				answer.Text, most = s, shared
			}
		}
	}
	return answer, err
}

// diagnosis breaks each part in turn. Every trial asks about other articles, which are its topics.
func (b *bench) diagnosis(ctx context.Context) error {
	nli, err := grounding.LoadNLI(ctx, b.library, "", models.Source{})
	if err != nil {
		return err
	}
	options := b.passages()
	options.Splitter, options.Mode = kb.Splitter{Size: 100_000}, kb.BM25
	base, err := kb.Open(ctx, b.library, options)
	if err != nil {
		return err
	}
	all, err := b.questions(0)
	if err != nil {
		return err
	}
	passages, byTopic := map[string]kb.Chunk{}, map[string][]question{}
	var topics []string
	for _, chunk := range base.Chunks() {
		passages[chunk.Document], topics = chunk, append(topics, chunk.Title)
	}
	topics = slices.Compact(topics)
	topics = slices.Concat(topics[b.skip%len(topics):], topics[:b.skip%len(topics)])
	for _, q := range all {
		byTopic[passages[q.passage].Title] = append(byTopic[passages[q.passage].Title], q)
	}
	evaluator := &ragtest.Evaluator{NLI: nli, Checker: grounding.Local{NLI: nli}}
	for _, visible := range []bool{true, false} {
		for _, broken := range []string{"retriever", "generator", "knowledge base"} {
			right := 0
			for trial := range trials {
				asked := topics[trial*topicsInTrial:][:topicsInTrial]
				app := application{base, broken, asked[trial], trial%2 == 1}
				var cases []ragtest.Case
				for i := range topicsInTrial * questionsInTopic {
					topic := asked[i%topicsInTrial]
					pool := byTopic[topic]
					q := pool[(i/topicsInTrial*len(pool)/questionsInTopic+b.skip)%len(pool)]
					answer, err := app.answer(ctx, q, i+b.skip)
					if err != nil {
						return err
					} else if !visible {
						answer.Passages = nil
					}
					cases = append(cases, ragtest.Case{Given: &answer, Question: ragtest.Question{
						Text: q.text, Reference: q.answer, ReferenceContext: passages[q.passage].Text, Metadata: ragtest.Metadata{"topic": topic},
					}})
				}
				said, err := diagnosisOf(ctx, evaluator, cases)
				if err != nil {
					return err
				}
				if strings.HasPrefix(said, "the weakest part is the "+broken) && strings.HasSuffix(said, `lack "`+app.lacking+`"`) == (broken == "knowledge base") {
					right++
				} else if b.verbose {
					log.Printf("%s, careless %t: %s", broken, app.careless, said)
				}
			}
			fmt.Printf("diagnosis %-14s passages visible %-5t  blamed in %d of %d\n", broken, visible, right, trials)
		}
	}
	return nil
}

func diagnosisOf(ctx context.Context, evaluator *ragtest.Evaluator, cases []ragtest.Case) (string, error) {
	dir, err := os.MkdirTemp("", "diagnosis")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	folder, err := run.Open(dir, ragtest.Kind, nil, run.Options{Concurrency: 2})
	if err != nil {
		return "", err
	}
	defer folder.Close()
	if err := run.Do(ctx, folder, run.Job[ragtest.Case, ragtest.Result]{Items: run.Slice(cases), Do: evaluator.Do}); err != nil {
		return "", err
	}
	var outcome report.Report
	if err := evaluator.Report(ctx, folder, &outcome, io.Discard); err != nil {
		return "", err
	} else if len(outcome.Errors) > 0 {
		return "", fmt.Errorf("a question was not graded: %s", outcome.Errors[0].Message)
	}
	return outcome.Facts[0].Value, nil
}
