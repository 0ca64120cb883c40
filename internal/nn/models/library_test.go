package models_test

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/handrail-llm/handrail/internal/nn"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
	"github.com/handrail-llm/handrail/llm"
)

func TestModelsComeFromTheHubByName(t *testing.T) {
	dir := modelstest.Tiny(t, modelstest.TinyEmbedder).Model
	t.Setenv("HF_HUB_CACHE", t.TempDir())
	t.Setenv("HF_HUB_OFFLINE", "0")
	t.Setenv("HF_TOKEN", "none")
	t.Setenv("HF_ENDPOINT", serve(t, func(w http.ResponseWriter, r *http.Request) {
		name, rest, _ := strings.Cut(r.URL.Path, "/resolve/")
		_, file, _ := strings.Cut(rest, "/")
		content, err := os.ReadFile(filepath.Join(dir, file))
		if err != nil {
			w.WriteHeader(http.StatusNotFound)
			return
		}
		if name == "/acme/llama" {
			if content = []byte(`{"model_type":"llama"}`); file != "config.json" {
				t.Errorf("fetched %s of a model that cannot be run", file)
			}
		}
		w.Header().Set("X-Repo-Commit", strings.Repeat("a", 40))
		_, _ = w.Write(content)
	}))
	library := newLibrary(t)
	must(library.Embedder(t.Context(), t.TempDir(), models.Source{Model: "acme/bert"}))
	if _, err := library.Pull(t.Context(), "acme/llama"); err == nil || !strings.Contains(err.Error(), `"llama"`) {
		t.Errorf("got %v", err)
	}
	cached := must(library.List())
	if len(cached) != 2 || cached[0].Problem != "" || cached[1].Problem == "" {
		t.Fatalf("List() = %+v", cached)
	}
	for _, file := range nn.OptionalFiles() {
		if _, err := os.Stat(filepath.Join(cached[0].Dir, file)); err != nil {
			t.Errorf("the network reads a file that was not fetched: %v", err)
		}
	}
}

func TestBurstIsRefusedInPartAndTheRestCompletes(t *testing.T) {
	library := models.New(models.Options{Workers: 1, Queue: 2})
	defer library.Close()
	embedder := must(library.Embedder(t.Context(), "", modelstest.Tiny(t, modelstest.TinyEmbedder)))
	failures := make([]error, 12)
	var group sync.WaitGroup
	for i := range failures {
		group.Go(func() { _, failures[i] = embedder.Embed(t.Context(), strings.Repeat(longText, 20)) })
	}
	group.Wait()
	done := 0
	for _, err := range failures {
		if refusal, ok := errors.AsType[*llm.Error](err); err == nil {
			done++
		} else if !ok || refusal.Code != "overloaded" {
			t.Error(err)
		}
	}
	if done < 2 || done == len(failures) {
		t.Errorf("%d of %d calls completed", done, len(failures))
	}
	must(embedder.Embed(t.Context(), "a man"))
}
