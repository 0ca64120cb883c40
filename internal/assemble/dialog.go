package assemble

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/dialog"
	"github.com/handrail-llm/handrail/internal/dialog/pyactions"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/provider"
	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/llm"
)

// Generate implements [llm.Model]. It continues the conversation's flows, if the config has any.
func (a *App) Generate(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	return a.Dialog.Generate(ctx, a.Guard, req)
}

// Examine is [guard.Guard.Examine], with the conversation's variables.
func (a *App) Examine(ctx context.Context, req *llm.Request) *guard.Report {
	return a.Dialog.Examine(ctx, a.Guard, req)
}

func (b *Builder) buildDialog(ctx context.Context, app *App, cfg *config.Config, env check.Env, main llm.Model, base *kb.Base) (_ *dialog.Engine, err error) {
	actions, hooks := slices.Clone(b.Actions), dialog.Hooks{}
	if len(cfg.Dialog.Python) > 0 {
		if app.python, err = pyactions.Start(ctx, cfg, env.Log); err != nil {
			return nil, err
		}
		hooks = app.python.Hooks
		for _, own := range app.python.Actions { // one given in Go takes the place of the folder's
			if !slices.ContainsFunc(b.Actions, func(a action.Action) bool { return a.Name == own.Name }) {
				actions = append(actions, own)
			}
		}
	}
	return dialog.New(ctx, dialog.Options{
		Config: cfg, Main: main, Env: env, Actions: actions, Hooks: hooks, Store: b.Dialogs, Knowledge: base,
		Check: func(name string, params map[string]any) (check.Check, error) {
			spec, known := b.Spec(name)
			encoded, err := json.Marshal(params)
			if !known || err != nil {
				return nil, cmp.Or(err, fmt.Errorf("this program lacks the %s check", name))
			}
			built, _, err := spec.New(ctx, env, encoded)
			return built, err
		},
		Embedder: sync.OnceValues(func() (models.Embedder, error) { return b.embedder(ctx, cfg) }),
	})
}

const embeddingsType = "embeddings"

// embedsLocally reports whether an entry of models names a network for this process to run.
func embedsLocally(model config.Model) bool {
	return model.Type == embeddingsType &&
		slices.Contains([]string{"", "fastembed", "sentencetransformers", "sentence_transformers", "huggingface"}, model.Engine)
}

func (b *Builder) embedder(ctx context.Context, cfg *config.Config) (models.Embedder, error) {
	source, err := b.embeddingSource(cfg)
	if err != nil {
		return nil, err
	}
	return b.Library.Embedder(ctx, cfg.Dir, source)
}

// embeddingSource returns the model of type embeddings, or else NeMo Guardrails' default.
func (b *Builder) embeddingSource(cfg *config.Config) (models.Source, error) {
	model := config.Model{Type: embeddingsType}
	if i := slices.IndexFunc(cfg.Models, func(m config.Model) bool { return m.Type == embeddingsType }); i >= 0 {
		model = cfg.Models[i]
	}
	source := models.Source{Model: cmp.Or(model.Name, "all-MiniLM-L6-v2")}
	if embedsLocally(model) {
		if !strings.Contains(source.Model, "/") {
			source.Model = "sentence-transformers/" + source.Model
		}
		return source, nil
	}
	kind, err := target.Engine(model.Engine)
	if err != nil || kind.API == nil || kind.API.Family != provider.OpenAI || model.Key != "" {
		return source, model.Pos.Errorf("a model of type embeddings runs locally, or speaks OpenAI's protocol with its key in api_key_env_var")
	}
	connection, err := b.connection(model, kind)
	if err != nil {
		return source, err
	}
	source.Endpoint, source.API, source.APIKeyEnvVar = connection.BaseURL.String(), models.OpenAI, connection.KeySource
	return source, nil
}
