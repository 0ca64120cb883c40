package hub_test

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/handrail-llm/handrail/internal/nn/hub"
)

const (
	model   = "acme/tiny"
	weights = "model.safetensors"
	commit  = "0123456789abcdef0123456789abcdef01234567"
)

// fakeHub serves one model, with its weights on a second host as the real hub has them.
type fakeHub struct {
	client *hub.Client
	files  map[string]string
	commit string
	// unlisted drops the listing, and bare every hash, as mirrors do.
	unlisted, bare bool
	// serveWeights replaces the file server.
	serveWeights http.HandlerFunc

	mu       sync.Mutex
	requests []string
}

func newHub(t *testing.T) *fakeHub {
	h := &fakeHub{commit: commit, files: map[string]string{
		"config.json": `{"model_type":"bert"}`, "vocab.txt": "a\nb\n", "1_Pooling/config.json": "{}",
		"pytorch_model.bin": "pickle", weights: strings.Repeat("0123456789", 20000),
	}}
	token := "hf_" + "fake"
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token went to another host")
		}
		h.record("store " + r.Header.Get("Range"))
		w.Header().Set("Etag", `"`+strings.Repeat("e", 64)+`"`)
		if h.serveWeights != nil {
			h.serveWeights(w, r)
			return
		}
		serve(w, r, h.files[r.URL.Path[1:]])
	}))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet || r.Header.Get("Authorization") != "Bearer "+token {
			t.Errorf("%s %s with authorization %q", r.Method, r.URL, r.Header.Get("Authorization"))
		}
		h.record(r.URL.EscapedPath())
		h.answer(w, r, store.URL)
	}))
	t.Cleanup(store.Close)
	t.Cleanup(server.Close)
	h.client = &hub.Client{Endpoint: server.URL, Token: token, Cache: filepath.Join(t.TempDir(), "hub")}
	return h
}

func (h *fakeHub) answer(w http.ResponseWriter, r *http.Request, store string) {
	path := r.URL.EscapedPath()
	rest, isFile := strings.CutPrefix(path, "/"+model+"/resolve/")
	_, file, _ := strings.Cut(rest, "/")
	content, exists := h.files[file]
	switch {
	case strings.Contains(path, "acme/gated/resolve"):
		w.Header().Set("X-Error-Code", "GatedRepo")
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasPrefix(path, "/api/models/"+model+"/revision/") && !h.unlisted:
		var siblings []any
		for name, content := range h.files {
			entry := map[string]any{"rfilename": name}
			if !h.bare {
				entry["size"], entry["blobId"] = len(content), h.hash(name)
				if strings.HasSuffix(name, ".safetensors") {
					entry["blobId"], entry["lfs"] = commit, map[string]any{"sha256": h.hash(name)}
				}
			}
			siblings = append(siblings, entry)
		}
		_ = json.NewEncoder(w).Encode(map[string]any{"sha": h.commit, "siblings": siblings})
	case !isFile || !exists:
		w.WriteHeader(http.StatusNotFound)
	case strings.HasSuffix(file, ".safetensors"):
		if !h.bare {
			w.Header().Set("X-Linked-Etag", `"`+h.hash(file)+`"`)
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(content)))
		}
		http.Redirect(w, r, store+"/"+file, http.StatusFound)
	default:
		w.Header().Set("Etag", `"../../../escaped"`)
		if !h.bare {
			w.Header().Set("X-Repo-Commit", h.commit)
			w.Header().Set("Etag", `W/"`+h.hash(file)+`"`)
		}
		serve(w, r, content)
	}
}

func serve(w http.ResponseWriter, r *http.Request, content string) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

func (h *fakeHub) hash(file string) string {
	content := h.files[file]
	if strings.HasSuffix(file, ".safetensors") {
		return fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
	}
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

func (h *fakeHub) record(request string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.requests = append(h.requests, request)
}

// seen returns the requests since the last call that start with prefix.
func (h *fakeHub) seen(prefix string) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	found := slices.DeleteFunc(h.requests, func(r string) bool { return !strings.HasPrefix(r, prefix) })
	h.requests = nil
	return found
}

func (h *fakeHub) path(parts ...string) string {
	return filepath.Join(h.client.Cache, "models--acme--tiny", filepath.Join(parts...))
}

func (h *fakeHub) mustResolve(t *testing.T, name string, files ...string) string {
	t.Helper()
	dir, err := h.client.Resolve(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		if got, err := os.ReadFile(filepath.Join(dir, file)); err != nil || string(got) != h.files[file] {
			t.Fatalf("%s differs from the hub's: %v", file, err)
		}
	}
	return dir
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		t.Fatal(err)
	}
}

