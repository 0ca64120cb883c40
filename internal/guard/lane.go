package guard

import (
	"slices"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/mask"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

// lane carries one part of an answer through its rails. Each stage passes on the text that it
// has settled, edited, and at the end the text is dealt back to the deltas that it came in.
type lane struct {
	subject
	answer *answer
	choice *choice
	// index is the part now arriving, and partEnded says that it is complete.
	index     int
	partEnded bool

	// entry holds text until it is known not to be JSON, which is read whole.
	entry      buffer
	streaming  bool
	isJSON     bool
	judgeEmpty bool
	closed     bool
	stages     []stage
	exit       buffer
}

// stage is a group of rails or, if group is nil, a restorer.
type stage struct {
	group    group
	restorer *mask.Restorer
	buffer
	// seen is how much of the buffer has been passed on, and is kept only as context.
	seen int
	// nextTry is the size at which to ask again what is settled.
	nextTry int
	// deltas are where each delta in the buffer ends, for a stage that reads in windows.
	deltas []int
}

// buffer is text with marks at the ends of the deltas that it came in.
type buffer struct {
	text  []byte
	marks []mark
}

type mark struct {
	at    int
	delta *llm.Delta
	held  *heldChunk
	// seam says that a new part begins here. Such a mark has no delta.
	seam bool
}

// flow is text on its way from one stage to the next.
type flow struct {
	text  string
	marks []mark
}

func (b *buffer) add(f flow) {
	for _, m := range f.marks {
		m.at += len(b.text)
		b.marks = append(b.marks, m)
	}
	b.text = append(b.text, f.text...)
}

func (a *answer) newLane(c *choice, d *llm.Delta) *lane {
	l := &lane{answer: a, choice: c, index: d.Index}
	l.subject = subject{stage: check.StageOutput, kind: config.KindAssistant, part: llm.Part{Kind: d.Part.Kind, Sealed: d.Part.Sealed}, context: a}
	at := siteAnswer
	switch d.Part.Kind {
	case llm.Reasoning:
		at, l.kind = siteThought, config.KindReasoning
	case llm.Refusal:
		at = siteThought
	case llm.ToolCall:
		at, l.stage, l.kind = siteCall, check.StageToolCall, config.KindToolCall
	case llm.Field:
		at, l.kind = siteAnswerField, config.KindField
	}

	// Rails see others' values as they really are, and the user's own as placeholders.
	restore := func(own bool) {
		if a.vault.Holds(own) && !d.Part.Sealed {
			l.stages = append(l.stages, stage{restorer: a.restorer(own)})
		}
	}
	l.stages = make([]stage, 0, len(a.plan.outbound[at])+1)
	restore(false)
	for _, g := range a.plan.outbound[at] {
		// A tool's name may come in pieces, so it is too early to tell which rails apply to a call.
		if at == siteCall || slices.ContainsFunc(g, func(st step) bool { return a.applies(st, &l.subject) }) {
			l.stages = append(l.stages, stage{group: g})
		}
	}
	restore(true)
	return l
}

func (l *lane) push(held *heldChunk, d *llm.Delta) error {
	l.part.Name += d.Part.Name
	if d.Part.ID != "" {
		l.part.ID = d.Part.ID
	}
	if d.Index != l.index {
		l.entry.marks = append(l.entry.marks, mark{at: len(l.entry.text), seam: true})
	}
	l.index, l.partEnded = d.Index, false
	held.waiting++
	l.entry.text = append(l.entry.text, d.Part.Text...)
	l.entry.marks = append(l.entry.marks, mark{at: len(l.entry.text), delta: d, held: held})

	if !l.streaming && !l.isJSON && !l.answer.whole && l.part.Kind != llm.ToolCall {
		const patience = 256 // bytes of white space, past which the answer is simply read whole
		yes, sure := opensJSON(string(l.entry.text[:min(len(l.entry.text), patience)]))
		l.isJSON = yes && len(l.stages) > 0
		l.streaming = sure && !l.isJSON
	}
	if !l.streaming {
		return nil
	}
	return l.advance(false)
}

// close settles all that is left.
func (l *lane) close() error {
	if l.closed {
		return nil
	}
	l.closed = true
	l.preamble = l.part.Kind == llm.Text && l.choice.calledTools
	if err := l.advance(true); err != nil || l.part.Kind != llm.ToolCall {
		return err
	}
	return l.answer.guardToolName(l.part.Name)
}

func (l *lane) advance(last bool) (err error) {
	f := flow{string(l.entry.text), l.entry.marks}
	if !l.streaming {
		if l.answer.findings != nil {
			whole := f.text
			l.log = newEditLog(len(l.answer.received.Messages), "", []piece{{text: &whole}})
		}
		l.isJSON, _ = opensJSON(f.text)
		l.judgeEmpty = l.judgeEmpty || l.part.Kind == llm.ToolCall
	}
	for i := range l.stages {
		if f, err = l.pass(&l.stages[i], f, last); err != nil {
			return err
		}
	}
	l.deal(f)
	l.entry = buffer{l.entry.text[:0], l.entry.marks[:0]}
	return nil
}

// deal gives each delta whose text has all come through its share of the edited text.
func (l *lane) deal(f flow) {
	if len(l.exit.text) > 0 {
		l.exit.add(f)
		if len(f.marks) == 0 {
			return
		}
		f = flow{string(l.exit.text), l.exit.marks}
	}
	start := 0
	for _, m := range f.marks {
		if !m.seam {
			m.delta.Part.Text, start = f.text[start:m.at], m.at
			m.held.waiting--
		}
	}
	l.exit = buffer{text: append(l.exit.text[:0], f.text[start:]...)}
}

// pass gives a stage more text, and returns what the stage has finished with.
func (l *lane) pass(s *stage, f flow, last bool) (flow, error) {
	if last && len(s.text) == 0 && len(s.marks) == 0 { // the whole text at once, with no copy
		edits, err := l.judge(s, f, 0, len(f.text), true)
		return edited(f, edits), err
	}
	s.add(f)
	if s.window().Size > 0 {
		return l.passWindow(s, f, last)
	}
	if !last && len(s.text) < s.nextTry {
		return flow{}, nil
	}
	all := flow{string(s.text), s.marks}
	end := len(all.text)
	if !last {
		end = s.seen + s.settled(all.text[s.seen:])
		// Asking ever more rarely about a tail that will not settle keeps the time linear.
		s.nextTry = 0
		if tail := len(all.text) - end; tail > 512 {
			s.nextTry = len(all.text) + tail/4
		}
	}
	var edits []text.Edit
	if end > s.seen {
		var err error
		if edits, err = l.judge(s, all, s.seen, end, last); err != nil {
			return flow{}, err
		}
	}
	return s.emit(all, end, edits), nil
}

func (s *stage) settled(tail string) int {
	if s.restorer != nil {
		return s.restorer.Settled(tail)
	}
	traits := &s.group[0].rail.Traits
	if len(s.group) > 1 || traits.Settled == nil || traits.Verbatim {
		return 0
	}
	return max(0, min(traits.Settled(tail), len(tail)))
}

func (s *stage) overlap() int {
	if s.restorer != nil {
		return 0
	}
	return s.group[0].rail.Traits.Overlap
}

// emit passes on the text up to end, and keeps of it only what the check needs to look back on.
func (s *stage) emit(all flow, end int, edits []text.Edit) flow {
	for i := range edits {
		end = max(end, edits[i].End)
		edits[i].Start -= s.seen
		edits[i].End -= s.seen
	}
	done := 0
	for done < len(s.marks) && s.marks[done].at <= end {
		done++
	}
	out := flow{all.text[s.seen:end], slices.Clone(s.marks[:done])}
	for i := range out.marks {
		out.marks[i].at -= s.seen
	}

	forget := max(end-s.overlap(), 0)
	for forget > 0 && forget < len(all.text) && !utf8.RuneStart(all.text[forget]) {
		forget--
	}
	s.text, s.marks = slices.Delete(s.text, 0, forget), slices.Delete(s.marks, 0, done)
	for i := range s.marks {
		s.marks[i].at -= forget
	}
	s.seen, s.nextTry = end-forget, s.nextTry-forget
	return edited(out, edits)
}

func edited(f flow, edits []text.Edit) flow {
	if len(edits) == 0 {
		return f
	}
	cuts := make([]int, len(f.marks))
	for i, m := range f.marks {
		cuts[i] = m.at
	}
	moveCuts(cuts, edits)
	for i := range f.marks {
		f.marks[i].at = cuts[i]
	}
	return flow{text.Apply(f.text, edits), f.marks}
}

// judge returns a stage's edits to the piece of f between from and to.
func (l *lane) judge(s *stage, f flow, from, to int, last bool) (edits []text.Edit, err error) {
	if from == to && !l.judgeEmpty {
		return nil, nil
	}
	if s.overlap() == 0 {
		f.text = f.text[:to]
	}
	smp := wholeSample(f.text, l.isJSON)
	smp.from, smp.to, smp.joint = from, to, glued
	if s.restorer != nil {
		if l.isJSON {
			edits = l.answer.restoreWhole(smp, s.restorer.Own)
		} else {
			edits = s.restorer.Edits(f.text, last)
		}
		l.choice.restored = l.choice.restored || len(edits) > 0
	} else {
		for _, m := range f.marks {
			if m.seam && m.at <= len(f.text) {
				smp.seams = append(smp.seams, m.at)
			}
		}
		edits, err = l.answer.apply(s.group, &l.subject, smp)
		l.choice.edited = l.choice.edited || len(edits) > 0
	}
	l.log.add(edits)
	return edits, err
}
