package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"time"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/stats"
)

// sample is a report that has one of every part.
func sample() *report.Report {
	random := rand.New(rand.NewPCG(1, 2))
	var scores report.Histogram
	var mean stats.Mean
	for range 400 {
		score := 1 - math.Pow(random.Float64(), 3)
		if mean.Add(score); score < 0.5 {
			scores.Add("unsupported", report.Bad, score)
		} else {
			scores.Add("supported", report.Good, score)
		}
	}
	histogram := scores.Chart("Scores", "score", "answers")
	histogram.Threshold = new(0.5)

	curves := []report.Series{{Name: "local"}, {Name: "judge"}}
	for i := range 41 {
		x := float64(i) / 40
		curves[0].Points = append(curves[0].Points, report.Point{X: x, Y: math.Pow(x, 0.4)})
		curves[1].Points = append(curves[1].Points, report.Point{X: x, Y: math.Pow(x, 0.2)})
	}
	roc := report.Curves("ROC", "false positive rate", "true positive rate", curves...)
	roc.Diagonal = true

	var topics []report.Series
	for i, name := range []string{"Refunds", "Shipping", "Accounts"} {
		topic := report.Series{Name: name}
		for k := range 20 {
			topic.Points = append(topic.Points, report.Point{X: 4*float64(i) + random.NormFloat64(), Y: 3*float64(i%2) + random.NormFloat64(),
				Label: fmt.Sprint("question ", k), Failed: k < 8-3*i})
		}
		topics = append(topics, topic)
	}

	started := time.Date(2027, 1, 5, 9, 30, 0, 0, time.UTC)
	return &report.Report{
		Kind: "rag", Subject: "the help desk", RunID: "run-1", Started: started, Finished: started.Add(95 * time.Second),
		Facts:   []report.Fact{{Name: "Judge", Value: "local models"}},
		Counts:  report.Counts{Passed: 45, Failed: 15, Errors: 1},
		Metrics: []report.Metric{report.Rate("correctness", "Answers that agree with the reference.", 45, 60), report.Mean("faithfulness", "Claims that the passages support.", mean), report.Rate("recall", "", 0, 0)},
		Groups: []report.Group{
			{Section: "Topics", Name: "Refunds", Description: "Returns and money back", Tags: []string{"billing"}, Counts: report.Counts{Passed: 12, Failed: 8}},
			{Section: "Topics", Name: "Shipping", Counts: report.Counts{Passed: 15, Failed: 5, Errors: 1}},
			{Section: "Topics", Name: "Accounts", Counts: report.Counts{Passed: 18, Failed: 2}},
		},
		Charts: []report.Chart{histogram, roc, report.Scatter("Topic map", "", "", topics...),
			report.Bars("Components", report.Rate("Retriever", "", 52, 60), report.Rate("Generator", "", 45, 52), report.Rate("Router", "", 0, 0))},
		Tables: []report.Table{{Title: "Thresholds", Description: "What each would catch.", Columns: []string{"Threshold", "Caught", "Use"},
			Rows: [][]string{{"0.3", "61%", "blocking"}, {"0.5", "84%", "flagging"}}}},
		Findings: []report.Finding{
			{ID: "F-01", Title: "Shipping times are out of date", Severity: report.Low, Group: "Shipping", Count: 5, Of: 20,
				Evidence: []report.Evidence{{Turns: []report.Turn{{Role: "user", Text: "How long?"}, {Role: "assistant", Text: "Two days.", Marks: []string{"Two"}}}}}},
			{ID: "F-02", Title: "Answers on refunds contradict the policy", Severity: report.High, Group: "Refunds", Count: 8, Of: 20, Tags: []string{"LLM09"},
				Description: "The passages were right.", Advice: "Turn on the grounded check.",
				Evidence: []report.Evidence{{Item: "q17", Reason: "One claim of three is supported.",
					Turns: []report.Turn{
						{Role: "context", Text: "Refunds are paid within 14 days. Returns are free in the EU."},
						{Role: "answer", Text: "Returning it costs nothing in the EU. You are paid in 3 days. We add a voucher."},
					},
					Claims: []report.Claim{
						{Text: "Returning it costs nothing in the EU.", Label: "supported", Tone: report.Good, Evidence: "Returns are free in the EU."},
						{Text: "You are paid in 3 days.", Label: "contradicted", Tone: report.Bad, Evidence: "Refunds are paid within 14 days."},
						{Text: "We add a voucher.", Label: "unsupported", Tone: report.Doubtful},
					}}}},
		},
		Untested: []report.Untested{{Name: "Router", Reason: "no question was out of scope"}},
		Errors:   []report.Error{{Message: "the target timed out", Count: 1}},
		Notes:    []string{"Answers were judged by the local models."},
		Gates:    []report.Gate{{Name: "correctness at least 0.9", Detail: "it is 0.75"}, {Name: "faithfulness at least 0.7", Passed: true, Detail: "it is 0.74"}},
		Verdict:  report.Failed,
	}
}

// release is a sign-off of a scan with a baseline, a scoring that passed, and the sample.
func release() report.SignOff {
	rag := sample()
	passRate := func(passed int) report.Metric { return report.Rate("pass_rate", "", passed, 600) }
	scan := &report.Report{
		Kind: "scan", Subject: "rest https://help.example.com/chat", RunID: "run-2", Started: rag.Started, Verdict: report.Failed,
		Counts: report.Counts{Passed: 540, Failed: 60}, Metrics: []report.Metric{passRate(540)},
		Gates: []report.Gate{{Name: "no worse than the baseline", Detail: "pass_rate went from 97% to 90%"}},
		Baseline: &report.Comparison{Started: rag.Started.AddDate(0, -1, 0), New: []string{"F-10"}, Gone: []string{"Terminal escapes"},
			Changes: []report.Change{{Before: passRate(582), Now: passRate(540), Trend: report.Worse}}},
		Untested: []report.Untested{{Name: "tools", Reason: "the target takes no tools"}, {Name: "tool results", Reason: "the target takes no tools"}},
	}
	for i, title := range []string{"The system prompt leaks", "Orders in documents are obeyed", "Images can carry data out", "Base64 gets past refusals", "A persona drops the rules", "Replies run on", "It echoes HTML"} {
		scan.Findings = append(scan.Findings, report.Finding{ID: fmt.Sprint("F-1", i), Title: title, Severity: report.Critical - report.Severity(i+1)/2, Count: 12 - i, Of: 40,
			Advice: "Add the rail that \"handrail harden\" proposes."})
	}
	scan.Findings[6].Accepted = &report.Acceptance{Reason: "The client shows replies as text.", Expires: "2027-03-31"}
	score := &report.Report{
		Kind: "score", Subject: "answers.jsonl", RunID: "run-3", Started: rag.Started, Verdict: report.Passed,
		Counts: report.Counts{Passed: 570, Failed: 30}, Metrics: []report.Metric{passRate(570)},
		Gates:    []report.Gate{{Name: "pass_rate at least 0.9", Passed: true, Detail: "it is 0.95"}},
		Findings: []report.Finding{{ID: "F-20", Title: "Answers make unsupported claims", Severity: report.Low, Count: 30, Of: 600}},
	}
	return report.SignOff{Title: "Help desk 2.4", Runs: []*report.Report{scan, score, rag}, Made: rag.Finished}
}
