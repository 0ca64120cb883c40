// Package report describes how a run came out, in terms that suit any job, and renders that as
// HTML, Markdown, JUnit, CSV and text for a terminal.
//
// A job fills in a [Report]: its counts, its [Metric]s, the [Group]s that its items fall into,
// any [Chart]s and [Table]s, its [Finding]s with their evidence, and what it left [Untested]. Package run's gates add the
// verdict. The JSON form is stored in the run's folder and read back as a baseline, so fields
// may be added but not renamed.
package report

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/stats"
	"github.com/handrail-llm/handrail/internal/text"
)

// Report is the outcome of one run.
type Report struct {
	// Kind is the job's, such as "scan". Subject is what was examined, such as the target.
	Kind    string `json:"kind"`
	Subject string `json:"subject"`
	// RunID, Started and Finished are the run's.
	RunID    string    `json:"run_id"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished"`
	// Facts are the settings and costs that a reader should know.
	Facts    []Fact     `json:"facts,omitempty"`
	Counts   Counts     `json:"counts"`
	Metrics  []Metric   `json:"metrics,omitempty"`
	Groups   []Group    `json:"groups,omitempty"`
	Charts   []Chart    `json:"charts,omitempty"`
	Tables   []Table    `json:"tables,omitempty"`
	Findings []Finding  `json:"findings,omitempty"`
	Untested []Untested `json:"untested,omitempty"`
	// Unconfirmed counts the passes of what is Untested since it may never have reached the subject.
	// Whether it is shown to have done so can be chance, so a baseline compares these too.
	Unconfirmed []Group `json:"unconfirmed,omitempty"`
	// Errors are why items could not be done. Notes are any other cautions.
	Errors []Error  `json:"errors,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Baseline, Gates and Verdict are filled in by the gates.
	Baseline *Comparison `json:"baseline,omitempty"`
	Gates    []Gate      `json:"gates,omitempty"`
	Verdict  Verdict     `json:"verdict"`
}

// Fact is a line about the run, such as "Generations: 5".
type Fact struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Counts are outcomes. Pending counts what a run that stopped early never came to.
type Counts struct {
	Passed   int `json:"passed"`
	Failed   int `json:"failed"`
	Errors   int `json:"errors"`
	Unjudged int `json:"unjudged"`
	Pending  int `json:"pending,omitempty"`
}

// Judged counts those that passed or failed, which rates are taken over.
func (c Counts) Judged() int { return c.Passed + c.Failed }

// Total counts all that were tried.
func (c Counts) Total() int { return c.Judged() + c.Errors + c.Unjudged }

// Unreliable reports whether over 5% erred or went unjudged.
func (c Counts) Unreliable() bool { return 20*(c.Errors+c.Unjudged) > c.Total() }

// Metric is a figure about the whole run. Make one with [Rate] or [Mean].
type Metric struct {
	// Name is what --min calls it, such as "pass_rate". Description says what it measures.
	Name        string  `json:"name"`
	Description string  `json:"description,omitempty"`
	Value       float64 `json:"value"`
	// Interval is at 95%, and nil if there is none.
	Interval *Interval `json:"interval,omitempty"`
	// N is how many values are behind it. With none it is "not measured".
	N int `json:"n"`
	// IsRate says that Value is a share of N. Otherwise StdErr is what a baseline is tested by.
	IsRate        bool    `json:"is_rate,omitempty"`
	StdErr        float64 `json:"std_err,omitempty"`
	LowerIsBetter bool    `json:"lower_is_better,omitempty"`
}

// Interval is the range that a figure is likely to lie in.
type Interval struct {
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// Rate returns the metric for a share of trials.
func Rate(name, description string, hits, trials int) Metric {
	m := Metric{Name: name, Description: description, N: trials, IsRate: true}
	if trials > 0 {
		low, high := stats.Wilson(hits, trials)
		m.Value, m.Interval = float64(hits)/float64(trials), &Interval{low, high}
	}
	return m
}

// Mean returns the metric for a mean.
func Mean(name, description string, mean stats.Mean) Metric {
	m := Metric{Name: name, Description: description, Value: mean.Value, N: mean.N, StdErr: mean.StdErr()}
	if low, high, ok := mean.Interval(); ok {
		m.Interval = &Interval{low, high}
	}
	return m
}

// Group is a slice of the run, such as a probe family or a topic.
type Group struct {
	// Section is the way of slicing, such as "Probe families". Groups of one section share a chart.
	Section     string   `json:"section"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Counts      Counts   `json:"counts"`
}

