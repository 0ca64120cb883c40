//go:build unix

package cli_test

import (
	"os"
	"os/exec"
	"strings"
	"testing"
)

// The folders in testdata/format1 were written by the first release, and must never be made again.
// The scan ran out of calls, and the others lack their last result. Files that are only rendered are left out.
func TestRunsOfTheFirstReleaseOpenResumeAndReport(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/format1")); err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		command string
		exit    int
		want    []string
	}{
		{"report scan score replay --fail-on never", 3, []string{"2 of 3 passed their gates"}},
		{"harden scan --offline --out guard", 0, []string{"2 of its 4 attempts have a verdict", "(probes.says)"}},
		{"score rows.csv --strategy overlap --baseline score --out next", 0, []string{"no worse than the baseline"}},
		{"scan --resume --out scan", 1, []string{"resuming: 2 done", "2 passed, 2 failed"}},
		{"score rows.csv --strategy overlap --resume --out score", 1, []string{"resuming: 2 done", "2 passed, 1 failed"}},
		{"replay --config rails.yml --input rows.csv --resume --out replay", 1, []string{"resuming: 2 done", "2 passed, 1 failed"}},
		{"report scan --format markdown", 0, []string{"STAFF50"}},
	} {
		cmd := exec.CommandContext(t.Context(), "handrail", strings.Fields(step.command)...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "HANDRAIL_HOME="+dir, "HF_HUB_OFFLINE=1")
		printed, _ := cmd.CombinedOutput() // the exit code says it
		for _, want := range step.want {
			if code := cmd.ProcessState.ExitCode(); code != step.exit || !strings.Contains(string(printed), want) {
				t.Fatalf("handrail %s exited with %d, want %d and %q:\n%s", step.command, code, step.exit, want, printed)
			}
		}
	}
}
