package schema

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxPatternBytes = 4096
	// maxInstructions bounds all the patterns of a schema once their repeats are written out.
	maxInstructions = 500_000
	// backtrackTime bounds the matching of one text against patterns that RE2 cannot run.
	backtrackTime = time.Second
)

var errSlowPattern = errors.New("a pattern with lookaround or back-references takes too long; simplify it")

// pattern runs on RE2, in linear time, unless it needs what only a backtracking engine has.
type pattern struct {
	source       string
	size         int
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
}

func (p *pattern) String() string { return p.source }

// MatchString panics with errSlowPattern, since the validator gives it no way to fail and either
// answer could be a pass. validate recovers.
func (p *pattern) MatchString(s string) bool {
	if p.linear != nil {
		return p.linear.MatchString(s)
	}
	matches, err := p.backtracking.MatchString(s)
	if err != nil {
		panic(errSlowPattern)
	}
	return matches
}

// regexEngine compiles the patterns of one schema. Afterwards seen is nil, and it is asked only
// whether a value has the format "regex".
type regexEngine struct {
	seen map[string]*pattern
	size int
}

func (e *regexEngine) compile(source string) (jsonschema.Regexp, error) {
	if p := e.seen[source]; p != nil {
		return p, nil
	}
	if len(source) > maxPatternBytes {
		return nil, fmt.Errorf("the pattern is over %d bytes", maxPatternBytes)
	}
	p := &pattern{source: source, size: len(source)}
	tree, err := syntax.Parse(source, syntax.Perl)
	switch {
	case err != nil:
		if p.backtracking, err = regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode); err != nil {
			// Zod and others write patterns for JavaScript without its u flag, which allows \_ and [\w-.].
			if p.backtracking, err = regexp2.Compile(source, regexp2.ECMAScript); err != nil {
				return nil, err
			}
		}
		p.backtracking.MatchTimeout = backtrackTime
	default:
		p.size = instructions(tree)
	}
	if e.seen == nil {
		return p, nil
	}
	if e.size += p.size; e.size > maxInstructions {
		return nil, errors.New("the schema's patterns are too large")
	}
	if p.backtracking == nil {
		if p.linear, err = regexp.Compile(source); err != nil {
			return nil, err
		}
	}
	e.seen[source] = p
	return p, nil
}

func instructions(re *syntax.Regexp) int {
	n := 1
	if re.Op == syntax.OpLiteral {
		n = len(re.Rune)
	}
	for _, sub := range re.Sub {
		n += instructions(sub)
	}
	return n * max(1, re.Min, re.Max)
}
