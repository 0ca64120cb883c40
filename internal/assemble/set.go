package assemble

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

// Set is the configs at one path. It is not changed after loading.
type Set struct {
	Apps map[string]*App
	// Broken holds the faults of those in a folder of configs that could not be loaded.
	Broken map[string]error
	// Default is the id of the config for requests that name none. It may be empty.
	Default string
}

// LoadSet loads a config, or a folder of them, or the default policy if path is empty. A broken
// config in a folder is no error, unless all are broken.
func (b *Builder) LoadSet(ctx context.Context, path, defaultID string) (*Set, error) {
	entries, single := []config.Entry{{ID: DefaultPreset}}, true
	if path != "" {
		var err error
		if entries, single, err = config.Find(path); err != nil {
			return nil, err
		}
	}
	set := &Set{Apps: map[string]*App{}, Broken: map[string]error{}, Default: defaultID}
	var faults []error
	for _, entry := range entries {
		if app, err := b.loadAs(ctx, entry); err != nil {
			set.Broken[entry.ID], faults = err, append(faults, err)
		} else {
			set.Apps[entry.ID] = app
		}
	}
	switch {
	case len(set.Apps) == 0:
		return nil, errors.Join(faults...)
	case single && defaultID == "":
		set.Default = entries[0].ID
	case defaultID != "" && set.Apps[defaultID] == nil && set.Broken[defaultID] == nil:
		set.Close()
		return nil, fmt.Errorf("there is no config %q to be the default%s", defaultID, text.Hint(defaultID, set.IDs()))
	}
	return set, nil
}

func (b *Builder) loadAs(ctx context.Context, entry config.Entry) (*App, error) {
	cfg, err := b.Read(entry.Path)
	if err != nil {
		return nil, err
	}
	cfg.ID = entry.ID
	return b.Build(ctx, cfg)
}

// Close waits for each config's open requests to end, and then stops its Python workers.
func (s *Set) Close() {
	var closing sync.WaitGroup
	for _, app := range s.Apps {
		closing.Go(func() { _ = app.Close() }) // nothing can be done about a check that will not close
	}
	closing.Wait()
}

// IDs returns the ids of the configs that work, in order.
func (s *Set) IDs() []string { return slices.Sorted(maps.Keys(s.Apps)) }

// Pick returns the config of the given id, or the default if id is empty. Its errors are for callers.
func (s *Set) Pick(id string) (*App, error) {
	if id == "" {
		if id = s.Default; id == "" {
			return nil, llm.Errorf(http.StatusUnprocessableEntity, "config_required",
				"this server has several configs; name one in guardrails.config_id, or use the base URL /c/{id}/v1")
		}
	}
	if app := s.Apps[id]; app != nil {
		return app, nil
	}
	if s.Broken[id] != nil {
		return nil, llm.Errorf(http.StatusBadRequest, "config_broken", "the config %q could not be loaded; the cause is in Handrail's log", id)
	}
	return nil, llm.Errorf(http.StatusBadRequest, "config_unknown", "there is no config %.80q", id)
}
