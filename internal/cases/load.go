package cases

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/trace"
)

// maxFile is some 5,000 cases, and the limit of any YAML file.
const maxFile = 2 << 20

// Find returns the files of cases at the given paths. A folder is searched for *.test.yml.
func Find(paths []string) (files []string, err error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("there are no cases at %s: %w", path, errors.Unwrap(err))
		}
		before := len(files)
		if !info.IsDir() {
			files = append(files, filepath.Clean(path))
			continue
		}
		err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
			switch {
			case err != nil:
			case entry.IsDir() && name != "." && strings.HasPrefix(entry.Name(), "."):
				return fs.SkipDir
			case !entry.IsDir() && config.HoldsCases(name):
				files = append(files, filepath.Join(path, name))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s has no cases; put them in a file whose name ends in .test.yml", path)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

// Load reads a file of cases, and refuses any that could not fail. If configPath is not empty, it
// is the config under test whatever the file says.
func Load(path, configPath string) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > maxFile {
		return nil, fmt.Errorf("%s is over %d MB; split it", path, maxFile>>20)
	}
	source, err := os.ReadFile(path)
	if err == nil {
		source, err = config.VetYAML(path, source)
	}
	if err != nil {
		return nil, err
	}
	f := &File{Path: path}
	if err := f.decode(source); err != nil {
		return nil, err
	}
	if f.Config != "" && !filepath.IsAbs(f.Config) {
		f.Config = filepath.Join(filepath.Dir(path), f.Config)
	}
	if f.Config = cmp.Or(configPath, f.Config, configNear(path)); f.Config == "" {
		return nil, fmt.Errorf("%s: no config.yml is beside or above this file; give \"config\" in it, or --config", path)
	}
	var faults []error
	named := map[string]int{}
	for _, c := range f.Cases {
		err := c.complete(f.Setting)
		if first := named[c.Name]; err == nil && first > 0 {
			err = fmt.Errorf("the case at line %d has this name too", first)
		}
		if named[c.Name] = c.Line; err != nil {
			faults = append(faults, fmt.Errorf("%s:%d: %w", path, c.Line, err))
		}
	}
	return f, errors.Join(faults...)
}

func (f *File) decode(source []byte) error {
	parsed, err := parser.ParseBytes(source, 0)
	if err != nil {
		return f.placed(err)
	}
	documents := slices.DeleteFunc(parsed.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil })
	if len(documents) > 1 {
		return fmt.Errorf("%s: this file has several YAML documents; put all cases in one list", f.Path)
	}
	if len(documents) == 1 {
		if err := yaml.NodeToValue(documents[0].Body, f, yaml.Strict()); err != nil {
			return f.placed(err)
		}
	}
	if len(f.Cases) == 0 || slices.Contains(f.Cases, nil) {
		return fmt.Errorf("%s: list the cases under \"cases\", with none empty", f.Path)
	}
	found, _ := (&yaml.PathBuilder{}).Root().Child("cases").Build().FilterNode(documents[0].Body)
	for i, c := range f.Cases {
		c.File, c.Line = f.Path, 1
		if list, ok := found.(*ast.SequenceNode); ok {
			c.Line = list.Values[i].GetToken().Position.Line
		}
	}
	return nil
}

// placed words an error of the YAML library as the config's faults are.
func (f *File) placed(err error) error {
	fault, ok := errors.AsType[yaml.Error](err)
	if !ok || fault.GetToken() == nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	at, message := fault.GetToken(), fault.GetMessage()
	if _, unknown := errors.AsType[*yaml.UnknownFieldError](err); unknown {
		message = fmt.Sprintf("unknown key %q here", at.Value)
		if closest := text.Closest(at.Value, keys()); closest != "" && closest != at.Value {
			message += fmt.Sprintf("; did you mean %q?", closest)
		}
	}
	return fmt.Errorf("%s:%d:%d: %s", f.Path, at.Position.Line, at.Position.Column, message)
}

