package config

import (
	"crypto/sha256"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/text"
)

// FlowCheck is the Check of a rail that is a flow.
const FlowCheck = "flow"

// readFolder reads what a folder holds beside YAML. It comes first, since rails name flows.
func (l *loader) readFolder(dir string, found contents) {
	for _, file := range found.colang {
		source, ok := l.readText(file)
		if !ok {
			continue
		}
		id, _ := filepath.Rel(filepath.Dir(dir), file)
		program, err := colang.Parse(file, filepath.ToSlash(id), source)
		if l.blame(err); program != nil {
			l.programs = append(l.programs, program)
		}
	}
	for _, file := range found.documents {
		if !strings.EqualFold(filepath.Ext(file), ".md") {
			l.warnf(Pos{File: file}, "only Markdown files, ending in .md, are read under kb/")
		} else if source, ok := l.readText(file); ok {
			l.config.Dialog.Documents = append(l.config.Dialog.Documents, source)
		}
	}
	l.config.Dialog.Python = append(l.config.Dialog.Python, found.python...)
	l.config.PluginFiles = append(l.config.PluginFiles, found.modulesIn(l.config.Dir)...)
}

func (l *loader) readText(file string) (string, bool) {
	source, err := readFile(file)
	switch {
	case err != nil:
		l.errorf(Pos{File: file}, "%v", fileError(file, err).Err)
	case len(source) > maxFileSize:
		l.errorf(Pos{File: file}, "this file is larger than %d MB; split it", maxFileSize>>20)
	case !utf8.Valid(decode(source)):
		l.errorf(Pos{File: file}, "this file is not UTF-8; save it in that encoding")
	default:
		l.digest(source)
		return string(decode(source)), true
	}
	return "", false
}

func (l *loader) digest(source []byte) {
	sum := &l.config.Dialog.Digest
	*sum = sha256.Sum256(slices.Concat(sum[:], source))
}

func (l *loader) blame(err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, one := range joined.Unwrap() {
			l.blame(one)
		}
	} else if fault, ok := errors.AsType[*colang.Error](err); ok {
		l.errorf(Pos(fault.Pos), "%s", fault.Message)
	}
}

// link joins the Colang of the folder, and then that of each folder which it imports.
func (l *loader) link() {
	program, shadowed := colang.Link(l.programs...)
	for _, warning := range shadowed {
		l.warnf(Pos(warning.Pos), "%s", warning.Message)
	}
	seen := []string{absolute(l.config.Dir)}
	for i := 0; i < len(l.imports); i++ { // an import may add more
		n := l.imports[i]
		dir := l.findImport(n)
		if dir == "" || slices.Contains(seen, absolute(dir)) {
			continue
		}
		seen = append(seen, absolute(dir))
		found, err := listFolder(dir)
		if err != nil {
			l.errorf(n.pos, "%v", err)
			continue
		}
		own := len(l.programs)
		l.readFolder(dir, found)
		for _, file := range found.yaml {
			if source, err := readFile(file); err != nil {
				l.errorf(n.pos, "%v", fileError(file, err))
			} else {
				l.read(file, source)
			}
		}
		imported, _ := colang.Link(l.programs[own:]...)
		program = program.Over(imported, nil)
	}
	l.config.Dialog.Program = program
}

func (l *loader) findImport(n *node) string {
	bases := slices.Concat([]string{l.config.Dir, filepath.Dir(absolute(l.config.Dir)), "."}, filepath.SplitList(os.Getenv("COLANGPATH")))
	for _, base := range bases {
		dir := check.Env{Dir: base}.Path(n.text)
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			return dir
		}
	}
	l.errorf(n.pos, "there is no folder %.200q in the config, beside it, in the working folder or in COLANGPATH", n.text)
	return ""
}

// flowKeys are the keys of a rail that is a flow. What it does and says is written in the flow.
var flowKeys = append(keys[Rail]{
	{"flow", aString, "The Colang flow, or NeMo Guardrails' built-in rail.", func(r *Rail, v *node) { r.Flow = colang.Name(v.text) }},
}, slices.DeleteFunc(slices.Clone(railKeys), func(k key[Rail]) bool {
	return !slices.Contains([]string{"name", "on_error", "history", "timeout", "when", "unless"}, k.name)
})...)

// namesFlow tells a flow from a check, even a misspelt one. The built-in flows, whose names all
// have a space, are not known here.
func (l *loader) namesFlow(n *node) bool {
	if n.shape != scalar {
		return n.get("flow") != nil && n.get("check") == nil
	}
	name, _ := colang.SplitCall(n.text)
	for _, program := range l.programs {
		if slices.ContainsFunc(program.Flows, func(f *colang.Flow) bool { return f.Name == name }) {
			return true
		}
	}
	return strings.Contains(name, " ") && text.Closest(name, l.checkNames()) == "" ||
		len(l.imports) > 0 && choose(name, l.checkNames()) < 0
}

func (l *loader) flowRail(n *node) (Rail, bool) {
	before := l.failures
	rail := Rail{Pos: n.pos, Check: FlowCheck, Flow: colang.Name(n.text), Action: check.Block, Timeout: time.Minute, KeyPos: map[string]Pos{}}
	if n.shape == mapping {
		n = l.conform(n, strict(flowKeys.form("flow")), "a flow")
		for _, field := range n.children {
			rail.KeyPos[field.key] = field.keyPos
		}
		flowKeys.apply(&rail, n)
		l.checkConditions(rail)
	}
	keepFirst(&rail.Name, rail.Flow)
	return rail, l.failures == before
}
