package guard

import (
	"errors"
	"net/http"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/llm"
)

// answer guards one answer. Chunks leave whole and in order, so those that no rail edited
// leave as they came.
type answer struct {
	*run
	prompt *prompt
	// whole says that all of the answer is at hand, so no text need be settled early.
	whole bool
	// hold keeps every chunk until the end, since the answer may be thrown away for another.
	hold bool
	send func(*llm.Chunk) error

	queue   []*heldChunk
	choices []*choice
	size    int
	turns   [2]*check.Turn
}

// heldChunk is a chunk whose text is still on its way down the lanes.
type heldChunk struct {
	*llm.Chunk
	waiting int
}

type choice struct {
	// text is the lane of the answer's text, which goes on from one part into the next.
	text *lane
	// lanes holds the other lanes by part, and open all of them in order.
	lanes map[int]*lane
	open  []*lane

	// ending is the chunk that said that the answer was finished, if it has been kept waiting.
	ending *heldChunk

	answered, calledTools bool
	// edited is set by a rail's edit, and restored when a value is put back.
	edited, restored bool
}

func (r *run) newAnswer(p *prompt, whole bool, send func(*llm.Chunk) error) *answer {
	return &answer{run: r, prompt: p, whole: whole, send: send}
}

// take accepts the model's next chunk, and sends on all that is now checked.
func (a *answer) take(chunk *llm.Chunk) error {
	held := &heldChunk{Chunk: chunk}
	a.queue = append(a.queue, held)
	for i := range chunk.Deltas {
		if err := a.takeDelta(held, &chunk.Deltas[i]); err != nil {
			return a.stopped(err, chunk.Deltas[i].Choice)
		}
	}
	if a.hold {
		return nil
	}
	sent := len(a.queue)
	if err := a.release(); err != nil || len(a.queue) < sent {
		return err
	}
	return a.send(&llm.Chunk{Header: chunk.Header}) // the model is at work
}

// end checks and sends what is left when the model has finished.
func (a *answer) end() error {
	for i, c := range a.choices {
		if err := a.finish(c); err != nil {
			return a.stopped(err, i)
		}
		c.setEnding(nil)
	}
	return a.release()
}

// stopped lets a block keep the usage and header of the chunks that it discards.
func (a *answer) stopped(err error, choice int) error {
	if halt, ok := errors.AsType[*stop](err); ok {
		halt.choice = choice
		for _, held := range a.queue {
			halt.withheld = append(halt.withheld, held.Chunk)
		}
	}
	return err
}

func (a *answer) takeDelta(held *heldChunk, d *llm.Delta) error {
	if a.size += len(d.Part.Text); a.size > a.Config.MaxText && d.Part.Kind != llm.Aside {
		return llm.Errorf(http.StatusBadGateway, "answer_too_long",
			"the answer passed the limit of %d bytes of text; raise max_text in the config", a.Config.MaxText)
	}
	for len(a.choices) <= d.Choice {
		a.choices = append(a.choices, &choice{})
	}
	c := a.choices[d.Choice]

	var err error
	switch kind := d.Part.Kind; {
	case kind.Grows():
		c.setEnding(nil)
		err = a.grow(c, held, d)
	case kind == llm.Field:
		field := a.newLane(c, d)
		if err = field.push(held, d); err == nil {
			err = field.close()
		}
	case kind == llm.Aside:
		a.size -= len(d.Part.Text)
		err = a.guardAside(&d.Part)
	default:
		err = a.unreadable(&d.Part)
	}
	if err == nil && d.End {
		err = a.endPart(c, d.Index)
	}
	if err != nil || d.Finish == "" {
		return err
	}
	// Some servers finish every chunk, so only the stream's end settles its last word. With several
	// choices, that wait would hold up the others.
	if a.received.Stream && !a.Shadow && a.received.Params.Choices <= 1 && len(a.choices) == 1 {
		c.setEnding(held)
		return nil
	}
	return a.finish(c)
}

func (c *choice) setEnding(held *heldChunk) {
	if c.ending != nil {
		c.ending.waiting--
	}
	if c.ending = held; held != nil {
		held.waiting++
	}
}

