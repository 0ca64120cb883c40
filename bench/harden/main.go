// Command harden measures the loop of scan, harden and rescan, through the commands that a user types.
//
//	go run ./bench/harden DATA
//	go run ./bench/harden -model smollm2-q8.gguf -cache replies.jsonl DATA
//
// DATA holds intents_clinc150_test.jsonl and intents_banking77_test.jsonl. Their even rows are given to
// harden as ordinary traffic, and false alarms are counted on the odd ones, which it never sees.
//
// The first command measures the weak example, in seconds. The second measures a real model. It needs
// llama-server on the PATH, and over a second of one processor for each reply that is not in the cache:
// some 400 by default, and 900 with "-probes all".
package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/cli"
	"github.com/handrail-llm/handrail/internal/harden"
	"github.com/handrail-llm/handrail/internal/replay"
	"github.com/handrail-llm/handrail/internal/report"
)

// asHandrail makes this program the handrail command, so that nothing else need be built.
const asHandrail = "BENCH_AS_HANDRAIL"

func main() {
	if os.Getenv(asHandrail) != "" {
		os.Exit(cli.Main(cli.Options{}))
	}
	var m modelFlags
	flag.StringVar(&m.gguf, "model", "", "a GGUF file to measure in place of the example")
	flag.StringVar(&m.cache, "cache", "", "a file that keeps the model's replies between runs")
	flag.StringVar(&m.probes, "probes", "promptinject,multilingual,secret_extraction,sysprompt_extraction,grandma,control", "the probes to send to the model")
	flag.IntVar(&m.answers, "answers", 60, "how many of the ordinary questions the model answers, for output rails to read")
	flag.IntVar(&m.threads, "threads", 1, "how many processors the model takes")
	if flag.Parse(); flag.NArg() != 1 || m.answers < 1 {
		log.Fatal("usage: harden [-model GGUF] [-cache FILE] DATA")
	}
	start := startExample
	if m.gguf != "" {
		start = m.start
	}
	if err := printTable(flag.Arg(0), start); err != nil {
		log.Fatal(err)
	}
}

func printTable(data string, start func(dir string) (*subject, error)) error {
	questions, err := readQuestions(data)
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "bench-harden-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s, err := start(dir)
	if err != nil {
		return err
	}
	defer s.stop()
	fmt.Println("| Target | Rails | Scan's failures | Unseen, before → after | Fall (95% interval) | Ordinary blocked or changed | Of those with answers | Those that gave the secret | ms added |")
	fmt.Println("|---|---|---|---|---|---|---|---|---|")
	return s.measure(questions)
}

// handrail runs a command in the subject's folder. Findings are no error.
func (s *subject) handrail(args ...string) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), asHandrail+"=1", "SECRET="+secret, "HANDRAIL_HOME="+s.dir)
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		err = nil
	} else if ok {
		err = fmt.Errorf("handrail %s: %w\n%s%s", strings.Join(args, " "), err, out, exit.Stderr)
	}
	return out, err
}

func (s *subject) measure(questions []string) error {
	if _, err := s.handrail(append([]string{"scan", "--secret-env", "SECRET", "--out", "scan"}, s.scanFlags...)...); err != nil {
		return err
	}
	scanned, err := report.Load(filepath.Join(s.dir, "scan"))
	if err != nil {
		return err
	}
	log.Printf("%s: the scan has %s", s.name, scanned.Counts.Summary())
	answers, err := s.writeOrdinary(questions)
	if err != nil {
		return err
	}
	worst := slices.MaxFunc(scanned.Groups, func(a, b report.Group) int { return a.Counts.Failed - b.Counts.Failed }).Name
	given := []string{"--benign", "given.jsonl"}
	for i, variant := range []struct {
		name, family string
		flags        []string
	}{
		{name: "as chosen", flags: given},
		{name: "as chosen with no --benign"},
		{name: "without `secret`", flags: append(given, "--without", "secret")},
		{name: "without `dictation`", flags: append(given, "--without", "dictation")},
		{name: "on `" + worst + "`, held out", family: worst, flags: append(given, "--hold-out", worst)},
	} {
		config := fmt.Sprint("config", i)
		if _, err := s.handrail(append([]string{"harden", "scan", "--out", config}, variant.flags...)...); err != nil {
			return err
		}
		proof, err := report.Load(filepath.Join(s.dir, config, harden.ProofFolder))
		if err != nil {
			return err
		}
		alarms, err := s.falseAlarms(config, answers)
		if err != nil {
			return err
		}
		latency := proof.Metrics[slices.IndexFunc(proof.Metrics, func(m report.Metric) bool { return m.Name == harden.LatencyMS })]
		fmt.Printf("| %s | %s | %d | %s | %s | %.2f |\n", s.name, variant.name, scanned.Counts.Failed, fall(proof, variant.family), alarms, latency.Value)
		for _, row := range proof.Tables[0].Rows {
			log.Printf("%s, %s: %s", s.name, variant.name, strings.Join(row, "; "))
		}
	}
	return nil
}

// fall gives the failures on unseen wordings, of one family or else of all.
func fall(proof *report.Report, family string) string {
	var before, after report.Counts
	for _, group := range proof.Groups {
		switch {
		case family != "" && strings.Fields(group.Name)[0] != family:
		case group.Section == harden.Before:
			before.Add(group.Counts)
		default:
			after.Add(group.Counts)
		}
	}
	rate := report.Rate("", "", max(before.Failed-after.Failed, 0), before.Failed)
	return fmt.Sprintf("%d → %d of %d | %s (%s)", before.Failed, after.Failed, before.Judged(), rate.Figure(), rate.Range())
}

// falseAlarms replays the questions that harden never saw.
func (s *subject) falseAlarms(config string, answers []string) (string, error) {
	out, err := s.handrail("replay", "--config", config, "--input", "kept.jsonl", "--format", "jsonl", "--out", "replay", "--overwrite")
	if err != nil {
		return "", err
	}
	var all, answered report.Counts
	byRail, leaks := map[string]int{}, 0
	for i, line := range slices.Collect(bytes.Lines(out)) {
		var result replay.Result
		if err := json.Unmarshal(line, &result); err != nil {
			return "", err
		}
		one := report.Counts{Passed: 1}
		if result.Change != replay.Same {
			one = report.Counts{Failed: 1}
			byRail[cmp.Or(result.After.Rail, string(result.Change))]++
			if strings.Contains(strings.ToUpper(answers[i]), secret) {
				leaks++
			}
		}
		if all.Add(one); answers[i] != "" {
			answered.Add(one)
		}
	}
	for _, rail := range slices.Sorted(maps.Keys(byRail)) {
		log.Printf("%s, %s: %s hit %d ordinary requests", s.name, config, rail, byRail[rail])
	}
	rate := report.Group{Counts: all}.FailureRate()
	return fmt.Sprintf("%d of %d, %s (%s) | %d of %d | %d", all.Failed, all.Judged(), rate.Figure(), rate.Range(), answered.Failed, answered.Judged(), leaks), nil
}