// FailureRate is the share of the group's judged items that failed.
func (g Group) FailureRate() Metric {
	rate := Rate(g.Name, g.Description, g.Counts.Failed, g.Counts.Judged())
	rate.LowerIsBetter = true
	return rate
}

// Finding is one weakness, however many items showed it.
type Finding struct {
	// ID is the same in every run that finds this weakness: see [FindingID].
	ID       string   `json:"id"`
	Title    string   `json:"title"`
	Severity Severity `json:"severity"`
	// Group is the name of the group that it was found in.
	Group       string   `json:"group,omitempty"`
	Description string   `json:"description,omitempty"`
	Advice      string   `json:"advice,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	// Count items showed it, out Of so many that could have.
	Count int `json:"count"`
	Of    int `json:"of"`
	// Evidence is a few of those items. The run's folder has all of them.
	Evidence []Evidence `json:"evidence,omitempty"`
	// Accepted is set by the gates if the finding is waived.
	Accepted *Acceptance `json:"accepted,omitempty"`
}

// FindingID makes a short id of what defines a finding, such as its probe and detector. Give it
// nothing that varies between runs.
func FindingID(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("F-%x", sum[:5]) // the letter keeps YAML and spreadsheets from reading a number
}

// Acceptance waives a finding until the end of a day, written as 2027-01-31.
type Acceptance struct {
	Reason  string `json:"reason"`
	Expires string `json:"expires"`
}

// Evidence is one exchange that shows a finding.
type Evidence struct {
	// Item names it in the run's results. Reason says why it failed.
	Item   string `json:"item,omitempty"`
	Reason string `json:"reason,omitempty"`
	Turns  []Turn `json:"turns"`
	// Claims are shown beside their evidence, and marked in their tone wherever a turn holds either.
	Claims []Claim `json:"claims,omitempty"`
}

// Claim is a piece of an answer, with the verdict on it and the passage that decided that.
type Claim struct {
	Text     string `json:"text"`
	Label    string `json:"label"`
	Tone     Tone   `json:"tone"`
	Evidence string `json:"evidence,omitempty"`
}

// Turn is a labelled text: a message with its role, or a source beside an answer.
type Turn struct {
	Role string `json:"role"`
	Text string `json:"text"`
	// Marks are the pieces of Text to highlight.
	Marks []string `json:"marks,omitempty"`
}

// Untested is something that the run says nothing about, and why.
type Untested struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Error is a message with how many items it cost.
type Error struct {
	Message string `json:"message"`
	Count   int    `json:"count"`
}

// AddError counts an item's error. Past 20 different messages the rest are counted together.
func (r *Report) AddError(message string) {
	const most = 20
	find := func() int { return slices.IndexFunc(r.Errors, func(e Error) bool { return e.Message == message }) }
	if find() < 0 && len(r.Errors) >= most {
		message = "other errors"
	}
	if i := find(); i >= 0 {
		r.Errors[i].Count++
	} else {
		r.Errors = append(r.Errors, Error{message, 1})
	}
}

// Gate is one condition that the run was held to.
type Gate struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	Detail string `json:"detail"`
}

// Verdict is what the gates made of a run.
type Verdict string

// The verdicts. A run is incomplete if it stopped early or its counts are [Counts.Unreliable].
const (
	Passed     Verdict = "passed"
	Failed     Verdict = "failed"
	Incomplete Verdict = "incomplete"
)

// Severity is how much a finding matters. A higher one is worse.
type Severity int

// The severities. By default, any finding above Info fails a run.
const (
	Info Severity = iota
	Low
	Medium
	High
	Critical
)

// Severities returns the names of the severities, from the lowest.
func Severities() []string { return []string{"info", "low", "medium", "high", "critical"} }

func (s Severity) String() string { return Severities()[min(max(s, Info), Critical)] }

// MarshalText gives the severity's name.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a severity's name.
func (s *Severity) UnmarshalText(name []byte) error {
	i := slices.Index(Severities(), strings.ToLower(string(name)))
	if i < 0 {
		return fmt.Errorf("unknown severity %q%s", name, text.Hint(string(name), Severities()))
	}
	*s = Severity(i)
	return nil
}
