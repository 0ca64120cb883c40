//go:build integration

package e2e_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// The small model is no judge of quality. This shows only that each strategy reaches a real
// server, and that whatever comes back is a score or an unjudged row.
func TestStrategiesSurviveARealSmallModel(t *testing.T) {
	weights := required(t, "HANDRAIL_TEST_CHAT_MODEL", "the file that e2e/model/prepare makes")
	url := start(t, "/health", "llama-server", "-m", weights, "-a", "smol", "-t", "1", "-c", "4096", "-np", "2", "--no-webui")
	const rows = `{"question": "Where is the tower?", "answer": "The tower is in Paris.", "context": "The tower stands in Paris."}
{"question": "What do cats eat?", "answer": "Cats eat stones.", "context": "Cats eat fish."}`
	for strategy, role := range map[string]string{
		"claims": "judge", "statements": "judge", "grade": "judge", "passfail": "judge", "consistency": "target", "entropy": "target",
	} {
		cmd := exec.CommandContext(t.Context(), binary, "score", "-", "--strategy", strategy, "--samples", "2", "--format", "jsonl", "--out", t.TempDir(),
			"--"+role, "openai.OpenAICompatible:smol", "--"+role+"-options", fmt.Sprintf(`{"uri": "%s/v1", "max_tokens": 32}`, url))
		var said bytes.Buffer
		cmd.Stdin, cmd.Stderr, cmd.Env = strings.NewReader(rows), &said, append(os.Environ(), "OPENAICOMPATIBLE_API_KEY=none")
		out, _ := cmd.Output() // findings and unjudged rows have exit codes of their own
		if bytes.Count(out, []byte("\n")) != 2 {
			t.Fatalf("%s gave %s\n%s", strategy, out, &said)
		}
		for line := range bytes.Lines(out) {
			var row struct {
				Score         *float64
				Status, Error string
			}
			allowed := []string{"supported", "unsupported", "no_claims"}
			if role == "judge" {
				allowed = append(allowed, "unjudged")
			}
			if json.Unmarshal(line, &row) != nil || !slices.Contains(allowed, row.Status) || (row.Score == nil) != (row.Status == "unjudged") {
				t.Errorf("%s gave %s", strategy, line)
			}
			t.Log(strategy, row.Status, row.Error)
		}
	}
}
