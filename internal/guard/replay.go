package guard

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// A check that reads a whole turn is shown all of the conversation, but may well look only at its
// end. To cover history, each earlier turn is replayed: the check is shown the conversation as it
// stood when that turn was the last. A turn that hits is left out. Edits to a turn are made after
// the check's run on the whole conversation, and only to the messages that this run left alone,
// so that a check which reads every message edits none twice.
//
// A turn's replay is just the run that it had when it was new, so it is usually in the cache.

// replayBudget bounds the text that one request's replays may read, as a multiple of max_text.
const replayBudget = 4

// replay is one rail's pass over the earlier turns.
type replay struct {
	*walk
	rail *Rail
	hash conversationHash
	// edits holds, for each message of an earlier turn, what it is to become. Messages that
	// read the same share a list, in their order.
	edits  map[digest][]edit
	edited bool
	spent  int
}

// edit is a message's new form. If it is set and has no parts, the message is removed.
type edit struct {
	set   bool
	parts []llm.Part
}

// replayHistory leaves out of the request the earlier turns that hit. It returns nil if the rail
// does not read history.
func (w *walk) replayHistory(rail *Rail) (*replay, error) {
	if !rail.History && !rail.Traits.History || rail.Async {
		return nil, nil
	}
	given := *w.request
	p := &replay{walk: w, rail: rail, hash: conversationHash{request: &given}}
	ends := turnEnds(given.Messages)
	if len(ends) == 1 {
		return p, nil
	}
	p.edits = map[digest][]edit{}
	kept, start := make([]llm.Message, 0, len(given.Messages)), 0
	for _, end := range ends[:len(ends)-1] {
		turn := given.Messages[start:end]
		asked := len(turn) // what follows is the answer, which the turn's last request did not hold
		for asked > 0 && (turn[asked-1].Role == llm.Assistant || turn[asked-1].Role == llm.System) {
			asked--
		}
		stays, err := true, error(nil)
		if asked > 0 {
			stays, err = p.turn(append(kept, turn[:asked]...), asked, start+asked, turn[asked:])
		}
		if err != nil {
			return nil, err
		}
		for _, m := range turn {
			if stays || m.Role == llm.System {
				kept = append(kept, m)
			}
		}
		start = end
	}
	kept = append(kept, given.Messages[start:]...)
	w.request.Messages = kept
	return p, nil
}

func (p *replay) key(upTo int) verdictKey { return verdictKey{p.rail, p.hash.upTo(upTo)} }

// turn replays the turn that is the last count messages of shown, and reports whether it stays.
func (p *replay) turn(shown []llm.Message, count, upTo int, answer []llm.Message) (bool, error) {
	began, key := time.Now(), p.key(upTo)
	record := trace.Step{Kind: trace.RailStep, Name: p.rail.Name, Check: p.rail.Check, Stage: string(check.StageInput)}
	defer func() { p.trace.Add(began, record) }()

	result, known := p.verdicts.get(key)
	if known {
		record.Cached++
	} else {
		if p.spent += weigh(shown); p.spent > replayBudget*p.Config.MaxText {
			return false, llm.Errorf(http.StatusBadRequest, "history_too_long",
				"the rail %q has too many earlier turns to read in one request; send fewer, or raise max_text in the config", p.rail.Name)
		}
		record.Runs++
		var err error
		if result, err = p.ask(shown); err != nil {
			if record.Error = err.Error(); p.rail.PassOnError && p.ctx.Err() == nil {
				return true, nil
			}
			return false, p.checkFailed(p.rail, err)
		}
		result = forTurn(result, shown, count)
		p.verdicts.set(key, result)
	}

	action := cmp.Or(result.Action, p.rail.Action)
	// An answer of the check's own vouches for its turn. Any other means that the check was evaded.
	evaded := action == check.Answer && (len(answer) == 0 || !sameWords(answer[0].Text(), result.Say))
	if evaded || result.Hit && action != check.Flag && action != check.Answer {
		record.Hit, record.Score, record.Label, record.Reason, record.Action = true, result.Score, result.Label, result.Reason, actionLeaveOut
		p.modified(p.rail.Name)
		return false, nil
	}
	for i, m := range shown[len(shown)-count:] {
		var e edit
		if result.Messages != nil && result.Messages[i].Role != "" {
			e, p.edited, record.Action = edit{true, result.Messages[i].Parts}, true, string(check.Rewrite)
		}
		sum := digestOfMessage(m)
		p.edits[sum] = append(p.edits[sum], e)
	}
	return true, nil
}

func sameWords(a, b string) bool { return strings.TrimSpace(a) == strings.TrimSpace(b) }

