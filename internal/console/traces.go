package console

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

var statuses = []trace.Status{trace.Passed, trace.Modified, trace.Blocked, trace.Failed}

func listTraces(r *http.Request, s *store.Store) (any, error) {
	query := r.URL.Query()
	filter := store.Filter{
		Status: trace.Status(query.Get("status")), Rail: query.Get("rail"), Config: query.Get("config"),
		Model: query.Get("model"), Key: query.Get("key"), ID: query.Get("id"), Before: query.Get("before"),
	}
	if filter.Status != "" && !slices.Contains(statuses, filter.Status) {
		return nil, wire.Invalid("there is no status %.40q; use one of %v", filter.Status, statuses)
	}
	var err error
	if filter.From, filter.To, err = period(query); err != nil {
		return nil, err
	}
	page, err := s.Traces(r.Context(), filter)
	if page.Traces == nil {
		page.Traces = []store.Summary{}
	}
	return page, err
}

func showTrace(r *http.Request, s *store.Store) (any, error) {
	t, err := s.Trace(r.Context(), r.PathValue("id"))
	if errors.Is(err, store.ErrNotFound) {
		return nil, llm.Errorf(http.StatusNotFound, "trace_unknown", "there is no trace %.40q", r.PathValue("id"))
	}
	return t, err
}

func listChoices(r *http.Request, s *store.Store) (any, error) { return s.Choices(r.Context()) }

// period reads "from" and "to", which are RFC 3339, or else "last", which is a duration up to now.
// A bound that is not given is zero.
func period(query url.Values) (from, to time.Time, err error) {
	const longest = 3650 * 24 * time.Hour
	bound := func(name string) (time.Time, error) {
		if query.Get(name) == "" {
			return time.Time{}, nil
		}
		at, err := time.Parse(time.RFC3339, query.Get(name))
		if err != nil || time.Since(at).Abs() > longest {
			return at, wire.Invalid("%s must be a time within ten years of now, such as %s", name, time.Now().UTC().Format(time.RFC3339))
		}
		return at, nil
	}
	from, badFrom := bound("from")
	to, badTo := bound("to")
	if err := cmp.Or(badFrom, badTo); err != nil {
		return from, to, err
	}
	if last := query.Get("last"); last != "" && from.IsZero() {
		length, err := time.ParseDuration(last)
		if err != nil || length <= 0 || length > longest {
			return from, to, wire.Invalid("last must be a length of time up to ten years, such as 15m or 24h")
		}
		from = cmp.Or(to, time.Now()).Add(-length)
	}
	if !from.Before(cmp.Or(to, time.Now())) {
		return from, to, wire.Invalid("the period must start before it ends")
	}
	return from, to, nil
}
