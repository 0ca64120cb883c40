// Package pyactions runs a config's actions.py and config.py, and hands the dialog what they register.
//
// All of a config's Python shares one worker, so that what a module keeps lasts from call to call.
package pyactions

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/internal/bridge"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/dialog"
	"github.com/handrail-llm/handrail/internal/python"
)

// timeout bounds a call that is made for no rail, and so has no rail's timeout.
const timeout = time.Minute

// Code is a config's Python, running. It must be closed.
type Code struct {
	Actions []action.Action
	Hooks   dialog.Hooks
	pool    *python.Pool
}

// Start loads a config's Python files.
func Start(ctx context.Context, cfg *config.Config, log *slog.Logger) (*Code, error) {
	files := make([]string, len(cfg.Dialog.Python))
	for i, file := range cfg.Dialog.Python {
		var err error
		if files[i], err = filepath.Abs(file); err != nil {
			return nil, err
		}
	}
	fields := []string{}
	for _, flow := range cfg.Dialog.Program.Flows {
		fields = append(fields, flow.Fields...)
	}
	args, err := json.Marshal(colang.Vars{"files": files, "fields": fields, "config": describe(cfg)})
	if err != nil {
		return nil, err
	}
	pool, loaded, err := python.Start(ctx, python.Options{
		Dirs: []string{cfg.Dir}, Files: slices.Concat(files, cfg.PluginFiles), Log: log, StandIn: python.NeMo, Setup: python.Call{Operation: "load_actions", Args: args},
	})
	if err != nil {
		return nil, config.Pos{File: cfg.Dialog.Python[0]}.Errorf("%w", err)
	}
	var registered struct {
		Actions []struct {
			Name             string
			System, Rewrites bool
			Wants            []string
		}
		Filters, Parsers, Context []string
		Fault                     *struct {
			File, Message string
			Line          int
		}
	}
	if err = json.Unmarshal(loaded, &registered); err == nil && registered.Fault != nil {
		f := registered.Fault
		err = config.Pos{File: f.File, Line: f.Line, Column: 1}.Errorf("%s", f.Message)
	}
	if err != nil {
		pool.Close()
		return nil, err
	}
	c := &Code{pool: pool}
	c.Hooks = dialog.Hooks{
		Filters: c.hooks("filters", registered.Filters), Parsers: c.hooks("parsers", registered.Parsers), Context: c.hooks("context", registered.Context),
	}
	for _, a := range registered.Actions {
		c.Actions = append(c.Actions, action.Action{Name: a.Name, System: a.System, Rewrites: a.Rewrites, Run: c.runner(a.Name, a.Wants)})
	}
	return c, nil
}

// Close stops the worker. It does nothing on nil.
func (c *Code) Close() {
	if c != nil {
		c.pool.Close()
	}
}

// describe returns what the code knows as its config. It holds no key.
func describe(cfg *config.Config) map[string]any {
	data, models := maps.Clone(cfg.Dialog.Data), []any{}
	for _, m := range cfg.Models {
		parameters := map[string]any{}
		if maps.Copy(parameters, m.Parameters); m.BaseURL != "" {
			parameters["base_url"] = m.BaseURL
		}
		models = append(models, map[string]any{"type": m.Type, "engine": m.Engine, "model": m.Name, "parameters": parameters})
	}
	messages := map[string]any{}
	for _, m := range cfg.Dialog.Program.Messages {
		messages[m.Name] = m.Texts
	}
	data["models"], data["bot_messages"], data["config_path"] = models, messages, cfg.Dir
	return data
}

func (c *Code) call(ctx context.Context, operation string, host python.Host, args ...any) (any, error) {
	if _, bounded := ctx.Deadline(); !bounded {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errors.New("Python gave no answer within a minute")) //nolint:staticcheck // a name
		defer cancel()
	}
	encoded, err := json.Marshal(args)
	if err != nil {
		return nil, err
	}
	returned, err := c.pool.Call(ctx, python.Call{Operation: operation, Args: encoded, Host: host})
	if err != nil {
		return nil, err
	}
	return colang.Decode(returned)
}

func (c *Code) hooks(kind string, names []string) map[string]dialog.Hook {
	hooks := map[string]dialog.Hook{}
	for _, name := range names {
		hooks[name] = func(ctx context.Context, args []any, named map[string]any) (any, error) {
			return c.call(ctx, "apply", nil, kind, name, append([]any{}, args...), plain(named))
		}
	}
	return hooks
}

// plain returns variables as Python is to see them.
func plain(vars map[string]any) colang.Vars {
	out := make(colang.Vars, len(vars))
	for name, value := range vars {
		out[name] = colang.Simple(value)
	}
	return out
}

// runner returns an action's function. wants are the names of its parameters: the variables and the
// events are sent only to one that asks for them.
func (c *Code) runner(name string, wants []string) func(context.Context, *action.Call) (any, error) {
	return func(ctx context.Context, call *action.Call) (any, error) {
		turn := map[string]any{}
		if slices.Contains(wants, "context") {
			vars := plain(call.Vars)
			delete(vars, "config")
			turn["context"] = vars
		}
		if slices.Contains(wants, "events") {
			turn["events"] = call.Host.Events()
		}
		returned, err := c.call(ctx, "execute", hostFor(call.Host), name, plain(call.Args), turn)
		if err != nil {
			return nil, err
		}
		return resultOf(returned.(map[string]any)) // the shim wrote it
	}
}

func resultOf(returned map[string]any) (result action.Result, err error) {
	result.Value = returned["value"]
	if fields, ok := returned["outcome"].(map[string]any); ok {
		outcome := action.Outcome{Blocked: colang.True(fields["is_blocked"]), Transform: map[string]string{}}
		outcome.Reason, _ = fields["reason"].(string)
		outcome.Metadata, _ = fields["metadata"].(map[string]any)
		texts, _ := fields["transform_text"].(map[string]any)
		for variable, text := range texts {
			outcome.Transform[variable] = colang.Text(text)
		}
		result.Value = outcome
	}
	var ok bool
	if result.Vars, ok = returned["vars"].(map[string]any); !ok && returned["vars"] != nil {
		return result, errors.New("its context_updates are not a dict")
	}
	events, ok := returned["events"].([]any)
	if !ok && returned["events"] != nil {
		return result, errors.New("its events are not a list")
	}
	for _, event := range events {
		fields, _ := event.(map[string]any)
		if fields["type"] == nil {
			return result, errors.New("one of its events is not a dict with a type")
		}
		result.Events = append(result.Events, fields)
	}
	return result, nil
}

// hostFor answers what an action asks while it runs.
func hostFor(host action.Host) python.Host {
	return func(ctx context.Context, what string, raw json.RawMessage) (any, error) {
		var args struct {
			bridge.Question
			Text, Task, Parser string
			Context            colang.Vars
		}
		if err := json.Unmarshal(raw, &args); err != nil {
			return nil, err
		}
		switch what {
		case "model":
			return bridge.Models(host.Model).Ask(ctx, &args.Question)
		case "search":
			bodies, err := host.Search(ctx, args.Text)
			return append([]string{}, bodies...), err
		case "parse":
			return dialog.ParseOutput(args.Parser, args.Text)
		case "prompt":
			req, err := host.Prompt(args.Task, args.Context)
			if err != nil {
				return nil, err
			}
			messages := make([]map[string]any, len(req.Messages))
			for i, m := range req.Messages {
				messages[i] = map[string]any{"type": m.Role, "role": m.Role, "content": m.Text()}
			}
			return messages, nil
		}
		return nil, fmt.Errorf("an action cannot ask for %q", what)
	}
}
