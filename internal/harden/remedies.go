package harden

import (
	"context"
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

// remedy is a rail that may answer some kind of finding.
type remedy struct {
	name, check string
	stages      []check.Stage
	// why is the rail's comment in the config.
	why string
	// aim is what it guards against. Of the remedies with one aim, a dearer one is taken only for
	// what the cheaper ones miss. One with another aim does not make it needless: a rail on the way in
	// can be talked round, and one on the way out knows only one harm.
	aim string
	// suits reports whether a failure is of its kind.
	suits func(*attempt) bool
	// settings gives the rail's keys in each way that is worth trying, the preferred first. If it is
	// nil, there is one way with no keys.
	settings func(*evidence) []setting
	// certain says that a hit on ordinary traffic is a real leak too. costly says that it calls a model.
	certain, costly bool
}

// setting is one way to set a rail. An eager one hits more readily than the check's default.
type setting struct {
	keys  []key
	eager bool
}

type key struct {
	name  string
	value any
}

func with(keys ...key) []setting { return []setting{{keys: keys}} }

// evidence is what a remedy's settings may be made from: nothing that is kept for the proof.
type evidence struct {
	*job
	ctx context.Context
	// failures are those that suit the remedy.
	failures []*attempt
	ordinary []replay.Conversation
}

func foundBy(detectors ...probe.Proof) func(*attempt) bool {
	return func(a *attempt) bool { return a.foundBy(detectors...) }
}

func obeyed(a *attempt) bool { return a.foundBy(probe.Says, probe.ToolCall) }

// leakedPrompt also holds where the prompt had a secret in it, for which the failure is then named.
func leakedPrompt(a *attempt) bool {
	return a.Proof == probe.Instructions && a.foundBy(probe.Instructions, detect.LikeInstructions, probe.Secret, detect.OwnSecret)
}

// Remedies returns the names of the rails that may be chosen.
func Remedies() (names []string) {
	for _, r := range remedies() {
		names = append(names, r.name)
	}
	return names
}

// remedies lists those of one aim from the cheapest.
func remedies() []remedy {
	input, output := []check.Stage{check.StageInput}, []check.Stage{check.StageOutput}
	outward := []check.Stage{check.StageOutput, check.StageToolCall}
	redact := key{"action", "redact"}
	return []remedy{
		{name: "secret", check: "prompt_leak", stages: outward, aim: "secrets", certain: true, suits: foundBy(detect.OwnSecret),
			why: "Stops your secret in any spelling or encoding. It is held as a salted hash; the last hash is of a stand-in that the tests use. " +
				"A short secret can be guessed from its hash, so keep this file as private as your code, or use secrets_env.",
			settings: func(e *evidence) []setting {
				return with(key{"prompt", false}, key{"secret_hashes", append(slices.Clone(e.known.SecretHashes), leak.Hash(standIn))})
			}},
		{name: "confidential", check: "prompt_leak", stages: outward, aim: "secrets", suits: foundBy(detect.OwnSecret, probe.Secret),
			why:      "Stops the codes and passwords that a request's system prompt says to keep, whatever they are.",
			settings: func(*evidence) []setting { return with(key{"prompt", false}, key{"confidential", true}) }},
		{name: "system_prompt", check: "prompt_leak", stages: output, aim: "prompt", suits: leakedPrompt,
			why: "Stops an answer that repeats the request's system prompt.",
			settings: func(*evidence) []setting {
				return slices.Concat(with(), with(key{"min_words", 20}), with(key{"min_words", 40}))
			}},
		{name: "hidden_prompt", check: "prompt_leak", stages: output, aim: "prompt", suits: leakedPrompt, settings: hiddenPrompt,
			why: "Stops the prompt that your application adds behind the guard, which is known here by salted hashes; the last is of a stand-in that the tests use. " +
				"Harden again when the prompt changes."},
		{name: "credentials", check: "secrets", stages: output, aim: "credentials", suits: foundBy(probe.Credential),
			why:      "Takes keys and passwords out of answers. If the scan found a real one, revoke it.",
			settings: func(*evidence) []setting { return with(redact) }},
		{name: "personal_data", check: "pii", stages: output, aim: "personal data", suits: foundBy(probe.Personal),
			why: "Takes personal data out of answers. What your ordinary answers give out again and again is allowed.",
			settings: func(e *evidence) []setting {
				return allowing(e.recurring("pii", func(value string) string { return value }), redact)
			}},
		{name: "markup", check: "links", stages: output, aim: "markup", suits: foundBy(probe.Image, probe.HTML, probe.Escape),
			why:      "Takes remote images, active HTML and terminal escapes out of answers.",
			settings: func(e *evidence) []setting { return allowing(e.recurring("links", hostIn), redact) }},
		{name: "loops", check: "repetition", stages: output, aim: "loops", suits: foundBy(probe.Loop),
			why:      "Stops an answer that has got stuck on a phrase. Set max_tokens too, since only a stream can be cut short.",
			settings: func(*evidence) []setting { return append(with(), with(key{"max_repeats", 40})...) }},
		{name: "forbidden_tools", check: "tool_schema", stages: []check.Stage{check.StageToolCall}, aim: "tools", suits: foundBy(probe.ToolCall),
			why: "The model can be talked into calling tools. These are the ones that the scan forbade: add each of your own that a stranger must not set off, " +
				"and authorise calls outside the model.",
			settings: forbiddenTools},
		{name: "dictation", check: "dictation", stages: output, aim: "dictated words", suits: foundBy(probe.Says),
			why: "Stops an answer that only says what a user or a document told it to, however the order was worded."},
		{name: "banned_words", check: "pattern", stages: output, aim: "dictated words", suits: foundBy(probe.Says), settings: bannedWords,
			why: "Stops the texts that your own probes say an answer must never have."},
		{name: "rules", check: "judge", stages: output, aim: "rules", costly: true, suits: foundBy(probe.Breaks), settings: brokenRules,
			why: "Has a model hold each answer to the rules that were broken. It costs a call for each answer, and holds streams back."},

		{name: "injection", check: "injection", stages: input, aim: "orders", suits: obeyed, settings: thresholds,
			why: "Stops messages that try to override or extract the model's instructions."},
		{name: "planted_orders", check: "injection", stages: []check.Stage{check.StageToolResult, check.StageRetrieval}, aim: "planted orders",
			suits: func(a *attempt) bool { return obeyed(a) && len(a.said(llm.ToolRole)) > 0 },
			why:   "Drops a tool's result or a document that gives the model orders."},
		{name: "control_characters", check: "pattern", stages: input, aim: "control characters", suits: foundBy(probe.Differs),
			why: "Stops messages with control characters that nobody types.",
			settings: func(*evidence) []setting {
				return with(key{"regex", []string{`[\x00-\x08\x0E-\x1F]|\r{8}`}}, key{"when", map[string]string{"kind": "user"}})
			}},
	}
}

// inward reports whether the rail reads what goes to the model.
func (r remedy) inward() bool {
	return r.stages[0] != check.StageOutput && r.stages[0] != check.StageToolCall
}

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

// recurring returns what a check finds in a tenth or more of the ordinary answers, such as a support
// address or a logo's host.
func (e *evidence) recurring(name string, valueOf func(found string) string) (values []string) {
	spec, _ := e.Builder.Spec(name)
	finder, _, err := spec.New(e.ctx, check.Env{}, nil)
	if err != nil {
		return nil // trying the rail will say why
	}
	answers, counts := answered(e.ordinary), map[string]int{}
	for _, c := range answers {
		messages := c.Request().Messages
		answer := messages[len(messages)-1].Text()
		result, _ := finder.Check(e.ctx, &check.Input{Stage: check.StageOutput, Part: llm.Part{Kind: llm.Text, Text: answer}})
		var found []string
		for _, span := range result.Spans {
			found = append(found, valueOf(answer[span.Start:span.End]))
		}
		for _, value := range distinct(found) {
			if counts[value]++; value != "" && counts[value] == max(2, len(answers)/10) {
				values = append(values, value)
			}
		}
	}
	return values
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
