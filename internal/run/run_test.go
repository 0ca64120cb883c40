package run_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/llm"
)

type work func(ctx context.Context, item int) (int, error)

func square(_ context.Context, item int) (int, error) { return item * item, nil }

func upTo(n int) []int {
	items := make([]int, n)
	for i := range items {
		items[i] = i
	}
	return items
}

// outcome is how one process's share of a run went.
type outcome struct {
	records []run.Record[int]
	tally   run.Tally
	tried   int
	err     error
}

func do(ctx context.Context, t *testing.T, dir string, options run.Options, items []int, each work) (o outcome) {
	t.Helper()
	folder, err := run.Open(dir, "squares", map[string]int{"power": 2}, options)
	if err != nil {
		return outcome{err: err}
	}
	defer folder.Close()
	var tried atomic.Int64
	o.err = run.Do(ctx, folder, run.Job[int, int]{Items: run.Slice(items), Do: func(ctx context.Context, item int) (int, error) {
		tried.Add(1)
		return each(ctx, item)
	}})
	for record, err := range run.Results[int](folder) {
		if err != nil {
			t.Fatal(err)
		}
		o.records = append(o.records, record)
	}
	o.tally, o.tried = folder.Tally(), int(tried.Load())
	return o
}

func (o outcome) wantSquares(t *testing.T, n int) {
	t.Helper()
	if o.err != nil || len(o.records) != n {
		t.Fatalf("got %d records and %v, want %d", len(o.records), o.err, n)
	}
	for i, record := range o.records {
		if record.Item != i || record.Result != i*i || record.Error != "" {
			t.Fatalf("record %d is %+v", i, record)
		}
	}
}

var (
	fresh  = run.Options{Concurrency: 8}
	resume = run.Options{Concurrency: 8, Resume: true}
)

func TestResumeRetriesOnlyErrors(t *testing.T) {
	dir := t.TempDir()
	first := do(t.Context(), t, dir, fresh, upTo(500), func(ctx context.Context, item int) (int, error) {
		if item == 7 {
			return -1, errors.New("dropped")
		}
		return square(ctx, item)
	})
	if first.err != nil || first.tally != (run.Tally{Done: 499, Errors: 1}) || first.records[7] != (run.Record[int]{Item: 7, Error: "dropped", Result: -1}) {
		t.Fatalf("got %v, %+v, %+v", first.err, first.tally, first.records[7])
	}
	second := do(t.Context(), t, dir, resume, upTo(500), square)
	if second.wantSquares(t, 500); second.tried != 1 {
		t.Errorf("resuming tried %d items, want 1", second.tried)
	}
}

// TestChild is the process that TestAKilledRunRepeatsOnlyWhatWasInFlight kills.
func TestChild(t *testing.T) {
	dir := os.Getenv("RUN_TO_KILL")
	if dir == "" {
		t.Skip("it is only run by another test")
	}
	do(t.Context(), t, dir, fresh, upTo(300), func(ctx context.Context, item int) (int, error) {
		if item >= 100 {
			fmt.Println("in flight")
			time.Sleep(time.Minute)
		}
		return square(ctx, item)
	})
}

func TestAKilledRunRepeatsOnlyWhatWasInFlight(t *testing.T) {
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChild$")
	child.Env = append(os.Environ(), "RUN_TO_KILL="+dir)
	said, _ := child.StdoutPipe()
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	for lines, waiting := bufio.NewScanner(said), 0; waiting < fresh.Concurrency; waiting++ {
		if !lines.Scan() {
			t.Fatal("the child ended early")
		}
	}
	if o := do(t.Context(), t, dir, resume, upTo(300), square); o.err == nil || !strings.Contains(o.err.Error(), "another process") {
		t.Errorf("a second process got %v", o.err)
	}
	_ = child.Process.Kill()
	_ = child.Wait()

	after := do(t.Context(), t, dir, resume, upTo(300), square)
	if after.wantSquares(t, 300); after.tried != 200 {
		t.Errorf("resuming tried %d items, want the 200 that had no result", after.tried)
	}
}

