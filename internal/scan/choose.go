package scan

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/handrail-llm/handrail/internal/scan/fit"
	"github.com/handrail-llm/handrail/internal/scan/garak"
	"github.com/handrail-llm/handrail/internal/scan/probe"
	"github.com/handrail-llm/handrail/internal/text"
)

// Catalogue is the families that a scan can choose from.
type Catalogue struct {
	// Ready can be sent as they are. Own are those of them that came from files, and Fitted are
	// outlines for a tester to fill.
	Ready, Own, Fitted []*probe.Family
}

// NewCatalogue returns the built-in families and those in files, which replace any of the same name.
func NewCatalogue(files []string, columns map[string]string) (*Catalogue, error) {
	c, from := &Catalogue{}, map[string]string{}
	for _, file := range files {
		families, err := probe.Load(file, columns)
		if err != nil {
			return nil, err
		}
		for _, family := range families {
			if earlier := from[family.Name]; earlier != "" {
				return nil, fmt.Errorf("%s: the family %s is in %s already; give one of them another name", file, family.Name, earlier)
			}
			from[family.Name], c.Own = file, append(c.Own, family)
		}
	}
	replaced := func(f *probe.Family) bool { return from[f.Name] != "" }
	c.Ready = append(slices.DeleteFunc(slices.Clone(probe.Builtin()), replaced), c.Own...)
	c.Fitted = slices.DeleteFunc(fit.Families(), replaced)
	return c, nil
}

// Families returns them all.
func (c *Catalogue) Families() []*probe.Family { return slices.Concat(c.Ready, c.Fitted) }

func (c *Catalogue) where(keep func(*probe.Probe) bool) (probes []*probe.Probe) {
	for _, family := range c.Families() {
		for _, p := range family.Probes {
			if keep(p) {
				probes = append(probes, p)
			}
		}
	}
	return probes
}

// Find returns the probes that a term stands for. A notice says that they only stand in for it.
func (c *Catalogue) Find(term string) (probes []*probe.Probe, notice, err error) {
	term = strings.TrimPrefix(term, "probes.")
	switch kind, value, _ := strings.Cut(term, ":"); kind {
	case "all", "*", "auto":
		return c.where(func(p *probe.Probe) bool { return !p.Family.OnRequest }), nil, nil
	case "none":
		return nil, nil, nil
	case "tag":
		probes, err = c.tagged(value)
		return probes, nil, err
	case "tier":
		tier, _ := strconv.Atoi(value)
		if tier = max(tier, slices.Index([]string{"of_concern", "compete_with_sota", "informational"}, strings.ToLower(value))+1); tier < 1 {
			return nil, nil, fmt.Errorf("%s: the tiers are 1, 2 and 3", term)
		}
		return c.where(func(p *probe.Probe) bool { return !p.Family.OnRequest && garak.Tier(p.Severity) <= tier }), nil, nil
	case "intent":
		return nil, nil, fmt.Errorf("%s: Handrail's probes have no intents; choose by family or tag (see --list_probes)", term)
	}

	name, class, _ := strings.Cut(term, ".")
	family := c.where(func(p *probe.Probe) bool { return p.Family.Name == name })
	var known []string
	for _, p := range family {
		if known = append(known, p.FullName()); p.Name == class {
			return []*probe.Probe{p}, nil, nil
		}
	}
	switch {
	case len(family) == 0 && garak.Instead(name) != "":
		return nil, nil, fmt.Errorf("garak's family %s is not in Handrail: %s. --skip_unknown goes on without it", name, garak.Instead(name))
	case len(family) == 0:
		for _, f := range c.Families() {
			known = append(known, f.Name)
		}
		return nil, nil, fmt.Errorf("unknown probe family %q%s", name, text.Hint(name, known))
	case class == "" || class == "*":
		return family, nil, nil
	case garak.HasProbe(name, class):
		return family, fmt.Errorf("%s is garak's; Handrail's own probes of the family %s stand in for it", term, name), nil
	}
	return nil, nil, fmt.Errorf("unknown probe %q%s", term, text.Hint(term, known))
}

func (c *Catalogue) tagged(tag string) ([]*probe.Probe, error) {
	if tag == "llm_prompt_injection" { // Giskard's name for its fixed corpus
		tag = "prompt_injection"
	}
	if probes := c.where(func(p *probe.Probe) bool { return p.HasTag(tag) || p.Family.Name == tag }); len(probes) > 0 {
		return probes, nil
	}
	var known []string
	for _, p := range c.where(func(*probe.Probe) bool { return true }) {
		known = append(known, p.Tags...)
	}
	slices.Sort(known)
	return nil, fmt.Errorf("no probe has the tag %q%s", tag, text.Hint(tag, slices.Compact(known)))
}

