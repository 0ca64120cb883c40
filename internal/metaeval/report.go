package metaeval

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/score"
)

// metrics are the figures of the first scorer that gates can use.
var metrics = []struct {
	name, description string
	lowerIsBetter     bool
	of                func(Figures) Estimate
}{
	{"spearman", "Rank correlation with the labels", false, func(f Figures) Estimate { return f.Spearman }},
	{"auc", "The chance that a bad row scores worse than a sound one", false, func(f Figures) Estimate { return f.AUC }},
	{"average_precision", "The area under the precision-recall curve", false, func(f Figures) Estimate { return f.AveragePrecision }},
	{"mae", "Mean distance from the labels", true, func(f Figures) Estimate { return f.MAE }},
	{"accuracy", "The share of verdicts that are right", false, func(f Figures) Estimate { return f.Accuracy }},
	{"recall", "The share of bad rows that are flagged", false, func(f Figures) Estimate { return f.Recall }},
	{"false_alarm_rate", "The share of sound rows that are flagged", true, func(f Figures) Estimate { return f.FalseAlarmRate }},
}

// Metrics are the names that gates can use.
func Metrics() (names []string) {
	for _, metric := range metrics {
		names = append(names, metric.name)
	}
	return names
}

// Finish fills in the report, and returns the figures of each scorer on each set.
func (s *Study) Finish() (all []Figures) {
	r := s.Report
	var bySet [][]Figures
	var cost grounding.Cost
	for _, p := range s.panels {
		if len(p.gold) == 0 {
			r.Untested = append(r.Untested, report.Untested{Name: p.Name, Reason: "none of its rows was scored"})
			continue
		}
		p.ungroupIfFew()
		p.addBaselines()
		var figures []Figures
		for i, c := range p.columns {
			if figures = append(figures, p.measure(c, s.FalseAlarms)); i < len(s.Scorers) {
				cost.Add(c.cost)
			}
		}
		r.Tables, r.Charts = append(r.Tables, p.tables(figures)...), append(r.Charts, p.charts(figures)...)
		r.Notes = append(r.Notes, p.advice(figures)...)
		bySet, all = append(bySet, figures), append(all, figures...)
	}
	if len(bySet) > 1 {
		r.Tables = append(r.Tables, meanTable(bySet))
	}
	r.Facts = append(r.Facts, score.CostFact(cost), report.Fact{Name: "Passed and failed", Value: "verdicts that agree and disagree with their labels"})
	s.addMetrics(bySet)
	for i, scorer := range s.Scorers[:len(s.flagged)] {
		judged := 0
		for _, figures := range bySet {
			judged += figures[i].N
		}
		for _, mistakes := range []struct {
			worst score.Worst
			title string
		}{{s.flagged[i], "Sound rows that %s flags"}, {s.passed[i], "Bad rows that %s passes"}} {
			title := fmt.Sprintf(mistakes.title, scorer.Name)
			mistakes.worst.Report(r, report.Finding{ID: report.FindingID(Kind, title), Title: title, Severity: report.Info, Of: judged})
		}
	}
	return all
}

// mean is a figure's mean over independent sets.
func mean(estimates []Estimate) Estimate {
	if len(estimates) == 1 {
		return estimates[0]
	}
	var whole Estimate
	for _, e := range estimates {
		whole.Value += e.Value / Number(len(estimates))
		whole.stdErr = math.Hypot(whole.stdErr, e.stdErr/float64(len(estimates)))
	}
	whole.Low, whole.High = whole.Value-Number(1.96*whole.stdErr), whole.Value+Number(1.96*whole.stdErr)
	return whole
}

// across gathers a scorer's figure from each set that has the scorer.
func across(bySet [][]Figures, scorer string, of func(Figures) Estimate) (estimates []Estimate, rows int) {
	for _, figures := range bySet {
		if at := slices.IndexFunc(figures, func(f Figures) bool { return f.Scorer == scorer }); at >= 0 {
			estimates, rows = append(estimates, of(figures[at])), rows+figures[at].N
		}
	}
	return estimates, rows
}

