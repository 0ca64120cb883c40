// Package plugin makes checks of the guardrails in a plugin folder, which has Dataiku's layout:
//
//	plugin.json
//	python-guardrails/NAME/guardrail.json
//	python-guardrails/NAME/guardrail.py
//	python-lib/
//
// Reading a plugin needs no Python. Its workers start when a rail is built from it, and stop when
// the last such rail is closed.
package plugin

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/python"
)

// GuardrailsFolder is the folder by which a plugin is known.
const GuardrailsFolder = "python-guardrails"

// Options are an entry of a config's "plugins".
type Options struct {
	// Dir is the plugin's folder, and Python an interpreter or a virtual environment, or empty.
	Dir, Python string
	// Workers is the most processes. The default is one for every two processors, up to eight.
	Workers int
	// Reuse lets an instance that has finished one request serve a later one.
	Reuse bool
	// Config holds the plugin's own settings, which each guardrail gets as plugin_config.
	Config map[string]any
	// Reserved are the keys of every rail. A parameter with such a name is given as param_NAME.
	Reserved []string
}

// Plugin is a folder of guardrails.
type Plugin struct {
	Checks []check.Spec
	// Files are its manifests and its code.
	Files []string

	options Options
	mu      sync.Mutex
	pool    *python.Pool
	rails   int
	// passwords has a lock of its own, since a worker prints while it is being started.
	passwords passwords
}

// Read reads a plugin's manifests.
func Read(options Options) (*Plugin, error) {
	p := &Plugin{options: options}
	if _, err := os.Stat(options.Dir); err != nil {
		return nil, fmt.Errorf("there is no plugin at %s; \"handrail init plugin NAME\" writes one", options.Dir)
	}
	var own struct{ Params params }
	if err := p.readJSON(&own, "plugin.json"); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	if err := p.prepare(own.Params, nil); err != nil {
		return nil, fmt.Errorf("%s: %w", filepath.Join(options.Dir, "plugin.json"), err)
	}

	folders, _ := os.ReadDir(filepath.Join(options.Dir, GuardrailsFolder)) // no folder is no guardrail
	for _, folder := range folders {
		dir := filepath.Join(options.Dir, GuardrailsFolder, folder.Name())
		if info, err := os.Stat(dir); err != nil || !info.IsDir() || strings.IndexAny(folder.Name(), "._") == 0 {
			continue
		}
		g := &guardrail{plugin: p, name: folder.Name(), path: filepath.Join(dir, "guardrail.py"), pluginParams: own.Params}
		if err := g.read(); err != nil {
			return nil, err
		}
		p.Checks = append(p.Checks, g.spec())
	}
	if len(p.Checks) == 0 {
		return nil, fmt.Errorf("%s holds no guardrail; a plugin keeps each in %s/NAME/", options.Dir, GuardrailsFolder)
	}
	for _, folder := range []string{GuardrailsFolder, "python-lib"} {
		_ = filepath.WalkDir(filepath.Join(options.Dir, folder), func(path string, _ fs.DirEntry, _ error) error {
			if strings.HasSuffix(path, ".py") {
				p.Files = append(p.Files, path)
			}
			return nil
		})
	}
	return p, nil
}

// readJSON reads one of the plugin's files, which may have comments and trailing commas.
func (p *Plugin) readJSON(into any, name ...string) error {
	path := filepath.Join(p.options.Dir, filepath.Join(name...))
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	p.Files = append(p.Files, path)
	if source, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), source); !utf8.Valid(source) { // neither decoder fails
		return fmt.Errorf("%s is not UTF-8; save it in that encoding", path)
	}
	if source, err = hujson.Standardize(append(source, '\n')); err == nil { // a comment must end its line
		err = decode(source, into)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s: %s cannot be a JSON %s", path, cmp.Or(strings.ToLower(wrong.Field), "the whole file"), wrong.Value)
	}
	if err != nil {
		return fmt.Errorf("%s: %s", path, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	return nil
}

// decode keeps numbers as they were written, since Python tells 1 from 1.0.
func decode(source []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.UseNumber()
	return decoder.Decode(into)
}

// acquire returns the plugin's workers for one more rail.
func (p *Plugin) acquire(ctx context.Context, env check.Env) (*python.Pool, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rails == 0 {
		pool, _, err := python.Start(ctx, python.Options{
			Python: p.options.Python, Dirs: []string{p.options.Dir, env.Dir}, Files: p.Files, Redact: p.passwords.redact, StandIn: python.Dataiku,
			Workers: cmp.Or(p.options.Workers, min(runtime.GOMAXPROCS(0)/2, 8)),
			Log:     env.Log.With("plugin", filepath.Base(p.options.Dir)),
			Setup:   python.Call{Operation: "load_plugin", Args: jsondoc.Encode(map[string]any{"dir": p.options.Dir, "reuse": p.options.Reuse})},
		})
		if err != nil {
			return nil, err
		}
		p.pool = pool
	}
	p.rails++
	return p.pool, nil
}

func (p *Plugin) release() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.rails--; p.rails == 0 {
		p.pool.Close()
	}
}
