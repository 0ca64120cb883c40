package colang

import (
	"maps"
	"regexp"
	"strconv"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// loop is a while statement being compiled.
type loop struct {
	start  int
	breaks []int
}

func (p *parser) emit(op Op) int {
	op.Pos = p.line.pos
	p.flow.Ops = append(p.flow.Ops, op)
	if op.Var != "" && op.Kind != Say && p.assigned[op.Var] == 0 {
		p.assigned[op.Var] = p.depth
	}
	return len(p.flow.Ops) - 1
}

// land makes jumps lead to the next op.
func (p *parser) land(jumps ...int) {
	for _, at := range jumps {
		p.flow.Ops[at].target = len(p.flow.Ops)
	}
}

func (p *parser) read(name string) {
	if p.assigned[name] == 0 && !p.reads[name] {
		p.reads[name], p.flow.Reads = true, append(p.flow.Reads, name)
	}
}

func (p *parser) scan(source string) *exprParser {
	doom := func(message string) {
		p.flow.doomed = append(p.flow.doomed, p.line.pos.errorf("each turn that comes here fails: %s", message))
	}
	field := func(name string) { p.flow.Fields = append(p.flow.Fields, name) }
	return &exprParser{tokens: scan(source), read: p.read, field: field, doom: doom}
}

func (p *parser) block(header line) {
	if !p.within(header) {
		fail("expected an indented block below this line")
	}
	if p.depth++; p.depth > MaxDepth {
		fail("blocks are nested more than %d deep", MaxDepth)
	}
	first := len(p.flow.Ops)
	for p.within(header) {
		p.statement(header)
	}
	for _, op := range p.flow.Ops[first:] {
		if p.assigned[op.Var] == p.depth {
			delete(p.assigned, op.Var)
		}
	}
	p.depth--
}

var (
	assignment     = regexp.MustCompile(`(?s)^(?:set\s+)?\$([\pL_][\pL\d_]*)\s*([-+]?)=\s*(.*)$`)
	statementWords = []string{"user", "bot", "event", "create", "execute", "do", "if", "else", "while", "when", "stop", "priority", "break", "continue", "return"}
)

func (p *parser) statement(outer line) {
	if match := assignment.FindStringSubmatch(p.advance()); match != nil {
		p.assignment(match[1], match[2], match[3])
		return
	}
	switch word, rest := cutWord(p.line.text); word {
	case "user", "event":
		p.wait(p.line.text)
	case "bot":
		p.bot(rest)
	case "execute", "exec", "run":
		p.execute("", rest)
	case "create", "new", "infer":
		name, args := p.signature(strings.TrimPrefix(rest, "event "))
		p.emit(Op{Kind: Create, Name: name, args: args})
	case "do":
		p.do(rest)
	case "if":
		p.conditional(outer, rest)
	case "while":
		p.while(rest)
	case "when":
		p.when(outer, rest)
	case "priority":
		p.priority(rest)
	case "meta":
		p.meta()
	case "label", "checkpoint":
		p.labels[rest] = len(p.flow.Ops)
	case "goto", "go":
		p.gotos = append(p.gotos, p.emit(Op{Kind: jump, Name: strings.TrimPrefix(rest, "to ")}))
	case "stop", "abort":
		p.emit(Op{Kind: Stop})
	case "return", "done":
		p.emit(Op{Kind: leave})
	case "break", "continue", "pass":
		if p.loop != nil && word == "break" {
			p.loop.breaks = append(p.loop.breaks, p.emit(Op{Kind: jump}))
		} else if p.loop != nil && word == "continue" {
			p.emit(Op{Kind: jump, target: p.loop.start})
		}
	case "else", "elif":
		fail("this %q has no \"if\" or \"when\" at the same indentation", word)
	default:
		if strings.HasPrefix(word, "$") {
			fail("expected an assignment to a whole variable, as in $name = value")
		}
		fail("unknown statement %.40q%s", word, text.Hint(word, statementWords))
	}
}

func (p *parser) assignment(name, op, source string) {
	switch word, rest := cutWord(source); {
	case op == "" && source == "...":
		p.emit(Op{Kind: Generate, Name: "generate_value", Var: name, Comment: p.line.comment})
	case op == "" && (word == "execute" || word == "exec" || word == "run"):
		p.execute(name, rest)
	case op == "":
		p.emit(Op{Kind: Set, Var: name, value: p.scan(source).whole()})
	default:
		value := p.scan(source)
		p.emit(Op{Kind: Set, Var: name, value: binary(op, value.variable(name), value.whole())})
	}
}

func (p *parser) execute(variable, source string) {
	name, args := p.signature(source)
	p.emit(Op{Kind: Execute, Name: name, Var: variable, args: args})
}

var (
	withArguments = regexp.MustCompile(`^([^(]+?) (?:with|for) ((?:\$|\w+\s*=).*)$`)
	argumentLine  = regexp.MustCompile(`^\$?\w+:\s`)
)

// signature reads a name and its arguments, which are in brackets, after "with", or on lines below.
func (p *parser) signature(source string) (string, map[string]expr) {
	name, list, bracketed := strings.Cut(withArguments.ReplaceAllString(source, "$1($2)"), "(")
	if name = Name(name); name == "" || strings.ContainsAny(name, `$"=`) {
		fail("expected a name here, with any arguments in brackets, as in name(key=$value)")
	}
	if !bracketed {
		list = ")"
	}
	parser := p.scan(list)
	args := parser.arguments()
	parser.end()
	for header := p.line; p.within(header) && argumentLine.MatchString(p.lines[0].text); {
		maps.Copy(args, p.scan(p.advance()+")").arguments())
	}
	return name, args
}

var flowParameter = regexp.MustCompile(`\$?(\w+)\s*=\s*("[^"]*"|'[^']*'|[^\s,)]+)`)

// SplitCall takes apart the name of a rail or a subflow, such as "check input $model=sentry".
func SplitCall(source string) (name string, params map[string]string) {
	end := strings.IndexAny(source, "$(")
	if end < 0 {
		return Name(source), nil
	}
	params = map[string]string{}
	for _, match := range flowParameter.FindAllStringSubmatch(source[end:], -1) {
		params[match[1]] = unquote(match[2])
	}
	return Name(source[:end]), params
}

func (p *parser) do(source string) {
	if strings.HasPrefix(source, "$") {
		p.emit(Op{Kind: Do, value: p.scan(source).whole()})
		return
	}
	name, params := SplitCall(source)
	if name == "" {
		fail("expected the name of a subflow")
	}
	args := map[string]expr{}
	for key, value := range params {
		if args[key] = constant(value); strings.HasPrefix(value, "$") {
			args[key] = p.scan(value).whole()
		}
	}
	p.emit(Op{Kind: Do, Name: name, args: args})
}

// inline reads a name with the texts that define it in place: in quotes after it, or below it.
func (p *parser) inline(source string, into *[]*Phrases) string {
	source = strings.TrimPrefix(source, "says ")
	if match := withArguments.FindStringSubmatch(source); match != nil && !strings.Contains(match[1], `"`) {
		source = match[1] // NeMo Guardrails reads these, to no effect
	}
	phrases := &Phrases{Pos: p.line.pos, Name: Name(source)}
	if quote := strings.IndexByte(source, '"'); quote >= 0 {
		if phrases.Texts = []string{unquote(source[quote:])}; quote > 0 {
			phrases.Name = Name(source[:quote])
		} else {
			phrases.Name = Name(phrases.Texts[0])
		}
	}
	for p.within(p.line) && p.lines[0].quoted() {
		phrases.Texts, p.lines = append(phrases.Texts, unquote(p.lines[0].text)), p.lines[1:]
	}
	if phrases.Name == "" {
		fail("expected a name, or ... for any")
	}
	if phrases.Texts != nil {
		*into = append(*into, phrases)
	}
	return phrases.Name
}

func isAny(name string) bool { return name == "..." || name == "something" || name == "something else" }

func (p *parser) bot(source string) {
	switch {
	case isAny(source):
		p.wait("bot ...")
	case source == "stop":
		p.emit(Op{Kind: Stop})
	case strings.HasPrefix(source, "$"):
		p.emit(Op{Kind: Say, Name: source, Var: source[1:], value: p.scan(source).whole()})
	default:
		p.emit(Op{Kind: Say, Name: p.inline(source, &p.program.Messages), Comment: p.line.comment})
	}
}

var alternative = regexp.MustCompile(`\s+or\s+(user|bot|event)\s`)

// patterns reads "user a", "bot b" or "event C(...)", or several joined by "or".
func (p *parser) patterns(source string, target int) (all []pattern) {
	for one := range strings.SplitSeq(alternative.ReplaceAllString(source, "\n$1 "), "\n") {
		next := pattern{target: target}
		switch word, rest := cutWord(one); word {
		case "user":
			next.event, next.intent = UserIntent, p.inline(rest, &p.program.Intents)
		case "bot":
			next.event, next.intent = BotIntent, p.inline(rest, &p.program.Messages)
		default:
			next.event, next.fields = p.signature(strings.TrimPrefix(one, "event "))
		}
		if isAny(next.intent) {
			next.intent = ""
		}
		all = append(all, next)
	}
	return all
}

func (p *parser) wait(source string) {
	p.emit(Op{Kind: Wait, cases: p.patterns(source, len(p.flow.Ops)+1)})
}

// otherwise moves on to an "else" that belongs to the statement, and returns what follows the word.
func (p *parser) otherwise(outer line) (word, rest string, found bool) {
	if !p.within(outer) {
		return "", "", false
	}
	switch first, rest := cutWord(p.lines[0].text); first {
	case "elif":
		p.advance()
		return "if", rest, true
	case "else":
		p.advance()
		word, rest = cutWord(rest)
		return word, rest, true
	}
	return "", "", false
}

func (p *parser) conditional(outer line, condition string) {
	var ends []int
	for word, more := "if", true; more; {
		if word == "" {
			p.block(p.line)
			break
		} else if word != "if" {
			fail("after \"if\" comes \"else if\" or \"else\", not \"else %.20s\"", word)
		}
		test := p.emit(Op{Kind: jumpUnless, value: p.scan(condition).whole()})
		p.block(p.line)
		ends = append(ends, p.emit(Op{Kind: jump}))
		p.land(test)
		word, condition, more = p.otherwise(outer)
	}
	p.land(ends...)
}

// nextWhen is [parser.otherwise] for "when", whose "else" may be left out.
func (p *parser) nextWhen(outer line) (word, rest string, found bool) {
	if p.within(outer) && strings.HasPrefix(p.lines[0].text, "when ") {
		word, rest = cutWord(p.advance())
		return word, rest, true
	}
	return p.otherwise(outer)
}

func (p *parser) when(outer line, source string) {
	wait := p.emit(Op{Kind: Wait})
	var ends []int
	for word, more := "when", true; more; word, source, more = p.nextWhen(outer) {
		if word == "" {
			source = "user ..."
		} else if word != "when" {
			fail("after \"when\" comes \"else when\" or \"else\", not \"else %.20s\"", word)
		}
		p.flow.Ops[wait].cases = append(p.flow.Ops[wait].cases, p.patterns(source, len(p.flow.Ops))...)
		p.block(p.line)
		ends = append(ends, p.emit(Op{Kind: jump}))
	}
	p.land(ends...)
}

func (p *parser) while(condition string) {
	outer := p.loop
	p.loop = &loop{start: p.emit(Op{Kind: jumpUnless, value: p.scan(condition).whole()})}
	p.block(p.line)
	p.emit(Op{Kind: jump, target: p.loop.start})
	p.land(append(p.loop.breaks, p.loop.start)...)
	p.loop = outer
}

func (p *parser) priority(source string) {
	priority, err := strconv.ParseFloat(source, 64)
	if err != nil || numberToken.FindString(source) != source {
		fail("a priority is a number, such as 2 or 0.5")
	}
	p.flow.Priority = priority
}

// meta reads the oldest way to give a flow's priority: "meta", with "priority: 2" below it.
func (p *parser) meta() {
	if p.line.text != "meta" {
		fail("write \"priority\" and its number on a line of their own")
	}
	for header := p.line; p.within(header); {
		key, value, _ := strings.Cut(p.advance(), ":")
		if key != "priority" {
			fail("\"meta\" can give only a priority; write anything else in the definition, as in \"define extension flow\"")
		}
		p.priority(strings.TrimSpace(value))
	}
}
