package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/text"
)

func newKeys() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "keys",
		Short: "Make, list and revoke the keys that callers need",
		Long: `Make, list and revoke the keys that callers need. Once a database has a key, every
server that uses it asks for one. Running servers follow changes within two seconds.`,
		RunE: refuseBareGroup,
	}
	database := addDatabaseFlag(cmd)
	cmd.AddCommand(newKeysCreate(database), newKeysList(database), newKeysRevoke(database))
	return cmd
}

func newKeysCreate(database *databaseFlag) *cobra.Command {
	var (
		grants store.Grants
		rate   string
	)
	cmd := &cobra.Command{
		Use:   "create NAME",
		Short: "Make a key, and print it once",
		Example: `  handrail keys create web --config support --rate 600/m
  handrail keys create ops --scope admin`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringSliceVar(&grants.Scopes, "scope", []string{access.Chat, access.Checks}, "what it may do: "+strings.Join(access.Scopes(), ", "))
	cmd.Flags().StringSliceVar(&grants.Configs, "config", nil, "the ids of the configs that it may use (default: all)")
	cmd.Flags().StringVar(&rate, "rate", "", "how many requests each replica takes from it, such as 10/s, 600/m or 5000/h (default: any number)")
	format := formatFlag(cmd)
	cmd.RunE = database.run(func(cmd *cobra.Command, args []string, s *store.Store) (err error) {
		if grants.Requests, grants.Seconds, err = parseRate(rate); err != nil {
			return err
		}
		secret, key, err := access.Create(cmd.Context(), s, args[0], grants)
		if err != nil {
			return err
		}
		say(cmd.ErrOrStderr(), "Made the key %q in %s. Keep it now: only its hash is stored.", key.Name, s)
		if format.value == formatJSONL {
			return unfinished(writeJSONLine(cmd.OutOrStdout(), struct {
				Secret string `json:"key"`
				store.Key
			}{secret, key}))
		}
		_, err = fmt.Fprintln(cmd.OutOrStdout(), secret)
		return unfinished(err)
	})
	return cmd
}

var rateUnits = map[string]int{"s": 1, "sec": 1, "second": 1, "m": 60, "min": 60, "minute": 60, "h": 3600, "hour": 3600, "d": 86400, "day": 86400}

func parseRate(rate string) (requests, seconds int, err error) {
	number, unit, _ := strings.Cut(rate, "/")
	requests, _ = strconv.Atoi(number)
	if seconds = rateUnits[unit]; rate != "" && (requests < 1 || requests > 1e9 || seconds == 0) {
		return 0, 0, fmt.Errorf("--rate is %q; write a number of requests and a unit, such as 10/s, 600/m or 5000/h", rate)
	}
	return requests, seconds, nil
}

// formatRate writes a rate as --rate takes it.
func formatRate(grants store.Grants) string {
	for _, unit := range []string{"s", "m", "h", "d"} {
		if grants.Requests > 0 && rateUnits[unit] == grants.Seconds {
			return fmt.Sprintf("%d/%s", grants.Requests, unit)
		}
	}
	return ""
}

func newKeysList(database *databaseFlag) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the keys, revoked ones too", Args: cobra.NoArgs, PreRunE: database.mustExist}
	format := formatFlag(cmd)
	cmd.RunE = database.run(func(cmd *cobra.Command, _ []string, s *store.Store) error {
		keys, err := s.Keys(cmd.Context())
		if err != nil {
			return unfinished(err)
		}
		if format.value == formatJSONL {
			return writeJSONLines(cmd, keys...)
		}
		if len(keys) == 0 {
			say(cmd.ErrOrStderr(), "There are no keys in %s. Make one with \"handrail keys create NAME\".", s)
			return nil
		}
		rows := [][]string{{"NAME", "KEY", "SCOPES", "CONFIGS", "RATE", "CREATED", "REVOKED"}}
		for _, key := range keys {
			revoked := ""
			if !key.Revoked.IsZero() {
				revoked = key.Revoked.Format(time.DateOnly)
			}
			rows = append(rows, []string{
				key.Name, "..." + key.Hint, strings.Join(key.Scopes, ","), cmp.Or(strings.Join(key.Configs, ","), "all"),
				formatRate(key.Grants), key.Created.Format(time.DateOnly), revoked,
			})
		}
		return writeColumns(cmd, rows)
	})
	return cmd
}

func newKeysRevoke(database *databaseFlag) *cobra.Command {
	return &cobra.Command{
		Use:     "revoke NAME",
		Short:   "Revoke a key, given its name or the key itself",
		Args:    cobra.ExactArgs(1),
		PreRunE: database.mustExist,
		RunE: database.run(func(cmd *cobra.Command, args []string, s *store.Store) error {
			keys, err := s.Keys(cmd.Context())
			if err != nil {
				return unfinished(err)
			}
			var names []string
			for _, key := range keys {
				if !key.Revoked.IsZero() {
					continue
				}
				if names = append(names, key.Name); key.Name == args[0] || key.Hash == access.Hash(args[0]) {
					if err := s.RevokeKey(cmd.Context(), key.Name); err != nil {
						return unfinished(err)
					}
					say(cmd.ErrOrStderr(), "Revoked the key %q.", key.Name)
					return nil
				}
			}
			return errors.New("no such key is in use" + text.Hint(args[0], names)) // the argument may be a key
		}),
	}
}

// writeJSONLines prints stored values by encoding/json, as the store writes them.
func writeJSONLines[T any](cmd *cobra.Command, values ...T) error {
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return unfinished(err)
		}
	}
	return nil
}

// writeColumns prints a table for a person, with each cell on one line.
func writeColumns(cmd *cobra.Command, rows [][]string) error {
	table := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = text.ForTerminal(cmp.Or(strings.Join(strings.Fields(cell), " "), "-"))
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return unfinished(table.Flush())
}
