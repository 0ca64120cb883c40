package store_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/store/storetest"
)

func TestStoresThatOpenAtOnceShareEverything(t *testing.T) {
	onEach(t, func(t *testing.T, location string) {
		var (
			keys    [4]string
			faults  [4]error
			running sync.WaitGroup
		)
		for i := range keys {
			running.Go(func() {
				s, err := store.Open(t.Context(), location)
				if faults[i] = err; err != nil {
					return
				}
				key, err := s.MaskKey(t.Context())
				for one := range storetest.Traffic(10, now.Add(-time.Minute), now) {
					err = errors.Join(err, s.AddTraces(t.Context(), []*store.Trace{one}))
				}
				keys[i], faults[i] = string(key), errors.Join(err, s.Probe(t.Context()), s.Close())
			})
		}
		running.Wait()
		ok(t, errors.Join(faults[:]...))
		if key := keys[0]; len(key) < 32 || keys != [4]string{key, key, key, key} {
			t.Errorf("the mask keys are %q", keys)
		}
		series, err := storetest.Open(t, location).Series(t.Context(), store.Range{})
		ok(t, err)
		if series.Total.Requests() != 40 {
			t.Errorf("the roll-ups count %d of 40 requests", series.Total.Requests())
		}
	})
}

func TestAuditKeepsItsOrder(t *testing.T) {
	onEach(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location)
		var records []*store.Audit
		for i := range 1200 { // more than a statement, and more than a page
			records = append(records, &store.Audit{Time: now.Add(time.Duration(i) * time.Second), Model: "a\x00b", Actions: []store.Action{{Score: float64(i)}}})
		}
		ok(t, s.AddAudit(t.Context(), records))
		if got := allAudit(t, s, time.Time{}, time.Time{}); encode(got) != encode(records) {
			t.Errorf("got %d records, or other ones", len(got))
		}
		if got := allAudit(t, s, records[5].Time, records[8].Time); encode(got) != encode(records[5:8]) {
			t.Errorf("a range gave %s", encode(got))
		}
	})
}

func TestAKeysNameIsFreeOnceRevoked(t *testing.T) {
	onEach(t, func(t *testing.T, location string) {
		s := storetest.Open(t, location)
		first := store.Key{Name: "web", Hash: "1", Created: now, Grants: store.Grants{Scopes: []string{"chat"}, Requests: 5, Seconds: 60}}
		second := store.Key{Name: "web", Hash: "2", Created: now.Add(time.Second)}
		ok(t, s.AddKey(t.Context(), first))
		if err := s.AddKey(t.Context(), second); !errors.Is(err, store.ErrExists) {
			t.Errorf("a second key of the name gave %v", err)
		}
		ok(t, s.RevokeKey(t.Context(), "web"))
		if err := s.RevokeKey(t.Context(), "web"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("revoking again gave %v", err)
		}
		ok(t, s.AddKey(t.Context(), second))
		keys, err := s.Keys(t.Context())
		ok(t, err)
		if len(keys) != 2 || keys[0].Revoked.IsZero() || encode(keys[0].Grants) != encode(first.Grants) || encode(keys[1]) != encode(second) {
			t.Errorf("the keys are %s", encode(keys))
		}
	})
}

func TestANewerDatabaseIsRefused(t *testing.T) {
	onEach(t, func(t *testing.T, location string) {
		storetest.Open(t, location)
		storetest.Exec(t, location, "INSERT INTO handrail_migrations (version_id, is_applied) VALUES (9999, true)")
		if _, err := store.Open(t.Context(), location); err == nil || !strings.Contains(err.Error(), "a newer Handrail wrote it") {
			t.Errorf("got %v", err)
		}
	})
}

func TestErrorsLeaveOutPasswords(t *testing.T) {
	nobody := "/db?host=" + t.TempDir() // a folder with no server's socket in it
	for _, location := range []string{
		"postgres://me:hunter2@" + nobody, "postgres://me@" + nobody + "&password=hunter2", "postgres://me:hunter2@" + nobody + "&sslmode=wrong",
		"postgres://me:hunter2%zz@" + nobody, "postgres://me:12/hunter2@" + nobody, "postgres://me:x@hunter2@" + nobody,
		"mysql://me:hunter2@/db", "user=me password=hunter2",
	} {
		if _, err := store.Open(t.Context(), location); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s gave %v", location, err)
		}
	}
}

func TestTheHomeIsPrivateAndItsLossIsNoticed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes, and keeps an open file from being deleted")
	}
	home := filepath.Join(t.TempDir(), "a home? #1 100%")
	t.Setenv("HANDRAIL_HOME", home)
	s, err := store.Open(t.Context(), "")
	ok(t, err)
	defer s.Close()
	ok(t, s.Probe(t.Context()))
	for name, want := range map[string]os.FileMode{"": 0o700, "handrail.db": 0o600, "handrail.db-wal": 0o600, "handrail.db-shm": 0o600} {
		info, err := os.Stat(filepath.Join(home, name))
		if ok(t, err); info.Mode().Perm() != want {
			t.Errorf("%q has mode %v", name, info.Mode())
		}
	}
	ok(t, os.RemoveAll(home))
	if s.Probe(t.Context()) == nil || s.AddAudit(t.Context(), []*store.Audit{{}}) == nil {
		t.Error("a deleted file still takes writes")
	}
}

// Each file in testdata has an older schema, and is never changed.
func TestOldDatabasesOpen(t *testing.T) {
	old, _ := filepath.Glob("testdata/schema*.db")
	if len(old) == 0 {
		t.Fatal("no databases in testdata")
	}
	for _, path := range old {
		content, err := os.ReadFile(path)
		ok(t, err)
		location := storetest.SQLite(t)
		ok(t, os.WriteFile(location, content, 0o600))
		s := storetest.Open(t, location)

		page, err := s.Traces(t.Context(), store.Filter{Rail: "pii", Key: "web"})
		if ok(t, err); len(page.Traces) != 1 {
			t.Fatalf("%s lists %s", path, encode(page))
		}
		one, err := s.Trace(t.Context(), page.Traces[0].ID)
		ok(t, err)
		series, err := s.Series(t.Context(), store.Range{From: one.Start.Add(-400 * 24 * time.Hour), To: one.Start.Add(time.Hour)})
		ok(t, err)
		keys, err := s.Keys(t.Context())
		ok(t, err)
		want, err := os.ReadFile(strings.TrimSuffix(path, ".db") + ".jsonl")
		ok(t, err)
		got := strings.Join([]string{encode(one), encode(allAudit(t, s, time.Time{}, time.Time{})), encode(series.Total), encode(keys), ""}, "\n")
		if got != string(want) {
			t.Errorf("%s now reads as:\n%s", path, got)
		}
	}
}
