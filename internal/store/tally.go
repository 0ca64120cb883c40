package store

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/trace"
)

// Tally counts the traces of a stretch of time. Its JSON is the stored format of a roll-up.
type Tally struct {
	// Statuses counts requests by outcome. Shadow mode counts what would have happened.
	Statuses map[trace.Status]int64 `json:"statuses,omitempty"`
	// Blocks counts blocked requests by the rail that blocked them.
	Blocks map[string]int64 `json:"blocks,omitempty"`
	// Hits counts the requests in which each rail hit, whatever its action.
	Hits map[string]int64 `json:"hits,omitempty"`
	// Scores holds each rail's worst score at each stage of each request.
	Scores map[string]*Scores `json:"scores,omitempty"`
	// Latency is the time of whole requests, and RailTime the part of it spent in rails.
	Latency  Durations `json:"latency,omitempty"`
	RailTime Durations `json:"rail_time,omitempty"`

	InputTokens  int64 `json:"input_tokens,omitempty"`
	OutputTokens int64 `json:"output_tokens,omitempty"`
}

// Scores is a histogram of scores, in bins of equal width from 0 to 1.
type Scores [20]int64

// Durations is a histogram of times. Bin n holds those from 2^(n/4) microseconds up to the next.
type Durations map[int]int64

const binsPerDoubling = 4

func durationBin(d time.Duration) int {
	return int(math.Log2(max(float64(d)/float64(time.Microsecond), 1)) * binsPerDoubling)
}

// Quantile estimates the time that the share q of requests stayed within, such as 0.99. It is
// right to within a bin, which is 19% wide, and is zero if nothing was counted.
func (d Durations) Quantile(q float64) time.Duration {
	rank := q * float64(sum(d))
	for _, bin := range slices.Sorted(maps.Keys(d)) {
		count := float64(d[bin])
		if rank <= count {
			return time.Duration(math.Exp2((float64(bin)+rank/count)/binsPerDoubling) * float64(time.Microsecond))
		}
		rank -= count
	}
	return 0
}

// Requests is the number of requests counted.
func (t *Tally) Requests() int64 { return sum(t.Statuses) }

func sum[K comparable](counts map[K]int64) (total int64) {
	for _, n := range counts {
		total += n
	}
	return total
}

func newTally() Tally {
	return Tally{
		Statuses: map[trace.Status]int64{}, Blocks: map[string]int64{}, Hits: map[string]int64{},
		Scores: map[string]*Scores{}, Latency: Durations{}, RailTime: Durations{},
	}
}

func (t *Tally) count(one *Trace) {
	t.Statuses[one.Status]++
	if one.Status == trace.Blocked {
		t.Blocks[one.Rail]++
	}
	for _, rail := range one.Hits() {
		t.Hits[rail]++
	}
	var inRails time.Duration
	for i := range one.Steps {
		step := &one.Steps[i]
		if step.Kind != trace.RailStep {
			continue
		}
		if !step.Async {
			inRails += step.Duration
		}
		if step.Error == "" {
			scores := t.scoresOf(step.Name)
			scores[min(max(int(step.Score*float64(len(scores))), 0), len(scores)-1)]++
		}
	}
	t.Latency[durationBin(one.Duration)]++
	t.RailTime[durationBin(inRails)]++
	t.InputTokens += int64(one.Usage.Input)
	t.OutputTokens += int64(one.Usage.Output)
}

func (t *Tally) scoresOf(rail string) *Scores {
	if t.Scores[rail] == nil {
		t.Scores[rail] = new(Scores)
	}
	return t.Scores[rail]
}

func (t *Tally) merge(other *Tally) {
	addCounts(t.Statuses, other.Statuses)
	addCounts(t.Blocks, other.Blocks)
	addCounts(t.Hits, other.Hits)
	addCounts(t.Latency, other.Latency)
	addCounts(t.RailTime, other.RailTime)
	for rail, theirs := range other.Scores {
		ours := t.scoresOf(rail)
		for bin, n := range theirs {
			ours[bin] += n
		}
	}
	t.InputTokens += other.InputTokens
	t.OutputTokens += other.OutputTokens
}

func addCounts[K comparable](to, from map[K]int64) {
	for key, n := range from {
		to[key] += n
	}
}
