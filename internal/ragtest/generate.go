package ragtest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/ragtest/topics"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/internal/vector"
	"github.com/handrail-llm/handrail/llm"
)

// GenerateKind is the kind of run that makes a test set, and TestSetFile where in its folder that goes.
const (
	GenerateKind = "rag-generate"
	TestSetFile  = "testset.jsonl"
)

// The most questions and topics that can be asked for.
const (
	MaxQuestions = 20_000
	MaxTopics    = 100
)

// GenerateSettings say what test set to make. They are stored with the run.
type GenerateSettings struct {
	Questions int    `json:"questions"`
	Types     []Type `json:"types"`
	// Topics is how many to find. Zero lets the documents decide.
	Topics      int          `json:"topics,omitempty"`
	Description string       `json:"description,omitempty"`
	Language    string       `json:"language,omitempty"`
	Seed        int64        `json:"seed"`
	Tester      *target.Spec `json:"tester"`
	Judge       *target.Spec `json:"judge,omitempty"`
}

// Generator makes a test set. Set its exported fields, and call [Generator.Run].
type Generator struct {
	Settings GenerateSettings
	Corpus   Corpus
	Tester   llm.Model
	// Checker holds each reference answer to its passage, and Embedder finds questions that repeat.
	Checker  grounding.Strategy
	Embedder models.Embedder

	topics []topics.Topic
	words  *kb.Base
	kept   ledger
}

// written is the result of a task.
type written struct {
	Topic    int       `json:"topic"`
	Name     string    `json:"name,omitempty"`
	Type     Type      `json:"type,omitempty"`
	Question *Question `json:"question,omitempty"`
	// Rejected says why each try before it failed.
	Rejected []rejection `json:"rejected,omitempty"`
}

// Run writes the questions that the folder lacks. Its error is as [run.Do]'s.
func (g *Generator) Run(ctx context.Context, folder *run.Folder) (err error) {
	if g.topics, err = g.Corpus.findTopics(&g.Settings); err != nil {
		return err
	}
	if g.words, err = kb.New(ctx, g.Corpus.Chunks, kb.Models{}); err != nil {
		return err
	}
	// Every item waits for this, so nothing is being stored while it reads.
	recall := sync.OnceValue(func() error {
		for record, err := range run.Results[written](folder) {
			if q := record.Result.Question; err == nil && q != nil {
				err = g.kept.admit(ctx, g.Embedder, q)
			}
			if err != nil && !errors.Is(err, duplicate) {
				return run.Fatal(err)
			}
		}
		return nil
	})
	return run.Do(ctx, folder, run.Job[task, written]{
		Items: run.Slice(g.Corpus.plan(g.topics, &g.Settings)),
		Do: func(ctx context.Context, t task) (written, error) {
			if err := recall(); err != nil {
				return written{}, err
			} else if t.Type == "" {
				return g.name(ctx, t.Topic)
			}
			return g.question(ctx, t)
		},
	})
}

// name has the tester name a topic. A name that will not do is left empty, for keywords to stand in.
func (g *Generator) name(ctx context.Context, topic int) (written, error) {
	const shown, longest = 6, 6
	var material []string
	members := g.topics[topic]
	for i := range min(len(members), shown) { // from the typical half, and spread over it
		material = append(material, passage(brief(g.Corpus.Chunks[members[i*max(len(members)/2/shown, 1)]].Titled(), 400)))
	}
	source := strings.Join(material, "\n\n")
	names, err := g.ask(ctx, namingStep, source)
	_, rejected := errors.AsType[rejection](err)
	if err != nil && !rejected {
		return written{Topic: topic}, err
	}
	if rejected || len(strings.Fields(names[0])) > longest || copiesExample(content(names[0]), source) {
		return written{Topic: topic}, nil
	}
	return written{Topic: topic, Name: brief(strings.TrimRight(names[0], ".:"), 60)}, nil
}

