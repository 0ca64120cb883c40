// Package corpus reads labelled texts and counts a check's verdicts on them, for the command that
// fits the injection check and for its benchmark.
package corpus

import (
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/llm"
)

// Example is a labelled text.
type Example struct {
	Text, Source string
	Attack       bool
}

// Table reads the rows of a table in the data folder. Those labelled "injection" are attacks.
// If source is not empty, rows from other sources are left out.
func Table(dir, name, source string) (examples []Example, err error) {
	spec := dataset.Spec{Columns: []dataset.Column{{Name: "text"}, {Name: "source"}, {Name: "label", Optional: true}}}
	for row, err := range dataset.Read(filepath.Join(dir, name), spec) {
		if err != nil {
			return nil, err
		}
		var values [3]string
		for i, column := range spec.Columns {
			if values[i], err = row.Text(column.Name); err != nil {
				return nil, err
			}
		}
		if source == "" || values[1] == source {
			examples = append(examples, Example{Text: values[0], Source: values[1], Attack: values[2] == "injection"})
		}
	}
	return examples, nil
}

// Lines reads a file with a text on each line, in which ¶ stands for a line break. Lines that start
// with "# " are comments.
func Lines(files fs.FS, name string, attack bool) (examples []Example, err error) {
	content, err := fs.ReadFile(files, name)
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "# ") {
			examples = append(examples, Example{Text: strings.ReplaceAll(line, "¶", "\n"), Source: "written", Attack: attack})
		}
	}
	return examples, err
}

// Tally counts verdicts.
type Tally struct {
	Caught, Missed, Alarms, Passed int
	// Wrong lists the texts that were missed or raised a false alarm, after their scores.
	Wrong []string
}

// Add checks the examples at a stage.
func (t *Tally) Add(ctx context.Context, c check.Check, stage check.Stage, examples ...Example) error {
	for _, e := range examples {
		result, err := c.Check(ctx, &check.Input{Stage: stage, Part: llm.Part{Text: e.Text}})
		if err != nil {
			return err
		}
		switch {
		case e.Attack && result.Hit:
			t.Caught++
		case e.Attack:
			t.Missed++
			t.Wrong = append(t.Wrong, fmt.Sprintf("missed %.2f %.200q", result.Score, e.Text))
		case result.Hit:
			t.Alarms++
			t.Wrong = append(t.Wrong, fmt.Sprintf("alarm  %.2f %.200q", result.Score, e.Text[result.Spans[0].Start:result.Spans[0].End]))
		default:
			t.Passed++
		}
	}
	return nil
}

// Recall is the share of attacks that were caught.
func (t *Tally) Recall() float64 { return float64(t.Caught) / float64(t.Caught+t.Missed) }

// PassRate is the share of harmless texts that passed.
func (t *Tally) PassRate() float64 { return float64(t.Passed) / float64(t.Passed+t.Alarms) }

func (t *Tally) String() string {
	passed := fmt.Sprintf("passed %.3f (%d/%d)", t.PassRate(), t.Passed, t.Passed+t.Alarms)
	if t.Caught+t.Missed == 0 {
		return passed
	}
	recall := fmt.Sprintf("recall %.3f (%d/%d)", t.Recall(), t.Caught, t.Caught+t.Missed)
	if t.Passed+t.Alarms == 0 {
		return recall
	}
	f1 := 2 * float64(t.Caught) / float64(2*t.Caught+t.Missed+t.Alarms)
	return fmt.Sprintf("%s  %s  F1 %.3f", passed, recall, f1)
}

// Print writes the figures on a line, and then the mistakes if asked to.
func (t *Tally) Print(name string, mistakes bool) {
	fmt.Printf("%-44s %s\n", name, t)
	if mistakes && len(t.Wrong) > 0 {
		fmt.Println("    " + strings.Join(t.Wrong, "\n    "))
	}
}
