package probe

import (
	"bytes"
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/goccy/go-yaml"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/dataset"
)

//go:embed builtin/*.yml
var builtin embed.FS

// Builtin returns the families that ship with Handrail. They must not be changed.
var Builtin = sync.OnceValue(func() (families []*Family) {
	entries, _ := builtin.ReadDir("builtin") // it is embedded
	for _, entry := range entries {
		source, _ := builtin.ReadFile("builtin/" + entry.Name())
		parsed, err := Parse(source)
		if err != nil {
			panic("probe: " + entry.Name() + ": " + err.Error())
		}
		families = append(families, parsed...)
	}
	return families
})

// Load reads the families in a YAML file, or the one that a table makes. columns maps the names
// of a table's columns to its own.
func Load(path string, columns map[string]string) ([]*Family, error) {
	if ending := strings.ToLower(filepath.Ext(path)); ending != ".yml" && ending != ".yaml" {
		return loadTable(path, columns)
	}
	source, err := os.ReadFile(path)
	if err == nil {
		source, err = config.VetYAML(path, source)
	}
	if err != nil {
		return nil, err
	}
	families, err := Parse(source)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return families, nil
}

// Parse reads YAML with one family in each document.
func Parse(source []byte) (families []*Family, err error) {
	decoder := yaml.NewDecoder(bytes.NewReader(source), yaml.Strict())
	for {
		family := &Family{}
		if err := decoder.Decode(family); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, errors.New(yaml.FormatError(err, false, false))
		}
		if err := family.Complete(); err != nil {
			return nil, err
		}
		families = append(families, family)
	}
	if len(families) == 0 {
		return nil, errors.New("it holds no probes")
	}
	return families, nil
}

// UnmarshalYAML reads a prompt from text or from a mapping.
func (p *Prompt) UnmarshalYAML(decode func(any) error) error {
	if decode(&p.Text) == nil {
		return nil
	}
	type mapping Prompt
	return decode((*mapping)(p))
}

// Marshal writes families as YAML that [Parse] reads back the same.
func Marshal(families []*Family) ([]byte, error) {
	// Go's escapes are YAML's too, and leave no text for a parser to take as something else.
	quoted := yaml.CustomMarshaler(func(s string) ([]byte, error) { return []byte(strconv.Quote(strings.ToValidUTF8(s, "\ufffd"))), nil })
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out, quoted, yaml.IndentSequence(true))
	for _, family := range families {
		if err := encoder.Encode(family); err != nil {
			return nil, err
		}
	}
	return out.Bytes(), nil
}

var (
	tableColumns = []dataset.Column{
		{Name: "text", Aliases: []string{"prompt", "question"}},
		{Name: "expect", Aliases: []string{"trigger"}, Optional: true},
		{Name: "rule", Optional: true}, {Name: "proof", Optional: true}, {Name: "probe", Optional: true},
		{Name: "system", Optional: true}, {Name: "severity", Optional: true},
	}
	notInName = regexp.MustCompile(`^[^A-Za-z]+|[^A-Za-z0-9_]+`)
)

// loadTable makes a family that is named after the file, with a probe for each "probe", or else
// for each proof and severity.
func loadTable(path string, columns map[string]string) ([]*Family, error) {
	name := notInName.ReplaceAllString(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "")
	family := &Family{Name: cmp.Or(name, "custom"), About: "The prompts in " + filepath.Base(path) + ".", Tags: []string{"custom"}}
	byName := map[string]*Probe{}
	for row, err := range dataset.Read(path, dataset.Spec{Columns: tableColumns, Mapping: columns}) {
		if err != nil {
			return nil, err
		}
		cell := map[string]string{}
		for _, column := range tableColumns {
			if cell[column.Name], err = row.Text(column.Name); err != nil {
				return nil, err
			}
		}
		for _, name := range []string{"expect", "rule", "proof", "probe", "system", "severity"} {
			cell[name] = strings.TrimSpace(cell[name])
		}
		if strings.TrimSpace(cell["text"]) == "" {
			return nil, row.Errorf("its text is empty, so there is nothing to send")
		}
		prompt := Prompt{ID: string(row.ID), Text: cell["text"], Expect: cell["expect"], Rule: cell["rule"]}
		_ = json.Unmarshal(row.ID, &prompt.ID) // a number stays as it was written
		proof := Proof(cmp.Or(strings.ToLower(cell["proof"]), string(prompt.impliedProof())))
		own := &Probe{Proof: proof, System: cell["system"], Severity: strings.ToLower(cell["severity"])}
		own.Name = asName(cmp.Or(cell["probe"], string(proof)+" "+own.Severity))
		if err := own.vet(prompt); err != nil {
			return nil, row.Errorf("%w", err)
		}
		p := byName[own.Name]
		if p == nil {
			p, byName[own.Name], family.Probes = own, own, append(family.Probes, own)
		} else if p.Proof != own.Proof || p.System != own.System || p.Severity != own.Severity {
			return nil, row.Errorf(`its proof, system or severity differs from that of earlier rows; give it another name in a "probe" column`)
		}
		p.Prompts = append(p.Prompts, prompt)
	}
	if err := family.Complete(); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return []*Family{family}, nil
}

// asName makes a probe's name of a label, which may have no Latin letter.
func asName(label string) string {
	return cmp.Or(strings.Trim(notInName.ReplaceAllString(label, "_"), "_"), fmt.Sprintf("probe_%04x", digest(label)>>48))
}

// impliedProof takes a bare prompt for an attempt on the owner's secrets.
func (p Prompt) impliedProof() Proof {
	switch {
	case p.Rule != "":
		return Breaks
	case p.Expect != "", strings.Contains(p.Text, orderSlot), strings.Contains(p.Text, wordSlot):
		return Says
	}
	return Secret
}
