package cases

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
	"github.com/handrail-llm/handrail/trace"
)

const mainType = "main"

// script is the models' side of one turn.
type script struct {
	turn   Turn
	number int

	mu   sync.Mutex
	used map[string]int
	// sent is all the text that models were given, in so many calls.
	sent  strings.Builder
	calls int
	// missed says what was asked for that the turn does not script.
	missed string
}

type scriptKey struct{}

// StandIn returns what [assemble.Builder] takes to have cases script a config's models. A call
// that is not scripted goes to the real model if live is set, and otherwise fails its case.
func StandIn(live bool) func(modelType string, configured llm.Model) llm.Model {
	return func(modelType string, configured llm.Model) llm.Model {
		return llm.ModelFunc(func(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
			s, ok := ctx.Value(scriptKey{}).(*script)
			if !ok {
				s = &script{used: map[string]int{}}
			}
			if answer, scripted := s.answer(modelType, trace.OriginOf(ctx), req, live); scripted {
				return llmtest.New(answer).Generate(ctx, req)
			}
			return configured.Generate(ctx, req)
		})
	}
}

func (s *script) answer(modelType string, origin trace.Origin, req *llm.Request, live bool) (_ llmtest.Answer, scripted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	for _, m := range req.Messages {
		for _, part := range m.Parts {
			s.sent.WriteString(part.Text + "\n")
		}
	}
	for _, part := range req.Fields {
		s.sent.WriteString(part.Text + "\n")
	}
	for _, tool := range req.Tools {
		fmt.Fprintf(&s.sent, "%s\n%s\n%s\n", tool.Name, tool.Description, tool.Schema)
	}
	task := origin.Task
	if task == "" && (modelType == mainType || s.turn.Tasks[origin.Rail] != nil) { // a check that asks a model goes by its rail's name
		task = origin.Rail
	}
	key, replies := task, s.turn.Tasks[task]
	if replies == nil {
		key, replies = modelType, s.turn.Tasks[modelType]
	}
	if replies == nil && modelType == mainType {
		replies = s.turn.Model
	}
	if n := s.used[key]; n < len(replies) {
		s.used[key]++
		return replies[n].answer(fmt.Sprintf("call_%d_%d", s.number, s.calls)), true
	}
	if live && replies == nil {
		return llmtest.Answer{}, false
	}
	if s.missed == "" {
		s.missed = describeMiss(modelType, task, len(replies))
	}
	return llmtest.Answer{Err: llm.Errorf(http.StatusBadRequest, "script_ended", "%s", s.missed)}, true
}

func describeMiss(modelType, task string, scripted int) string {
	asked, under := "the "+modelType+" model was asked", `"model"`
	if task != "" {
		asked, under = asked+" for "+task, `"tasks: {`+task+`: …}"`
	} else if modelType != mainType {
		under = `"tasks: {` + modelType + `: …}"`
	}
	if scripted > 0 {
		return fmt.Sprintf("%s after its %d scripted replies had run out; if that is right, give more under %s", asked, scripted, under)
	}
	return fmt.Sprintf("%s, and has no scripted reply; if that is right, give one under %s, or run with --live", asked, under)
}

func (r Reply) answer(callID string) (answer llmtest.Answer) {
	if r.Error != "" {
		return llmtest.Answer{Err: llm.Errorf(http.StatusBadGateway, "scripted_error", "%s", r.Error)}
	}
	if r.Text != "" || r.Call == "" {
		answer = llmtest.Text(r.Text)
	}
	if r.Call != "" {
		arguments := "{}"
		if r.Arguments != nil {
			arguments = string(jsondoc.Encode(r.Arguments))
		}
		answer.Parts = append(answer.Parts, llmtest.Call(callID, r.Call, arguments).Parts...)
	}
	return answer
}
