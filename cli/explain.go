package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/handrail-llm/handrail/trace"
)

// explain prints a request's steps in the order in which they began, and then its Colang history.
func explain(w io.Writer, t *trace.Trace, prompts bool) {
	steps := slices.Clone(t.Steps)
	slices.SortStableFunc(steps, func(a, b trace.Step) int { return cmp.Compare(a.Offset, b.Offset) })
	table, calls := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0), 0
	for _, step := range steps {
		if step.Kind == trace.ModelStep {
			calls++
		}
		name := strings.Join(strings.Fields(step.Name+" "+step.Task), " ")
		say(table, "  %s\t%s\t%s\t%s\t%s", step.Kind, cmp.Or(step.Stage, "-"), name, briefly(step.Duration), strings.Join(strings.Fields(describeStep(step)), " "))
	}
	_ = table.Flush() // the next write would fail too
	say(w, "  %s in %s, with %s: %d tokens in, %d out", strings.TrimSuffix(string(t.Status)+" by "+t.Rail, " by "),
		briefly(t.Duration), count(calls, "model call"), t.Usage.Input, t.Usage.Output)
	if len(t.Unread) > 0 {
		say(w, "  unread: %s", strings.Join(t.Unread, ", "))
	}
	for _, step := range steps {
		if prompts && step.Kind == trace.ModelStep && step.Detail != nil {
			sayBlock(w, "Prompt for "+cmp.Or(step.Task, step.Name), step.Detail.Prompt)
			sayBlock(w, "Completion", step.Detail.Completion)
		}
	}
	if t.Explanation != nil && t.Explanation.History != "" {
		sayBlock(w, "Colang history", t.Explanation.History)
	}
}

func describeStep(step trace.Step) string {
	switch {
	case step.Error != "":
		return "error: " + step.Error
	case step.Kind == trace.ModelStep:
		return fmt.Sprintf("%d tokens in, %d out %s", step.Usage.Input, step.Usage.Output, step.Model)
	case step.Kind == trace.ActionStep && step.Detail != nil:
		return fmt.Sprintf("returned %.80s", fmt.Sprint(step.Detail.Value))
	case step.Kind != trace.RailStep:
		return ""
	case step.Hit:
		return fmt.Sprintf("%s (score %.2f) %s", cmp.Or(step.Action, "hit"), step.Score, cmp.Or(step.Reason, step.Label))
	}
	return fmt.Sprintf("%s (score %.2f)", cmp.Or(step.Action, "pass"), step.Score)
}

func sayBlock(w io.Writer, title, text string) {
	say(w, "  %s:\n    %s", title, strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    "))
}

// briefly rounds a time to about three digits.
func briefly(d time.Duration) time.Duration {
	unit := time.Microsecond
	for d >= 1000*unit {
		unit *= 10
	}
	return d.Round(unit)
}
