package record

import (
	"context"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/pattern"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// What a stored trace may hold. Lengths are in bytes.
const (
	longestSide    = 32 << 10 // of each of received, forwarded, answered and returned
	longestPart    = 16 << 10
	longestNote    = 2 << 10 // a reason, an error or an attribute
	longestName    = 128
	mostSteps      = 500
	mostAttributes = 32
	// partCost is what a part counts for beside its text, which bounds the number of them.
	partCost = 128
	// margin is read past a cut, so that a value which the cut would split is still recognised.
	margin = 1 << 10
)

// stored returns the request's trace, cleaned and cut to size.
func (q *Request) stored(content Content, memo scrub.Memo) *store.Trace {
	t := &store.Trace{Trace: q.Trace, Key: q.KeyName, Content: string(content)}
	rules := scrub.Rules{KeepPersonal: content == Full, Keys: q.Keys}
	if content != Full {
		rules.Checks = q.ownFinders()
	}
	var c cleaning
	if content == None { // an error may quote the text
		withhold(&t.Error)
	}
	c.add(&t.Model, longestName)
	c.add(&t.Error, longestNote)
	for i := range t.Unread {
		c.add(&t.Unread[i], longestName)
	}
	t.Steps = t.Steps[:min(len(t.Steps), mostSteps)]
	for i := range t.Steps {
		s := &t.Steps[i]
		if s.Score = finite(s.Score); content == None {
			s.Reason, s.Attributes = "", nil
			withhold(&s.Error)
		}
		if s.Kind != trace.RailStep && s.Kind != trace.ModelStep { // whose names are the config's
			c.add(&s.Name, longestName)
		}
		c.add(&s.Model, longestName)
		c.add(&s.Label, longestName)
		c.add(&s.Reason, longestNote)
		c.add(&s.Error, longestNote)
		c.addAttributes(&s.Attributes)
	}
	if x := t.Exchange; x != nil {
		if x.Received != nil {
			t.Received, t.Omitted = c.side(x.Received.Messages)
		}
		if x.Forwarded != nil {
			t.Forwarded, _ = c.side(x.Forwarded.Messages)
		}
		t.Answered, _ = c.side(messagesOf(x.Answered))
		t.Returned, _ = c.side(messagesOf(x.Returned))
		t.Exchange = nil
	}
	c.run(rules, memo)
	return t
}

func withhold(failure *string) {
	if *failure != "" {
		*failure = "an error, whose text is not kept"
	}
}

// ownFinders returns the checks of the config's rails that found something private in this request,
// or may not have read all of it. They know what the built-in ones do not, such as the form of an
// employee number.
func (q *Request) ownFinders() (finders []check.Check) {
	for _, rail := range q.Guard.Rails {
		hit := func(s trace.Step) bool { return s.Hit && s.Name == rail.Name && s.Stage == string(rail.Stage) }
		if findsPrivate(rail) && (q.Trace.Status != trace.Passed && isByRule(rail) || slices.ContainsFunc(q.Trace.Steps, hit)) {
			finders = append(finders, rail.Judge)
		} else if rail.Check == "prompt_leak" { // its secrets are in the system prompt of every request
			finders = append(finders, namedSecrets(rail.Judge))
		}
	}
	return finders
}

// namedSecrets has a leak check find only the secrets that its rail names. Their label is one that
// a replay knows it cannot refill.
func namedSecrets(leak check.Check) check.Func {
	return func(ctx context.Context, in *check.Input) (check.Result, error) {
		result, err := leak.Check(ctx, &check.Input{Stage: check.StageOutput, Part: in.Part, Turn: &check.Turn{Request: &llm.Request{}}})
		for i := range result.Spans {
			result.Spans[i].Label = "CONFIDENTIAL"
		}
		return result, err
	}
}

func findsPrivate(rail *guard.Rail) bool {
	if rail.Check == "secrets" || rail.Check == "pii" && len(rail.Params) <= len("{}") {
		return false // no more than the built-in ones
	}
	return rail.Traits.Pure && (rail.Check == "pii" || rail.Action == check.Mask || rail.Action == check.Redact)
}

// isByRule reports whether a rail needs no model, and so costs little to run again.
func isByRule(rail *guard.Rail) bool {
	_, is := rail.Judge.(*pattern.Search)
	return is
}

// side returns as many of the last messages as fit, and how many were left out.
func (c *cleaning) side(messages []llm.Message) (kept []store.Message, omitted int) {
	room, first := longestSide, len(messages)
	for ; first > 0 && room > 2*partCost; first-- {
		m := messages[first-1]
		parts := make([]store.Part, 0, min(len(m.Parts), room/partCost))
		for room -= partCost; len(parts) < len(m.Parts) && room > partCost; {
			p, limit := m.Parts[len(parts)], min(room-partCost, longestPart)
			if p.Kind == llm.Opaque || p.Kind == llm.Aside { // an aside spells the answer out in pieces that no check would know
				p.Text = ""
			}
			parts = append(parts, store.Part{Kind: p.Kind, Name: p.Name, Text: p.Text, Cut: len(p.Text) > limit})
			c.add(&parts[len(parts)-1].Name, longestName)
			c.add(&parts[len(parts)-1].Text, limit)
			room -= partCost + min(len(p.Text), limit)
		}
		c.addNeighbours(parts)
		if n := len(parts); n > 0 && n < len(m.Parts) {
			parts[n-1].Cut = true
		}
		kept = append(kept, store.Message{Role: m.Role, Parts: parts})
	}
	slices.Reverse(kept)
	return kept, first
}

func messagesOf(reply *llm.Reply) (messages []llm.Message) {
	if reply != nil {
		for _, choice := range reply.Choices {
			messages = append(messages, choice.Message)
		}
	}
	return messages
}
