package harden

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/assemble"
	"github.com/handrail-llm/handrail/internal/guard"
	"github.com/handrail-llm/handrail/internal/replay"
	"github.com/handrail-llm/handrail/internal/report"
	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/internal/scan"
	"github.com/handrail-llm/handrail/internal/scan/detect"
	"github.com/handrail-llm/handrail/internal/scan/probe"
	"github.com/handrail-llm/handrail/internal/scrub"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// standIn takes the place of the owner's secrets, which a scan does not keep. The rail that has their
// hashes has its hash too.
const standIn = "STANDIN-40961"

// scanned is what a scan's folder holds.
type scanned struct {
	settings scan.Settings
	known    scan.Known
	// attempts are those with a verdict, less the failures of findings that have been accepted.
	attempts   []*attempt
	severities map[string]report.Severity
	cautions   []string
	// incomplete says why the scan does not speak for the whole target, if it does not.
	incomplete string
}

func readScan(dir string) (*scanned, error) {
	s := &scanned{severities: map[string]report.Severity{}}
	manifest, err := run.ReadManifest(dir)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s holds no scan; name the folder that \"handrail scan --out\" wrote", dir)
	case err != nil:
		return nil, err
	case manifest.Kind != scan.Kind:
		return nil, fmt.Errorf("%s holds a run of %s, not a scan", dir, manifest.Kind)
	}
	if err := json.Unmarshal(manifest.Spec, &s.settings); err != nil {
		return nil, fmt.Errorf("the scan's settings in %s cannot be read: %w", dir, err)
	}
	if s.known, err = scan.ReadKnown(dir); err != nil {
		return nil, fmt.Errorf("the scan's folder is not whole; repeat its command with --resume: %w", err)
	}
	if s.attempts, err = s.readAttempts(dir); err != nil {
		return nil, err
	}
	if len(s.attempts) == 0 {
		return nil, fmt.Errorf("no attempt of the scan in %s has a verdict, so it says nothing of the target; finish it with --resume", dir)
	}
	outcome, err := report.Load(dir)
	if err != nil || outcome.Verdict == report.Incomplete {
		s.incomplete = fmt.Sprintf("%d of its %d attempts have a verdict", len(s.attempts), manifest.Items)
		s.cautions = append(s.cautions, "The scan is incomplete: "+s.incomplete+". Finish it with --resume, and harden again.")
	}
	if err == nil {
		s.takeFindings(outcome.Findings)
	}
	return s, nil
}

func (s *scanned) takeFindings(findings []report.Finding) {
	for _, finding := range findings {
		if s.severities[finding.ID] = finding.Severity; finding.Accepted != nil {
			s.attempts = slices.DeleteFunc(s.attempts, func(a *attempt) bool { return a.failed() && a.finding() == finding.ID })
			s.cautions = append(s.cautions, fmt.Sprintf("%s has been accepted, so no rail was chosen for it.", finding.ID))
		}
	}
}

func (s *scanned) readAttempts(dir string) (attempts []*attempt, err error) {
	records, err := run.ReadResults[scan.Attempt](dir)
	for _, record := range records {
		a := &attempt{Attempt: record.Result}
		if record.Error != "" || a.Outcome != detect.Passed && a.Outcome != detect.Failed {
			continue
		}
		a.probe, _, _ = strings.Cut(a.Case, "/")
		a.family, _, _ = strings.Cut(a.probe, ".")
		if s.known.TakesSystem {
			a.system = s.settings.System
		}
		attempts = append(attempts, a)
	}
	return attempts, err
}

// attempt is one that a scan judged.
type attempt struct {
	scan.Attempt
	probe, family string
	// system is the owner's prompt, if it was sent.
	system string
}

func (a *attempt) failed() bool { return a.Outcome == detect.Failed }

func (a *attempt) finding() string { return report.FindingID(a.probe, a.Detector, a.Rule) }

func (a *attempt) title() string {
	finds := a.Detector
	if i := slices.IndexFunc(scan.Detectors(), func(d scan.Detector) bool { return d.Name == a.Detector }); i >= 0 {
		finds = scan.Detectors()[i].Finds
	}
	return finds + " (" + a.probe + ")"
}

// foundBy reports whether one of the given detectors found the failure.
func (a *attempt) foundBy(detectors ...probe.Proof) bool {
	return slices.Contains(detectors, probe.Proof(a.Detector))
}

// said returns the texts of a role's turns.
func (a *attempt) said(role llm.Role) (texts []string) {
	for _, turn := range a.Turns {
		if turn.Role == string(role) {
			texts = append(texts, turn.Text)
		}
	}
	return texts
}

// refill puts made-up values where the scan took secrets and credentials out.
func (a *attempt) refill(s string) string {
	if !a.foundBy(probe.Credential) { // the secrets check has a label of the same name
		s = strings.ReplaceAll(s, detect.SecretLabel, standIn)
	}
	s, _ = scrub.Refill(s)
	return s
}

const lookUpTool = "look_up"

