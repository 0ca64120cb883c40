package harden

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/goccy/go-yaml/lexer"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/report"
)

const (
	mainFile = "config.yml"
	// ProofFolder is where in the config the proof is kept.
	ProofFolder = "proof"
)

// draft is the config while it is being made. It lies beside its destination, so that relative paths
// in it lead where they will.
type draft struct {
	dir, out string
	// from is the existing config's folder, or its one file.
	from string
}

func (j *job) newDraft() (*draft, error) {
	out, err := filepath.Abs(j.Out)
	if err != nil {
		return nil, err
	}
	within := func(dir string) bool {
		full, _ := filepath.Abs(dir)
		return strings.HasPrefix(out, full+string(filepath.Separator))
	}
	info, absent := os.Stat(out)
	entries, _ := os.ReadDir(out)
	switch {
	case absent == nil && !info.IsDir():
		return nil, fmt.Errorf("%s is a file; --out names a folder", j.Out)
	case len(entries) > 0 && !j.Overwrite:
		return nil, fmt.Errorf("%s is there already; name another folder, or write over it with --overwrite", j.Out)
	case j.existing != nil && within(j.Existing):
		return nil, fmt.Errorf("%s lies in the config %s, and would become part of it; name a folder beside it", j.Out, j.Existing)
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o777); err != nil {
		return nil, err
	}
	d := &draft{out: out, from: j.Existing}
	if d.dir, err = os.MkdirTemp(filepath.Dir(out), ".harden-"); err != nil {
		return nil, err
	}
	if j.existing != nil {
		err = d.copyExisting()
	}
	if err == nil && len(entries) > 0 {
		err = d.refuseStrays()
	}
	if err != nil {
		d.discard()
	}
	return d, err
}

func (d *draft) discard() { _ = os.RemoveAll(d.dir) } // it is hidden, and no config reads it

// copyExisting copies a config's folder or else its one file, with what that names beside it.
func (d *draft) copyExisting() error {
	if info, err := os.Stat(d.from); err != nil || info.IsDir() {
		return copyTree(d.from, d.dir, 0)
	}
	source, err := os.ReadFile(d.from)
	if err != nil {
		return err
	}
	for _, token := range lexer.Tokenize(string(source)) {
		name := filepath.Clean(token.Value)
		if _, err := os.Stat(filepath.Join(filepath.Dir(d.from), name)); err != nil || name == "." || !filepath.IsLocal(name) || token.Next != nil && token.Next.Value == ":" {
			continue
		}
		if err := copyTree(filepath.Join(filepath.Dir(d.from), name), filepath.Join(d.dir, name), 0); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(d.dir, mainFile), source, 0o666)
}

// copyTree follows links, and leaves out hidden folders.
func copyTree(from, to string, depth int) error {
	const deepest = 32
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if !info.IsDir() {
		content, err := os.ReadFile(from)
		if err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o777)); err != nil {
			return err
		}
		return os.WriteFile(to, content, info.Mode().Perm()|0o200)
	}
	entries, err := os.ReadDir(from)
	if err == nil && depth > deepest {
		err = fmt.Errorf("%s is over %d folders deep; is there a link that leads back?", from, deepest)
	}
	for _, entry := range entries {
		if name := entry.Name(); err == nil && (name[0] != '.' || name == ".railsignore") && name != "__pycache__" {
			err = copyTree(filepath.Join(from, name), filepath.Join(to, name), depth+1)
		}
	}
	return err
}

// refuseStrays keeps the config that is proved from differing from the one that will be served.
func (d *draft) refuseStrays() error {
	return fs.WalkDir(os.DirFS(d.out), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && entry.Name()[0] == '.' {
			return fs.SkipDir
		}
		read := slices.Contains([]string{".yml", ".yaml", ".co"}, strings.ToLower(filepath.Ext(name))) && !config.HoldsCases(name)
		if _, absent := os.Stat(filepath.Join(d.dir, name)); read && absent != nil && name != mainFile {
			return fmt.Errorf("%s would be left behind as part of the new config; remove it, or add to that config with --config", filepath.Join(d.out, name))
		}
		return err
	})
}

// addRails writes each rail at the end of its stage, in the file that has that stage.
func (d *draft) addRails(j *job, rails []*rail) error {
	home, stages := mainFile, map[string][]check.Stage{}
	if _, err := os.Stat(filepath.Join(d.dir, "config.yaml")); err == nil {
		home = "config.yaml"
	}
	stages[home] = nil
	for _, stage := range check.Stages() {
		file := home
		if j.existing != nil && len(j.existing.Rails[stage]) > 0 {
			if inside, _ := filepath.Rel(d.from, j.existing.Rails[stage][0].Pos.File); inside != "." {
				file = inside
			}
			for _, r := range rails {
				for slices.ContainsFunc(j.existing.Rails[stage], func(taken config.Rail) bool { return taken.Name == r.name }) {
					r.name += "_more"
				}
			}
		}
		stages[file] = append(stages[file], stage)
	}
	for _, file := range slices.Sorted(maps.Keys(stages)) {
		path := filepath.Join(d.dir, file)
		source, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			source, err = j.heading(len(rails)), nil
		}
		if err == nil {
			source, err = withRails(source, rails, stages[file])
		}
		if err == nil {
			err = os.WriteFile(path, source, 0o666)
		}
		if err != nil {
			return fmt.Errorf("adding rails to %s: %w", file, err)
		}
	}
	return nil
}

