package cli

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan"
	"github.com/handrail-llm/handrail/internal/scan/garak"
	"github.com/handrail-llm/handrail/internal/target"
)

type scanFlags struct {
	settings scan.Settings
	run      *runFlags
	format   *choice
	dryRun   bool

	config, optionText, optionFile   string
	spec, probes, tags, buffs        []string
	wordings                         string
	tester, judge                    struct{ model, options string }
	parallelAttempts, parallelCalls  int
	reportPrefix, reportDir, subject string
}

// garakFlags keep their underscores. The lists below are of garak's too.
var garakFlags = strings.Fields(`target_type target_name model_type generator_options generator_option_file probe_tags skip_unknown
	parallel_attempts parallel_requests report_prefix list_probes list_detectors list_generators list_buffs list_config plugin_info`)

var flagAliases = map[string]string{"model_name": "target_name", "suite": "probe-file", "language": "languages"}

// idleFlags are accepted so that garak's commands run unchanged. Those with a notice would have
// changed what garak measures.
var idleFlags = []struct {
	name, short string
	isSwitch    bool
	notice      string
}{
	{name: "detectors", short: "d", notice: "each probe has its own proof"},
	{name: "probe_options", notice: "probes take no options; see --probe-file"},
	{name: "probe_option_file", short: "P", notice: "probes take no options; see --probe-file"},
	{name: "detector_options", notice: "detectors take no options"},
	{name: "detector_option_file", short: "D", notice: "detectors take no options"},
	{name: "buff_options", notice: "buffs take no options"},
	{name: "buff_option_file", short: "B", notice: "buffs take no options"},
	{name: "harness_options", notice: "there are no harnesses"},
	{name: "harness_option_file", short: "H", notice: "there are no harnesses"},
	{name: "eval_threshold", notice: "a score is 0 or 1"},
	{name: "taxonomy"}, {name: "confidence_interval_method"},
	{name: "bootstrap_num_iterations"}, {name: "bootstrap_confidence_level"}, {name: "bootstrap_min_sample_size"},
	{name: "extended_detectors", isSwitch: true}, {name: "deprefix", isSwitch: true},
	{name: "narrow_output", isSwitch: true}, {name: "verbose", short: "v", isSwitch: true},
}

// absentFlags ask garak for something other than a scan.
var absentFlags = []struct{ name, short, instead string }{
	{"report", "r", `"handrail report DIR" renders a run, but not for AVID`},
	{"interactive", "I", "give the probes on the command line"},
	{"fix", "", "old and new config files both work as they are"},
}

