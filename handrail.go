// Package handrail puts guardrails round a language model, inside a Go program.
//
// [Load] reads a config and returns a [Guard], which is itself an [llm.Model]: ask it as you
// would the model behind it. [Guard.Check] runs the rails on one text, with no model. To learn
// what the rails did to a request, give it a trace, as the example shows.
//
// To guard programs in other languages, run the gateway: "handrail serve".
package handrail

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Options adjust a guard. The zero value takes everything from the config.
type Options struct {
	// Model is guarded in place of the config's main model.
	Model llm.Model
	// Checks are your own, which the config can then name.
	Checks []check.Spec
	// Actions are what the config's Colang flows can execute.
	Actions []action.Action
	// MaskKey keys the hash that placeholders are made from. The default is HANDRAIL_MASK_KEY,
	// or else a key that lasts as long as the guard.
	MaskKey []byte
	// Shadow records in the trace what the rails would have done, and changes nothing.
	Shadow bool
	// Log takes what plugins print, and their tracebacks. The default is slog's.
	Log *slog.Logger
}

// Guard is a model with rails round it. It is safe for concurrent use.
type Guard struct {
	app     *assemble.App
	library *models.Library
}

// Load returns the guard for a config, which is a folder or a YAML file. An empty path gives the
// default policy. Local models that the config needs are loaded now, and downloaded if need be.
func Load(ctx context.Context, path string, options Options) (*Guard, error) {
	return build(ctx, options, func(b *assemble.Builder) (*config.Config, error) { return b.Read(path) })
}

// Parse is [Load] for a config's YAML. Paths in it are relative to the working folder.
func Parse(ctx context.Context, yaml string, options Options) (*Guard, error) {
	return build(ctx, options, func(b *assemble.Builder) (*config.Config, error) {
		return config.Parse("inline", "config", []byte(yaml), b.Specs)
	})
}

func build(ctx context.Context, options Options, read func(*assemble.Builder) (*config.Config, error)) (*Guard, error) {
	builder, err := assemble.NewBuilder(models.Options{}, options.Checks)
	if err != nil {
		return nil, err
	}
	if builder.Model, builder.Shadow, builder.Log = options.Model, options.Shadow, options.Log; options.MaskKey != nil {
		builder.MaskKey = options.MaskKey
	}
	builder.Actions = options.Actions
	cfg, err := read(builder)
	if err != nil {
		return nil, err
	}
	app, err := builder.Build(ctx, cfg)
	if err != nil {
		_ = builder.Library.Close() // the fault in the config is the one to report
		return nil, err
	}
	return &Guard{app: app, library: builder.Library}, nil
}

// Warnings returns the faults in the config that do not stop it from working.
func (g *Guard) Warnings() (warnings []error) {
	for _, warning := range g.app.Warnings {
		warnings = append(warnings, warning)
	}
	return warnings
}

// Close waits for open requests to end, stops the Python workers and releases the local models.
func (g *Guard) Close() error { return errors.Join(g.app.Close(), g.library.Close()) }

// Generate implements [llm.Model]. A blocked request is answered with the rail's message, and
// finishes as [llm.Filtered]. A check that fails gives an [*llm.Error] of status 503.
func (g *Guard) Generate(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	return g.app.Generate(ctx, req)
}

// Report is what the rails made of a text.
type Report struct {
	// Status is passed, modified or blocked.
	Status trace.Status
	// Text is the text as the rails left it, or else the block message.
	Text string
	// Rail names the rail that decided the status.
	Rail     string
	Findings []Finding
}

// Finding is one rail's result, with its spans in bytes of the text that was given.
type Finding struct {
	Rail string
	check.Result
}

// Check runs one stage's rails on a text. A check that fails is an error, and so is a stage that
// no rail reads.
func (g *Guard) Check(ctx context.Context, stage check.Stage, text string) (*Report, error) {
	if !g.app.HasRails(stage) {
		return nil, fmt.Errorf("the config has no rail that reads the %s stage", stage)
	}
	examined := g.app.ExamineText(ctx, guard.Text{Stage: stage, Text: text})
	if examined.Err != nil {
		return nil, examined.Err
	}
	report := &Report{Status: examined.Status, Text: examined.Text, Rail: examined.Rail}
	for _, f := range examined.Findings {
		report.Findings = append(report.Findings, Finding{Rail: f.Rail.Name, Result: f.Result})
	}
	return report, nil
}
