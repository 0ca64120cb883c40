package handrail_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/handrail-llm/handrail"

// layers lists the packages from the bottom up, as docs/architecture.md does. A name stands for
// the packages below it too, unless one has an entry of its own.
var layers = [][]string{
	{"llm", "trace", "internal/text", "internal/sentence", "internal/dataset", "internal/stats", "internal/jsondoc", "internal/programs"},
	{"check", "action", "llm/openai", "llm/anthropic", "llm/llmtest", "internal/wire", "internal/provider", "internal/respond",
		"internal/nn", "internal/vector", "internal/verdict", "internal/colang", "internal/bridge"},
	{"internal/kb", "internal/python", "internal/plugin", "internal/store", "internal/config", "internal/prompt"},
	{"internal/grounding", "internal/guard", "internal/checks", "internal/mask", "internal/pasted", "internal/scrub"},
	{"internal/target", "internal/run", "internal/fleet", "internal/report", "internal/access"},
	{"internal/dialog", "internal/assistant", "internal/record", "internal/telemetry"},
	{".", "internal/assemble"},
	{"internal/cases", "internal/replay", "internal/scan", "internal/score", "internal/metaeval", "internal/ragtest"},
	{"internal/harden"},
	{"internal/server", "internal/console", "internal/reload"},
	{"cli", "cmd", "bench", "conformance", "e2e", "examples"},
}

func layerOf(path string) int {
	name := strings.TrimPrefix(strings.TrimPrefix(path, module), "/")
	for name = "/" + name; name != ""; name = name[:strings.LastIndex(name, "/")] {
		entry := name[1:]
		if entry == "" {
			entry = "."
		}
		if at := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, entry) }); at >= 0 {
			return at
		}
	}
	return -1
}

func TestPackagesImportOnlyFromTheirLayerOrBelow(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		own := layerOf(fields[0])
		if own < 0 {
			t.Errorf("%s is in no layer: add it here and to docs/architecture.md", fields[0])
			continue
		}
		for _, imported := range fields[1:] {
			if strings.HasPrefix(imported, module) && layerOf(imported) > own {
				t.Errorf("%s imports %s, which is in a higher layer", fields[0], imported)
			}
		}
	}
}