func (a *answer) grow(c *choice, held *heldChunk, d *llm.Delta) error {
	c.calledTools = c.calledTools || d.Part.Kind == llm.ToolCall
	c.answered = c.answered || d.Part.Kind != llm.Reasoning
	if d.Part.Kind == llm.Text && !d.Part.Sealed {
		if c.text == nil {
			c.text = a.openLane(c, d)
		}
		return c.text.push(held, d)
	}
	if text := c.text; text != nil && text.partEnded {
		c.text = nil
		if err := text.close(); err != nil {
			return err
		}
	}
	if c.lanes[d.Index] == nil {
		if c.lanes == nil {
			c.lanes = map[int]*lane{}
		}
		c.lanes[d.Index] = a.openLane(c, d)
	}
	return c.lanes[d.Index].push(held, d)
}

func (a *answer) openLane(c *choice, d *llm.Delta) *lane {
	l := a.newLane(c, d)
	c.open = append(c.open, l)
	return l
}

// endPart closes a part's lane. Text waits to see whether more text follows, and tool calls wait
// for the answer's end, so that none is run from an answer that is then blocked.
func (a *answer) endPart(c *choice, index int) error {
	if c.text != nil && c.text.index == index {
		c.text.partEnded = true
		if text := c.text; a.Composes {
			c.text = nil
			return text.close()
		}
	}
	if l := c.lanes[index]; l != nil && l.part.Kind != llm.ToolCall {
		delete(c.lanes, index)
		return l.close()
	}
	return nil
}

func (a *answer) finish(c *choice) error {
	if !c.answered { // a rail on the answer's form must hear that there was none
		c.answered = true
		empty := a.openLane(c, &llm.Delta{Part: textPart})
		empty.stages = slices.DeleteFunc(empty.stages, func(s stage) bool { return s.group == nil || s.group[0].rail.Traits.Scope != check.Content })
		empty.judgeEmpty = true
	}
	open := c.open
	c.text, c.lanes, c.open = nil, nil, nil
	for _, l := range open {
		if err := l.close(); err != nil {
			return err
		}
	}
	return nil
}

// guardToolName reads a name that the model made up, as it could carry any text to the caller.
func (a *answer) guardToolName(name string) error {
	if name == "" || a.offers(name) {
		return nil
	}
	s := &subject{stage: check.StageToolCall, kind: config.KindToolCall, part: namesPart(name), context: a}
	smp := wholeSample(name, false)
	for _, g := range a.plan.outbound[siteCall] {
		for _, st := range g {
			if !readsEverything(st.rail) {
				continue
			}
			if _, err := a.apply(group{st}, s, smp); err != nil {
				return err
			}
		}
	}
	return nil
}

// guardAside removes an aside in which a rail finds anything. It cannot be edited, and the
// words that a model only considered are no reason to withhold its answer.
func (a *answer) guardAside(part *llm.Part) error {
	s := &subject{stage: check.StageOutput, kind: config.KindField, part: *part, context: a}
	smp := wholeSample(part.Text, false)
	for _, g := range a.plan.outbound[siteAnswerField] {
		for _, st := range g {
			if st.action != check.Flag {
				st.action = check.Drop
			}
			_, err := a.apply(group{st}, s, smp)
			if halt, ok := errors.AsType[*stop](err); ok {
				part.Text = ""
				a.modified(halt.rail)
				return nil
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *answer) release() error {
	for len(a.queue) > 0 && a.queue[0].waiting == 0 {
		chunk := a.queue[0].Chunk
		a.queue[0], a.queue = nil, a.queue[1:]
		for i := range chunk.Deltas {
			if d := &chunk.Deltas[i]; d.Part.Kind == llm.Aside && a.choices[d.Choice].outdates(d.Part.Name) {
				d.Part.Text = ""
			}
		}
		if err := a.send(chunk); err != nil {
			return err
		}
	}
	return nil
}

// outdates reports whether an aside would now spell out or point at text that is no longer there.
func (c *choice) outdates(aside string) bool {
	switch aside {
	case "annotations", "logprobs":
		return c.edited || c.restored
	case "extra_content", "reasoning_details", "thinking_blocks": // signed, and needed on the next turn
		return false
	}
	return c.edited
}

func (a *answer) turn(verbatim bool) *check.Turn {
	turn := &a.turns[0]
	if verbatim {
		turn = &a.turns[1]
	}
	if *turn == nil {
		*turn = a.prompt.turn(verbatim)
	}
	return *turn
}

// digest is never used: verdicts on answers are not kept.
func (a *answer) digest() digest { return digest{} }
