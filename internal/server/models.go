package server

import (
	"errors"
	"net/http"
	"slices"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/respond"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// models answers with the upstream's list or, if it has none to give, with the models that the
// configs name.
func (s *Server) models(w http.ResponseWriter, r *http.Request) error {
	configs := s.configs.Load()
	var names []string
	if id := r.PathValue("config"); id == "" && configs.Default == "" {
		for _, id := range configs.IDs() {
			if app, err := pick(r, configs, id); err == nil {
				names = appendModel(names, app)
			}
		}
	} else {
		app, err := pick(r, configs, id)
		if err != nil {
			return err
		}
		names = appendModel(names, app)
		list, err := upstreamModels(r, app)
		failure, _ := errors.AsType[*llm.Error](err)
		switch {
		case list != nil:
			provider.CopyHeader(w.Header(), list.Header)
			respond.JSON(w, http.StatusOK, list.Wire.JSON)
			return nil
		case failure != nil && (failure.Status == http.StatusUnauthorized || failure.Status == http.StatusForbidden):
			return err
		case failure != nil && len(names) == 0 && failure.Status != http.StatusNotFound:
			return err
		}
	}
	data := []wire.Object{}
	for _, name := range names { // in a form that both families' clients read
		data = append(data, wire.Object{
			"id": name, "object": "model", "created": 0, "owned_by": "handrail",
			"type": "model", "display_name": name, "created_at": "1970-01-01T00:00:00Z",
		})
	}
	respond.JSON(w, http.StatusOK, jsondoc.Encode(wire.Object{"object": "list", "data": data, "has_more": false}))
	return nil
}

func appendModel(names []string, app *assemble.App) []string {
	if app.Upstream == nil || app.Upstream.Name == "" || slices.Contains(names, app.Upstream.Name) {
		return names
	}
	return append(names, app.Upstream.Name)
}

// upstreamModels returns nil, and calls nobody, if the user has given neither an address nor a key.
func upstreamModels(r *http.Request, app *assemble.App) (*llm.Chunk, error) {
	if app.Upstream == nil {
		return nil, nil
	}
	req := &llm.Request{Route: "models", Header: r.Header, Query: r.URL.RawQuery, Wire: llm.Wire{Protocol: callersProtocol(r).Name()}}
	connection := app.Upstream.For(req.Wire.Protocol)
	if !connection.Chosen && connection.Key == "" && provider.CallerKey(r.Header) == "" {
		return nil, nil
	}
	return connection.Get(r.Context(), req)
}
