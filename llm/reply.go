package llm

import (
	"iter"
	"net/http"
	"strings"
)

// Chunk is one event of a streamed answer, or the whole of a plain one. It belongs to whoever
// it is yielded to. A chunk with no deltas, usage or wire says only that the model is at work.
type Chunk struct {
	// ID and Model are the provider's, and may be on the first chunk alone.
	ID, Model string
	Deltas    []Delta
	// Usage is the count so far: a later figure replaces an earlier one.
	Usage Usage
	// Header is the provider's response header, on the first chunk.
	Header http.Header
	Wire   Wire
}

// Delta adds to a part of an answer, or finishes the answer, or both.
type Delta struct {
	// Choice numbers the answer, and Index the part within it. Both count from zero.
	Choice, Index int
	// Part continues the part at Index: its Text and Name are appended. A [Field], [Aside] or
	// [Opaque] part is whole in itself, and its Index means nothing. Kind is empty if there is
	// nothing to add.
	Part Part
	// End says that the part at Index is complete. Finish says so of every part of the choice.
	End    bool
	Finish Finish
}

// Finish says why an answer ended.
type Finish string

// The reasons for an answer to end.
const (
	Stopped   Finish = "stop"
	OutOfRoom Finish = "length"
	UsedTools Finish = "tool_calls"
	Filtered  Finish = "content_filter"
)

// Usage counts tokens.
type Usage struct {
	Input  int `json:"input_tokens"`
	Output int `json:"output_tokens"`
}

// Update takes the figures that a later chunk reports.
func (u *Usage) Update(later Usage) {
	u.Input, u.Output = max(u.Input, later.Input), max(u.Output, later.Output)
}

// Reply is a whole answer.
type Reply struct {
	ID, Model string
	Choices   []Choice
	Usage     Usage
}

// Choice is one of the answers in a [Reply].
type Choice struct {
	Message
	Finish Finish
}

// Text is the text of the first choice.
func (r *Reply) Text() string {
	if len(r.Choices) == 0 {
		return ""
	}
	return r.Choices[0].Text()
}

// Collect reads an answer to its end. With an error it also returns what had arrived.
func Collect(chunks iter.Seq2[*Chunk, error]) (*Reply, error) {
	var c Collector
	for chunk, err := range chunks {
		if err != nil {
			return c.Reply(), err
		}
		c.Add(chunk)
	}
	return c.Reply(), nil
}

// Collector merges chunks as they pass by. The zero value is ready to use.
type Collector struct {
	reply Reply
	parts []*growingPart
	open  map[[2]int]*growingPart
}

type growingPart struct {
	choice int
	part   Part
	text   strings.Builder
}

// Add merges one chunk.
func (c *Collector) Add(chunk *Chunk) {
	if c.reply.ID == "" {
		c.reply.ID = chunk.ID
	}
	if c.reply.Model == "" {
		c.reply.Model = chunk.Model
	}
	c.reply.Usage.Update(chunk.Usage)
	for _, d := range chunk.Deltas {
		for len(c.reply.Choices) <= d.Choice {
			c.reply.Choices = append(c.reply.Choices, Choice{Message: Message{Role: Assistant}})
		}
		if d.Finish != "" {
			c.reply.Choices[d.Choice].Finish = d.Finish
		}
		if d.Part.Kind == "" {
			continue
		}
		g := c.partFor(d)
		g.text.WriteString(d.Part.Text)
		g.part.Name += d.Part.Name
		if d.Part.ID != "" {
			g.part.ID = d.Part.ID
		}
	}
}

func (c *Collector) partFor(d Delta) *growingPart {
	key, grows := [2]int{d.Choice, d.Index}, d.Part.Kind.Grows()
	if g := c.open[key]; g != nil && grows {
		return g
	}
	g := &growingPart{choice: d.Choice, part: Part{Kind: d.Part.Kind, Sealed: d.Part.Sealed}}
	c.parts = append(c.parts, g)
	if grows {
		if c.open == nil {
			c.open = map[[2]int]*growingPart{}
		}
		c.open[key] = g
	}
	return g
}

// Reply returns what has been merged so far.
func (c *Collector) Reply() *Reply {
	reply := c.reply
	reply.Choices = append([]Choice(nil), reply.Choices...)
	for _, g := range c.parts {
		part := g.part
		part.Text = g.text.String()
		reply.Choices[g.choice].Parts = append(reply.Choices[g.choice].Parts, part)
	}
	return &reply
}

// Grows reports whether parts of this kind arrive piece by piece.
func (k Kind) Grows() bool { return k != "" && k != Field && k != Aside && k != Opaque }
