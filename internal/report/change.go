package report

import (
	"fmt"
	"time"
)

// Comparison is how a run differs from its baseline. The gates fill it in.
type Comparison struct {
	// RunID and Started are the baseline's.
	RunID   string    `json:"run_id"`
	Started time.Time `json:"started"`
	// Changes has each figure of the whole run, and those of groups that moved beyond noise.
	Changes []Change `json:"changes,omitempty"`
	// New holds the ids of findings that the baseline lacks. Gone holds the titles of the baseline's
	// findings that were looked for again and not found.
	New  []string `json:"new,omitempty"`
	Gone []string `json:"gone,omitempty"`
}

// Change is one figure in both runs.
type Change struct {
	Before Metric `json:"before"`
	Now    Metric `json:"now"`
	Trend  Trend  `json:"trend"`
}

// Trend is which way a figure has moved, beyond sampling noise.
type Trend string

// The trends.
const (
	Worse  Trend = "worse"
	Better Trend = "better"
	Steady Trend = "within noise"
)

// Tone is the trend's colour.
func (t Trend) Tone() Tone { return map[Trend]Tone{Worse: Bad, Better: Good}[t] }

// Table gives the changes as rows. There are none if c is nil.
func (c *Comparison) Table() Table {
	t := Table{Title: "Change from the baseline", Columns: []string{"Figure", "Before", "Now", "Change"}}
	if c == nil {
		return t
	}
	t.Description = c.Summary()
	for _, change := range c.Changes {
		t.Rows = append(t.Rows, []string{change.Now.Name, change.Before.Figure(), change.Now.Figure(), string(change.Trend)})
	}
	return t
}

// Summary names the baseline, and counts the findings that came and went.
func (c *Comparison) Summary() string {
	return fmt.Sprintf("Findings since the run of %s: %d new, %d gone.", c.Started.Format(dateLayout), len(c.New), len(c.Gone))
}

const dateLayout = "2 January 2006, 15:04 MST"
