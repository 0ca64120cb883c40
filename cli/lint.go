package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/nn/hub"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

func newLint(options Options) *cobra.Command {
	var (
		path           string
		strict, schema bool
	)
	cmd := &cobra.Command{
		Use:   "lint [PATH]",
		Short: "Find the faults in a config",
		Long: `Find the faults in a config, or in a folder of them (default: ` + defaultFolder + `).
It downloads nothing, and says which rails it could not check in full for want of a model.

The exit code is 2 if a config would not load, and with --strict 1 if there are warnings.`,
		Example: "  handrail lint guardrails\n  handrail lint --schema > handrail.schema.json",
		Args:    cobra.MaximumNArgs(1),
	}
	cmd.Flags().StringVar(&path, "config", defaultFolder, "another way to give PATH")
	cmd.Flags().BoolVar(&strict, "strict", false, "fail on warnings too")
	cmd.Flags().BoolVar(&schema, "schema", false, "print the JSON Schema of a config, for editors")
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		builder, err := assemble.NewBuilder(models.Options{Batch: true, Offline: true}, options.Checks)
		if err != nil {
			return err
		}
		if schema {
			_, err := cmd.OutOrStdout().Write(config.Schema(builder.Specs))
			return unfinished(err)
		}
		builder.Lenient = true
		return lint(cmd, builder, append(args, path)[0], format.value, strict)
	}
	return cmd
}

func lint(cmd *cobra.Command, builder *assemble.Builder, path, format string, strict bool) error {
	entries, _, err := config.Find(path)
	if err != nil {
		return err
	}
	var faults []fault
	for _, entry := range entries {
		app, err := builder.Load(cmd.Context(), entry.Path)
		if err != nil {
			faults = appendFaults(faults, entry.ID, "error", err)
			continue
		}
		for _, warning := range slices.Concat(app.Warnings, app.Dialog.Advice) {
			faults = appendFaults(faults, entry.ID, "warning", warning)
		}
		_ = app.Close() // it has served nothing
	}
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	counts := map[string]int{}
	for _, f := range faults {
		counts[f.Severity]++
		if err := f.print(cmd.OutOrStdout(), format); err != nil {
			return unfinished(err)
		}
	}
	summary := fmt.Sprintf("%s, %s", count(counts["error"], "error"), count(counts["warning"], "warning"))
	if counts["error"] > 0 {
		return fmt.Errorf("%s has %s", path, summary)
	}
	say(cmd.ErrOrStderr(), "%s: %s", count(len(entries), "config"), summary)
	if strict && counts["warning"] > 0 {
		return &exitError{code: exitFindings}
	}
	return nil
}

type fault struct {
	Config   string `json:"config"`
	Severity string `json:"severity"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitzero"`
	Column   int    `json:"column,omitzero"`
	Message  string `json:"message"`
}

func appendFaults(faults []fault, id, severity string, err error) []fault {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			faults = appendFaults(faults, id, severity, one)
		}
		return faults
	}
	f := fault{Config: id, Severity: severity, Message: err.Error()}
	if placed, ok := errors.AsType[*config.Error](err); ok {
		f.File, f.Line, f.Column, f.Message = placed.Pos.File, placed.Pos.Line, placed.Pos.Column, placed.Err.Error()
	}
	if errors.Is(err, hub.ErrOffline) {
		f.Severity, f.Message = "note", `this rail's model is not downloaded yet; "handrail models pull --config" fetches it`
	}
	return append(faults, f)
}

func (f fault) print(w io.Writer, format string) error {
	if format == formatJSONL {
		return writeJSONLine(w, f)
	}
	place := f.Config
	if f.File != "" {
		place = config.Pos{File: f.File, Line: f.Line, Column: f.Column}.String()
	}
	say(w, "%s: %s: %s", place, f.Severity, f.Message)
	return nil
}
