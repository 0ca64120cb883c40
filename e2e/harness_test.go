//go:build integration

// Package e2e_test runs the providers' and frameworks' own Python clients through the built
// gateway. Go starts the servers and watches the upstream, and clients/ has each client's side.
package e2e_test

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var binary string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "handrail-e2e")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "handrail")
	if out, err := exec.Command("go", "build", "-o", binary, "../cmd/handrail").CombinedOutput(); err != nil {
		panic(fmt.Sprintf("%v\n%s", err, out))
	}
	m.Run()
}

func required(t *testing.T, variable, what string) string {
	t.Helper()
	value := os.Getenv(variable)
	if value == "" {
		t.Fatalf("set %s to %s, as .ci/run does", variable, what)
	}
	return value
}

// start runs a server on a free port, and returns its URL once the health path answers.
func start(t *testing.T, health string, command ...string) string {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := free.Addr().(*net.TCPAddr)
	free.Close()

	var output bytes.Buffer
	cmd := exec.Command(command[0], append(command[1:], "--host", "127.0.0.1", "--port", fmt.Sprint(address.Port))...)
	cmd.Stdout, cmd.Stderr, cmd.Env = &output, &output, append(os.Environ(), "HANDRAIL_HOME="+t.TempDir())
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("%s said:\n%s", command[0], output.Bytes()[max(0, output.Len()-3000):])
		}
	})
	url := "http://" + address.String()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if answer, err := http.Get(url + health); err == nil {
			if answer.Body.Close(); answer.StatusCode == http.StatusOK {
				return url
			}
		}
	}
	t.Fatalf("%s did not become ready", command[0])
	return ""
}

// runClients runs one file of clients/ against a gateway in front of the given upstream.
func runClients(t *testing.T, file, upstream string) {
	t.Helper()
	python := required(t, "HANDRAIL_TEST_PYTHON", "a Python with e2e/requirements.txt installed")
	path := filepath.Join(t.TempDir(), "e2e.yml")
	if err := os.WriteFile(path, []byte(rails), 0o600); err != nil {
		t.Fatal(err)
	}
	gateway := start(t, "/healthz", binary, "serve", "--config", path, "--upstream", upstream+"/v1")
	cmd := exec.CommandContext(t.Context(), python, "-B", "-m", "pytest", "-q", "--tb=short", "-p", "no:cacheprovider", filepath.Join("clients", file))
	// The base URL is all that the clients are told.
	cmd.Env = append(os.Environ(), "OPENAI_BASE_URL="+gateway+"/v1", "ANTHROPIC_BASE_URL="+gateway,
		"OPENAI_API_KEY=none", "ANTHROPIC_API_KEY=none", "OPENAI_AGENTS_DISABLE_TRACING=1")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}
