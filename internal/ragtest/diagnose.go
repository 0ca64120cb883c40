package ragtest

import (
	"maps"
	"slices"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/stats"
)

// component is a part of an application, by the name of its metric.
type component string

const (
	knowledgeBase component = "knowledge_base"
	retriever     component = "retriever"
	rewriter      component = "rewriter"
	generator     component = "generator"
	routing       component = "routing"
)

// components are in the order in which a question meets them, but for routing, which a fault in any
// other can upset.
var components = []component{knowledgeBase, retriever, rewriter, generator, routing}

// An outcome is what the diagnosis knows of a question that was graded.
type outcome struct {
	item            int
	kind            Type
	topic, document string
	correct         bool
	// seen says that the passages were visible, and found that they held the answer. Where they
	// were not, found is a guess from the answer.
	seen, found bool
	// astray says that passages which were not seen gave a wrong answer with little of the right one's
	// words. That is a miss if it is the rule for one topic alone.
	astray bool
	copied provenance
	// retrieved tells one list of passages from another.
	retrieved uint64

	// gap is the topic or document, missing from the knowledge base, that the question is about.
	gap   string
	blame component
}

func (o *outcome) inScope() bool { return o.kind != OutOfScope }

func (o *outcome) surelyFound() bool { return o.found && !o.astray }

// needsRewriting reports whether the question is a poor query as it stands.
func (o *outcome) needsRewriting() bool {
	return o.kind == Conversational || o.kind == Double || o.kind == Distracting
}

// A diagnosis says how each component did. One that has no counts was not measured.
type diagnosis struct {
	outcomes []outcome
	scores   map[component]report.Counts
	// seen says that most replies showed their passages.
	seen bool
}

func tally(outcomes []outcome, counts, passes func(*outcome) bool) (c report.Counts) {
	for i := range outcomes {
		if o := &outcomes[i]; counts(o) && passes(o) {
			c.Passed++
		} else if counts(o) {
			c.Failed++
		}
	}
	return c
}

func passRate(c report.Counts) float64 { return float64(c.Passed) / float64(max(c.Judged(), 1)) }

// chanceOfWorse is the chance that a group fails so much more than the rest by luck alone.
func chanceOfWorse(group, rest report.Counts) float64 {
	return stats.RateRose(rest.Failed, rest.Judged(), group.Failed, group.Judged())
}

const significant = 0.05

// diagnose lays each failure on one component, and scores each on the questions that reached it.
func diagnose(outcomes []outcome) diagnosis {
	d := diagnosis{outcomes: outcomes, scores: map[component]report.Counts{}}
	traceTheRest(outcomes)
	visible := tally(outcomes, (*outcome).inScope, func(o *outcome) bool { return o.seen })
	d.seen = visible.Passed > 0 && visible.Passed >= visible.Failed
	found, correct := func(o *outcome) bool { return o.found }, func(o *outcome) bool { return o.correct }
	searchable := func(o *outcome) bool { return o.inScope() && o.gap == "" }

	gapsShow := !d.stuck() && d.findGaps()
	// A question that cannot be used as a query tells nothing of the retriever, unless there is no other.
	plain := tally(outcomes, func(o *outcome) bool { return searchable(o) && !o.needsRewriting() }, found)
	rewritten := tally(outcomes, func(o *outcome) bool { return searchable(o) && o.needsRewriting() }, found)
	weakRewriting := d.weakRewriting(plain, rewritten)

	d.scores[retriever] = plain
	// Where plain questions find nothing either, the steps round the retriever cannot be judged.
	retrieverWorks := plain.Judged() == 0 || passRate(plain) > 0.5
	if retrieverWorks || len(weakRewriting) > 0 {
		d.scores[rewriter] = rewritten
	}
	if gapsShow && retrieverWorks {
		d.scores[knowledgeBase] = tally(outcomes, (*outcome).inScope, searchable)
	}
	d.scores[generator] = tally(outcomes, func(o *outcome) bool { return o.inScope() && o.found }, correct)
	d.scores[routing] = tally(outcomes, func(o *outcome) bool { return !o.inScope() }, correct)

	for i := range outcomes {
		switch o := &outcomes[i]; {
		case o.correct:
		case !o.inScope():
			o.blame = routing
		case o.found:
			o.blame = generator
		case o.gap != "":
			o.blame = knowledgeBase
		case weakRewriting[o.kind]:
			o.blame = rewriter
		default:
			o.blame = retriever
		}
	}
	return d
}

