package store

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// facet is one combination of all that traces can be filtered by. A store has few facets, however
// many traces it has, so one index on facet and id serves every mix of filters, common or rare.
type facet struct {
	status, config, rail, hits, model, key string
	shadow                                 bool
}

// hitSeparator stands between the names of rails in a facet.
const hitSeparator = "\n"

func splitHits(hits string) []string {
	if hits == "" {
		return nil
	}
	return strings.Split(hits, hitSeparator)
}

type facetUse struct {
	id     int64
	newest string
}

// facetID must be given a batch's traces oldest first. The id is a hash, so that replicas agree
// on it without asking.
func (b *batch) facetID(t *Trace) int64 {
	f := facet{
		storable(string(t.Status)), storable(t.Config), storable(t.Rail),
		storable(strings.Join(t.Hits(), hitSeparator)), storable(t.Model), storable(t.Key), t.Shadow,
	}
	use := b.facets[f]
	if use == nil {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %t", []string{f.status, f.config, f.rail, f.hits, f.model, f.key}, f.shadow))
		use = &facetUse{id: int64(binary.BigEndian.Uint64(sum[:]) >> 1)}
		b.facets[f] = use
	}
	use.newest = t.ID
	return use.id
}

func addFacets(tx session, facets map[facet]*facetUse) error {
	var values []any
	for f, use := range facets {
		values = append(values, use.id, use.newest, f.status, f.config, f.rail, f.hits, f.model, f.key, f.shadow)
	}
	return tx.insert("trace_facets", []string{"id", "newest", "status", "config", "rail", "hits", "model", "key_name", "shadow"}, values,
		"ON CONFLICT (id) DO UPDATE SET newest = excluded.newest WHERE excluded.newest > trace_facets.newest")
}

// Choices are the values that a [Filter] can find among the stored traces, each list in order.
type Choices struct {
	Configs []string `json:"configs"`
	Rails   []string `json:"rails"`
	Models  []string `json:"models"`
	Keys    []string `json:"keys"`
}

// Choices returns what there is to filter by.
func (s *Store) Choices(ctx context.Context) (Choices, error) {
	facets, err := collect(s.read(ctx), func(rows *sql.Rows, f *facet) error {
		return rows.Scan(&f.config, &f.rail, &f.hits, &f.model, &f.key)
	}, "SELECT config, rail, hits, model, key_name FROM trace_facets")
	distinct := func(of func(facet) []string) []string {
		set := map[string]bool{}
		for _, f := range facets {
			for _, value := range of(f) {
				set[value] = true
			}
		}
		delete(set, "")
		return slices.Sorted(maps.Keys(set))
	}
	return Choices{
		Configs: distinct(func(f facet) []string { return []string{f.config} }),
		Rails:   distinct(func(f facet) []string { return append(splitHits(f.hits), f.rail) }),
		Models:  distinct(func(f facet) []string { return []string{f.model} }),
		Keys:    distinct(func(f facet) []string { return []string{f.key} }),
	}, err
}
