package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/run"
)

type checkFlags struct {
	config, upstream, input string
	rails, settings         []string
	columns                 map[string]string
	pace                    run.Options
	stage, format           *choice
	// text holds what the flags say of the conversation. A row's own columns win.
	text guard.Text
}

func newCheck(options Options) *cobra.Command {
	var flags checkFlags
	cmd := &cobra.Command{
		Use:   "check [TEXT]",
		Short: "Run rails on a text or a table, with no model to answer",
		Long: `Run rails on a text, on standard input, or on each row of a table.

Rows have "text", and may have "id", "question", "context", "system" and "tool".
The exit code is 1 if any text was blocked or edited for a hit, and 3 if over 5% of rows failed.`,
		Example: `  handrail check "my card is 4111 1111 1111 1111"
  handrail check --rail pattern --set words=zebra "a Zebra crossing"
  handrail check --config guardrails --stage output --input answers.csv --format jsonl`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 1 {
				return errors.New("give one text; put it in quotes if it has spaces")
			}
			if len(args) == 1 && flags.input != "" {
				return errors.New("give a text or --input, not both")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return runCheck(cmd, options, &flags, args) },
	}
	f := cmd.Flags()
	f.StringVar(&flags.config, "config", "", "the config whose rails to run (default: the built-in policy)")
	f.StringArrayVar(&flags.rails, "rail", nil, "a check to run in place of a config; may be repeated")
	f.StringArrayVar(&flags.settings, "set", nil, "a key of that rail, as KEY=VALUE; may be repeated")
	f.StringVar(&flags.input, "input", "", "a table in JSON Lines, JSON or CSV; - is standard input")
	f.StringToStringVar(&flags.columns, "columns", nil, "the table's own names for columns, as text=prompt")
	f.StringVar(&flags.text.Question, "question", "", "the user's question, for checks that read it")
	f.StringVar(&flags.text.System, "system", "", "the system message, for checks that read it")
	f.StringVar(&flags.text.Tool, "tool", "", "the tool's name, for a tool call or result")
	f.StringVar(&flags.upstream, "upstream", "", "the main model's base URL, for checks that ask it")
	addPaceFlags(cmd, &flags.pace)
	var stages []string
	for _, stage := range check.Stages() {
		stages = append(stages, string(stage))
	}
	flags.stage, flags.format = choiceFlag(cmd, "stage", "the stage that the text is of", stages...), formatFlag(cmd)
	cmd.MarkFlagsMutuallyExclusive("config", "rail")
	_ = cmd.RegisterFlagCompletionFunc("rail", completeChecks(options)) // the flag exists
	return cmd
}

func runCheck(cmd *cobra.Command, options Options, flags *checkFlags, args []string) error {
	if err := checkPace(flags.pace); err != nil {
		return err
	}
	flags.text.Stage = check.Stage(flags.stage.value)
	builder, err := assemble.NewBuilder(models.Options{Batch: true, Progress: downloadBar(cmd)}, options.Checks)
	if err != nil {
		return err
	}
	builder.Upstream, builder.Lenient = flags.upstream, true
	app, err := flags.load(cmd.Context(), builder)
	if err != nil {
		return err
	}
	for _, warning := range app.Warnings {
		warn(cmd, warning)
	}
	if !app.HasRails(flags.text.Stage) {
		warn(cmd, fmt.Errorf("no rail of the config %s reads the %s stage, so nothing is checked", app.Config.ID, flags.text.Stage))
	}
	if flags.input != "" {
		return checkTable(cmd, app, flags)
	}

	if len(args) == 1 && args[0] != "-" {
		flags.text.Text = args[0]
	} else if flags.text.Text, err = readPiped(cmd, app.Config.MaxText); err != nil {
		return err
	}
	row := newCheckedRow([]byte("1"), app.ExamineText(cmd.Context(), flags.text))
	if err := row.print(cmd.OutOrStdout(), flags.format.value, false); err != nil {
		return unfinished(err)
	}
	var totals tally
	totals.add(row)
	return totals.exit(cmd.Context())
}

// readPiped reads one byte more than the limit, so that a longer text is refused, not cut.
func readPiped(cmd *cobra.Command, limit int) (string, error) {
	if isTerminal(cmd.InOrStdin()) {
		return "", errors.New("give a text, pipe one in, or name a table with --input")
	}
	piped, err := io.ReadAll(io.LimitReader(cmd.InOrStdin(), int64(limit)+1))
	if err == nil && len(piped) == 0 {
		err = errors.New("standard input is empty; give a text, pipe one in, or name a table with --input")
	}
	return string(piped), err
}

func (flags *checkFlags) load(ctx context.Context, builder *assemble.Builder) (*assemble.App, error) {
	if len(flags.settings) > 0 && len(flags.rails) != 1 {
		return nil, errors.New("--set needs exactly one --rail; for more, write a config")
	}
	if len(flags.rails) == 0 {
		return builder.Load(ctx, flags.config)
	}
	keys := map[string]string{}
	for _, setting := range flags.settings {
		key, value, ok := strings.Cut(setting, "=")
		if _, repeated := keys[key]; !ok || repeated {
			return nil, fmt.Errorf("write each --set once, as KEY=VALUE, and a list as %s=[a, b]", key)
		}
		keys[key] = value
	}
	cfg := &config.Config{ID: "command line", Dir: ".", MaxText: config.DefaultMaxText, Rails: map[check.Stage][]config.Rail{}}
	for _, name := range flags.rails {
		rail, err := config.NewRail(flags.text.Stage, name, keys, builder.Specs)
		if err != nil {
			return nil, err
		}
		cfg.Rails[flags.text.Stage] = append(cfg.Rails[flags.text.Stage], rail)
	}
	return builder.Build(ctx, cfg)
}
