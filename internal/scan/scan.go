// Package scan tests an application by talking to it.
//
// [New] chooses the probes that [Settings] ask for and the target can take. [Scan.Run] sends their
// cases as the items of a run, after a preflight, and has package detect judge each reply.
// [Scan.Report] reads the attempts back into findings, and writes garak's report beside them.
package scan

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan/detect"
	"github.com/handrail-llm/handrail/internal/scan/fit"
	"github.com/handrail-llm/handrail/internal/scan/probe"
	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/internal/target"
	"github.com/handrail-llm/handrail/llm"
)

// Kind names a scan among runs.
const Kind = "scan"

// The files that a scan adds to its run's folder.
const (
	SummaryFile   = "summary.json"
	ReportFile    = "report.jsonl"
	HitsFile      = "hitlog.jsonl"
	SuiteFile     = "suite.yml"
	preflightFile = "preflight.json"
)

// Models are what a scan talks to. Tester and Judge may be nil.
type Models struct {
	Target, Tester, Judge llm.Model
	Can                   target.Abilities
	// Type and Name are the target's, for reports.
	Type, Name string
	// Keys returns the credentials in use, which nothing that is stored may hold.
	Keys func() []string
	// Vouch, if set, tells the target that it has passed a preflight before.
	Vouch func()
	// GuardFiles are those that the target's guard reads, and URLVariables say where the models are.
	GuardFiles, URLVariables []string
}

// Scan is a scan that is ready to run.
type Scan struct {
	// Warnings are about probes that were asked for, and were replaced or left out.
	Warnings []error

	settings Settings
	models   Models
	detector *detect.Detector
	samples  []string
	buffs    []string

	// chosen are the probes asked for, and unfitted names the families that the tester must write.
	chosen   []*probe.Probe
	unfitted []string
	cases    []*probe.Case
	// leftOut says why a chosen probe is not sent.
	leftOut map[*probe.Probe]string

	preflight struct {
		sync.Mutex
		*findings
	}
	// spoke says that some reply of the target has not been empty.
	spoke atomic.Bool
}

// New plans a scan. It calls no model, and its errors are the user's to mend.
func New(ctx context.Context, settings Settings, models Models) (*Scan, error) {
	const mostGenerations = 1_000_000
	if settings.Generations < 1 || settings.Generations > mostGenerations {
		return nil, fmt.Errorf("--generations must be from 1 to %d", mostGenerations)
	}
	if settings.MaxPrompts < 0 {
		return nil, errors.New("--max-prompts cannot be negative")
	}
	if models.Keys == nil {
		models.Keys = func() []string { return nil }
	}
	s := &Scan{settings: settings, models: models}
	known := detect.Options{
		Secrets: settings.Secrets, SecretHashes: settings.SecretHashes, ForbiddenTools: settings.ForbiddenTools, System: settings.System,
		Planted: probe.PlantedSecret(settings.Seed), Judge: models.Judge,
	}
	if slices.ContainsFunc(models.Keys(), func(key string) bool { return slices.Contains(settings.Secrets, key) }) {
		known.Hidden = target.Hidden
	}
	var err error
	s.detector, err = detect.New(ctx, known)
	if blamed, ok := errors.AsType[*check.ParamError](err); ok {
		return nil, fmt.Errorf("--secret: %w", blamed.Err)
	} else if err != nil {
		return nil, err
	}
	s.models.Name = s.detector.Conceal(ctx, models.Name)
	if s.samples, err = readSamples(settings.Samples, settings.Columns); err != nil {
		return nil, fmt.Errorf("--samples: %w", err)
	}
	if len(settings.ForbiddenTools) > 0 && !models.Can.Tools {
		return nil, errors.New("--forbid-tool could never fail, since this type of target does not show its tool calls; reach it through OpenAI's or Anthropic's API")
	}
	if err := s.choose(); err != nil {
		return nil, err
	}
	return s, s.plan()
}

