package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/run"
)

// Worker says how a process works.
type Worker struct {
	// Rebuild makes the job of a run. Its error is shown to whoever started that run.
	Rebuild func(context.Context, run.Order) (run.Worker, error)
	// Runs is the most runs that it takes part in at once, the oldest first.
	Runs int
	// Concurrency, unless 0, is the most items of one run at once, whatever the run asks for.
	Concurrency int
	// Grace is how long the items in hand may take once the worker has been told to stop.
	Grace time.Duration
	Log   *slog.Logger
}

// worker is a [Worker] at work.
type worker struct {
	*Fleet
	Worker
	name  string
	hands map[string]*hand
}

// Work takes part in the runs that are posted, until the context ends. It waits out any outage.
func (f *Fleet) Work(ctx context.Context, settings Worker) {
	host, _ := os.Hostname() // the name only has to be unique
	w := &worker{Fleet: f, Worker: settings, name: cmp.Or(host, "worker") + "-" + strings.ToLower(rand.Text()[:6]), hands: map[string]*hand{}}
	w.Log.Info("waiting for runs", "worker", w.name, "database", f.String())

	// Those who wait for the last items must go on hearing that the worker lives.
	alive, cancel := outlast(ctx, w.Grace+lease)
	defer cancel()
	for away := false; ctx.Err() == nil || len(w.hands) > 0; {
		err := persist(alive, func(alive context.Context) error { return w.round(ctx, alive) }, func(err error, _ time.Duration) error {
			if !away {
				w.Log.Warn("waiting for the database", "error", err)
			}
			away = true
			if !slices.ContainsFunc(w.all(), (*hand).busy) {
				return ctx.Err()
			}
			return nil
		})
		if err != nil {
			return
		} else if away {
			w.Log.Info("the database is back")
			away = false
		}
		time.Sleep(beat / 2)
	}
}

func (w *worker) all() (hands []*hand) {
	for _, h := range w.hands {
		hands = append(hands, h)
	}
	return hands
}

// round joins new postings, leaves those that have ended, and tells the others how it stands.
func (w *worker) round(ctx, alive context.Context) error {
	type posting struct {
		ID    string
		Fresh bool
	}
	open, err := rows[posting](alive, w.Fleet, "SELECT id, seen > now() - $1::interval FROM postings WHERE open ORDER BY created", lease)
	if err != nil {
		return err
	}
	busy := 0
	for id, h := range w.hands {
		// After an outage every posting looks stale, until its coordinator is heard again.
		switch i := slices.IndexFunc(open, func(p posting) bool { return p.ID == id }); {
		case i >= 0 && open[i].Fresh:
			h.stale = 0
		case i >= 0 && h.stale < 8:
			h.stale++
		default:
			h.cancel()
		}
		if h.busy() {
			busy++
		} else if h.refusal == nil || h.ctx.Err() != nil || ctx.Err() != nil {
			h.cancel()
			if err := w.exec(alive, "DELETE FROM crews WHERE posting = $1 AND worker = $2", id, w.name); err != nil {
				return err
			}
			delete(w.hands, id)
		}
	}
	for _, p := range open {
		if p.Fresh && w.hands[p.ID] == nil && busy < w.Runs && ctx.Err() == nil {
			w.hands[p.ID] = w.join(ctx, p.ID)
			busy++
		}
	}
	for _, h := range w.hands {
		if err := h.report(alive); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) join(stopping context.Context, posting string) *hand {
	h := &hand{worker: w, posting: posting, done: make(chan struct{})}
	h.ctx, h.cancel = outlast(stopping, w.Grace)
	go func() {
		defer close(h.done)
		err := h.serve(stopping)
		switch {
		case h.ctx.Err() != nil, stopping.Err() != nil, err == nil, errors.Is(err, errGone):
		case errors.Is(err, run.ErrBudget):
			h.refusal = run.ErrBudget
		default:
			h.refusal = err
			w.Log.Warn("cannot take part in a run", "run", h.runID, "error", err)
			return
		}
		w.Log.Info("left a run", "run", h.runID, "items", h.items.Load())
	}()
	return h
}

var errGone = errors.New("the run has ended")

// readTerms returns a posting's terms, if this worker can meet them.
func (h *hand) readTerms() (terms run.Terms, err error) {
	type row struct {
		RunID, Version string
		Terms          []byte
	}
	var found []row
	if err := persist(h.ctx, func(ctx context.Context) (err error) {
		found, err = rows[row](ctx, h.Fleet, "SELECT run_id, version, terms FROM postings WHERE id = $1", h.posting)
		return err
	}, nil); err != nil || len(found) == 0 {
		return terms, cmp.Or(err, errGone)
	}
	if h.runID = found[0].RunID; found[0].Version != h.version {
		return terms, fmt.Errorf("it is handrail %s, and the run was started by %s; give both the same version", h.version, found[0].Version)
	}
	if err := json.Unmarshal(found[0].Terms, &terms); err != nil {
		return terms, fmt.Errorf("cannot read the run's terms: %w", err)
	}
	return terms, terms.CheckMachine()
}
