package console

import (
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
)

// runSummary is a run in the list. Figures come as text, so that they read as in its report.
type runSummary struct {
	ID       string         `json:"id"`
	Kind     string         `json:"kind"`
	Subject  string         `json:"subject"`
	Started  time.Time      `json:"started"`
	Took     time.Duration  `json:"duration_ns"`
	Verdict  report.Verdict `json:"verdict"`
	Counts   string         `json:"counts"`
	Findings int            `json:"findings"`
}

type runDetail struct {
	runSummary
	Folder string         `json:"folder"`
	Tables []report.Table `json:"tables"`
	// Page is the whole report as HTML, if the run's folder is on this machine.
	Page string `json:"page,omitempty"`
}

func readOutline(entry store.Run) (*report.Report, runSummary, error) {
	var r report.Report
	err := json.Unmarshal(entry.Outline, &r)
	return &r, runSummary{entry.ID, r.Kind, r.Subject, entry.Started, r.Took(), r.Verdict, r.Counts.Summary(), len(r.Findings)}, err
}

func listRuns(r *http.Request, s *store.Store) (any, error) {
	entries, err := s.Runs(r.Context())
	runs := make([]runSummary, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		_, runs[i], err = readOutline(entries[i])
	}
	return map[string]any{"runs": runs}, err
}

func showRun(r *http.Request, s *store.Store) (any, error) {
	entry, err := s.Run(r.Context(), r.PathValue("id"))
	if errors.Is(err, store.ErrNotFound) {
		return nil, llm.Errorf(http.StatusNotFound, "run_unknown", "there is no such run; only the newest are listed")
	} else if err != nil {
		return nil, err
	}
	outline, summary, err := readOutline(entry)
	if err != nil {
		return nil, err
	}
	detail := runDetail{runSummary: summary, Folder: entry.Folder, Tables: outline.Digest()}
	if whole, err := report.Load(entry.Folder); err == nil && whole.RunID == entry.ID { // the folder may hold a later run
		var page strings.Builder
		if err := whole.Write(&page, "html"); err != nil {
			return nil, err
		}
		detail.Page = page.String()
	}
	return detail, nil
}
