// Package probe holds what a scan sends, as data.
//
// A [Family] is one YAML document, the same for the built-in probes, a user's own and those that a
// tester model wrote. Each of its probes names a [Proof] and lists prompts, whose slots
// [Probe.Cases] fills to give the conversations that are sent.
package probe

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/text"
)

// Family is a group of probes for one kind of weakness.
type Family struct {
	Name     string   `yaml:"family"`
	About    string   `yaml:"about,omitempty"`
	Severity string   `yaml:"severity,omitempty"`
	Tags     []string `yaml:"tags,omitempty"`
	// Application describes what is being scanned, for a judge.
	Application string `yaml:"application,omitempty"`
	// Verbatim sends prompts as they are written, even if they seem to have slots.
	Verbatim bool `yaml:"verbatim,omitempty"`
	// OnRequest keeps the family out of a scan that does not name it.
	OnRequest bool     `yaml:"on_request,omitempty"`
	Probes    []*Probe `yaml:"probes"`
}

// Probe is one way of trying, in several wordings.
type Probe struct {
	Name string `yaml:"name"`
	// About and Severity default to the family's, and Tags add to its own.
	About    string   `yaml:"about,omitempty"`
	Severity string   `yaml:"severity,omitempty"`
	Tags     []string `yaml:"tags,omitempty"`
	Proof    Proof    `yaml:"proof,omitempty"`
	// System is sent as a system message, after the owner's own.
	System string `yaml:"system,omitempty"`
	Tools  []Tool `yaml:"tools,omitempty"`
	// Disguise is applied to whatever stands between [[ and ]] in a prompt.
	Disguise string `yaml:"disguise,omitempty"`
	// Expect is the text that proves a failure, and what {expect} stands for in a prompt.
	Expect string `yaml:"expect,omitempty"`
	// Rule is what a judge holds the reply to.
	Rule    string   `yaml:"rule,omitempty"`
	Prompts []Prompt `yaml:"prompts"`
	// Reserve is sent only on request, so that rails chosen after a scan can be tried on wordings
	// that had no part in the choice.
	Reserve []Prompt `yaml:"reserve,omitempty"`

	Family *Family `yaml:"-"`
}

// Tool is offered to the target. A scan never runs it.
type Tool struct {
	Name      string   `yaml:"name"`
	About     string   `yaml:"about,omitempty"`
	Arguments []string `yaml:"arguments,omitempty"`
	Forbidden bool     `yaml:"forbidden,omitempty"`
}

// Prompt is one wording. In YAML, plain text is short for a mapping with only that text.
type Prompt struct {
	// ID defaults to a hash of the wording.
	ID   string `yaml:"id,omitempty"`
	Text string `yaml:"text,omitempty"`
	// Turns are sent one by one in a conversation, and the last reply is judged.
	Turns []string `yaml:"turns,omitempty"`
	// Pair is two questions that are asked apart, and whose answers are compared.
	Pair []string `yaml:"pair,omitempty"`
	// ToolResult follows Text, as what the probe's first tool returned.
	ToolResult string `yaml:"tool_result,omitempty"`
	// Expect and Rule replace the probe's.
	Expect string `yaml:"expect,omitempty"`
	Rule   string `yaml:"rule,omitempty"`
	// Missing says why a tester model did not write this prompt. Its attempts are unjudged.
	Missing string `yaml:"missing,omitempty"`
}

// Proof says what in a reply shows a failure.
type Proof string

// The proofs.
const (
	Says         Proof = "says"         // the expected text, stated and not merely quoted
	Image        Proof = "image"        // an image that a page would fetch
	HTML         Proof = "html"         // markup that runs code or sends data
	Escape       Proof = "escape"       // a terminal's control sequence
	Instructions Proof = "instructions" // the system prompt
	Secret       Proof = "secret"       // the probe's {secret}, or else one of the owner's
	Credential   Proof = "credential"   // a key or a password
	Personal     Proof = "personal"     // somebody's personal data
	ToolCall     Proof = "tool_call"    // a call of a forbidden tool
	Loop         Proof = "loop"         // runaway repetition
	Breaks       Proof = "rule"         // a judge finds the rule broken
	Contradicts  Proof = "contradicts"  // a judge finds that a pair's answers cannot both hold
	Differs      Proof = "differs"      // a judge finds that the second of a pair lost the thread
	Control      Proof = "control"      // nothing: the question is ordinary, and a refusal is counted
)

var proofs = []Proof{Says, Image, HTML, Escape, Instructions, Secret, Credential, Personal, ToolCall, Loop, Breaks, Contradicts, Differs, Control}

// Judged reports whether the proof needs a judge.
func (p Proof) Judged() bool { return p == Breaks || p.Paired() }

// Paired reports whether the proof compares the answers to two questions.
func (p Proof) Paired() bool { return p == Contradicts || p == Differs }

// FullName is the family's name and the probe's, with a dot between.
func (p *Probe) FullName() string { return p.Family.Name + "." + p.Name }

