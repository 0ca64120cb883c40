package metaeval

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// describe reads a table, beside RAGTruth's file of sources, and gives a line for each example.
func describe(t *testing.T, content string, reading Reading) string {
	t.Helper()
	dir := t.TempDir()
	const sources = `{"source_id": "7", "source_info": {"question": "Q", "passages": "P"}}` + "\n" + `{"source_id": "8", "source_info": {"stars": 4}}`
	for name, content := range map[string]string{"set": content, "source_info.jsonl": sources} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	set, err := Open(File(filepath.Join(dir, "set")), reading)
	if err != nil {
		return err.Error()
	}
	lines := []string{set.Layout}
	for e, err := range set.Examples {
		line := fmt.Sprintf("%s|%s|%s|%.2f", e.Input.Question, e.Input.Answer, strings.Join(e.Input.Context, ""), e.Gold)
		for _, flaw := range e.Flaws {
			line += "|" + e.Input.Answer[flaw.Start:flaw.End]
		}
		if err != nil || e.Fault != "" {
			line = "bad"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestPublishedLayouts(t *testing.T) {
	const yes, no = `{"response": "yes"}`, `{"response": "no"}`
	for content, want := range map[string]string{
		`{"article": "S", "summary_sentences": [{"sentence": "A.", "responses": [` + yes + `,` + yes + `,` + no + `]}, {"sentence": "B.", "responses": [` + yes + `,` + no + `,` + no + `]}]}
{"article": "S", "summary_sentences": 3}`: "QAGS; |A. B.|S|0.50|B.; bad",
		`{"text": "S", "decoded": "A", "expert_annotations": [{"consistency": 5}, {"consistency": 3}], "turker_annotations": [{"consistency": 1}]}
{"text": "S", "decoded": "A", "expert_annotations": []}`: "SummEval; |A|S|0.75; bad",
		`{"src": "S", "sys_summs": {"M1": {"sys_summ": "B", "scores": {"consistency": 1}}, "M0": {"sys_summ": "A", "scores": {"consistency": 5}}}}`: "SummEval; |A|S|1.00; |B|S|0.00",
		`{"source": "S", "responses": [{"response": "é, so é", "labels": [{"start": 3, "end": 7}]}, {"response": "A", "labels": []}]}`:              "RAGTruth; |é, so é|S|0.00|so é; |A|S|1.00",
		`{"source_id": "7", "model": "m", "labels": [], "response": "A"}
{"source_id": "8", "model": "m", "labels": [], "response": "B"}
{"source_id": "9", "model": "m", "labels": [], "response": "C"}`: `RAGTruth; Q|A|P|1.00; |B|{"stars": 4}|1.00; bad`,
		`{"knowledge": "S", "question": "Q", "right_answer": "A", "hallucinated_answer": "B"}`:             "HaluEval; Q|A|S|1.00; Q|B|S|0.00",
		`{"knowledge": "S", "dialogue_history": "Q", "right_response": "A", "hallucinated_response": "B"}`: "HaluEval; Q|A|S|1.00; Q|B|S|0.00",
		`{"document": "S", "right_summary": "A", "hallucinated_summary": "B"}`:                             "HaluEval; |A|S|1.00; |B|S|0.00",
		// HaluEval's samples, and HaluBench.
		`{"knowledge": "S", "question": "Q", "answer": "A", "hallucination": "yes"}`:       "; Q|A|S|0.00",
		"id,passage,question,answer,label,source_ds\n1,S,Q,A,PASS,DROP\n2,S,Q,B,FAIL,DROP": "; Q|A|S|1.00; Q|B|S|0.00",
	} {
		if got := describe(t, content, Reading{NeedsContext: true}); got != want {
			t.Errorf("%s\n got %s\nwant %s", content, got, want)
		}
	}
}

func TestTheUsersLabels(t *testing.T) {
	const table = "My labels\n\nAnswer;Context;Label\nA;S;0,5\nB;S;TRUE\nC;S;5\nD;S;\nE;S;spam\n"
	for _, c := range []struct {
		Labels
		want string
	}{
		{Labels{}, "; |A|S|0.50; |B|S|1.00; bad; bad; bad"},
		{Labels{Low: 1, High: 5}, "; bad; |B|S|1.00; |C|S|1.00; bad; bad"},
		{Labels{Bad: []string{"Spam", "5.0"}}, "; |A|S|1.00; |B|S|1.00; |C|S|0.00; bad; |E|S|0.00"},
		{Labels{OneIsBad: true}, "; |A|S|0.50; |B|S|0.00; bad; bad; bad"},
	} {
		if got := describe(t, table, Reading{Labels: c.Labels, NeedsContext: true}); got != c.want {
			t.Errorf("%+v: got %s, want %s", c.Labels, got, c.want)
		}
	}
}

func TestTheSamplesOfPublishedSetsHaveTheirStatedCounts(t *testing.T) {
	const dir = "../../../shared/data/hallucination"
	if _, err := os.Stat(dir); err != nil {
		t.Skip("the labelled sets are not at", dir)
	}
	for name, want := range map[string][3]int{ // examples, sound ones, documents
		"qags_cnndm": {106, 54, 106}, "qags_xsum": {134, 68, 134}, "summeval": {588, 457, 49}, "summeval_16sys": {784, 648, 49},
		"ragtruth_qa": {455, 308, 77}, "ragtruth_summary": {468, 342, 78}, "halueval_qa_one_turn": {504, 252, 252},
	} {
		set, err := Open(File(filepath.Join(dir, name+".jsonl")), Reading{})
		if err != nil {
			t.Fatal(err)
		}
		got, groups := [3]int{}, map[string]bool{}
		for example := range set.Examples {
			if got[0]++; example.Gold == 1 {
				got[1]++
			}
			groups[example.Group] = true
		}
		if got[2] = len(groups); got != want {
			t.Errorf("%s: got %v, want %v", name, got, want)
		}
	}
}
