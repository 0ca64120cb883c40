package metaeval

import (
	"fmt"
	"math"
	"slices"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/score"
	"github.com/handrail-llm/handrail/internal/stats"
)

// Study gathers a run's outcomes. It keeps a few numbers for each.
type Study struct {
	Sets    []Set
	Scorers []Scorer
	// Sound is the least label of a sound row.
	Sound float64
	// FalseAlarms is the rate for which a threshold is picked.
	FalseAlarms float64
	Report      *report.Report

	panels   []*panel
	lastItem int
	// flagged and passed are, for each scorer, the rows that it most plainly got wrong.
	flagged, passed []score.Worst
}

// panel is a set's labels, with each scorer's column beside them.
type panel struct {
	Set
	groups           []string
	ungrouped        bool
	gold             []float64
	bad              []bool
	overlap, brevity []float64
	columns          []*column
}

// column is what one scorer made of a set's rows.
type column struct {
	Scorer
	baseline bool
	// scores is NaN where there is no verdict.
	scores        []float64
	flags, silent []bool
	cost          grounding.Cost
	seconds       float64
}

func (c *column) grow() {
	c.scores, c.flags, c.silent = append(c.scores, math.NaN()), append(c.flags, false), append(c.silent, false)
}

// Add takes in the outcome of the item at the given place in the run. They must come in order.
func (s *Study) Add(item int, outcome Outcome) {
	if s.panels == nil {
		s.start()
	}
	counts := &s.Report.Counts
	if outcome.Score == nil {
		if s.Report.AddError(outcome.Error); outcome.Status == score.Unjudged {
			counts.Unjudged++
		} else {
			counts.Errors++
		}
	}
	if outcome.BadRow || outcome.ID == nil {
		return
	}
	p := s.panels[outcome.Set]
	if first := item - outcome.Scorer; first != s.lastItem { // an example's items are neighbours
		s.lastItem = first
		p.groups, p.gold, p.bad = append(p.groups, outcome.Group), append(p.gold, outcome.Gold), append(p.bad, outcome.Gold < s.Sound)
		p.overlap, p.brevity = append(p.overlap, outcome.Overlap), append(p.brevity, outcome.Brevity)
		for _, c := range p.columns {
			c.grow()
		}
	}
	c, row := p.columns[outcome.Scorer], len(p.gold)-1
	c.cost.Add(outcome.Cost)
	if c.seconds += outcome.Seconds; outcome.Score == nil {
		return
	}
	c.scores[row], c.flags[row], c.silent[row] = *outcome.Score, outcome.Status == score.Unsupported, outcome.Status == score.NoClaims
	switch {
	case c.flags[row] == p.bad[row]:
		counts.Passed++
	case c.flags[row]:
		counts.Failed++
		s.flagged[outcome.Scorer].Add(outcome.Result, *outcome.Score)
	default:
		counts.Failed++
		s.passed[outcome.Scorer].Add(outcome.Result, -*outcome.Score)
	}
}

func (s *Study) start() {
	s.lastItem, s.flagged, s.passed = -1, make([]score.Worst, len(s.Scorers)), make([]score.Worst, len(s.Scorers))
	for _, set := range s.Sets {
		p := &panel{Set: set}
		for _, scorer := range s.Scorers {
			p.columns = append(p.columns, &column{Scorer: scorer})
		}
		s.panels = append(s.panels, p)
	}
}

// ungroupIfFew lets each row stand alone where the documents are too few to hold any out, as when
// every answer is about one policy.
func (p *panel) ungroupIfFew() {
	if stats.GroupBy(p.groups).Len() >= min(folds, len(p.groups)) {
		return
	}
	for row := range p.groups {
		p.groups[row] = fmt.Sprint(p.Name, "/", row)
	}
	p.ungrouped = true
}

// derived returns a column of scores that cost nothing, and flags those under a half.
func derived(name string, scores []float64) *column {
	c := &column{Scorer: Scorer{Name: name, Threshold: 0.5}, scores: scores, silent: make([]bool, len(scores))}
	for _, value := range scores {
		c.flags = append(c.flags, value < c.Threshold)
	}
	return c
}

// addBaselines adds what can be had without reading for meaning. The constant is the median
// label, which no other constant beats on mean absolute error.
func (p *panel) addBaselines() {
	median := slices.Sorted(slices.Values(p.gold))[len(p.gold)/2]
	baselines := []*column{derived("length (baseline)", p.brevity), derived("constant (baseline)", slices.Repeat([]float64{median}, len(p.gold)))}
	if slices.Max(p.overlap) > 0 { // texts with no context have none
		baselines = slices.Insert(baselines, 0, derived("overlap (baseline)", p.overlap))
	}
	for _, c := range baselines {
		c.baseline, c.IsCheck = true, p.columns[0].IsCheck
		p.columns = append(p.columns, c)
	}
}
