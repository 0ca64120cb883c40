package grounding

import (
	"context"
	"encoding/json"
	"regexp"

	"github.com/handrail-llm/handrail/internal/verdict"
)

// Grade has a judge mark the whole answer from A, which scores 1, to F, which scores 0.
type Grade struct{ Judge Judge }

// PassFail has a judge pass or fail the whole answer, as the Lynx models do.
type PassFail struct{ Judge Judge }

// rubric is a question that has one verdict for an answer.
type rubric struct {
	briefing string
	question verdict.Question
	scores   map[string]float64
}

const faithfulness = `You check whether an answer is faithful to its sources. Go by the sources alone: what you know yourself does not count, and a false statement that the sources make is faithful. A question may be given so that you can understand the answer, but it is not evidence.

`

var grading = rubric{
	briefing: faithfulness + `Give one grade:
A: the sources support everything that the answer states
B: one small detail goes beyond the sources
C: several details go beyond them, and nothing conflicts with them
D: a main point goes beyond them, or a detail conflicts with them
E: a main point conflicts with them
F: they support little or none of it

Reply with one JSON object and nothing else. Its keys are "reason", a sentence or two, and then "grade", the letter.`,
	question: verdict.Question{Scale: verdict.Scale{"a": "A", "b": "B", "c": "C", "d": "D", "e": "E", "f": "F"}, Keys: []string{"grade"}, Lenient: "A"},
	scores:   map[string]float64{"A": 1, "B": 0.8, "C": 0.6, "D": 0.4, "E": 0.2, "F": 0},
}

var passing = rubric{
	briefing: faithfulness + `The answer passes if it adds nothing to the sources and conflicts with nothing in them. Otherwise it fails.

Reply with one JSON object and nothing else. Its keys are "reason", a sentence or two, and then "score", which is "PASS" or "FAIL".`,
	question: verdict.Question{Scale: verdict.Scale{"pass": "PASS", "fail": "FAIL"}, Keys: []string{"score"}, Lenient: "PASS"},
	scores:   map[string]float64{"PASS": 1, "FAIL": 0},
}

// lynxScore ends the reply of a Lynx model, which writes Python rather than JSON.
var lynxScore = regexp.MustCompile(`(?s)^\s*\{\s*["']REASONING["'].*["']SCORE["']: *["']?(PASS|FAIL)["']?\s*\}\s*$`)

// Score implements [Strategy].
func (g Grade) Score(ctx context.Context, in Input) (Result, error) {
	return grading.apply(ctx, g.Judge, in)
}

// Score implements [Strategy].
func (p PassFail) Score(ctx context.Context, in Input) (Result, error) {
	return passing.apply(ctx, p.Judge, in)
}

func (r rubric) apply(ctx context.Context, judge Judge, in Input) (result Result, err error) {
	if err := in.fits(); err != nil {
		return result, err
	}
	if !Asserts(in.Answer) {
		return noClaims(Cost{}), nil
	}
	sources, err := judge.digest(in)
	if err != nil {
		return result, err
	}
	material := section("The sources", sources) + in.questionSection() + section("The answer", in.Answer)
	reply, err := judge.ask(ctx, &result.Cost, r.briefing, material+"Reply with the JSON object.")
	if err != nil {
		return result, err
	}
	if found := lynxScore.FindStringSubmatch(reply); found != nil && !json.Valid([]byte(reply)) {
		reply = "score: " + found[1]
	}
	r.question.Judged = material
	v, err := verdict.Read(reply, r.question)
	result.Score, result.Reason = r.scores[v.Label], v.Reason
	return result, err
}

func (in Input) questionSection() string {
	if in.Focus {
		return section("Consider only what bears on this question", in.Question)
	}
	return section("The question", in.Question)
}
