package store_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/store/storetest"
	"github.com/handrail-llm/handrail/trace"
)

// onEach runs a test on a new database of each kind.
func onEach(t *testing.T, test func(t *testing.T, location string)) {
	t.Parallel()
	for name, create := range databases {
		t.Run(name, func(t *testing.T) { test(t, create(t)) })
	}
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encode(v any) string {
	encoded, _ := json.Marshal(v)
	return string(encoded)
}

var now = time.Now().UTC().Truncate(time.Hour)

// fill stores the traffic of the last two days, somewhat out of order, and returns it newest first.
func fill(t *testing.T, s *store.Store, n int) []*store.Trace {
	t.Helper()
	traces := slices.Collect(storetest.Traffic(n, now.Add(-48*time.Hour), now))
	batches := slices.Collect(slices.Chunk(traces, 100))
	for _, i := range rand.New(rand.NewPCG(1, 1)).Perm(len(batches)) {
		ok(t, s.AddTraces(t.Context(), batches[i]))
	}
	slices.Reverse(traces)
	return traces
}

func listAll(t *testing.T, s *store.Store, f store.Filter) (ids []string) {
	t.Helper()
	for {
		page, err := s.Traces(t.Context(), f)
		ok(t, err)
		for _, summary := range page.Traces {
			ids = append(ids, summary.ID)
		}
		if f.Before = page.Next; page.Next == "" {
			return ids
		}
	}
}

func passes(f store.Filter, t *store.Trace) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	return is(string(f.Status), string(t.Status)) && is(f.Config, t.Config) && is(f.Model, t.Model) && is(f.Key, t.Key) &&
		(is(f.Rail, t.Rail) || slices.Contains(t.Hits(), f.Rail)) && strings.HasPrefix(t.ID, f.ID) &&
		!t.Start.Before(f.From) && (f.To.IsZero() || t.Start.Before(f.To))
}

func TestPagesAgreeWithAScan(t *testing.T) {
	onEach(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location)
		traces := fill(t, s, 600)
		filters := []store.Filter{{}, {ID: traces[7].ID}, {ID: traces[7].ID[:6]}, {Rail: "toxicity"}, {Rail: "toxi"}, {Model: "a\x00\xff'%"}}
		random := rand.New(rand.NewPCG(3, 4))
		pick := func(from ...string) string { return append(from, "", "", "")[random.IntN(len(from)+3)] }
		for range 40 {
			f := store.Filter{
				Status: trace.Status(pick("passed", "blocked", "error")), Config: pick("search"), Rail: pick("pii", "topic"),
				Model: pick("large"), Key: pick("web"), Limit: 5 + random.IntN(30),
			}
			if random.IntN(2) == 0 {
				f.From, f.To = traces[300+random.IntN(300)].Start, traces[random.IntN(300)].Start
			}
			filters = append(filters, f)
		}
		for _, f := range filters {
			var want []string
			for _, one := range traces {
				if passes(f, one) {
					want = append(want, one.ID)
				}
			}
			if got := listAll(t, s, f); !slices.Equal(got, want) {
				t.Errorf("%+v: got %d traces, want %d in order", f, len(got), len(want))
			}
		}
		choices, err := s.Choices(t.Context())
		ok(t, err)
		if got := fmt.Sprint(choices); got != "{[search support] [injection pii topic toxicity] [large small] [batch mobile web]}" {
			t.Errorf("choices: %s", got)
		}
	})
}

func TestATraceComesBackWhole(t *testing.T) {
	onEach(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location)
		traces := slices.Collect(storetest.Traffic(12, now, now.Add(time.Second)))
		for _, one := range traces { // enough for several bundles
			one.Model, one.Received[0].Parts[0].Text = "m\x00", "<b>\x00\n"+strings.Repeat("é", 40_000)
		}
		ok(t, s.AddTraces(t.Context(), traces))
		for _, want := range traces {
			got, err := s.Trace(t.Context(), want.ID)
			ok(t, err)
			if encode(got) != encode(want) {
				t.Errorf("trace %s changed", want.ID)
			}
		}
		if _, err := s.Trace(t.Context(), "nothing"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("an unknown id gave %v", err)
		}
	})
}

