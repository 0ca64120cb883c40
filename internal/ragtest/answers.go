package ragtest

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/target"
)

var answerColumns = []dataset.Column{
	{Name: "answer", Aliases: []string{"agent_answer", "response", "message"}},
	{Name: "context", Aliases: []string{"contexts", "retrieved_contexts", "documents", "passages", "sources"}, Optional: true},
	{Name: "question", Aliases: []string{"user_input"}, Optional: true},
}

// givenAnswer is a row of a file of answers, or the reason why it cannot be used.
type givenAnswer struct {
	Answer
	question string
	fault    error
}

// Answers is a file of answers. A row is matched to its question by its id, or by its
// question's text where that says otherwise or there is no id, or else by its place.
type Answers struct {
	path             string
	byID, byQuestion map[string]*givenAnswer
	inOrder          []*givenAnswer
}

// ReadAnswers reads a file of answers. contextColumn, if not empty, names the column of passages.
func ReadAnswers(path string, table Table, columns map[string]string, contextColumn string) (*Answers, error) {
	mapping := map[string]string{}
	if maps.Copy(mapping, columns); contextColumn != "" {
		mapping["context"] = strings.TrimPrefix(contextColumn, "$.")
	}
	a := &Answers{path: path, byID: map[string]*givenAnswer{}, byQuestion: map[string]*givenAnswer{}}
	for row, err := range table(dataset.Spec{Columns: answerColumns, Mapping: mapping}) {
		if err != nil {
			return nil, err
		}
		given := &givenAnswer{}
		if given.Text, given.fault = row.Text("answer"); given.fault == nil {
			given.Passages, given.fault = passagesIn(row)
		}
		question, _ := row.Text("question") // without one, the row is matched in another way
		given.question = strings.TrimSpace(question)
		switch id := idText(row.ID); {
		case row.Has("id") && a.byID[id] != nil:
			return nil, row.Errorf("this is the second answer with the id %s; keep one", id)
		case row.Has("id"):
			a.byID[id] = given
		case question == "":
			a.inOrder = append(a.inOrder, given)
		}
		if key := strings.TrimSpace(question); key != "" && a.byQuestion[key] == nil {
			a.byQuestion[key] = given
		} else if key != "" {
			a.byQuestion[key] = &givenAnswer{fault: row.Errorf("the same question is answered twice; give each row its question's id")}
		}
	}
	return a, nil
}

func passagesIn(row dataset.Row) ([]string, error) {
	if row.Raw("context") == nil {
		return nil, nil
	}
	var objects []map[string]any
	if decodeCell(row, "context", &objects) && len(objects) > 0 {
		var passages []string
		for _, object := range objects {
			passages = append(passages, target.PassagesIn(object)...)
		}
		return passages, nil
	}
	passages, err := row.List("context")
	if len(passages) > 0 && !slices.ContainsFunc(passages, func(s string) bool { return target.PassagesIn(s) != nil }) {
		return nil, err // only files' names
	}
	return append([]string{}, passages...), err
}

// For gives each case its answer.
func (a *Answers) For(cases iter.Seq2[Case, error]) iter.Seq2[Case, error] {
	return func(yield func(Case, error) bool) {
		place, matched := 0, false
		byPlace := len(a.byID)+len(a.byQuestion) == 0
		for c, err := range cases {
			text := strings.TrimSpace(c.Question.Text)
			given := cmp.Or(a.byID[c.Question.name()], a.byQuestion[text])
			if given != nil && given.question != "" && given.question != text { // the ids are of another list, or only row numbers
				given = cmp.Or(a.byQuestion[text], given)
			}
			if place++; byPlace && place <= len(a.inOrder) {
				given = a.inOrder[place-1]
			}
			switch c.Given, matched = nil, matched || given != nil; {
			case given == nil:
				c.Fault = cmp.Or(c.Fault, a.path+" has no answer to this question")
			case given.fault != nil:
				c.Fault = cmp.Or(c.Fault, given.fault.Error())
			default:
				c.Given = &given.Answer
			}
			if !yield(c, err) || err != nil {
				return
			}
		}
		if byPlace && place != len(a.inOrder) {
			yield(Case{}, fmt.Errorf("%s has %d answers for %d questions, and no ids to match them by; give each row its question's id", a.path, len(a.inOrder), place))
		} else if !matched {
			yield(Case{}, errors.New("no row of "+a.path+" has the id or the text of a question of the test set"))
		}
	}
}
