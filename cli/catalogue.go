package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/text"
)

const formatMarkdown = "markdown"

// completeChecks offers a shell the names of the checks.
func completeChecks(options Options) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
		if builder, err := assemble.NewBuilder(models.Options{}, options.Checks); err == nil {
			for _, spec := range builder.Specs {
				names = append(names, spec.Name)
			}
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	}
}

func newCatalogue(options Options) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "catalogue [CHECK]",
		Aliases: []string{"catalog"},
		Short:   "List the checks, or describe one",
		Example: "  handrail catalogue\n  handrail catalogue pii\n  handrail catalogue --config guardrails",
		Args:    cobra.MaximumNArgs(1),

		ValidArgsFunction: completeChecks(options),
	}
	format := formatFlag(cmd, formatMarkdown)
	path := cmd.Flags().String("config", "", "a config, whose plugins are then listed too")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		builder, err := assemble.NewBuilder(models.Options{}, options.Checks)
		if err != nil {
			return err
		}
		cfg, err := builder.Read(*path)
		if err != nil {
			return err
		}
		builder.Specs = builder.SpecsFor(cfg)
		specs, out := builder.Specs, cmd.OutOrStdout()
		if len(args) == 1 {
			spec, known := builder.Spec(args[0])
			if !known {
				var names []string
				for _, spec := range specs {
					names = append(names, spec.Name)
				}
				return fmt.Errorf("there is no check %q%s", args[0], text.Hint(args[0], names))
			}
			specs = []check.Spec{spec}
		}
		if format.value == formatMarkdown {
			writeReference(out, specs)
			return nil
		}
		for _, spec := range specs {
			switch {
			case format.value == formatJSONL:
				err = writeJSONLine(out, map[string]any{"name": spec.Name, "doc": spec.Doc, "params": jsondoc.Raw(spec.Params)})
			case len(args) == 1:
				describeCheck(out, spec)
			default:
				say(out, "%-14s %s", spec.Name, summary(spec))
			}
		}
		return unfinished(err)
	}
	return cmd
}

func summary(spec check.Spec) string {
	first, _, _ := strings.Cut(strings.Join(strings.Fields(spec.Doc), " ")+" ", ". ")
	return strings.TrimSpace(first) + "."
}

func describeCheck(w io.Writer, spec check.Spec) {
	say(w, "%s\n\n%s", spec.Name, strings.TrimSpace(spec.Doc))
	for _, p := range parameters(spec.Params, "") {
		say(w, "\n  %s (%s)\n      %s", p.name, strings.Join(slices.DeleteFunc([]string{p.kind, p.initial}, func(s string) bool { return s == "" }), "; "), p.doc)
	}
}

// writeReference writes docs/checks.md.
func writeReference(w io.Writer, specs []check.Spec) {
	cell := strings.NewReplacer("|", `\|`, "\n", " ", "<", "&lt;").Replace
	say(w, "# Checks\n\nThis page is made by `handrail catalogue --format markdown`. [Configs](config.md) has the keys that every rail takes.\n")
	say(w, "| Check | What it does |\n|---|---|")
	for _, spec := range specs {
		say(w, "| [`%[1]s`](#%[1]s) | %s |", spec.Name, cell(summary(spec)))
	}
	for _, spec := range specs {
		say(w, "\n## %s\n\n%s", spec.Name, strings.TrimSpace(spec.Doc))
		if all := parameters(spec.Params, ""); len(all) > 0 {
			say(w, "\n| Key | Type | Meaning |\n|---|---|---|")
			for _, p := range all {
				say(w, "| `%s` | %s | %s |", p.name, cell(strings.TrimSuffix(p.kind+"; "+p.initial, "; ")), cell(p.doc))
			}
		}
	}
}

type parameter struct{ name, kind, initial, doc string }

// parameters lists a schema's keys in their order, each followed by those inside it.
func parameters(schema json.RawMessage, prefix string) (all []parameter) {
	object, _ := jsondoc.Parse(schema) // a check with no schema has no keys
	var required []string
	for name := range object.Get("required").Children() {
		required = append(required, name.Str())
	}
	for property := range object.Get("properties").Children() {
		p := parameter{name: prefix + property.Key(), kind: describeType(property)}
		if property.Kind() != jsondoc.Object {
			all = append(all, p)
			continue
		}
		if p.doc = property.Get("description").Str(); slices.Contains(required, property.Key()) {
			p.initial = "required"
		} else if initial := property.Get("default"); initial.Exists() {
			p.initial = "default " + string(initial.Raw())
		}
		all = slices.Concat(all, []parameter{p}, parameters(property.Raw(), p.name+"."), parameters(property.Get("items").Raw(), p.name+"[]."))
	}
	return all
}

func describeType(schema jsondoc.Value) string {
	var words []string
	for value := range schema.Get("enum").Children() {
		words = append(words, strings.Trim(string(value.Raw()), `"`))
	}
	if len(words) > 0 {
		return strings.Join(words, ", ")
	}
	switch types := string(schema.Get("type").Raw()); {
	case strings.Contains(types, "array"):
		return "list of " + describeType(schema.Get("items"))
	case strings.Contains(types, "object"):
		return "mapping"
	case strings.Contains(types, "string"):
		return "text"
	case strings.Contains(types, "boolean"):
		return "true or false"
	case strings.Contains(types, "integer"):
		return "whole number"
	case strings.Contains(types, "number"):
		return "number"
	}
	return "any"
}
