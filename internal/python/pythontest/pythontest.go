// Package pythontest helps to test code that runs Python.
package pythontest

import (
	"bytes"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/python"
)

// The interpreter is asked for its own path, since a version manager's wrapper is slow to start.
var interpreter = sync.OnceValue(func() string {
	path, _ := exec.Command("python3", "-c", "import sys; print(sys.executable)").Output()
	program := strings.TrimSpace(string(path))
	if os.Getenv(python.Variable) == "" {
		_ = os.Setenv(python.Variable, program) // the name is valid
	}
	return program
})

// Need skips a test if there is no Python, and else returns the interpreter.
func Need(t testing.TB) string {
	t.Helper()
	if interpreter() == "" {
		t.Skip("there is no python3 on the PATH")
	}
	return interpreter()
}

// Folder writes files, given as names and texts in turn, into a new folder.
func Folder(t testing.TB, files ...string) string {
	t.Helper()
	dir := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Log keeps what is logged. The zero value is ready to use.
type Log struct {
	mu   sync.Mutex
	text bytes.Buffer
}

// Logger returns a logger that writes to l.
func (l *Log) Logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *Log) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

// Await waits until the log holds each of the texts.
func (l *Log) Await(t testing.TB, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !Eventually(func() bool { return strings.Contains(l.String(), text) }) {
			t.Fatalf("%q never came into the log:\n%s", text, l)
		}
	}
}

// Eventually reports whether something comes to hold within a generous time.
func Eventually(holds func() bool) bool {
	for deadline := time.Now().Add(20 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// Alive reports whether a process is running. It needs /proc, and skips the test without it.
func Alive(t testing.TB, pid string) bool {
	t.Helper()
	if _, err := os.Stat("/proc/self/stat"); err != nil {
		t.Skip("there is no /proc in which to look for processes")
	}
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}
