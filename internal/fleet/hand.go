package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/text"
)

// A hand is a worker's part in one posting.
type hand struct {
	*worker
	posting, runID string
	// ctx ends when the items in hand are no longer wanted.
	ctx    context.Context
	cancel context.CancelFunc
	// done closes when it has stopped. refusal then says why, if the coordinator should know.
	done    chan struct{}
	refusal error
	// stale counts the rounds in which the coordinator has seemed dead.
	stale int

	lanes, items atomic.Int64
	// jobs holds the ids of the River jobs in hand.
	jobs sync.Map
}

func (h *hand) busy() bool {
	select {
	case <-h.done:
		return false
	default:
		return true
	}
}

// report tells the coordinator that the worker lives, and what it holds.
func (h *hand) report(ctx context.Context) error {
	jobs, refusal := []int64{}, ""
	h.jobs.Range(func(id, _ any) bool {
		jobs = append(jobs, id.(int64))
		return true
	})
	if !h.busy() && h.refusal != nil {
		refusal = text.ForTerminal(h.refusal.Error())
	}
	return h.exec(ctx, `INSERT INTO crews SELECT id, $2, now(), $3, $4, $5 FROM postings WHERE id = $1 FOR KEY SHARE
		ON CONFLICT (posting, worker) DO UPDATE SET seen = now(), lanes = $3, jobs = $4, refusal = $5`, h.posting, h.name, h.lanes.Load(), jobs, refusal)
}

// serve does the posting's batches until it ends, the worker is stopping, or the shift is over.
func (h *hand) serve(stopping context.Context) error {
	terms, err := h.readTerms()
	if err != nil {
		return err
	}
	job, err := h.Rebuild(h.ctx, terms.Order)
	if err != nil {
		return err
	}
	defer job.Close()
	lanes := max(min(terms.Concurrency, cmp.Or(h.Concurrency, terms.Concurrency)), 1)
	var limits run.Limits
	if terms.Rate > 0 || terms.MaxCalls > 0 {
		limits = &sharedLimits{h.Fleet, h.posting, terms}
	}
	shift := run.NewShift(h.ctx, job, lanes, limits)

	taking, enough := context.WithCancel(h.ctx)
	defer enough()
	defer context.AfterFunc(stopping, enough)()
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[batch]) error {
		h.jobs.Store(job.ID, nil)
		defer h.jobs.Delete(job.ID)
		if h.doBatch(taking, shift, job.Args) {
			return nil
		}
		enough()
		return river.JobSnooze(0) // for another worker
	}))
	client, err := river.NewClient(riverpgxv5.New(h.pool), &river.Config{
		ID: h.name + "-" + rand.Text()[:6], Workers: workers, Logger: silent, JobTimeout: -1,
		Queues: map[string]river.QueueConfig{h.posting: {MaxWorkers: lanes}},
		// A coordinator looks after its own queue, so no leader is needed, nor a connection to listen on.
		LeaderElectionDisabled: true, PollOnly: true, FetchCooldown: 2 * time.Millisecond, FetchPollInterval: 100 * time.Millisecond,
	})
	if err != nil {
		return err
	}
	if err := persist(taking, func(context.Context) error { return client.Start(taking) }, nil); err != nil {
		return err
	}
	h.lanes.Store(int64(lanes))
	h.Log.Info("joined a run", "run", h.runID, "kind", terms.Kind)
	<-client.Stopped()
	return shift.Err()
}

// doBatch does the items of a batch that have no record, and reports whether all now have one.
func (h *hand) doBatch(taking context.Context, shift *run.Shift, b batch) (whole bool) {
	// What took no call is cheap to do again, and is stored in bulk.
	const longestHeld = 200 * time.Millisecond
	var tasks []run.Task
	if persist(taking, func(ctx context.Context) (err error) {
		tasks, err = rows[run.Task](ctx, h.Fleet, `SELECT number, item, retry FROM posted_items
			WHERE posting = $1 AND number BETWEEN $2 AND $3 AND record IS NULL ORDER BY number`, b.Posting, b.First, b.Last)
		return err
	}, nil) != nil {
		return false
	}
	var numbers []int
	var records [][]byte
	stored := time.Now()
	for _, task := range tasks {
		record, called := shift.Do(taking, task)
		if record == nil {
			h.store(numbers, records)
			return false
		}
		numbers, records = append(numbers, task.Number), append(records, record)
		if called || time.Since(stored) > longestHeld {
			if !h.store(numbers, records) {
				return false
			}
			numbers, records, stored = nil, nil, time.Now()
		}
	}
	return h.store(numbers, records)
}

// store gives items their records, unless another worker has been quicker.
func (h *hand) store(numbers []int, records [][]byte) (stored bool) {
	if len(numbers) == 0 {
		return true
	}
	ctx, cancel := outlast(h.ctx, lease/2)
	defer cancel()
	h.items.Add(int64(len(numbers)))
	return persist(ctx, func(ctx context.Context) error {
		return h.exec(ctx, `UPDATE posted_items SET item = NULL, record = ($3::bytea[])[array_position($2::bigint[], number)]
			WHERE posting = $1 AND number BETWEEN $4 AND $5 AND number = ANY($2) AND record IS NULL`,
			h.posting, numbers, records, numbers[0], numbers[len(numbers)-1])
	}, nil) == nil
}

// sharedLimits keep a run's rate and budget in its posting, by the database's clock.
type sharedLimits struct {
	*Fleet
	posting string
	terms   run.Terms
}

// Spend books the next free moment for a call. A booking whose answer is lost is made again, so
// a run may make fewer calls than its budget, and never more.
func (l *sharedLimits) Spend(ctx context.Context) error {
	gap := 0.0
	if l.terms.Rate > 0 {
		gap = 1 / l.terms.Rate
	}
	type booking struct{ Wait float64 }
	var booked []booking
	err := persist(ctx, func(ctx context.Context) (err error) {
		booked, err = rows[booking](ctx, l.Fleet, `UPDATE postings
			SET calls = calls + 1, last_call = greatest(last_call + make_interval(secs => $2), clock_timestamp())
			WHERE id = $1 AND ($3::bigint = 0 OR calls < $3) RETURNING extract(epoch FROM last_call - clock_timestamp())::float8`, l.posting, gap, l.terms.MaxCalls)
		return err
	}, nil)
	if err != nil || len(booked) == 0 {
		return cmp.Or(err, run.ErrBudget)
	}
	return pause(ctx, time.Duration(booked[0].Wait*float64(time.Second)))
}
