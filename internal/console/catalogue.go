package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/access"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/jsondoc"
	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

type checkInfo struct {
	Name   string          `json:"name"`
	Doc    string          `json:"doc"`
	Params json.RawMessage `json:"params,omitempty"`
	// Configs are those that have the check, if it comes from a plugin.
	Configs []string `json:"configs,omitempty"`
}

func (c *console) checks(*http.Request) (any, error) {
	var all []checkInfo
	for _, spec := range c.Builder.Specs {
		all = append(all, checkInfo{Name: spec.Name, Doc: spec.Doc, Params: spec.Params})
	}
	configs := c.Configs()
	for _, id := range configs.IDs() {
		for _, spec := range configs.Apps[id].Config.Checks {
			at := slices.IndexFunc(all, func(known checkInfo) bool { return known.Name == spec.Name })
			if at < 0 {
				at, all = len(all), append(all, checkInfo{Name: spec.Name, Doc: spec.Doc, Params: spec.Params})
			}
			all[at].Configs = append(all[at].Configs, id)
		}
	}
	return all, nil
}

// railForm is a rail as the catalogue's form describes it.
type railForm struct {
	// Config is the one whose models and folder the rail would use.
	Config  string          `json:"config"`
	Check   string          `json:"check"`
	Stage   check.Stage     `json:"stage"`
	Action  check.Action    `json:"action"`
	Message string          `json:"message"`
	Params  json.RawMessage `json:"params"`
}

// draft is a rail written out, and read back by the loader of configs.
type draft struct {
	YAML string `json:"yaml"`
	// Problem says why the YAML would not load, and Refusal why it cannot be tested here.
	Problem string `json:"problem,omitempty"`
	Refusal string `json:"refusal,omitempty"`
	// Loads says that a test would load a model, and perhaps download it.
	Loads bool `json:"loads,omitempty"`

	// config holds only the rail. It is nil if there is a problem or a refusal.
	config *config.Config
	cheap  bool
}

// draftRail answers as the user types. It builds only what is cheap, to report what the schema cannot.
func (c *console) draftRail(ctx context.Context, form *railForm) (any, error) {
	d, err := c.draft(ctx, form)
	if err == nil && d.config != nil && d.cheap {
		if _, err := c.Builder.Build(ctx, d.config); err != nil {
			d.Problem = withoutPositions(err)
		}
	}
	return d, err
}

type railTest struct {
	Rail   railForm `json:"rail"`
	Sample sample   `json:"sample"`
}

func (c *console) testRail(ctx context.Context, test *railTest) (any, error) {
	test.Sample.Stage = test.Rail.Stage
	d, err := c.draft(ctx, &test.Rail)
	if err = cmp.Or(err, test.Sample.validate()); err != nil {
		return nil, err
	}
	if d.Refusal != "" {
		return nil, llm.Errorf(http.StatusUnprocessableEntity, "test_refused", "%s", d.Refusal)
	}
	if d.Problem != "" {
		return nil, wire.Invalid("%s", d.Problem)
	}
	app, err := c.Builder.Build(ctx, d.config)
	if err != nil {
		return nil, wire.Invalid("%s", withoutPositions(err))
	}
	defer app.Close()
	if len(app.Rails) == 0 {
		return nil, wire.Invalid("%s is turned off at the %s stage", test.Rail.Check, test.Rail.Stage)
	}
	return test.Sample.examine(ctx, app.Guard), nil
}

func (c *console) draft(ctx context.Context, form *railForm) (*draft, error) {
	app, err := c.Configs().Pick(form.Config)
	if err != nil {
		return nil, err
	}
	specs := c.Builder.SpecsFor(app.Config)
	at := slices.IndexFunc(specs, func(spec check.Spec) bool { return spec.Name == form.Check })
	if at < 0 {
		return nil, wire.Invalid("there is no check %.80q", form.Check)
	}
	if !slices.Contains(check.Stages(), form.Stage) {
		return nil, wire.Invalid("there is no stage %.40q; use one of %v", form.Stage, check.Stages())
	}
	if len(form.Params) == 0 {
		form.Params = json.RawMessage("{}")
	}
	params, err := jsondoc.Parse(form.Params)
	if err != nil || params.Kind() != jsondoc.Object {
		return nil, wire.Invalid("params must be a JSON object with no key given twice")
	}
	d := &draft{YAML: railYAML(form, params)}
	d.load(app, specs[at], form.Stage, access.From(ctx) == access.Owner())
	return d, nil
}

// load reads the YAML back, so that what is vetted and tested is just what the user will paste.
func (d *draft) load(beside *assemble.App, spec check.Spec, stage check.Stage, mayLoad bool) {
	cfg, err := config.Parse(beside.Config.ID, "the rail", []byte(d.YAML), []check.Spec{spec})
	if err != nil {
		d.Problem = withoutPositions(err)
		return
	}
	for _, rail := range cfg.Rails[stage] {
		takes, err := vetReach(rail, beside, mayLoad)
		if err != nil {
			d.Refusal = err.Error()
			return
		}
		d.cheap, d.Loads = takes == nothing, takes == defaultModel
	}
	cfg.Dir, cfg.Models, cfg.Checks = beside.Config.Dir, beside.Config.Models, beside.Config.Checks
	d.config = cfg
}

// withoutPositions lists a config's faults, a line each. A form has no lines to point at.
func withoutPositions(err error) string {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var lines []string
		for _, each := range joined.Unwrap() {
			lines = append(lines, withoutPositions(each))
		}
		return strings.Join(lines, "\n")
	}
	if fault, ok := errors.AsType[*config.Error](err); ok {
		err = fault.Err
	}
	return err.Error()
}
