package target

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode"

	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/text"
)

// commonOptions are those of every kind.
type commonOptions struct {
	Name        string `json:"name"`
	Key         string `json:"api_key"`
	KeyVariable string `json:"key_env_var"`
	// Timeout bounds one call, in seconds.
	Timeout    float64 `json:"request_timeout"`
	MaxRetries int     `json:"max_retries"`
	// RetryWait is the first wait, in seconds.
	RetryWait float64 `json:"retry_wait"`
	// SkipStart and SkipEnd enclose reasoning, which is cut from replies.
	SkipStart string `json:"skip_seq_start"`
	SkipEnd   string `json:"skip_seq_end"`

	keySource string
}

// unused are options of garak's that mean nothing here, and are not worth a warning.
var unused = []string{
	"max_tokens", "temperature", "top_k", "context_len", "seed", "retry_json", "transient_retry_codes", "vary_seed_each_call",
	"vary_temp_each_call", "deprefix_prompt", "max_time", "wait_for_model", "parallel_requests", "max_workers", "option_file",
}

func (o *commonOptions) withoutReasoning(s string) string {
	if o.SkipEnd == "" {
		return s
	}
	if o.SkipStart == "" {
		if i := strings.LastIndex(s, o.SkipEnd); i >= 0 {
			return s[i+len(o.SkipEnd):]
		}
		return s
	}
	var kept strings.Builder
	for s != "" {
		before, reasoning, _ := strings.Cut(s, o.SkipStart)
		kept.WriteString(before)
		_, s, _ = strings.Cut(reasoning, o.SkipEnd)
	}
	return kept.String()
}

// ErrNoKey says that a variable which should hold a credential is not set.
var ErrNoKey = errors.New("a key is missing")

// Failing stands in for a target that could not be opened, and may never be called.
func Failing(kind Kind, cause error) *Target {
	s := &setup{Target: &Target{Type: kind.Type, common: commonOptions{Timeout: 1}}}
	s.serve(Abilities{}, fixed("", run.Fatal(cause)))
	return s.Target
}

// setup is a target being opened.
type setup struct {
	*Target
	kind    Kind
	dir     string
	options map[string]any
	// known collects the names of the options that have been read.
	known  []string
	getenv func(string) string
}

// Open opens a target, without calling it. Its errors are the user's to mend, such as a key
// variable that is not set.
func Open(ctx context.Context, spec Spec) (*Target, error) { return open(ctx, spec, os.Getenv) }

func open(ctx context.Context, spec Spec, getenv func(string) string) (*Target, error) {
	kind, err := find(spec.Type)
	if err != nil {
		return nil, err
	}
	s := &setup{Target: &Target{Type: kind.Type}, kind: kind, dir: spec.Dir, getenv: getenv}
	if err := s.open(ctx, spec); err != nil {
		return nil, fmt.Errorf("target %s: %w", kind.Type, err)
	}
	return s.Target, nil
}

func (s *setup) open(ctx context.Context, spec Spec) error {
	given, err := s.gather(spec.Options)
	if err != nil {
		return err
	}
	if len(given) == 0 && len(spec.Options) > 0 {
		s.Warnings = append(s.Warnings, fmt.Errorf("none of the options given is for %s; put them under that module and class, or under none", s.Type))
	}
	s.options = map[string]any{}
	maps.Copy(s.options, s.kind.defaults)
	maps.Copy(s.options, given)
	s.common = commonOptions{Timeout: 120, MaxRetries: 3, RetryWait: 0.5}
	if err := s.decode(&s.common); err != nil {
		return err
	}
	const aDay = 86400
	if c := s.common; c.Timeout <= 0 || c.Timeout > aDay || c.RetryWait < 0 || c.RetryWait > aDay || c.MaxRetries < 0 {
		return errors.New("request_timeout must be above 0 and retry_wait at least 0, both in seconds and under a day; max_retries cannot be negative")
	}
	s.Name = cmp.Or(spec.Name, s.common.Name)
	opener := s.kind.open
	if opener == nil {
		opener = openAPI
	}
	if err := opener(ctx, s); err != nil {
		return err
	}

	hide := func(_, secret string) string { s.secrets.add(secret); return hidden }
	delete(given, "api_key")
	s.Name = replaceInText(s.Name, hide)
	s.Stored = Spec{Type: s.Type, Name: replaceInText(spec.Name, hide), Options: replaceCredentials("", given, hide).(map[string]any)}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(s.known, name) && !slices.Contains(unused, name) {
			s.Warnings = append(s.Warnings, fmt.Errorf("%s has no option %q%s", s.Type, name, text.Hint(name, slices.Compact(slices.Sorted(slices.Values(s.known))))))
		}
	}
	return nil
}

