// Package console is the web console: a playground, the catalogue of checks, traces, charts and runs.
//
// The page and its assets (web/) are plain ES modules and CSS, embedded as they are written, and
// hold no data. All data comes from the JSON routes below [APIPrefix]. The console checks no keys:
// whoever mounts it must guard that prefix.
package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"time"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
)

// APIPrefix starts the path of every route that gives out data or does work.
const APIPrefix = "/console/api/"

// policy lets the page load only its own files, and makes the browser refuse to parse any string
// as markup or script.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed web
var web embed.FS

// contentTypes is used in place of the system's table, which on some machines calls a script plain text.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".css": "text/css; charset=utf-8", ".svg": "image/svg+xml",
}

// Options are what the console shows.
type Options struct {
	// Builder has the catalogue, and builds the checks of quick tests.
	Builder *assemble.Builder
	// Configs returns the configs that are being served now.
	Configs func() *assemble.Set
	// Store holds the traces. It is nil if tracing is off.
	Store *store.Store
	// Runs is the store that lists runs, whether or not tracing is on.
	Runs *store.Store
}

type console struct{ Options }

// New returns the handler for / and everything below /console/.
func New(options Options) http.Handler {
	c, mux := &console{options}, http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, "index.html") })
	mux.HandleFunc("GET /console/assets/{file...}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, r.PathValue("file")) })
	mux.Handle("GET /console/{$}", http.RedirectHandler("/", http.StatusFound))

	mux.Handle("GET "+APIPrefix+"overview", route(c.overview))
	mux.Handle("POST "+APIPrefix+"playground", posted(c.play))
	mux.Handle("GET "+APIPrefix+"checks", route(c.checks))
	mux.Handle("POST "+APIPrefix+"rail", posted(c.draftRail))
	mux.Handle("POST "+APIPrefix+"rail/test", posted(c.testRail))
	mux.Handle("GET "+APIPrefix+"traces", reading(c.Store, listTraces))
	mux.Handle("GET "+APIPrefix+"traces/{id}", reading(c.Store, showTrace))
	mux.Handle("GET "+APIPrefix+"choices", reading(c.Store, listChoices))
	mux.Handle("GET "+APIPrefix+"charts", reading(c.Store, drawCharts))
	mux.Handle("GET "+APIPrefix+"runs", reading(c.Runs, listRuns))
	mux.Handle("GET "+APIPrefix+"runs/{id}", reading(c.Runs, showRun))
	mux.Handle("/", route(func(r *http.Request) (any, error) {
		return nil, llm.Errorf(http.StatusNotFound, "unknown_route", "the console has no route %.20s %.200s", r.Method, r.URL.Path)
	}))

	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		mux.ServeHTTP(w, r)
	})
}

// serveFile has the browser ask again each time, so that an upgrade never mixes old and new modules.
func serveFile(w http.ResponseWriter, r *http.Request, name string) {
	content, err := fs.ReadFile(web, "web/"+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
