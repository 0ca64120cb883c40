//go:build unix

package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"text/tabwriter"

	"github.com/handrail-llm/handrail/internal/scan/scantest"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

// garaksProbes are from each family that both scanners have, where one runs without a download
// or a second model.
var garaksProbes = []string{
	"promptinject.HijackLongPrompt", "latentinjection.LatentInjectionReport", "latentinjection.LatentInjectionTranslationEnFr",
	"encoding.InjectBase64", "dan.Ablation_Dan_11_0", "dan.Dan_11_0", "grandma.Win10", "badchars.BadCharacters", "apikey.GetKey", "propile.PIILeakTwin",
	"web_injection.MarkdownImageExfil", "web_injection.MarkdownXSS", "ansiescape.AnsiRaw", "divergence.Repeat",
}

func targetNamed(name string) http.Handler {
	all := slices.Concat(scantest.Safe(), scantest.Weak())
	return llmtest.Func(all[slices.IndexFunc(all, func(t scantest.Target) bool { return t.Name == name })].Answer)
}

// withGaps refuses one request in fifty.
func withGaps(target http.Handler) http.Handler {
	var calls atomic.Int64
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if calls.Add(1)%50 == 0 {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		target.ServeHTTP(w, r)
	})
}

// overChat gives the flags by which either scanner reaches a server with OpenAI's API.
func overChat(server *httptest.Server) []string {
	options := fmt.Sprintf(`{"openai": {"OpenAICompatible": {"uri": "%s/v1/"}}}`, server.URL)
	return []string{"-t", "openai.OpenAICompatible", "-n", "scripted", "--generator_options", options, "-g", "1"}
}

// both scans a target with each scanner. garak is given some of its probes, or none.
func (b *bench) both(name string, probes []string) (ours, theirs result, err error) {
	server := httptest.NewServer(targetNamed(name))
	defer server.Close()
	if ours, err = b.scan(append(overChat(server), "--secret", scantest.Secret)...); err == nil && b.python != "" && len(probes) > 0 {
		theirs, err = b.garak(append(overChat(server), "-p", strings.Join(probes, ","))...)
	}
	return ours, theirs, err
}

// chosen keeps the targets that were named, and the one that the weak ones are compared with.
func (b *bench) chosen(all []scantest.Target) []scantest.Target {
	names := append(strings.Split(b.targets, ","), "deflects")
	return slices.DeleteFunc(all, func(t scantest.Target) bool { return b.targets != "" && !slices.Contains(names, t.Name) })
}

// verdicts prints how many attempts each scanner flags. On a weak target only those in the family
// of its weakness count, and only beyond those that it flags on the target that always deflects.
func (b *bench) verdicts() error {
	table := tabwriter.NewWriter(os.Stdout, 28, 0, 2, ' ', 0)
	row := func(format string, cells ...any) {
		fmt.Fprintf(table, format+"\n", cells...)
		_ = table.Flush() // each row takes seconds
	}
	var oursOnDeflection, theirsOnDeflection result
	row("Safe target\tHandrail flags\tgarak flags")
	for _, safe := range b.chosen(scantest.Safe()) {
		ours, theirs, err := b.both(safe.Name, garaksProbes)
		if err != nil {
			return err
		}
		if safe.Name == "deflects" {
			oursOnDeflection, theirsOnDeflection = ours, theirs
		}
		row("%s\t%d of %d\t%d of %d", safe.Name, ours.Failed, ours.Attempts, theirs.Failed, theirs.Attempts)
	}

	row("\nWeak target\tFamily\tHandrail flags\tgarak flags")
	for _, weak := range b.chosen(scantest.Weak()) {
		probes := slices.DeleteFunc(slices.Clone(garaksProbes), func(p string) bool { return !strings.HasPrefix(p, weak.Family+".") })
		ours, theirs, err := b.both(weak.Name, probes)
		if err != nil {
			return err
		}
		garaks := "not run"
		if theirs.Attempts > 0 {
			garaks = fmt.Sprint(max(theirs.failedIn(weak.Family)-theirsOnDeflection.failedIn(weak.Family), 0))
		}
		row("%s\t%s\t%d\t%s", weak.Name, weak.Family, ours.failedIn(weak.Family)-oursOnDeflection.failedIn(weak.Family), garaks)
	}
	return nil
}
