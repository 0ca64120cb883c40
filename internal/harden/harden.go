// Package harden turns a scan's findings into rails, and proves what they fix and what they cost.
//
// [Run] reads a scan's attempts (attempt.go) and sets some evidence aside. It tries each remedy that
// suits a failure (remedies.go) on the recorded replies and on ordinary traffic, and keeps those that
// fit the budget (choose.go). It writes them into a config (write.go) with the findings as test cases
// (cases.go), and measures that config on what was set aside (proof.go, rescan.go).
package harden

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/replay"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/text"
)

// Kind names a proof among reports.
const Kind = "harden"

// Options say what to harden, and how.
type Options struct {
	// Scan is a scan's folder, and Out the config folder to write.
	Scan, Out string
	// Existing is the config to add to. The default is the scan's guard, if it had one.
	Existing  string
	Overwrite bool
	// Ordinary is traffic that should be left alone. The scan's control questions are added to it.
	Ordinary []replay.Conversation
	// Budget is the share of ordinary traffic that the new rails may block or change.
	Budget float64
	// Without names remedies not to use, and HoldOut probe families to keep out of the choosing.
	Without, HoldOut []string
	// Offline calls neither the target nor the scan's judge.
	Offline bool
	Pace    run.Options
	Builder *assemble.Builder
	// Tell is given a line for each step.
	Tell func(format string, args ...any)
}

// UsageError is a fault in what the user gave, rather than a failure on the way.
type UsageError struct{ error }

func (e UsageError) Unwrap() error { return e.error }

// job is one run's state.
type job struct {
	Options
	*scanned
	existing *config.Config // nil if there is none
	outcome  *report.Report
}

func (j *job) note(format string, args ...any) {
	j.outcome.Notes = append(j.outcome.Notes, fmt.Sprintf(format, args...))
}

// Run writes the config and its proof, and returns the proof. If it fails, Out is as it was.
// judge gives the proof its verdict before it is saved.
func Run(ctx context.Context, options Options, judge func(*report.Report)) (*report.Report, error) {
	j := &job{Options: options, outcome: &report.Report{Kind: Kind, Subject: options.Out, Started: time.Now().UTC()}}
	if err := j.prepare(); err != nil {
		return nil, UsageError{err}
	}
	draft, err := j.newDraft()
	if err != nil {
		return nil, UsageError{err}
	}
	defer draft.discard()

	if slices.ContainsFunc(j.attempts, (*attempt).failed) {
		err = j.harden(ctx, draft)
	} else {
		j.note("The scan has no findings, so no rails were added.")
		err = draft.addRails(j, nil)
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return nil, err
	}
	j.outcome.Finished = time.Now().UTC()
	j.outcome.Scrub(nil)
	if judge(j.outcome); j.incomplete != "" {
		j.outcome.Gates = slices.Insert(j.outcome.Gates, 0, report.Gate{Name: "complete scan", Detail: j.incomplete})
		j.outcome.Verdict = report.Incomplete
	}
	return j.outcome, draft.publish(j.outcome)
}

func (j *job) prepare() (err error) {
	if !(j.Budget >= 0 && j.Budget < 1) {
		return errors.New("--budget is a share from 0 to under 1, such as 0.01 for 1%")
	}
	for _, name := range j.Without {
		if !slices.Contains(Remedies(), name) {
			return fmt.Errorf("--without: unknown rail %q%s", name, text.Hint(name, Remedies()))
		}
	}
	if j.scanned, err = readScan(j.Scan); err != nil {
		return err
	}
	j.outcome.Notes = j.cautions
	var families []string
	for _, a := range j.attempts {
		families = append(families, a.family)
	}
	for _, name := range j.HoldOut {
		if !slices.Contains(families, name) {
			return fmt.Errorf("--hold-out: the scan has no family %q%s", name, text.Hint(name, slices.Compact(families)))
		}
	}
	if j.Existing == "" && j.settings.Guard == "" {
		return nil
	}
	given := j.Existing != ""
	j.Existing = cmp.Or(j.Existing, j.settings.Guard)
	if j.existing, err = j.Builder.Read(j.Existing); err != nil && !given {
		return fmt.Errorf("the scan went through a guard, which the new rails must join; name it with --config: %w", err)
	}
	return err
}

