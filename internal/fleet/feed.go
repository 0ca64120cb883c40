package fleet

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
)

const (
	// batchTime is how long a batch should take: long beside River's cost for a job, and short
	// beside the run, whose end waits for the last batch.
	batchTime = 250 * time.Millisecond
	// batchesAhead is how many batches are kept posted for each lane.
	batchesAhead = 4

	mostBatchItems = 256
	mostBatchBytes = 1 << 20
	mostFeedBytes  = 4 << 20
	mostOut        = 200_000
)

// batchSize is how many items one lane does in [batchTime], and fewer as the run nears its end.
func batchSize(perSecond float64, lanes, left int) int {
	return max(min(int(perSecond*batchTime.Seconds())/lanes, left/(batchesAhead*lanes), mostBatchItems), 1)
}

// feed posts more items if the workers will soon want them.
func (c *coordinator) feed(ctx context.Context) error {
	lanes := max(c.lanes, c.share.Terms.Concurrency)
	size := batchSize(c.perSecond, lanes, c.share.Left())
	var items [][]any
	var batches []river.InsertManyParams
	for fed := 0; !c.exhausted && len(c.out) < min(batchesAhead*lanes*size, mostOut) && fed < mostFeedBytes; {
		b, count, bytes := batch{Posting: c.id}, 0, 0
		for ; count < size && bytes < mostBatchBytes; count++ {
			task, err, more := c.next()
			if err != nil {
				return err
			} else if c.exhausted = !more; c.exhausted {
				break
			}
			if b.Last = task.Number; count == 0 {
				b.First = task.Number
			}
			c.out[task.Number] = struct{}{}
			items, bytes = append(items, []any{c.id, task.Number, task.Retry, task.Item}), bytes+len(task.Item)
		}
		if fed += bytes; count > 0 {
			batches = append(batches, river.InsertManyParams{Args: b, InsertOpts: &river.InsertOpts{Queue: c.id}})
		}
	}
	if len(items) == 0 {
		return nil
	}
	last := items[len(items)-1][1]
	return c.ask(ctx, func(ctx context.Context) error {
		return pgx.BeginFunc(ctx, c.pool, func(tx pgx.Tx) error {
			// A commit can succeed and its answer be lost, and then there is nothing to repeat.
			moved, err := tx.Exec(ctx, "UPDATE postings SET last_posted = $2 WHERE id = $1 AND last_posted < $2", c.id, last)
			if err != nil || moved.RowsAffected() == 0 {
				return err
			}
			if _, err := tx.CopyFrom(ctx, pgx.Identifier{"posted_items"}, []string{"posting", "number", "retry", "item"}, pgx.CopyFromRows(items)); err != nil {
				return err
			}
			_, err = c.river.InsertManyFastTx(ctx, tx, batches)
			return err
		})
	})
}
