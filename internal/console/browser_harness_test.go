//go:build integration

package console_test

import (
	"context"
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/console"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/server"
	"github.com/handrail-llm/handrail/internal/store/storetest"
)

// browser is Chromium, on a gateway that serves a fixture's console. The test fails if a page
// throws, breaks the security policy, or asks anything of another server.
type browser struct {
	t       *testing.T
	ctx     context.Context
	gateway *httptest.Server

	mu        sync.Mutex
	requested []string
}

func newBrowser(f *fixture) *browser {
	t, keys := f.t, f.Store
	if keys == nil {
		keys = storetest.Open(t, "")
	}
	gate, err := access.NewGate(t.Context(), keys, access.Policy{})
	must(t, err)
	b := &browser{t: t, gateway: httptest.NewServer(server.New(f.configs, server.Options{Gate: gate, Console: console.New(f.Options)}))}
	t.Cleanup(b.gateway.Close)

	program, err := exec.LookPath("chromium")
	must(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	b.ctx = ctx
	must(t, chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok {
			b.mu.Lock()
			defer b.mu.Unlock()
			b.requested = append(b.requested, sent.Request.URL+sent.Request.URLFragment)
		}
	}))
	var watching sync.WaitGroup
	messages := chromedp.Console(ctx)
	watching.Go(func() {
		for message, err := range messages {
			if err == nil && message.Source != "network" && (message.IsException() || message.Type == "error") {
				t.Errorf("the browser says: %s", message)
			}
		}
	})
	t.Cleanup(func() {
		closeTab()
		stop()
		watching.Wait()
		for _, url := range b.urls() {
			if !strings.HasPrefix(url, b.gateway.URL+"/") {
				t.Errorf("the page asked for %s", url)
			}
		}
	})
	b.screen(1280, 800, "light")
	return b
}

func (b *browser) urls() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.requested
}

func run[T any](b *browser, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, 30*time.Second)
	defer cancel()
	value, err := chromedp.Run(ctx, action)
	must(b.t, err)
	return value
}

// script quotes texts into JavaScript, in which $ and $$ select elements.
func script(format string, texts ...string) string {
	quoted := make([]any, len(texts))
	for i, text := range texts {
		quoted[i] = jsondoc.Quote(text)
	}
	return "(($, $$) => " + fmt.Sprintf(format, quoted...) + ")(s => document.querySelector(s), s => [...document.querySelectorAll(s)])"
}

func eval[T any](b *browser, format string, texts ...string) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](script(format, texts...)))
}

// until waits for a condition to hold. Unlike chromedp.Poll, it needs no eval in the page.
func (b *browser) until(format string, texts ...string) {
	b.t.Helper()
	condition := "Boolean(" + script(format, texts...) + ")"
	for deadline := time.Now().Add(20 * time.Second); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if holds, err := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition)); err == nil && holds {
			return
		}
	}
	b.t.Fatalf("never true: %s %q\nthe page says:\n%.2000s", format, texts, eval[string](b, "document.body.innerText"))
}

// see waits until an element that the selector finds holds the text.
func (b *browser) see(selector, text string) {
	b.t.Helper()
	b.until("$$(%s).some(e => e.textContent.includes(%s))", selector, text)
}

// open shows an address below /#/, and waits for its page.
func (b *browser) open(address string) {
	b.t.Helper()
	if eval[bool](b, "!$('#main')") {
		run(b, chromedp.Navigate(b.gateway.URL+"/#/"+address))
	} else {
		eval[string](b, "($('#main').replaceChildren(), location.hash = %s)", "#/"+address)
	}
	b.until("$('#main > :not(noscript)') && !$('#main').ariaBusy")
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.until("$(%s)", selector)
	at := eval[[2]float64](b, `{ const e = $(%s); e.scrollIntoView({block: "center"}); const r = e.getBoundingClientRect(); return [r.x + r.width/2, r.y + r.height/2] }`, selector)
	run(b, chromedp.MouseClickXY(at[0], at[1]))
}

// set gives a control a value, with the events that a user would cause.
func (b *browser) set(selector, value string) {
	b.t.Helper()
	b.until("$(%s)", selector)
	eval[bool](b, `{ const e = $(%s); e.value = %s; return ["input", "change"].every(name => e.dispatchEvent(new Event(name, {bubbles: true}))) }`, selector, value)
}

func (b *browser) press(keys string, modifiers ...chromedp.Modifier) {
	b.t.Helper()
	run(b, chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

func (b *browser) screen(width, height int64, scheme string) {
	b.t.Helper()
	run(b, chromedp.EmulateViewport(width, height))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	must(b.t, err)
}

// shoot saves a screenshot, if go test was given -artifacts.
func (b *browser) shoot(name string) {
	b.t.Helper()
	if flag.Lookup("test.artifacts").Value.String() == "true" {
		must(b.t, os.WriteFile(filepath.Join(b.t.ArtifactDir(), name+".png"), run(b, chromedp.FullScreenshot(100)), 0o600))
	}
}
