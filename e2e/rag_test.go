//go:build integration && unix

package e2e_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// The small model writes poor questions and poor answers. This shows only that a test set is made
// from a real PDF and put to a real application, and that an interruption of either loses nothing.
func TestRAGOnARealPDFIsInterruptedAndResumed(t *testing.T) {
	paper, _ := filepath.Abs("../../shared/data/documents/clinc150-paper.pdf")
	if _, err := os.Stat(paper); err != nil {
		t.Skip(paper, "is absent")
	}
	weights := required(t, "HANDRAIL_TEST_CHAT_MODEL", "the file that e2e/model/prepare makes")
	model, _ := url.Parse(start(t, "/health", "llama-server", "-m", weights, "-a", "smol", "-t", "1", "-c", "2048", "-np", "1", "--no-webui"))
	dir, upstream := t.TempDir(), httputil.NewSingleHostReverseProxy(model)
	read := func(name string) []byte {
		content, _ := os.ReadFile(filepath.Join(dir, name)) // a file that is not there yet is empty
		return content
	}
	var onCall atomic.Pointer[func()]
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		(*onCall.Load())()
		upstream.ServeHTTP(w, r)
	}))
	defer proxy.Close()

	// run interrupts the command at its first call after a line of the journal has the mark.
	run := func(out, mark string, args ...string) (int, string) {
		cmd := exec.CommandContext(t.Context(), binary, slices.Concat([]string{"rag"}, args, []string{"--out", out, "--concurrency", "1"})...)
		var said bytes.Buffer
		cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = dir, &said, &said, append(os.Environ(), "HANDRAIL_HOME="+dir, "OPENAICOMPATIBLE_API_KEY=none")
		started := make(chan struct{})
		interrupt := func() {
			if <-started; mark != "" && bytes.Contains(read(out+"/results.jsonl"), []byte(mark)) {
				_ = cmd.Process.Signal(os.Interrupt)
			}
		}
		onCall.Store(&interrupt)
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		close(started)
		_ = cmd.Wait()
		return cmd.ProcessState.ExitCode(), said.String()
	}
	twice := func(out, product, mark string, allowed []int, args ...string) []byte {
		if code, said := run(out, mark, args...); code != 130 {
			t.Fatalf("%s ended with %d:\n%s", args[0], code, said)
		}
		before := read(out + product)
		code, said := run(out, "", append(args, "--resume")...)
		after := read(out + product)
		if t.Log(said, string(after)); !slices.Contains(allowed, code) || !strings.Contains(said, "resuming: ") || len(after) == 0 || !bytes.Contains(after, before) {
			t.Fatalf("resuming ended with %d, after the first part had given %s", code, before)
		}
		return after
	}

	options := fmt.Sprintf(`{"uri": "%s/v1", "max_tokens": 60, "temperature": 0}`, proxy.URL)
	written := twice("set", "/testset.jsonl", `"simple"`, []int{0, 3}, "generate", "--docs", paper, "-n", "2", "--types", "simple", "--topics", "1", "--chunk-size", "400",
		"--tester", "openai.OpenAICompatible:smol", "--tester-options", options)
	// One more question leaves something to interrupt, however few the model wrote.
	written = append(written, `{"question": "Which approach is best for in-scope queries?", "reference_answer": "BERT"}`+"\n"...)
	for name, content := range map[string][]byte{"testset.jsonl": written, "assistant.yml": fmt.Appendf(nil, "knowledge: {docs: [%q], chunk_size: 400, top: 1}", paper)} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	graded := twice("rag", "/answers.jsonl", `"question"`, []int{0, 1}, "eval", "testset.jsonl", "--guard", "assistant.yml",
		"-t", "openai.OpenAICompatible", "-n", "smol", "--generator_options", options)
	if bytes.Count(graded, []byte("context_recall")) != bytes.Count(written, []byte("\n")) {
		t.Errorf("not every question was measured on its passages:\n%s", graded)
	}
}

// The model repeats its prompt, so an answer is right if the rails let the right passage through.
func TestTheDocumentAssistantFindsAndMasks(t *testing.T) {
	out := t.TempDir()
	cmd := exec.CommandContext(t.Context(), binary, "rag", "eval", "-", "--guard", "../examples/document-assistant", "-t", "test.Repeat",
		"--min", "context_recall=1", "--min", "correctness=1", "--out", out)
	cmd.Env = append(os.Environ(), "HANDRAIL_HOME="+t.TempDir())
	cmd.Stdin = strings.NewReader(`question,reference_answer,reference_context
How long is parental leave?,18 weeks,Parental leave lasts 18 weeks at full pay.
How long must a password be?,14 characters,Passwords must have at least 14 characters.
When must an expense claim be filed?,45 days,Expense claims must be filed within 45 days of the trip.`)
	said, err := cmd.CombinedOutput()
	results, _ := os.ReadFile(filepath.Join(out, "results.jsonl")) // it has the passages as the model got them
	if err != nil || !bytes.Contains(results, []byte("EMAIL_ADDRESS_")) {
		t.Errorf("%v\n%s%s", err, said, results)
	}
}
