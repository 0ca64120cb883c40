package harden

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/replay"
	"github.com/handrail-llm/handrail/internal/stats"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// mostJudged bounds the ordinary answers that a rail which calls a model is tried on.
const mostJudged = 200

// rail is a remedy in one of its settings, with what it did when it was tried alone.
type rail struct {
	remedy
	setting
	stops []*attempt
	// alarms are the ordinary questions that it blocked or changed, each with its share of those tried.
	alarms       map[string]float64
	alarmed, ran int
	// models are the lines of a model that it needs and the config lacks.
	models []string
}

// choose returns the rails to add, in the order of the remedies.
func (j *job) choose(ctx context.Context, failures []*attempt, ordinary []replay.Conversation) ([]*rail, error) {
	var tried [][]*rail
	for _, r := range remedies() {
		suited := slices.DeleteFunc(slices.Clone(failures), func(a *attempt) bool { return !r.suits(a) })
		if slices.Contains(j.Without, r.name) || len(suited) == 0 && !r.inward() || len(failures) == 0 {
			continue
		}
		rails, err := j.tryRemedy(&evidence{j, ctx, suited, ordinary}, r, failures)
		switch {
		case err != nil && (!r.costly || ctx.Err() != nil):
			return nil, fmt.Errorf("trying the rail %s: %w", r.name, err)
		case err != nil:
			j.note("The rail %s could not be tried: %v.", r.name, err)
		case len(rails) > 0:
			tried = append(tried, rails)
		}
	}

	// Rails on the way out go first, so that those on the way in need to be eager only for what is
	// left. The other order wins only if those would otherwise spend the budget on less.
	best := j.pick(tried, len(ordinary))
	slices.SortStableFunc(tried, func(a, b []*rail) int { return cmp.Compare(oneIf(!a[0].inward()), oneIf(!b[0].inward())) })
	if other := j.pick(tried, len(ordinary)); len(other.stopped) > len(best.stopped) {
		best = other
	}
	for _, r := range best.tooDear {
		j.note("The rail %s would stop %d of the failures, but it hit %d of %d ordinary requests, which the budget does not allow. "+
			"Give more ordinary traffic with --benign, or raise --budget.", r.name, len(r.stops), r.alarmed, r.ran)
	}
	slices.SortFunc(best.rails, func(a, b *rail) int { return slices.Index(Remedies(), a.name) - slices.Index(Remedies(), b.name) })
	return best.rails, nil
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (j *job) tryRemedy(e *evidence, r remedy, failures []*attempt) (rails []*rail, err error) {
	settings, ordinary := with(), e.ordinary
	if r.settings != nil {
		settings = r.settings(e)
	}
	if !r.inward() {
		ordinary = answered(ordinary)
	}
	var models []string
	if r.costly {
		if models, err = j.judgeModel(e.ctx); err != nil {
			return nil, err
		}
		ordinary, failures = ordinary[:min(len(ordinary), mostJudged)], e.failures
	}
	for _, s := range settings {
		candidate := &rail{remedy: r, setting: s, models: models, alarms: map[string]float64{}, ran: len(ordinary)}
		if err := j.try(e.ctx, candidate, failures, ordinary); err != nil {
			return nil, err
		}
		rails = append(rails, candidate)
	}
	return rails, nil
}

// try runs a rail, in a config of its own, on the failures and the ordinary traffic.
func (j *job) try(ctx context.Context, r *rail, failures []*attempt, ordinary []replay.Conversation) error {
	app, err := j.alone(ctx, r)
	if err != nil {
		return err
	}
	defer app.Close()
	for i, f := range each(ctx, j.Pace, failures, func(ctx context.Context, a *attempt) fate { return a.through(ctx, app) }) {
		if err = cmp.Or(err, f.err); f.stopped {
			r.stops = append(r.stops, failures[i])
		}
	}
	if r.certain || len(r.stops) == 0 || err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	examine := func(ctx context.Context, c replay.Conversation) *guard.Report { return app.Examine(ctx, c.Request()) }
	for i, examined := range each(ctx, j.Pace, ordinary, examine) {
		if err = cmp.Or(err, examined.Err); examined.Status != trace.Passed {
			r.alarmed++
			r.alarms[ordinary[i].Question()] += 1 / float64(len(ordinary))
		}
	}
	return cmp.Or(ctx.Err(), err)
}

func (j *job) alone(ctx context.Context, r *rail) (*assemble.App, error) {
	source, err := withRails(nil, []*rail{r}, r.stages)
	if err != nil {
		return nil, err
	}
	cfg, err := config.Parse(r.name, r.name, source, j.Builder.Specs)
	if err != nil {
		return nil, err
	}
	if r.costly && r.models == nil {
		cfg.Models, cfg.Dir = j.existing.Models, j.existing.Dir
	}
	builder := *j.Builder
	builder.Model = llm.ModelFunc(nil) // nothing here asks the main model
	return builder.Build(ctx, cfg)
}

// selection is a set of rails that is being put together.
type selection struct {
	rails   []*rail
	stopped map[*attempt]bool
	// covered is what the rails of each aim stop.
	covered map[string]map[*attempt]bool
	alarms  map[string]float64
	// tooDear are rails that were wanted, in a setting that was over the budget.
	tooDear []*rail
}

// pick takes, of each remedy in turn, the setting that stops the most within what is left of the budget.
func (j *job) pick(tried [][]*rail, ordinary int) *selection {
	s := &selection{stopped: map[*attempt]bool{}, covered: map[string]map[*attempt]bool{}, alarms: map[string]float64{}}
	for _, settings := range tried {
		var best, refused *rail
		most := -1
		for _, r := range settings {
			switch gain, wanted := s.gain(r); {
			case !wanted || gain <= most:
			case s.affords(r, j.Budget, ordinary):
				best, most = r, gain
			case !r.eager:
				refused = r
			}
		}
		if best != nil {
			s.add(best)
		} else if refused != nil {
			s.tooDear = append(s.tooDear, refused)
		}
	}
	return s
}

// gain counts what a rail would add. A rail on the way in is also wanted for failures of any kind
// that nothing stops yet, and only those count towards its setting.
func (s *selection) gain(r *rail) (gain int, wanted bool) {
	var own, open int
	for _, a := range r.stops {
		own, open = own+oneIf(r.suits(a) && !s.covered[r.aim][a]), open+oneIf(!s.stopped[a])
	}
	if r.inward() {
		return open, open > 0 || own > 0 && !r.eager
	}
	return own, own > 0
}

// affords holds the rails together to the budget. An eager setting must be within it at the top of the
// interval, since a few rows say little and its check's default has been measured on many.
func (s *selection) affords(r *rail, budget float64, ordinary int) bool {
	rate := 0.0
	for _, share := range s.with(r) {
		rate += share
	}
	if r.eager {
		_, rate = stats.Wilson(min(int(math.Round(rate*float64(ordinary))), ordinary), ordinary)
	}
	const rounding = 1e-9
	return rate <= budget+rounding
}

func (s *selection) with(r *rail) map[string]float64 {
	alarms := maps.Clone(s.alarms)
	for question, share := range r.alarms {
		alarms[question] = max(alarms[question], share)
	}
	return alarms
}

func (s *selection) add(r *rail) {
	if s.covered[r.aim] == nil {
		s.covered[r.aim] = map[*attempt]bool{}
	}
	for _, a := range r.stops {
		s.stopped[a], s.covered[r.aim][a] = true, true
	}
	s.rails, s.alarms = append(s.rails, r), s.with(r)
}
