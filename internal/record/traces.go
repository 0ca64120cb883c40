package record

import (
	"context"
	"time"

	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
)

const (
	// traceQueueBytes bounds the memory that waiting traces hold. Past it they are dropped.
	traceQueueBytes = 256 << 20
	traceLinger     = 50 * time.Millisecond
	// tracesAtOnce keeps a transaction short, since audit records wait while it lasts.
	tracesAtOnce = 512
)

// weight estimates the memory that a waiting request holds: its body, and two copies of its text.
func (q *Request) weight() int {
	weight := 4 << 10
	if x := q.Trace.Exchange; x != nil && x.Received != nil {
		weight += len(x.Received.Wire.JSON) + 2*textSize(x.Received.Messages) + 2*textSize(messagesOf(x.Answered))
	}
	return weight
}

func textSize(messages []llm.Message) (size int) {
	for _, m := range messages {
		for i := range m.Parts {
			size += len(m.Parts[i].Text)
		}
	}
	return size
}

func (r *Recorder) writeTraces(requests []*Request) error {
	for len(requests) > 0 {
		traces, memo := make([]*store.Trace, min(len(requests), tracesAtOnce)), scrub.Memo{}
		for i := range traces {
			traces[i] = requests[i].stored(r.options.Content, memo)
		}
		if err := r.write(func(ctx context.Context) error { return r.store.AddTraces(ctx, traces) }); err != nil {
			r.tracesDropped.Add(int64(len(requests))) // the rest would each wait as long to fail
			return err
		}
		r.tracesWritten.Add(int64(len(traces)))
		requests = requests[len(traces):]
	}
	return nil
}
