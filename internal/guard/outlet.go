package guard

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// errCallerLeft unwinds a request whose caller has stopped reading.
var errCallerLeft = errors.New("the caller stopped reading")

// ownPart numbers a part that Handrail writes, above any of the model's.
const ownPart = 1 << 20

// outlet is the way to the caller. It remembers enough of what has left to end any answer well.
type outlet struct {
	*run
	yield func(*llm.Chunk, error) bool

	choices  []shown
	returned llm.Collector
	// monitors are the async rails that will read the answer.
	monitors []*Rail
}

type shown struct{ text, finished bool }

func (o *outlet) send(chunk *llm.Chunk) error {
	for _, d := range chunk.Deltas {
		for len(o.choices) <= d.Choice {
			o.choices = append(o.choices, shown{})
		}
		c := &o.choices[d.Choice]
		c.text = c.text || d.Part.Kind == llm.Text && d.Part.Text != ""
		c.finished = c.finished || d.Finish != ""
		if d.Part.Kind == llm.Opaque {
			o.trace.NoteUnread(d.Part.Name)
		}
	}
	if o.trace.Exchange != nil || o.monitors != nil {
		o.returned.Add(chunk)
	}
	if !o.yield(chunk, nil) {
		return errCallerLeft
	}
	return nil
}

// stop ends the answer with a rail's message, or returns the error that takes its place.
func (o *outlet) stop(halt *stop) error {
	o.stoppedBy(halt)
	last, finish := &llm.Chunk{Model: o.trace.Model}, llm.Filtered
	if halt.action == check.Answer {
		finish = llm.Stopped
	} else {
		o.rememberBlock(o.received, halt.message)
	}
	for _, chunk := range halt.withheld {
		last.Usage.Update(chunk.Usage)
		if last.Model = cmp.Or(chunk.Model, last.Model); chunk.Header != nil {
			last.Header = chunk.Header
		}
	}
	const mostChoices = 128
	for i := range max(1, len(o.choices), min(o.received.Params.Choices, mostChoices)) {
		message := halt.message
		if i < len(o.choices) && o.choices[i].finished && i != halt.choice {
			continue
		} else if i < len(o.choices) && o.choices[i].text {
			message = afterShownText + message
		}
		last.Deltas = append(last.Deltas, llm.Delta{Choice: i, Index: ownPart, Part: llm.Part{Kind: llm.Text, Text: message}, End: true, Finish: finish})
	}
	if halt.asError && finish == llm.Filtered || o.received.Route != "" || len(last.Deltas) == 0 {
		return &llm.Error{Status: http.StatusBadRequest, Code: "content_blocked", Message: halt.message}
	}
	return o.send(last)
}

func (r *run) stoppedBy(halt *stop) {
	r.trace.Status, r.trace.Rail = trace.Blocked, halt.rail
	if halt.action == check.Answer {
		r.trace.Status = trace.Modified
	}
}

func (o *outlet) close() {
	o.trace.Duration = time.Since(o.trace.Start)
	if o.trace.Exchange != nil {
		o.trace.Exchange.Returned = o.returned.Reply()
	}
}
