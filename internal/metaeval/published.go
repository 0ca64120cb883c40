package metaeval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/grounding"
	"github.com/handrail-llm/handrail/internal/text"
)

// published returns the layouts of public sets, for a table at the given path.
func published(path string) []layout {
	const (
		experts = "the experts' mean rating of consistency, scaled from 1-5"
		spans   = "sound if no span is marked"
	)
	sources := sync.OnceValues(func() (map[string]grounding.Input, error) {
		return ragTruthSources(filepath.Join(filepath.Dir(path), "source_info.jsonl"))
	})
	return []layout{
		{"QAGS", "the share of sentences that a majority found supported", named("article", "summary_sentences"), readQAGS},
		{"SummEval", experts, named("text", "decoded", "expert_annotations"), readSummEval},
		{"SummEval", experts, named("src", "sys_summs"), readSummEvalBySource},
		{"RAGTruth", spans, named("source", "responses"), readRAGTruthBySource},
		{"RAGTruth", spans, named("source_id", "response", "labels", "model"), func(row dataset.Row) ([]Example, error) { return readRAGTruth(row, sources) }},
		haluEval("knowledge", "question", "answer"),
		haluEval("knowledge", "dialogue_history", "response"),
		haluEval("document", "", "summary"),
	}
}

func named(names ...string) (columns []dataset.Column) {
	for _, name := range names {
		if name != "" {
			columns = append(columns, dataset.Column{Name: name})
		}
	}
	return columns
}

// decode reads columns as JSON, each into the pointer that follows its name.
func decode(row dataset.Row, namesAndPointers ...any) error {
	for pair := range slices.Chunk(namesAndPointers, 2) {
		name := pair[0].(string)
		if json.Unmarshal(row.Raw(name), pair[1]) != nil {
			return row.Errorf("%q is not in the form that the set was published in", name)
		}
	}
	return nil
}

func readQAGS(row dataset.Row) ([]Example, error) {
	var article string
	var sentences []struct {
		Sentence  string
		Responses []struct{ Response string }
	}
	if err := decode(row, "article", &article, "summary_sentences", &sentences); err != nil {
		return nil, err
	}
	if len(sentences) == 0 {
		return nil, row.Errorf("the summary has no sentences")
	}
	var example Example
	var summary strings.Builder
	for _, s := range sentences {
		votes := 0
		for _, r := range s.Responses {
			if r.Response == "yes" {
				votes++
			}
		}
		if 2*votes <= len(s.Responses) {
			example.Flaws = append(example.Flaws, text.Range{Start: summary.Len(), End: summary.Len() + len(s.Sentence)})
		}
		summary.WriteString(s.Sentence + " ")
	}
	example.Input = grounding.Input{Answer: strings.TrimSuffix(summary.String(), " "), Context: []string{article}}
	example.Gold = float64(len(sentences)-len(example.Flaws)) / float64(len(sentences))
	return []Example{example}, nil
}

type rating struct{ Consistency float64 }

func rated(row dataset.Row, id, article, summary string, ratings ...rating) (Example, error) {
	sum := 0.0
	for _, r := range ratings {
		sum += r.Consistency
	}
	gold := (sum/float64(len(ratings)) - 1) / 4
	if !(0 <= gold && gold <= 1) {
		return Example{}, row.Errorf("a summary has no rating of consistency from 1 to 5")
	}
	return Example{ID: id, Input: grounding.Input{Answer: summary, Context: []string{article}}, Gold: gold}, nil
}

func readSummEval(row dataset.Row) ([]Example, error) {
	var article, summary string
	var ratings []rating
	if err := decode(row, "text", &article, "decoded", &summary, "expert_annotations", &ratings); err != nil {
		return nil, err
	}
	example, err := rated(row, strconv.Itoa(row.Number), article, summary, ratings...)
	return []Example{example}, err
}