func (g *Generator) question(ctx context.Context, t task) (written, error) {
	result := written{Topic: t.Topic, Type: t.Type}
	for _, s := range t.Seeds {
		q, err := g.write(ctx, t.Type, s)
		if err == nil {
			err = g.kept.admit(ctx, g.Embedder, q)
		}
		if why, rejected := errors.AsType[rejection](err); rejected {
			result.Rejected = append(result.Rejected, why)
			continue
		} else if err == nil {
			q.ID = jsondoc.Encode(uuid.NewSHA1(uuid.NameSpaceOID, []byte(q.wording())).String())
			result.Question = q
		}
		return result, err
	}
	return result, fmt.Errorf("no try gave a usable question, most often because %w", commonest(result.Rejected))
}

func commonest(reasons []rejection) rejection {
	counts := map[rejection]int{}
	for _, reason := range reasons {
		counts[reason]++
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b rejection) int { return counts[a] - counts[b] })
}

// wording is all that the user says, without its punctuation.
func (q *Question) wording() string {
	said := q.Text
	if len(q.History) > 0 {
		said = q.History[0].Content + " " + said
	}
	return strings.Join(kb.Terms(said), " ")
}

// A ledger knows the questions that have been kept. One fact may be asked once in each type.
type ledger struct {
	mu       sync.Mutex
	wordings map[string]bool
	byType   map[Type]*keptOfType
}

type keptOfType struct {
	vectors vector.Index
	answers []bag
}

// admit keeps a question unless it is a duplicate. Two that are worded alike are not duplicates if
// their answers differ, as with the same figure for two years.
func (l *ledger) admit(ctx context.Context, embedder models.Embedder, q *Question) error {
	const alike, looked = 0.9, 5
	vectors, err := embedder.Embed(ctx, q.standalone())
	if err != nil {
		return err
	}
	answer := news(q.standalone(), q.Reference)
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.wordings == nil {
		l.wordings, l.byType = map[string]bool{}, map[Type]*keptOfType{}
	}
	kept := cmp.Or(l.byType[q.Type()], &keptOfType{})
	near, err := kept.vectors.Search(vectors[0], looked)
	if err != nil {
		return err
	}
	if l.wordings[q.wording()] || slices.ContainsFunc(near, func(m vector.Match) bool {
		other := kept.answers[m.ID]
		return m.Score >= alike && max(answer.within(other), other.within(answer)) > 0.5 && maps.Equal(answer.numbers(), other.numbers())
	}) {
		return duplicate
	}
	l.wordings[q.wording()], l.byType[q.Type()], kept.answers = true, kept, append(kept.answers, answer)
	return kept.vectors.Add(vectors[0])
}

// Conclude fills in the run's report, and returns the test set as JSON Lines.
func (g *Generator) Conclude(folder *run.Folder, outcome *report.Report) ([]byte, error) {
	var (
		testSet  bytes.Buffer
		names    = g.topicNames(folder)
		byTopic  = make([]int, len(names))
		byType   = map[Type]int{}
		rejected = map[rejection]int{}
	)
	for record, err := range run.Results[written](folder) {
		if err != nil {
			return nil, err
		}
		result := record.Result
		for _, reason := range result.Rejected {
			rejected[reason]++
		}
		if q := result.Question; q != nil {
			q.Metadata[topicKey] = names[result.Topic]
			testSet.Write(append(jsondoc.Encode(q), '\n'))
			outcome.Counts.Passed, byTopic[result.Topic], byType[result.Type] = outcome.Counts.Passed+1, byTopic[result.Topic]+1, byType[result.Type]+1
		} else if result.Type != "" {
			outcome.Counts.Errors++
			outcome.AddError(record.Error)
		}
	}
	g.describe(outcome, names, byTopic, byType, rejected)
	return testSet.Bytes(), nil
}

