package python

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
)

// Function is a Python function, plain or async, that takes and returns what JSON can hold.
// It is safe for concurrent use.
type Function struct{ pool *Pool }

// OpenFunction loads "module#function" or "path/to/file.py#function", from the first of the
// options' Dirs or else the working folder. It ignores their StandIn and Setup. Each call is
// also given the keywords.
func OpenFunction(ctx context.Context, name string, keywords map[string]any, options Options) (*Function, error) {
	module, function, _ := strings.Cut(name, "#")
	if module == "" || function == "" {
		return nil, fmt.Errorf("%q names no Python function; write module#function, or file.py#function", name)
	}
	if len(options.Dirs) == 0 {
		options.Dirs = []string{"."}
	}
	dir, err := filepath.Abs(options.Dirs[0])
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(module, ".py") && !filepath.IsAbs(module) {
		module = filepath.Join(dir, module)
	}
	options.StandIn = ""
	options.Setup = Call{Operation: "load_function", Args: jsondoc.Encode(map[string]any{"dir": dir, "module": module, "function": function, "keywords": keywords})}
	pool, _, err := Start(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("loading %s: %w", name, err)
	}
	return &Function{pool}, nil
}

// Call calls the function with positional arguments. An exception is an [*Error].
func (f *Function) Call(ctx context.Context, args ...any) (json.RawMessage, error) {
	encoded, err := json.Marshal(append([]any{}, args...))
	if err != nil {
		return nil, err
	}
	return f.pool.Call(ctx, Call{Operation: "function", Args: encoded})
}

// Close stops the function's workers.
func (f *Function) Close() { f.pool.Close() }
