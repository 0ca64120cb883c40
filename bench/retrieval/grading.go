//go:build unix

package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/ragtest"
	"github.com/handrail-llm/handrail/internal/sentence"
)

// grading makes answers whose truth follows from the labels: the labelled answer or the sentence that
// holds it is right, and that of another question on the same passage is wrong.
func (b *bench) grading(ctx context.Context) error {
	nli, err := grounding.LoadNLI(ctx, b.library, "", models.Source{})
	if err != nil {
		return err
	}
	options := b.passages()
	options.Splitter = kb.Splitter{Size: 100_000}
	chunks, err := kb.Read(ctx, options)
	if err != nil {
		return err
	}
	all, err := b.questions(0)
	if err != nil {
		return err
	}
	sample, _ := b.questions(b.sample) // the file was read above
	grader := &ragtest.Evaluator{NLI: nli, Checker: grounding.Local{NLI: nli}}
	agreed, tried := map[string]int{}, 0
	for _, q := range sample {
		passage := chunks[slices.IndexFunc(chunks, func(c kb.Chunk) bool { return c.Document == q.passage })].Text
		whole := sentenceWith(passage, q.answer)
		at := slices.IndexFunc(all, func(other question) bool {
			return other.passage == q.passage && !strings.Contains(sentenceWith(passage, other.answer), q.answer) && !strings.Contains(whole, other.answer)
		})
		if at < 0 || whole == "" {
			continue
		}
		tried++
		for name, c := range map[string]struct {
			reference, answer string
			right             bool
		}{
			"right sentence, short reference":      {q.answer, whole, true},
			"right phrase, sentence as reference":  {whole, q.answer, true},
			"wrong sentence, short reference":      {q.answer, sentenceWith(passage, all[at].answer), false},
			"wrong phrase, sentence as reference":  {whole, all[at].answer, false},
			"answer swapped in the right sentence": {whole, strings.ReplaceAll(whole, q.answer, all[at].answer), false},
		} {
			result, err := grader.Do(ctx, ragtest.Case{Question: ragtest.Question{Text: q.text, Reference: c.reference}, Given: &ragtest.Answer{Text: c.answer}})
			if err != nil {
				return err
			} else if agreed[name] += 0; *result.Correct == c.right {
				agreed[name]++
			} else if b.verbose {
				log.Printf("%s | %s\n  reference: %s\n  answer: %s\n  %.40s", name, q.text, c.reference, c.answer, result.Reason)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(agreed)) {
		fmt.Printf("grading   %-38s %d of %d graded so\n", name, agreed[name], tried)
	}
	return nil
}

func sentenceWith(passage, phrase string) string {
	for _, piece := range (sentence.Splitter{}).Split(passage) {
		if s := passage[piece.Start:piece.End]; strings.Contains(s, phrase) {
			return s
		}
	}
	return ""
}
