package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/internal/run"
)

// crew is what a coordinator knows of its workers.
type crew struct {
	// lanes is how many items they do at once between them.
	lanes     int
	perSecond float64
	// staffed is when the run last had a worker, or began.
	reviewed, staffed time.Time
	// told holds what the user has been told, which is not said twice.
	told []string
}

type member struct {
	Worker  string
	Lanes   int
	Refusal string
}

// review looks at who is working. It returns an error if the run cannot go on.
func (c *coordinator) review(ctx context.Context) error {
	c.perSecond = (c.perSecond + float64(c.kept)/time.Since(c.reviewed).Seconds()) / 2
	c.kept, c.reviewed = 0, time.Now()

	var members []member
	var intact bool
	if err := c.ask(ctx, func(ctx context.Context) (err error) {
		members, err = rows[member](ctx, c.Fleet, "SELECT worker, lanes, refusal FROM crews WHERE posting = $1 AND seen > now() - $2::interval ORDER BY worker", c.id, lease)
		if err != nil {
			return err
		}
		return c.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM postings WHERE id = $1 AND open)
			AND ($2 OR (SELECT min(number) FROM posted_items WHERE posting = $1) IS NOT NULL)`, c.id, len(c.out) == 0).Scan(&intact)
	}); err != nil {
		return err
	}
	if !intact {
		return fmt.Errorf("the database %s no longer has the run's items: it has lost data, or a copy of the run's folder was resumed", c.Fleet)
	}
	if err := c.count(members); err != nil {
		return err
	}
	return c.rescue(ctx)
}

func (c *coordinator) count(members []member) error {
	// grace gives every worker the time to answer a posting.
	const grace = 4 * beat
	working, spent := 0, false
	var refused []member
	c.lanes = 0
	for _, m := range members {
		switch m.Refusal {
		case "":
			working, c.lanes, c.staffed = working+1, c.lanes+m.Lanes, time.Now()
		case run.ErrBudget.Error():
			spent = true
		default:
			refused = append(refused, m)
		}
	}
	c.share.SetStatus(fmt.Sprintf("%d workers", working))
	switch {
	case working > 0:
		if working == 1 {
			c.share.SetStatus("1 worker")
		}
		for _, m := range refused {
			c.tell(fmt.Sprintf("warning: the worker %s takes no part: %s", m.Worker, m.Refusal))
		}
	case spent:
		return run.BudgetSpent(c.share.Terms.MaxCalls)
	case time.Since(c.staffed) < grace || time.Since(c.inTouch) < grace:
	case len(refused) > 0:
		return run.Fatal(fmt.Errorf("no worker can do the run; %s says: %s", refused[0].Worker, refused[0].Refusal))
	default:
		c.share.SetStatus("waiting for a worker")
		c.tell(fmt.Sprintf("no worker has taken the run, so it waits; start one with \"handrail worker --database URL\" on %s", c.Fleet))
	}
	return nil
}

func (c *coordinator) tell(message string) {
	if !slices.Contains(c.told, message) {
		c.told = append(c.told, message)
		c.share.Say("%s", message)
	}
}

// rescue frees the batches that no living worker has in hand, and clears away those that are done.
func (c *coordinator) rescue(ctx context.Context) error {
	const mostLosses = 5
	if time.Since(c.inTouch) < lease/2 { // workers may have been silent only for want of the database
		return nil
	}
	type lost struct {
		Attempt int
		Batch   batch
	}
	var freed []lost
	err := c.ask(ctx, func(ctx context.Context) (err error) {
		freed, err = rows[lost](ctx, c.Fleet, `WITH done AS (DELETE FROM river_job WHERE queue = $1 AND state = 'completed')
			UPDATE river_job SET state = 'available', scheduled_at = now(), finalized_at = NULL
			WHERE queue = $1 AND state IN ('running', 'retryable', 'scheduled', 'cancelled', 'discarded') AND attempted_at < now() - $2::interval
				AND id NOT IN (SELECT unnest(jobs) FROM crews WHERE posting = $1 AND seen > now() - $2::interval)
			RETURNING attempt, args`, c.id, lease)
		return err
	})
	for _, job := range freed {
		if job.Attempt >= mostLosses {
			err = errors.Join(err, run.Fatal(fmt.Errorf("%d workers died on items %d to %d; see their logs, and whether they ran out of memory",
				job.Attempt, job.Batch.First, job.Batch.Last)))
			break
		}
	}
	return err
}
