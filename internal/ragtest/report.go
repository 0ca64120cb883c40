package ragtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/ragtest/topics"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/stats"
)

const correctness = "correctness"

var measures = []struct{ name, description string }{
	{faithfulness, "The share of an answer's claims that its passages support."},
	{answerRelevancy, "How closely an answer bears on its question."},
	{contextPrecision, "How high the passages that hold the answer are ranked."},
	{contextRecall, "The share of the reference's claims that the passages support."},
}

// Metrics lists the names that gates can use.
func Metrics() []string {
	names := []string{correctness}
	for _, measure := range measures {
		names = append(names, measure.name)
	}
	for _, c := range components {
		names = append(names, string(c))
	}
	return names
}

// A summary gathers a run's results, keeping only a few words for each.
type summary struct {
	*report.Report
	outcomes        []outcome
	byTopic, byType map[string]report.Counts
	means           map[string]*stats.Mean
	faithful        report.Histogram
	mapped          []mapPoint
	skipped         int
	language        string
}

// Report fills in the report of an evaluation, and writes the graded answers both beside it and to rows.
func (e *Evaluator) Report(ctx context.Context, folder *run.Folder, into *report.Report, rows io.Writer) error {
	s := &summary{Report: into, byTopic: map[string]report.Counts{}, byType: map[string]report.Counts{}, means: map[string]*stats.Mean{}}
	for _, measure := range measures {
		s.means[measure.name] = &stats.Mean{}
	}
	known := newLibrary()
	for record, err := range run.Results[Result](folder) {
		if err != nil {
			return err
		} else if record.Result.Answer.Passages == nil {
			known.add(record.Result.Question.ReferenceContext)
		}
	}
	for record := range run.Results[Result](folder) { // each was read above
		s.add(record, known, record.Item%(folder.Items/topics.MostMapped+1) == 0)
	}
	d := diagnose(s.outcomes)
	s.describeScores(d)
	s.describeMethod(e, d)
	e.drawMap(ctx, s)
	answers := describeFailures(folder, into, d)
	_, err := rows.Write(answers)
	return errors.Join(err, report.WriteFile(filepath.Join(folder.Dir, AnswersFile), answers))
}

func (s *summary) add(record run.Record[Result], known *library, onMap bool) {
	r, q := &record.Result, &record.Result.Question
	var one report.Counts
	switch {
	case r.Unjudged:
		one.Unjudged++
	case r.Correct == nil:
		one.Errors++
	case *r.Correct:
		one.Passed++
	default:
		one.Failed++
	}
	s.Counts.Add(one)
	topic := brief(q.Metadata.text(topicKey), 100)
	addTo := func(groups map[string]report.Counts, name string) {
		counts := groups[name]
		counts.Add(one)
		groups[name] = counts
	}
	if topic != "" {
		addTo(s.byTopic, topic)
	}
	if q.Metadata != nil {
		addTo(s.byType, brief(string(q.Type()), 100))
	}
	if r.Correct == nil {
		s.AddError(record.Error)
		return
	}
	for name, value := range r.Measures {
		s.means[name].Add(value)
	}
	if value, measured := r.Measures[faithfulness]; measured && *r.Correct {
		s.faithful.Add("correct", report.Good, value)
	} else if measured {
		s.faithful.Add("wrong", report.Bad, value)
	}
	s.skipped, s.language = s.skipped+r.Skipped, cmp.Or(s.language, q.Metadata.text(languageKey))
	s.outcomes = append(s.outcomes, outcomeOf(record.Item, r, topic, known))
	if onMap {
		s.mapped = append(s.mapped, mapPoint{topic: cmp.Or(topic, "questions"), label: brief(q.standalone(), 200), failed: !*r.Correct})
	}
}

func outcomeOf(item int, r *Result, topic string, known *library) outcome {
	o := outcome{item: item, kind: r.Question.Type(), topic: topic, document: r.Question.Metadata.text(documentKey), correct: *r.Correct}
	recall, seen := r.Measures[contextRecall]
	if o.seen = seen; !seen {
		known.guess(r, &o)
		return o
	}
	// A right answer that rests on the passages shows that they held it, in whatever words.
	o.found = recall == 1 || o.correct && r.Measures[faithfulness] == 1
	if len(r.Answer.Passages) > 0 {
		hash := fnv.New64a()
		hash.Write(jsondoc.Encode(r.Answer.Passages))
		o.retrieved = hash.Sum64()
	}
	return o
}

