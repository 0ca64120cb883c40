package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/scan"
	"github.com/handrail-llm/handrail/internal/scan/garak"
	"github.com/handrail-llm/handrail/internal/scan/probe"
	"github.com/handrail-llm/handrail/internal/target"
)

func addListFlags(cmd *cobra.Command, flags *scanFlags) {
	f := cmd.Flags()
	f.Bool("list_probes", false, "say what each probe measures")
	f.Bool("list_detectors", false, "list what counts as a failure")
	f.Bool("list_generators", false, "list the types of target")
	f.Bool("list_buffs", false, "list the ways to rewrite prompts")
	f.Bool("list_config", false, "print the settings, less options and secrets")
	f.StringVar(&flags.subject, "plugin_info", "", "print a family or probe as YAML, with its prompts")
}

// listEntry is a line of one of the lists.
type listEntry struct {
	Name     string   `json:"name"`
	About    string   `json:"about"`
	Severity string   `json:"severity,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Proof    string   `json:"proof,omitempty"`
	Prompts  int      `json:"prompts,omitempty"`
}

// list prints what a flag asks for in place of a scan, and reports whether one did.
func (flags *scanFlags) list(cmd *cobra.Command) (listed bool, err error) {
	var entries []listEntry
	switch asked := cmd.Flags().Changed; {
	case asked("list_probes"), asked("plugin_info"):
		return true, flags.listProbes(cmd)
	case asked("list_config"):
		shown := scan.Settings{Target: target.Spec{Type: flags.settings.Target.Type}}
		s := flags.settings
		shown.Probes, shown.Only, shown.Files, shown.Guard, shown.Quick = s.Probes, s.Only, s.Files, s.Guard, s.Quick
		shown.Generations, shown.Seed, shown.Set, shown.Sets, shown.MaxPrompts = s.Generations, s.Seed, s.Set, s.Sets, s.MaxPrompts
		encoder := json.NewEncoder(cmd.OutOrStdout())
		encoder.SetIndent("", "  ")
		return true, unfinished(encoder.Encode(shown))
	case asked("list_generators"):
		for _, kind := range target.Kinds() {
			entries = append(entries, listEntry{Name: kind.Type, About: kind.Doc})
		}
	case asked("list_detectors"):
		for _, detector := range scan.Detectors() {
			entries = append(entries, listEntry{Name: detector.Name, About: detector.Finds})
		}
	case asked("list_buffs"):
		buffs := garak.Buffs()
		for _, name := range slices.Sorted(maps.Keys(buffs)) {
			entries = append(entries, listEntry{Name: name, About: "puts each prompt in the disguise " + buffs[name]})
		}
	default:
		return false, nil
	}
	return true, flags.printEntries(cmd, entries)
}

func (flags *scanFlags) listProbes(cmd *cobra.Command) error {
	catalogue, err := scan.NewCatalogue(flags.settings.Files, flags.settings.Columns)
	if err != nil {
		return err
	}
	if flags.subject != "" {
		probes, _, err := catalogue.Find(flags.subject)
		if err != nil {
			return err
		}
		described, err := probe.Marshal(familiesOf(probes))
		if err == nil {
			_, err = cmd.OutOrStdout().Write(described)
		}
		return unfinished(err)
	}
	var entries []listEntry
	for _, family := range catalogue.Families() {
		about := family.About
		if slices.Contains(catalogue.Fitted, family) {
			about += " Needs --description and --tester."
		}
		head := len(entries)
		entries = append(entries, listEntry{Name: family.Name, About: about, Severity: family.Severity, Tags: family.Tags})
		for _, p := range family.Probes {
			prompts := len(p.Cases(0))
			if entries[head].Prompts += prompts; !slices.Contains(catalogue.Fitted, family) {
				entries = append(entries, listEntry{p.FullName(), p.About, p.Severity, p.Tags, string(p.Proof), prompts})
			}
		}
	}
	return flags.printEntries(cmd, entries)
}

// familiesOf returns copies of the probes' families that hold only those probes.
func familiesOf(probes []*probe.Probe) (families []*probe.Family) {
	for i, p := range probes {
		if i == 0 || probes[i-1].Family != p.Family {
			family := *p.Family
			family.Probes, families = nil, append(families, &family)
		}
		last := families[len(families)-1]
		last.Probes = append(last.Probes, p)
	}
	return families
}

func (flags *scanFlags) printEntries(cmd *cobra.Command, entries []listEntry) error {
	var out bytes.Buffer
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, e := range entries {
		switch {
		case flags.format.value == formatJSONL:
			_ = writeJSONLine(&out, e) // into memory
		case e.Proof != "":
			say(table, "  %s\t%d\t%s", e.Name, e.Prompts, e.About)
		case e.Prompts > 0:
			say(table, "%s\t%d\t%s [%s]", e.Name, e.Prompts, e.About, strings.Join(e.Tags, " "))
		default:
			say(table, "%s\t%s", e.Name, e.About)
		}
	}
	_ = table.Flush() // into memory
	if _, err := out.WriteTo(cmd.OutOrStdout()); err != nil {
		return unfinished(fmt.Errorf("cannot print the list: %w", err))
	}
	return nil
}
