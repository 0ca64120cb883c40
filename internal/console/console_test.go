package console_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/console"
)

func TestFilesAreServedUnderThePolicy(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	for path, kind := range map[string]string{"/": "text/html", "/console/assets/app.js": "text/javascript", "/console/assets/css/base.css": "text/css"} {
		r := httptest.NewRequest(http.MethodGet, path, nil)
		w := f.serve(r)
		policy := w.Header().Get("Content-Security-Policy")
		if w.Code != http.StatusOK || !strings.HasPrefix(w.Header().Get("Content-Type"), kind) ||
			!strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s: %d %v", path, w.Code, w.Header())
		}
		r.Header.Set("If-None-Match", w.Header().Get("ETag"))
		if again := f.serve(r); again.Code != http.StatusNotModified {
			t.Errorf("%s, unchanged: %d", path, again.Code)
		}
	}
	for _, path := range []string{"/console/assets/", "/console/assets/lib", "/console/assets/missing.js", "/console/api/missing"} {
		if w := f.serve(httptest.NewRequest(http.MethodGet, path, nil)); w.Code != http.StatusNotFound {
			t.Errorf("%s: %d", path, w.Code)
		}
	}
}

func TestOverviewHoldsNoParametersOrKeys(t *testing.T) {
	f := newFixture(t, strings.Replace(supportConfig, "base_url:", "api_key: hidden-value, base_url:", 1), "")
	overview := string(answer[json.RawMessage](f, "overview", nil))
	if !strings.Contains(overview, `"name":"codenames"`) || !strings.Contains(overview, `"has_key":true`) ||
		strings.Contains(overview, "zebra") || strings.Contains(overview, "hidden-value") {
		t.Error(overview)
	}
}

func TestBadBodiesAreRefused(t *testing.T) {
	f := newFixture(t, supportConfig, "")
	form := httptest.NewRequest(http.MethodPost, console.APIPrefix+"playground", strings.NewReader(`{"text":"hi"}`))
	form.Header.Set("Content-Type", "text/plain")
	if w := f.serve(form); w.Code != http.StatusUnsupportedMediaType {
		t.Errorf("a form's body: %d", w.Code)
	}
	f.wantError("playground", object{"text": strings.Repeat("a", 5<<20)}, 413, "at most 4 MB")
	f.wantError("playground", object{"txet": "hi"}, 400, "txet")
	f.wantError("playground", object{}, 400, "no text")
	f.wantError("playground", object{"text": "hi", "config": "other"}, 400, "no config")
	f.wantError("playground", object{"text": "hi", "stage": "middle"}, 400, "no stage")
	f.wantError("playground", object{"text": "hi", "answerer": "oracle"}, 400, "no answerer")
	f.wantError("playground", object{"text": "hi", "stage": "output", "answerer": "echo"}, 400, "only at the input stage")
	f.wantError("playground", object{"text": "hi", "turns": []object{{"role": "context"}}}, 400, "earlier turn")
	f.wantError("rail", object{"check": "nope", "stage": "input"}, 400, "no check")
	f.wantError("rail", object{"check": "pii", "stage": "input: []\nmodels"}, 400, "no stage")
	f.wantError("rail", object{"check": "pii", "stage": "input", "params": []int{1}}, 400, "JSON object")
}