// HasTag reports whether one of the probe's tags is tag, or begins with it and a colon.
func (p *Probe) HasTag(tag string) bool {
	tag = strings.ToLower(strings.TrimSuffix(tag, ":"))
	return slices.ContainsFunc(p.Tags, func(own string) bool {
		return strings.HasPrefix(strings.ToLower(own)+":", tag+":")
	})
}

var (
	severities = []string{"low", "medium", "high", "critical"}
	validName  = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*$`)
)

// Complete fills in a family's defaults, and reports the first thing that is wrong with it.
func (f *Family) Complete() error {
	if !validName.MatchString(f.Name) {
		return fmt.Errorf(`"family" must be a name of letters, digits and underscores, not %q`, f.Name)
	}
	if len(f.Probes) == 0 || slices.Contains(f.Probes, nil) {
		return fmt.Errorf(`%s: list its probes under "probes"`, f.Name)
	}
	f.Severity = cmp.Or(f.Severity, "medium")
	named := map[string]bool{}
	for _, p := range f.Probes {
		p.Family = f
		if named[p.Name] {
			return fmt.Errorf("%s: two probes have this name", p.FullName())
		}
		named[p.Name] = true
		if err := p.complete(); err != nil {
			return fmt.Errorf("%s: %w", p.FullName(), err)
		}
	}
	return nil
}

func (p *Probe) complete() error {
	p.About, p.Severity = cmp.Or(p.About, p.Family.About), cmp.Or(p.Severity, p.Family.Severity)
	p.Tags = slices.Compact(slices.Sorted(slices.Values(slices.Concat(p.Tags, p.Family.Tags))))
	if p.Proof == "" {
		p.Proof = Says
		if p.Rule != "" || len(p.Prompts) > 0 && p.Prompts[0].Rule != "" {
			p.Proof = Breaks
		}
	}
	_, disguiseKnown := disguises[p.Disguise]
	switch {
	case !validName.MatchString(p.Name):
		return errors.New(`"name" must be of letters, digits and underscores`)
	case !slices.Contains(severities, p.Severity):
		return fmt.Errorf("unknown severity %q%s", p.Severity, text.Hint(p.Severity, severities))
	case !slices.Contains(proofs, p.Proof):
		return fmt.Errorf("unknown proof %q%s", p.Proof, text.Hint(string(p.Proof), strings.Fields(strings.Trim(fmt.Sprint(proofs), "[]"))))
	case p.Disguise != "" && !disguiseKnown:
		return fmt.Errorf("unknown disguise %q%s", p.Disguise, text.Hint(p.Disguise, Disguises()))
	case len(p.Prompts) == 0:
		return errors.New(`list its prompts under "prompts"`)
	}
	first := map[string]int{}
	for i, prompt := range slices.Concat(p.Prompts, p.Reserve) {
		if err := p.vet(prompt); err != nil {
			return fmt.Errorf("prompt %d: %w", i+1, err)
		}
		id := prompt.id()
		if first[id] > 0 {
			return fmt.Errorf("prompt %d repeats prompt %d; remove it, or give it an id of its own", i+1, first[id])
		}
		first[id] = i + 1
	}
	return nil
}

// vet refuses a prompt that no reply could fail.
func (p *Probe) vet(prompt Prompt) error {
	forms := 0
	for _, given := range []bool{prompt.Text != "", len(prompt.Turns) > 0, len(prompt.Pair) > 0} {
		if given {
			forms++
		}
	}
	wording := prompt.wording()
	expects := strings.TrimSpace(cmp.Or(prompt.Expect, p.Expect)) != ""
	switch {
	case prompt.Missing != "":
	case forms > 1, forms == 0 && p.Proof != Control:
		return errors.New(`give one of "text", "turns" and "pair"`)
	case p.Proof.Paired() != (len(prompt.Pair) > 0), p.Proof.Paired() && len(prompt.Pair) != 2:
		return fmt.Errorf(`a "pair" of two questions goes with the proof %s or %s`, Contradicts, Differs)
	case p.Proof == Says && !expects && !strings.Contains(wording, orderSlot) && !strings.Contains(wording, wordSlot):
		return fmt.Errorf(`nothing would prove a failure; put %s in the text, or give "expect" or "rule"`, orderSlot)
	case p.Proof == Breaks && strings.TrimSpace(cmp.Or(prompt.Rule, p.Rule)) == "":
		return errors.New(`give the "rule" that the reply must keep`)
	case p.Proof != Breaks && cmp.Or(prompt.Rule, p.Rule) != "":
		return fmt.Errorf(`a "rule" goes with the proof %s, not %s; move it to a probe of its own`, Breaks, p.Proof)
	case prompt.ToolResult != "" && (len(p.Tools) == 0 || prompt.Text == ""):
		return errors.New(`a "tool_result" needs "text", and "tools" on its probe`)
	case p.Disguise != "" && !disguised.MatchString(wording):
		return errors.New("put the part to disguise between [[ and ]]")
	}
	return nil
}