func TestSeriesAgreeWithAScan(t *testing.T) {
	onEach(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location)
		traces := fill(t, s, 1000)
		for _, span := range []time.Duration{time.Hour, 5 * time.Hour, 24 * time.Hour, 90 * 24 * time.Hour} {
			series, err := s.Series(t.Context(), store.Range{From: now.Add(-span), To: now, Config: "support"})
			ok(t, err)
			var (
				times  []time.Duration
				blocks int64
				high   int64
			)
			counts := make([]int64, len(series.Points))
			for _, one := range traces {
				if since := one.Start.Sub(series.Points[0].Start); since >= 0 && one.Config == "support" {
					counts[since/series.Step]++
					times = append(times, one.Duration)
					if one.Status == trace.Blocked && one.Rail == "topic" {
						blocks++
					}
					if one.Steps[0].Score >= 0.95 {
						high++
					}
				}
			}
			for i, p := range series.Points {
				if p.Requests() != counts[i] {
					t.Errorf("%v: point %d has %d requests, want %d", span, i, p.Requests(), counts[i])
				}
			}
			if total := series.Total; total.Blocks["topic"] != blocks || total.Scores["pii"][19] != high || len(series.Points) > 121 {
				t.Errorf("%v: %d points and %s, want %d blocks and %d high scores", span, len(series.Points), encode(total), blocks, high)
			}
			slices.Sort(times)
			if got, want := series.Total.Latency.Quantile(0.5), times[(len(times)-1)/2]; got < want*100/120 || got > want*120/100 {
				t.Errorf("%v: the median is %v, want about %v", span, got, want)
			}
		}
	})
}

func TestRetention(t *testing.T) {
	onEach(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location)
		traces := fill(t, s, 1000)
		ok(t, s.AddAudit(t.Context(), []*store.Audit{{Time: now.Add(-3 * time.Hour), Rail: "old"}, {Time: now, Rail: "new"}}))
		prune := func(keep store.Retention, wantTraces, wantAudit int) {
			t.Helper()
			ok(t, s.Prune(t.Context(), keep, now))
			ids := listAll(t, s, store.Filter{Limit: 200})
			if audit := allAudit(t, s, time.Time{}, time.Time{}); len(ids) != wantTraces || len(audit) != wantAudit {
				t.Fatalf("%+v left %d traces and %d audit records, want %d and %d", keep, len(ids), len(audit), wantTraces, wantAudit)
			}
			if len(ids) > 0 && ids[0] != traces[0].ID {
				t.Errorf("%+v took the newest trace", keep)
			}
		}
		prune(store.Retention{}, 1000, 2)
		prune(store.Retention{TraceAge: 24 * time.Hour}, 500, 2)
		size, err := s.TraceBytes(t.Context())
		ok(t, err)
		prune(store.Retention{TraceBytes: size / 2}, 200, 2)
		prune(store.Retention{TraceBytes: 1, AuditAge: time.Hour}, 0, 1)

		if size, err = s.TraceBytes(t.Context()); size != 0 || err != nil {
			t.Errorf("no traces take %d bytes (%v)", size, err)
		}
		series, err := s.Series(t.Context(), store.Range{From: now.Add(-48 * time.Hour)})
		ok(t, err)
		if series.Total.Requests() != 1000 {
			t.Errorf("the charts have %d requests left of 1000", series.Total.Requests())
		}
	})
}

func allAudit(t *testing.T, s *store.Store, from, to time.Time) (all []*store.Audit) {
	t.Helper()
	for record, err := range s.Audit(t.Context(), from, to) {
		ok(t, err)
		all = append(all, record)
	}
	return all
}
