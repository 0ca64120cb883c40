// Package prompt renders a config's Jinja templates, with the filters of NeMo Guardrails.
//
// A template is compiled once, from the config's own text, and can read no file. Variables are
// only ever written out: what they hold is never taken for a template.
package prompt

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"

	"github.com/handrail-llm/handrail/internal/colang"
)

// Template is a compiled template. It is safe for concurrent use.
type Template struct {
	source string
	// jinja is nil if the source is plain text.
	jinja *exec.Template
	words []string
}

var environment = sync.OnceValue(func() *exec.Environment {
	return &exec.Environment{
		Context: exec.EmptyContext().Update(builtins.GlobalFunctions), Tests: builtins.Tests, Methods: methods(),
		Filters:           exec.NewFilterSet(map[string]exec.FilterFunction{}).Update(builtins.Filters).Update(filters()),
		ControlStructures: builtins.ControlStructures,
	}
})

var (
	tag    = regexp.MustCompile(`(?s)\{\{.*?\}\}|\{%.*?%\}`)
	opener = regexp.MustCompile(`\{[{%#]`)
	word   = regexp.MustCompile(`[\pL_][\pL\d_]*`)
	// percent is Python's formatting, as in '%.2f' % price, which the library takes for arithmetic.
	percent = regexp.MustCompile(`('[^']*%[^']*'|"[^"]*%[^"]*")\s*%\s*(\([^()]*\)|[\w.]+(?:\[[^\]]*\])*)`)
	loading = regexp.MustCompile(`^\{%[-+]?\s*(include|import|from|extends)\b`)
)

// Compile reads a template. own names further filters, which [OwnFilters] supplies when it is rendered.
func Compile(source string, own ...string) (t *Template, err error) {
	t = &Template{source: source}
	if !opener.MatchString(source) {
		return t, nil
	}
	for _, found := range tag.FindAllString(source, -1) {
		if match := loading.FindStringSubmatch(found); match != nil {
			return nil, fmt.Errorf("a template cannot %s, since it may read no file; write the text in place", match[1])
		}
		t.words = append(t.words, word.FindAllString(found, -1)...)
	}
	slices.Sort(t.words)
	t.words = slices.Compact(t.words)
	source = tag.ReplaceAllStringFunc(source, func(found string) string { return percent.ReplaceAllString(found, "($1 | percent($2))") })
	defer survive(&err)
	if t.jinja, err = exec.NewTemplate("", config.New(), only(source), withOwn(environment(), own)); err != nil {
		return nil, fmt.Errorf("this is not valid Jinja: %w", errors.Unwrap(err)) // the outer error quotes the whole source
	}
	return t, nil
}

// survive turns a panic in the library, which works by reflection, into an error.
func survive(err *error) {
	if p := recover(); p != nil {
		*err = fmt.Errorf("the template failed: %v", p)
	}
}

var (
	variableOrTag = regexp.MustCompile(tag.String() + `|\$[\pL_][\pL\d_]*(\.[\pL_][\pL\d_]*|\[\d+\])*`)
	dollarName    = regexp.MustCompile(`"[^"]*"|'[^']*'|\$`)
)

// CompileMessage reads a bot's message, in which $name stands for {{ name }}. A $ before anything
// but a name, as in $5, is text.
func CompileMessage(source string) (*Template, error) {
	return Compile(variableOrTag.ReplaceAllStringFunc(source, func(found string) string {
		if found[0] == '$' {
			return "{{ " + found[1:] + " }}"
		}
		return dollarName.ReplaceAllStringFunc(found, func(s string) string { return strings.TrimPrefix(s, "$") })
	}))
}

// Fixed reports whether the template gives the same text whatever the variables hold.
func (t *Template) Fixed() bool { return len(t.words) == 0 }

// Mentions reports whether the template may read a variable.
func (t *Template) Mentions(name string) bool {
	_, found := slices.BinarySearch(t.words, name)
	return found
}

// none prints as Jinja prints None, where the library would print nothing. It is false.
type none bool

func (none) String() string { return "None" }

func withNones(value any) any {
	switch value := value.(type) {
	case nil:
		return none(false)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = withNones(item)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, item := range value {
			fields[key] = withNones(item)
		}
		return fields
	}
	return value
}

// Render fills in the template. A variable that is not given prints as nothing.
func (t *Template) Render(vars map[string]any) (text string, err error) {
	if t.jinja == nil {
		return strings.TrimSuffix(t.source, "\n"), nil
	}
	defer survive(&err)
	data := make(map[string]any, len(t.words))
	for _, name := range t.words {
		value, given := vars[name]
		if !given {
			continue
		}
		if history, ok := value.(History); ok && (t.Mentions("script") || t.Mentions("intent")) {
			value = history.forLoops()
		}
		if fields, ok := value.(map[string]any); ok && !strings.Contains(t.source, name+".") && !strings.Contains(t.source, name+"[") {
			value = colang.Simple(fields)
		}
		if data[name] = value; !t.Mentions("none") && !t.Mentions("None") && !t.Mentions("tojson") {
			data[name] = withNones(value)
		}
	}
	if apply, given := vars[OwnFilters].(Apply); given {
		data[OwnFilters] = apply
	}
	var out bounded
	if err := t.jinja.Execute(&out, exec.NewContext(data)); err != nil {
		return "", fmt.Errorf("the template failed: %w", err)
	}
	return out.text.String(), nil
}

type bounded struct{ text strings.Builder }

func (b *bounded) Write(p []byte) (int, error) {
	if b.text.Len()+len(p) > colang.MaxValue {
		return 0, fmt.Errorf("its text passed %d MB", colang.MaxValue>>20)
	}
	return b.text.Write(p)
}

// only is a loader that has one template, under the empty name.
type only string

var errNoFiles = errors.New("a template may read no file")

func (o only) Read(name string) (io.Reader, error) {
	if name != "" {
		return nil, errNoFiles
	}
	return strings.NewReader(string(o)), nil
}

func (only) Resolve(string) (string, error) { return "", errNoFiles }

func (o only) Inherit(string) (loaders.Loader, error) { return o, nil }