func TestPullFillsTheStandardLayoutAndThenNeedsNoNetwork(t *testing.T) {
	for _, kind := range []string{"hub", "unlisted", "bare"} {
		t.Run(kind, func(t *testing.T) {
			h := newHub(t)
			h.unlisted, h.bare = kind == "unlisted", kind == "bare"
			var last hub.Progress
			h.client.Progress = func(p hub.Progress) { last = p }
			dir := h.mustResolve(t, model, "config.json", "vocab.txt", "1_Pooling/config.json", weights)
			if ref, _ := os.ReadFile(h.path("refs", "main")); string(ref) != commit || dir != h.path("snapshots", commit) {
				t.Errorf("ref %q, folder %s", ref, dir)
			}
			for file, up := range map[string]string{weights: "../..", "1_Pooling/config.json": "../../.."} {
				if target, _ := os.Readlink(filepath.Join(dir, file)); target != up+"/blobs/"+h.hash(file) {
					t.Errorf("%s links to %q", file, target)
				}
			}
			if want := (hub.Progress{Model: model, File: weights, Done: 200000, Total: 200000}); last != want {
				t.Errorf("last progress %+v", last)
			}
			if got := h.seen("/" + model + "/resolve/" + commit + "/pytorch"); len(got) > 0 {
				t.Error("fetched the pickle")
			}
			h.mustResolve(t, model)
			h.mustResolve(t, model+"@"+commit)
			if got := h.seen(""); len(got) > 0 {
				t.Errorf("a cached model made requests: %q", got)
			}
			list, err := h.client.List()
			if err != nil || len(list) != 1 || list[0].Name != model || list[0].Bytes != 200027 ||
				list[0].Problem != "" || !slices.Equal(list[0].Refs, []string{"main"}) {
				t.Errorf("List() = %+v, %v", list, err)
			}
		})
	}
}

func TestRevisionsShareBlobs(t *testing.T) {
	h := newHub(t)
	first := h.mustResolve(t, model)
	h.seen("")
	h.commit = strings.Repeat("a", 40)
	if h.mustResolve(t, model+"@refs/pr/1", weights) == first || len(h.seen("store")) > 0 {
		t.Error("the second revision should have its own folder and the first one's weights")
	}
}

func TestCacheFilledByPython(t *testing.T) {
	h := newHub(t)
	write(t, h.path("refs", "main"), commit)
	for _, file := range []string{"config.json", "vocab.txt", weights} {
		write(t, h.path("snapshots", commit, file), h.files[file])
	}
	h.client.Offline = true
	if h.mustResolve(t, model); len(h.seen("")) > 0 {
		t.Error("made a request while offline")
	}
	broken := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer broken.Close()
	if _, err := (&hub.Client{Endpoint: broken.URL, Cache: h.client.Cache}).Resolve(t.Context(), model); err != nil {
		t.Errorf("with the hub down: %v", err)
	}
	h.client.Offline = false
	if h.mustResolve(t, model, "1_Pooling/config.json"); len(h.seen("store")) > 0 {
		t.Error("fetched the weights again")
	}
}

func TestInterruptedDownloadResumes(t *testing.T) {
	for _, how := range []string{"dropped", "stalled", "cancelled", "range ignored"} {
		t.Run(how, func(t *testing.T) {
			h := newHub(t)
			content := h.files[weights]
			h.serveWeights = func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Range") != "" {
					if how == "range ignored" {
						r.Header.Del("Range")
					}
					serve(w, r, content)
					return
				}
				w.Header().Set("Content-Length", fmt.Sprint(len(content)))
				fmt.Fprint(w, content[:70000])
				w.(http.Flusher).Flush()
				if how == "stalled" || how == "cancelled" {
					<-r.Context().Done()
				}
			}
			if how == "stalled" {
				h.client.Patience = 500 * time.Millisecond
			}
			if how == "cancelled" {
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				h.client.Progress = func(p hub.Progress) {
					if p.Done == 70000 {
						cancel()
					}
				}
				if _, err := h.client.Resolve(ctx, model); !errors.Is(err, context.Canceled) {
					t.Fatalf("got %v", err)
				}
				if list, _ := h.client.List(); len(list) != 1 || !strings.Contains(list[0].Problem, "files are missing") {
					t.Errorf("half a model is listed as %+v", list)
				}
			}
			h.mustResolve(t, model, weights)
			if got := h.seen("store"); !slices.Equal(got, []string{"store ", "store bytes=70000-"}) {
				t.Errorf("requests: %q", got)
			}
		})
	}
}

func TestBadPartialFileIsFetchedAfresh(t *testing.T) {
	for _, size := range []int{10, 200000, 300000} {
		h := newHub(t)
		write(t, h.path("blobs", h.hash(weights)+".incomplete"), strings.Repeat("x", size))
		h.mustResolve(t, model, weights)
	}
}

