// Package anthropic calls models over Anthropic's Messages protocol.
package anthropic

import (
	"cmp"
	"fmt"

	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/llm"
)

// Options say which server to call.
type Options struct {
	// BaseURL is the server's, with or without /v1. The default is Anthropic's.
	BaseURL string
	// Key is the API key. Without one, any key in the request's header is passed on.
	Key string
	// Model is used for requests that name none.
	Model string
}

// New returns the model. It does not retry, and its errors are [*llm.Error]. The protocol needs
// a limit on an answer's tokens, so a request without one asks for 4,096.
func New(options Options) (llm.Model, error) {
	base, err := provider.ParseURL(cmp.Or(options.BaseURL, provider.AnthropicURL))
	if err != nil {
		return nil, fmt.Errorf("BaseURL %w", err)
	}
	endpoint := provider.Endpoint{Family: provider.Anthropic, BaseURL: base, Key: options.Key}
	return &provider.Client{Endpoint: endpoint, Model: options.Model}, nil
}
