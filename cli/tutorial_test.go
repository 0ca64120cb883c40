//go:build unix

package cli_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestTheTutorial runs the page's commands in one shell, on free ports. Each line that the page shows
// after a block must be in that block's output, in order, with … for any text.
func TestTheTutorial(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/tutorial.md")
	if err != nil {
		t.Fatal(err)
	}
	steps := regexp.MustCompile("(?s)```sh\n(.*?)```\n\n```text\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(steps) == 0 || len(steps) != strings.Count(string(page), "```sh") {
		t.Fatal("each block of commands must be followed by what it prints")
	}
	const divider = "=== end of step ===\n"
	var script string
	for _, step := range steps {
		script += step[1] + "echo " + divider
	}
	var ports []string
	var listeners []net.Listener
	for _, port := range []string{"8080", "8000"} {
		free, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		ports, listeners = append(ports, port, fmt.Sprint(free.Addr().(*net.TCPAddr).Port)), append(listeners, free)
	}
	for _, free := range listeners {
		free.Close()
	}

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "sh", "-c", strings.NewReplacer(ports...).Replace(script))
	shell.Dir, shell.Env = "..", append(os.Environ(), "TMPDIR="+t.TempDir(), "NO_PROXY=127.0.0.1", "HF_HUB_OFFLINE=1")
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	printed, err := shell.CombinedOutput()
	outputs := strings.Split(string(printed), divider)
	if err != nil || len(outputs) <= len(steps) {
		t.Fatalf("%v\n%s", err, printed)
	}
	for i, step := range steps {
		shown := strings.NewReplacer("…", ".*", "\n", "$(?s:.*)^").Replace(regexp.QuoteMeta(strings.TrimSpace(step[2])))
		if !regexp.MustCompile("(?m)^" + shown + "$").MatchString(outputs[i]) {
			t.Errorf("the commands\n%s\nshould print\n%s\nbut printed\n%s", step[1], step[2], outputs[i])
		}
	}
}
