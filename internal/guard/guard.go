// Package guard applies rails to a request on its way to a model, and to the answer on its way back.
//
// On the way in (inbound.go) a request is cut into passages: the user's words, a tool's result, a
// pasted document. Each passage has a site, and the plan (plan.go) says which rails run there.
// On the way out (outbound.go) chunks wait in a queue while their text flows down a lane of
// rails (lane.go), and leave once all of it has come through. A plain answer is a stream of one
// chunk. Both directions judge text through inspect.go and act on it through act.go.
package guard

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/mask"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/pasted"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Options are what a guard is made of.
type Options struct {
	Config *config.Config
	// Rails are the config's rails with their checks built, each stage's in order.
	Rails []*Rail
	// Model is what the guard stands in front of.
	Model llm.Model
	// Composes says that the model is a dialog: it records its own calls, and each text part of its
	// answer is a message, which is checked as soon as it ends.
	Composes bool
	// Knowledge, if set, is the documents that the model answers from.
	Knowledge Knowledge
	// MaskKey keys the hash that placeholders are made from.
	MaskKey []byte
	// Shadow records what the rails would have done, and changes nothing.
	Shadow bool
}

// Guard is a model with rails round it. It is safe for concurrent use.
type Guard struct {
	Options
	plan      plan
	templates []pasted.Template
	verdicts  verdictCache
	// blockMessages are the replies by which a blocked turn is known when it comes back as history.
	blockMessages []string
	// improvised says that a check has blocked with some other message, which verdicts then holds.
	improvised atomic.Bool
	// monitoring counts the requests that async rails are scoring.
	monitoring atomic.Int32
	// open counts the requests under way.
	open   atomic.Int64
	closed atomic.Bool
}

// New returns a guard, or the faults in its config.
func New(options Options) (*Guard, error) {
	templates, err := pasted.Compile(options.Config.Context)
	faults := []error{err}
	g := &Guard{Options: options, plan: newPlan(options.Rails, options.Config.Parallel), templates: templates}
	for _, rail := range options.Rails {
		faults = append(faults, rail.validate(), g.plan.checkReach(rail))
		if rail.may(check.Block) || rail.may(check.Retry) {
			g.blockMessages = append(append(g.blockMessages, rail.blockMessage()), rail.Says...)
		}
	}
	if options.Config.BlockUnreadable {
		g.blockMessages = append(g.blockMessages, unreadableMessage)
	}
	return g, errors.Join(faults...)
}

// HasRails reports whether any rail reads text of the given stage.
func (g *Guard) HasRails(stage check.Stage) bool { return g.plan.reads(stage) }

// run is one request's passage through the guard.
type run struct {
	*Guard
	ctx      context.Context
	trace    *trace.Trace
	received *llm.Request
	vault    mask.Vault
	memory   check.Memory
	// helper says that the request is one that a framework made for itself.
	helper bool
	// paid says that the model has been called, so a retry by the caller would cost again.
	paid bool
	// findings, if not nil, collects each rail's result.
	findings *[]Finding
	// background is what is known of the conversation round a text that is checked alone.
	background prompt
	// sampled are the async rails chosen to score this request. On such a run no other rail acts.
	sampled []*Rail
	// prompt is set once the way in is finished.
	prompt *prompt
	terms  Terms
	// forwarded is the request as the model was first given it.
	forwarded *llm.Request
	// offered holds the names of the request's tools, once they are needed.
	offered map[string]bool
}

type runKey struct{}

// start begins a run, which must be ended.
func (g *Guard) start(ctx context.Context, req *llm.Request) *run {
	g.open.Add(1)
	r := &run{Guard: g, trace: trace.From(ctx), received: req, vault: mask.NewVault(g.MaskKey)}
	if r.trace == nil {
		r.trace = trace.New()
		ctx = trace.Into(ctx, r.trace)
	}
	r.terms, _ = ctx.Value(termsKey{}).(Terms)
	r.ctx = context.WithValue(models.WithRequest(ctx), runKey{}, r)
	r.trace.Config, r.trace.Protocol, r.trace.Model, r.trace.Shadow = g.Config.ID, req.Wire.Protocol, r.modelName(), g.Shadow
	if r.trace.Exchange != nil {
		r.trace.Exchange.Received = req
	}
	return r
}

func (r *run) modelName() string {
	if i := slices.IndexFunc(r.Config.Models, func(m config.Model) bool { return m.Type == "main" }); i >= 0 {
		return cmp.Or(r.received.Model, r.Config.Models[i].Name)
	}
	return r.received.Model
}

// Generate implements [llm.Model]. The outcome is recorded in the context's trace, if it has one.
func (g *Guard) Generate(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	return func(yield func(*llm.Chunk, error) bool) {
		r := g.start(ctx, req)
		defer r.end()
		out := &outlet{run: r, yield: yield, monitors: g.sample()}
		defer out.close()
		var err error
		if g.Shadow {
			err = r.shadow(out)
		} else {
			err = r.enforce(out)
		}
		if stop, ok := errors.AsType[*stop](err); ok {
			err = out.stop(stop)
		} else if err != nil && !errors.Is(err, errCallerLeft) {
			r.fail(err)
		} else if err == nil {
			r.monitor(out.monitors, &out.returned)
		}
		if err != nil && !errors.Is(err, errCallerLeft) {
			yield(nil, err)
		}
	}
}

func (r *run) enforce(out *outlet) error {
	prompt, err := r.inbound(r.received)
	if err == nil {
		err = r.inform(prompt, "")
	}
	if err != nil {
		return err
	}
	r.forwarded = prompt.request
	if r.received.Route != "" || !r.plan.watchesAnswers && r.vault.Empty() && !r.Config.BlockUnreadable {
		return r.ask(prompt.request, out.send)
	}
	if r.mayRetry() {
		return r.askUntilAccepted(prompt, out)
	}
	answer := r.newAnswer(prompt, !r.received.Stream, out.send)
	if err := r.ask(prompt.request, answer.take); err != nil {
		return err
	}
	return answer.end()
}

// fail records an error that ends the request.
func (r *run) fail(err error) {
	r.trace.Status = trace.Failed
	r.trace.Error = cmp.Or(r.trace.Error, err.Error())
}

// modified records that a rail changed something. The first to do so is named.
func (r *run) modified(rail string) {
	if r.trace.Status == trace.Passed {
		r.trace.Status, r.trace.Rail = trace.Modified, rail
	}
}
