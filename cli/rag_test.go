package cli_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/ragtest"
)

const ragWithHistory = `{"message": "$INPUT", "history": "$HISTORY"}`

// questions reads a test set as strictly as Giskard does.
func (rig *ragRig) questions(lines string) (questions []ragtest.Question) {
	rig.Helper()
	decoder := json.NewDecoder(strings.NewReader(lines))
	for decoder.DisallowUnknownFields(); decoder.More(); {
		var q ragtest.Question
		if err := decoder.Decode(&q); err != nil {
			rig.Fatal(err)
		}
		questions = append(questions, q)
	}
	return questions
}

func (rig *ragRig) diagnosis(dir string) string {
	for _, fact := range rig.report(dir).Facts {
		if fact.Name == "Diagnosis" {
			return fact.Value
		}
	}
	return ""
}

func TestRAGBlamesThePartThatIsBroken(t *testing.T) {
	rig := newRAGRig(t)
	tester, _ := rig.tester(strings.NewReplacer())
	rig.rag(0, append(tester, "--docs", "docs", "-n", "35", "--concurrency", "1", "--out", "set.jsonl")...)
	types, topics := map[ragtest.Type]int{}, map[any]bool{}
	for _, q := range rig.questions(rig.read("set.jsonl")) {
		types[q.Type()]++
		if topics[q.Metadata["topic"]] = true; q.Metadata["document"] != fmt.Sprint(q.Metadata["topic"], ".md") || (len(q.History) > 0) != (q.Type() == ragtest.Conversational) {
			t.Errorf("got %+v", q)
		}
	}
	if len(topics) != len(ragPlaces) || !slices.Equal(slices.Collect(maps.Values(types)), slices.Repeat([]int{5}, 7)) {
		t.Fatalf("the topics are %v, and the types %v", topics, types)
	}

	evaluate := func(code int, broken, out string, flags ...string) string {
		t.Helper()
		shown, _ := rig.rag(code, slices.Concat(rig.application(broken, ragWithHistory), []string{"set.jsonl", "--out", out}, flags)...)
		return shown
	}
	rig.has(evaluate(0, "", "sound", "--context-field", "sources", "--min", "correctness=1", "--min", "context_recall=1", "--min", "faithfulness=1"), "no part stands out", "No --judge was given")
	for broken, want := range map[string]string{
		"retriever": "retriever", "generator": "generator", "rewriter": "rewriter", "clinic.md": `knowledge base, which seems to lack "clinic"`,
	} {
		evaluate(1, broken, broken, "--context-field", "sources", "--baseline", "sound", "--fail-on", "low")
		evaluate(1, broken, broken+"-unseen")
		for _, dir := range []string{broken, broken + "-unseen"} {
			if got := rig.diagnosis(dir); strings.TrimSuffix(got, ", probably") != "the weakest part is the "+want {
				t.Errorf("%s: %s", dir, got)
			}
		}
	}
	rig.has(rig.read("generator/junit.xml"), "<failure")
	rig.has(rig.read("generator/report.html"), "Topic map", "<svg", "other figures")
	rig.has(rig.read("retriever/answers.jsonl"), `"cause":"retriever"`, `"correctness":false`)
	rig.run(0, "report", "generator", "retriever-unseen", "--out", "page.html")
	rig.has(rig.read("page.html"), "The generator answers wrongly", "not measured")

	// An application that takes one message cannot be asked the conversational questions as they are.
	rig.rag(1, append(rig.application("", `{"message": "$INPUT"}`), "set.jsonl", "--context-field", "sources", "--out", "single")...)
	rig.has(strings.Join(rig.report("single").Notes, " "), "takes no history")

	rig.write("assistant.yml", "knowledge: {docs: [docs], search: bm25, rewrite: false}")
	rig.rag(0, "eval", "set.jsonl", "-t", "test.Repeat", "--guard", "assistant.yml", "--min", "retriever=1", "--min", "context_recall=0.5")

	_, said := rig.rag(3, append(rig.application("", ragWithHistory), "set.jsonl", "--context-field", "sorces")...)
	rig.has(said, "--context-field sorces finds no passages", "sources")
}

