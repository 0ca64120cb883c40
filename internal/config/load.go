package config

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/colang"
)

// maxRails is the most rails that a stage can have.
const maxRails = 1000

// Load reads the config at path, which is one YAML file or a folder. A folder's files are merged:
// models, prompts and context add up. specs are the checks that rails
// may name. The error joins an [*Error] for each fault.
func Load(path string, specs []check.Spec) (*Config, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	dir, files := filepath.Dir(path), []string{path}
	var found contents
	if info.IsDir() {
		if found, err = listFolder(path); err != nil {
			return nil, err
		}
		if found.empty() {
			return nil, noConfig(path)
		}
		if ids := found.configsIn(path); len(ids) > 1 {
			return nil, Pos{File: path}.Errorf("this is a folder of %d configs; name one of them, such as %s", len(ids), filepath.Join(path, ids[0]))
		}
		dir, files = path, found.yaml
	}
	l := newLoader(idOf(path, info.IsDir()), absolute(dir), specs)
	l.config.path, l.config.givenDir = path, dir
	l.readFolder(dir, found)
	for _, file := range files {
		source, _ := readFile(file) // a fault is reported below
		l.readPlugins(file, source)
	}
	for _, file := range files {
		if source, err := readFile(file); err != nil {
			l.errorf(Pos{File: file}, "%v", fileError(file, err).Err)
		} else {
			l.read(file, source)
		}
	}
	return l.finish(path)
}

// Parse reads a config from text. filename is only for positions: relative paths in the config
// start from the working folder.
func Parse(id, filename string, source []byte, specs []check.Spec) (*Config, error) {
	l := newLoader(id, ".", specs)
	l.readPlugins(filename, source)
	l.read(filename, source)
	return l.finish(filename)
}

func idOf(path string, isDir bool) string {
	name := filepath.Base(absolute(path))
	if isDir {
		return name
	}
	return strings.TrimSuffix(name, filepath.Ext(name))
}

// A loader builds one config from its files.
type loader struct {
	faults
	config *Config
	specs  []check.Spec
	claims map[string]*node
	// programs are the Colang files, and imports the items of import_paths.
	programs []*colang.Program
	imports  []*node
}

func newLoader(id, dir string, specs []check.Spec) *loader {
	return &loader{specs: specs, claims: map[string]*node{}, config: &Config{
		ID: id, Dir: dir, MaxText: DefaultMaxText, Rails: map[check.Stage][]Rail{}, Parallel: map[check.Stage]bool{},
		Dialog: Dialog{LowestTemperature: defaultLowestTemperature, Data: defaultData()},
	}}
}

// claim records that n gives something of which a config has only one. If another node already
// has, it returns that one.
func (l *loader) claim(what string, n *node) *node {
	first := l.claims[what]
	if first == nil {
		l.claims[what] = n
	}
	return first
}

func (l *loader) read(file string, source []byte) {
	l.digest(source)
	root := parseYAML(&l.faults, file, source)
	if root == nil {
		return
	}
	if root.shape != mapping {
		l.errorf(root.pos, "a config is a mapping with keys such as \"models\" and \"rails\", not %s; if this file is no part of the config, name it in .railsignore", shapeNames[root.shape])
		return
	}
	root = l.conform(root, configKeys.form(), "the config")
	configKeys.apply(l, root)
	l.keepData(root)
}

func (l *loader) finish(path string) (*Config, error) {
	l.link()
	if d := &l.config.Dialog; d.Passthrough && d.SingleCall {
		l.errorf(l.claims["passthrough"].keyPos, "passthrough sends the caller's messages and single_call sends a prompt; turn one of them off")
	}
	if err := l.err(); err != nil {
		return nil, err
	}
	c := l.config
	for _, rails := range c.Rails {
		for i := range rails {
			if _, own := rails[i].KeyPos["on_block"]; !own && rails[i].Flow == "" {
				rails[i].ErrorOnBlock = c.ErrorOnBlock
			}
		}
	}
	if len(c.Rails) == 0 && c.Knowledge == nil && len(c.Dialog.Program.Intents) == 0 {
		l.warnf(Pos{File: path}, "this config has no rails, so it checks nothing")
	}
	c.Warnings = inOrder(l.warnings)
	return c, nil
}
