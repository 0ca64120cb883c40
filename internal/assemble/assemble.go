// Package assemble turns a config into a guard that works: it connects the models, builds the
// checks, and puts them together. The library, the gateway and the commands all start here.
package assemble

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/dialog"
	"github.com/handrail-llm/handrail/internal/dialog/pyactions"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

// MaskKeyVariable names the variable that holds the key from which placeholders are made.
const MaskKeyVariable = "HANDRAIL_MASK_KEY"

// Builder holds what all the configs of a process share.
type Builder struct {
	// Specs is the catalogue of checks, and Library runs their local models.
	Specs   []check.Spec
	Library *models.Library
	// Actions are what flows can execute. Dialogs keeps their state, by default in memory.
	Actions []action.Action
	Dialogs dialog.Store
	// Upstream, if set, is the main model's base URL. Model, if set, is the main model itself.
	Upstream string
	Model    llm.Model
	// StandIn, if set, gives the chat model that is used in place of each configured one.
	StandIn func(modelType string, configured llm.Model) llm.Model
	// Timeout is how long a model may stay silent, unless the config says.
	Timeout time.Duration
	MaskKey []byte
	Shadow  bool
	// Lenient makes a key that is missing from the environment a warning. It is for commands
	// that may never call the model.
	Lenient bool
	// Log takes what plugins print, and their tracebacks. The default is slog's.
	Log *slog.Logger
}

// NewBuilder returns a builder with the built-in checks and the user's own. Its mask key is the
// environment's, or else a new one.
func NewBuilder(library models.Options, own []check.Spec) (*Builder, error) {
	b := &Builder{Library: models.New(library), MaskKey: []byte(cmp.Or(os.Getenv(MaskKeyVariable), rand.Text()))}
	b.Specs, b.Dialogs = checks.Catalogue(b.Library), dialog.NewMemory()
	for _, spec := range own {
		if _, taken := b.Spec(spec.Name); taken {
			return nil, fmt.Errorf("there is already a check named %q; give yours another name", spec.Name)
		}
		b.Specs = append(b.Specs, spec)
	}
	return b, nil
}

// Spec returns the check of the given name.
func (b *Builder) Spec(name string) (check.Spec, bool) {
	if i := slices.IndexFunc(b.Specs, func(s check.Spec) bool { return s.Name == name }); i >= 0 {
		return b.Specs[i], true
	}
	return check.Spec{}, false
}

// SpecsFor returns the checks that a config's rails can name.
func (b *Builder) SpecsFor(cfg *config.Config) []check.Spec {
	return slices.Concat(b.Specs, cfg.Checks)
}

// App is one config, ready for traffic. Close it to stop its Python workers.
type App struct {
	*guard.Guard
	Dialog *dialog.Engine
	// Upstream is nil if the main model was given in Go.
	Upstream *Upstream
	Warnings []*config.Error

	python       *pyactions.Code
	combinations combinations
}

// Close waits for the open requests to end, and then stops the config's Python workers.
func (a *App) Close() error {
	defer a.python.Close()
	return errors.Join(a.Guard.Close(), a.combinations.close())
}

// Load reads and builds the config at path, or the default policy if path is empty.
func (b *Builder) Load(ctx context.Context, path string) (*App, error) {
	cfg, err := b.Read(path)
	if err != nil {
		return nil, err
	}
	return b.Build(ctx, cfg)
}

// Build loads all that a config needs, so that nothing is found missing on a request.
func (b *Builder) Build(ctx context.Context, cfg *config.Config) (_ *App, err error) {
	app := &App{Warnings: slices.Clone(cfg.Warnings), combinations: combinations{builder: b}}
	defer func() {
		if err != nil {
			app.python.Close()
		}
	}()
	byType, err := b.connectAll(cfg, app)
	if err != nil {
		return nil, err
	}
	env := check.Env{Dir: cfg.Dir, Log: b.logFor(cfg), Model: func(modelType string) (llm.Model, error) {
		if byType[modelType] == nil {
			return nil, fmt.Errorf("the config has no model of type %q%s", modelType, text.Hint(modelType, slices.Collect(maps.Keys(byType))))
		}
		return guard.ForChecks(modelType, byType[modelType]), nil
	}}

	documents, err := b.openKnowledge(ctx, app, cfg, env)
	if err != nil {
		return nil, err
	}
	if app.Dialog, err = b.buildDialog(ctx, app, cfg, env, byType[mainType], documents.forDialog); err != nil {
		return nil, err
	}
	app.Warnings = append(app.Warnings, app.Dialog.Warnings...)

	var (
		rails  []*guard.Rail
		faults []error
	)
	for _, stage := range check.Stages() {
		for _, configured := range cfg.Rails[stage] {
			if configured.Flow != "" {
				rails = append(rails, app.Dialog.Rail(stage, configured.Name))
			} else if rail, err := buildRail(ctx, env, b.SpecsFor(cfg), stage, configured); err != nil {
				faults = append(faults, err)
			} else if slices.Contains(rail.Traits.Skips, stage) {
				app.Warnings = append(app.Warnings, rail.Pos.Errorf("%s is turned off at the %s stage, so this rail is skipped", rail.Check, stage))
				faults = append(faults, guard.CloseRails([]*guard.Rail{rail}))
			} else {
				rails = append(rails, rail)
			}
		}
	}
	rails = append(rails, documents.rails...)
	app.Warnings = append(app.Warnings, guard.OrderWarnings(rails)...)
	app.Guard, err = guard.New(guard.Options{
		Config: cfg, Rails: rails, Model: app.Dialog.Model(), Composes: app.Dialog.Composes(), MaskKey: b.MaskKey, Shadow: b.Shadow,
		Knowledge: documents.forGuard,
	})
	if err = errors.Join(append(faults, err)...); err != nil {
		_ = guard.CloseRails(rails) // the fault in the config is the one to report
		return nil, err
	}
	return app, nil
}

func buildRail(ctx context.Context, env check.Env, specs []check.Spec, stage check.Stage, rail config.Rail) (*guard.Rail, error) {
	// The loader has refused any other name.
	spec := specs[slices.IndexFunc(specs, func(s check.Spec) bool { return s.Name == rail.Check })]
	env.Dir = cmp.Or(rail.Dir, env.Dir)
	judge, traits, err := spec.New(ctx, env, rail.Params)
	if err == nil {
		return &guard.Rail{Rail: rail, Stage: stage, Judge: judge, Traits: traits}, nil
	}
	at := rail.Pos
	if blamed, ok := errors.AsType[*check.ParamError](err); ok {
		at = cmp.Or(rail.KeyPos[blamed.Key], at)
	}
	return nil, at.Errorf("%s: %w", rail.Check, err)
}
