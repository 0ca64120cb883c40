// Package reload loads a server's configs, and again whenever their files change.
//
// It looks at the files twice a second rather than asking to be told. That follows links, so it
// sees a Kubernetes ConfigMap being swapped, and it works on network and container file systems.
package reload

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/telemetry"
)

const (
	lookInterval = 500 * time.Millisecond
	// retireDelay lets a request that has just chosen an old config reach its guard, which then
	// waits for it before closing. It is short, since old Python workers may hold large models.
	retireDelay = 2 * time.Second
)

// Loader holds the configs at one path. Its fields must be set before [Loader.Load].
type Loader struct {
	Builder         *assemble.Builder
	Path, DefaultID string
	// Prepare is given each set before it is used, and may refuse it.
	Prepare func(*assemble.Set) error
	Log     *slog.Logger
	Metrics *telemetry.Metrics

	current atomic.Pointer[assemble.Set]
	// named are the files that the configs name. tried is the state of all the files when they
	// were last read, and filled holds those that have ever had content.
	named  []string
	tried  snapshot
	filled map[string]bool
}

// Current returns the configs in use.
func (l *Loader) Current() *assemble.Set { return l.current.Load() }

// Load loads the configs for the first time.
func (l *Loader) Load(ctx context.Context) error {
	whole, err := l.load(ctx)
	l.Metrics.NoteConfigs(whole, false)
	return err
}

// Watch reloads the configs when their files change or a signal comes, until ctx ends, and gives
// each new set to use. A config that no longer loads goes on serving as it was. Those that are
// replaced have been closed by the time that it returns, so ctx should outlast the last request.
func (l *Loader) Watch(ctx context.Context, signals <-chan os.Signal, use func(*assemble.Set)) {
	var retiring sync.WaitGroup
	defer retiring.Wait()
	ticks := time.NewTicker(lookInterval)
	defer ticks.Stop()
	for last := l.tried; ; {
		select {
		case <-ctx.Done():
			return
		case <-signals:
		case <-ticks.C:
			// A change must have stood still since the last look: half a file can be a valid config
			// that has lost its rails.
			before := last
			if last = l.look(); last.equal(l.tried) || !last.equal(before) {
				continue
			}
		}
		old := l.Current()
		whole, err := l.load(ctx)
		if now := l.Current(); err == nil {
			use(now)
			retiring.Go(func() { retire(ctx, old, now) })
			l.Log.Info("the configs were reloaded", "configs", now.IDs())
		} else if ctx.Err() == nil {
			l.Log.Error("the configs could not be reloaded, so the old ones are still serving", "error", err)
		}
		l.Metrics.NoteConfigs(whole, true)
	}
}

// retire closes the configs that a new set has not kept.
func retire(ctx context.Context, old, now *assemble.Set) {
	select {
	case <-ctx.Done():
	case <-time.After(retireDelay):
	}
	replaced := &assemble.Set{Apps: maps.Clone(old.Apps)}
	maps.DeleteFunc(replaced.Apps, func(id string, app *assemble.App) bool { return now.Apps[id] == app })
	replaced.Close()
}

// refuseEmptied counts a config as broken if one of its files is among them. It is an error if none is left.
func refuseEmptied(set *assemble.Set, emptied []string) (fault error) {
	for id, app := range set.Apps {
		if i := slices.IndexFunc(emptied, func(path string) bool { return slices.Contains(app.Config.Files(), path) }); i >= 0 {
			fault = fmt.Errorf("%s is now empty, as if it were still being written; fill it, or delete it", emptied[i])
			_ = app.Close() // it has served nothing
			set.Broken[id] = fault
			delete(set.Apps, id)
		}
	}
	if len(set.Apps) > 0 {
		return nil
	}
	return fault
}

// load reports whether every config loaded. With an error, nothing has changed.
func (l *Loader) load(ctx context.Context) (whole bool, err error) {
	// Files are looked at before they are read, so a change in between is seen the next time.
	l.tried, l.named = l.lookForNamed()
	emptied := l.emptied()
	set, err := l.Builder.LoadSet(ctx, l.Path, l.DefaultID)
	if err != nil {
		return false, err
	}
	if err := cmp.Or(refuseEmptied(set, emptied), l.Prepare(set)); err != nil {
		set.Close()
		return false, err
	}
	for _, id := range set.IDs() {
		for _, warning := range set.Apps[id].Warnings {
			l.Log.Warn(warning.Error(), "config", id)
		}
	}
	whole = len(set.Broken) == 0
	for id, fault := range set.Broken {
		if old := l.Current(); old != nil && old.Apps[id] != nil {
			l.Log.Error("a config is broken, so its old version is still serving", "config", id, "error", fault)
			set.Apps[id] = old.Apps[id]
			delete(set.Broken, id)
		} else {
			l.Log.Error("a config is broken, and will answer 400", "config", id, "error", fault)
		}
	}
	if whole {
		l.forgetMissing()
	}
	l.current.Store(set)
	return whole, nil
}
