package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/store"
)

// databaseVariable keeps a password off the command line, where other users could read it.
const databaseVariable = "HANDRAIL_DATABASE"

type databaseFlag struct{ location string }

// addDatabaseFlag adds --database to a command and those below it. The variable is not made the
// flag's default, since help would print it.
func addDatabaseFlag(cmd *cobra.Command) *databaseFlag {
	d := new(databaseFlag)
	cmd.PersistentFlags().StringVar(&d.location, "database", "",
		"a postgres:// URL or a SQLite file (default: "+databaseVariable+", or else a file in HANDRAIL_HOME)")
	return d
}

func (d *databaseFlag) chosen() string { return cmp.Or(d.location, os.Getenv(databaseVariable)) }

func (d *databaseFlag) open(ctx context.Context) (*store.Store, error) {
	return store.Open(ctx, d.chosen())
}

// mustExist is a PreRunE that keeps a mistyped path from passing for an empty database.
func (d *databaseFlag) mustExist(*cobra.Command, []string) error {
	if path := d.chosen(); path != "" && !strings.ContainsAny(path, ":=") { // a URL is the server's to refuse
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("there is no database: %w", err)
		}
	}
	return nil
}

// run makes a command's RunE out of work on the database.
func (d *databaseFlag) run(work func(*cobra.Command, []string, *store.Store) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		s, err := d.open(cmd.Context())
		if err != nil {
			return err
		}
		err = work(cmd, args, s)
		if closing := s.Close(); err == nil {
			return unfinished(closing)
		}
		return err
	}
}

// refuseBareGroup makes a command that only holds others fail if none is named, or a wrong one.
func refuseBareGroup(cmd *cobra.Command, _ []string) error {
	return errors.New("name what to do; see \"" + cmd.CommandPath() + " --help\"")
}
