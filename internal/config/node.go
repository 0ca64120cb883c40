package config

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type shape int

const (
	scalar shape = iota
	list
	mapping
)

// A node is a YAML value with its aliases and merges resolved. A scalar stays source text until a
// schema says what it is, which is why "007" and "no" survive in a list of words.
type node struct {
	shape shape
	pos   Pos
	// key and keyPos are set if the node is a value in a mapping.
	key    string
	keyPos Pos

	text   string
	quoted bool
	// block says that it was written under | or >.
	block bool
	// value is what a scalar stands for, once it has been through [loader.conform].
	value    any
	children []*node
	anchor   *anchor
}

func (n *node) get(key string) *node {
	if i := slices.IndexFunc(n.children, func(child *node) bool { return child.key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

// blank reports whether nothing at all was written.
func (n *node) blank() bool { return n.shape == scalar && !n.quoted && n.text == "" }

func (n *node) null() bool {
	return n.blank() || n.shape == scalar && !n.quoted && (n.text == "~" || strings.EqualFold(n.text, "null"))
}

// reused reports whether an alias refers to the node.
func (n *node) reused() bool { return n.anchor != nil && n.anchor.used }

// is reports whether a conformed scalar has the given value.
func (n *node) is(value any) bool { return n.value == value }

// data returns a conformed node as the values that encoding/json takes.
func (n *node) data() any {
	switch n.shape {
	case list:
		items := make([]any, len(n.children))
		for i, child := range n.children {
			items[i] = child.data()
		}
		return items
	case mapping:
		return n.fields()
	}
	if n.value == nil { // as in a rail, which is conformed apart
		return n.inferred()
	}
	return n.value
}

func (n *node) fields() map[string]any {
	fields := make(map[string]any, len(n.children))
	for _, child := range n.children {
		fields[child.key] = child.data()
	}
	return fields
}

func texts[S ~string](n *node) []S {
	var all []S
	for _, child := range n.children {
		all = append(all, S(child.text))
	}
	return all
}

// inferred is the value of a scalar about which no schema has anything to say.
func (n *node) inferred() any {
	switch {
	case n.quoted:
		return n.text
	case n.null():
		return nil
	case strings.EqualFold(n.text, "true"), strings.EqualFold(n.text, "false"):
		return strings.EqualFold(n.text, "true")
	}
	if number := parseNumber(n.text); number != nil && !zeroPadded.MatchString(n.text) {
		return number
	}
	return n.text
}

var (
	decimal    = regexp.MustCompile(`^[-+]?(\d+(_\d+)*(\.\d*)?|\.\d+)([eE][-+]?\d+)?$`)
	zeroPadded = regexp.MustCompile(`^[-+]?0\d`)
)

// parseNumber returns an int64 for a whole number, a float64 for another, and else nil.
func parseNumber(s string) any {
	if !decimal.MatchString(s) {
		return nil
	}
	s = strings.ReplaceAll(s, "_", "")
	if whole, err := strconv.ParseInt(s, 10, 64); err == nil {
		return whole
	}
	f, err := strconv.ParseFloat(s, 64)
	switch {
	case err != nil:
		return nil
	case f == math.Trunc(f) && math.Abs(f) < 1<<53:
		return int64(f)
	}
	return f
}
