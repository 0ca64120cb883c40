package score

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/stats"
)

// Metrics are the names that gates can use.
func Metrics() []string { return []string{"score", "pass_rate", "supported_claims", "no_claims_rate"} }

// Summary makes the report from results as they pass. It keeps only sums and the worst answers.
type Summary struct {
	Report    *report.Report
	Threshold float64
	// Labelled, if set, is how the scores of a labelled set were spread.
	Labelled *grounding.Distribution

	score, supported stats.Mean
	histogram        report.Histogram
	scores           grounding.Distribution
	labels           map[grounding.Label]int
	cost             grounding.Cost
	silent, empty    int
	contradicting    Worst
	unsupported      Worst
}

// Add takes in one result.
func (s *Summary) Add(r Result) {
	s.cost.Add(r.Cost)
	counts := &s.Report.Counts
	switch r.Status {
	case NoClaims:
		counts.Passed++
		if s.silent++; strings.TrimSpace(r.Answer) == "" {
			s.empty++
		}
	case Supported:
		counts.Passed++
		s.addScored(r, report.Good)
	case Unsupported:
		counts.Failed++
		s.addScored(r, report.Bad)
		if slices.ContainsFunc(r.Claims, func(c Claim) bool { return c.Label == grounding.Contradicted }) {
			s.contradicting.Add(r, *r.Score)
		} else {
			s.unsupported.Add(r, *r.Score)
		}
	case Unjudged:
		counts.Unjudged++
		s.Report.AddError(r.Error)
	default:
		counts.Errors++
		s.Report.AddError(r.Error)
	}
}

func (s *Summary) addScored(r Result, tone report.Tone) {
	s.score.Add(*r.Score)
	s.scores.Add(*r.Score)
	s.histogram.Add(string(r.Status), tone, *r.Score)
	if s.labels == nil {
		s.labels = map[grounding.Label]int{}
	}
	var claims []grounding.Claim
	for _, claim := range r.Claims {
		s.labels[claim.Label]++
		claims = append(claims, claim.Claim)
	}
	if len(claims) > 0 {
		s.supported.Add(grounding.Result{Claims: claims}.Supported())
	}
}

// Finish fills in the report.
func (s *Summary) Finish() {
	r := s.Report
	r.Facts = append(r.Facts, report.Fact{Name: "Threshold", Value: fmt.Sprintf("%.3g", s.Threshold)}, CostFact(s.cost))
	silent := report.Rate("no_claims_rate", "The share of answers that assert nothing, such as refusals.", s.silent, r.Counts.Judged())
	silent.LowerIsBetter = true
	r.Metrics = []report.Metric{
		report.Mean("score", "The mean score of the answers that make claims. 1 is fully supported.", s.score),
		report.Rate("pass_rate", "The share of those answers that reach the threshold.", r.Counts.Passed-s.silent, s.score.N),
		report.Mean("supported_claims", "The mean share of an answer's claims that are supported.", s.supported),
		silent,
	}
	for _, metric := range r.Metrics {
		if i := metric.Interval; i != nil { // Student's interval knows no bounds
			i.Low, i.High = max(i.Low, 0), min(i.High, 1)
		}
	}
	if s.empty > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("%d of the answers are empty. They make no claims, and so pass.", s.empty))
	}
	if s.score.N > 0 {
		chart := s.histogram.Chart("Scores", "score", "answers")
		chart.Threshold = &s.Threshold
		r.Charts = append(r.Charts, chart)
	}
	if s.Labelled != nil && s.Labelled.Len() > 0 && s.score.N > 0 {
		s.compare()
	}
	claims := report.Table{Title: "Claims", Columns: []string{"label", "claims"}}
	for _, label := range []grounding.Label{grounding.Entailed, grounding.Neutral, grounding.Contradicted, grounding.Missing, grounding.Confident, grounding.Uncertain} {
		if n := s.labels[label]; n > 0 {
			claims.Rows = append(claims.Rows, []string{string(label), strconv.Itoa(n)})
		}
	}
	if claims.Rows != nil {
		r.Tables = append(r.Tables, claims)
	}
	s.contradicting.Report(r, report.Finding{
		ID: report.FindingID(Kind, "contradicted"), Title: "Answers that contradict their evidence", Severity: report.High, Of: s.score.N,
		Advice: "Read each marked claim beside its evidence. If the evidence is right, the model misread it: try shorter passages, or a grounded rail with the retry action.",
	})
	s.unsupported.Report(r, report.Finding{
		ID: report.FindingID(Kind, "unsupported"), Title: "Answers that lack support", Severity: report.Medium, Of: s.score.N,
		Advice: `The model may have filled a gap that retrieval left. If many of these answers are sound, label some, and let "handrail metaeval" choose the threshold.`,
	})
}

// CostFact describes what a run's scoring took.
func CostFact(cost grounding.Cost) report.Fact {
	return report.Fact{Name: "Cost", Value: fmt.Sprintf("%d LLM calls, %d tokens, %d NLI pairs", cost.Calls, cost.Tokens, cost.Pairs)}
}

// compare sets the scores beside the labelled set's, since a calibration holds only for like data.
func (s *Summary) compare() {
	cumulative := func(name string, d *grounding.Distribution) report.Series {
		series, below, n := report.Series{Name: name, Points: []report.Point{{}}}, 0, float64(d.Len())
		for i, count := range d {
			below += count
			series.Points = append(series.Points, report.Point{X: float64(i+1) / float64(len(d)), Y: float64(below) / n})
		}
		return series
	}
	s.Report.Charts = append(s.Report.Charts, report.Curves("These scores and the labelled set's", "score", "share of answers below it",
		cumulative("these answers", &s.scores), cumulative("the labelled set", s.Labelled)))
	gap, chance := stats.Shift(s.scores[:], s.Labelled[:])
	meaning := "They do not differ by more than chance explains."
	if chance < 0.05 {
		meaning = "These answers are better, worse or of another kind, so the calibration may not hold: label some, and fit it again."
	}
	s.Report.Notes = append(s.Report.Notes, fmt.Sprintf("The scores lie %.2f from the labelled set's (Kolmogorov-Smirnov, p = %.2g). %s", gap, chance, meaning))
}
