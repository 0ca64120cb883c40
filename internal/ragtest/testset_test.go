package ragtest

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/dataset"
)

func tableOf(source string) Table {
	return func(spec dataset.Spec) iter.Seq2[dataset.Row, error] {
		return func(yield func(dataset.Row, error) bool) {
			dataset.ReadFrom("table", strings.NewReader(source), spec)(yield)
		}
	}
}

func TestATestSetIsReadAsPeopleSaveIt(t *testing.T) {
	const sheet = "\ufeffUser_Input;Reference;Question_Type;conversation_history\r\nWho?;Ann;;\r\nWhy?;;Out-of-scope.;\r\n" +
		`When?;1931;ｄistracting;"[{""role"": ""user"", ""content"": ""Hi""}]"` + "\r\nHow?;;simple;\r\nWhere?;Ghent;;hello\r\n"
	var got []string
	for c, err := range ReadTestSet(tableOf(sheet), nil) {
		if err != nil {
			t.Fatal(err)
		}
		got = append(got, fmt.Sprintf("%s, %s, %.36s", c.Question.standalone(), c.Question.Type(), c.Fault))
	}
	if want := []string{
		"Who?, simple, ", "Why?, out of scope, ", "Hi When?, distracting element, ",
		"How?, simple, table:5: the question or its referen", "Where?, simple, table:6: conversation_history must b",
	}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAnswersFindTheirQuestions(t *testing.T) {
	cases := ReadTestSet(tableOf("id,question,reference_answer\n7,Who?,Ann\n8,When?,1931\n"), nil)
	for _, file := range []string{
		`[{"id": 8, "answer": "b"}, {"id": 7, "answer": "a", "context": [{"page_content": "p"}]}]`,
		"id,question,answer,context\n7,When?,b,\n8,Who?,a,p\n",
		"question,response,sources\nWhen?,b,docs/Staff handbook.pdf\nWho?,a,p\n",
		"question,response,contexts\nWhen?,b,\nWho?,a,p\n",
		`[{"message": "a", "documents": ["p"]}, {"message": "b"}]`,
	} {
		answers, err := ReadAnswers("answers", tableOf(file), nil, "")
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		for c, err := range answers.For(cases) {
			got += fmt.Sprint(c.Given, err)
		}
		if got != "&{a [p]} <nil>&{b []} <nil>" {
			t.Errorf("%s gave %s", file, got)
		}
	}
}