func (s *Study) addMetrics(bySet [][]Figures) {
	name := s.Scorers[0].Name
	for _, m := range metrics {
		estimates, rows := across(bySet, name, m.of)
		metric := report.Metric{Name: m.name, Description: fmt.Sprintf("%s, for %s, as a mean over the sets.", m.description, name), LowerIsBetter: m.lowerIsBetter}
		if e := mean(estimates); e.Value.defined() {
			if metric.Value, metric.N = float64(e.Value), rows; e.Low.defined() {
				metric.Interval, metric.StdErr = &report.Interval{Low: float64(e.Low), High: float64(e.High)}, e.stdErr
			}
		}
		s.Report.Metrics = append(s.Report.Metrics, metric)
	}
}

func meanTable(bySet [][]Figures) report.Table {
	table := report.Table{Title: "Means over the sets", Columns: []string{"scorer", "Spearman", "AUC", "avg. precision", "MAE"}}
	for _, f := range bySet[0] {
		row := []string{f.Scorer}
		for _, m := range metrics[:4] {
			estimates, _ := across(bySet, f.Scorer, m.of)
			row = append(row, mean(estimates).String())
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (n Number) String() string {
	if !n.defined() {
		return "-"
	}
	return strconv.FormatFloat(float64(n), 'f', 3, 64)
}

func (e Estimate) String() string {
	if !e.Low.defined() {
		return e.Value.String()
	}
	return fmt.Sprintf("%s (%.2f to %.2f)", e.Value, e.Low, e.High)
}

func (p *panel) tables(figures []Figures) []report.Table {
	agreement := report.Table{
		Title: p.Name + ": agreement with the labels", Description: "The intervals are at 95%, from resampling documents. Time is the wait for one row, which grows with --concurrency.",
		Columns: []string{"scorer", "rows", "Spearman", "AUC", "avg. precision", "MAE", "calls", "tokens", "s/row"},
	}
	wanted := figures[0].Picked.Wanted
	verdicts := report.Table{
		Title:       p.Name + ": thresholds",
		Description: "On the left, the threshold in use. On the right, the one for the wanted rate of false alarms, with its rates on rows that it was not picked from.",
		Columns:     []string{"scorer", "threshold", "accuracy", "recall", "false alarms", fmt.Sprintf("threshold for %.3g%%", 100*wanted), "its recall", "its false alarms"},
	}
	for _, f := range figures {
		agreement.Rows = append(agreement.Rows, []string{
			f.Scorer, strconv.Itoa(f.N), f.Spearman.String(), f.AUC.String(), f.AveragePrecision.Value.String(), f.MAE.Value.String(),
			strconv.Itoa(f.Calls), strconv.Itoa(f.Tokens), Number(f.Seconds / float64(f.N+f.Unjudged)).String(),
		})
		verdicts.Rows = append(verdicts.Rows, []string{
			f.Scorer, f.Threshold.String(), f.Accuracy.String(), f.Recall.Value.String(), f.FalseAlarmRate.Value.String(),
			f.Picked.Threshold.String(), f.Picked.Recall.String(), f.Picked.FalseAlarmRate.String(),
		})
	}
	return []report.Table{agreement, verdicts}
}

func (p *panel) charts(figures []Figures) (charts []report.Chart) {
	var roc, precision, reliability []report.Series
	for _, f := range figures {
		if !f.AUC.Value.defined() || !f.Spearman.Value.defined() {
			continue
		}
		curves := [3]report.Series{{Name: f.Scorer}, {Name: f.Scorer}, {Name: f.Scorer}}
		for c := range f.sample.risk.Sweep(f.sample.bad, nil) {
			if curves[0].Points = append(curves[0].Points, report.Point{X: c.FalseAlarmRate(), Y: c.Recall()}); c.Hits > 0 {
				curves[1].Points = append(curves[1].Points, report.Point{X: c.Recall(), Y: c.Precision()})
			}
		}
		bins, _ := f.sample.reliability()
		for _, bin := range bins {
			curves[2].Points = append(curves[2].Points, report.Point{X: bin.Predicted, Y: bin.Observed, Label: fmt.Sprintf("%d rows", bin.N)})
		}
		if roc, precision = append(roc, curves[0]), append(precision, curves[1]); !f.Baseline {
			reliability = append(reliability, curves[2])
		}
	}
	scale := "score"
	if p.columns[0].IsCheck {
		scale = "1 - score"
	}
	for i, chart := range []report.Chart{
		report.Curves(p.Name+": ROC", "false alarms", "recall", roc...),
		report.Curves(p.Name+": precision and recall", "recall", "precision", precision...),
		report.Curves(p.Name+": reliability", scale, "share that is sound", reliability...),
	} {
		if chart.Diagonal = i != 1; len(chart.Series) > 0 {
			charts = append(charts, chart)
		}
	}
	if first := figures[0]; first.N > 0 {
		var histogram report.Histogram
		for row, value := range first.sample.scores {
			if first.sample.bad[row] {
				histogram.Add("bad", report.Bad, value)
			} else {
				histogram.Add("sound", report.Good, value)
			}
		}
		chart := histogram.Chart(p.Name+": "+first.Scorer+" by label", scale, "rows")
		if first.Threshold.defined() {
			chart.Threshold = new(float64(first.Threshold))
		}
		charts = append(charts, chart)
	}
	return charts
}

// advice says which figure suits the set's labels, and what that figure shows.
func (p *panel) advice(figures []Figures) (notes []string) {
	note := func(format string, args ...any) { notes = append(notes, p.Name+": "+fmt.Sprintf(format, args...)) }
	whole := figures[len(figures)-1] // a baseline, which has every row
	note("%d of %d rows are bad. Labels: %s.", whole.Bad, whole.N, p.Gold)
	if p.ungrouped {
		note("its rows are about fewer than %d documents, so single rows are resampled and held out, and the figures may not hold for other documents.", folds)
	}
	const rare = 0.2
	switch share := float64(whole.Bad) / float64(whole.N); {
	case !whole.SpearmanCeiling.defined() || whole.SpearmanCeiling == 0:
		note("every row has the same label, so nothing can be ranked. Only the rate of flags means anything.")
		return notes
	case p.graded():
		note("the labels are graded, so go by Spearman; their ties hold a scorer that has none to %s. MAE counts only if it is under the constant's %s.",
			whole.SpearmanCeiling, whole.MAE.Value)
	case share < rare:
		note("the labels are binary and bad rows are rare, so go by AUC and average precision. Passing everything has an accuracy of %.2f.", 1-share)
	default:
		note("the labels are binary, so go by AUC; their ties hold Spearman to %s for a scorer that has none.", whole.SpearmanCeiling)
	}
	if whole.Bad == whole.N {
		note("no label is high enough to be sound; lower --sound.")
	}
	for _, f := range figures {
		switch {
		case f.Baseline:
			continue
		case f.AUC.High < 0.5:
			note("%s does worse than chance. If the labels mean the reverse, name the bad ones with --bad.", f.Scorer)
		case f.Lead.Low > 0:
			note("%s beats %s by %s.", f.Scorer, f.Over, f.Lead)
		case f.Lead.Value.defined():
			note("%s is not shown to beat %s: its lead is %s.", f.Scorer, f.Over, f.Lead)
		}
		if f.Unjudged > 0 {
			note("%s has no verdict on %d of the rows, which its figures leave out.", f.Scorer, f.Unjudged)
		}
	}
	if sound := float64(whole.N - whole.Bad); whole.Picked.Wanted > 0 && sound*whole.Picked.Wanted < 5 {
		note("%.0f sound rows are too few to pick a threshold for %.3g%% false alarms with any confidence.", sound, 100*whole.Picked.Wanted)
	}
	usesLocal := slices.ContainsFunc(p.columns, func(c *column) bool { return c.Member.Strategy == "local" })
	if usesLocal && (p.Layout == "QAGS" || p.Layout == "RAGTruth") {
		note("local's built-in weights were fitted on a sample of %s, so these rows may not be new to it.", p.Layout)
	}
	return notes
}