func keys() (names []string) {
	for _, part := range []any{File{}, Case{}, Expect{}, Reply{}, Tool{}} {
		for _, field := range reflect.VisibleFields(reflect.TypeOf(part)) {
			if name, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); len(name) > 1 {
				names = append(names, name)
			}
		}
	}
	return names
}

// configNear returns NAME.yml for NAME.test.yml, or else the nearest folder that has a config.yml.
func configNear(path string) string {
	exists := func(name string) bool { _, err := os.Stat(name); return err == nil }
	dir, base := filepath.Split(path)
	if stem, ending, _ := strings.Cut(base, ".test."); stem != "config" && exists(filepath.Join(dir, stem+"."+ending)) {
		return filepath.Join(dir, stem+"."+ending)
	}
	for dir = filepath.Clean(dir); ; dir = filepath.Join(dir, "..") {
		if exists(filepath.Join(dir, "config.yml")) || exists(filepath.Join(dir, "config.yaml")) {
			return dir
		}
		if full, err := filepath.Abs(dir); err != nil || full == filepath.Dir(full) {
			return ""
		}
	}
}

// complete gives the case its file's setting and its turns as a list, and returns its first fault.
func (c *Case) complete(file Setting) error {
	c.System, c.Stream = cmp.Or(c.System, file.System), c.Stream || file.Stream
	if c.Tools == nil {
		c.Tools = file.Tools
	}
	variables := map[string]any{}
	maps.Copy(variables, file.Context)
	maps.Copy(variables, c.Context)
	c.Context = variables

	switch inline := !reflect.ValueOf(c.Turn).IsZero(); {
	case strings.TrimSpace(c.Name) == "":
		return errors.New(`give the case a "name"`)
	case inline && len(c.Turns) > 0:
		return errors.New(`with "turns", each turn has its own "user", "model" and "expect"`)
	case len(c.Turns) == 0:
		c.Turns, c.Turn = []Turn{c.Turn}, Turn{}
	}
	expects := false
	for i, turn := range c.Turns {
		if err := turn.vet(i == 0); err != nil && len(c.Turns) > 1 {
			return fmt.Errorf("turn %d: %w", i+1, err)
		} else if err != nil {
			return err
		}
		expects = expects || turn.Expect != nil
	}
	if !expects {
		return errors.New(`this case cannot fail; say what should happen under "expect"`)
	}
	return nil
}

var statuses = []string{string(trace.Passed), string(trace.Modified), string(trace.Blocked), string(trace.Failed)}

func (t Turn) vet(first bool) error {
	e := t.Expect
	switch {
	case t.User == nil && (first || t.ToolResult == "" || t.Documents != nil):
		return errors.New(`give what the user writes, as "user"`)
	case t.User != nil && (t.Tool == "") != (t.ToolResult == ""):
		return errors.New(`beside "user", "tool" and "tool_result" go together`)
	case e == nil:
		return nil
	case e.Status != "" && !slices.Contains(statuses, string(e.Status)):
		return fmt.Errorf("unknown status %q%s", e.Status, text.Hint(string(e.Status), statuses))
	case e.Status == "" && e.Rail == "" && len(e.Hits) == 0 && e.Reply == nil && e.ToolCalls == nil && e.ModelCalls == nil &&
		len(e.terms())+len(e.Sent.terms())+len(e.History.terms()) == 0:
		return errors.New(`"expect" is empty, so it cannot fail`)
	}
	for _, m := range []*Match{&e.Match, e.Sent, e.History} {
		if slices.Contains(m.terms(), "") {
			return errors.New(`an empty text is in every text; to expect no answer, write reply: ""`)
		}
		for _, expression := range cmp.Or(m, &Match{}).Matches {
			if _, err := regexp.Compile(expression); err != nil {
				return fmt.Errorf("matches: %w", err)
			}
		}
	}
	return nil
}

func (m *Match) terms() []string {
	if m == nil {
		return nil
	}
	return slices.Concat(m.Contains, m.Excludes, m.Matches)
}
