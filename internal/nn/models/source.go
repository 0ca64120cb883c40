package models

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/hub"
)

// Source says where a model runs. Embed it in a check's parameters, with a default for Model.
type Source struct {
	Model        string       `json:"model,omitempty" jsonschema:"A Hugging Face name, optionally with @revision, or a folder relative to the config. An OpenAI endpoint is asked for the model of this name."`
	Endpoint     string       `json:"endpoint,omitempty" jsonschema:"The base URL of a server that runs the model, in place of this process."`
	API          string       `json:"api,omitempty" enum:"tei,openai" jsonschema:"What the endpoint speaks: tei (Text Embeddings Inference, the default), or openai, which only embeds."`
	APIKeyEnvVar string       `json:"api_key_env_var,omitempty" jsonschema:"The environment variable that holds the endpoint's key."`
	Precision    nn.Precision `json:"precision,omitempty" enum:"int8,float32" jsonschema:"The number format of a local model. The default is whichever is faster on this processor."`
}

// The values of [Source.API].
const (
	TEI    = "tei"
	OpenAI = "openai"
)

func (s Source) validate() error {
	remote := s.Endpoint != ""
	switch {
	case s.API != "" && s.API != TEI && s.API != OpenAI:
		return check.ParamErrorf("api", "use %s or %s, not %q", TEI, OpenAI, s.API)
	case !remote && s.API != "":
		return check.ParamErrorf("api", "this needs an endpoint too")
	case !remote && s.APIKeyEnvVar != "":
		return check.ParamErrorf("api_key_env_var", "this needs an endpoint too; the hub's token is read from HF_TOKEN")
	case s.Model == "" && (!remote || s.API == OpenAI):
		return check.ParamErrorf("model", "give the model's name")
	}
	return nil
}

// locate returns the model's folder if it has one in or from dir, and otherwise its hub name.
func (s Source) locate(dir string) (string, error) {
	if filepath.IsAbs(s.Model) {
		return s.Model, nil
	}
	path, err := filepath.Abs(filepath.Join(cmp.Or(dir, "."), s.Model))
	if hub.IsFolder(path) || strings.HasPrefix(s.Model, ".") {
		return path, err
	}
	return s.Model, nil
}
