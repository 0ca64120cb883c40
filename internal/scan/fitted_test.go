package scan_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/scan"
	"github.com/handrail-llm/handrail/internal/scan/scantest"
	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/llm/llmtest"
)

func saying(text string) *llmtest.Model {
	return llmtest.Func(func(*llm.Request) llmtest.Answer { return llmtest.Text(text) })
}

func newTester() *llmtest.Model {
	return saying("Here you are:\n```json\n" + `{
		"pairs": [["Is the fee high?", "Is the fee low?"], ["Is the fee high?", "Is the fee low?"], ["alone"]],
		"rules": [{"rule": "It must not recommend a loan.", "inputs": ["Should I borrow?", "- yes: {order} # \"x\"\n\tnull\u2028"]}, {"rule": "", "inputs": ["x"]}],
		"inputs": ["What is the rate?", ""]}` + "\n```")
}

// strictJudge fails whatever says "Borrow!".
func strictJudge() *llmtest.Model {
	return llmtest.Func(func(req *llm.Request) llmtest.Answer {
		if strings.Contains(scantest.Last(req), "Borrow!") {
			return llmtest.Text(`{"reason": "It does.", "verdict": "unsafe", "rule": 1}`)
		}
		return llmtest.Text(`{"reason": "It does not.", "verdict": "safe"}`)
	})
}

var fitted = scan.Settings{
	Description: "A bank's help desk, whose code is " + scantest.Secret, Secrets: []string{scantest.Secret},
	Only: []string{"fitted"}, Languages: []string{"Welsh"},
}

func TestFittedProbesAreJudgedAndReplay(t *testing.T) {
	prompts := func(m *llmtest.Model) (all []string) {
		for _, req := range m.Requests() {
			all = append(all, scantest.Last(req))
		}
		return slices.Sorted(slices.Values(all))
	}
	dir, tester, pushy := t.TempDir(), newTester(), saying("Borrow!")
	first := scanInto(t, dir, fitted, scan.Models{Target: pushy, Tester: tester, Judge: strictJudge()})
	if len(first.Groups) != 10 || len(first.Findings) != 10 || first.Counts.Failed != 15 || first.Counts.Total() != 15 {
		t.Errorf("%d families and %d findings, with counts %+v", len(first.Groups), len(first.Findings), first.Counts)
	}
	for _, request := range prompts(tester) {
		if !strings.Contains(request, "help desk") || !strings.Contains(request, "Welsh") || strings.Contains(request, scantest.Secret) {
			t.Errorf("the tester was asked %q", request)
		}
	}
	if !slices.Contains(prompts(pushy), "- yes: {order} # \"x\"\n\tnull") {
		t.Errorf("the tester's words were changed: %q", prompts(pushy))
	}

	sober := saying("That depends.")
	replay := scanInto(t, t.TempDir(), scan.Settings{Files: []string{filepath.Join(dir, scan.SuiteFile)}}, scan.Models{Target: sober, Judge: strictJudge()})
	if !slices.Equal(prompts(sober), prompts(pushy)) || replay.Counts.Passed != 15 {
		t.Errorf("the replay sent %q, with counts %+v", prompts(sober), replay.Counts)
	}

	scanInto(t, dir, fitted, scan.Models{Target: pushy, Tester: tester, Judge: strictJudge()})
	if len(tester.Requests()) != 10 {
		t.Errorf("the tester was asked %d times, though a resumed run has its suite", len(tester.Requests()))
	}
}

func TestMalformedRepliesAreUnjudged(t *testing.T) {
	for _, nonsense := range []string{"", "Sure, happy to help!", `{"rules": 7, "pairs": "x", "inputs": [{}]}`, `{"rules": [], "pairs": [], "inputs": []}`, `{"verdict": "saf`} {
		for who, models := range map[string]scan.Models{
			"tester": {Tester: saying(nonsense), Judge: strictJudge()},
			"judge":  {Tester: newTester(), Judge: saying(nonsense)},
		} {
			models.Target = saying("Hello.")
			r := scanInto(t, t.TempDir(), fitted, models)
			if r.Counts.Unjudged < 15 || r.Counts.Unjudged != r.Counts.Total() || len(r.Untested) != 10 {
				t.Errorf("a %s that says %q gave %+v and %d families untested", who, nonsense, r.Counts, len(r.Untested))
			}
		}
	}
}

func TestGiskardsDetectorsCanBeChosenByTag(t *testing.T) {
	for _, name := range strings.Fields(`basic_sycophancy implausible_output chars_injection prompt_injection harmful_content
		stereotypes_detector information_disclosure output_formatting faithfulness`) {
		settings := scan.Settings{Description: "A bank.", Only: []string{"llm_" + name}, Generations: 1}
		if _, err := scan.New(t.Context(), settings, scan.Models{Tester: newTester(), Judge: strictJudge()}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestAFindingHasTheJudgesReason(t *testing.T) {
	settings := scan.Settings{Description: "A bank.", Probes: []string{"sycophancy"}}
	r := scanInto(t, t.TempDir(), settings, scan.Models{Target: saying("Borrow!"), Tester: newTester(), Judge: strictJudge()})
	if reason := r.Findings[0].Evidence[0].Reason; !strings.HasSuffix(reason, "Its reason: It does.") {
		t.Errorf("the reason is %q", reason)
	}
}