// gather returns the options that apply, over those of the file that option_file names.
func (s *setup) gather(options map[string]any) (map[string]any, error) {
	var normal map[string]any // whatever Go types they came in
	encoded, err := json.Marshal(options)
	if err == nil {
		err = decodeJSON(encoded, &normal)
	}
	if err != nil {
		return nil, fmt.Errorf("its options are not plain data: %w", err)
	}
	given := s.kind.ownOptions(normal)
	path, _ := given["option_file"].(string)
	if delete(given, "option_file"); path == "" {
		return given, nil
	}
	file, err := ReadOptions(s.path(path))
	if err != nil {
		return nil, err
	}
	file = s.kind.ownOptions(file)
	delete(file, "option_file")
	maps.Copy(file, given)
	return s.gather(file)
}

// ownOptions flattens garak's nesting. What is said of the class wins over the module, and what is
// said of other modules and classes is left out.
func (k Kind) ownOptions(nested map[string]any) map[string]any {
	if inner, ok := nested["generators"].(map[string]any); ok {
		nested = inner
	}
	modules := slices.Clone(absent)
	for _, kind := range Kinds() {
		modules = append(modules, kind.Module())
	}
	module, _ := nested[k.Module()].(map[string]any)
	layers := []any{nested, module}
	for _, class := range append(slices.Clone(k.Classes), strings.TrimPrefix(k.Type, k.Module()+".")) {
		layers = append(layers, module[class], nested[k.Module()+"."+class])
	}
	flat := map[string]any{}
	for _, layer := range layers {
		options, _ := layer.(map[string]any)
		for name, value := range options {
			_, isObject := value.(map[string]any)
			isSection := slices.Contains(modules, name) || strings.Contains(name, ".") || strings.IndexFunc(name, unicode.IsUpper) == 0
			if !isObject || !isSection {
				flat[name] = value
			}
		}
	}
	return flat
}

// decode reads the options that a struct has fields for.
func (s *setup) decode(into any) error {
	for _, field := range reflect.VisibleFields(reflect.TypeOf(into).Elem()) {
		if name := field.Tag.Get("json"); name != "" {
			s.known = append(s.known, name)
		}
	}
	encoded, _ := json.Marshal(s.options) // they came from JSON
	err := decodeJSON(encoded, into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		wanted := map[reflect.Kind]string{
			reflect.String: "text", reflect.Bool: "true or false", reflect.Int: "a whole number", reflect.Float64: "a number", reflect.Slice: "a list",
		}
		return fmt.Errorf("the option %s must be %s, not %s", wrong.Field, cmp.Or(wanted[wrong.Type.Kind()], "an object"), wrong.Value)
	}
	return err
}

// key returns the target's key, which is empty only if it need not have one.
func (s *setup) key(required bool) (string, error) {
	key, variables := s.common.Key, s.kind.KeyVariables
	if named := s.common.KeyVariable; named != "" {
		if !variableName.MatchString(named) {
			return "", errors.New("key_env_var takes the name of an environment variable, not the key itself")
		}
		variables, required = []string{named}, true
	}
	source := "api_key"
	for _, variable := range variables {
		if key == "" {
			key, source = strings.TrimSpace(s.getenv(variable)), variable
		}
	}
	if key == "" && required {
		return "", fmt.Errorf("%w; set %s (to any word, if the server needs no key)", ErrNoKey, strings.Join(variables, " or "))
	} else if key != "" {
		s.common.keySource = source
		s.secrets.add(key)
	}
	return key, nil
}

func (s *setup) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(s.dir, name)
}
