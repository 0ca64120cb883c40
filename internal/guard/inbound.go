package guard

import (
	"errors"
	"net/http"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/llm"
)

const (
	embeddingsRoute   = "embeddings"
	unreadableMessage = "I can only accept text here, not images, audio or files."
)

// inbound returns the request as the model may see it.
func (r *run) inbound(req *llm.Request) (*prompt, error) {
	req = withoutContext(req)
	if req.Route == embeddingsRoute && !r.Config.GuardEmbeddings {
		return &prompt{request: req}, nil
	}
	if err := r.admit(req); err != nil {
		return nil, err
	}
	var p *prompt
	for i := range r.plan.phases {
		w := &walk{run: r, prompt: r.background, phase: &r.plan.phases[i], couldBeHelper: couldBeHelper(r.received)}
		if err := w.guardRequest(req); err != nil {
			return nil, err
		}
		if err := w.guardWholeTurn(); err != nil {
			return nil, err
		}
		p, req = &w.prompt, w.request
	}
	r.prompt = p
	return p, nil
}

func withoutContext(req *llm.Request) *llm.Request {
	isContext := func(m llm.Message) bool { return m.Role == llm.Context }
	if !slices.ContainsFunc(req.Messages, isContext) {
		return req
	}
	without := *req
	without.Messages = slices.DeleteFunc(slices.Clone(req.Messages), isContext)
	return &without
}

// admit refuses a request that cannot be guarded as the config asks.
func (r *run) admit(req *llm.Request) error {
	size := 0
	for _, m := range req.Messages {
		for _, part := range m.Parts {
			size += len(part.Text)
			if part.Kind == llm.Opaque && part.Name == "token ids" && r.plan.watchesPrompts {
				return llm.Errorf(http.StatusBadRequest, "unreadable_input", "the input is token ids, which the rails cannot read; "+
					"send text (in LangChain, give OpenAIEmbeddings check_embedding_ctx_length=False)")
			}
		}
	}
	for _, part := range req.Fields {
		size += len(part.Text)
	}
	for _, tool := range req.Tools {
		size += len(tool.Name) + len(tool.Description) + len(tool.Schema) + len(tool.ResultSchema)
	}
	if format := req.Params.Format; format != nil {
		size += len(format.Name) + len(format.Schema)
	}
	if size > r.Config.MaxText {
		return llm.Errorf(http.StatusBadRequest, "text_too_long",
			"the request holds %d bytes of text, and the limit is %d; send less, or raise max_text in the config", size, r.Config.MaxText)
	}
	for _, what := range req.Unseen {
		r.trace.NoteUnread(what)
		if r.Config.BlockUnseen {
			return llm.Errorf(http.StatusBadRequest, "unseen_state",
				"the request uses %s, which the rails cannot see and the config refuses; send the whole conversation and run tools yourself", what)
		}
	}
	return nil
}

// unreadable notes the parts that no check can read, and stops at them if the config says so.
func (r *run) unreadable(part *llm.Part) error {
	if part.Kind != llm.Opaque {
		return nil
	}
	r.trace.NoteUnread(part.Name)
	if !r.Config.BlockUnreadable {
		return nil
	}
	return &stop{rail: "unreadable", action: check.Block, message: unreadableMessage, asError: r.Config.ErrorOnBlock}
}

// walk is one phase's pass over a request, from its first message to its last.
type walk struct {
	*run
	prompt
	phase         *phase
	couldBeHelper bool
	toolNames     map[string]string

	// hash digests the request as the phase was given it. at is the message being read.
	hash    conversationHash
	at      int
	current *cut
	// lastAnswer is the place of the model's last message.
	lastAnswer int
	// questionCut is the cut that holds the question.
	questionCut *cut
}

