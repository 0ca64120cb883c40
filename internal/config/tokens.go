package config

import (
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/token"
)

// Limits on one file. The parser's cost grows faster than its input with depth and with the
// number and length of keys, so those are counted before it runs.
const (
	maxFileSize  = 2 << 20
	maxDepth     = 64
	maxKeys      = 10_000
	maxKeyLength = 256
	// maxWeight bounds a file with its aliases written out: its text, and nodeWeight for each value.
	maxWeight  = 32 << 20
	nodeWeight = 32
)

func (t *tree) withinLimits(tokens token.Tokens) bool {
	var brackets, keys int
	var indents []int
	nest := func(column int) {
		for len(indents) > 0 && indents[len(indents)-1] >= column {
			indents = indents[:len(indents)-1]
		}
		indents = append(indents, column)
	}
	for _, tk := range tokens {
		switch tk.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets = max(0, brackets-1)
		case token.SequenceEntryType, token.MappingKeyType:
			nest(tk.Position.Column)
		case token.MappingValueType:
			keys++
			if tk.Prev == nil {
				continue
			}
			if len(tk.Prev.Value) > maxKeyLength {
				t.errorf(t.at(tk.Prev), "a key is longer than %d bytes; if this is text with a colon in it, put it in quotes", maxKeyLength)
				return false
			}
			if brackets == 0 {
				nest(tk.Prev.Position.Column)
			}
		}
		if brackets+len(indents) > maxDepth {
			t.errorf(t.at(tk), "values are nested more than %d deep", maxDepth)
			return false
		}
		if keys > maxKeys {
			t.errorf(t.at(tk), "the file has more than %d keys, the limit for a config", maxKeys)
			return false
		}
	}
	return true
}

var (
	tabInText = regexp.MustCompile(`\S *\t[ \t]*\S`)
	// falseSpace is what YAML copied from a web page has for indentation, or after a colon or dash.
	falseSpace = regexp.MustCompile(`(^-?|:)\x{a0}`)
)

// readsFaithfully refuses what the parser would silently lose: a document after an empty one, and
// a tab inside text. It also refuses no-break spaces that would make structure into text.
func (t *tree) readsFaithfully(tokens token.Tokens) bool {
	var started, ended, headed bool
	directiveLine := 0
	for _, tk := range tokens {
		switch {
		case tk.Type == token.DirectiveType:
			directiveLine = tk.Position.Line
		case tk.Type == token.CommentType, tk.Position.Line == directiveLine:
		case t.several && tk.Type == token.DocumentHeaderType:
			ended, headed = ended || headed, true
		case tk.Type == token.DocumentHeaderType, tk.Type == token.DocumentEndType:
			started, ended = true, started
		case ended:
			t.errorf(t.at(tk), "a second YAML document starts here; remove the --- or ... above it")
			return false
		case tk.Type == token.DoubleQuoteType && strings.Contains(tk.Value, "\t") && strings.Contains(strings.TrimSpace(tk.Origin), "\t"),
			tk.Type == token.StringType && !inBlock(tk) && tabInText.MatchString(tk.Origin):
			t.errorf(t.at(tk), `this text has a tab in it; use a space, or write \t inside double quotes`)
			return false
		case tk.Type == token.StringType && !inBlock(tk) && falseSpace.MatchString(tk.Value):
			t.errorf(t.at(tk), "there is a no-break space here, as in text copied from a web page; type a plain space")
			return false
		default:
			started, headed = true, false
		}
	}
	return true
}

// inBlock reports whether tk is the text after | or >.
func inBlock(tk *token.Token) bool {
	before := tk.Prev
	if before != nil && before.Type == token.CommentType {
		before = before.Prev
	}
	return before != nil && (before.Type == token.LiteralType || before.Type == token.FoldedType)
}
