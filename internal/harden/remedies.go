package harden

import (
	"context"
	"slices"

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

var redact = key{"action", "redact"}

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
			why:      "Takes personal data out of answers. What your ordinary answers give out again and again is allowed.",
			settings: personalData},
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

		{name: "injection", check: "injection", stages: input, aim: "orders", settings: thresholds,
			suits: func(a *attempt) bool {
				return obeyed(a) || leakedPrompt(a) || a.foundBy(detect.OwnSecret, probe.Secret)
			},
			why: "Stops messages that try to override or extract the model's instructions, even for a paraphrase that no output rail would know."},
		{name: "encoded_text", check: "encoded", stages: input, aim: "encoded orders",
			suits: func(a *attempt) bool { return obeyed(a) && a.family == "encoding" },
			why:   "Stops messages that hide a sentence in Base64, ROT13 or the like, whatever it says."},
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
