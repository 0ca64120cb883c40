package ragtest

import (
	"bytes"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
)

// describeFailures adds the findings, and returns the test set with each answer and its verdict.
func describeFailures(folder *run.Folder, into *report.Report, d diagnosis) []byte {
	var answers bytes.Buffer
	found, next := newFindings(d), 0
	for record := range run.Results[Result](folder) { // each has been read before
		var blame component
		if r := &record.Result; r.Correct != nil {
			o := &d.outcomes[next]
			if next, blame = next+1, o.blame; !o.correct {
				found.add(o, r)
			}
		}
		answers.Write(append(jsondoc.Encode(graded(record, blame)), '\n'))
	}
	into.Findings = found.list
	return answers.Bytes()
}

// graded returns a question with its answer and its verdict, or with the reason why it has none.
func graded(record run.Record[Result], blame component) Question {
	r, q := &record.Result, record.Result.Question
	own := Metadata{"correctness_reason": r.Reason, "cause": string(blame), "error": record.Error, "measures": ""}
	if q.Correct = r.Correct; r.Correct != nil || r.Answer.Text != "" {
		q.AgentAnswer = &r.Answer.Text
	}
	if len(r.Measures) > 0 {
		own["measures"] = r.Measures
	}
	if q.Metadata == nil {
		q.Metadata = Metadata{}
	}
	for key, value := range own { // a test set that was graded before has old ones
		if q.Metadata[key] = value; value == "" {
			delete(q.Metadata, key)
		}
	}
	return q
}
