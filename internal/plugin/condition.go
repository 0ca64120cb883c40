package plugin

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// condition says when a parameter is shown. It goes into the parameter's schema as "x-visible",
// where the console reads it. With Key it holds if that value reads as Equals or, without Equals,
// if the value is not empty, zero or false.
type condition struct {
	Key    string       `json:"key,omitempty"`
	Equals *string      `json:"equals,omitempty"`
	Not    *condition   `json:"not,omitempty"`
	All    []*condition `json:"all,omitempty"`
	Any    []*condition `json:"any,omitempty"`
}

func (c *condition) holds(values map[string]any) bool {
	switch value := values[c.Key]; {
	case c.Not != nil:
		return !c.Not.holds(values)
	case c.All != nil:
		return !slices.ContainsFunc(c.All, func(each *condition) bool { return !each.holds(values) })
	case c.Any != nil:
		return slices.ContainsFunc(c.Any, func(each *condition) bool { return each.holds(values) })
	case c.Equals != nil:
		return plainText(value) == *c.Equals
	default:
		return !slices.Contains([]string{"", "0", "false"}, plainText(value))
	}
}

// plainText writes a value as JavaScript would.
func plainText(value any) string {
	if text, isText := value.(string); isText || value == nil {
		return text
	}
	return strings.TrimSuffix(fmt.Sprint(value), ".0")
}

// javaScript matches what a manifest's expression has that Go's grammar does not.
var javaScript = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'[^'\\]*'|[=!]==|\bmodel\.\w+`)

// parseCondition reads an expression such as model.mode == 'strict' && !model.quiet. It returns
// nil for any other kind, and the parameter is then always shown. keys maps names to a rail's keys.
func parseCondition(source string, keys map[string]string) *condition {
	expression, err := parser.ParseExpr(javaScript.ReplaceAllStringFunc(source, func(found string) string {
		switch found[0] {
		case '\'':
			return strconv.Quote(found[1 : len(found)-1])
		case '=', '!':
			return found[:2]
		case 'm': // a name may be one of Go's keywords
			return "model_" + strings.TrimPrefix(found, "model.")
		}
		return found
	}))
	if err != nil {
		return nil
	}
	return conditionOf(expression, keys)
}

func conditionOf(expression ast.Expr, keys map[string]string) *condition {
	switch e := ast.Unparen(expression).(type) {
	case *ast.Ident:
		if name, ok := strings.CutPrefix(e.Name, "model_"); ok && keys[name] != "" {
			return &condition{Key: keys[name]}
		}
	case *ast.UnaryExpr:
		if inner := conditionOf(e.X, keys); e.Op == token.NOT && inner != nil {
			return &condition{Not: inner}
		}
	case *ast.BinaryExpr:
		left, right := conditionOf(e.X, keys), conditionOf(e.Y, keys)
		switch literal, isLiteral := literalOf(e.Y); {
		case left == nil:
		case e.Op == token.LAND && right != nil:
			return &condition{All: []*condition{left, right}}
		case e.Op == token.LOR && right != nil:
			return &condition{Any: []*condition{left, right}}
		case left.Key == "" || left.Equals != nil || !isLiteral:
		case e.Op == token.EQL:
			return &condition{Key: left.Key, Equals: &literal}
		case e.Op == token.NEQ:
			return &condition{Not: &condition{Key: left.Key, Equals: &literal}}
		}
	}
	return nil
}

func literalOf(expression ast.Expr) (string, bool) {
	switch e := expression.(type) {
	case *ast.Ident:
		return e.Name, e.Name == "true" || e.Name == "false"
	case *ast.BasicLit:
		if text, err := strconv.Unquote(e.Value); err == nil {
			return text, true
		}
		return e.Value, true
	}
	return "", false
}