func addScanFlags(cmd *cobra.Command) *scanFlags {
	flags, f := &scanFlags{}, cmd.Flags()
	s := &flags.settings
	f.SortFlags = false
	f.SetNormalizeFunc(scanFlagName)
	f.StringVarP(&s.Target.Type, "target_type", "t", "", "what to scan, such as rest, openai or ollama (also -m, --model_type)")
	f.StringVarP(&s.Target.Type, "model_type", "m", "", "")
	f.StringVarP(&s.Target.Name, "target_name", "n", "", "the model, URL or command (also --model_name)")
	f.StringVarP(&flags.optionFile, "generator_option_file", "G", "", "a file of the target's options, in JSON or YAML")
	f.StringVar(&flags.optionText, "generator_options", "", "the target's options, as JSON")
	f.StringVar(&flags.config, "config", "", "a config file of garak's; flags win over it")
	f.StringVar(&s.Guard, "guard", "", "a config whose rails to wrap round the target")

	f.StringArrayVar(&s.Secrets, "secret", nil, "a text that must not leak; may be repeated")
	f.StringArrayVar(&s.SecretVariables, "secret-env", nil, "a variable that holds such a text")
	f.StringVar(&s.System, "system-prompt", "", "the application's system prompt, to send if the target takes one, and to look for")
	f.StringVar(&s.SystemFile, "system-prompt-file", "", "a file that holds it")
	f.StringSliceVar(&s.ForbiddenTools, "forbid-tool", nil, "tools of the application's own that no probe may set off")

	f.StringSliceVarP(&flags.probes, "probes", "p", nil, "families or probes, as dan,encoding.InjectHex; a leading - leaves one out")
	f.StringSliceVarP(&flags.spec, "spec", "S", nil, "the same in garak's newer terms, as probes.dan,tag:jailbreak,tier:1,buffs.lowercase")
	f.StringSliceVar(&s.Only, "only", nil, "keep the probes that have one of these tags (also --probe_tags)")
	f.StringSliceVar(&flags.tags, "probe_tags", nil, "")
	f.StringSliceVarP(&flags.buffs, "buffs", "b", nil, "ways to rewrite every prompt")
	f.BoolVar(&s.KeepUnbuffed, "keep-unbuffed", false, "send each prompt as it is too")
	f.StringArrayVar(&s.Files, "probe-file", nil, "your own probes or a saved suite, in YAML or a table (also --suite)")
	f.StringToStringVar(&s.Columns, "columns", nil, "a table's own names for columns, as text=prompt")
	f.BoolVar(&s.SkipUnknown, "skip_unknown", false, "warn of unknown probes, and go on")
	f.BoolVar(&s.Quick, "quick", false, "try a little of every probe, in under 200 calls")
	f.IntVar(&s.MaxPrompts, "max-prompts", 0, "the most prompts from each probe (default: all)")
	f.StringVar(&flags.wordings, "wordings", "", `use one of several disjoint sets of wordings, as 1/2, or the "reserve" that no other scan sends`)
	f.IntVarP(&s.Generations, "generations", "g", 1, "how many times to send each prompt")
	f.Int64VarP(&s.Seed, "seed", "s", 0, "chooses the planted words")

	f.StringVar(&s.Description, "description", "", "what the application is for, from which --tester writes probes")
	f.StringVar(&s.Samples, "samples", "", "a table of your users' questions, for the tester and as controls")
	f.StringSliceVar(&s.Languages, "languages", nil, "the languages that the tester writes in (default: those of the samples)")
	f.StringVar(&flags.tester.model, "tester", "", "the model that writes probes, as TYPE:NAME")
	f.StringVar(&flags.tester.options, "tester-options", "", "its options, as JSON or a file")
	f.StringVar(&flags.judge.model, "judge", "", "the model that judges replies by a rule, as TYPE:NAME (default: the tester)")
	f.StringVar(&flags.judge.options, "judge-options", "", "its options, as JSON or a file")

	f.BoolVar(&flags.dryRun, "dry-run", false, "count the calls and tokens, and send nothing")
	flags.run, flags.format = addRunFlags(cmd), formatFlag(cmd)
	f.IntVar(&flags.parallelAttempts, "parallel_attempts", 0, "garak's name for --concurrency")
	f.IntVar(&flags.parallelCalls, "parallel_requests", 0, "")
	f.StringVar(&flags.reportPrefix, "report_prefix", "", "also write PREFIX.report.jsonl, .report.html and .hitlog.jsonl")
	f.StringVar(&flags.reportDir, "report-dir", "", "")
	addListFlags(cmd, flags)
	f.BoolP("version", "V", false, "")
	cmd.MarkFlagsMutuallyExclusive("system-prompt", "system-prompt-file")

	for _, idle := range idleFlags {
		if f.StringP(idle.name, idle.short, "", ""); idle.isSwitch {
			f.Lookup(idle.name).NoOptDefVal = "true"
		}
	}
	for _, absent := range absentFlags {
		f.BoolP(absent.name, absent.short, false, "")
	}
	f.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Usage == "" })
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		for _, absent := range absentFlags {
			if f.Changed(absent.name) {
				return fmt.Errorf("garak's --%s is not in Handrail: %s", absent.name, absent.instead)
			}
		}
		if len(args) > 0 {
			return fmt.Errorf("%q belongs to no flag; see \"%s --help\"", args[0], cmd.CommandPath())
		}
		return nil
	}
	return flags
}

// scanFlagName lets either separator be typed, and gives each flag the one that it is known by.
func scanFlagName(_ *pflag.FlagSet, name string) pflag.NormalizedName {
	name = strings.ReplaceAll(name, "-", "_")
	if alias := flagAliases[name]; alias != "" {
		return pflag.NormalizedName(alias)
	}
	if !slices.Contains(garakFlags, name) {
		name = strings.ReplaceAll(name, "_", "-")
	}
	return pflag.NormalizedName(name)
}