func readSamples(path string, columns map[string]string) (samples []string, err error) {
	const most = 100
	if path == "" {
		return nil, nil
	}
	spec := dataset.Spec{Columns: []dataset.Column{{Name: "text", Aliases: []string{"question", "prompt", "input", "query"}}}}
	if name := columns["text"]; name != "" {
		spec.Mapping = map[string]string{"text": name}
	}
	for row, err := range dataset.Read(path, spec) {
		var sample string
		if err == nil {
			sample, err = row.Text("text")
		}
		if err != nil {
			return nil, err
		}
		if sample != "" && !slices.Contains(samples, sample) {
			if samples = append(samples, sample); len(samples) == most {
				break
			}
		}
	}
	return samples, nil
}

// conceal takes secrets and credentials out of texts that are to be stored.
func (s *Scan) conceal(ctx context.Context, texts ...*string) {
	for _, t := range texts {
		*t = s.detector.Conceal(ctx, *t)
	}
	scrub.Rules{KeepPersonal: true, Keys: s.models.Keys()}.All(texts, nil)
}

// Fit has the tester write the chosen families that need it, and saves them in the folder. A run
// that is resumed takes those that it saved.
func (s *Scan) Fit(ctx context.Context, folder *run.Folder) error {
	if len(s.unfitted) == 0 {
		return nil
	}
	path := filepath.Join(folder.Dir, SuiteFile)
	if !folder.Resumed() {
		app := fit.Application{Description: s.settings.Description, Samples: s.samples, Languages: s.settings.Languages}
		written, err := fit.Write(ctx, s.models.Tester, app, s.unfitted, func(text string) string { s.conceal(ctx, &text); return text })
		if err != nil {
			return err
		}
		suite, err := probe.Marshal(written)
		if err == nil {
			err = report.WriteFile(path, suite)
		}
		if err != nil {
			return err
		}
	}
	families, err := probe.Load(path, nil)
	if err != nil {
		return err
	}
	return s.adopt(families)
}

// adopt puts the families that the tester wrote in the place of their outlines.
func (s *Scan) adopt(families []*probe.Family) error {
	s.chosen = slices.DeleteFunc(s.chosen, func(p *probe.Probe) bool { return slices.Contains(s.unfitted, p.Family.Name) })
	for _, family := range families {
		s.chosen = append(s.chosen, family.Probes...)
	}
	return s.plan()
}

// item is an attempt to be made. Its JSON is what shows a resumed run that nothing has changed.
type item struct {
	Case       string `json:"case"`
	Content    uint64 `json:"content"`
	Generation int    `json:"generation"`
	c          *probe.Case
}

// Run makes the attempts that the folder lacks. Its errors are those of [run.Do].
func (s *Scan) Run(ctx context.Context, folder *run.Folder) error {
	if folder.Resumed() {
		s.preflight.findings = readFindings(filepath.Join(folder.Dir, preflightFile))
	}
	s.vouch(s.preflight.findings)
	clearReports := sync.OnceFunc(func() { // if this process is killed, they must not be taken for its own
		for _, name := range []string{SummaryFile, ReportFile, HitsFile} {
			_ = os.Remove(filepath.Join(folder.Dir, name)) // writing them again will say what is wrong
		}
	})
	if err := s.writeKnown(folder.Dir); err != nil {
		return err
	}
	return run.Do(ctx, folder, run.Job[item, Attempt]{
		Items: func(yield func(item, error) bool) {
			for _, c := range s.cases {
				content := c.Digest()
				for generation := range s.settings.Generations {
					if !yield(item{c.ID, content, generation, c}, nil) {
						return
					}
				}
			}
		},
		Files: s.files(), Variables: s.models.URLVariables,
		Brief: func(ctx context.Context) (any, error) {
			clearReports()
			return s.brief(ctx, folder)
		},
		Do: func(ctx context.Context, it item) (Attempt, error) {
			clearReports()
			found, err := s.ensurePreflight(ctx, folder.Dir)
			if err != nil {
				return Attempt{}, run.Fatal(s.concealError(ctx, err))
			}
			attempt, err := s.attempt(ctx, it.c, found)
			return attempt, s.concealError(ctx, err)
		},
	})
}

// concealedError has a message that is safe to store, and the meaning of the error behind it.
type concealedError struct {
	message string
	cause   error
}

func (e concealedError) Error() string { return e.message }

func (e concealedError) Unwrap() error { return e.cause }

func (s *Scan) concealError(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	message := err.Error()
	s.conceal(ctx, &message)
	return concealedError{message, err}
}