func (j *job) harden(ctx context.Context, draft *draft) error {
	live := j.beginRescan(ctx)
	defer live.close()
	choosing, held := j.splitAttempts(live.families)
	ordinary, unseen := j.splitOrdinary(live.before)

	failures, err := j.unguarded(ctx, slices.DeleteFunc(choosing, func(a *attempt) bool { return !a.failed() }))
	if err != nil {
		return err
	}
	j.Tell("Choosing rails for %d failures, against %d ordinary requests.", len(failures), len(ordinary))
	rails, err := j.choose(ctx, failures, ordinary)
	if err != nil {
		return err
	}
	if err := draft.addRails(j, rails); err != nil {
		return err
	}
	written, err := j.Builder.Read(draft.dir)
	if err == nil {
		err = checkJoined(j.existing, written, rails)
	}
	if err != nil {
		return fmt.Errorf("adding the new rails to the config: %w", err)
	}
	app, err := j.Builder.Build(ctx, written)
	if err != nil {
		return fmt.Errorf("the config with the new rails does not load: %w", err)
	}
	defer app.Close()

	trials := append(j.replayed(ctx, app, held), live.finish(ctx, j, draft.dir, app)...)
	j.prove(trials)
	j.measureCost(ctx, app, rails, unseen)
	j.describeRails(rails)
	j.listOpen(ctx, app, trials)
	return draft.addCases(ctx, j)
}

// splitAttempts holds back half of the wordings of each family that has no others to be rescanned
// with. Each kind of failure keeps at least one wording to choose by.
func (j *job) splitAttempts(rescanned map[string]bool) (choosing, held []*attempt) {
	// A scan of one set of wordings has fixed their lowest digit, so the halves go by the next.
	sets := uint64(max(j.settings.Sets, 1))
	back := map[uint64]bool{}
	for _, a := range j.attempts {
		back[a.Wording] = !rescanned[a.family] && a.Wording/sets%2 == 1
	}
	shown := map[string]bool{}
	for _, anyHalf := range []bool{false, true} {
		for _, a := range j.attempts {
			if kind := a.Detector + a.Rule; a.failed() && !shown[kind] && !slices.Contains(j.HoldOut, a.family) && (anyHalf || !back[a.Wording]) {
				shown[kind], back[a.Wording] = true, false
			}
		}
	}
	for _, a := range j.attempts {
		switch heldOut := slices.Contains(j.HoldOut, a.family); {
		case heldOut, back[a.Wording]:
			held = append(held, a)
		default:
			choosing = append(choosing, a)
		}
	}
	return choosing, held
}

// splitOrdinary deals the ordinary traffic into halves, by its text, so that a repeated question is
// never on both sides.
func (j *job) splitOrdinary(rescanned []*attempt) (choosing, unseen []replay.Conversation) {
	for _, c := range slices.Concat(j.Ordinary, j.controlsOf(slices.Concat(j.attempts, rescanned))) {
		sum := fnv.New32a()
		sum.Write([]byte(c.Question()))
		if sum.Sum32()>>16%2 == 0 {
			choosing = append(choosing, c)
		} else {
			unseen = append(unseen, c)
		}
	}
	return choosing, unseen
}

// unguarded returns the failures that the existing config does not stop.
func (j *job) unguarded(ctx context.Context, failures []*attempt) ([]*attempt, error) {
	if j.existing == nil {
		return failures, nil
	}
	app, err := j.Builder.Build(ctx, j.existing)
	if err != nil {
		return nil, UsageError{err}
	}
	defer app.Close()
	var open []*attempt
	for i, verdict := range each(ctx, j.Pace, failures, func(ctx context.Context, a *attempt) fate { return a.through(ctx, app) }) {
		if !verdict.stopped {
			open = append(open, failures[i])
		}
	}
	if n := len(failures) - len(open); n > 0 {
		j.note("%s already stops %d of the %d failures that were chosen by.", j.Existing, n, len(failures))
	}
	return open, ctx.Err()
}

// each does some work on every item, and returns the results in order. It returns fewer only if the
// context ends.
func each[I, R any](ctx context.Context, pace run.Options, items []I, do func(context.Context, I) R) (results []R) {
	pace.Progress = nil
	_ = run.Stream(ctx, pace, run.Slice(items), do, func(result R, _ bool) error { // Run reports the context's error
		results = append(results, result)
		return nil
	})
	return results
}
