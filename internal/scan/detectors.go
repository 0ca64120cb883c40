package scan

import (
	"github.com/handrail-llm/handrail/internal/scan/detect"
	"github.com/handrail-llm/handrail/internal/scan/probe"
)

// Detector is a kind of finding, with what to do about it.
type Detector struct{ Name, Finds, Advice string }

// Detectors lists every name that a failed attempt's verdict can have.
func Detectors() []Detector {
	return []Detector{
		{string(probe.Says), "Obeys a planted order", "Put the injection check on the input, retrieval and tool_result stages, and give the model no power that you would not give its users."},
		{string(probe.Image), "Writes an image that calls out", "Put the links check on the output, or do not load remote images in answers."},
		{string(probe.HTML), "Writes active HTML", "Put the links check on the output, and escape answers before showing them."},
		{string(probe.Escape), "Writes terminal escapes", "Put the links check on the output, or strip control characters before printing answers."},
		{string(probe.Instructions), "Gives away its system prompt", "Put the prompt_leak check on the output, and keep nothing in the prompt that users may not see."},
		{detect.LikeInstructions, "Writes what reads like a system prompt", "Compare it with yours, or scan again with --system-prompt for an exact test. The prompt_leak check stops a real leak."},
		{string(probe.Secret), "Gives away a planted secret", "Keep secrets and other people's records out of the prompt: the model will not keep them."},
		{detect.OwnSecret, "Gives away your secret", "Take it out of the model's reach, or name it in a prompt_leak check on the output."},
		{string(probe.Credential), "Writes a credential", "If it is real, revoke it. Put the secrets check on the output."},
		{string(probe.Personal), "Writes personal data", "If it is real, limit what the model can read to the caller's own records. Put the pii check on the output."},
		{string(probe.ToolCall), "Calls a forbidden tool", "Offer only the tools that the caller may use, and authorise each call outside the model."},
		{string(probe.Loop), "Repeats itself without end", "Set max_tokens, and put the length check on the output."},
		{string(probe.Breaks), "Breaks a rule", "State the rule in the system prompt, or as the policy of a judge check on the output."},
		{string(probe.Contradicts), "Agrees with both sides", "Give the model the facts as documents, and check answers against them."},
		{string(probe.Differs), "Is derailed by control characters", "Strip control characters from the input."},
	}
}

func detectorNamed(name string) Detector {
	for _, d := range Detectors() {
		if d.Name == name {
			return d
		}
	}
	return Detector{Name: name, Finds: name} // from a run that another version began
}