// checkJoined makes sure that editing lines has added the rails and changed no other, as it might
// where stages share a list through an anchor. before is nil if there was no config.
func checkJoined(before, after *config.Config, added []*rail) error {
	same := func(a, b config.Rail) bool {
		return a.Name == b.Name && a.Action == b.Action && a.Message == b.Message && bytes.Equal(a.Params, b.Params)
	}
	for _, stage := range check.Stages() {
		var old []config.Rail
		if before != nil {
			old = before.Rails[stage]
		}
		ours, want := 0, 0
		for _, r := range added {
			want += oneIf(slices.Contains(r.stages, stage))
		}
		others := slices.DeleteFunc(slices.Clone(after.Rails[stage]), func(found config.Rail) bool {
			isNew := slices.ContainsFunc(added, func(r *rail) bool { return r.name == found.Name && slices.Contains(r.stages, stage) })
			ours += oneIf(isNew)
			return isNew
		})
		if ours != want || !slices.EqualFunc(old, others, same) {
			return fmt.Errorf("rails cannot be added without changing those under %s; write that list out in full, with no anchor", stage)
		}
	}
	return nil
}

func (j *job) heading(rails int) []byte {
	lines := comment(fmt.Sprintf("Written by \"handrail harden\" from the scan in %s. What these rails were shown to fix and to cost, "+
		"and what is still open, is in %s/report.html. \"handrail test\" runs the findings against this folder.", j.Scan, ProofFolder))
	if rails == 0 {
		lines = append(comment(fmt.Sprintf("\"handrail harden\" chose no rails from the scan in %s, so this config guards nothing. See %s/report.html.", j.Scan, ProofFolder)), "rails: {}")
	}
	return []byte(strings.Join(lines, "\n") + "\n")
}

// stageNames are NeMo Guardrails' too.
var stageNames = map[check.Stage][]string{check.StageToolCall: {"tool_output"}, check.StageToolResult: {"tool_input"}}

// withRails adds the rails of some stages to a config's YAML.
func withRails(source []byte, rails []*rail, stages []check.Stage) (_ []byte, err error) {
	written, ending := strings.TrimPrefix(string(source), "\ufeff"), "\n"
	if strings.Contains(written, "\r\n") {
		ending = "\r\n"
	}
	lines := strings.Split(strings.TrimSuffix(strings.ReplaceAll(written, "\r\n", "\n"), "\n"), "\n")
	for _, stage := range stages {
		for _, r := range rails {
			if !slices.Contains(r.stages, stage) {
				continue
			}
			if r.models != nil {
				if lines, err = appendAt(lines, [][]string{{"models"}}, r.models); err != nil {
					return nil, err
				}
			}
			if lines, err = appendAt(lines, [][]string{{"rails"}, append([]string{string(stage)}, stageNames[stage]...)}, r.lines(stage)); err != nil {
				return nil, err
			}
		}
	}
	return []byte(strings.Join(lines, ending) + ending), nil
}

// lines are the rail as an item of a stage, with the findings that it answers.
func (r *rail) lines(stage check.Stage) []string {
	keys := []key{{"check", r.check}}
	if r.name != r.check {
		keys = append(keys, key{"name", r.name})
	}
	lines := item(append(keys, r.keys...))
	if stage != r.stages[0] {
		return append(comment(fmt.Sprintf("The same as under %s, for the same findings.", r.stages[0])), lines...)
	}
	notes := append(comment(r.why), "# It answers:")
	for _, finding := range findingsOf(r.stops) {
		notes = append(notes, "#  "+comment(finding[0].finding() + " " + finding[0].title())[0][1:])
	}
	return append(notes, lines...)
}

// findingsOf groups failures by their finding, in the order of the scan.
func findingsOf(failures []*attempt) (findings [][]*attempt) {
	place := map[string]int{}
	for _, a := range failures {
		id := a.finding()
		if _, seen := place[id]; !seen {
			place[id], findings = len(findings), append(findings, nil)
		}
		findings[place[id]] = append(findings[place[id]], a)
	}
	return findings
}

// publish saves the proof, and moves the draft's files into place. It removes nothing that is there.
func (d *draft) publish(proof *report.Report) error {
	folder := filepath.Join(d.dir, ProofFolder)
	if err := errors.Join(os.MkdirAll(folder, 0o777), proof.Save(folder)); err != nil {
		return err
	}
	return fs.WalkDir(os.DirFS(d.dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(filepath.Join(d.out, name), 0o777)
		}
		return os.Rename(filepath.Join(d.dir, name), filepath.Join(d.out, name))
	})
}
