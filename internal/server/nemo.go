package server

import (
	"errors"
	"iter"
	"maps"
	"net/http"
	"slices"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/dialog"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/respond"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/llm"
)

// listConfigs names the configs that the caller may use. As in NeMo Guardrails, a broken one is
// among them.
func (s *Server) listConfigs(w http.ResponseWriter, r *http.Request) error {
	configs, listed := s.configs.Load(), []wire.Object{}
	for _, id := range slices.Sorted(slices.Values(slices.AppendSeq(configs.IDs(), maps.Keys(configs.Broken)))) {
		if access.From(r.Context()).MayUse(id) == nil {
			listed = append(listed, wire.Object{"id": id})
		}
	}
	respond.JSON(w, http.StatusOK, jsondoc.Encode(listed))
	return nil
}

// oldKeys stood at the top of a request until NeMo Guardrails 0.21 moved them under "guardrails".
var oldKeys = []string{"config_id", "config_ids", "thread_id", "context", "options", "state"}

// isOld reports whether a chat request has the older shape. Ollama has a context and options too,
// but never without a model.
func isOld(body jsondoc.Value) bool {
	found := false
	for member := range body.Children() {
		at := slices.IndexFunc(oldKeys, member.HasKey)
		found = found || at >= 0 && member.Exists() && (at < 2 || !body.Get("model").Exists())
	}
	return found
}

// modernize returns a request of the older shape in the current one.
func modernize(body jsondoc.Value) (jsondoc.Value, error) {
	if body.Get(wire.NoteKey).Exists() {
		return body, unprocessable(`the request has config_id or its like both at the top and under "guardrails"; put them all under "guardrails"`)
	}
	var patch jsondoc.Patch
	moved := wire.Object{}
	for member := range body.Children() {
		if slices.Contains(oldKeys, member.Key()) {
			if patch.Remove(member); member.Exists() {
				moved[member.Key()] = jsondoc.Raw(member.Raw())
			}
		}
	}
	patch.Set(body, wire.NoteKey, jsondoc.Encode(moved))
	return wire.ParseBody(patch.Apply(body))
}

// answerOld writes a chat completion that also has the members which the older clients read.
func answerOld(w http.ResponseWriter, req *llm.Request, answer iter.Seq2[*llm.Chunk, error], noted func() *note) error {
	var (
		chunks []*llm.Chunk
		reply  llm.Collector
	)
	for chunk, err := range answer {
		if raised, ok := errors.AsType[*dialog.Exception](err); ok {
			respond.JSON(w, http.StatusOK, jsondoc.Encode(wire.Object{"messages": []wire.Object{{"role": "exception", "content": raised.Event}}}))
			return nil
		} else if err != nil {
			return err
		}
		provider.CopyHeader(w.Header(), chunk.Header)
		chunks = append(chunks, chunk)
		reply.Add(chunk)
	}
	n := noted()
	added := n.reports
	n.reports = reports{}
	body, err := jsondoc.ParseLoosely(wire.WriteReply(chat.Protocol{}, req, chunks, jsondoc.Encode(n)))
	if err != nil {
		return err
	}
	var patch jsondoc.Patch
	patch.Set(body, "messages", jsondoc.Encode([]wire.Object{{"role": "assistant", "content": reply.Reply().Text()}}))
	members, _ := jsondoc.Parse(jsondoc.Encode(added)) // it has just been encoded
	for member := range members.Children() {
		patch.Set(body, member.Key(), member.Raw())
	}
	respond.JSON(w, http.StatusOK, patch.Apply(body))
	return nil
}

// nemoChat is the chat protocol, with streams as NeMo Guardrails' clients expect them.
type nemoChat struct {
	chat.Protocol
	old bool
}

func (p nemoChat) NewStreamWriter(req *llm.Request) wire.StreamWriter {
	if p.old {
		return bareText{}
	}
	return doneAfterViolation{p.Protocol.NewStreamWriter(req)}
}

type doneAfterViolation struct{ wire.StreamWriter }

func (d doneAfterViolation) Fail(out *wire.Events, err *llm.Error) {
	if d.StreamWriter.Fail(out, err); errors.Is(err, dialog.ErrViolation) {
		out.Add("", []byte(wire.Done))
	}
}

// bareText is the older stream: the answer's words, and no events.
type bareText struct{}

func (bareText) Write(out *wire.Events, chunk *llm.Chunk, _ []byte) {
	for _, d := range chunk.Deltas {
		if d.Choice == 0 && (d.Part.Kind == llm.Text || d.Part.Kind == llm.Refusal) {
			out.WriteString(d.Part.Text)
		}
	}
}

func (bareText) Close(*wire.Events) {}

func (bareText) Fail(out *wire.Events, err *llm.Error) {
	out.Write(wire.WriteStreamError(chat.Protocol{}, err))
}
