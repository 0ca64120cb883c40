package cli

import (
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/trace"
)

func newTraces() *cobra.Command {
	var (
		filter       store.Filter
		since, until moment
		limit        int
	)
	cmd := &cobra.Command{
		Use:   "traces [ID]",
		Short: "List the gateway's traces, newest first, or print one whole",
		Example: `  handrail traces --status blocked --since 1h
  handrail traces 019b76daa8001c2e5f0d3a4b6c7d8e9f`,
		Args: cobra.MaximumNArgs(1),
	}
	f := cmd.Flags()
	status := &choice{allowed: []string{string(trace.Passed), string(trace.Modified), string(trace.Blocked), string(trace.Failed)}}
	f.Var(status, "status", "only requests with this outcome")
	f.StringVar(&filter.Config, "config", "", "only those of the config with this id")
	f.StringVar(&filter.Rail, "rail", "", "only those in which this rail hit")
	f.StringVar(&filter.Model, "model", "", "only those for this model")
	f.StringVar(&filter.Key, "key", "", "only those made with the key of this name")
	f.IntVar(&limit, "limit", 50, "the most to list")
	addTimeRange(cmd, &since, &until)
	format := formatFlag(cmd)

	database := addDatabaseFlag(cmd)
	cmd.PreRunE = database.mustExist
	cmd.RunE = database.run(func(cmd *cobra.Command, args []string, s *store.Store) error {
		if len(args) == 1 {
			return printTrace(cmd, s, args[0], format.value)
		}
		if limit < 1 {
			return errors.New("--limit must be at least 1")
		}
		filter.Status, filter.From, filter.To = trace.Status(status.value), since.Time, until.Time
		var found []store.Summary
		for more := true; more && len(found) < limit; more = filter.Before != "" {
			filter.Limit = limit - len(found)
			page, err := s.Traces(cmd.Context(), filter)
			if err != nil {
				return unfinished(err)
			}
			found, filter.Before = append(found, page.Traces...), page.Next
		}
		if format.value == formatJSONL {
			return writeJSONLines(cmd, found...)
		}
		rows := [][]string{{"ID", "TIME", "CONFIG", "STATUS", "RAIL", "TOOK", "TEXT"}}
		for _, t := range found {
			rows = append(rows, []string{
				t.ID, t.Start.Format(time.DateTime), t.Config, string(t.Status), t.Rail, t.Duration.Round(10 * time.Microsecond).String(), t.Preview,
			})
		}
		return writeColumns(cmd, rows)
	})
	return cmd
}

func printTrace(cmd *cobra.Command, s *store.Store, id, format string) error {
	t, err := s.Trace(cmd.Context(), id)
	if errors.Is(err, store.ErrNotFound) {
		return err
	} else if err != nil {
		return unfinished(err)
	}
	if format == formatJSONL {
		return writeJSONLines(cmd, t)
	}
	var indented strings.Builder
	encoder := json.NewEncoder(&indented)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(t); err != nil {
		return unfinished(err)
	}
	say(cmd.OutOrStdout(), "%s", strings.TrimSpace(indented.String()))
	return nil
}
