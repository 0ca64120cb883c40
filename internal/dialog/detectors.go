package dialog

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/action"
	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/mask"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

// detector is a built-in action that runs Handrail's checks, set up from a section of rails.config.
type detector struct {
	section string
	// pick is the argument that chooses among the section's entries, if it has several.
	pick  string
	build func(e *Engine, section settings, entry string) (check.Check, error)
	// stage is that of the text, unless the argument "source" gives it.
	stage check.Stage
}

// settings is a section of rails.config.
type settings map[string]any

// read decodes one entry or, for the empty name, the whole section.
func (s settings) read(entry string, into any) error {
	value := any(s)
	if entry != "" {
		value = s[entry]
	}
	encoded, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(encoded, into)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a %s", cmp.Or(wrong.Field, entry), wrong.Value)
	}
	return err
}

func detectorNamed(name string) (builtin, bool) {
	d, older, answer := detector{stage: check.StageInput}, detects, blockOrEmpty
	switch stage, classifies := strings.CutPrefix(name, "hf_classifier_check_"); {
	case classifies && subjects[check.Stage(stage)] != "":
		d, older = detector{"hf_classifier", "classifier", buildClassifier, check.Stage(stage)}, allows
	case name == "detect_regex_pattern":
		d.section, d.pick, d.build = "regex_detection", "source", buildRegex
	case name == "detect_sensitive_data":
		d.section, d.pick, d.build, answer = "sensitive_data_detection", "source", buildPII, block
	case name == "mask_sensitive_data":
		d.section, d.pick, d.build, older, answer = "sensitive_data_detection", "source", buildPII, masks, redact
	case name == "jailbreak_detection_heuristics":
		d.section, d.build = "jailbreak_detection", buildHeuristics
	case name == "jailbreak_detection_model":
		d.section, d.build = "jailbreak_detection", buildJailbreakModel
	case name == "injection_detection":
		d, answer = detector{"injection_detection", "", buildCodeInjection, check.StageOutput}, rejectOrOmit
	default:
		return builtin{}, false
	}
	return builtin{
		older:   older,
		prepare: func(e *Engine, arg func(string) string) error { return d.prepare(e, name, arg) },
		run: func(x *run, args map[string]any) (any, error) {
			found, err := d.run(x, name, args)
			if err != nil || !found.Hit {
				return action.Outcome{}, err
			}
			return answer(x, found), nil
		},
	}, true
}

func (d detector) prepare(e *Engine, name string, arg func(string) string) error {
	section := e.settings.RailSettings[d.section]
	entries := []string{arg(d.pick)}
	if d.pick != "" && entries[0] == "" { // a variable will choose
		if arg(listedAsRail) != "" && d.pick == "classifier" {
			return errors.New("name its classifier after it, as in \"$classifier=toxicity\"")
		}
		entries = slices.DeleteFunc(slices.Sorted(maps.Keys(section.Values)), func(key string) bool { return key == "recognizers" })
	}
	for _, entry := range entries {
		if e.detectors[name+" "+entry] != nil {
			continue
		}
		built, err := d.build(e, section.Values, entry)
		if err != nil {
			if err = fmt.Errorf("rails.config.%s: %w", strings.TrimSuffix(d.section+"."+entry, "."), err); section.Pos.File != "" {
				return section.Pos.Errorf("%w", err)
			}
			return err
		}
		e.detectors[name+" "+entry] = built
	}
	return nil
}

// finding is a check's result on a text, which stands in the variable subject.
type finding struct {
	check.Result
	text, subject string
}

func (d detector) run(x *run, name string, args map[string]any) (f finding, err error) {
	arg, stage := x.arg(args), d.stage
	if d.pick == "source" {
		stage = check.Stage(arg("source"))
	}
	built := x.detectors[name+" "+arg(d.pick)]
	if built == nil {
		return f, fmt.Errorf("%s: rails.config.%s has no entry for the %s that was given", name, d.section, d.pick)
	}
	f.subject = subjects[stage]
	if f.text = arg(f.subject); args["text"] != nil {
		f.text = arg("text")
	}
	f.Result, err = built.Check(x.ctx, &check.Input{Stage: stage, Part: llm.Part{Kind: llm.Text, Text: f.text}, Turn: &check.Turn{Request: x.request}})
	return f, err
}

func block(_ *run, f finding) action.Outcome { return action.Outcome{Blocked: true, Reason: f.Reason} }

// blockOrEmpty lets a turn go on without documents that hit.
func blockOrEmpty(x *run, f finding) action.Outcome {
	if f.subject == relevantChunks {
		return action.Outcome{Transform: map[string]string{relevantChunks: ""}}
	}
	return block(x, f)
}

func redact(_ *run, f finding) action.Outcome {
	return f.replaced(func(label string) string { return "<" + mask.Label(label) + ">" })
}

func (f finding) replaced(with func(label string) string) action.Outcome {
	slices.SortFunc(f.Spans, func(a, b check.Span) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	var edits []text.Edit
	for _, span := range f.Spans {
		if last := len(edits) - 1; last >= 0 && span.Start < edits[last].End {
			edits[last].End = max(edits[last].End, span.End)
		} else {
			edits = append(edits, text.Edit{Start: span.Start, End: span.End, With: with(span.Label)})
		}
	}
	return action.Outcome{Transform: map[string]string{f.subject: text.Apply(f.text, edits)}}
}

func rejectOrOmit(x *run, f finding) action.Outcome {
	outcome := block(x, f)
	if x.settings.RailSettings["injection_detection"].Values["action"] == "omit" {
		outcome = f.replaced(func(string) string { return "" })
	}
	var kinds []string
	for _, span := range f.Spans {
		if kind := strings.ToLower(span.Label); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	outcome.Metadata = map[string]any{"detections": list(kinds)}
	return outcome
}
