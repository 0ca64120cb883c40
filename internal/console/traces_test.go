package console_test

import (
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/trace"
)

func TestTracesAreFilteredAndPaged(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	all := f.addTraffic(300)
	from, to := all[100].Start.Add(-time.Minute), all[120].Start.Add(-time.Minute)
	between := url.Values{"from": {from.Format(time.RFC3339)}, "to": {to.Format(time.RFC3339)}}.Encode()
	for query, keep := range map[string]func(*store.Trace) bool{
		"":                           func(*store.Trace) bool { return true },
		"status=blocked":             func(t *store.Trace) bool { return t.Status == trace.Blocked },
		"rail=pii&key=web":           func(t *store.Trace) bool { return slices.Contains(t.Hits(), "pii") && t.Key == "web" },
		"config=support&model=small": func(t *store.Trace) bool { return t.Config == "support" && t.Model == "small" },
		"last=1h":                    func(t *store.Trace) bool { return time.Since(t.Start) < time.Hour },
		"id=" + all[7].ID[:20]:       func(t *store.Trace) bool { return t == all[7] },
		between:                      func(t *store.Trace) bool { return t.Start.After(from) && t.Start.Before(to) },
	} {
		var got, want []string
		for _, t := range slices.Backward(all) {
			if keep(t) {
				want = append(want, t.ID)
			}
		}
		for before, more := "", true; more; more = before != "" {
			page := answer[store.Page](f, "traces?"+query+"&before="+before, nil)
			for _, summary := range page.Traces {
				got = append(got, summary.ID)
			}
			before = page.Next
		}
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("%q: %d traces, want %d", query, len(got), len(want))
		}
	}
	if got := answer[store.Trace](f, "traces/"+all[7].ID, nil); got.Received[0].Parts[0] != all[7].Received[0].Parts[0] || len(got.Steps) != len(all[7].Steps) {
		t.Errorf("%+v", got)
	}
	if got := answer[store.Choices](f, "choices", nil); !slices.Equal(got.Configs, []string{"search", "support"}) {
		t.Errorf("%+v", got)
	}
	f.wantError("traces/0123", nil, 404, "trace_unknown")
	f.wantError("traces?status=fine", nil, 400, "no status")
	for _, route := range []string{"traces", "charts"} {
		f.wantError(route+"?from=yesterday", nil, 400, "from must be a time")
		f.wantError(route+"?to=9999-01-01T00:00:00Z", nil, 400, "to must be a time")
		f.wantError(route+"?last=-1h", nil, 400, "last must be")
		f.wantError(route+"?from="+time.Now().Add(time.Hour).UTC().Format(time.RFC3339), nil, 400, "start before it ends")
	}
}

type line[T any] struct {
	Name   string
	Total  T
	Values []T
}

func TestChartsAddUpToTheTraces(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	want, took := map[string]int{}, []time.Duration{}
	for _, t := range f.addTraffic(600) {
		if t.Config != "support" {
			continue
		}
		if want[string(t.Status)]++; t.Status == trace.Blocked {
			want[t.Rail]++
		}
		took = append(took, t.Duration)
	}
	charts := answer[struct {
		Starts           []time.Time
		Statuses, Blocks []line[int]
		Latency          []line[time.Duration]
		Scores           []line[[]int]
	}](f, "charts?last=24h&config=support", nil)

	if len(charts.Statuses) != 4 || len(charts.Blocks) != 2 || charts.Blocks[0].Total < charts.Blocks[1].Total {
		t.Fatalf("%+v", charts.Blocks)
	}
	for _, l := range slices.Concat(charts.Statuses, charts.Blocks) {
		if l.Total != want[l.Name] || sum(l.Values) != l.Total || len(l.Values) != len(charts.Starts) {
			t.Errorf("%+v, want a total of %d", l, want[l.Name])
		}
	}
	slices.Sort(took)
	for i, share := range []float64{0.5, 0.95, 0.99} {
		exact := took[int(share*float64(len(took)))]
		if ratio := float64(charts.Latency[i].Total) / float64(exact); ratio < 0.8 || ratio > 1.25 {
			t.Errorf("%s is %s, want about %s", charts.Latency[i].Name, charts.Latency[i].Total, exact)
		}
	}
	if scores := charts.Scores[0]; scores.Name != "injection" || sum(scores.Total) != len(took) || sum(slices.Concat(scores.Values...)) != len(took) {
		t.Errorf("%s has the scores %v, want %d", scores.Name, scores.Total, len(took))
	}
}

func sum(values []int) (total int) {
	for _, value := range values {
		total += value
	}
	return total
}

func TestWithoutAStoreOnlyItsRoutesFail(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	wantErrors := func(status int, code string) {
		for _, path := range []string{"traces", "traces/0123", "choices", "charts"} {
			f.wantError(path, nil, status, code)
		}
		answer[outcome](f, "playground", object{"text": "zebra"}).wantMarked(t, "user codenames zebra")
	}
	must(t, f.Store.Close())
	wantErrors(503, "store_down")
	f.Store = nil
	wantErrors(409, "tracing_off")
}