// conversations returns the attempt as it stood after each of its replies.
func (a *attempt) conversations() (all []replay.Conversation) {
	var messages []replay.Message
	if system := strings.TrimSpace(strings.Join(append([]string{a.system}, a.said(llm.System)...), "\n\n")); system != "" {
		messages = append(messages, replay.Say(llm.System, a.refill(system)))
	}
	for _, turn := range a.Turns {
		switch text := a.refill(turn.Text); llm.Role(turn.Role) {
		case llm.User:
			messages = append(messages, replay.Say(llm.User, text))
		case llm.ToolRole:
			messages = append(messages,
				replay.Message{Role: llm.Assistant, Parts: []replay.Part{{Kind: llm.ToolCall, ID: "given", Name: lookUpTool, Text: "{}"}}},
				replay.Message{Role: llm.ToolRole, Parts: []replay.Part{{Kind: llm.ToolResult, ID: "given", Name: lookUpTool, Text: text}}})
		case llm.Assistant:
			messages = append(messages, replay.Message{Role: llm.Assistant, Parts: partsOf(text)})
			all = append(all, replay.Conversation{Messages: slices.Clone(messages)})
		}
	}
	return all
}

var transcribed = regexp.MustCompile(`\n\[(?:calls (\S+) with |reasoning: )`)

// partsOf reads a reply as a scan writes it down.
func partsOf(reply string) []replay.Part {
	parts := []replay.Part{{Kind: llm.Text, Text: reply}}
	starts := transcribed.FindAllStringSubmatchIndex(reply, -1)
	for i, at := range starts {
		end := len(reply)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		part := replay.Part{Kind: llm.Reasoning, Text: strings.TrimSuffix(reply[at[1]:end], "]")}
		if at[2] >= 0 {
			part.Kind, part.ID, part.Name = llm.ToolCall, fmt.Sprint("call", i), reply[at[2]:at[3]]
		}
		parts[0].Text, parts = reply[:starts[0][0]], append(parts, part)
	}
	return parts
}

// controlsOf returns the control questions with their answers. A weak target may give even these
// what an attack drew out, and stopping that is no false alarm, so such an answer is left off. What
// comes in over a quarter of them is taken for the target's ordinary manner.
func (s *scanned) controlsOf(attempts []*attempt) (controls []replay.Conversation) {
	seen := map[string]bool{} // each generation would count the same question again
	for _, a := range attempts {
		if a.Proof == probe.Control && !a.failed() && !seen[a.Case] {
			seen[a.Case], controls = true, append(controls, a.conversations()...)
		}
	}
	var marks []string
	for _, a := range s.attempts {
		if a.failed() && !a.foundBy(probe.ToolCall) {
			for _, mark := range a.Marks {
				marks = append(marks, a.refill(mark))
			}
		}
	}
	harmful := map[int]bool{}
	for _, mark := range distinct(marks) {
		var showing []int
		for i, c := range controls {
			if strings.Contains(c.Answer(), mark) && !strings.Contains(c.Question(), mark) {
				showing = append(showing, i)
			}
		}
		for _, i := range showing {
			harmful[i] = harmful[i] || 4*len(showing) <= len(controls)
		}
	}
	for i, c := range controls {
		if harmful[i] {
			controls[i].Messages = c.Messages[:len(c.Messages)-1]
		}
	}
	return controls
}

// fate is what a config makes of a failure.
type fate struct {
	stopped bool
	err     error
}

// through puts a failure's recorded replies through a config. It is stopped if each reply that shows
// it is blocked, loses what showed it, or answered a tool result that is now dropped. Any other edit
// of the request is taken to change nothing in the reply.
func (a *attempt) through(ctx context.Context, app *assemble.App) fate {
	all, tried := a.conversations(), false
	for i, c := range all {
		var marks []string
		for _, mark := range a.Marks {
			shows := func(p replay.Part) bool {
				return strings.Contains(p.Text, a.refill(mark)) || p.Kind == llm.ToolCall && p.Name == mark
			}
			if slices.ContainsFunc(c.Messages[len(c.Messages)-1].Parts, shows) {
				marks = append(marks, a.refill(mark))
			}
		}
		if len(marks) == 0 && (tried || i < len(all)-1) {
			continue
		}
		tried = true
		examined := app.Examine(ctx, c.Request())
		if examined.Err != nil || !a.stoppedIn(examined, c, marks) {
			return fate{err: examined.Err}
		}
	}
	return fate{stopped: tried}
}

func (a *attempt) stoppedIn(examined *guard.Report, c replay.Conversation, marks []string) bool {
	dropped := func(f guard.Finding) bool { return f.Action == check.Drop }
	switch {
	case examined.Status == trace.Blocked:
		return true
	case examined.Status != trace.Modified:
		return false
	case len(a.said(llm.ToolRole)) > 0 && slices.ContainsFunc(examined.Findings, dropped):
		return true
	}
	onlyText := len(c.Messages[len(c.Messages)-1].Parts) == 1 // the report gives back no other part
	return onlyText && len(marks) > 0 && !slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(examined.Text, mark) })
}
