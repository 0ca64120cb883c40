package guard

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

const (
	// mostMonitored bounds the requests that async rails may be scoring at once.
	mostMonitored  = 64
	monitorTimeout = 5 * time.Minute
)

// sample chooses the async rails that will score a request.
func (g *Guard) sample() (chosen []*Rail) {
	for _, rail := range g.Rails {
		if rail.Async && rand.Float64() < rail.Sample {
			chosen = append(chosen, rail)
		}
	}
	return chosen
}

// chosen reports whether a rail takes part in this run. With no answer waiting, all of them do.
func (r *run) chosen(rail *Rail) bool {
	if r.sampled != nil {
		return slices.Contains(r.sampled, rail)
	}
	return !rail.Async || r.findings != nil
}

// monitor starts async rails on a request that has been answered. They see what was masked as
// placeholders, and their steps reach the trace through [trace.Trace.Wait].
func (r *run) monitor(rails []*Rail, returned *llm.Collector) {
	if rails == nil || r.forwarded == nil || r.received.Route != "" {
		return
	}
	if r.monitoring.Add(1) > mostMonitored {
		r.monitoring.Add(-1)
		for _, rail := range rails {
			r.trace.Add(time.Now(), trace.Step{
				Kind: trace.RailStep, Name: rail.Name, Check: rail.Check, Stage: string(rail.Stage), Async: true,
				Error: "skipped, because async rails are falling behind; lower their sample",
			})
		}
		return
	}
	conversation := *r.forwarded
	if reply := returned.Reply(); len(reply.Choices) > 0 {
		conversation.Messages = slices.Concat(conversation.Messages, []llm.Message{reply.Choices[0].Message})
	}
	done, later := make(chan *trace.Trace, 1), trace.New()
	ctx, cancel := context.WithTimeout(trace.Into(context.WithoutCancel(r.ctx), later), monitorTimeout)
	r.trace.Follow(done, cancel)
	go func() {
		defer cancel()
		r.examine(ctx, r.masked(&conversation), prompt{}, rails)
		r.monitoring.Add(-1)
		done <- later
	}()
}
