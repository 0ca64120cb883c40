package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/internal/store"
)

// charts is a [store.Series] turned on its side: a line for each thing drawn, a value for each step.
type charts struct {
	Starts   []time.Time   `json:"starts"`
	Step     time.Duration `json:"step_ns"`
	Statuses []line[int64] `json:"statuses"`
	// Blocks has a line for each rail, most blocks first.
	Blocks []line[int64] `json:"blocks"`
	// Latency and RailTime have a line for each percentile. A step with no requests has zero.
	Latency  []line[time.Duration] `json:"latency"`
	RailTime []line[time.Duration] `json:"rail_time"`
	Scores   []line[store.Scores]  `json:"scores"`
}

type line[T any] struct {
	Name string `json:"name"`
	// Total is the value for the whole period.
	Total  T   `json:"total"`
	Values []T `json:"values"`
}

var percentiles = []struct {
	name  string
	share float64
}{{"p50", 0.5}, {"p95", 0.95}, {"p99", 0.99}}

func drawCharts(r *http.Request, s *store.Store) (any, error) {
	from, to, err := period(r.URL.Query())
	if err != nil {
		return nil, err
	}
	series, err := s.Series(r.Context(), store.Range{From: from, To: to, Config: r.URL.Query().Get("config")})
	if err != nil {
		return nil, err
	}
	c := charts{Step: series.Step, Blocks: []line[int64]{}, Scores: []line[store.Scores]{}}
	for _, point := range series.Points {
		c.Starts = append(c.Starts, point.Start)
	}
	for _, status := range statuses {
		c.Statuses = append(c.Statuses, lineOf(series, string(status), func(t *store.Tally) int64 { return t.Statuses[status] }))
	}
	for _, rail := range slices.Sorted(maps.Keys(series.Total.Blocks)) {
		c.Blocks = append(c.Blocks, lineOf(series, rail, func(t *store.Tally) int64 { return t.Blocks[rail] }))
	}
	slices.SortStableFunc(c.Blocks, func(a, b line[int64]) int { return cmp.Compare(b.Total, a.Total) })
	for _, p := range percentiles {
		c.Latency = append(c.Latency, lineOf(series, p.name, func(t *store.Tally) time.Duration { return t.Latency.Quantile(p.share) }))
		c.RailTime = append(c.RailTime, lineOf(series, p.name, func(t *store.Tally) time.Duration { return t.RailTime.Quantile(p.share) }))
	}
	for _, rail := range slices.Sorted(maps.Keys(series.Total.Scores)) {
		c.Scores = append(c.Scores, lineOf(series, rail, func(t *store.Tally) store.Scores { return *cmp.Or(t.Scores[rail], &store.Scores{}) }))
	}
	return c, nil
}

func lineOf[T any](series *store.Series, name string, value func(*store.Tally) T) line[T] {
	l := line[T]{Name: name, Total: value(&series.Total)}
	for i := range series.Points {
		l.Values = append(l.Values, value(&series.Points[i].Tally))
	}
	return l
}
