package llmtest

import (
	"io"
	"net/http"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/respond"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/internal/wire/protocols"
	"github.com/handrail-llm/handrail/llm"
)

// ServeHTTP answers at /chat/completions, /messages, /responses and /completions, below any
// base path. Token counts and embeddings use no scripted answer: both are made of word counts.
func (m *Model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for _, route := range protocols.Routes() {
		if strings.HasSuffix(r.URL.Path, "/"+route.Path) {
			if err := m.serve(w, r, route); err != nil {
				respond.Error(w, route.Protocol, err)
			}
			return
		}
	}
	respond.Error(w, chat.Protocol{}, llm.Errorf(http.StatusNotFound, "unknown_route", "the scripted model has no route %s", r.URL.Path))
}

func (m *Model) serve(w http.ResponseWriter, r *http.Request, route protocols.Route) error {
	source, err := io.ReadAll(r.Body)
	if err != nil {
		return err
	}
	body, err := wire.ParseBody(source)
	if err != nil {
		return err
	}
	req, err := route.Read(r, body)
	if err != nil {
		return err
	}
	if req.Route == "" {
		respond.Answer(w, route.Protocol, req, m.Generate(r.Context(), req), respond.Options{})
		return nil
	}
	m.record(req)
	counts := wire.Object{"input_tokens": promptWords(req)}
	if req.Route == "embeddings" {
		var data []wire.Object
		for i, message := range req.Messages {
			data = append(data, wire.Object{"object": "embedding", "index": i, "embedding": []int{len(strings.Fields(message.Text())), 1}})
		}
		counts = wire.Object{"object": "list", "model": req.Model, "data": data, "usage": chat.RenderUsage(llm.Usage{Input: promptWords(req)})}
	}
	respond.JSON(w, http.StatusOK, jsondoc.Encode(counts))
	return nil
}
