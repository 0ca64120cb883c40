// Package llmtest is a scripted model for tests. It answers in Go as an [llm.Model], and over
// HTTP as an [net/http.Handler] that speaks every protocol Handrail does.
package llmtest

import (
	"cmp"
	"context"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/handrail-llm/handrail/llm"
)

// Answer is what the model does with one request.
type Answer struct {
	// Parts are the answer's text, reasoning and tool calls, in order.
	Parts []llm.Part
	// Cut splits a part's text into the pieces that are streamed. The default is [Words].
	Cut func(string) []string
	// Pause comes before each piece of a stream, and once before a plain answer.
	Pause time.Duration
	// Err ends the answer. With Parts, in a stream, it comes after them.
	Err error
	// Usage, if set, is reported in place of the count of words.
	Usage llm.Usage
}

// Text returns the answer that says text.
func Text(text string) Answer { return Answer{Parts: []llm.Part{{Kind: llm.Text, Text: text}}} }

// Call returns the answer that calls a tool.
func Call(id, tool, arguments string) Answer {
	return Answer{Parts: []llm.Part{{Kind: llm.ToolCall, ID: id, Name: tool, Text: arguments}}}
}

// Words cuts text after each space.
func Words(text string) []string { return strings.SplitAfter(text, " ") }

// Model answers as it is told, and remembers what it was asked. It is safe for concurrent use.
type Model struct {
	answer func(call int, req *llm.Request) Answer

	mu       sync.Mutex
	requests []*llm.Request
}

// New returns a model that gives the answers in order. A request too many gets a 400.
func New(answers ...Answer) *Model {
	return &Model{answer: func(call int, _ *llm.Request) Answer {
		if call >= len(answers) {
			return Answer{Err: llm.Errorf(http.StatusBadRequest, "script_ended", "the script has no answer for call %d", call+1)}
		}
		return answers[call]
	}}
}

// Func returns a model that works out each answer from the request.
func Func(answer func(*llm.Request) Answer) *Model {
	return &Model{answer: func(_ int, req *llm.Request) Answer { return answer(req) }}
}

// Echo returns a model that repeats the last message.
func Echo() *Model {
	return Func(func(req *llm.Request) Answer { return Text(req.Messages[len(req.Messages)-1].Text()) })
}

// Requests returns the requests so far. Those that came over HTTP have their bytes in Wire.
func (m *Model) Requests() []*llm.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *Model) record(req *llm.Request) (call int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.requests = append(m.requests, req)
	return len(m.requests) - 1
}

// Generate implements [llm.Model]. It counts one token for each word.
func (m *Model) Generate(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	return func(yield func(*llm.Chunk, error) bool) {
		call := m.record(req)
		answer := m.answer(call, req)
		for _, chunk := range answer.chunks(req) {
			chunk.ID = "scripted_" + strconv.Itoa(call+1)
			select {
			case <-time.After(answer.Pause):
			case <-ctx.Done():
				yield(nil, ctx.Err())
				return
			}
			if !yield(chunk, nil) {
				return
			}
		}
		if answer.Err != nil {
			yield(nil, answer.Err)
		}
	}
}

func (a Answer) chunks(req *llm.Request) (chunks []*llm.Chunk) {
	cut := a.Cut
	if cut == nil {
		cut = Words
	}
	last := &llm.Chunk{Model: req.Model, Usage: llm.Usage{Input: promptWords(req)}}
	finish := llm.Stopped
	for index, part := range a.Parts {
		last.Usage.Output += len(strings.Fields(part.Text))
		if part.Kind == llm.ToolCall {
			finish = llm.UsedTools
		}
		if !req.Stream {
			last.Deltas = append(last.Deltas, llm.Delta{Index: index, Part: part, End: true})
			continue
		}
		for _, piece := range cut(part.Text) {
			part.Text = piece
			chunks = append(chunks, &llm.Chunk{Model: req.Model, Deltas: []llm.Delta{{Index: index, Part: part}}})
			part.ID, part.Name = "", ""
		}
		if a.Err == nil {
			chunks = append(chunks, &llm.Chunk{Deltas: []llm.Delta{{Index: index, End: true}}})
		}
	}
	if a.Err != nil {
		return chunks
	}
	last.Usage = cmp.Or(a.Usage, last.Usage)
	last.Deltas = append(last.Deltas, llm.Delta{Finish: finish})
	return append(chunks, last)
}

func promptWords(req *llm.Request) (words int) {
	for _, m := range req.Messages {
		for _, part := range m.Parts {
			words += len(strings.Fields(part.Text))
		}
	}
	return words
}
