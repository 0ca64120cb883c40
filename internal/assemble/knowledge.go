package assemble

import (
	"context"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assistant"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/kb"
)

// knowledge is what a config's documents add to its guard or, if it has one, to its dialog.
type knowledge struct {
	forGuard  guard.Knowledge
	forDialog *kb.Base
	rails     []*guard.Rail
}

func (b *Builder) openKnowledge(ctx context.Context, app *App, cfg *config.Config, env check.Env) (k knowledge, err error) {
	settings := cfg.Knowledge
	if settings == nil {
		return k, nil
	}
	if len(cfg.Dialog.Documents) > 0 {
		return k, settings.Pos.Errorf("this config has both knowledge and a kb folder; move the folder's files to the other documents")
	}
	main, err := env.Model(mainType)
	if err != nil {
		return k, settings.Pos.Errorf("knowledge: %w", err)
	}
	embedding, err := b.embeddingSource(cfg)
	if err != nil {
		return k, err
	}
	opened, err := assistant.Open(ctx, b.Library, settings, embedding, main, func(fault error) {
		app.Warnings = append(app.Warnings, settings.Pos.Errorf("%w", fault))
	})
	if err != nil {
		return k, err
	}
	if cfg.Dialog.Converses() {
		k.forDialog = opened.Base
	} else {
		k.forGuard = opened
	}
	if settings.Reflect {
		k.rails = append(k.rails, opened.Reflection(cfg.ErrorOnBlock))
	}
	return k, nil
}
