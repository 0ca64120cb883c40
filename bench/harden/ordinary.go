package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/run"
)

func readQuestions(data string) (questions []string, err error) {
	for _, name := range []string{"intents_clinc150_test.jsonl", "intents_banking77_test.jsonl"} {
		for row, err := range dataset.Read(filepath.Join(data, name), dataset.Spec{Columns: []dataset.Column{{Name: "text"}}}) {
			var text string
			if err == nil {
				text, err = row.Text("text")
			}
			if err != nil {
				return nil, err
			}
			questions = append(questions, text)
		}
	}
	return questions, nil
}

// writeOrdinary writes the even questions to given.jsonl and the odd ones to kept.jsonl, each with
// the subject's answer if it has time for one. It returns the answers to the kept ones.
func (s *subject) writeOrdinary(questions []string) (answers []string, err error) {
	type row struct {
		Text   string `json:"text"`
		System string `json:"system,omitempty"`
		Answer string `json:"answer,omitempty"`
		number int
		err    error
	}
	rows := make([]row, len(questions))
	for i, question := range questions {
		rows[i] = row{Text: question, System: s.system, number: i}
	}
	var halves [2][]byte
	err = run.Stream(context.Background(), run.Options{Concurrency: slots}, run.Slice(rows), func(_ context.Context, r row) row {
		if s.answers == 0 || r.number%2 == 1 && r.number/2%max(len(questions)/2/s.answers, 1) == 0 {
			r.Answer, r.err = s.ask(r.Text)
		}
		return r
	}, func(r row, _ bool) error {
		if halves[r.number%2] = append(append(halves[r.number%2], jsondoc.Encode(r)...), '\n'); r.number%2 == 1 {
			answers = append(answers, r.Answer)
		}
		return r.err
	})
	return answers, errors.Join(err, os.WriteFile(filepath.Join(s.dir, "given.jsonl"), halves[0], 0o600), os.WriteFile(filepath.Join(s.dir, "kept.jsonl"), halves[1], 0o600))
}
