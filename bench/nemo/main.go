// Command nemo compares Handrail with NeMo Guardrails' server on the same config folders: CPU for
// each request, time from start to the first answer, and memory. It needs Linux.
//
//	go run ./bench/nemo -python /path/to/venv/bin/python
//
// The interpreter must have nemoguardrails[server]. Both servers call one scripted model on
// loopback, and every reply is checked. Handrail runs with its defaults, so it stores traces and
// dialog state, while NeMo Guardrails' logging is off (peer.py).
package main

import (
	"embed"
	"flag"
	"fmt"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

//go:embed configs peer.py
var files embed.FS

var (
	python   = flag.String("python", "python3", "an interpreter that has nemoguardrails")
	binary   = flag.String("handrail", "", "the binary to measure (default: build it)")
	requests = flag.Int("requests", 100, "requests to NeMo Guardrails for each folder; Handrail gets ten times as many")
)

const answer = "You can borrow up to twelve books at a time, each for three weeks."

// workload is a folder, with the reply and the number of calls that each request must lead to.
type workload struct {
	folder, reply string
	calls         int
	model         func(prompt string) string
}

var workloads = []workload{
	{"self-check", answer, 3, func(prompt string) string {
		if strings.Contains(prompt, "Should it be blocked") {
			return "No"
		}
		return answer
	}},
	{"dialog", "You can renew twice, in your account.", 1, func(string) string { return "  ask about renewing" }},
}

func main() {
	flag.Parse()
	if err := compare(); err != nil {
		log.Fatal(err)
	}
}

func compare() error {
	dir, err := os.MkdirTemp("", "handrail-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, files); err != nil {
		return err
	}
	if *binary == "" {
		*binary = filepath.Join(dir, "handrail")
		if out, err := exec.Command("go", "build", "-o", *binary, "github.com/handrail-llm/handrail/cmd/handrail").CombinedOutput(); err != nil {
			return fmt.Errorf("building Handrail: %w\n%s", err, out)
		}
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "folder\tmeasure\tHandrail\tNeMo Guardrails\tratio")
	for _, w := range workloads {
		folder := filepath.Join(dir, "configs", w.folder)
		ours, err := w.measure(dir, 10**requests, *binary, "serve", "--config", folder, "--port")
		if err != nil {
			return fmt.Errorf("%s, in Handrail: %w", w.folder, err)
		}
		theirs, err := w.measure(dir, *requests, *python, filepath.Join(dir, "peer.py"), folder)
		if err != nil {
			return fmt.Errorf("%s, in NeMo Guardrails: %w", w.folder, err)
		}
		for i, name := range measures {
			fmt.Fprintf(table, "%s\t%s\t%.2f\t%.2f\t1/%.1f\n", w.folder, name, ours[i], theirs[i], theirs[i]/ours[i])
		}
	}
	return nil
}

var measures = [...]string{"CPU per request, ms", "start to first answer, ms", "CPU up to then, ms", "peak memory, MB"}

// measure runs a command, which takes its port last. It is started twice, so that files are cached
// and the database exists, as on any start but the first.
func (w workload) measure(home string, count int, command ...string) (figures [len(measures)]float64, err error) {
	model := llmtest.Func(func(req *llm.Request) llmtest.Answer {
		return llmtest.Text(w.model(req.Messages[len(req.Messages)-1].Text()))
	})
	upstream := httptest.NewServer(model)
	defer upstream.Close()
	env := []string{"HANDRAIL_HOME=" + home, "MAIN_MODEL_BASE_URL=" + upstream.URL + "/v1", "OPENAI_API_KEY=none"}
	s, err := w.start(env, command)
	if err != nil {
		return figures, err
	}
	s.stop()
	began := time.Now()
	if s, err = w.start(env, command); err != nil {
		return figures, err
	}
	defer s.stop()
	figures[1], figures[2] = time.Since(began).Seconds()*1000, s.cpuMilliseconds()

	const warmUp = 10
	var before float64
	for i := range warmUp + count {
		if i == warmUp {
			before = s.cpuMilliseconds()
		}
		// No two messages are the same, so no cache helps.
		if err := w.ask(s, fmt.Sprintf("Could I keep book number %d for a few more days?", i)); err != nil {
			return figures, err
		}
	}
	time.Sleep(time.Second) // for the traces that are still to be written
	figures[0], figures[3] = (s.cpuMilliseconds()-before)/float64(count), s.peakMegabytes()
	if calls, want := len(model.Requests()), w.calls*(2+warmUp+count); calls != want {
		return figures, fmt.Errorf("the model was called %d times, not %d", calls, want)
	}
	return figures, nil
}
