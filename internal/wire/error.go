package wire

import (
	"net/http"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/llm"
)

// ReadError decodes the body of a failed call. It returns nil if the body is not a JSON object.
func ReadError(p Protocol, status int, source []byte) *llm.Error {
	body, _ := jsondoc.ParseLoosely(source) // what does not parse is absent
	if body.Kind() != jsondoc.Object {
		return nil
	}
	return describeError(p, status, body)
}

// reportedError returns the error in a body or an event that came with status 200, or nil.
func reportedError(p Protocol, data jsondoc.Value, event string) *llm.Error {
	switch kind := firstText(data, "type"); {
	case kind == "response.failed":
		data = data.Get("response")
	case event != "error" && kind != "error" && data.Get("error").Empty():
		return nil
	}
	failure := describeError(p, http.StatusBadGateway, data)
	for _, key := range []string{"choices", "content", "output", "instructions"} {
		if data.Get(key).Exists() { // no rail will read this text, so the body cannot go on
			failure.Wire = llm.Wire{}
		}
	}
	return failure
}

// describeError knows the shapes of OpenAI, Anthropic, vLLM, llama.cpp, Ollama and FastAPI.
func describeError(p Protocol, status int, body jsondoc.Value) *llm.Error {
	detail := body
	if inner := body.Get("error"); inner.Kind() == jsondoc.Object {
		detail = inner
	}
	e := &llm.Error{
		Status: status, Code: firstText(detail, "code", "type"), Message: firstText(detail, "message", "error", "detail"),
		Wire: llm.Wire{Protocol: p.Name(), JSON: body.Raw()},
	}
	if e.Message == "" {
		e.Message = "the upstream failed with " + http.StatusText(status)
	}
	return e
}

func firstText(object jsondoc.Value, keys ...string) string {
	for _, key := range keys {
		if v := object.Get(key); v.Kind() == jsondoc.String {
			return v.Str()
		}
	}
	return ""
}

// WriteError encodes an error: the provider's own body if it came by this protocol.
func WriteError(p Protocol, e *llm.Error) []byte {
	if e.Wire.Protocol == p.Name() && e.Wire.JSON != nil {
		return e.Wire.JSON
	}
	return jsondoc.Encode(p.RenderError(e))
}

// WriteStreamError is [WriteError] for an event. Clients raise only on a top-level "error", so
// a provider's body that lacks one is not passed on.
func WriteStreamError(p Protocol, e *llm.Error) []byte {
	if body, err := jsondoc.ParseLoosely(e.Wire.JSON); err == nil && body.Get("error").Kind() == jsondoc.Object {
		return WriteError(p, e)
	}
	return jsondoc.Encode(p.RenderError(e))
}

// OpenAIError renders an error as all of OpenAI's protocols do.
func OpenAIError(e *llm.Error) Object {
	kind := "invalid_request_error"
	switch {
	case e.Status == http.StatusUnauthorized:
		kind = "authentication_error"
	case e.Status == http.StatusForbidden:
		kind = "permission_error"
	case e.Status == http.StatusTooManyRequests:
		kind = "rate_limit_error"
	case e.Status >= http.StatusInternalServerError:
		kind = "server_error"
	}
	return Object{"error": Object{"message": e.Message, "type": kind, "param": nil, "code": e.Code}}
}
