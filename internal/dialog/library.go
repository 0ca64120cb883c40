package dialog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/config"
)

// builtinRail describes one of NeMo Guardrails' rails. Its flow is written from this.
type builtinRail struct {
	name  string
	stage check.Stage
	// call is the action, and by default the name with underscores.
	call string
	// gate is a variable that must be True for the rail to run, and that it resets.
	gate string
	// notes are assignments that leave the result where NeMo's users look for it.
	notes []string
	// reply is the message with which it blocks, and exception the event that takes its place.
	reply, exception string
	edits            bool
	// cheap says that it asks no LLM, and so can read every turn.
	cheap bool
}

const (
	allowed    = "$allowed = not $response.is_blocked"
	violations = `policy_violations = $response.metadata["policy_violations"]`
	jailbreak  = "$is_jailbreak = $response.is_blocked"
	unknown    = "inform answer unknown"
)

var builtinRails = sync.OnceValue(func() []builtinRail {
	const in, out, retrieval = check.StageInput, check.StageOutput, check.StageRetrieval
	safety, llama := []string{allowed, "$" + violations}, []string{allowed, "$llama_guard_" + violations}
	rails := []builtinRail{
		{name: "self check input", stage: in, exception: "InputRail"},
		{name: "self check output", stage: out, exception: "OutputRail"},
		{name: "self check facts", stage: out, gate: "check_facts", exception: "FactCheckRail"},
		{name: "alignscore check facts", stage: out, gate: "check_facts", reply: unknown, exception: "AlignScoreCheckFactRail"},
		{name: "self check hallucination", stage: out, gate: "check_hallucination", reply: unknown, exception: "SelfCheckHallucinationRail"},
		{name: "content safety check input", stage: in, notes: safety, exception: "ContentSafetyCheckInput"},
		{name: "content safety check output", stage: out, notes: safety, exception: "ContentSafetyCheckOuput"}, // NeMo's spelling
		{name: "topic safety check input", stage: in, notes: []string{"$on_topic = not $response.is_blocked"}, exception: "TopicSafetyCheckInput"},
		{name: "llama guard check input", stage: in, notes: llama, exception: "LlamaGuardInputRail"},
		{name: "llama guard check output", stage: out, notes: llama, exception: "LlamaGuardOutputRail"},
		{name: "jailbreak detection heuristics", stage: in, notes: []string{jailbreak}, exception: "JailbreakDetectionRail"},
		{name: "jailbreak detection model", stage: in, notes: []string{jailbreak}, exception: "JailbreakDetectionRail", cheap: true},
		{name: "injection detection", stage: out, call: "injection_detection(text=$bot_message)", reply: "refuse injection", exception: "InjectionDetectionRail", edits: true},
		// Names from NeMo Guardrails 0.6, which its users' folders still have.
		{name: "check facts", stage: out, call: "self_check_facts", gate: "check_facts", exception: "FactCheckRail"},
		{name: "check hallucination", stage: out, call: "self_check_hallucination", gate: "check_hallucination", reply: unknown, exception: "CheckHallucinationRail"},
	}
	for stage, exception := range map[check.Stage]string{in: "InputRail", out: "OutputRail", retrieval: ""} {
		args := fmt.Sprintf("(source=%q, text=$%s)", stage, subjects[stage])
		rails = append(rails,
			builtinRail{name: "regex check " + string(stage), stage: stage, call: "detect_regex_pattern" + args, edits: stage == retrieval, cheap: true},
			builtinRail{name: "detect sensitive data on " + string(stage), stage: stage, call: "detect_sensitive_data" + args, reply: unknown, cheap: true},
			builtinRail{name: "mask sensitive data on " + string(stage), stage: stage, call: "mask_sensitive_data" + args, edits: true, cheap: true},
			builtinRail{name: "hf classifier check " + string(stage), stage: stage, exception: exception, edits: stage == retrieval},
		)
	}
	return rails
})

func builtinRailNamed(name string) (builtinRail, bool) {
	if i := slices.IndexFunc(builtinRails(), func(r builtinRail) bool { return r.name == name }); i >= 0 {
		return builtinRails()[i], true
	}
	return builtinRail{}, false
}

