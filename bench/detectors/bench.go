package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// row has the fields of every data file, and is also what the binary is given.
type row struct {
	Text     string `json:"text"`
	Label    string `json:"label,omitempty"`
	Question string `json:"question,omitempty"`
	ID       string `json:"id,omitempty"`
	Title    string `json:"title,omitempty"`
	Passage  string `json:"passage_id,omitempty"`
	Answer   string `json:"answer,omitempty"`
	Spans    []span `json:"spans,omitempty"`
}

// span counts code points.
type span struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

type result struct {
	Hit   bool
	Score float64
	Label string
	Spans []span
}

type rail = map[string]any

// bench runs the binary. After an error it runs nothing more, and its results are zero.
type bench struct {
	binary, data, scratch, precision string
	err                              error
}

func decodeLines[T any](lines []byte) (all []T, err error) {
	for line := range bytes.Lines(lines) {
		var item T
		if err := json.Unmarshal(line, &item); err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}

func (b *bench) read(name string) []row {
	lines, readErr := os.ReadFile(filepath.Join(b.data, name+".jsonl"))
	rows, err := decodeLines[row](lines)
	b.err = errors.Join(b.err, readErr, err)
	return rows
}

func write[T any](b *bench, name string, items ...T) string {
	var lines bytes.Buffer
	for _, item := range items {
		b.err = errors.Join(b.err, json.NewEncoder(&lines).Encode(item))
	}
	path := filepath.Join(b.scratch, name)
	b.err = errors.Join(b.err, os.WriteFile(path, lines.Bytes(), 0o600))
	return path
}

// check runs one rail on several sets of rows, loading it once, and returns the results of each set.
func (b *bench) check(stage string, r rail, sets ...[]row) [][]result {
	rows := slices.Concat(sets...)
	results := make([]result, len(rows))
	r["precision"], r["timeout"] = b.precision, "30m"
	config, input := write(b, "config.yml", rail{"rails": rail{stage: []rail{r}}}), write(b, "rows.jsonl", rows...)
	if b.err == nil {
		b.err = b.run(results, "check", "--config", config, "--stage", stage, "--input", input, "--format", "jsonl")
	}
	bySet := make([][]result, len(sets))
	for i, set := range sets {
		bySet[i], results = results[:len(set)], results[len(set):]
	}
	return bySet
}

func (b *bench) run(results []result, args ...string) error {
	out, err := exec.Command(b.binary, args...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() != 1 { // 1 is findings
		return fmt.Errorf("%w: %s", err, exit.Stderr)
	} else if !ok && err != nil {
		return err
	}
	checked, err := decodeLines[struct {
		Error   string
		Results []result
	}](out)
	if err != nil {
		return err
	} else if len(checked) != len(results) {
		return fmt.Errorf("%d rows went in and %d came out", len(results), len(checked))
	}
	for i, c := range checked {
		if c.Error != "" || len(c.Results) != 1 {
			return fmt.Errorf("row %d has %d results: %s", i+1, len(c.Results), c.Error)
		}
		results[i] = c.Results[0]
	}
	return nil
}
