package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"time"
)

const day = 24 * time.Hour

// grain is a length of time by which traces are tallied, and how long those tallies are kept.
// They hold no text, so they outlive the traces.
type grain struct{ length, keep time.Duration }

var grains = []grain{{time.Minute, 7 * day}, {time.Hour, 90 * day}, {day, 3650 * day}}

type rollupKey struct {
	length time.Duration
	at     int64
	config string
}

func tallyTraces(traces []*Trace) map[rollupKey]*Tally {
	tallies := map[rollupKey]*Tally{}
	tallyOf := func(length time.Duration, at time.Time, config string) *Tally {
		key := rollupKey{length, at.Truncate(length).UnixMicro(), config}
		if tallies[key] == nil {
			tallies[key] = new(newTally())
		}
		return tallies[key]
	}
	for _, t := range traces {
		tallyOf(grains[0].length, t.Start, storable(t.Config)).count(t)
	}
	for key, tally := range tallies {
		if key.length == grains[0].length {
			for _, g := range grains[1:] {
				tallyOf(g.length, time.UnixMicro(key.at), key.config).merge(tally)
			}
		}
	}
	return tallies
}

// addRollups reads and writes back, which is safe since writers of traces take turns.
func addRollups(tx session, tallies map[rollupKey]*Tally) error {
	var values []any
	for key, tally := range tallies {
		seconds := int64(key.length.Seconds())
		var stored Tally
		err := tx.row("SELECT tally FROM rollups WHERE seconds = ? AND at = ? AND config = ?", seconds, key.at, key.config).Scan(asJSON{&stored})
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
		tally.merge(&stored)
		values = append(values, seconds, key.at, key.config, asJSON{tally})
	}
	return tx.insert("rollups", []string{"seconds", "at", "config", "tally"}, values,
		"ON CONFLICT (seconds, at, config) DO UPDATE SET tally = excluded.tally")
}

// Range chooses the traffic for a [Series].
type Range struct {
	// To defaults to now, and From to a day before it. Both are moved outwards to whole steps.
	From, To time.Time
	// Config, if set, leaves out the other configs.
	Config string
}

// Series is traffic over time.
type Series struct {
	// Step is the time from one point to the next: whole minutes, hours or days, in UTC.
	Step time.Duration `json:"step_ns"`
	// Points are oldest first, with no gaps. There are at most about 120.
	Points []Point `json:"points"`
	// Total adds up the points.
	Total Tally `json:"total"`
}

// Point is the tally of the step that begins at Start.
type Point struct {
	Start time.Time `json:"start"`
	Tally
}

const mostPoints = 120

// Series returns the figures for charts. It reads only roll-ups.
func (s *Store) Series(ctx context.Context, r Range) (*Series, error) {
	to := cmp.Or(r.To, time.Now())
	from := cmp.Or(r.From, to.Add(-day))
	if !from.Before(to) || to.Sub(from) > 36500*day {
		return nil, errors.New("the range of time must start before it ends, and span at most 100 years")
	}
	length, step := chooseStep(from, to)
	from = from.Truncate(step)
	series := &Series{Step: step, Total: newTally()}
	end := from
	for ; end.Before(to); end = end.Add(step) {
		series.Points = append(series.Points, Point{Start: end, Tally: newTally()})
	}

	query, args := "SELECT at, tally FROM rollups WHERE seconds = ? AND at >= ? AND at < ?", []any{int64(length.Seconds()), from.UnixMicro(), end.UnixMicro()}
	if r.Config != "" {
		query, args = query+" AND config = ?", append(args, storable(r.Config))
	}
	stored, err := collect(s.read(ctx), func(rows *sql.Rows, p *Point) error {
		return rows.Scan(asTime{&p.Start}, asJSON{&p.Tally})
	}, query, args...)
	if err != nil {
		return nil, err
	}
	for _, p := range stored {
		series.Points[p.Start.Sub(from)/step].merge(&p.Tally)
		series.Total.merge(&p.Tally)
	}
	return series, nil
}

// chooseStep returns the finest grain that still covers the range in few rows, and a multiple of it.
func chooseStep(from, to time.Time) (length, step time.Duration) {
	span := to.Sub(from)
	for _, g := range grains {
		if length = g.length; span <= 3*mostPoints*length && time.Since(from) < g.keep {
			break
		}
	}
	return length, length * ((span-1)/(mostPoints*length) + 1)
}
