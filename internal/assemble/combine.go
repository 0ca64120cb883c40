package assemble

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/llm"
)

// maxCombinations bounds what callers can have built, for each config that they name first.
const maxCombinations = 32

// combinations are the apps made of one config and others. They last as long as that one.
type combinations struct {
	builder *Builder
	mu      sync.Mutex
	built   map[string]*App
}

// With returns the app that has the rails and flows of a and of others. It is built when first
// asked for. Its errors are for callers.
func (a *App) With(ctx context.Context, others ...*App) (*App, error) {
	if len(others) == 0 {
		return a, nil
	}
	configs, key := []*config.Config{a.Config}, ""
	for _, other := range others {
		configs, key = append(configs, other.Config), key+fmt.Sprintf("%q%x", other.Config.ID, other.Config.Dialog.Digest)
	}
	c := &a.combinations
	c.mu.Lock()
	defer c.mu.Unlock()
	if app := c.built[key]; app != nil {
		return app, nil
	}
	if len(c.built) == maxCombinations {
		return nil, llm.Errorf(http.StatusBadRequest, "config_broken", "%q has been combined with others in %d ways, which is the limit", a.Config.ID, maxCombinations)
	}
	combined, err := config.Combine(configs...)
	if err != nil {
		return nil, llm.Errorf(http.StatusBadRequest, "config_broken", "%w", err)
	}
	app, err := c.builder.Build(ctx, combined)
	if err != nil {
		c.builder.logFor(combined).Error("the configs cannot be combined", "error", err)
		return nil, llm.Errorf(http.StatusBadRequest, "config_broken", "the configs %s cannot be combined; the cause is in Handrail's log", combined.ID)
	}
	if c.built == nil {
		c.built = map[string]*App{}
	}
	c.built[key] = app
	return app, nil
}

func (c *combinations) close() (err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, app := range c.built {
		err = errors.Join(err, app.Close())
	}
	return err
}
