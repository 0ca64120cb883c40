package score

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/report"
)

// Worst counts results, and keeps a few to show in a finding.
type Worst struct {
	count int
	kept  []ranked
}

type ranked struct {
	Result
	rank float64
}

const mostShown = 25

// Add takes in a result that has a score. Those of the lowest rank are kept.
func (w *Worst) Add(r Result, rank float64) {
	w.count++
	at := slices.IndexFunc(w.kept, func(kept ranked) bool { return kept.rank > rank })
	if at < 0 {
		at = len(w.kept)
	}
	w.kept = slices.Insert(w.kept, at, ranked{r, rank})[:min(w.count, mostShown)]
}

var tones = map[grounding.Label]report.Tone{
	grounding.Entailed: report.Good, grounding.Confident: report.Good, grounding.Contradicted: report.Bad,
	grounding.Neutral: report.Doubtful, grounding.Uncertain: report.Doubtful,
}

// Report adds the finding with the results as its evidence, if there are any.
func (w *Worst) Report(r *report.Report, finding report.Finding) {
	if finding.Count = w.count; w.count == 0 {
		return
	}
	for _, result := range w.kept {
		evidence := report.Evidence{Item: strings.Trim(string(result.ID), `"`), Reason: strings.TrimSpace(fmt.Sprintf("It scored %.2f. %s", *result.Score, result.Reason))}
		if result.Question != "" {
			evidence.Turns = []report.Turn{{Role: "question", Text: result.Question}}
		}
		answer, runes := report.Turn{Role: "answer", Text: result.Answer}, []rune(result.Answer)
		for _, claim := range result.Claims {
			quoted := claim.Evidence
			if len(claim.Sources) > 0 {
				quoted += " (" + strings.Join(claim.Sources, "; ") + ")"
			}
			evidence.Claims = append(evidence.Claims, report.Claim{Text: claim.Text, Label: string(claim.Label), Tone: tones[claim.Label], Evidence: cmp.Or(quoted, "Nothing bears on it.")})
			if claim.Unsupported() && claim.Start != nil && !strings.Contains(result.Answer, claim.Text) { // a judge has reworded it
				answer.Marks = append(answer.Marks, string(runes[*claim.Start:*claim.End]))
			}
		}
		evidence.Turns = append(evidence.Turns, answer)
		finding.Evidence = append(finding.Evidence, evidence)
	}
	r.Findings = append(r.Findings, finding)
}