func TestCorruptDownloadIsRefused(t *testing.T) {
	for _, unlisted := range []bool{false, true} {
		for _, size := range []int{200000, 200001} {
			h := newHub(t)
			h.unlisted = unlisted
			h.serveWeights = func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bytes.Repeat([]byte("x"), size)) }
			if _, err := h.client.Resolve(t.Context(), model); !errors.Is(err, hub.ErrCorrupt) {
				t.Errorf("got %v", err)
			}
			if _, err := os.Lstat(h.path("snapshots", commit, weights)); !errors.Is(err, fs.ErrNotExist) {
				t.Error("the corrupt file reached the snapshot")
			}
		}
	}
}

func TestConcurrentPullsDownloadOnce(t *testing.T) {
	h := newHub(t)
	var group sync.WaitGroup
	for range 6 {
		group.Go(func() {
			if _, err := h.client.Resolve(t.Context(), model); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if got := h.seen("store"); len(got) != 1 {
		t.Errorf("downloads: %q", got)
	}
}

func TestShards(t *testing.T) {
	h := newHub(t)
	delete(h.files, weights)
	h.files["model.safetensors.index.json"] = `{"weight_map":{"a":"m-1.safetensors","b":"m-2.safetensors","c":"m-1.safetensors"}}`
	h.files["m-1.safetensors"], h.files["m-2.safetensors"] = "one", "two"
	h.mustResolve(t, model, "m-1.safetensors", "m-2.safetensors")
}

func TestRefusals(t *testing.T) {
	shard := func(name string) func(*fakeHub) {
		return func(h *fakeHub) {
			delete(h.files, weights)
			h.files["model.safetensors.index.json"] = `{"weight_map":{"a":"` + name + `"}}`
		}
	}
	for _, c := range []struct {
		name, want string
		change     func(*fakeHub)
	}{
		{"acme/gated", "accept the model's terms", nil},
		{"acme/missing", "not found on the hub", nil},
		{"./missing", "folder not found", nil},
		{t.TempDir(), "config.json not found", nil},
		{"acme/../../x", "neither a folder nor a hub name", nil},
		{"acme/tiny@../../x", "neither a folder nor a hub name", nil},
		{`acme\tiny`, "neither a folder nor a hub name", nil},
		{"acme--tiny", "neither a folder nor a hub name", nil},
		{"acme/tiny@", "neither a folder nor a hub name", nil},
		{model, "handrail models pull acme/tiny", func(h *fakeHub) { h.client.Offline = true }},
		{model, "no safetensors", func(h *fakeHub) { delete(h.files, weights) }},
		{model, "no tokenizer.json", func(h *fakeHub) { delete(h.files, "vocab.txt") }},
		{model, "which commit", func(h *fakeHub) { h.commit = "../../../escaped" }},
		{model, "not a safetensors file beside it", shard("../../../../escaped.safetensors")},
		{model, "shard lost.safetensors not found", shard("lost.safetensors")},
		{model, "cannot run", func(h *fakeHub) { h.client.Accept = func(string) error { return errors.New("cannot run") } }},
	} {
		h := newHub(t)
		if c.change != nil {
			c.change(h)
		}
		if _, err := h.client.Resolve(t.Context(), c.name); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
		if beside, _ := os.ReadDir(filepath.Dir(h.client.Cache)); len(beside) > 1 || len(h.seen("store")) > 0 {
			t.Errorf("%s: fetched weights, or wrote outside the cache: %v", c.want, beside)
		}
	}
}

func TestVariables(t *testing.T) {
	home := t.TempDir()
	for _, name := range strings.Fields("XDG_CACHE_HOME HF_HOME HF_HUB_CACHE HUGGINGFACE_HUB_CACHE HF_TOKEN HF_TOKEN_PATH") {
		t.Setenv(name, "")
	}
	for _, c := range [][3]string{
		{"HOME", home, ".cache/huggingface/hub"}, {"XDG_CACHE_HOME", home, "huggingface/hub"},
		{"HF_HOME", home, "hub"}, {"HF_HUB_CACHE", "~/own", "own"},
	} {
		t.Setenv(c[0], c[1])
		if got := hub.New().Cache; got != filepath.Join(home, c[2]) {
			t.Errorf("with %s the cache is %s", c[0], got)
		}
	}
	write(t, filepath.Join(home, "token"), "stored\n")
	t.Setenv("HF_HUB_OFFLINE", "yes")
	if c := hub.New(); c.Token != "stored" || !c.Offline {
		t.Errorf("got %+v", c)
	}
}
