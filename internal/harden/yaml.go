package harden

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/handrail-llm/handrail/internal/text"
)

// A config is edited as lines, so that all of it that is not added to stays as its owner wrote it.

const commentWidth = 110

// comment wraps a text as comment lines, out of which nothing in it can break.
func comment(s string) (lines []string) {
	for _, word := range strings.Fields(text.ForTerminal(s)) {
		if n := len(lines); n == 0 || len(lines[n-1])+len(word) >= commentWidth {
			lines = append(lines, "#")
		}
		lines[len(lines)-1] += " " + word
	}
	return lines
}

// item writes a mapping as an item of a list.
func item(keys []key) (lines []string) {
	for _, k := range keys {
		list, isList := k.value.([]string)
		if line := "  " + k.name + ": " + inline(k.value); !isList || len(line) <= commentWidth {
			lines = append(lines, line)
			continue
		}
		lines = append(lines, "  "+k.name+":")
		for _, value := range list {
			lines = append(lines, "    - "+inline(value))
		}
	}
	lines[0] = "-" + lines[0][1:]
	return lines
}

var (
	plainWord = regexp.MustCompile(`^[A-Za-z][\w.-]*$`)
	keywords  = strings.Fields("true false null yes no on off y n")
)

// inline writes a value on one line. Go's escapes are YAML's too.
func inline(value any) string {
	var items []string
	switch value := value.(type) {
	case string:
		if plainWord.MatchString(value) && !slices.Contains(keywords, strings.ToLower(value)) {
			return value
		}
		return strconv.Quote(strings.ToValidUTF8(value, "\ufffd"))
	case []string:
		for _, s := range value {
			items = append(items, inline(s))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case map[string]string:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			items = append(items, name+": "+inline(value[name]))
		}
		return "{" + strings.Join(items, ", ") + "}"
	}
	return fmt.Sprint(value)
}

func indented(by int, lines []string) (moved []string) {
	for _, line := range lines {
		moved = append(moved, strings.Repeat(" ", by)+line)
	}
	return moved
}

// appendAt adds items to the list at a path of keys, making whatever is missing on the way. Each
// step of the path lists the names that the key may have. A mapping at its end has the list as "flows".
func appendAt(lines []string, path [][]string, items []string) ([]string, error) {
	parsed, err := parser.ParseBytes([]byte(strings.Join(lines, "\n")), 0)
	if err != nil {
		return nil, err
	}
	var node ast.Node
	for _, document := range parsed.Docs {
		if document.Body != nil {
			node = document.Body
		}
	}
	if root, ok := node.(*ast.MappingNode); ok && root.IsFlowStyle {
		return respell(lines, 0, len(lines), 0, nil, node, path, items)
	}
	end, margin := blockEnd(lines, 0, -1), 0
	for depth := 0; ; depth++ {
		var entry *ast.MappingValueNode
		if mapping, ok := node.(*ast.MappingNode); ok {
			margin = mapping.Values[0].Key.GetToken().Position.Column - 1
			if depth == len(path) {
				path = append(slices.Clip(path), []string{"flows"})
			}
			for _, candidate := range mapping.Values {
				if slices.Contains(path[depth], strings.ToLower(candidate.Key.GetToken().Value)) {
					entry = candidate
				}
			}
		} else if list, ok := node.(*ast.SequenceNode); ok && depth == len(path) {
			return slices.Insert(lines, end, indented(list.Start.Position.Column-1, items)...), nil
		} else if node != nil {
			return nil, errors.New("it does not have the form of a config")
		}
		if entry == nil {
			for _, names := range slices.Backward(path[depth:]) {
				items = append([]string{names[0] + ":"}, indented(2, items)...)
			}
			return slices.Insert(lines, end, indented(margin, items)...), nil
		}
		start := entry.Key.GetToken().Position.Line - 1
		end, node = blockEnd(lines, start+1, margin), entry.Value
		if anchor, ok := node.(*ast.AnchorNode); ok {
			node = anchor.Value
		}
		if _, empty := node.(*ast.NullNode); empty && strings.HasSuffix(strings.TrimSpace(lines[start]), ":") {
			node, margin = nil, margin+2
		} else if !isBlock(node) {
			return respell(lines, start, end, margin, entry.Key, node, path, items)
		}
	}
}

func isBlock(node ast.Node) bool {
	mapping, isMapping := node.(*ast.MappingNode)
	list, isList := node.(*ast.SequenceNode)
	return isMapping && !mapping.IsFlowStyle || isList && !list.IsFlowStyle
}

// blockEnd returns the line after the last that belongs to a key with the given margin.
func blockEnd(lines []string, from, margin int) int {
	end := from
	for i := from; i < len(lines); i++ {
		content := strings.TrimLeft(lines[i], " ")
		switch indent := len(lines[i]) - len(content); {
		case content == "", content[0] == '#' && indent <= margin:
		case indent > margin, indent == margin && (content == "-" || strings.HasPrefix(content, "- ")):
			end = i + 1
		default:
			return end
		}
	}
	return end
}

// respell writes a value that is on one line, or in brackets, as a block, and then adds to that.
func respell(lines []string, start, end, margin int, name, node ast.Node, path [][]string, items []string) ([]string, error) {
	var value any
	if err := yaml.NodeToValue(node, &value, yaml.UseOrderedMap()); err != nil {
		return nil, fmt.Errorf("line %d cannot be added to; write its list out in full", start+1)
	}
	var block []string
	if single, isText := value.(string); isText {
		value = []any{single}
	}
	encoded, err := yaml.MarshalWithOptions(value, yaml.IndentSequence(false))
	if err != nil {
		return nil, err
	}
	if written := strings.TrimSpace(string(encoded)); !slices.Contains([]string{"null", "[]", "{}"}, written) {
		block = strings.Split(written, "\n")
	}
	if name != nil {
		block = append([]string{name.GetToken().Value + ":"}, indented(2, block)...)
	}
	return appendAt(slices.Replace(lines, start, end, indented(margin, block)...), path, items)
}
