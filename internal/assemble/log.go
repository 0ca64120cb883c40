package assemble

import (
	"cmp"
	"context"
	"log/slog"
	"os"
	"strings"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/python"
	"github.com/handrail-llm/handrail/internal/scrub"
)

// logFor returns the log of a config's checks. A plugin may print anything, its whole environment
// included, so credentials are taken out of what they write.
func (b *Builder) logFor(cfg *config.Config) *slog.Logger {
	keys := []string{string(b.MaskKey)}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		for _, ending := range []string{"_KEY", "_TOKEN", "_SECRET", "_PASSWORD"} {
			if strings.HasSuffix(name, ending) {
				keys = append(keys, value)
			}
		}
	}
	for _, model := range cfg.Models {
		keys = append(keys, model.Key, os.Getenv(model.KeyVariable))
	}
	handler := cmp.Or(b.Log, slog.Default()).With("config", cfg.ID).Handler()
	return slog.New(scrubbing{handler, scrub.Rules{KeepPersonal: true, Keys: keys}})
}

type scrubbing struct {
	slog.Handler
	rules scrub.Rules
}

func (s scrubbing) Handle(ctx context.Context, given slog.Record) error {
	record := slog.NewRecord(given.Time, given.Level, s.rules.Text(given.Message), given.PC)
	for attribute := range given.Attrs {
		if kind := attribute.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
			rules := s.rules
			rules.KeepPersonal = attribute.Key != python.TracebackKey // what the owner prints is the owner's choice
			attribute.Value = slog.StringValue(rules.Text(attribute.Value.String()))
		}
		record.AddAttrs(attribute)
	}
	return s.Handler.Handle(ctx, record)
}

func (s scrubbing) WithAttrs(attributes []slog.Attr) slog.Handler {
	return scrubbing{s.Handler.WithAttrs(attributes), s.rules}
}

func (s scrubbing) WithGroup(name string) slog.Handler {
	return scrubbing{s.Handler.WithGroup(name), s.rules}
}
