package config

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var coreTags = []string{"!!str", "!!int", "!!float", "!!bool", "!!null", "!!seq", "!!map"}

type anchor struct {
	target *node
	weight int
	used   bool
}

// A tree turns one file's syntax into nodes.
type tree struct {
	*faults
	file    string
	anchors map[string]*anchor
	weight  int
	// several allows more than one document.
	several bool
}

// parseYAML returns the one document in source, or nil if it is empty or cannot be parsed.
func parseYAML(f *faults, file string, source []byte) *node {
	t := &tree{faults: f, file: file, anchors: map[string]*anchor{}}
	for _, document := range t.parse(source) {
		if document.Body == nil || document.Body.Type() == ast.DirectiveType {
			continue
		}
		root := t.build(document.Body)
		if t.weight > maxWeight {
			t.errorf(Pos{File: file}, "the file is too large once its aliases are written out; use fewer of them")
			return nil
		}
		if !root.null() {
			return root
		}
	}
	return nil
}

func (t *tree) parse(source []byte) []*ast.DocumentNode {
	if len(source) > maxFileSize {
		t.errorf(Pos{File: t.file}, "the file is larger than %d MB, the limit for a config", maxFileSize>>20)
		return nil
	}
	source = decode(source)
	line := 0
	for content := range bytes.Lines(source) {
		line++
		if !utf8.Valid(content) || bytes.IndexByte(content, 0) >= 0 {
			t.errorf(Pos{t.file, line, 1}, "this line is not UTF-8 text; save the file as UTF-8")
			return nil
		}
	}
	tokens := lexer.Tokenize(string(source))
	if !t.withinLimits(tokens) || !t.readsFaithfully(tokens) {
		return nil
	}
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		// The error's own text shows the lines around it or ends with the value, and either may hold an API key.
		pos, message := Pos{File: t.file}, "it cannot be parsed"
		if syntax, ok := errors.AsType[yaml.Error](err); ok {
			pos = t.at(syntax.GetToken())
			message, _, _ = strings.Cut(syntax.GetMessage(), `: "`)
		}
		t.errorf(pos, "invalid YAML: %s; %s", message, syntaxCure(message))
		return nil
	}
	return file.Docs
}

// decode removes what editors on Windows add, and ends every line alike.
func decode(source []byte) []byte {
	source, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), source) // neither decoder fails
	return bytes.ReplaceAll(bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
}

func syntaxCure(message string) string {
	switch {
	case strings.Contains(message, "escape"):
		return "put text with backslashes in 'single quotes'"
	case strings.Contains(message, "'\t'"), strings.Contains(message, "tab "):
		return "indent with spaces, not tabs"
	}
	return "check the indentation, and put text with punctuation in quotes"
}

func (t *tree) at(tk *token.Token) Pos {
	if tk == nil || tk.Position == nil {
		return Pos{File: t.file}
	}
	return Pos{t.file, tk.Position.Line, tk.Position.Column}
}

// build never returns nil: what it cannot read is reported and left blank. It does not quote the
// names of aliases and tags, since a password that starts with * or ! is taken for one.
func (t *tree) build(syntax ast.Node) *node {
	if syntax == nil || t.weight > maxWeight {
		return &node{pos: Pos{File: t.file}}
	}
	tk := syntax.GetToken()
	n := &node{pos: t.at(tk)}
	switch syntax := syntax.(type) {
	case *ast.AnchorNode:
		before := t.weight
		n = t.build(syntax.Value)
		n.anchor = &anchor{target: n, weight: t.weight - before}
		t.anchors[syntax.Name.GetToken().Value] = n.anchor
		return n
	case *ast.AliasNode:
		found := t.anchors[syntax.Value.GetToken().Value]
		if found == nil {
			t.errorf(n.pos, "no anchor of this name comes before this alias; if it is text that starts with *, put it in quotes")
			return n
		}
		found.used = true
		t.weight += found.weight
		*n = *found.target
		return n
	case *ast.TagNode:
		if !slices.Contains(coreTags, tk.Value) {
			t.errorf(n.pos, "YAML tags are not supported; if this is text that starts with !, put it in quotes")
			return n
		}
		n = t.build(syntax.Value)
		n.quoted = n.quoted || tk.Value == "!!str"
		return n
	case *ast.MappingKeyNode:
		return t.build(syntax.Value)
	case *ast.MappingNode:
		t.fill(n, syntax.Values)
	case *ast.MappingValueNode:
		t.fill(n, []*ast.MappingValueNode{syntax})
	case *ast.SequenceNode:
		n.shape = list
		for _, item := range syntax.Values {
			child := t.build(item)
			child.key = ""
			rejoin(child, item)
			n.children = append(n.children, child)
		}
	case *ast.LiteralNode:
		n.text, n.quoted, n.block = syntax.Value.Value, true, true
	default:
		if tk != nil && tk.Type != token.ImplicitNullType {
			n.text, n.quoted = tk.Value, tk.Type == token.SingleQuoteType || tk.Type == token.DoubleQuoteType
		}
	}
	t.weight += nodeWeight + len(n.text)
	return n
}

// rejoin mends an item such as llama3:8b, which the parser takes for a mapping if its list stands
// inside braces.
func rejoin(n *node, item ast.Node) {
	pairs, ok := item.(*ast.MappingNode)
	if !ok || pairs.Start.Type == token.MappingStartType || len(pairs.Values) != 1 || len(n.children) != 1 {
		return
	}
	value, colon := n.children[0], pairs.Values[0].Start.Position
	if value.shape == scalar && !value.quoted && value.pos == (Pos{n.pos.File, colon.Line, colon.Column + 1}) {
		*n = node{pos: n.pos, text: value.key + ":" + value.text}
	}
}

// fill makes n a mapping. Its own keys win over merged ones, and earlier merges over later.
func (t *tree) fill(n *node, pairs []*ast.MappingValueNode) {
	n.shape = mapping
	seen := map[string]*node{}
	var merged []*node
	for i, pair := range pairs {
		key, value := t.build(pair.Key), t.build(pair.Value)
		if t.weight > maxWeight { // the rest is left blank, which is no fault of its own
			return
		}
		if i == 0 {
			n.pos = key.pos
		}
		value.key, value.keyPos = key.text, key.pos
		if value.blank() {
			value.pos = key.pos
		}
		switch first := seen[key.text]; {
		case key.shape != scalar:
			t.errorf(key.pos, "a key must be text; if this is a template, put it in quotes")
		case !key.quoted && value.blank() && strings.Contains(key.text, ":"):
			t.errorf(key.pos, "put a space after the colon")
		case pair.Key.IsMergeKey() && value.shape == list:
			merged = append(merged, value.children...)
		case pair.Key.IsMergeKey():
			merged = append(merged, value)
		case first != nil:
			t.errorf(key.pos, "%q is already given on line %d; keep one, or join them", key.text, first.keyPos.Line)
		default:
			seen[key.text] = value
			n.children = append(n.children, value)
		}
	}
	for _, source := range merged {
		if source.shape != mapping {
			t.errorf(source.pos, "<< merges mappings, as in <<: *name")
			continue
		}
		for _, child := range source.children {
			if seen[child.key] == nil {
				seen[child.key] = child
				n.children = append(n.children, child)
			}
		}
	}
}