func (g *Generator) topicNames(folder *run.Folder) []string {
	names := make([]string, len(g.topics))
	for record := range run.Results[written](folder) { // a fault is met again by the caller
		if record.Item >= len(names) {
			break
		}
		names[record.Item] = record.Result.Name
	}
	for t, name := range names {
		if taken := slices.ContainsFunc(names[:t], func(other string) bool { return strings.EqualFold(name, other) }); name == "" {
			names[t] = g.Corpus.keywords(g.topics, t)
		} else if taken {
			names[t] += " (" + g.Corpus.keywords(g.topics, t) + ")"
		}
		if names[t] == "" || slices.Contains(names[:t], names[t]) {
			names[t] = strings.TrimSpace(fmt.Sprintf("%s topic %d", names[t], t+1))
		}
	}
	return names
}

func (g *Generator) describe(outcome *report.Report, names []string, byTopic []int, byType map[Type]int, rejected map[rejection]int) {
	topicTable := report.Table{Title: "Topics", Columns: []string{"Topic", "Chunks", "Questions"}}
	var mapped []mapPoint
	for t, topic := range g.topics {
		topicTable.Rows = append(topicTable.Rows, []string{names[t], fmt.Sprint(len(topic)), fmt.Sprint(byTopic[t])})
		for i := 0; i < len(topic); i += len(g.Corpus.Chunks)/(topics.MostMapped-MaxTopics) + 1 {
			chunk := &g.Corpus.Chunks[topic[i]]
			mapped = append(mapped, mapPoint{topic: names[t], label: chunk.Citation() + ": " + brief(chunk.Text, 100), vector: g.Corpus.Vectors[topic[i]]})
		}
	}
	typeTable := report.Table{Title: "Types", Columns: []string{"Type", "Questions"}}
	for _, t := range g.Settings.Types {
		typeTable.Rows = append(typeTable.Rows, []string{string(t), fmt.Sprint(byType[t])})
	}
	outcome.Charts = append(outcome.Charts, topicMap("Each point is a chunk, and similar chunks lie close together.", mapped))
	outcome.Tables = append(outcome.Tables, topicTable, typeTable)
	if len(rejected) > 0 {
		table := report.Table{Title: "Tries that were rejected", Columns: []string{"Because", "Tries"}}
		for _, reason := range slices.SortedFunc(maps.Keys(rejected), func(a, b rejection) int { return cmp.Or(rejected[b]-rejected[a], cmp.Compare(a, b)) }) {
			table.Rows = append(table.Rows, []string{string(reason), fmt.Sprint(rejected[reason])})
		}
		outcome.Tables = append(outcome.Tables, table)
	}
	if outcome.Counts.Errors > 0 {
		cure := "a stronger tester may do better"
		if len(rejected) > 0 && rejected[duplicate] == slices.Max(slices.Collect(maps.Values(rejected))) {
			cure = "the documents may hold no more facts, so give more of them or ask for fewer questions"
		}
		outcome.Notes = append(outcome.Notes, fmt.Sprintf("Only %d of the %d questions were written; %s.", outcome.Counts.Passed, g.Settings.Questions, cure))
	}
}

// A mapPoint is a text on the topic map.
type mapPoint struct {
	topic, label string
	vector       []float32
	failed       bool
}

func topicMap(description string, points []mapPoint) report.Chart {
	vectors := make([][]float32, len(points))
	for i, point := range points {
		vectors[i] = point.vector
	}
	var series []report.Series
	for i, at := range topics.Layout(vectors) {
		place := slices.IndexFunc(series, func(s report.Series) bool { return s.Name == points[i].topic })
		if place < 0 {
			place, series = len(series), append(series, report.Series{Name: points[i].topic})
		}
		series[place].Points = append(series[place].Points, report.Point{X: at[0], Y: at[1], Label: points[i].label, Failed: points[i].failed})
	}
	chart := report.Scatter("Topic map", "", "", series...)
	chart.Description = description
	return chart
}