func (w *walk) guardRequest(given *llm.Request) error {
	w.hash.request, w.verbatim = given, w.received
	w.request = given.Clone()
	messages := w.request.Messages
	// Messages move down over those that are left out, and the request shows only those read so far.
	w.request.Messages = messages[:0]

	lastFromUser := -1
	for i, m := range messages {
		if m.Role == llm.User && m.Has(llm.Text) {
			lastFromUser = i
		} else if m.Role == llm.Assistant && i < len(messages)-1 { // else it is a prefill
			w.lastAnswer = i
		}
	}
	start := 0
	for _, end := range turnEnds(messages) {
		if err := w.guardTurn(messages[start:end], start, end < len(messages), lastFromUser); err != nil {
			return err
		}
		start = end
	}
	if len(given.Fields)+len(given.Tools) == 0 && given.Params.Format == nil {
		return nil
	}
	for i := range given.Fields {
		if err := w.unreadable(&given.Fields[i]); err != nil {
			return err
		}
	}
	return w.guardCut(w.cutRest(w.request), false, -1)
}

// guardTurn adds a turn to the request. An earlier turn that hits is left out, but for the
// owner's messages in it.
func (w *walk) guardTurn(turn []llm.Message, first int, old bool, lastFromUser int) error {
	leftOut := old && w.wasBlocked(turn)
	if leftOut {
		w.modified("history")
	}
	kept, before := len(w.request.Messages), w.prompt
	for i, m := range turn {
		if leftOut && m.Role != llm.System {
			continue
		}
		w.at = first + i
		w.request.Messages = append(w.request.Messages, m)
		err := w.guardMessage(&m, old && m.Role != llm.System, w.at == lastFromUser)
		if halt, ok := errors.AsType[*stop](err); ok && old && m.Role != llm.System {
			leftOut = true
			w.modified(halt.rail)
			owners := slices.DeleteFunc(slices.Clone(w.request.Messages[kept:]), func(m llm.Message) bool { return m.Role != llm.System })
			w.request.Messages = append(w.request.Messages[:kept], owners...)
			w.evidence, w.question = before.evidence, before.question
			w.forgetFrom(len(w.evidence))
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) guardMessage(m *llm.Message, old, lastFromUser bool) error {
	for i := range m.Parts {
		if err := w.unreadable(&m.Parts[i]); err != nil {
			return err
		}
	}
	return w.guardCut(w.cutMessage(m, lastFromUser), old, w.at)
}

func (w *walk) guardCut(c *cut, old bool, message int) error {
	w.current = c
	defer c.sync()
	for _, p := range c.passages {
		if p.site == siteUser {
			w.question, w.questionCut = p, c
		}
		if w.findings != nil && p.inText {
			p.log = newEditLog(message, c.text, p.pieces)
		} else if w.findings != nil {
			p.log = newEditLog(message, "", p.pieces)
		}
	}
	for _, p := range c.passages {
		p.old, p.answered, p.context = old, p.site == siteToolResult && w.at < w.lastAnswer, w
		if err := w.guardPassage(w.phase.sites[p.site], p); err != nil {
			return err
		}
		w.remember(p)
	}
	return nil
}

// guardWholeTurn runs the phase's rail that reads the whole turn, if it has one.
func (w *walk) guardWholeTurn() error {
	rail := w.phase.perTurn
	if rail == nil || w.received.Route == embeddingsRoute {
		return nil
	}
	p := w.question
	if p == nil {
		p = &passage{subject: inputSubject(config.KindUser, textPart), pieces: []piece{{text: new(string)}}}
	}
	p.old, p.context = false, w
	st := step{rail, rail.Action}
	if !w.applies(st, &p.subject) {
		return nil
	}
	history, err := w.replayHistory(rail)
	if err != nil {
		return err
	}
	smp, shown := p.sample(), w.request.Messages
	v := w.inspect(w.ctx, rail, &p.subject, smp)
	edits, err := w.act(st, &p.subject, smp, &v)
	switch {
	case err != nil || v.err != nil:
	case v.Messages != nil:
		w.request.Messages = v.Messages
		w.modified(rail.Name)
	case len(edits) > 0 && w.question != nil:
		p.edit(smp, edits)
		w.questionCut.sync()
	}
	if history != nil {
		history.finish(shown, &v)
	}
	return err
}

func (w *walk) turn(verbatim bool) *check.Turn {
	if w.current != nil {
		w.current.sync()
	}
	return w.prompt.turn(verbatim)
}

func (w *walk) digest() digest { return w.hash.upTo(min(w.at+1, len(w.hash.request.Messages))) }
