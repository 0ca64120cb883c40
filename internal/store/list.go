package store

import (
	"cmp"
	"context"
	"database/sql"
	"slices"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/trace"
)

// Filter chooses traces. A field that is left zero allows any value.
type Filter struct {
	// From is inclusive and To exclusive, both to the millisecond.
	From, To time.Time
	Status   trace.Status
	// Rail finds the traces in which that rail decided the status, or hit at all.
	Rail string
	// Key is the name of an API key.
	Config, Model, Key string
	// ID is a trace's id, or the start of one.
	ID string

	// Before is the [Page.Next] of the page before.
	Before string
	// Limit is the size of a page: 50 by default, and at most [MaxPage].
	Limit int
}

// MaxPage is the most traces that a page holds.
const MaxPage = 200

// Page is some traces, newest first.
type Page struct {
	Traces []Summary `json:"traces"`
	// Next is empty on the last page.
	Next string `json:"next,omitempty"`
}

// Summary is what a list shows of a trace.
type Summary struct {
	ID       string        `json:"id"`
	Start    time.Time     `json:"start"`
	Duration time.Duration `json:"duration_ns"`
	Status   trace.Status  `json:"status"`
	Config   string        `json:"config_id"`
	Rail     string        `json:"rail,omitempty"`
	// Hits is as [Trace.Hits].
	Hits   []string `json:"hits,omitempty"`
	Model  string   `json:"model,omitempty"`
	Key    string   `json:"key,omitempty"`
	Shadow bool     `json:"shadow,omitempty"`
	Tokens int      `json:"tokens"`
	// Preview is the start of what the user last wrote, as stored.
	Preview string `json:"preview,omitempty"`
}

// idRange holds the ids from "from" up to but not including "to".
type idRange struct{ from, to string }

// pastHex sorts after every hexadecimal digit.
const pastHex = "g"

func (f *Filter) ids() idRange {
	prefix := storable(strings.ToLower(f.ID))
	r := idRange{prefix, prefix + pastHex}
	if !f.From.IsZero() {
		r.from = max(r.from, idFloor(f.From))
	}
	if !f.To.IsZero() {
		r.to = min(r.to, idFloor(f.To))
	}
	if f.Before != "" {
		r.to = min(r.to, storable(f.Before))
	}
	return r
}

// Traces returns a page of the traces that pass a filter. Its time depends on the size of the
// page and the number of facets, not on the number of traces.
func (s *Store) Traces(ctx context.Context, f Filter) (Page, error) {
	limit := min(cmp.Or(max(f.Limit, 0), 50), MaxPage)
	db, ids, wanted := s.read(ctx), f.ids(), limit+1 // one more tells whether a page follows

	source, args := "SELECT id FROM traces WHERE id >= ? AND id < ?", []any{ids.from, ids.to}
	if f.Status != "" || f.Rail != "" || f.Config != "" || f.Model != "" || f.Key != "" {
		var err error
		if source, args, err = f.byFacet(db, ids, wanted); err != nil || source == "" {
			return Page{}, err
		}
	}
	traces, err := collect(db, scanSummary, `
		SELECT t.id, t.duration_ns, t.tokens, t.preview, f.status, f.config, f.rail, f.hits, f.model, f.key_name, f.shadow
		FROM (`+source+` ORDER BY id DESC LIMIT ?) AS page
		JOIN traces t ON t.id = page.id JOIN trace_facets f ON f.id = t.facet ORDER BY t.id DESC`, append(args, wanted)...)
	if len(traces) == wanted {
		return Page{Traces: traces[:limit], Next: traces[limit-1].ID}, err
	}
	return Page{Traces: traces}, err
}

func scanSummary(rows *sql.Rows, t *Summary) error {
	var hits string
	err := rows.Scan(&t.ID, &t.Duration, &t.Tokens, &t.Preview, &t.Status, &t.Config, &t.Rail, &hits, &t.Model, &t.Key, &t.Shadow)
	if err == nil {
		t.Hits = splitHits(hits)
		t.Start, err = timeOf(t.ID)
	}
	return err
}

// head is the newest trace of a facet within a range.
type head struct {
	facet int64
	id    sql.NullString
}

// byFacet returns a query for ids that include the newest wanted, or "" if there are none. It
// merges the facets that match, of which only those with the newest heads can reach the page.
func (f *Filter) byFacet(db session, ids idRange, wanted int) (string, []any, error) {
	heads, err := f.heads(db, ids)
	if err != nil {
		return "", nil, err
	}
	if len(heads) >= wanted {
		heads = heads[:wanted]
		ids.from = heads[wanted-1].id.String
	}
	var (
		queries []string
		args    []any
	)
	for _, h := range heads {
		// Comparing rows keeps Postgres on the facet's index, where it might walk the primary key.
		queries = append(queries, `SELECT id FROM (SELECT id FROM traces
			WHERE (facet, id) >= (?, ?) AND (facet, id) <= (?, ?) ORDER BY facet DESC, id DESC LIMIT ?) AS newest`)
		args = append(args, h.facet, ids.from, h.facet, h.id.String, wanted)
	}
	return strings.Join(queries, " UNION ALL "), args, nil
}

// heads returns the heads of the facets that pass the filter, newest first.
func (f *Filter) heads(db session, ids idRange) ([]head, error) {
	query := `SELECT f.id, (SELECT t.id FROM traces t WHERE (t.facet, t.id) >= (f.id, ?) AND (t.facet, t.id) < (f.id, ?)
		ORDER BY t.facet DESC, t.id DESC LIMIT 1) FROM trace_facets f WHERE f.newest >= ?`
	args := []any{ids.from, ids.to, ids.from}
	for _, equal := range [][2]string{{"status", string(f.Status)}, {"config", f.Config}, {"model", f.Model}, {"key_name", f.Key}} {
		if equal[1] != "" {
			query, args = query+" AND f."+equal[0]+" = ?", append(args, storable(equal[1]))
		}
	}
	if rail := storable(f.Rail); rail != "" {
		// Taking the name out of the list changes the list only if it is there.
		const list = "('" + hitSeparator + "' || f.hits || '" + hitSeparator + "')"
		query += " AND (f.rail = ? OR replace(" + list + ", ?, '') <> " + list + ")"
		args = append(args, rail, hitSeparator+rail+hitSeparator)
	}
	heads, err := collect(db, func(rows *sql.Rows, h *head) error { return rows.Scan(&h.facet, &h.id) }, query, args...)
	heads = slices.DeleteFunc(heads, func(h head) bool { return !h.id.Valid })
	slices.SortFunc(heads, func(a, b head) int { return strings.Compare(b.id.String, a.id.String) })
	return heads, err
}