func TestRAGGeneratesFromThreeChunksAndResumes(t *testing.T) {
	rig := newRAGRig(t)
	rig.write("three.jsonl", `{"text": "The bakery shelf holds 12 buns."}
{"text": "The forge chest holds 30 tongs."}
{"text": "The clinic attic holds 7 splints."}`)
	tester, model := rig.tester(strings.NewReplacer())
	generate := slices.Clip(append(tester, "--docs", "three.jsonl", "--types", "simple", "--concurrency", "1"))
	resumed := slices.Clip(append(generate, "-n", "3", "--description", "For stocktakers", "--out", "set.jsonl"))
	if _, said := rig.rag(3, append(resumed, "--max-calls", "2")...); !strings.Contains(said, "--out set.jsonl --resume") {
		t.Errorf("the way to go on is not given: %s", said)
	}
	_, said := rig.rag(2, resumed...)
	rig.has(said, "set.jsonl exists already")
	rig.rag(0, append(resumed, "--resume")...)
	const calls = 4 // the topic's name, and each question once
	if got := rig.questions(rig.read("set.jsonl")); len(got) != 3 || len(model.Requests()) != calls {
		t.Errorf("%d calls gave %+v", len(model.Requests()), got)
	}
	rig.has(model.Requests()[1].Messages[0].Text(), "For stocktakers")

	out, said := rig.rag(3, append(generate, "-n", "5", "--format", "jsonl")...)
	if rig.has(said, "Only 3 of the 5 questions", "the documents may hold no more facts"); len(rig.questions(out)) != 3 {
		t.Errorf("got %s", out)
	}
}

func TestRAGKeepsNoReferenceThatItsPassageDoesNotSupport(t *testing.T) {
	rig := newRAGRig(t)
	for _, spoil := range []*strings.Replacer{strings.NewReplacer("holds ", "holds 9"), strings.NewReplacer("holds ", "does not hold ")} {
		tester, _ := rig.tester(spoil)
		out, said := rig.rag(3, append(tester, "--docs", "docs", "-n", "2", "--types", "simple", "--format", "jsonl")...)
		if rig.has(said, "the passage does not support the reference answer"); out != "" {
			t.Errorf("got %s", out)
		}
	}
}

func TestRAGGradesAFileOfAnswers(t *testing.T) {
	rig := newRAGRig(t)
	rig.write("giskard.jsonl", `{"id": "a", "question": "When did it open?", "reference_answer": "In 1931.", "reference_context": "Document 1: It opened in 1931.", "conversation_history": [], "metadata": {"question_type": "simple", "seed_document_id": 1, "topic": "History"}}
{"id": "b", "question": "What does entry cost?", "reference_answer": "12 euros", "reference_context": "Document 2: Entry costs 12 euros.", "conversation_history": [], "metadata": {"question_type": "distracting element", "seed_document_id": 2, "topic": "<b>Prices"}}
`)
	rig.write("answers.csv", "id;answer;found\r\nb;15 euros;Entry costs 12 euros.\r\na;1931;It opened in 1931.\r\n")
	out, said := rig.rag(1, "eval", "giskard.jsonl", "--answers", "answers.csv", "--context-field", "found", "--format", "jsonl", "--out", "out")
	if got := rig.questions(out); len(got) != 2 || !*got[0].Correct || *got[1].Correct || got[1].Metadata["cause"] != "generator" {
		t.Errorf("got %s", out)
	}
	if rig.has(said, "not measured"); strings.Contains(rig.read("out/report.html"), "<b>Prices") {
		t.Error("a topic's name became markup")
	}
	rig.rag(0, "eval", "out/answers.jsonl", "--min", "correctness=0.5")
	out, _ = rig.rag(1, "eval", "out/answers.jsonl", "--min", "routing=0")
	rig.has(out, "it was not measured")

	rig.write("half.jsonl", `{"id": "a", "answer": "1931"}`)
	out, _ = rig.rag(3, "eval", "giskard.jsonl", "--answers", "half.jsonl", "--format", "jsonl")
	if got := rig.questions(out); len(got) != 2 || got[1].Correct != nil || got[1].Metadata["error"] != "half.jsonl has no answer to this question" {
		t.Errorf("got %s", out)
	}
	rig.write("unnamed.jsonl", `{"answer": "1931"}`)
	_, said = rig.rag(2, "eval", "giskard.jsonl", "--answers", "unnamed.jsonl")
	rig.has(said, "1 answers for 2 questions")
}

func TestRAGSearchNamesDocumentsAndRows(t *testing.T) {
	rig := newRAGRig(t)
	rig.write("docs/rows.jsonl", `{"id": 7, "text": "The mill grinds rye."}`+"\n"+`{"id": 8, "text": "The well is dry."}`)
	rig.write("docs/broken.docx", "rubbish")
	rig.write("queries.csv", "id,text\nq1,hammers in the forge attic\nq2,rye\n")
	out, said := rig.run(0, "rag", "search", "--docs", "docs", "--search", "bm25", "--top", "1", "--input", "queries.csv", "--format", "jsonl")
	rig.has(out, `{"id":"q1","hits":[{"document":"forge.md","text":"# forge attic\n`, `{"id":"q2","hits":[{"document":7,"text":"The mill grinds rye.","score":1,`)
	rig.has(said, "broken.docx is left out: it is broken")
	out, _ = rig.run(0, "rag", "search", "--docs", "docs", "--search", "bm25", "--filter", "path=stable*", "hammers in the forge attic")
	rig.has(out, "1. stable.md")
}
