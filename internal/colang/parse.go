package colang

import (
	"errors"
	"fmt"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// Parse reads one file. Flows without a name are called after id, which must not depend on where
// the config is mounted. The error joins an [*Error] for each definition that has a fault.
func Parse(file, id, source string) (*Program, error) {
	lines, err := readLines(file, source)
	if err != nil {
		return nil, err
	}
	program := &Program{}
	var faults []error
	for len(lines) > 0 {
		end := 1
		for end < len(lines) && lines[end].indent > lines[0].indent {
			end++
		}
		p := &parser{program: program, id: id, lines: lines[:end]}
		if err := p.definition(); err != nil {
			faults = append(faults, err)
		}
		lines = lines[end:]
	}
	return program, errors.Join(faults...)
}

// parser reads one definition.
type parser struct {
	program *Program
	id      string
	// lines are those still to be read, and line is the one being read.
	lines []line
	line  line

	flow *Flow
	// assigned holds the variables that are sure to be set at this point, with their block's depth.
	assigned map[string]int
	reads    map[string]bool
	depth    int
	loop     *loop
	labels   map[string]int
	gotos    []int
}

func (p *parser) advance() string {
	p.line, p.lines = p.lines[0], p.lines[1:]
	return p.line.text
}

// within reports whether the next line is indented further than the given one.
func (p *parser) within(outer line) bool { return len(p.lines) > 0 && p.lines[0].indent > outer.indent }

// cutWord splits off a text's first word.
func cutWord(s string) (word, rest string) {
	end := strings.IndexAny(s, " \t(")
	if end < 0 {
		return s, ""
	}
	return s[:end], strings.TrimSpace(s[end:])
}

// Name puts single spaces between the words of an intent's, a message's or a flow's name.
func Name(s string) string { return strings.Join(strings.Fields(s), " ") }

var definitionWords = []string{"user", "bot", "flow", "subflow", "extension", "parallel"}

func (p *parser) definition() (err error) {
	defer catch(&p.line.pos, &err)
	word, rest := cutWord(p.advance())
	switch {
	case word == "flow", word == "import", strings.HasPrefix(word, "@"):
		fail("this is Colang 2.x, which Handrail does not run; write the flow in Colang 1.0, which starts with \"define flow\"")
	case word != "define" && word != "def":
		fail("expected \"define\", not %.40q; indent the line if it belongs to the definition above", word)
	}
	flow := &Flow{Pos: p.line.pos, Priority: 1}
	for {
		switch word, rest = cutWord(rest); word {
		case "user":
			p.program.Intents = append(p.program.Intents, p.phrases(rest, rest))
			return nil
		case "bot":
			p.program.Messages = append(p.program.Messages, p.phrases(rest, ""))
			return nil
		case "flow", "subflow":
			flow.Name, flow.Subflow = Name(rest), word == "subflow"
			p.compile(flow)
			return nil
		case "action": // it only documents one
			return nil
		case "extension":
			flow.Extension = true
		case "parallel", "recursive":
			flow.Parallel = true
		case "continuous", "non-interruptable", "noninterruptable":
			flow.Continuous = true
		case "interruption", "repair", "response", "sample", "test": // NeMo Guardrails reads these, to no effect
		default:
			fail("cannot define %.40q%s", word, text.Hint(word, definitionWords))
		}
	}
}

var phraseEscapes = strings.NewReplacer(`\"`, `"`, `\n`, "\n")

func unquote(s string) string {
	if len(s) >= 2 && s[0] == s[len(s)-1] && (s[0] == '"' || s[0] == '\'') {
		s = s[1 : len(s)-1]
	}
	return phraseEscapes.Replace(s)
}

// phrases reads the rest of a definition as texts. The fallback stands in if there are none.
func (p *parser) phrases(name, fallback string) *Phrases {
	phrases := &Phrases{Pos: p.line.pos, Name: Name(name)}
	switch {
	case name == "":
		fail("this definition needs a name")
	case len(p.lines) == 0 && fallback == "":
		fail("%q has no text; put one in quotes on an indented line below", phrases.Name)
	case len(p.lines) == 0:
		phrases.Texts = []string{fallback}
	}
	for len(p.lines) > 0 {
		if word, _ := cutWord(p.advance()); word == "if" || word == "define" {
			fail("expected text in quotes, not %q; a message chooses its words with {%% if %%}, and each definition starts in the margin", word)
		}
		phrases.Texts = append(phrases.Texts, strings.TrimSpace(unquote(p.line.text)))
	}
	return phrases
}

func (p *parser) compile(flow *Flow) {
	var source strings.Builder
	for _, l := range p.lines {
		source.WriteString(strings.Repeat(" ", min(max(l.indent-p.lines[0].indent, 0), 4*MaxDepth)) + l.text + "\n")
	}
	if flow.Source = source.String(); flow.Name == "" {
		flow.Name = fmt.Sprintf("flow at %s:%d", p.id, flow.Pos.Line)
	}
	p.flow, p.assigned, p.reads, p.labels = flow, map[string]int{}, map[string]bool{}, map[string]int{}
	p.block(p.line)
	for _, at := range p.gotos {
		op := &flow.Ops[at]
		target, found := p.labels[op.Name]
		if op.target, p.line.pos = target, op.Pos; !found {
			fail("this flow has no label %q", op.Name)
		}
	}
	p.program.Flows = append(p.program.Flows, flow)
}
