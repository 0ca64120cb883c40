package colang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// expr is a compiled expression. It fails by a fault.
type expr func(Vars) any

func constant(v any) expr { return func(Vars) any { return v } }

// exprParser descends through Python's levels of precedence.
type exprParser struct {
	tokens []token
	depth  int
	// read is told of each variable, field of each name after a dot, and doom of each part that is
	// sure to fail if it is reached.
	read, field, doom func(string)
	// dataOnly refuses all but literals.
	dataOnly bool
}

// Literal reads a Python literal: text in quotes, a number, True, False, None, or a list or dict
// of them. It refuses variables, operators and calls.
func Literal(source string) (value any, err error) {
	defer catch(&Pos{}, &err)
	p := &exprParser{tokens: scan(source), dataOnly: true}
	return p.whole()(nil), nil
}

func (p *exprParser) whole() expr {
	e := p.expression()
	p.end()
	return e
}

func (p *exprParser) end() {
	if p.tokens[0].kind != tokenEnd {
		if p.tokens[0].text == "=" {
			fail(`unexpected "="; write == to compare`)
		}
		fail("unexpected %.40q", p.tokens[0].text)
	}
}

func (p *exprParser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *exprParser) at(words ...string) bool {
	return p.tokens[0].kind == tokenWord && slices.Contains(words, p.tokens[0].text)
}

func (p *exprParser) take(word string) bool {
	found := p.at(word)
	if found {
		p.next()
	}
	return found
}

func (p *exprParser) expect(word string) {
	if !p.take(word) {
		fail("expected %q before %.40s", word, p.tokens[0].text)
	}
}

func (p *exprParser) expression() expr {
	if p.depth++; p.depth > MaxDepth {
		fail("an expression is nested more than %d deep", MaxDepth)
	}
	defer func() { p.depth-- }()
	if p.dataOnly {
		if p.take("-") {
			value := arithmetic("-", int64(0), p.atom()(nil))
			return constant(value)
		}
		return p.atom()
	}
	value := p.logic("or")
	if !p.take("if") {
		return value
	}
	condition := p.logic("or")
	p.expect("else")
	otherwise := p.expression()
	return func(v Vars) any {
		if True(condition(v)) {
			return value(v)
		}
		return otherwise(v)
	}
}

func (p *exprParser) logic(op string) expr {
	operand := p.negation
	if op == "or" {
		operand = func() expr { return p.logic("and") }
	}
	left := operand()
	if !p.take(op) {
		return left
	}
	right := p.logic(op)
	return func(v Vars) any {
		if first := left(v); True(first) == (op == "or") {
			return first
		}
		return right(v)
	}
}

func (p *exprParser) negation() expr {
	if !p.take("not") {
		return p.comparison()
	}
	operand := p.negation()
	return func(v Vars) any { return !True(operand(v)) }
}

