//go:build integration && unix

package workertest

import (
	"fmt"
	"strings"
	"testing"
)

// Scans are compared in TestADeadWorkerAndACrashedDatabaseChangeNoReport.
func TestEachKindOfRunReportsAsItDoesAlone(t *testing.T) {
	const rows = 60
	for name, command := range map[string]func(s *site) []string{
		"score": func(s *site) []string {
			return []string{"score", "rows.jsonl", "--strategy", "passfail", "--judge", "openai.OpenAICompatible:judge", "--judge-options", s.options()}
		},
		"metaeval of a strategy": func(*site) []string { return []string{"metaeval", "rows.jsonl", "--strategy", "overlap"} },
		"metaeval of rails":      func(*site) []string { return []string{"metaeval", "rows.jsonl", "--config", "rails"} },
		"replay":                 func(*site) []string { return []string{"replay", "--input", "rows.jsonl", "--config", "rails"} },
		"rag": func(s *site) []string {
			return []string{"rag", "eval", "rows.jsonl", "-t", "openai.OpenAICompatible", "-n", "app", "--generator_options", s.options(),
				"--judge", "openai.OpenAICompatible:judge", "--judge-options", s.options(), "--embedding-model", s.dir + "/none"}
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.reply = func(request string) string {
				wrong := strings.Contains(request, "enguins")
				switch {
				case !strings.Contains(request, `"model":"judge"`):
					return map[bool]string{false: "On Monday.", true: "Penguins know."}[strings.Contains(request, "7 leave")]
				case name == "rag":
					return fmt.Sprintf(`{"reason": "It is so.", "verdict": %q}`, map[bool]string{false: "correct", true: "incorrect"}[wrong])
				}
				return fmt.Sprintf(`{"reason": "It is so.", "verdict": %q}`, map[bool]string{false: "pass", true: "fail"}[wrong])
			}
			var table strings.Builder
			for i := range rows {
				fact := fmt.Sprintf("Order %d left on Monday.", i)
				answer, label := fact, 1
				if i%5 == 0 {
					answer, label = "Penguins deliver by moonlight.", 0
				}
				fmt.Fprintf(&table, `{"id": %d, "question": "When did order %[1]d leave?", "text": %q, "answer": %[2]q, "context": %q, "reference_answer": %[3]q, "label": %d}`+"\n", i, answer, fact, label)
			}
			s.write("rows.jsonl", table.String())
			s.write("rails/config.yml", "rails: {input: [{check: pattern, words: [penguins]}]}")
			s.workers(2)
			s.wantExit(s.start(append(command(s), "--fail-on", "never", "--out", "local-run")...), 0, "")
			s.wantExit(s.start(append(command(s), "--fail-on", "never", "--out", "spread-run", "--distributed")...), 0, "")
			s.wantEachOnce("spread-run", rows)
			s.wantSameReports("spread-run", "local-run")
		})
	}
}
