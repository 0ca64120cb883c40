package plugin

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/bridge"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/python"
	"github.com/handrail-llm/handrail/llm"
)

// rail is a guardrail with its parameters.
type rail struct {
	plugin *Plugin
	pool   *python.Pool
	models bridge.Models
	flags  map[string]bool
	// identity tells the shim which class to make, and with what settings.
	identity []byte
}

func (r *rail) traits() check.Traits {
	t := check.Traits{Stages: []check.Stage{check.StageInput, check.StageOutput}, PerTurn: true}
	if !r.flags[onQueries] {
		t.Skips = append(t.Skips, check.StageInput)
	}
	if !r.flags[onResponses] {
		t.Skips = append(t.Skips, check.StageOutput)
	}
	if t.History = !r.flags[neverEdits]; t.History {
		t.May = append(t.May, check.Rewrite)
	}
	if r.flags[mayRespond] {
		t.May = append(t.May, check.Answer)
	}
	if r.flags[mayRetry] { // it judges the answer's form, so it must hear of an empty one, and not of words before a tool call
		t.May, t.Scope = append(t.May, check.Retry), check.Content
	}
	return t
}

func (r *rail) Close() error {
	r.plugin.release()
	return nil
}

type input struct {
	Query struct {
		Messages []bridge.Message `json:"messages"`
	} `json:"completionQuery"`
	Response *response `json:"completionResponse,omitzero"`
}

type response struct {
	Text string `json:"text"`
}

// changes are what process() did to its input.
type changes struct {
	Verdict struct {
		Action string `json:"action"`
		Error  struct {
			Message   string `json:"message"`
			ErrorType string `json:"errorType"`
		} `json:"error"`
		AuditData               []map[string]any `json:"auditData"`
		UpdatedMessagesForRetry []bridge.Message `json:"updatedMessagesForRetry"`
		OverriddenResponseText  *string          `json:"overriddenResponseText"`
	} `json:"verdict"`
	Text     *string          `json:"text"`
	Messages []bridge.Message `json:"messages"`
}

func (r *rail) Check(ctx context.Context, in *check.Input) (check.Result, error) {
	if in.Part.Kind == llm.Reasoning && !r.flags[onReasoning] {
		return check.Result{}, nil
	}
	messages := in.Turn.Request.Messages
	if len(messages) == 0 { // an answer that is checked alone
		messages = []llm.Message{llm.Say(llm.User, in.Turn.Question)}
	}
	var given input
	if given.Query.Messages = bridge.Show(messages); in.Stage == check.StageOutput {
		given.Response = &response{in.Part.Text}
	}
	session := check.Keep(in.Turn, r.pool, func() (*python.Session, func()) {
		s := r.pool.Session()
		return s, s.Close
	})
	args := slices.Concat([]byte("["), r.identity, []byte(","), jsondoc.Encode(&given), []byte("]"))
	returned, err := session.Call(ctx, python.Call{Operation: "process", Args: args, Host: r.host})
	if err != nil || string(returned) == "null" {
		return check.Result{}, err
	}
	var c changes
	if err := json.Unmarshal(returned, &c); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("process() returned a %s where none belongs, at %s", wrong.Value, wrong.Field)
		}
		return check.Result{}, err
	}
	return r.result(&c, messages, given.Response != nil)
}

func (r *rail) host(ctx context.Context, _ string, args json.RawMessage) (any, error) {
	var question bridge.Question
	if err := json.Unmarshal(args, &question); err != nil {
		return nil, err
	}
	return r.models.Ask(ctx, &question)
}

// result holds the guardrail to its flags, in the manifest's terms.
func (r *rail) result(c *changes, messages []llm.Message, answering bool) (result check.Result, err error) {
	verdict := &c.Verdict
	result.Audit = verdict.AuditData
	switch said := cmp.Or(verdict.OverriddenResponseText, c.Text); verdict.Action {
	case "FAIL":
		result.Hit, result.Score = true, 1
		result.Label, result.Reason, result.Say = verdict.Error.ErrorType, verdict.Error.Message, verdict.Error.Message
		return result, nil
	case "RETRY":
		if !answering || !r.flags[mayRetry] {
			return result, errors.New("RETRY is only for responses, and needs " + mayRetry + " in guardrail.json")
		}
		result.Hit, result.Score, result.Action, result.Reason = true, 1, check.Retry, verdict.Error.Message
		if verdict.UpdatedMessagesForRetry != nil {
			result.Messages, err = bridge.Merge(messages, verdict.UpdatedMessagesForRetry)
		}
		return result, err
	case "RESPOND":
		if c.Text = said; answering {
			break // it is a rewrite, and later rails still read it
		}
		if !r.flags[mayRespond] {
			return result, errors.New("RESPOND needs " + mayRespond + " in guardrail.json")
		}
		if said == nil || *said == "" {
			return result, errors.New(`RESPOND needs its text in input["completionResponse"]["text"]`)
		}
		result.Action, result.Say = check.Answer, *said
		return result, nil
	case "PASS", "PASS_WITH_AUDIT":
	default:
		return result, fmt.Errorf("the action %.40q is none of PASS, PASS_WITH_AUDIT, FAIL, RETRY and RESPOND", verdict.Action)
	}

	switch {
	case c.Text == nil && c.Messages == nil:
	case r.flags[neverEdits]:
		err = errors.New("process() edited its input, though guardrail.json says " + neverEdits)
	case answering:
		result.Rewrite = c.Text
	case c.Text != nil:
		err = errors.New("process() answered a query without the action RESPOND")
	default:
		result.Messages, err = bridge.Merge(messages, c.Messages)
	}
	return result, err
}
