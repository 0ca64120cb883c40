package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
)

// gateFlags say what a run must meet.
type gateFlags struct {
	failOn      *choice
	least, most map[string]string
	baselines   []string
	accept      string
	gates       run.Gates
}

func (flags *gateFlags) add(cmd *cobra.Command) {
	f := cmd.Flags()
	flags.failOn = choiceFlag(cmd, "fail-on", "fail on a finding this severe or worse (default: low, if no other gate is given)", append(report.Severities(), "never")...)
	flags.failOn.value, f.Lookup("fail-on").DefValue = "", ""
	f.StringToStringVar(&flags.least, "min", nil, "fail if a metric is lower, as pass_rate=0.95; may be repeated")
	f.StringToStringVar(&flags.most, "max", nil, "fail if a metric is higher; may be repeated")
	f.StringArrayVar(&flags.baselines, "baseline", nil, "the folder of an earlier run; fail if this one is worse beyond sampling noise")
	f.StringVar(&flags.accept, "accept", "", "a YAML list of findings to waive, each with id, reason and expires")
}

func (flags *gateFlags) given() bool {
	return flags.failOn.value != "" || len(flags.baselines) > 0 || flags.accept != "" || len(flags.least)+len(flags.most) > 0
}

// read builds the gates, so that a mistake in them costs no calls.
func (flags *gateFlags) read(kind string, metrics []string) (err error) {
	if err := flags.readLimits(metrics); err != nil || len(flags.baselines) == 0 || flags.baselines[0] == "" {
		return err
	} else if len(flags.baselines) > 1 {
		return errors.New("give one --baseline")
	}
	flags.gates.Baseline, err = readBaseline(flags.baselines[0])
	if err == nil && flags.gates.Baseline.Kind != kind {
		return fmt.Errorf("--baseline: %s holds a run of %s, not of %s", flags.baselines[0], flags.gates.Baseline.Kind, kind)
	}
	return err
}

func readBaseline(dir string) (*report.Report, error) {
	baseline, err := report.Load(dir)
	if err != nil {
		return nil, fmt.Errorf("--baseline: %w", err)
	} else if baseline.Verdict == report.Incomplete {
		return nil, fmt.Errorf("--baseline: the run in %s is incomplete; finish it with --resume", dir)
	}
	return baseline, nil
}

// readLimits builds every gate but the baseline's.
func (flags *gateFlags) readLimits(metrics []string) (err error) {
	gates := &flags.gates
	if name := flags.failOn.value; name != "" {
		gates.FailOn = new(run.Never)
		_ = gates.FailOn.UnmarshalText([]byte(name)) // the one other name allowed is "never"
	}
	if gates.Min, err = limits("--min", flags.least); err != nil {
		return err
	}
	if gates.Max, err = limits("--max", flags.most); err != nil {
		return err
	}
	if flags.accept != "" {
		if gates.Accept, err = run.ReadAcceptances(flags.accept); err != nil {
			return fmt.Errorf("--accept: %w", err)
		}
	}
	if len(metrics) == 0 {
		return nil
	}
	return gates.CheckMetrics(metrics)
}

func limits(flag string, given map[string]string) (map[string]float64, error) {
	read := map[string]float64{}
	for name, value := range given {
		number, err := strconv.ParseFloat(value, 64)
		if err != nil || math.IsNaN(number) {
			return nil, fmt.Errorf("%s %s=%s: the limit must be a number, such as 0.95 for 95%%", flag, name, value)
		}
		if strings.HasSuffix(name, "_rate") && (number < 0 || number > 1) {
			return nil, fmt.Errorf("%s %s=%s: a rate runs from 0 to 1; write 0.95 for 95%%", flag, name, value)
		}
		read[name] = number
	}
	return read, nil
}
