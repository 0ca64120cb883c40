package webhook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/bridge"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

// question is what the service is sent.
type question struct {
	Stage    check.Stage      `json:"stage"`
	Kind     llm.Kind         `json:"kind,omitzero"`
	Text     string           `json:"text"`
	Tool     string           `json:"tool,omitzero"`
	Question string           `json:"question"`
	TraceID  string           `json:"trace_id,omitzero"`
	Params   map[string]any   `json:"params,omitzero"`
	Messages []bridge.Message `json:"messages,omitzero"`
	State    jsondoc.Raw      `json:"state,omitzero"`
	Answers  []string         `json:"answers,omitzero"`
}

// verdict is what the service answers.
type verdict struct {
	Hit           *bool
	Score         *float64
	Label, Reason string
	// Spans count code points.
	Spans    []check.Span
	Rewrite  *string
	Messages []bridge.Message
	Action   check.Action
	Say      string
	Audit    []map[string]any
	Steps    []bridge.Step
	State    json.RawMessage
	Ask      *bridge.Question
}

// parseVerdict refuses a key that it does not know: a misspelt "rewrite" must not pass the text.
func parseVerdict(body []byte) (*verdict, error) {
	v := &verdict{}
	_, err := jsondoc.Parse(body) // one object, with no key given twice
	if err == nil {
		decoder := json.NewDecoder(bytes.NewReader(body))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(v)
	}
	if err != nil {
		return nil, fmt.Errorf("the webhook's reply breaks the contract: %w", err)
	}
	return v, nil
}

func (v *verdict) result(in *check.Input, p *params) (result check.Result, err error) {
	result = check.Result{
		Hit:   v.Hit != nil && *v.Hit || v.Action == check.Retry,
		Label: v.Label, Reason: v.Reason, Rewrite: v.Rewrite, Action: v.Action, Say: v.Say, Audit: v.Audit,
	}
	if v.Score != nil {
		result.Score = *v.Score
	} else if result.Hit {
		result.Score = 1
	}
	onWayOut := in.Stage == check.StageOutput || in.Stage == check.StageToolCall
	edits := v.Rewrite != nil || v.Messages != nil && (!result.Hit || !onWayOut)
	switch {
	case v.Hit == nil && v.Action == "" && !edits:
		return result, errors.New(`the webhook's reply has no "hit"`)
	case v.Action != "" && v.Action != check.Answer && v.Action != check.Retry:
		return result, errors.New(`the webhook's "action" can only be answer or retry; for the rail's own action, send "hit": true`)
	case v.Action != "" && !slices.Contains(p.May, v.Action):
		return result, fmt.Errorf("the webhook chose to %s, which the rail's \"may\" does not list", v.Action)
	case edits && !slices.Contains(p.May, check.Rewrite):
		return result, errors.New(`the webhook chose to rewrite, which the rail's "may" does not list`)
	case v.Action == check.Retry && !onWayOut:
		return result, errors.New("the webhook asked for a retry before there was an answer")
	case v.Action == check.Answer && v.Say == "":
		return result, errors.New(`the webhook chose to answer, and gave no "say"`)
	case v.Messages != nil && (!p.Conversation || onWayOut && !result.Hit):
		return result, errors.New(`the webhook's "messages" need "conversation: true", and either the input stage or a retry`)
	case v.Messages != nil:
		if result.Messages, err = bridge.Merge(in.Turn.Request.Messages, v.Messages); err != nil {
			return result, err
		}
	}
	result.Spans, err = inBytes(in.Part.Text, v.Spans)
	return result, err
}

func inBytes(text string, spans []check.Span) ([]check.Span, error) {
	if len(spans) == 0 {
		return nil, nil
	}
	var offsets []int
	for offset := range text {
		offsets = append(offsets, offset)
	}
	offsets = append(offsets, len(text))
	for i, span := range spans {
		if span.Start < 0 || span.End <= span.Start || span.End >= len(offsets) {
			return nil, fmt.Errorf("the webhook marked %d to %d in a text of %d characters", span.Start, span.End, len(offsets)-1)
		}
		spans[i].Start, spans[i].End = offsets[span.Start], offsets[span.End]
	}
	return spans, nil
}
