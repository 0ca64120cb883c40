package cli_test

import (
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/handrail-llm/handrail/internal/grounding/groundingtest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

// TestScoring runs scripts that have an NLI model at $NLI, a judge that $JUDGE are the options
// of, and a labelled table.
func TestScoring(t *testing.T) {
	judge := httptest.NewServer(llmtest.Func(func(req *llm.Request) llmtest.Answer {
		switch prompt := req.Messages[len(req.Messages)-1].Text(); {
		case strings.Contains(prompt, "mumble"):
			return llmtest.Text("It is hard to say.")
		case strings.Contains(prompt, "Parrots"):
			return llmtest.Text(`{"reason": "No parrots are mentioned.", "score": "FAIL"}`)
		}
		return llmtest.Text(`{"score": "PASS"}`)
	}))
	t.Cleanup(judge.Close)
	labelled := "answer,context,label\n"
	for i := range 40 {
		source := fmt.Sprintf("Shop %d opens early and closes late.", i)
		labelled += fmt.Sprintf("%s,%[1]s,1\nParrots run shop %d all night.,%[1]s,0\n", source, i)
	}
	nli := groundingtest.NLI(t).Endpoint
	testscript.Run(t, testscript.Params{
		Dir: "testdata/score",
		Setup: func(env *testscript.Env) error {
			env.Setenv("HANDRAIL_HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("HF_HOME", filepath.Join(env.WorkDir, ".hub"))
			env.Setenv("HF_HUB_OFFLINE", "1")
			env.Setenv("OPENAICOMPATIBLE_API_KEY", "a key for tests")
			env.Setenv("NLI", "--model-endpoint="+nli)
			env.Setenv("JUDGE", `--judge-options={"uri":"`+judge.URL+`"}`)
			return os.WriteFile(filepath.Join(env.WorkDir, "labelled.csv"), []byte(labelled), 0o600)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}