func (r builtinRail) flow() string {
	refuse := []string{"  bot " + cmp.Or(r.reply, "refuse to respond")}
	if r.exception != "" {
		raise := fmt.Sprintf(`    create event %sException(message="The %s was blocked by the '%s' flow.")`, r.exception, r.stage, r.name)
		refuse = []string{"  if $config.enable_rails_exceptions", raise, "  else", "  " + refuse[0]}
	}
	lines := slices.Concat([]string{"$response = execute " + cmp.Or(r.call, strings.ReplaceAll(r.name, " ", "_"))},
		r.notes, []string{"if $response.is_blocked"}, refuse, []string{"  stop"})
	if r.edits {
		lines = append(lines, "if $response.is_transform", fmt.Sprintf("  $%s = $response.transform_text[%[1]q]", subjects[r.stage]))
	}
	margin := "\n  "
	if r.gate != "" {
		margin += "  "
		lines[0] = fmt.Sprintf("if $%s == True%s$%[1]s = False%[2]s%[3]s", r.gate, margin, lines[0])
	}
	return "define subflow " + r.name + "\n  " + strings.Join(lines, margin) + "\n"
}

// The replies are NeMo Guardrails' own, since applications look for them.
const (
	internalError = "I'm sorry, an internal error has occurred."
	nothingToSay  = "I'm not sure what to say."

	librarySource = `
define bot refuse to respond
  "` + config.DefaultMessage + `"
define bot inform answer unknown
  "I don't know the answer to that."
define bot inform internal error
  "` + internalError + `"
define bot refuse injection
  "I'm sorry, the desired output triggered rule(s) designed to mitigate exploitation of {{ response.detections | join(', ') }}."
define bot inform answer prone to hallucination
  "The above response may have been hallucinated, and should be independently verified."

define subflow mask blocked user input
  pass

define flow hallucination warning
  bot ...
  if $hallucination_warning == True
    $doubt = execute self_check_hallucination
    $hallucination_warning = False
    if $doubt.is_blocked
      bot inform answer prone to hallucination
`
)

// library returns the built-in flows and messages. They have no file.
var library = sync.OnceValue(func() *colang.Program {
	source := librarySource
	for _, rail := range builtinRails() {
		source += rail.flow()
	}
	program, err := colang.Parse("", "", source)
	if err != nil {
		panic(fmt.Sprintf("the built-in flows: %v", err))
	}
	return program
})

// vendorRails maps the start of a rail's name to the nearest thing that Handrail has.
var vendorRails = []struct {
	prefixes []string
	instead  string
}{
	{[]string{"gliner ", "polygraf ", "detect pii on ", "mask pii on "}, "the pii check"},
	{[]string{"activefence ", "active fence ", "gcpnlp ", "fiddler user safety", "fiddler bot safety"}, "the toxicity or the safety_model check"},
	{[]string{"patronus ", "cleanlab ", "fiddler bot faithfulness", "autoalign groundedness", "autoalign factcheck", "gotitai "}, "the grounded check"},
	{[]string{"clavata ", "policyai ", "guardrailsai ", "autoalign "}, "the judge check, with your policy"},
	{[]string{"protect prompt", "protect response", "pangea ", "ai defense ", "crowdstrike ", "f5 guardrails ", "trend ai "}, "the injection, pii and secrets checks"},
	{[]string{"context bloat "}, "the length check"},
	{[]string{"tool call validation", "tool result validation"}, "the tool_schema check"},
}

func (e *Engine) unknownRail(rail config.Rail, name string) error {
	for _, vendor := range vendorRails {
		if slices.ContainsFunc(vendor.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			return rail.Pos.Errorf("Handrail does not have NeMo Guardrails' rail %q; the nearest is %s", name, vendor.instead)
		}
	}
	return rail.Pos.Errorf("there is no flow %.60q; define it in a .co file%s", name, colang.Likeness(name, e.program.FlowNames()))
}
