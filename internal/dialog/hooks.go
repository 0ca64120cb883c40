package dialog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/prompt"
	"github.com/handrail-llm/handrail/internal/verdict"
)

// Hooks are what a config's own code adds to its prompts, by name.
type Hooks struct {
	// Filters are Jinja's. Parsers are given a model's reply. Context gives variables to every prompt.
	Filters, Parsers, Context map[string]Hook
}

// Hook is a function of the config's own. It returns a Colang value.
type Hook func(ctx context.Context, args []any, named map[string]any) (any, error)

// addHooks gives a prompt's variables those of the config's own that it mentions, and its filters.
func (x *run) addHooks(p *taskPrompt, vars colang.Vars) (err error) {
	for name, hook := range x.Hooks.Context {
		if _, given := vars[name]; !given && p.mentions(name) {
			if vars[name], err = hook(x.ctx, nil, nil); err != nil {
				return &failure{internalError, fmt.Errorf("the prompt context %q failed: %w", name, err)}
			}
		}
	}
	if len(x.Hooks.Filters) > 0 {
		vars[prompt.OwnFilters] = prompt.Apply(func(name string, args []any, named map[string]any) (any, error) {
			return x.Hooks.Filters[name](x.ctx, args, named)
		})
	}
	return nil
}

// ownParser returns the config's own parser for a task's replies, or nil.
func (x *run) ownParser(task string) Hook {
	if p := x.promptFor(task); p != nil {
		return x.Hooks.Parsers[p.Parser]
	}
	return nil
}

// parsed returns a reply as the task's own parser, if it has one, leaves it.
func (x *run) parsed(task, reply string) (any, error) {
	parser := x.ownParser(task)
	if parser == nil {
		return reply, nil
	}
	value, err := parser(x.ctx, []any{reply}, nil)
	if err != nil {
		return nil, &failure{internalError, fmt.Errorf("the output parser for %s failed: %w", task, err)}
	}
	return value, nil
}

// parsedOutcome reads what a judge's own parser returned: whether the text is safe, and then any
// categories. To a question of yes or no, "safe" is the answer no.
func parsedOutcome(value any, q verdict.Question) action.Outcome {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	if len(items) == 0 || items[0] != true && items[0] != false {
		return action.Outcome{Blocked: true, Reason: "Blocked, since the output parser gave neither True nor False."}
	}
	outcome := action.Outcome{Blocked: items[0] == (q.Lenient == verdict.Yes), Metadata: map[string]any{"policy_violations": items[1:]}}
	if outcome.Blocked {
		outcome.Reason = "The output parser read the judge's verdict as a block."
	}
	return outcome
}

// ParseOutput reads a model's reply with one of the built-in output parsers. A verdict is a list:
// whether the text is safe, and then any categories. One that cannot be read is not safe.
func ParseOutput(parser, reply string) (any, error) {
	if !slices.Contains(outputParsers, parser) {
		return nil, fmt.Errorf("there is no output parser %.60q", parser)
	}
	if !strings.Contains(parser, "safe") {
		line, _ := without(strings.TrimSpace(reply), "User intent:", "Bot message:")
		if step, labelled := without(line, "Bot intent:"); labelled {
			line = "bot " + step
		}
		return line, nil
	}
	v, err := readVerdict(reply, parser, verdict.Question{Scale: verdict.Harm, Lenient: verdict.Safe})
	return append([]any{err == nil && v.Label == verdict.Safe}, list(v.Categories)...), nil
}
