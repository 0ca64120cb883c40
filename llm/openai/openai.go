// Package openai calls models over OpenAI's protocols: at OpenAI, or at a server that is
// compatible with it, such as Azure's v1 API, vLLM, Ollama, llama.cpp or NIM.
package openai

import (
	"cmp"
	"fmt"

	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/llm"
)

// Options say which server to call.
type Options struct {
	// BaseURL is the server's, such as http://localhost:11434/v1. The default is OpenAI's.
	BaseURL string
	// Key is the API key. Without one, any key in the request's header is passed on.
	Key string
	// Model is used for requests that name none.
	Model string
}

// New returns the model. It does not retry, and its errors are [*llm.Error].
func New(options Options) (llm.Model, error) {
	base, err := provider.ParseURL(cmp.Or(options.BaseURL, provider.OpenAIURL))
	if err != nil {
		return nil, fmt.Errorf("BaseURL %w", err)
	}
	endpoint := provider.Endpoint{Family: provider.OpenAI, BaseURL: base, Key: options.Key}
	return &provider.Client{Endpoint: endpoint, Model: options.Model}, nil
}
