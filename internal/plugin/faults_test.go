package plugin_test

import (
	"context"
	"fmt"
	"iter"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/handrail-llm/handrail/internal/python/pythontest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

func (r *rig) pid() string {
	r.t.Helper()
	pid, err := r.ask(`out response["text"] = str(os.getpid())`)
	if err != nil {
		r.t.Fatal(err, &r.log)
	}
	return pid
}

func awaitEnd(t *testing.T, pid string) {
	t.Helper()
	if !pythontest.Eventually(func() bool { return !pythontest.Alive(t, pid) }) {
		t.Errorf("the process %s is still running", pid)
	}
}

func TestPrintingGoesToTheLogWithoutKeys(t *testing.T) {
	key := strings.Repeat("plum", 4)
	t.Setenv("OPENAI_API_KEY", key+"1")
	t.Setenv("HANDRAIL_MASK_KEY", key+"2")
	r := start(t, llmtest.Echo(), bothWays, "print('importing')\n"+obey, bothRail)
	const code = `in print("1 result null"); os.write(1, b"2 result \xff\n"); os.system("echo child"); sys.stdin.read(); ` +
		`print(os.environ["OPENAI_API_KEY"], os.environ.get("HANDRAIL_MASK_KEY"), "end")`
	r.wants(code, code)
	r.fails("Python raised ValueError", `in raise ValueError(os.environ["OPENAI_API_KEY"])`)
	r.log.Await(t, "importing", "1 result null", "2 result", "child", "None end", "Traceback", "guardrail.py")
	if strings.Contains(r.log.String(), key) {
		t.Errorf("a key is in the log:\n%s", &r.log)
	}
}

func TestAFaultFailsItsRequestAlone(t *testing.T) {
	for name, c := range map[string]struct {
		code, says, logs string
		replaced         bool
	}{
		"raises":         {"1/0", "ZeroDivisionError at guardrail.py:9", "division by zero", false},
		"calls sys.exit": {"sys.exit(1)", "SystemExit", "SystemExit: 1", false},
		"exits":          {"os._exit(4)", "exit status 4", "guardrail.py", true},
		"is killed":      {"os.kill(os.getpid(), 9)", "killed", "killed", true},
		"sleeps":         {"time.sleep(600)", "no verdict within", "guardrail.py", true},
		"holds the lock": {`re.match("(a+)+b", "a" * 99)`, "no verdict within", "guardrail.py", true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			timeout := "1m"
			if strings.HasPrefix(c.says, "no verdict") {
				timeout = "1s"
			}
			r := start(t, llmtest.Echo(), bothWays, obey, "rails: {input: [{check: mine, timeout: "+timeout+"}], output: [mine]}")
			before := r.pid()
			r.fails(c.says, "in "+c.code)
			if timeout == "1s" && !strings.Contains(r.log.String(), "will be replaced") {
				t.Error("the hung worker would have taken the next request")
			}
			if r.log.Await(t, c.logs); c.replaced {
				awaitEnd(t, before)
			}
			if after := r.pid(); (after != before) != c.replaced {
				t.Errorf("the worker was %s and is %s", before, after)
			}
		})
	}
}

func TestOthersInAWorkerSurviveItsEnd(t *testing.T) {
	t.Parallel()
	code := process(`from helper import first
if last == "exit": os._exit(1)
if response: response["text"] = self.seen
else:
  self.seen = last
  if last == "random": messages[-1]["content"] = str(os.getpid())
  if last.startswith("busy") and first(): print(last); time.sleep(600)`)
	const helper = `import os
mark = os.path.join(os.path.dirname(__file__), "started")
was_first = not os.path.exists(mark)
open(mark, "w").close()
first = lambda: was_first`
	var asked, requests sync.WaitGroup
	crashed := make(chan struct{})
	model := llm.ModelFunc(func(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
		if !strings.HasPrefix(req.Messages[0].Text(), "busy") {
			asked.Done()
			<-crashed
		}
		return llmtest.Echo().Generate(ctx, req)
	})
	r := start(t, model, bothWays, code, bothRail, "p/python-lib/helper.py", helper)
	asked.Add(2)
	requests.Go(func() { r.wants("between halves", "between halves") })
	requests.Go(func() { r.fails("gave no verdict", "random") }) // its first half cannot be rebuilt
	asked.Wait()
	for i := range 5 {
		requests.Go(func() { r.wants(fmt.Sprint("busy", i), fmt.Sprint("busy", i)) })
		r.log.Await(t, fmt.Sprint("busy", i))
	}
	r.fails("exit status 1", "exit")
	close(crashed)
	requests.Wait()
}

