package topic

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/text"
)

// Fitting takes time in proportion to the product of these.
const (
	maxTopics   = 1000
	maxExamples = 50_000
)

// examples maps each topic to its texts.
type examples map[string][]string

// readExamples reads the parameter, which is a file's name or the mapping itself.
func readExamples(env check.Env, given json.RawMessage) (all examples, err error) {
	var file string
	if json.Unmarshal(given, &file) == nil && file != "" {
		all, err = readTable(env.Path(file))
	} else if json.Unmarshal(given, &all) != nil || len(all) == 0 {
		err = errors.New("give a file with the columns text and label, or a mapping from each topic to a list of texts")
	}
	if err != nil {
		return nil, err
	}
	count, spellings := 0, map[string]string{}
	for _, name := range all.names() {
		// A stray "Politics" would be a topic of its own, which a rule on "politics" lets through.
		key := strings.ToLower(strings.TrimRight(plain(name), "."))
		if other, ok := spellings[key]; ok {
			return nil, fmt.Errorf("the topics %+q and %+q look like one; spell it one way", other, name)
		}
		spellings[key] = name
		texts := all[name]
		if strings.TrimSpace(name) == "" {
			return nil, errors.New("a topic has no name")
		} else if len(texts) == 0 {
			return nil, fmt.Errorf("the topic %q has no examples", name)
		}
		for i := range texts {
			if texts[i] = plain(texts[i]); texts[i] == "" {
				return nil, fmt.Errorf("example %d of %q is blank", i+1, name)
			}
		}
		count += len(texts)
	}
	if len(all) > maxTopics || count > maxExamples {
		return nil, fmt.Errorf("there are %d topics and %d examples, and the limits are %d and %d; about ten examples of each are enough",
			len(all), count, maxTopics, maxExamples)
	}
	return all, nil
}

func readTable(path string) (examples, error) {
	all := examples{}
	columns := []dataset.Column{{Name: "text"}, {Name: "label", Aliases: []string{"topic", "intent"}}}
	for row, err := range dataset.Read(path, dataset.Spec{Columns: columns}) {
		if err != nil {
			return nil, err
		}
		example, err := row.Text("text")
		if err != nil {
			return nil, err
		}
		label, err := row.Text("label")
		if err != nil {
			return nil, err
		}
		if label = strings.TrimSpace(label); label == "" || plain(example) == "" {
			return nil, row.Errorf("the text or the label is blank")
		}
		all[label] = append(all[label], example)
	}
	return all, nil
}

func (e examples) names() []string { return slices.Sorted(maps.Keys(e)) }

func plain(s string) string { return strings.TrimSpace(text.Fold(s).Text) }