func (p *exprParser) comparison() expr {
	first := p.sum()
	var (
		ops      []string
		operands []expr
	)
	for p.at("==", "!=", "<", "<=", ">", ">=", "in", "is", "not") {
		op := p.next().text
		if op == "not" {
			p.expect("in")
			op = "not in"
		} else if op == "is" && p.take("not") {
			op = "is not"
		}
		ops, operands = append(ops, op), append(operands, p.sum())
	}
	if ops == nil {
		return first
	}
	return func(v Vars) any {
		left := first(v)
		for i, op := range ops {
			right := operands[i](v)
			if !holds(op, left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

func (p *exprParser) sum() expr {
	return p.chain(func() expr { return p.chain(p.signed, "*", "/", "//", "%") }, "+", "-")
}

func (p *exprParser) chain(operand func() expr, ops ...string) expr {
	left := operand()
	for p.at(ops...) {
		op := p.next().text
		left = binary(op, left, operand())
	}
	return left
}

func binary(op string, left, right expr) expr {
	return func(v Vars) any { return arithmetic(op, left(v), right(v)) }
}

func (p *exprParser) signed() expr {
	if p.at("-", "+") {
		op := p.next().text
		return binary(op, constant(int64(0)), p.signed())
	}
	base := p.postfix(p.atom())
	if p.take("**") {
		return binary("**", base, p.signed())
	}
	return base
}

func (p *exprParser) postfix(of expr) expr {
	switch {
	case p.take("."):
		name := p.next()
		if name.kind != tokenWord {
			fail("expected a name after the dot")
		}
		if !p.take("(") {
			p.field(name.text)
			return p.postfix(func(v Vars) any { return attribute(of(v), name.text) })
		}
		method := methods[name.text]
		args, named := p.callArguments(name.text)
		if method == nil {
			fail("there is no method %.40q%s", name.text, text.Hint(name.text, Methods()))
		}
		return p.postfix(func(v Vars) any { return method(call{name.text, of(v), args(v).([]any), named(v).(map[string]any)}) })
	case p.take("["):
		return p.postfix(p.subscript(of))
	}
	return of
}

// callArguments reads a method's arguments. Only format keeps their names.
func (p *exprParser) callArguments(method string) (positional, named expr) {
	var (
		items []expr
		pairs [][2]expr
	)
	p.items(")", func() {
		if p.tokens[0].kind != tokenWord || p.tokens[1].text != "=" {
			items = append(items, p.expression())
			return
		}
		name := p.next().text
		p.next()
		switch at := slices.Index([]string{"sep", "maxsplit"}, name); {
		case method == "format":
			pairs = append(pairs, [2]expr{constant(name), p.expression()})
		case at >= len(items) && strings.HasSuffix(method, "split"):
			items = append(append(items, slices.Repeat([]expr{constant(nil)}, at-len(items))...), p.expression())
		default:
			fail("give this argument of .%.40s() without its name", method)
		}
	})
	return listOf(items), dictOf(pairs)
}

func (p *exprParser) subscript(of expr) expr {
	bounds, colons := [3]expr{constant(nil), constant(nil), constant(nil)}, 0
	for {
		if !p.at(":", "]") || colons == 0 && p.at("]") {
			bounds[colons] = p.expression()
		}
		if colons == 2 || !p.take(":") {
			break
		}
		colons++
	}
	p.expect("]")
	if colons == 0 {
		return func(v Vars) any { return index(of(v), Simple(bounds[0](v))) }
	}
	return func(v Vars) any { return slice(Simple(of(v)), bounds[0](v), bounds[1](v), bounds[2](v)) }
}

// items reads what stands between commas, up to the closing bracket.
func (p *exprParser) items(closer string, item func()) {
	for !p.take(closer) {
		if item(); !p.take(",") {
			p.expect(closer)
			return
		}
	}
}

func (p *exprParser) list(closer string, items ...expr) expr {
	p.items(closer, func() { items = append(items, p.expression()) })
	return listOf(items)
}

func listOf(items []expr) expr {
	return func(v Vars) any {
		values := make([]any, len(items))
		for i, item := range items {
			values[i] = item(v)
		}
		return values
	}
}

func (p *exprParser) dict() expr {
	var pairs [][2]expr
	p.items("}", func() {
		key := p.expression()
		p.expect(":")
		pairs = append(pairs, [2]expr{key, p.expression()})
	})
	return dictOf(pairs)
}

func dictOf(pairs [][2]expr) expr {
	return func(v Vars) any {
		fields := make(map[string]any, len(pairs))
		for _, pair := range pairs {
			fields[Text(pair[0](v))] = pair[1](v)
		}
		delete(fields, StandsFor)
		return fields
	}
}

func (p *exprParser) atom() expr {
	switch t := p.next(); {
	case t.kind == tokenValue:
		for !p.dataOnly && t.quoted() && p.tokens[0].quoted() { // "a" "b" is one text
			t.value = t.value.(string) + p.next().value.(string)
		}
		return constant(t.value)
	case t.text == "[":
		return p.list("]")
	case t.text == "{":
		return p.dict()
	case t.text == "(":
		inner := p.expression()
		if p.take(",") {
			return p.list(")", inner)
		}
		p.expect(")")
		return inner
	case p.dataOnly:
		fail("%.40q is not a literal", t.text)
	case t.kind == tokenVariable:
		return p.variable(t.text[1:])
	case t.text == "f" && p.tokens[0].quoted():
		return p.interpolation(p.next().value.(string))
	case t.text == "len" && p.take("("):
		operand := p.expression()
		p.expect(")")
		return func(v Vars) any { return length(operand(v)) }
	case t.kind == tokenEnd || !isName(t.text):
		fail("expected a value before %s", t.text)
	case p.take("("): // NeMo Guardrails runs the rest of such a folder
		message := fmt.Sprintf("there is no function %.40q: the only one is len; use an action for anything else", t.text)
		p.list(")")
		p.doom(message)
		return func(Vars) any { panic(fault(message)) }
	default:
		fail("%.40q is not a value; write $%.40s for a variable, or put text in quotes", t.text, t.text)
	}
	return nil
}

func (p *exprParser) variable(name string) expr {
	p.read(name)
	return func(v Vars) any { return v[name] }
}

func isName(word string) bool { return !strings.ContainsAny(word, "-+*/%<>=!()[]{},.:") }

// arguments reads "name=value, ..." up to a closing bracket. As in NeMo Guardrails, a bare word
// is text, a variable may stand in quotes, and one that stands alone is passed under its own name.
func (p *exprParser) arguments() map[string]expr {
	args := map[string]expr{}
	p.items(")", func() {
		key := p.next()
		name := strings.TrimPrefix(key.text, "$")
		switch {
		case key.kind == tokenVariable && p.at(",", ")"):
			args[name] = p.variable(name)
		case key.kind == tokenEnd || key.kind == tokenValue || !p.take("=") && !p.take(":"):
			fail("give each argument a name, as in (query=$question)")
		default:
			args[name] = p.argument()
		}
	})
	return args
}

func (p *exprParser) argument() expr {
	t := p.tokens[0]
	if t.kind == tokenEnd || p.tokens[1].text != "," && p.tokens[1].text != ")" {
		return p.expression()
	}
	if quoted, _ := t.value.(string); strings.HasPrefix(quoted, "$") && wordToken.FindString(quoted) == quoted {
		p.next()
		return p.variable(quoted[1:])
	}
	if t.kind == tokenWord && isName(t.text) {
		return constant(p.next().text)
	}
	return p.expression()
}
