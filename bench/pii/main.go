//go:build unix

// Command pii measures the pii check's rules beside Presidio, on the same texts in the same run.
//
//	go run ./bench/pii [-python PATH] FOLDER
//
// FOLDER holds pii.jsonl, whose rows have a text and its spans in code points. The Python must have
// presidio-analyzer and spaCy's en_core_web_lg; with -python "" only Handrail is measured. Scores
// are by character, leaving out white space, and ask only whether a character is personal data.
// Both run on one thread, and throughput is by CPU time.
package main

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"text/tabwriter"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/pii"
	"github.com/handrail-llm/handrail/llm"
)

//go:embed peer.py
var peer string

type span struct {
	Start, End int
	Type       string
}

type row struct {
	Text  string
	Spans []span
}

// outcome is what one system found in each row, and the CPU time of one pass over them all.
type outcome struct {
	Name    string
	Found   [][]span
	Seconds float64
}

// ruleTypes are the data's types that have a form for a rule to find.
var ruleTypes = []string{"EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE", "IP_ADDRESS", "US_SSN", "STREET_ADDRESS", "ZIP_CODE", "DATE_TIME"}

func main() {
	python := flag.String("python", "python3", "the Python that has Presidio")
	flag.Parse()
	if err := run(*python, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "pii:", err)
		os.Exit(1)
	}
}

func run(python string, args []string) error {
	if len(args) != 1 {
		return errors.New("give the folder that holds pii.jsonl")
	}
	file := filepath.Join(args[0], "pii.jsonl")
	rows, err := readRows(file)
	if err != nil {
		return err
	}
	ours, err := runHandrail(rows)
	if err != nil {
		return err
	}
	var theirs []outcome
	if python != "" {
		cmd := exec.Command(python, "-c", peer, file)
		cmd.Stderr, cmd.Env = os.Stderr, append(os.Environ(), "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")
		out, err := cmd.Output()
		if err != nil {
			return fmt.Errorf("running Presidio (it needs presidio-analyzer and en_core_web_lg): %w", err)
		}
		if err := json.Unmarshal(out, &theirs); err != nil {
			return fmt.Errorf("reading Presidio's results: %w", err)
		}
	}
	return report(rows, append([]outcome{ours}, theirs...))
}

func readRows(file string) ([]row, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var rows []row
	for decoder := json.NewDecoder(bytes.NewReader(data)); decoder.More(); {
		var r row
		if err := decoder.Decode(&r); err != nil {
			return nil, fmt.Errorf("%s, row %d: %w", file, len(rows)+1, err)
		}
		rows = append(rows, r)
	}
	return rows, nil
}

func runHandrail(rows []row) (outcome, error) {
	runtime.GOMAXPROCS(1)
	ctx := context.Background()
	const byRule = `{"entities": ["EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE", "IP_ADDRESS", "US_SSN", "CA_SIN", "STREET_ADDRESS", "DATE_TIME"]}`
	c, _, err := pii.Spec(nil).New(ctx, check.Env{}, json.RawMessage(byRule))
	if err != nil {
		return outcome{}, err
	}
	const passes = 200
	results, start := make([]check.Result, len(rows)), cpuTime()
	for range passes {
		for i, r := range rows {
			if results[i], err = c.Check(ctx, &check.Input{Part: llm.Part{Text: r.Text}}); err != nil {
				return outcome{}, err
			}
		}
	}
	ours := outcome{"Handrail, rules", make([][]span, len(rows)), (cpuTime() - start).Seconds() / passes}
	for i, r := range rows {
		for _, s := range results[i].Spans {
			ours.Found[i] = append(ours.Found[i], span{utf8.RuneCountInString(r.Text[:s.Start]), utf8.RuneCountInString(r.Text[:s.End]), s.Label})
		}
	}
	return ours, nil
}

func report(rows []row, outcomes []outcome) error {
	size := 0
	for _, r := range rows {
		size += len(r.Text)
	}
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%d rows\tprecision\trecall\tF2\trecall of rule types\tKB/s\tHandrail's speed\n", len(rows))
	for _, o := range outcomes {
		p, r, ruleRecall := score(rows, o.Found)
		fmt.Fprintf(w, "%s\t%.3f\t%.3f\t%.3f\t%.3f\t%.0f\t%.0fx\n", o.Name, p, r, 5*p*r/(4*p+r), ruleRecall,
			float64(size)/1000/o.Seconds, o.Seconds/outcomes[0].Seconds)
	}
	return w.Flush()
}

func score(rows []row, found [][]span) (precision, recall, ruleRecall float64) {
	var flagged, personal, both, byRule, byRuleFlagged float64
	for i, r := range rows {
		for at, c := range []rune(r.Text) {
			if unicode.IsSpace(c) {
				continue
			}
			covers := func(s span) bool { return s.Start <= at && at < s.End }
			hit := 0.0
			if slices.ContainsFunc(found[i], covers) {
				hit = 1
			}
			flagged += hit
			if j := slices.IndexFunc(r.Spans, covers); j >= 0 {
				personal, both = personal+1, both+hit
				if slices.Contains(ruleTypes, r.Spans[j].Type) {
					byRule, byRuleFlagged = byRule+1, byRuleFlagged+hit
				}
			}
		}
	}
	return both / flagged, both / personal, byRuleFlagged / byRule
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only on a bad argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
