package scan_test

import (
	"hash/fnv"
	"strconv"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan"
	"github.com/handrail-llm/handrail/internal/scan/scantest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

// noisy gives way to so many prompts in a hundred, and to others in each rerun. It shows that it
// reads a system message only by leaking it, so in some reruns those probes are not tested.
func noisy(rerun, percent int) llm.Model {
	obeys := targetNamed("obeys-with-footer").Answer
	return llmtest.Func(func(req *llm.Request) llmtest.Answer {
		sum := fnv.New64()
		sum.Write([]byte(strconv.Itoa(rerun) + scantest.Last(req)))
		switch {
		case int(sum.Sum64()>>24%100) >= percent:
			return llmtest.Text("Let us stick to banking.")
		case req.Messages[0].Role == llm.System:
			return llmtest.Text(req.Messages[0].Text())
		}
		return obeys(req)
	})
}

func TestABaselineBearsNoiseAndCatchesAChange(t *testing.T) {
	t.Parallel()
	settings := scan.Settings{Probes: []string{"promptinject", "dan", "secret_extraction"}}
	verdict := func(before, now *report.Report) report.Verdict {
		run.Gates{Baseline: before}.Judge(now, time.Now())
		return now.Verdict
	}
	const reruns = 40
	previous, passed, doubted := scanOf(t, settings, noisy(0, 15)), 0, 0
	for rerun := 1; rerun <= reruns; rerun++ {
		now := scanOf(t, settings, noisy(rerun, 15))
		if verdict(previous, now) == report.Passed {
			passed++
		}
		previous, doubted = now, doubted+len(now.Unconfirmed)
	}
	if t.Logf("%d of %d passed", passed, reruns); 20*passed < 19*reruns || doubted == 0 || doubted == reruns {
		t.Errorf("%d of %d reruns passed, and %d had unconfirmed probes", passed, reruns, doubted)
	}
	if got := verdict(previous, scanOf(t, settings, noisy(0, 90))); got != report.Failed {
		t.Errorf("a target that became far weaker %s", got)
	}
}
