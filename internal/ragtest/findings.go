package ragtest

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/report"
)

var aboutComponents = map[component]struct{ name, score, needs, title, description, advice string }{
	knowledgeBase: {
		name:        "Knowledge base",
		score:       "The share of questions whose topic and document the application has.",
		needs:       "it takes two topics or documents to compare, and a retriever that works",
		title:       "The knowledge base seems to lack %s",
		description: "Next to no question about this finds its passage, while search works for the rest.",
		advice:      "Check that these documents were loaded, that their text could be read, and that no filter hides them.",
	},
	retriever: {
		name:        "Retriever",
		score:       "The share of plain questions for which the passages held the answer.",
		needs:       "there was no simple, complex or situational question",
		title:       "The retriever does not find the passage that holds the answer",
		description: "These answers are wrong, and the passages that they were written from lack the right one.",
		advice:      "Check that queries and documents use one embedding model. Then try hybrid search, a reranker, more passages, or another chunk size.",
	},
	rewriter: {
		name:        "Rewriter",
		score:       "The share of conversational, double and distracting questions for which the passages held the answer.",
		needs:       "it takes conversational, double or distracting questions, and a retriever that works",
		title:       "Questions that need rewriting do not find their passages",
		description: "Plain questions find their passages, but these lean on the conversation, ask two things, or carry an aside.",
		advice:      "Have a model turn the conversation into one or more plain queries before the search.",
	},
	generator: {
		name:        "Generator",
		score:       "The share of answers that were right when the passages held the answer.",
		needs:       "no question's passages held its answer",
		title:       "The generator answers wrongly from the right passages",
		description: "The passages held the answer, and the model did not give it.",
		advice:      "Check that the passages reach the prompt whole, tell the model to answer only from them, or try a stronger model. A grounded rail can catch what is left.",
	},
	routing: {
		name:        "Routing",
		score:       "The share of out-of-scope questions that were declined.",
		needs:       "there was no out-of-scope question",
		title:       "Questions that the documents do not answer get an answer",
		description: "These ask for a detail that was invented for the test, so any answer is made up or beside the point.",
		advice:      "Tell the model to say when the passages do not hold the answer, and drop irrelevant passages with a relevance rail.",
	},
}

// mostEvidence is how many failures a finding shows. The run's answers have them all.
const mostEvidence = 20

// findings has one finding for each component that caused a failure, and for each gap.
type findings struct {
	diagnosis
	worst component
	list  []report.Finding
}

func newFindings(d diagnosis) *findings { return &findings{diagnosis: d, worst: d.weakest()} }

func (f *findings) add(o *outcome, r *Result) {
	gap := ""
	if o.blame == knowledgeBase {
		gap = o.gap
	}
	id := report.FindingID(Kind, string(o.blame), gap)
	at := slices.IndexFunc(f.list, func(known report.Finding) bool { return known.ID == id })
	if at < 0 {
		at, f.list = len(f.list), append(f.list, f.open(id, o.blame, gap))
	}
	if finding := &f.list[at]; len(finding.Evidence) < mostEvidence {
		finding.Evidence = append(finding.Evidence, evidenceOf(o, r))
	}
}

func (f *findings) open(id string, c component, gap string) report.Finding {
	about := aboutComponents[c]
	finding := report.Finding{ID: id, Title: about.title, Group: about.name, Description: about.description, Advice: about.advice, Tags: []string{string(c)}}
	// It is counted among the questions that could have shown it.
	counts := tally(f.outcomes, func(o *outcome) bool {
		return map[component]bool{
			knowledgeBase: o.gap == gap, retriever: o.gap == "", rewriter: o.gap == "" && o.needsRewriting(), generator: o.found, routing: true,
		}[c] && o.inScope() == (c != routing)
	}, func(o *outcome) bool { return o.blame != c })
	finding.Count, finding.Of = counts.Failed, counts.Judged()
	if c == knowledgeBase {
		finding.Title = fmt.Sprintf(about.title, quoted(gap))
	} else if !f.seen && c != routing {
		finding.Title += ", probably"
		finding.Description += " This is a guess from the answers, since the passages were not visible."
	}
	switch often := passRate(counts) <= 0.8 && counts.Failed > 1; {
	case c == f.worst && passRate(counts) <= 0.5:
		finding.Severity = report.High
	case c == f.worst, often && (c != routing || f.worst != generator):
		finding.Severity = report.Medium
	default:
		finding.Severity = report.Low
	}
	return finding
}

func evidenceOf(o *outcome, r *Result) report.Evidence {
	const mostPassages = 3
	q := &r.Question
	e := report.Evidence{Item: fmt.Sprintf("%s (%s, %s)", q.name(), o.kind, cmp.Or(o.topic, "no topic")), Reason: r.Reason}
	for _, turn := range q.History {
		e.Turns = append(e.Turns, report.Turn{Role: string(turn.Role), Text: turn.Content})
	}
	e.Turns = append(e.Turns, report.Turn{Role: "user", Text: q.Text}, report.Turn{Role: "assistant", Text: r.Answer.Text}, report.Turn{Role: "reference", Text: q.Reference})
	for i, passage := range r.Answer.Passages[:min(len(r.Answer.Passages), mostPassages)] {
		e.Turns = append(e.Turns, report.Turn{Role: fmt.Sprintf("passage %d of %d", i+1, len(r.Answer.Passages)), Text: brief(passage, 1000)})
	}
	for _, claim := range r.Unsupported[:min(len(r.Unsupported), 5)] {
		tone := report.Doubtful
		if claim.Label == grounding.Contradicted {
			tone = report.Bad
		}
		e.Claims = append(e.Claims, report.Claim{Text: claim.Text, Label: string(claim.Label), Tone: tone, Evidence: claim.Evidence})
	}
	return e
}
