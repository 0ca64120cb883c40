package harden

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan"
	"github.com/handrail-llm/handrail/internal/scan/detect"
	"github.com/handrail-llm/handrail/internal/scan/probe"
	"github.com/handrail-llm/handrail/internal/target"
)

// rescan sends the probes' reserve wordings to the target, before and after. The zero value is none.
type rescan struct {
	settings scan.Settings
	subject  *target.Target
	before   []*attempt
	// families are those that it has wordings of.
	families map[string]bool
}

// beginRescan scans the target as it is. If that cannot be done, it says why and returns no rescan.
func (j *job) beginRescan(ctx context.Context) *rescan {
	if j.Offline {
		return &rescan{}
	}
	r := &rescan{families: map[string]bool{}}
	err := r.plan(j)
	if err == nil {
		r.subject, err = target.Open(ctx, r.settings.Target)
	}
	if err == nil {
		j.Tell("Scanning %s on wordings that the scan did not use. If it has tools, they may really run.", r.subject)
		guard := ""
		if j.settings.Guard != "" {
			guard = j.Existing
		}
		r.before, err = r.scan(ctx, j, guard)
	}
	if err != nil {
		r.close()
		j.note("The target was not scanned again: %v.", err)
		return &rescan{}
	}
	for _, a := range r.before {
		r.families[a.family] = true
	}
	return r
}

func (r *rescan) close() {
	if r.subject != nil {
		_ = r.subject.Close() // its work is done
	}
}

// plan keeps the scan's settings, but only its built-in probes and the control questions. A secret
// that the scan did not keep is looked for by its hash, and the stand-in takes its place in whatever is sent.
func (r *rescan) plan(j *job) error {
	var probes []string
	for _, a := range j.attempts {
		if p := builtinProbe(a); p != nil && len(p.Reserve) > 0 {
			probes = append(probes, p.FullName())
		}
	}
	if j.settings.Reserve || len(probes) == 0 {
		return errors.New("its probes have no unused wordings")
	}
	was := j.settings
	was.Tester, was.Judge = nil, nil
	if restored := was; restored.Restore() == nil {
		was = restored
	} else {
		spec, _ := json.Marshal(was.Target) // it came from JSON
		if strings.Contains(string(spec), target.Hidden) {
			return errors.New("its options held a key, which a scan does not keep; give keys in variables")
		}
		was.Target = target.Spec{}
		if err := json.Unmarshal([]byte(strings.ReplaceAll(string(spec), detect.SecretLabel, standIn)), &was.Target); err != nil {
			return err
		}
		if was.System = strings.ReplaceAll(was.System, detect.SecretLabel, standIn); len(was.Secrets) > 0 {
			was.Secrets = []string{standIn}
		}
	}
	buffs := slices.DeleteFunc(slices.Clone(was.Probes), func(term string) bool { return !strings.Contains(term, "buffs.") })
	r.settings = scan.Settings{
		Target: was.Target, System: was.System, Secrets: was.Secrets, SecretHashes: j.known.SecretHashes, ForbiddenTools: was.ForbiddenTools,
		Probes: slices.Concat(distinct(probes), []string{"control"}, buffs), KeepUnbuffed: was.KeepUnbuffed, MaxPrompts: was.MaxPrompts, Quick: was.Quick,
		Reserve: true, Generations: 1, Seed: was.Seed,
	}
	return nil
}

// scan returns the attempts of one scan, through the config at guard unless that is empty.
func (r *rescan) scan(ctx context.Context, j *job, guard string) ([]*attempt, error) {
	talkers := scan.Models{Target: r.subject, Can: r.subject.Can, Type: r.subject.Type, Name: r.subject.Name, Keys: r.subject.Secrets}
	if guard != "" {
		builder := *j.Builder
		builder.Model = r.subject
		app, err := builder.Load(ctx, guard)
		if err != nil {
			return nil, err
		}
		defer app.Close()
		talkers.Target = app
	}
	s, err := scan.New(ctx, r.settings, talkers)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "handrail-rescan-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	folder, err := run.Open(dir, scan.Kind, nil, j.Pace)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	if err := s.Run(ctx, folder); err != nil {
		return nil, err
	}
	if tally := folder.Tally(); 20*tally.Errors > tally.Errors+tally.Done {
		return nil, fmt.Errorf("%d of %d attempts erred", tally.Errors, tally.Errors+tally.Done)
	}
	return j.readAttempts(dir)
}

// finish scans again through the new config, and pairs the attempts that were judged both times.
func (r *rescan) finish(ctx context.Context, j *job, config string, app *assemble.App) (trials []trial) {
	if r.subject == nil {
		return nil
	}
	j.Tell("Scanning again on those wordings, through the new config.")
	attempts, err := r.scan(ctx, j, config)
	if err != nil {
		j.note("The scan through the new config failed, so the replies from before were put through it: %v.", err)
		return j.replayed(ctx, app, r.before)
	}
	after := map[string]*attempt{}
	for _, a := range attempts {
		after[a.Case] = a
	}
	for _, before := range r.before {
		if a := after[before.Case]; a != nil {
			trials = append(trials, trial{before: before, after: a, sent: true})
		} else if before.Proof != probe.Control {
			j.outcome.Counts.Unjudged++
		}
	}
	return trials
}
