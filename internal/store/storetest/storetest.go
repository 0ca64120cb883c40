// Package storetest gives tests and benchmarks empty databases, and made-up traffic to fill them.
package storetest

import (
	"crypto/rand"
	"database/sql"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/store"
)

// Open opens the store at a location, or a new SQLite file if that is empty, until the test ends.
func Open(t testing.TB, location string) *store.Store {
	t.Helper()
	if location == "" {
		location = SQLite(t)
	}
	s, err := store.Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

// SQLite returns the location of a new SQLite database.
func SQLite(t testing.TB) string { return filepath.Join(t.TempDir(), "handrail.db") }

// Postgres returns the location of a new schema in the database that HANDRAIL_TEST_POSTGRES names.
func Postgres(t testing.TB) string {
	t.Helper()
	server := os.Getenv("HANDRAIL_TEST_POSTGRES")
	if server == "" {
		t.Skip("set HANDRAIL_TEST_POSTGRES to the postgres:// URL of a database for tests")
	}
	location, err := url.Parse(server)
	if err != nil {
		t.Fatal("HANDRAIL_TEST_POSTGRES is not a URL")
	}
	schema := "test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { Exec(t, server, "DROP SCHEMA "+schema+" CASCADE") })
	query := location.Query()
	query.Set("search_path", schema)
	location.RawQuery = query.Encode()
	return location.String()
}

// Exec runs SQL behind a store's back.
func Exec(t testing.TB, location, statement string) {
	t.Helper()
	driver := "pgx"
	if !strings.Contains(location, "://") {
		driver, location = "sqlite", location+"?_busy_timeout=10000"
	}
	db, err := sql.Open(driver, location)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(statement); err != nil {
		t.Fatal(err)
	}
}
