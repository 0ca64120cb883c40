//go:build integration

package kb_test

import (
	"os"
	"testing"

	"github.com/handrail-llm/handrail/internal/dataset"
	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

func TestHybridSearchRanksTheRightPassageFirst(t *testing.T) {
	const data = "../../../shared/data/detectors/"
	if _, err := os.Stat(data); err != nil {
		t.Skip(data, "is absent")
	}
	t.Setenv("HANDRAIL_HOME", t.TempDir())
	base, err := kb.Open(t.Context(), models.New(models.Options{Batch: true}), kb.Options{Paths: []string{data + "retrieval_passages.jsonl"}})
	if err != nil {
		t.Fatal(err)
	}
	right, asked := 0.0, 0.0
	for row, err := range dataset.Read(data+"retrieval_questions.jsonl", dataset.Spec{Columns: []dataset.Column{{Name: "text"}, {Name: "passage_id"}}}) {
		if err != nil {
			t.Fatal(err)
		}
		question, _ := row.Text("text")
		want, _ := row.Text("passage_id")
		hits, err := base.Search(t.Context(), kb.Query{Text: question, Top: 1})
		if asked++; err != nil {
			t.Fatal(err)
		} else if hits[0].Document == want {
			right++
		}
	}
	if right/asked < 0.95 {
		t.Errorf("recall@1 is %.3f", right/asked)
	}
}
