package guard

import (
	"slices"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

// Result is a [Finding] as users see it in JSON.
type Result struct {
	Check  string       `json:"check"`
	Rail   string       `json:"rail"`
	Stage  check.Stage  `json:"stage"`
	Hit    bool         `json:"hit"`
	Score  float64      `json:"score"`
	Label  string       `json:"label"`
	Reason string       `json:"reason,omitempty"`
	Action check.Action `json:"action,omitempty"`
	Error  string       `json:"error,omitempty"`
	// Message is the place of the message that was read, if it is not the last.
	Message *int   `json:"message,omitempty"`
	Spans   []Span `json:"spans"`
}

// Span is a range of a message's text, counted in Unicode code points, end exclusive.
type Span struct {
	Start int    `json:"start"`
	End   int    `json:"end"`
	Label string `json:"label"`
}

// Results returns a report's findings for JSON. Earlier messages show only where a rail had
// something to say.
func (report *Report) Results() []Result {
	results := []Result{}
	last := len(report.messages) - 1
	for _, f := range report.Findings {
		result := Result{
			Check: f.Rail.Check, Rail: f.Rail.Name, Stage: f.Rail.Stage, Action: f.Action, Spans: []Span{},
			Hit: f.Result.Hit, Score: f.Result.Score, Label: f.Result.Label, Reason: f.Result.Reason,
		}
		if f.Err != nil {
			result.Error = f.Err.Error()
		}
		if f.Message != last {
			if !f.Result.Hit && f.Err == nil && f.Action == "" {
				continue
			}
			result.Message = &f.Message
		}
		if len(f.Result.Spans) > 0 {
			result.Spans = inCodePoints(f.text, f.Result.Spans)
		}
		results = append(results, result)
	}
	return results
}

func inCodePoints(text string, spans []check.Span) []Span {
	offsets := make([]int, 0, 2*len(spans))
	for _, span := range spans {
		offsets = append(offsets, span.Start, span.End)
	}
	slices.Sort(offsets)
	points, at, count := make(map[int]int, len(offsets)), 0, 0
	for _, offset := range offsets {
		next := min(offset, len(text))
		count += utf8.RuneCountInString(text[at:next])
		points[offset], at = count, next
	}
	converted := make([]Span, len(spans))
	for i, span := range spans {
		converted[i] = Span{Start: points[span.Start], End: points[span.End], Label: span.Label}
	}
	return converted
}

// Text is one text to be checked alone, with as much of its conversation as is known.
type Text struct {
	Stage check.Stage
	Text  string
	// Tool names the tool of a call or a result.
	Tool string
	// System, Question and Context are the system message, the user's question and the documents.
	// Checks may read them, but they are not checked themselves.
	System, Question string
	Context          []string
}

// message returns the message in which a text of this stage would stand.
func (t Text) message() llm.Message {
	role, part := llm.User, llm.Part{Kind: llm.Text, Text: t.Text}
	switch t.Stage {
	case check.StageRetrieval:
		part.Kind = llm.Document
	case check.StageToolResult:
		role, part.Kind, part.Name = llm.ToolRole, llm.ToolResult, t.Tool
	case check.StageToolCall:
		role, part.Kind, part.Name = llm.Assistant, llm.ToolCall, t.Tool
	case check.StageOutput:
		role = llm.Assistant
	}
	return llm.Message{Role: role, Parts: []llm.Part{part}}
}

// background returns what checks may read beside the text.
func (t Text) background() (p prompt) {
	known := func(text string, kind llm.Kind) *passage {
		return &passage{subject: subject{part: llm.Part{Kind: kind}}, pieces: []piece{{text: &text}}}
	}
	if t.System != "" {
		p.instructions = append(p.instructions, known(t.System, llm.Text))
	}
	if t.Question != "" {
		p.question = known(t.Question, llm.Text)
	}
	for _, document := range t.Context {
		p.evidence = append(p.evidence, known(document, llm.Document))
	}
	return p
}
