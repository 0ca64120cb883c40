package cli_test

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/handrail-llm/handrail/cli"
)

var update = flag.Bool("update", false, "rewrite golden files and docs/checks.md")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"handrail": func() { os.Exit(cli.Main(cli.Options{})) }})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", UpdateScripts: *update,
		Setup: func(env *testscript.Env) error {
			env.Setenv("HANDRAIL_HOME", filepath.Join(env.WorkDir, ".home"))
			env.Setenv("HANDRAIL_MASK_KEY", "a key for tests")
			env.Setenv("HF_HOME", filepath.Join(env.WorkDir, ".hub"))
			env.Setenv("HF_HUB_OFFLINE", "1")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

// exits runs a command that must end with the given code: exits 2 handrail lint.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // it is never wrapped
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code was %d, want %s", code, args[0])
	}
}

func TestTheReferencePageIsCurrent(t *testing.T) {
	const page = "../docs/checks.md"
	want, err := exec.CommandContext(t.Context(), "handrail", "catalogue", "--format", "markdown").Output()
	if err != nil {
		t.Fatal(err)
	}
	if *update {
		if err := os.WriteFile(page, want, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(page); string(got) != string(want) {
		t.Errorf("%s is out of date; run: go test ./cli -run Reference -update", page)
	}
}