// ask runs the check on an earlier conversation, with a memory of its own.
func (p *replay) ask(shown []llm.Message) (check.Result, error) {
	request := *p.request
	request.Messages = slices.Clip(shown)
	turn := &check.Turn{Request: &request, Memory: new(check.Memory)}
	defer turn.Memory.Release()
	last := len(shown) - 1
	for last > 0 && (shown[last].Role != llm.User || !shown[last].Has(llm.Text)) {
		last--
	}
	turn.Question = shown[last].Text()
	result, err := p.rail.call(p.ctx, &check.Input{Stage: check.StageInput, Part: llm.Part{Kind: llm.Text, Text: turn.Question}, Turn: turn})
	if err == nil && result.Messages == nil && result.Rewrite != nil {
		result.Messages = slices.Clone(shown)
		result.Messages[last] = llm.Say(shown[last].Role, *result.Rewrite)
	}
	return result, err
}

// forTurn reduces a result to what a replay needs. Its Messages, if any, become one for each of
// the last count shown: the message's new form, or the zero value if it was left alone.
func forTurn(result check.Result, shown []llm.Message, count int) check.Result {
	reduced := check.Result{Hit: result.Hit, Score: result.Score, Label: result.Label, Reason: result.Reason, Action: result.Action, Say: result.Say}
	if result.Messages == nil {
		return reduced
	}
	returned, fresh := map[digest][]int{}, slices.Clone(result.Messages)
	for i, m := range result.Messages {
		sum := digestOfMessage(m)
		returned[sum] = append(returned[sum], i)
	}
	var changed []int
	for i, m := range shown {
		if sum := digestOfMessage(m); len(returned[sum]) > 0 {
			fresh[returned[sum][0]].Role, returned[sum] = "", returned[sum][1:]
		} else if at := i - (len(shown) - count); at >= 0 && m.Role != llm.System {
			changed = append(changed, at)
		}
	}
	// A changed message became the last new one of its role or, if there is none, was removed.
	reduced.Messages = make([]llm.Message, count)
	for _, at := range slices.Backward(changed) {
		next := &reduced.Messages[at]
		next.Role = shown[len(shown)-count+at].Role
		for i, m := range slices.Backward(fresh) {
			if m.Role == next.Role {
				next.Parts, fresh = slices.Clone(m.Parts), fresh[:i]
				break
			}
		}
		for i := range next.Parts {
			next.Parts[i].Origin = nil // it would keep the whole request alive in the cache
		}
	}
	return reduced
}

// finish keeps the verdict on the last turn for when that is history, and makes the edits that
// the check left unmade. shown is what the check was given.
func (p *replay) finish(shown []llm.Message, v *verdict) {
	given := p.hash.request.Messages
	if n := len(given); v.err == nil && v.Rewrite == nil && n > 0 && p.findings == nil {
		ends := append([]int{0}, turnEnds(given)...)
		p.verdicts.set(p.key(n), forTurn(v.Result, shown, n-ends[len(ends)-2]))
	}
	if !p.edited {
		return
	}
	messages := make([]llm.Message, 0, len(p.request.Messages))
	for _, m := range p.request.Messages {
		var e edit
		if sum := digestOfMessage(m); len(p.edits[sum]) > 0 {
			e, p.edits[sum] = p.edits[sum][0], p.edits[sum][1:]
		}
		if e.set {
			m.Parts = withOrigins(e.parts, m.Parts)
		}
		if !e.set || len(m.Parts) > 0 {
			messages = append(messages, m)
		}
	}
	p.request.Messages = messages
	p.modified(p.rail.Name)
}

// withOrigins gives each new part the origin of the next old one of its kind.
func withOrigins(parts, old []llm.Part) []llm.Part {
	parts = slices.Clone(parts)
	byKind := map[llm.Kind][]any{}
	for _, part := range old {
		byKind[part.Kind] = append(byKind[part.Kind], part.Origin)
	}
	for i, part := range parts {
		if origins := byKind[part.Kind]; len(origins) > 0 {
			parts[i].Origin, byKind[part.Kind] = origins[0], origins[1:]
		}
	}
	return parts
}

func digestOfMessage(m llm.Message) digest {
	hash := conversationHash{request: &llm.Request{Messages: []llm.Message{m}}}
	return hash.upTo(1)
}

// weigh returns about how many bytes messages take up.
func weigh(messages []llm.Message) (size int) {
	const overhead = 96
	for _, m := range messages {
		size += overhead
		for _, part := range m.Parts {
			size += overhead + len(part.Text)
		}
	}
	return size
}
