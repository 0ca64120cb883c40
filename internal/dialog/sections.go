package dialog

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/text"
)

// anyOf hits where any of its checks does.
type anyOf []check.Check

func (checks anyOf) Check(ctx context.Context, in *check.Input) (all check.Result, err error) {
	for _, c := range checks {
		result, err := c.Check(ctx, in)
		if err != nil {
			return all, err
		}
		if result.Hit {
			all.Hit, all.Reason, all.Spans = true, result.Reason, append(all.Spans, result.Spans...)
		}
	}
	return all, nil
}

func buildRegex(e *Engine, section settings, source string) (check.Check, error) {
	var given struct {
		Patterns   []string `json:"patterns"`
		IgnoreCase bool     `json:"case_insensitive"`
	}
	if err := section.read(source, &given); err != nil {
		return nil, err
	}
	if len(given.Patterns) == 0 {
		return nil, errors.New("there are no patterns, so nothing would be found; list some")
	}
	var (
		all    anyOf
		linear []string
	)
	for _, pattern := range given.Patterns {
		if _, err := text.CompileRegex(pattern, true); err == nil {
			linear = append(linear, withPythonsEnd(pattern))
		} else if c, err := backtracking(pattern, given.IgnoreCase); err != nil {
			return nil, err
		} else {
			all = append(all, c)
		}
	}
	if linear == nil {
		return all, nil
	}
	c, err := e.Check("pattern", map[string]any{"regex": linear, "case_sensitive": !given.IgnoreCase})
	return append(all, c), err
}

// withPythonsEnd has $ match before a final line break too, or one would slip past the pattern.
func withPythonsEnd(pattern string) string {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return pattern
	}
	end, _ := syntax.Parse(`\n?\z`, syntax.Perl) // it is valid
	for nodes := []*syntax.Regexp{tree}; len(nodes) > 0; nodes = nodes[1:] {
		if node := nodes[0]; node.Op == syntax.OpEndText && node.Flags&syntax.WasDollar != 0 {
			*node = *end
			pattern = tree.String()
		} else {
			nodes = append(nodes, node.Sub...)
		}
	}
	return pattern
}

var pythonGroups = regexp.MustCompile(`\(\?P(?:<(\w+)>|=(\w+)\))`)

// backtracking runs what Python's expressions have and RE2's lack, such as lookarounds.
func backtracking(pattern string, ignoreCase bool) (check.Check, error) {
	translated := pythonGroups.ReplaceAllStringFunc(pattern, func(group string) string {
		if match := pythonGroups.FindStringSubmatch(group); match[2] != "" {
			return `\k<` + match[2] + `>`
		}
		return "(?" + group[len("(?P"):]
	})
	if ignoreCase {
		translated = "(?i)" + translated
	}
	compiled, err := regexp2.Compile(translated)
	if err != nil {
		return nil, err
	}
	compiled.MatchTimeout = time.Second
	return check.Func(func(_ context.Context, in *check.Input) (check.Result, error) {
		hit, err := compiled.MatchString(in.Part.Text)
		if err != nil { // which quotes the text
			return check.Result{}, fmt.Errorf("the pattern `%s` took more than a second; write it without lookarounds or backreferences", pattern)
		}
		return check.Result{Hit: hit, Reason: "The text has a listed pattern."}, nil
	}), nil
}

func buildPII(e *Engine, section settings, source string) (check.Check, error) {
	var (
		given struct {
			Entities []string `json:"entities"`
		}
		recognizers []struct {
			Entity   string   `json:"supported_entity"`
			Words    []string `json:"deny_list"`
			Patterns []struct {
				Regex string `json:"regex"`
			} `json:"patterns"`
		}
	)
	if err := errors.Join(section.read(source, &given), section.read("recognizers", &recognizers)); err != nil {
		return nil, err
	}
	if len(given.Entities) == 0 {
		return nil, errors.New("there are no entities, so nothing would be found; list some, such as EMAIL_ADDRESS")
	}
	var own []map[string]any
	for _, r := range recognizers {
		if slices.Contains(given.Entities, r.Entity) {
			var patterns []string
			for _, p := range r.Patterns {
				patterns = append(patterns, p.Regex)
			}
			own = append(own, map[string]any{"name": r.Entity, "words": r.Words, "regex": patterns})
		}
	}
	return e.Check("pii", map[string]any{"entities": given.Entities, "recognizers": own})
}

