package wire

import "github.com/handrail-llm/handrail/llm"

// StandInSignature signs sealed reasoning that no provider of the caller's protocol wrote.
const StandInSignature = "dW5zaWduZWQ="

// BlockWriter renders the events of a protocol that opens, fills and closes each part of an answer.
type BlockWriter interface {
	// OpenBlock starts a block for a part, whose text is yet to come, and returns its number.
	OpenBlock(out *Events, part llm.Part) int
	FillBlock(out *Events, block int, text string)
	CloseBlock(out *Events, block int)
}

// Blocks turns foreign deltas into calls of a [BlockWriter]. Parts that interleave stay open side
// by side, so that nothing is delayed or split. The zero value is ready to use.
type Blocks struct {
	// open maps a part's index to its block.
	open map[int]int
	// unopened is a call whose name may still be arriving.
	unopened *llm.Delta
}

// Add renders one delta of the first choice, the only one that such protocols have. The blocks
// that are open when the answer finishes are left for the writer to close, after [Blocks.Flush].
func (b *Blocks) Add(out *Events, w BlockWriter, d llm.Delta) {
	if d.Choice != 0 {
		return
	}
	_, isOpen := b.open[d.Index]
	switch {
	case !d.Part.Kind.Grows():
		d.Part.Text = ""
	case b.unopened != nil && b.unopened.Index == d.Index:
		b.unopened.Part.Name += d.Part.Name
		if d.Part.ID != "" {
			b.unopened.Part.ID = d.Part.ID
		}
	case !isOpen && (d.Part.Text != "" || d.Part.Kind == llm.ToolCall):
		b.Flush(out, w)
		b.unopened = new(d)
	}
	if d.Part.Text == "" && !d.End {
		return
	}
	if b.unopened != nil && b.unopened.Index == d.Index {
		b.Flush(out, w)
	}
	block, isOpen := b.open[d.Index]
	if isOpen && d.Part.Text != "" {
		w.FillBlock(out, block, d.Part.Text)
	}
	if isOpen && d.End {
		delete(b.open, d.Index)
		w.CloseBlock(out, block)
	}
}

// Flush opens the block of a call that has had no arguments so far.
func (b *Blocks) Flush(out *Events, w BlockWriter) {
	if b.unopened == nil {
		return
	}
	if b.open == nil {
		b.open = map[int]int{}
	}
	part := b.unopened.Part
	part.Text = ""
	b.open[b.unopened.Index], b.unopened = w.OpenBlock(out, part), nil
}