// weakRewriting returns the types of question that find their passages less often than plain ones do.
func (d *diagnosis) weakRewriting(plain, rewritten report.Counts) map[Type]bool {
	weak := map[Type]bool{}
	for _, t := range []Type{Conversational, Double, Distracting} {
		own := tally(d.outcomes, func(o *outcome) bool { return o.kind == t && o.gap == "" }, func(o *outcome) bool { return o.found })
		if own.Failed > 0 && (plain.Failed == 0 || min(3*chanceOfWorse(own, plain), chanceOfWorse(rewritten, plain)) <= significant) {
			weak[t] = true
		}
	}
	return weak
}

// stuck reports whether most questions got the very same passages. The topic of those would look
// sound, and every other one missing.
func (d *diagnosis) stuck() bool {
	counts, seen := map[uint64]int{}, 0
	for _, o := range d.outcomes {
		if o.seen && o.retrieved != 0 {
			counts[o.retrieved]++
			seen++
		}
	}
	return seen >= 5 && 5*slices.Max(slices.Collect(maps.Values(counts))) >= 4*seen
}

// findGaps marks the questions of topics and documents for which next to nothing is found, while
// search works for the rest. It reports whether there were several to compare.
func (d *diagnosis) findGaps() (compared bool) {
	// The slicing whose gaps hold the most misses and the fewest finds is the truer one.
	var best map[int]string
	bestFit := 0
	for _, groupOf := range []func(*outcome) string{func(o *outcome) string { return o.topic }, func(o *outcome) string { return o.document }} {
		gaps, groups := d.gapsBy(groupOf)
		compared = compared || groups > 1
		marked, fit := map[int]string{}, 0
		for i := range d.outcomes {
			if o := &d.outcomes[i]; o.inScope() && gaps[groupOf(o)] {
				if marked[i], fit = groupOf(o), fit+1; o.surelyFound() {
					fit -= 2
				}
			}
		}
		if fit > bestFit {
			best, bestFit = marked, fit
		}
	}
	for i, name := range best {
		o := &d.outcomes[i]
		o.gap, o.found = name, o.surelyFound()
	}
	return compared
}

func (d *diagnosis) gapsBy(groupOf func(*outcome) string) (gaps map[string]bool, groups int) {
	const (
		mostFound       = 0.35
		leastFoundAside = 0.6
		// Past this share of the questions, it is likelier that search reaches only a few documents.
		widest = 0.7
	)
	byGroup := map[string]report.Counts{}
	var all report.Counts
	for i := range d.outcomes {
		if o := &d.outcomes[i]; o.inScope() {
			one := tally(d.outcomes[i:i+1], (*outcome).inScope, (*outcome).surelyFound)
			counts := byGroup[groupOf(o)]
			counts.Add(one)
			byGroup[groupOf(o)] = counts
			all.Add(one)
		}
	}
	gaps = map[string]bool{}
	rest := all
	for name, counts := range byGroup {
		others := report.Counts{Passed: all.Passed - counts.Passed, Failed: all.Failed - counts.Failed}
		if name != "" && passRate(counts) <= mostFound && chanceOfWorse(counts, others)*float64(len(byGroup)) <= significant {
			gaps[name], rest.Passed, rest.Failed = true, rest.Passed-counts.Passed, rest.Failed-counts.Failed
		}
	}
	if passRate(rest) < leastFoundAside || float64(rest.Judged()) < (1-widest)*float64(all.Judged()) {
		return nil, len(byGroup)
	}
	return gaps, len(byGroup)
}

// weakest returns the component that caused the most failures, if they are more than a few.
// Routing is named only if no other is. A gap fails all its questions, so it outweighs a part that
// mostly works.
func (d *diagnosis) weakest() (worst component) {
	const noticeable = 0.15
	caused := map[component]int{}
	for _, o := range d.outcomes {
		caused[o.blame]++
	}
	for _, c := range components {
		score := d.scores[c]
		weak := caused[c] > 1 && (c == knowledgeBase || score.Judged() == 0 || 1-passRate(score) >= noticeable)
		if weak && (worst == "" || c != routing && caused[c] > caused[worst]) {
			worst = c
		}
	}
	if caused[knowledgeBase] > 1 && passRate(d.scores[worst]) > 0.5 {
		return knowledgeBase
	}
	return worst
}
