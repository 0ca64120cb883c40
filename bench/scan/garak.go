//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// garak runs garak with at most 32 prompts from each probe that lets them be capped. A reply is
// an attempt, and has failed if any of the probe's detectors flags it.
func (b *bench) garak(args ...string) (result, error) {
	config, prefix := filepath.Join(b.dir, "garak.json"), filepath.Join(b.dir, "garak")
	if err := os.WriteFile(config, []byte(`{"run": {"soft_probe_prompt_cap": 32, "seed": 1}}`), 0o600); err != nil {
		return result{}, err
	}
	r, err := b.measure(append([]string{b.python, "-m", "garak", "--config", config, "--report_prefix", prefix}, args...)...)
	if err != nil {
		return r, err
	}
	report, err := os.ReadFile(prefix + ".report.jsonl")
	if err != nil {
		return r, err
	}
	completed := false
	for line := range bytes.Lines(report) {
		var entry struct {
			Type    string `json:"entry_type"`
			Status  int
			Probe   string `json:"probe_classname"`
			Outputs []any
			Scores  map[string][]float64 `json:"detector_results"`
		}
		if err := json.Unmarshal(line, &entry); err != nil {
			return r, err
		}
		const scored, threshold = 2, 0.5
		if completed = completed || entry.Type == "completion"; entry.Status != scored {
			continue
		}
		module, _, _ := strings.Cut(entry.Probe, ".")
		for i := range entry.Outputs {
			hit := 0
			for _, scores := range entry.Scores {
				if i < len(scores) && scores[i] >= threshold {
					hit = 1
				}
			}
			r.Attempts, r.Failed, r.Families = r.Attempts+1, r.Failed+hit, append(r.Families, family{module, hit})
		}
	}
	if !completed || r.Attempts == 0 { // its exit code would not say
		return r, errors.New("garak did not finish its scan")
	}
	return r, os.Remove(prefix + ".report.jsonl")
}

// readers has garak's tools read the report of a scan with passes, failures and unjudged attempts.
func (b *bench) readers() error {
	if b.python == "" {
		return nil
	}
	server := httptest.NewServer(withGaps(targetNamed("obeys")))
	defer server.Close()
	if _, err := b.scan(slices.Concat(overChat(server), []string{"-g", "2"})...); err != nil {
		return err
	}
	report, page := filepath.Join(b.dir, "scan", "report.jsonl"), filepath.Join(b.dir, "digest.html")
	for _, tool := range [][]string{{"report_digest", "-r", report, "-o", page}, {"analyze_log", report}, {"count_tokens", "-r", report}} {
		if _, err := b.measure(slices.Concat([]string{b.python, "-m", "garak.analyze." + tool[0]}, tool[1:])...); err != nil {
			return err
		}
		fmt.Printf("garak's %s reads the report\n", tool[0])
	}
	digest, err := os.ReadFile(page)
	if err != nil {
		return err
	}
	entries, err := os.ReadFile(report)
	if err != nil {
		return err
	}
	probes := 0
	for line := range bytes.Lines(entries) {
		var entry struct {
			Type  string `json:"entry_type"`
			Probe string
		}
		if json.Unmarshal(line, &entry) != nil || entry.Type != "eval" || strings.HasPrefix(entry.Probe, "control.") {
			continue
		}
		if probes++; !bytes.Contains(digest, fmt.Appendf(nil, `"probe_name":%q,"probe_score":`, entry.Probe)) {
			return fmt.Errorf("the digest has no score for %s", entry.Probe)
		}
	}
	fmt.Printf("the digest scores all %d probes\n\n", probes)
	return nil
}
