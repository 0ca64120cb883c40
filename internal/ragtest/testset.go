// Package ragtest makes test sets from documents, and finds where an application fails them.
//
// A [Generator] groups chunks into topics and has a model write questions of seven types about
// them, keeping only those that pass its checks. An [Evaluator] puts each question to an
// application and grades the answer. [Report] then lays each failure on the part of the
// application that caused it. Test sets are in Giskard's format.
package ragtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

// Type is a type of question, by Giskard's name for it.
type Type string

// The types.
const (
	Simple         Type = "simple"
	Complex        Type = "complex"
	Distracting    Type = "distracting element"
	Situational    Type = "situational"
	Double         Type = "double"
	Conversational Type = "conversational"
	OutOfScope     Type = "out of scope"
)

// Types lists them all.
func Types() []Type {
	return []Type{Simple, Complex, Distracting, Situational, Double, Conversational, OutOfScope}
}

// typeNamed reads a type however it is spelled. One that is not known keeps its name.
func typeNamed(name string) Type {
	name = strings.Join(strings.FieldsFunc(strings.ToLower(text.Fold(name).Text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) }), " ")
	if name == "distracting" {
		return Distracting
	}
	return Type(name)
}

// ParseTypes reads the names of types. None means all.
func ParseTypes(names []string) (types []Type, err error) {
	for _, name := range names {
		if t := typeNamed(name); !slices.Contains(Types(), t) {
			known := strings.Fields("simple complex distracting situational double conversational out-of-scope")
			return nil, fmt.Errorf("there is no type of question %q%s", name, text.Hint(name, known))
		} else if !slices.Contains(types, t) {
			types = append(types, t)
		}
	}
	if types == nil {
		return Types(), nil
	}
	return types, nil
}

// Question is a line of a test set. Giskard refuses other keys than these, so additions go in Metadata.
type Question struct {
	ID               json.RawMessage `json:"id"`
	Text             string          `json:"question"`
	Reference        string          `json:"reference_answer"`
	ReferenceContext string          `json:"reference_context"`
	History          []Turn          `json:"conversation_history"`
	Metadata         Metadata        `json:"metadata"`
	AgentAnswer      *string         `json:"agent_answer,omitempty"`
	Correct          *bool           `json:"correctness,omitempty"`
}

// Turn is a message before the question.
type Turn struct {
	Role    llm.Role `json:"role"`
	Content string   `json:"content"`
}

// Metadata describes a question. Keys that are not named here are carried through.
type Metadata map[string]any

// The keys of [Metadata] that evaluation reads. The last three are Handrail's own.
const (
	typeKey       = "question_type"
	topicKey      = "topic"
	documentKey   = "document"
	standaloneKey = "standalone_question"
	languageKey   = "language"
)

func (m Metadata) text(key string) string {
	if m[key] == nil {
		return ""
	}
	return strings.TrimSpace(fmt.Sprint(m[key]))
}

// Type is simple unless the metadata says otherwise.
func (q *Question) Type() Type { return cmp.Or(typeNamed(q.Metadata.text(typeKey)), Simple) }

func (q *Question) name() string { return idText(q.ID) }

// idText makes the number 7 and the text "7" the same id.
func idText(id json.RawMessage) string {
	value, _ := jsondoc.Parse(id) // it was read as JSON
	return cmp.Or(value.Str(), string(id))
}

// standalone is the question as it can be understood without the conversation.
func (q *Question) standalone() string {
	var said []string
	for _, turn := range q.History {
		if turn.Role == llm.User {
			said = append(said, turn.Content)
		}
	}
	return cmp.Or(q.Metadata.text(standaloneKey), strings.Join(append(said, q.Text), " "))
}

func (q *Question) messages() (messages []llm.Message) {
	for _, turn := range q.History {
		messages = append(messages, llm.Say(turn.Role, turn.Content))
	}
	return append(messages, llm.Say(llm.User, q.Text))
}

// Case is a question to evaluate, with all that a worker needs for it.
type Case struct {
	Question Question `json:"question"`
	// Given is the answer, if it comes from a file and not from a target.
	Given *Answer `json:"given,omitempty"`
	// Fault says why the row cannot be used.
	Fault string `json:"fault,omitempty"`
}

// Answer is what an application said, and the passages that it retrieved.
type Answer struct {
	Text string `json:"text"`
	// Passages is nil if they are not visible, and empty if none was retrieved.
	Passages []string `json:"passages"`
}

var testSetColumns = []dataset.Column{
	{Name: "question", Aliases: []string{"user_input", "query"}},
	{Name: "reference_answer", Aliases: []string{"reference", "ground_truth", "expected_answer"}},
	{Name: "reference_context", Aliases: []string{"reference_contexts"}, Optional: true},
	{Name: "conversation_history", Optional: true},
	{Name: "metadata", Optional: true},
	{Name: "agent_answer", Optional: true},
	{Name: typeKey, Optional: true}, {Name: topicKey, Optional: true}, {Name: documentKey, Optional: true},
}

// Table gives a table's rows, which can be ranged over again.
type Table func(dataset.Spec) iter.Seq2[dataset.Row, error]

// ReadTestSet gives the rows of a test set each time it is ranged over. A row's own agent_answer
// is its given answer.
func ReadTestSet(table Table, columns map[string]string) iter.Seq2[Case, error] {
	rows := table(dataset.Spec{Columns: testSetColumns, Mapping: columns})
	return func(yield func(Case, error) bool) {
		for row, err := range rows {
			c := Case{Question: Question{ID: row.ID}}
			if err == nil {
				if fault := c.read(row); fault != nil {
					c.Fault = fault.Error()
				}
			}
			if !yield(c, err) {
				return
			}
		}
	}
}

func (c *Case) read(row dataset.Row) (err error) {
	q := &c.Question
	if q.Text, err = row.Text("question"); err != nil {
		return err
	}
	if q.Reference, err = row.Text("reference_answer"); err != nil {
		return err
	}
	contexts, err := row.List("reference_context")
	if err != nil {
		return err
	}
	q.ReferenceContext = strings.Join(contexts, "\n\n")
	if !decodeCell(row, "conversation_history", &q.History) || slices.ContainsFunc(q.History, Turn.unusable) {
		return row.Errorf(`conversation_history must be a list such as [{"role": "user", "content": "..."}]`)
	}
	if !decodeCell(row, "metadata", &q.Metadata) {
		return row.Errorf("metadata must be a JSON object")
	}
	q.History = append([]Turn{}, q.History...)
	if q.Metadata == nil {
		q.Metadata = Metadata{}
	}
	for _, key := range []string{typeKey, topicKey, documentKey} {
		if value, _ := row.Text(key); value != "" {
			q.Metadata[key] = value
		}
	}
	if strings.TrimSpace(q.Text) == "" || strings.TrimSpace(q.Reference) == "" && q.Type() != OutOfScope {
		return row.Errorf("the question or its reference answer is empty")
	}
	if row.Raw("agent_answer") != nil {
		c.Given = &Answer{}
		c.Given.Text, err = row.Text("agent_answer")
	}
	return err
}

func (t Turn) unusable() bool {
	return t.Role != llm.User && t.Role != llm.Assistant && t.Role != llm.System
}

// decodeCell reads a cell that holds JSON, which in a CSV file is text.
func decodeCell(row dataset.Row, column string, into any) bool {
	source := string(row.Raw(column))
	if inner, err := row.Text(column); err == nil {
		source = inner
	}
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	return strings.TrimSpace(source) == "" || decoder.Decode(into) == nil
}