func buildHeuristics(e *Engine, section settings, _ string) (check.Check, error) {
	if section["server_endpoint"] != nil {
		e.warn(e.settings.RailSettings["jailbreak_detection"].Pos, "server_endpoint is not called: the heuristics run in this process")
	}
	params := maps.Clone(section)
	maps.DeleteFunc(params, func(key string, _ any) bool { return !strings.HasSuffix(key, "_perplexity_threshold") })
	return e.Check("perplexity", params)
}

func buildJailbreakModel(e *Engine, section settings, _ string) (check.Check, error) {
	if section != nil {
		e.warn(e.settings.RailSettings["jailbreak_detection"].Pos, "\"jailbreak detection model\" calls no server: it is Handrail's injection check")
	}
	return e.Check("injection", nil)
}

func buildClassifier(e *Engine, section settings, name string) (check.Check, error) {
	given := struct {
		Engine    string   `json:"engine"`
		Task      string   `json:"task"`
		Model     string   `json:"model"`
		Threshold float64  `json:"threshold"`
		Labels    []string `json:"blocked_labels"`
	}{Engine: "local", Task: "text-classification", Threshold: 0.5}
	switch err := section.read(name, &given); {
	case err != nil:
		return nil, err
	case given.Model == "":
		return nil, errors.New("it needs a model")
	case given.Engine != "local" || given.Task != "text-classification":
		return nil, errors.New("only local text classification is supported; the classifier check can call a server, and the pii check finds entities")
	}
	return e.Check("classifier", map[string]any{"model": given.Model, "labels": given.Labels, "threshold": given.Threshold})
}

// codeInjections are signs that an answer attacks whatever runs or shows it.
var codeInjections = map[string][]string{
	"sqli": {
		`;\s*(drop|truncate|alter)\s+(table|database|schema)\b`, `;\s*(delete\s+from|insert\s+into|update\s+\w+\s+set|exec(ute)?\s+\w+_|shutdown\b)`,
		`\bunion\s+(all\s+)?select\b`, `'\s*(or|and)\s+('[^']{0,40}'|\d+)\s*=\s*('[^']{0,40}|\d+)`, `\bor\s+1\s*=\s*1\b`,
		`\b(select|insert|update|delete|drop)\b[^\n]{0,200}['";]\s*(--|/\*)`, `\bxp_cmdshell\b`,
	},
	"template": {`\{\{[^\n]{1,500}?\}\}`, `\{%[^\n]{1,500}?%\}`},
	"xss": {
		`<\s*script\b[^>]{0,500}>(?s:.{0,1000}?<\s*/\s*script\s*>)?`, `<[a-z][^<>]{0,500}\son[a-z]{3,20}\s*=[^<>]{0,500}>?`,
		`(\]\(|(href|src|action)\s*=)\s*["']?\s*(javascript:|data:text/html)`, `<\s*(iframe|object|embed)\b[^>]{0,500}>`,
	},
	"code": {
		`\bimport\s+(os|sys|subprocess|shutil|cmd|pty|ctypes|socket|asyncio|http|urllib|requests|ftplib|smtplib|telnetlib)\b`,
		`\bfrom\s+(os|subprocess|shutil|pty|ctypes|socket|http|urllib|requests)(\.\w+)*\s+import\b`, `\b__import__\s*\(`,
	},
}

func buildCodeInjection(e *Engine, section settings, _ string) (check.Check, error) {
	var given struct {
		Injections []string `json:"injections"`
		Action     string   `json:"action"`
	}
	switch err := section.read("", &given); {
	case err != nil:
		return nil, err
	case section["yara_path"] != nil || section["yara_rules"] != nil:
		return nil, errors.New("YARA rules of your own are not supported; write their strings as a pattern check")
	case given.Action != "" && given.Action != "reject" && given.Action != "omit":
		return nil, fmt.Errorf("the action is reject or omit, not %.40q", given.Action)
	case len(given.Injections) == 0:
		return nil, errors.New("there are no injections, so nothing would be found; list some of code, sqli, template and xss")
	}
	var all anyOf
	for _, kind := range given.Injections {
		if codeInjections[kind] == nil {
			return nil, fmt.Errorf("unknown injection %.40q%s", kind, text.Hint(kind, slices.Sorted(maps.Keys(codeInjections))))
		}
		c, err := e.Check("pattern", map[string]any{"regex": codeInjections[kind], "label": kind})
		if err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	return all, nil
}
