// Package protocols lists the protocols that Handrail speaks, and their routes.
package protocols

import (
	"net/http"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/internal/wire/completions"
	"github.com/handrail-llm/handrail/internal/wire/embeddings"
	"github.com/handrail-llm/handrail/internal/wire/messages"
	"github.com/handrail-llm/handrail/internal/wire/responses"
	"github.com/handrail-llm/handrail/llm"
)

// Route is a path, below a base URL, to which a prompt is posted.
type Route struct {
	Path     string
	Protocol wire.Protocol
	// Answers says that the reply is a model's answer, rather than a count or vectors.
	Answers bool
}

// A path comes before any that it ends in.
var routes = []Route{
	{"chat/completions", chat.Protocol{}, true},
	{"messages", messages.Protocol{}, true},
	{"messages/count_tokens", messages.Protocol{}, false},
	{"responses", responses.Protocol{}, true},
	{"responses/input_tokens", responses.Protocol{}, false},
	{"completions", completions.Protocol{}, true},
	{"embeddings", embeddings.Protocol{}, false},
}

// Routes returns every route. The list must not be changed.
func Routes() []Route { return routes }

// Named returns the protocol of the given name, or nil.
func Named(name string) wire.Protocol {
	for _, route := range routes {
		if route.Protocol.Name() == name {
			return route.Protocol
		}
	}
	return nil
}

// Read decodes a request that was posted to the route.
func (route Route) Read(r *http.Request, body jsondoc.Value) (*llm.Request, error) {
	req, err := wire.ReadRequest(route.Protocol, body)
	if err != nil {
		return nil, err
	}
	req.Header, req.Query = r.Header, r.URL.RawQuery
	if !route.Answers {
		req.Route = route.Path
	}
	return req, nil
}