func readSummEvalBySource(row dataset.Row) (examples []Example, err error) {
	var article string
	var systems map[string]struct {
		Summary string `json:"sys_summ"`
		Scores  rating
	}
	if err := decode(row, "src", &article, "sys_summs", &systems); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(systems)) {
		example, err := rated(row, name, article, systems[name].Summary, systems[name].Scores)
		if err != nil {
			return nil, err
		}
		examples = append(examples, example)
	}
	return examples, nil
}

// markedResponse has its flaws marked in code points.
type markedResponse struct {
	Response, Model string
	Labels          []text.Range
}

func (r markedResponse) example(in grounding.Input) Example {
	in.Answer = r.Response
	example, runes := Example{ID: r.Model, Input: in, Gold: 1}, []rune(r.Response)
	bytes := func(points int) int { return len(string(runes[:min(max(points, 0), len(runes))])) }
	for _, span := range r.Labels {
		example.Gold, example.Flaws = 0, append(example.Flaws, text.Range{Start: bytes(span.Start), End: bytes(span.End)})
	}
	return example
}

// ragTruthSource reads a text to summarise, a question with its passages, or a record to describe.
func ragTruthSource(raw json.RawMessage) grounding.Input {
	var article string
	var qa struct{ Question, Passages string }
	if json.Unmarshal(raw, &article) == nil {
		return grounding.Input{Context: []string{article}}
	}
	if json.Unmarshal(raw, &qa) == nil && qa.Passages != "" {
		return grounding.Input{Question: qa.Question, Context: []string{qa.Passages}}
	}
	return grounding.Input{Context: []string{string(raw)}}
}

func readRAGTruthBySource(row dataset.Row) (examples []Example, err error) {
	var responses []markedResponse
	if err := decode(row, "responses", &responses); err != nil {
		return nil, err
	}
	source := ragTruthSource(row.Raw("source"))
	for _, response := range responses {
		if response.Labels == nil {
			return nil, row.Errorf(`a response has no "labels"`)
		}
		examples = append(examples, response.example(source))
	}
	return examples, nil
}

func ragTruthSources(path string) (map[string]grounding.Input, error) {
	sources := map[string]grounding.Input{}
	for row, err := range dataset.Read(path, dataset.Spec{Columns: named("source_id", "source_info")}) {
		if err != nil {
			return nil, fmt.Errorf("RAGTruth's responses need its sources beside them: %w", err)
		}
		if id, err := row.Text("source_id"); err == nil { // a bad row is reported by its responses
			sources[id] = ragTruthSource(row.Raw("source_info"))
		}
	}
	return sources, nil
}

func readRAGTruth(row dataset.Row, sources func() (map[string]grounding.Input, error)) ([]Example, error) {
	var response markedResponse
	id, idErr := row.Text("source_id")
	all, err := sources()
	if err := cmp.Or(err, idErr, decode(row, "response", &response.Response, "labels", &response.Labels)); err != nil {
		return nil, err
	}
	source, found := all[id]
	if !found {
		return nil, row.Errorf("source_info.jsonl has no source %.40q", id)
	}
	return []Example{response.example(source)}, nil
}

func haluEval(context, question, answer string) layout {
	right, wrong := "right_"+answer, "hallucinated_"+answer
	return layout{"HaluEval", "a right and a hallucinated text from each row", named(context, question, right, wrong), func(row dataset.Row) ([]Example, error) {
		var errs []error
		cell := func(column string) string {
			if column == "" {
				return ""
			}
			value, err := row.Text(column)
			errs = append(errs, err)
			return value
		}
		input := func(column string) grounding.Input {
			return grounding.Input{Question: cell(question), Answer: cell(column), Context: []string{cell(context)}}
		}
		examples := []Example{{ID: "right", Input: input(right), Gold: 1}, {ID: "hallucinated", Input: input(wrong)}}
		return examples, cmp.Or(errs...)
	}}
}
