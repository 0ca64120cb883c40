//go:build integration

package report_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// chromium opens a page from a file, as its reader would, and returns what the browser printed.
func chromium(t *testing.T, page string, flags ...string) string {
	t.Helper()
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not on PATH")
	}
	path := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(path, []byte(page), 0o600); err != nil {
		t.Fatal(err)
	}
	flags = append(flags, "--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--enable-logging=stderr", "--user-data-dir="+t.TempDir(), "file://"+path)
	if os.Geteuid() == 0 {
		flags = append(flags, "--no-sandbox")
	}
	out, err := exec.CommandContext(t.Context(), program, flags...).CombinedOutput()
	if err != nil || bytes.Contains(out, []byte(":CONSOLE")) { // such as a breach of the security policy, or a bad shape
		t.Fatalf("%v:\n%s", err, out)
	}
	return string(out)
}

// With -artifacts -outputdir DIR, the picture and the PDF are kept.
func TestThePageRunsItsOwnScriptUnderItsPolicy(t *testing.T) {
	dom := chromium(t, as(t, sample(), "html"), "--dump-dom", "--window-size=1200,2750", "--screenshot="+filepath.Join(t.ArtifactDir(), "report.png"))
	if !strings.Contains(dom, `<div id="filters">`) || !strings.Contains(dom, "<option>LLM09</option>") {
		t.Errorf("the filters were not set up:\n%s", dom)
	}
}

func TestASignOffPrintsOnOnePage(t *testing.T) {
	path := filepath.Join(t.ArtifactDir(), "sign-off.pdf")
	chromium(t, signOffAs(t, release(), "html"), "--no-pdf-header-footer", "--print-to-pdf="+path)
	printed, err := os.ReadFile(path)
	if pages := len(regexp.MustCompile(`/Type /Page\b`).FindAll(printed, -1)); err != nil || pages != 1 {
		t.Errorf("%d pages, %v", pages, err)
	}
}