func TestCloseWaitsForRequestsAndThenStopsEverything(t *testing.T) {
	t.Parallel()
	asked, closing := make(chan struct{}, 9), make(chan struct{})
	model := llm.ModelFunc(func(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
		asked <- struct{}{}
		<-closing
		return llmtest.Echo().Generate(ctx, req)
	})
	code := process(`import subprocess
if response: response["text"] = f"{self.pid} {os.getpid()} {subprocess.Popen(['sleep', '600']).pid}"
else: self.pid = os.getpid()`)
	r := start(t, model, bothWays, code, bothRail)
	var closed sync.WaitGroup
	closed.Go(func() {
		<-asked
		close(closing)
		_ = r.Close()
	})
	answer, err := r.ask("hi")
	closed.Wait()
	pids := strings.Fields(answer)
	if err != nil || pids[0] != pids[1] || pythontest.Alive(t, pids[0]) {
		t.Fatalf("got %q, error %v", answer, err)
	}
	awaitEnd(t, pids[2])

	if answer, err = r.ask("too late"); err != nil {
		t.Fatal(err)
	}
	awaitEnd(t, strings.Fields(answer)[0])
}

func TestANewWorkerRunsTheCodeThatWasLoaded(t *testing.T) {
	t.Parallel()
	r := start(t, llmtest.Echo(), bothWays, "import helper\n"+obey, bothRail, "p/python-lib/helper.py", "word = 'loaded'")
	const spoil = `in [open(path, "w").write("def (") for path in (__file__, helper.__file__)]`
	r.wants(spoil, spoil)
	r.fails("exit status 1", "in os._exit(1)")
	r.wants("loaded", `out response["text"] = helper.word`)
}

func TestASlowImportDoesNotCountAgainstARequest(t *testing.T) {
	t.Parallel()
	const hold = `import os, time
while os.path.exists(__file__ + ".hold"): print("importing"); time.sleep(0.05)
`
	r := start(t, llmtest.Echo(), bothWays, hold+obey, "rails: {input: [{check: mine, timeout: 1s}], output: [mine]}")
	var path string
	pythontest.Eventually(func() bool { // on a busy machine, even this may take a second
		path, _ = r.ask(`out response["text"] = __file__ + ".hold"; open(response["text"], "w")`)
		return path != ""
	})
	r.fails("no verdict", "in os._exit(1)")
	r.fails("no verdict within", "hi")
	r.log.Await(t, "importing")
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	if !pythontest.Eventually(func() bool { _, err := r.ask("hi"); return err == nil }) || strings.Contains(r.log.String(), "no answer in time") {
		t.Errorf("the worker that was importing was taken for hung:\n%s", &r.log)
	}
}

func TestPasswordsStayOutOfTheLog(t *testing.T) {
	t.Parallel()
	const manifest = `{"operatesOnQueries": true, "params": [{"name": "own", "type": "PASSWORD"},
		{"name": "accounts", "type": "OBJECT_LIST", "subParams": [{"name": "word", "type": "PASSWORD"}]}]}`
	r := start(t, llmtest.Echo(), manifest, obey, "rails: {input: [{check: mine, own: plum tree, accounts: [{word: pear tree}]}]}")
	r.fails("ValueError", `in print(self.config, "end"); raise ValueError(self.config)`)
	if r.log.Await(t, "end", "ValueError: {"); strings.Contains(r.log.String(), " tree") {
		t.Errorf("a password is in the log:\n%s", &r.log)
	}
}