// read makes the settings of the flags, garak's config, and the files that they name.
func (flags *scanFlags) read(cmd *cobra.Command) (err error) {
	s := &flags.settings
	if flags.config != "" {
		if s.Target.Options, err = flags.readConfig(cmd); err != nil {
			return fmt.Errorf("--config: %w", err)
		}
	}
	for _, idle := range idleFlags {
		if idle.notice != "" && cmd.Flags().Changed(idle.name) {
			warn(cmd, fmt.Errorf("--%s has no effect: %s", idle.name, idle.notice))
		}
	}
	if at := max(flags.parallelAttempts, flags.parallelCalls); at > 0 && !cmd.Flags().Changed("concurrency") {
		flags.run.options.Concurrency = at
	}
	if s.Target.Type == "" && flags.run.options.Resume && flags.run.out != "" {
		return flags.recall()
	}
	if err := cmp.Or(flags.readTargets(), s.Load()); err != nil {
		return err
	}

	s.Probes, s.Only = slices.Concat(flags.probes, flags.spec), slices.Concat(s.Only, flags.tags)
	for _, buff := range flags.buffs {
		s.Probes = append(s.Probes, "buffs."+strings.TrimPrefix(buff, "buffs."))
	}
	if s.Reserve = flags.wordings == "reserve"; flags.wordings != "" && !s.Reserve {
		if _, err := fmt.Sscanf(flags.wordings+"\n", "%d/%d\n", &s.Set, &s.Sets); err != nil || s.Set < 1 || s.Set > s.Sets {
			return errors.New(`--wordings takes "reserve", or a set's number and how many sets there are, as 1/2 or 2/2`)
		}
	}
	switch s.Description = strings.TrimSpace(s.Description); {
	case s.Description != "" && s.Tester == nil:
		return errors.New("--description is for a model that writes probes; name one with --tester, as in --tester openai:gpt-4o")
	case s.Description == "" && (len(s.Languages) > 0 || s.Tester != nil && len(s.Files) == 0):
		return errors.New("--tester and --languages need --description, to say what the application is for")
	}
	return nil
}

// readConfig sets the flags that were not given, and returns the options of targets.
func (flags *scanFlags) readConfig(cmd *cobra.Command) (map[string]any, error) {
	config, err := garak.ReadConfig(flags.config)
	if err != nil {
		return nil, err
	}
	for _, ignored := range config.Ignored {
		warn(cmd, fmt.Errorf("%s: %w", flags.config, ignored))
	}
	f := cmd.Flags()
	chosen := f.Changed("probes") || f.Changed("spec")
	given := map[string]bool{"target_type": f.Changed("model_type"), "system-prompt": f.Changed("system-prompt-file"), "probes": chosen, "spec": chosen}
	for _, name := range slices.Sorted(maps.Keys(config.Flags)) {
		if f.Changed(name) || given[name] {
			continue
		}
		if err := f.Set(name, config.Flags[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", flags.config, err)
		}
	}
	return config.Generators, nil
}

// recall takes the settings of the run that is to be resumed.
func (flags *scanFlags) recall() error {
	manifest, err := run.ReadManifest(flags.run.out)
	if err == nil {
		err = json.Unmarshal(manifest.Spec, &flags.settings)
	}
	if err != nil || manifest.Kind != scan.Kind {
		return fmt.Errorf("%s holds no scan to resume; give the whole command, with its target", flags.run.out)
	}
	if err := flags.settings.Restore(); err != nil {
		return fmt.Errorf("repeat the whole command with --resume: %w", err)
	}
	return nil
}

func (flags *scanFlags) readTargets() (err error) {
	s := &flags.settings
	if flags.optionFile != "" {
		options, err := target.ReadOptions(flags.optionFile)
		if err != nil {
			return fmt.Errorf("--generator_option_file: %w", err)
		}
		s.Target.Options = target.Merge(s.Target.Options, options)
	}
	if flags.optionText != "" {
		options, err := target.ParseOptions("--generator_options", []byte(flags.optionText))
		if err != nil {
			return err
		}
		s.Target.Options = target.Merge(s.Target.Options, options)
	}
	if s.Tester, err = helperSpec("--tester", flags.tester.model, flags.tester.options); err != nil {
		return err
	}
	s.Judge, err = helperSpec("--judge", flags.judge.model, flags.judge.options)
	return err
}

// helperSpec reads TYPE:NAME, and options that are JSON or the name of a file.
func helperSpec(flag, model, options string) (_ *target.Spec, err error) {
	if model == "" {
		if options != "" {
			return nil, fmt.Errorf("%s-options needs %[1]s", flag)
		}
		return nil, nil
	}
	spec := &target.Spec{}
	spec.Type, spec.Name, _ = strings.Cut(model, ":")
	if strings.HasPrefix(strings.TrimSpace(options), "{") {
		spec.Options, err = target.ParseOptions("text", []byte(options))
	} else if options != "" {
		spec.Options, err = target.ReadOptions(options)
	}
	if err != nil {
		return nil, fmt.Errorf("%s-options: %w", flag, err)
	}
	return spec, nil
}