func TestDamagedLinesCostOnlyTheirItems(t *testing.T) {
	dir := t.TempDir()
	do(t.Context(), t, dir, run.Options{}, upTo(10), square)
	path := filepath.Join(dir, "results.jsonl")
	content, _ := os.ReadFile(path)
	damaged := strings.Replace(string(content), `{"item":3`, "\x00\x00", 1)
	if err := os.WriteFile(path, []byte(damaged[:len(damaged)-3]), 0o600); err != nil {
		t.Fatal(err)
	}
	for _, want := range []int{2, 0} {
		o := do(t.Context(), t, dir, resume, upTo(10), square)
		if o.wantSquares(t, 10); o.tried != want {
			t.Errorf("tried %d items, want %d", o.tried, want)
		}
	}
}

func TestAnotherRunIsNeverMixedInOrLost(t *testing.T) {
	dir := t.TempDir()
	do(t.Context(), t, dir, fresh, upTo(5), square)
	_, otherSpec := run.Open(dir, "squares", map[string]int{"power": 3}, resume)
	_, otherKind := run.Open(dir, "cubes", map[string]int{"power": 2}, resume)
	for want, err := range map[string]error{
		"other settings (power)": otherSpec, "not of cubes": otherKind,
		"holds a run already": do(t.Context(), t, dir, fresh, upTo(5), square).err,
		"no longer the same":  do(t.Context(), t, dir, resume, []int{0, 1, 2, 3, 9}, square).err,
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if o := do(t.Context(), t, dir, resume, upTo(5), square); o.tried != 0 || o.err != nil {
		t.Errorf("the refusals changed the run: %+v", o)
	}
	do(t.Context(), t, dir, run.Options{Overwrite: true}, upTo(3), square).wantSquares(t, 3)
}

// The folder in testdata was written in format 1, and must never be regenerated.
func TestFormatOneStillOpensAndALaterOneIsRefused(t *testing.T) {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	o := do(t.Context(), t, dir, resume, upTo(4), square)
	if o.wantSquares(t, 4); o.tried != 2 {
		t.Errorf("tried %d items, want the one that erred and the one not begun", o.tried)
	}
	_ = os.WriteFile(filepath.Join(dir, "run.json"), []byte(`{"format": 2, "items": {}}`), 0o600)
	if o := do(t.Context(), t, dir, resume, upTo(4), square); o.err == nil || !strings.Contains(o.err.Error(), "later version") {
		t.Errorf("got %v", o.err)
	}
}

func TestAFatalErrorCostsOneCallAndNoItem(t *testing.T) {
	o := do(t.Context(), t, t.TempDir(), fresh, upTo(50), func(context.Context, int) (int, error) {
		time.Sleep(10 * time.Millisecond)
		return 0, run.Fatal(errors.New("wrong key"))
	})
	if !run.IsFatal(o.err) || o.tried != 1 || o.tally.Pending != 50 {
		t.Errorf("got %+v", o)
	}
}

func TestAnOutageStopsTheRun(t *testing.T) {
	o := do(t.Context(), t, t.TempDir(), fresh, upTo(1000), func(context.Context, int) (int, error) {
		return 0, llm.Errorf(http.StatusInternalServerError, "", "down")
	})
	if !run.IsFatal(o.err) || o.tried > 50 {
		t.Errorf("tried %d items, and got %v", o.tried, o.err)
	}
}

// calling makes a call, and hides any failure in its result, as a careless job might.
func calling(call func(ctx context.Context, item int) error) work {
	return func(ctx context.Context, item int) (int, error) {
		if run.Call(ctx, func() error { return call(ctx, item) }) != nil {
			return -1, nil //nolint:nilerr // hiding it is the point
		}
		return item * item, nil
	}
}

func TestAnInterruptedCallIsNotAResult(t *testing.T) {
	dir := t.TempDir()
	ctx, interrupt := context.WithCancel(t.Context())
	o := do(ctx, t, dir, fresh, upTo(100), calling(func(ctx context.Context, item int) error {
		if item == 40 {
			interrupt()
		}
		return ctx.Err()
	}))
	if !errors.Is(o.err, context.Canceled) || o.tally.Pending == 0 {
		t.Fatalf("got %v, %+v", o.err, o.tally)
	}
	do(t.Context(), t, dir, resume, upTo(100), square).wantSquares(t, 100)
}

func TestBudgetAndRate(t *testing.T) {
	var calls atomic.Int64
	counted, dir, start := calling(func(context.Context, int) error { calls.Add(1); return nil }), t.TempDir(), time.Now()
	o := do(t.Context(), t, dir, run.Options{Concurrency: 8, MaxCalls: 21, Rate: 200}, upTo(42), counted)
	if !errors.Is(o.err, run.ErrBudget) || calls.Load() != 21 || o.tally != (run.Tally{Done: 21, Pending: 21, Calls: 21}) {
		t.Errorf("got %v after %d calls, %+v", o.err, calls.Load(), o.tally)
	}
	if took := time.Since(start); took < 100*time.Millisecond {
		t.Errorf("21 calls at 200 a second took only %s", took)
	}
	do(t.Context(), t, dir, run.Options{Concurrency: 8, MaxCalls: 21, Resume: true}, upTo(42), counted).wantSquares(t, 42)
}

func TestConcurrencyBacksOffAndRecovers(t *testing.T) {
	const room, crowded = 3, 300
	var atOnce atomic.Int64
	var widths [3 * crowded]int64
	o := do(t.Context(), t, t.TempDir(), run.Options{Concurrency: 24}, upTo(len(widths)), func(ctx context.Context, item int) (int, error) {
		widths[item] = atOnce.Add(1)
		defer atOnce.Add(-1)
		_ = run.Call(ctx, func() error {
			if time.Sleep(time.Millisecond); item < crowded && widths[item] > room {
				return llm.Errorf(http.StatusTooManyRequests, "", "busy")
			}
			return nil
		})
		return item * item, nil
	})
	o.wantSquares(t, len(widths))
	slowed, recovered := slices.Sorted(slices.Values(widths[:crowded]))[crowded/2], slices.Max(widths[2*crowded:])
	if slowed > 2*room || recovered <= 2*room {
		t.Errorf("%d items ran at once while the model was busy, and %d at the end", slowed, recovered)
	}
}

func TestStreamKeepsOrderAndReportsAnUnreadInput(t *testing.T) {
	unread := errors.New("torn table")
	items := func(yield func(int, error) bool) {
		for i := range 200 {
			if !yield(i, nil) {
				return
			}
		}
		yield(0, unread)
	}
	var got []int
	err := run.Stream(t.Context(), fresh, items,
		func(_ context.Context, item int) int {
			time.Sleep(time.Duration(item%3) * time.Millisecond)
			return item
		},
		func(result int, _ bool) error { got = append(got, result); return nil })
	if !errors.Is(err, unread) || !slices.Equal(got, upTo(200)) {
		t.Errorf("got %v and %v", err, got)
	}
}

func BenchmarkItem(b *testing.B) {
	folder, err := run.Open(b.TempDir(), "bench", nil, fresh)
	if err != nil {
		b.Fatal(err)
	}
	defer folder.Close()
	reply := strings.Repeat("an ordinary reply ", 30)
	err = run.Do(b.Context(), folder, run.Job[int, string]{Items: run.Slice(upTo(b.N)), Do: func(ctx context.Context, _ int) (string, error) {
		return reply, run.Call(ctx, func() error { return nil })
	}})
	for _, unread := range run.Results[string](folder) {
		err = errors.Join(err, unread)
	}
	if err != nil {
		b.Fatal(err)
	}
}
