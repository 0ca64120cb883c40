package python_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/python"
	"github.com/handrail-llm/handrail/internal/python/pythontest"
)

const functions = `import asyncio, os, threading, time
def add(a, b): return {"sum": a + b}
async def nap(seconds):
    await asyncio.sleep(seconds)
    return os.getpid()
def hold(seconds):
    time.sleep(seconds)
    return os.getpid()
`

func open(t *testing.T, name string, workers int) (*python.Function, *pythontest.Log) {
	t.Helper()
	pythontest.Need(t)
	log := new(pythontest.Log)
	f, err := python.OpenFunction(t.Context(), name, nil, python.Options{Dirs: []string{pythontest.Folder(t, "app/calls.py", functions)}, Log: log.Logger(), Workers: workers})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(f.Close)
	return f, log
}

func TestAFunctionIsCalledWithJSON(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"app.calls#add", "app/calls.py#add"} {
		f, _ := open(t, name, 1)
		long := strings.Repeat("a", 1<<20)
		if got, err := f.Call(t.Context(), long, "\n😀"); string(got) != `{"sum":"`+long+`\n\ud83d\ude00"}` {
			t.Errorf("got %.40s, error %v", got, err)
		}
		_, err := f.Call(t.Context(), 1, "b")
		if raised, ok := errors.AsType[*python.Error](err); !ok || !strings.HasPrefix(raised.Message, "TypeError: unsupported") {
			t.Errorf("got the error %v", err)
		}
	}
	for name, want := range map[string]string{"add": "module#function", "os#sep": "not a function", "os#absent": "no attribute 'absent'"} {
		if _, err := python.OpenFunction(t.Context(), name, nil, python.Options{Log: new(pythontest.Log).Logger()}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
}

func TestACallThatIsLeftCostsNoWorker(t *testing.T) {
	t.Parallel()
	f, log := open(t, "app.calls#nap", 1)
	before, _ := f.Call(t.Context(), 0)
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := f.Call(ctx, 600); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got the error %v", err)
	}
	log.Await(t, "in nap")
	if after, err := f.Call(t.Context(), 0.5); string(after) != string(before) {
		t.Errorf("the worker was %s and is %s, error %v", before, after, err)
	}
}

func TestABusyPoolGrowsToItsLimit(t *testing.T) {
	t.Parallel()
	f, _ := open(t, "app.calls#hold", 2)
	var (
		mu   sync.Mutex
		pids = map[string]bool{}
	)
	round := func() bool {
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				pid, _ := f.Call(t.Context(), 0.02)
				mu.Lock()
				defer mu.Unlock()
				pids[string(pid)] = true
			})
		}
		calls.Wait()
		return len(pids) > 1
	}
	if !pythontest.Eventually(round) || !round() || len(pids) != 2 {
		t.Errorf("the workers were %v", pids)
	}
}
