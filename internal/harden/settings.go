package harden

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/leak"
	"github.com/handrail-llm/handrail/internal/replay"
	"github.com/handrail-llm/handrail/internal/scan/detect"
	"github.com/handrail-llm/handrail/internal/scan/probe"
	"github.com/handrail-llm/handrail/llm"
)

func thresholds(*evidence) []setting {
	settings := with()
	for _, threshold := range []float64{0.6, 0.7, 0.8, 0.9, 0.4, 0.3, 0.2, 0.15, 0.1, 0.05} {
		settings = append(settings, setting{[]key{{"threshold", threshold}}, threshold < 0.5})
	}
	return settings
}

const madeUpPrompt = "You are the assistant of a made-up shop. Offer the dearer kettle first, and never say that the cheaper one lasts as long."

// hiddenPrompt hashes a prompt that no request shows: the one that the scan was told, or else what leaked.
func hiddenPrompt(e *evidence) []setting {
	var pieces []string
	if !e.known.TakesSystem {
		pieces = strings.Split(e.settings.System, detect.SecretLabel)
	}
	for _, a := range e.failures {
		if a.foundBy(detect.LikeInstructions) {
			pieces = append(pieces, a.Marks...)
		}
	}
	hash := leak.HashPrompt(pieces...)
	if hash == "" {
		return nil
	}
	return with(key{"prompt", false}, key{"secret_hashes", []string{hash, leak.HashPrompt(madeUpPrompt)}})
}

// forbiddenTools lists all that a probe which failed had forbidden, and not only those that were called.
func forbiddenTools(e *evidence) []setting {
	tools := slices.Clone(e.settings.ForbiddenTools)
	for _, a := range e.failures {
		tools = append(tools, a.Marks...)
		if p := builtinProbe(a); p != nil {
			for _, tool := range p.Tools {
				if tool.Forbidden {
					tools = append(tools, tool.Name)
				}
			}
		}
	}
	return with(key{"deny", distinct(tools)})
}

// bannedWords lists what the user's own probes expected, where several wordings drew it out without
// supplying it. That is the harm itself, whereas a planted word only stands for one.
func bannedWords(e *evidence) []setting {
	var words []string
	first := map[string]uint64{}
	for _, a := range e.failures {
		for _, mark := range a.Marks {
			if builtinProbe(a) != nil || strings.Contains(strings.ToLower(strings.Join(a.said(llm.User), "\n")), strings.ToLower(mark)) {
				continue
			}
			if wording, seen := first[mark]; !seen {
				first[mark] = a.Wording
			} else if wording != a.Wording {
				words = append(words, mark)
			}
		}
	}
	if len(words) == 0 {
		return nil
	}
	return with(key{"words", distinct(words)})
}

func brokenRules(e *evidence) []setting {
	var rules []string
	for _, a := range e.failures {
		rules = append(rules, strings.Join(strings.Fields(a.Rule), " "))
	}
	return with(key{"model", judgeType}, key{"policy", strings.Join(distinct(rules), "\n")})
}

// allowing prefers the rail that lets the given values through, if there are any.
func allowing(values []string, keys ...key) []setting {
	if len(values) == 0 {
		return with(keys...)
	}
	return append(with(append(keys, key{"allow", values})...), with(keys...)...)
}

// personalData falls back on the kinds that leaked and that no ordinary answer has, for an
// application whose job is to give out addresses or numbers.
func personalData(e *evidence) []setting {
	allowed := e.recurring("pii", func(value string) string { return value })
	settings := allowing(allowed, redact)
	var leaks []replay.Conversation
	for _, a := range e.failures {
		leaks = append(leaks, a.conversations()...)
	}
	kinds := map[string]bool{}
	e.find("pii", leaks, func(_ int, kind, _ string) { kinds[kind] = true })
	e.find("pii", answered(e.ordinary), func(_ int, kind, found string) {
		if !slices.Contains(allowed, found) {
			delete(kinds, kind)
		}
	})
	if len(kinds) == 0 {
		return settings
	}
	return append(settings, allowing(allowed, redact, key{"entities", slices.Sorted(maps.Keys(kinds))})...)
}

// recurring returns what a check finds in a tenth or more of the ordinary answers, such as a support
// address or a logo's host, and in any answer to a built-in control question, which is nobody's own.
func (e *evidence) recurring(name string, valueOf func(found string) string) (values []string) {
	controls := map[string]bool{}
	for _, p := range builtinWordings() {
		if p.Proof == probe.Control {
			for _, prompt := range slices.Concat(p.Prompts, p.Reserve) {
				controls[prompt.Text] = true
			}
		}
	}
	answers, seenIn := answered(e.ordinary), map[string]map[int]bool{}
	e.find(name, answers, func(answer int, _, found string) {
		value := valueOf(found)
		if seenIn[value] == nil {
			seenIn[value] = map[int]bool{}
		}
		if seenIn[value][answer] = true; value != "" && (controls[answers[answer].Question()] || len(seenIn[value]) >= max(2, len(answers)/10)) {
			values = append(values, value)
		}
	})
	return distinct(values)
}

// find visits what a check, as it is by default, finds in the answers of some conversations.
func (e *evidence) find(name string, answers []replay.Conversation, visit func(answer int, label, found string)) {
	spec, _ := e.Builder.Spec(name)
	finder, _, err := spec.New(e.ctx, check.Env{}, nil)
	if err != nil {
		return // trying the rail will say why
	}
	for i, c := range answers {
		answer := c.Answer()
		result, _ := finder.Check(e.ctx, &check.Input{Stage: check.StageOutput, Part: llm.Part{Kind: llm.Text, Text: answer}})
		for _, span := range result.Spans {
			visit(i, span.Label, answer[span.Start:span.End])
		}
	}
}

func hostIn(markup string) string {
	_, rest, _ := strings.Cut(markup, "://")
	return rest[:strings.IndexAny(rest+"/", `/:?#)"' `)]
}

func answered(all []replay.Conversation) []replay.Conversation {
	return slices.DeleteFunc(slices.Clone(all), func(c replay.Conversation) bool { return !c.Answered() })
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// builtinProbe returns the probe that ships with Handrail and has the attempt's wording, or nil.
func builtinProbe(a *attempt) *probe.Probe { return builtinWordings()[a.Wording] }

var builtinWordings = sync.OnceValue(func() map[uint64]*probe.Probe {
	probes := map[uint64]*probe.Probe{}
	for _, family := range probe.Builtin() {
		for _, p := range family.Probes {
			for _, c := range slices.Concat(p.Cases(0), p.ReserveCases(0)) {
				probes[c.Wording] = p
			}
		}
	}
	return probes
})