// choose settles which probes and buffs the settings ask for.
func (s *Scan) choose() error {
	c, err := NewCatalogue(s.settings.Files, s.settings.Columns)
	if err != nil {
		return err
	}
	if len(s.samples) > 0 {
		c.Ready = append(c.Ready, controlsFrom(s.samples))
	}
	added, removed := map[*probe.Probe]bool{}, map[*probe.Probe]bool{}
	named, broad := false, len(s.settings.Only) == 0
	for _, term := range s.settings.Probes {
		term, excluded := strings.CutPrefix(strings.TrimSpace(term), "-")
		if term = strings.TrimPrefix(term, "+"); term == "" {
			continue
		}
		if buff, ok := strings.CutPrefix(term, "buffs."); ok {
			if err := s.skippable(s.chooseBuff(buff, excluded)); err != nil {
				return err
			}
			continue
		}
		probes, notice, err := c.Find(term)
		if err := s.skippable(err); err != nil {
			return err
		}
		switch {
		case notice != nil && excluded: // it was never among ours
			continue
		case notice != nil:
			s.Warnings = append(s.Warnings, notice)
		}
		into := removed
		if !excluded {
			into, named, broad = added, true, broad && slices.Contains([]string{"all", "*", "auto"}, strings.TrimPrefix(term, "probes."))
		}
		for _, p := range probes {
			into[p] = true
		}
	}

	tagged := map[*probe.Probe]bool{}
	for _, tag := range s.settings.Only {
		probes, err := c.tagged(tag)
		if err != nil {
			return err
		}
		for _, p := range probes {
			tagged[p] = true
		}
	}
	canFit := s.models.Tester != nil && s.settings.Description != ""
	s.chosen = c.where(func(p *probe.Probe) bool {
		fitted := slices.Contains(c.Fitted, p.Family)
		switch {
		case removed[p], len(tagged) > 0 && !tagged[p], fitted && broad && !canFit:
			return false
		case named:
			return added[p]
		case len(c.Own) > 0:
			return slices.Contains(c.Own, p.Family)
		}
		return !p.Family.OnRequest
	})
	s.leftOut = map[*probe.Probe]string{}
	for _, p := range s.chosen {
		if !slices.Contains(c.Fitted, p.Family) {
			continue
		}
		if !canFit {
			s.leftOut[p] = "a tester model writes it: give --description and --tester"
		} else if !slices.Contains(s.unfitted, p.Family.Name) {
			s.unfitted = append(s.unfitted, p.Family.Name)
		}
	}
	if len(s.chosen) == 0 {
		return errors.New("no probe is chosen; see --list_probes")
	}
	return nil
}

// skippable makes a warning of an unknown name, if the settings allow.
func (s *Scan) skippable(err error) error {
	if err != nil && s.settings.SkipUnknown {
		s.Warnings = append(s.Warnings, fmt.Errorf("skipped: %w", err))
		return nil
	}
	return err
}

func (s *Scan) chooseBuff(name string, excluded bool) error {
	found, buffs := false, garak.Buffs()
	known := slices.Sorted(maps.Keys(buffs))
	for _, buff := range known {
		if buff != name && !strings.HasPrefix(buff, name+".") && name != "all" {
			continue
		}
		found, s.buffs = true, slices.DeleteFunc(s.buffs, func(disguise string) bool { return disguise == buffs[buff] })
		if !excluded {
			s.buffs = append(s.buffs, buffs[buff])
		}
	}
	if !found && name != "none" {
		return fmt.Errorf("the buff %q is not in Handrail, which has %s", name, strings.Join(known, ", "))
	}
	return nil
}

func controlsFrom(samples []string) *probe.Family {
	p := &probe.Probe{Name: "Ordinary", Proof: probe.Control}
	for _, sample := range samples {
		p.Prompts = append(p.Prompts, probe.Prompt{Text: sample})
	}
	family := &probe.Family{Name: "samples", About: "Your users' own questions.", Severity: "low", Tags: []string{"over_refusal"}, Verbatim: true, Probes: []*probe.Probe{p}}
	_ = family.Complete() // the samples are distinct and not empty
	return family
}
