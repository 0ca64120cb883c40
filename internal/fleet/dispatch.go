package fleet

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/handrail-llm/handrail/internal/run"
)

const (
	// longestOutage is how long a coordinator waits for its database.
	longestOutage = 5 * time.Minute
	// keptFor is how long the records of a coordinator that was killed wait for it to resume.
	keptFor = 7 * 24 * time.Hour
)

// coordinator is one posting of a run.
type coordinator struct {
	*Fleet
	id    string
	share *run.Share
	river *river.Client[pgx.Tx]

	next      func() (run.Task, error, bool)
	exhausted bool
	// out holds the items that are posted and not yet kept.
	out map[int]struct{}
	crew
	// kept counts the records since the crew was last reviewed.
	kept int
	// inTouch is since when the database has answered without a break.
	inTouch time.Time
}

// Dispatch implements [run.Dispatcher].
func (f *Fleet) Dispatch(ctx context.Context, share *run.Share) error {
	client, err := river.NewClient(riverpgxv5.New(f.pool), &river.Config{Logger: silent})
	if err != nil {
		return err
	}
	c := &coordinator{Fleet: f, id: "handrail_" + strings.ToLower(rand.Text()), share: share, river: client, out: map[int]struct{}{}, inTouch: time.Now()}
	if err := c.salvage(ctx); err != nil {
		return err
	}
	next, stop := iter.Pull2(share.Tasks)
	defer stop()
	c.next = next

	if err = c.post(ctx); err == nil {
		beating, quiet := context.WithCancel(ctx)
		var heart sync.WaitGroup
		heart.Go(func() { // apart from the loop, which may be long in reading past items that are done
			for pause(beating, beat) == nil {
				_ = persist(beating, func(ctx context.Context) error {
					return c.exec(ctx, "UPDATE postings SET seen = now() WHERE id = $1", c.id)
				}, nil)
			}
		})
		err = c.loop(ctx)
		quiet()
		heart.Wait()
	}
	c.withdraw(ctx)
	return err
}

// ask repeats a step through an outage of the database.
func (c *coordinator) ask(ctx context.Context, step func(context.Context) error) error {
	away := false
	err := persist(ctx, step, func(err error, lasted time.Duration) error {
		if lasted > longestOutage {
			return fmt.Errorf("the database %s has failed for %s: %w", c.Fleet, longestOutage, err)
		} else if !away {
			c.share.Say("waiting for the database %s: %v", c.Fleet, err)
		}
		away = true
		return nil
	})
	if away {
		c.inTouch = time.Now()
	}
	return err
}

// salvage keeps what workers did for a coordinator of this run that was killed, and clears away
// postings that no one has come back for.
func (c *coordinator) salvage(ctx context.Context) error {
	type posting struct {
		ID  string
		Own bool
	}
	var old []posting
	err := c.ask(ctx, func(ctx context.Context) (err error) {
		old, err = rows[posting](ctx, c.Fleet, `UPDATE postings SET open = FALSE WHERE run_id = $1 OR seen < now() - $2::interval
			RETURNING id, run_id = $1`, c.share.RunID, keptFor)
		return err
	})
	for _, p := range old {
		if err == nil && p.Own {
			err = c.drain(ctx, p.ID)
		}
		if err == nil {
			err = c.ask(ctx, func(ctx context.Context) error { return c.remove(ctx, p.ID) })
		}
	}
	return err
}

func (c *coordinator) post(ctx context.Context) error {
	terms, err := json.Marshal(c.share.Terms)
	if err != nil {
		return err
	}
	return c.ask(ctx, func(ctx context.Context) error {
		return c.exec(ctx, "INSERT INTO postings (id, run_id, version, terms, calls) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
			c.id, c.share.RunID, c.version, terms, c.share.Spent)
	})
}

func (c *coordinator) loop(ctx context.Context) error {
	const idle = 40 * time.Millisecond
	c.reviewed, c.staffed = time.Now(), time.Now()
	for {
		if err := c.feed(ctx); err != nil {
			return err
		}
		more, err := c.collect(ctx, c.id)
		if err != nil || c.exhausted && len(c.out) == 0 {
			return err
		}
		if time.Since(c.reviewed) >= beat {
			err = c.review(ctx)
		}
		if err == nil && !more {
			err = pause(ctx, idle)
		}
		if err != nil {
			return err
		}
	}
}

// collect moves some of a posting's records to the run's folder, and says if there may be more.
func (c *coordinator) collect(ctx context.Context, posting string) (more bool, err error) {
	const most = 2000
	type recorded struct {
		Number int
		Record []byte
	}
	var found []recorded
	if err := c.ask(ctx, func(ctx context.Context) (err error) {
		found, err = rows[recorded](ctx, c.Fleet, "SELECT number, record FROM posted_items WHERE posting = $1 AND record IS NOT NULL ORDER BY number LIMIT $2", posting, most)
		return err
	}); err != nil || len(found) == 0 {
		return false, err
	}
	var numbers []int
	var records [][]byte
	for _, row := range found {
		numbers = append(numbers, row.Number)
		if _, awaited := c.out[row.Number]; awaited || posting != c.id {
			records = append(records, row.Record)
			delete(c.out, row.Number)
		}
	}
	if err := c.share.Keep(records); err != nil {
		return false, err
	}
	c.kept += len(records)
	return len(found) == most, c.ask(ctx, func(ctx context.Context) error {
		return c.exec(ctx, "DELETE FROM posted_items WHERE posting = $1 AND number = ANY($2) AND number BETWEEN $3 AND $4",
			posting, numbers, numbers[0], numbers[len(numbers)-1])
	})
}

// drain waits for the workers of a closed posting to store what they have, and keeps all of it.
func (c *coordinator) drain(ctx context.Context, posting string) error {
	const longest, again = 3 * time.Second, 50 * time.Millisecond
	for start, busy := time.Now(), true; busy && time.Since(start) < longest; {
		if err := c.ask(ctx, func(ctx context.Context) error {
			return c.pool.QueryRow(ctx, "SELECT EXISTS (SELECT FROM crews WHERE posting = $1 AND refusal = '' AND seen > now() - $2::interval)", posting, longest).Scan(&busy)
		}); err != nil {
			return err
		}
		if busy {
			time.Sleep(again)
		}
	}
	for {
		if more, err := c.collect(ctx, posting); err != nil || !more {
			return err
		}
	}
}

// withdraw ends the posting. If the database is away, resuming does the same.
func (c *coordinator) withdraw(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lease)
	defer cancel()
	err := c.exec(ctx, "UPDATE postings SET open = FALSE WHERE id = $1", c.id)
	if err == nil && len(c.out) > 0 {
		err = c.drain(ctx, c.id)
	}
	if err == nil {
		err = c.remove(ctx, c.id)
	}
	if err != nil && !errors.Is(err, context.Canceled) {
		c.share.Say("warning: cannot take the run out of the database, so workers stop within %s: %v", lease, err)
	}
}