func (s *summary) describeScores(d diagnosis) {
	s.Metrics = append(s.Metrics, report.Rate(correctness, "The share of answers that agree with their reference.", s.Counts.Passed, s.Counts.Judged()))
	for _, measure := range measures {
		metric := report.Mean(measure.name, measure.description, *s.means[measure.name])
		if metric.Interval != nil {
			metric.Interval = &report.Interval{Low: max(metric.Interval.Low, 0), High: min(metric.Interval.High, 1)}
		}
		s.Metrics = append(s.Metrics, metric)
	}
	for _, c := range components {
		counts, about := d.scores[c], aboutComponents[c]
		score := report.Rate(string(c), about.score, counts.Passed, counts.Judged())
		s.Metrics = append(s.Metrics, score)
		if counts.Judged() > 0 {
			s.Groups = append(s.Groups, report.Group{Section: "Components", Name: about.name, Description: fmt.Sprintf("score %s. %s", score.Figure(), about.score), Counts: counts})
		} else {
			s.Untested = append(s.Untested, report.Untested{Name: about.name, Reason: "not measured: " + about.needs})
		}
	}
	for section, groups := range map[string]map[string]report.Counts{"Topics": s.byTopic, "Question types": s.byType} {
		for name, counts := range groups {
			correct := report.Rate("", "", counts.Passed, counts.Judged())
			s.Groups = append(s.Groups, report.Group{Section: section, Name: name, Counts: counts,
				Description: strings.TrimSuffix(fmt.Sprintf("correctness %s (%s)", correct.Figure(), correct.Range()), " ()")})
		}
	}
	slices.SortStableFunc(s.Groups, func(a, b report.Group) int {
		if a.Section == "Components" && b.Section == a.Section {
			return 0
		}
		return cmp.Or(cmp.Compare(a.Section, b.Section), cmp.Compare(a.Name, b.Name))
	})
	if s.means[faithfulness].N > 0 {
		s.Charts = append(s.Charts, s.faithful.Chart("Faithfulness to the passages", "share of claims supported", "answers"))
	}
}

// describeMethod gives the diagnosis in a sentence, and says what it rests on.
func (s *summary) describeMethod(e *Evaluator, d diagnosis) {
	if len(d.outcomes) == 0 {
		return
	}
	finding := "no part stands out"
	if worst := d.weakest(); worst != "" {
		finding = "the weakest part is the " + strings.ToLower(aboutComponents[worst].name)
		if !d.seen && worst != routing && worst != knowledgeBase {
			finding += ", probably"
		}
		if gaps := quoted(d.gaps()...); worst == knowledgeBase {
			finding += ", which seems to lack " + gaps
		} else if len(d.gaps()) > 0 {
			finding += ", and the knowledge base seems to lack " + gaps
		}
	}
	s.Facts = append(s.Facts, report.Fact{Name: "Diagnosis", Value: finding})
	s.Notes = append(s.Notes, "Diagnosis: "+finding+".")
	if !d.seen {
		cure := "Give --context-field to measure it."
		if e.ContextField != "" {
			cure = "Most answers had none at --context-field " + e.ContextField + "."
		}
		s.Notes = append(s.Notes, "The retrieved passages were not visible, so retrieval is guessed from the answers: "+
			"one that declines, or that is copied from another passage, counts as a miss. "+cure)
	}
	if s.means[contextRecall].N+s.means[faithfulness].N == 0 {
		s.Untested = append(s.Untested, report.Untested{Name: "Faithfulness, context precision and recall", Reason: "not measured: no answer came with its passages"})
	}
	if e.Judge == nil {
		s.Notes = append(s.Notes, "No --judge was given, so local models graded the answers. They read English, and can miss an answer that is right in quite other words.")
		if s.language != "" && !IsEnglish(s.language) {
			s.Notes = append(s.Notes, "This test set is in "+s.language+", so these figures need a --judge to be trusted.")
		}
	}
	if s.skipped > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("%d measures are left out of their means, since the judge's reply could not be read.", s.skipped))
	}
}

// IsEnglish reports whether a language's name or code means English.
func IsEnglish(language string) bool {
	language = strings.ToLower(language)
	return language == "en" || strings.HasPrefix(language, "en-") || strings.HasPrefix(language, "en_") || strings.Contains(language, "english")
}

func quoted(names ...string) string { return `"` + strings.Join(names, `", "`) + `"` }

func (d *diagnosis) gaps() []string {
	names := map[string]bool{}
	for _, o := range d.outcomes {
		if o.gap != "" {
			names[o.gap] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func (e *Evaluator) drawMap(ctx context.Context, s *summary) {
	if e.Embedder == nil || len(s.mapped) < 2 || ctx.Err() != nil {
		return
	}
	texts := make([]string, len(s.mapped))
	for i, point := range s.mapped {
		texts[i] = point.topic + ": " + point.label
	}
	vectors, err := e.Embedder.Embed(ctx, texts...)
	if err != nil {
		s.Notes = append(s.Notes, "There is no topic map: "+err.Error())
		return
	}
	for i := range s.mapped {
		s.mapped[i].vector = vectors[i]
	}
	s.Charts = slices.Insert(s.Charts, 0, topicMap("Each point is a question, and a cross is a wrong answer. Similar questions lie close together.", s.mapped))
}
