package kb_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unicode"

	"github.com/handrail-llm/handrail/internal/kb"
	"github.com/handrail-llm/handrail/internal/kb/document"
	"github.com/handrail-llm/handrail/internal/nn/models"
	"github.com/handrail-llm/handrail/internal/nn/models/modelstest"
)

func TestChunksCoverTheTextAndKeepToTheirSizes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"word ", "word ", "été ", "End. ", "\n", "\n\n", "漢字", "。", "   ", strings.Repeat("x", 70), strings.Repeat(" ", 90)}
	for range 400 {
		var text strings.Builder
		for range random.IntN(200) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		splitter := kb.Splitter{Size: 20 + random.IntN(150)}
		splitter.Overlap = random.IntN(splitter.Size/2 + 1)
		characters, covered := []rune(text.String()), 0
		blankUpTo := func(end int) bool {
			return !slices.ContainsFunc(characters[min(covered, end):end], func(r rune) bool { return !unicode.IsSpace(r) })
		}
		for _, chunk := range splitter.Split(document.Document{Parts: []document.Part{{Text: text.String()}}}) {
			end := chunk.Offset + len([]rune(chunk.Text))
			if string(characters[chunk.Offset:end]) != chunk.Text || end-chunk.Offset > splitter.Size || end <= covered ||
				covered-chunk.Offset > splitter.Overlap || !blankUpTo(chunk.Offset) {
				t.Fatalf("%+v after %d characters gave %+v in %q", splitter, covered, chunk, text.String())
			}
			covered = end
		}
		if !blankUpTo(len(characters)) {
			t.Fatalf("%+v lost the end of %q", splitter, text.String())
		}
	}
}

func TestChunksEndAtTheLargestBreakThatFits(t *testing.T) {
	text := "First paragraph is here.\n\nA second one wraps\nacross lines. It has more. And this goes on for longer."
	var got []string
	for _, chunk := range (kb.Splitter{Size: 50, Overlap: 15}).Split(document.Document{Parts: []document.Part{{Text: text}}}) {
		got = append(got, chunk.Text)
	}
	want := []string{"First paragraph is here.", "is here.\n\nA second one wraps\nacross lines.", "across lines. It has more.", "It has more. And this goes on for longer."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

const rows = `{"id": "tea", "text": "Green tea is steeped for two minutes.", "shelf": ["drinks", "leaves"]}
{"id": "coffee", "text": "Coffee beans are roasted at the café.", "shelf": "drinks"}
{"id": "rice", "text": "米饭需要煮二十分钟。", "shelf": "grain"}
`

func options(t *testing.T, table string) kb.Options {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rows.jsonl")
	if err := os.WriteFile(path, []byte(table), 0o600); err != nil {
		t.Fatal(err)
	}
	return kb.Options{Paths: []string{path}}
}

func found(t *testing.T, o kb.Options, query kb.Query) string {
	t.Helper()
	base, err := kb.Open(t.Context(), models.New(models.Options{}), o)
	if err != nil {
		t.Fatal(err)
	}
	hits, err := base.Search(t.Context(), query)
	if err != nil {
		return err.Error()
	}
	var names []string
	for _, hit := range hits {
		names = append(names, hit.Document)
	}
	return strings.Join(names, " ")
}

func TestSearch(t *testing.T) {
	t.Setenv("HANDRAIL_HOME", t.TempDir())
	o := options(t, rows)
	// This model knows that espresso is coffee, and is blind to the word "minutes".
	o.Embedding = modelstest.Server{Embed: func(s string) []float32 {
		return modelstest.BagOfWords(strings.NewReplacer("espresso", "coffee", "minutes", "").Replace(s))
	}}.Start(t)
	o.Reranking = modelstest.Server{Labels: []string{"score"}, Logits: func(_, passage string) []float32 {
		return []float32{float32(30*strings.Count(passage, "Coffee") - 15)}
	}}.Start(t)
	for _, c := range []struct {
		mode   kb.Mode
		rerank bool
		query  kb.Query
		want   string
	}{
		{kb.BM25, false, kb.Query{Text: "ROASTING, CAFE?", Top: 3}, "coffee"},
		{kb.BM25, false, kb.Query{Text: "煮米饭", Top: 3}, "rice"},
		{kb.BM25, false, kb.Query{Text: "espresso", Top: 3}, ""},
		{kb.Dense, false, kb.Query{Text: "espresso", Top: 1}, "coffee"},
		{kb.Hybrid, false, kb.Query{Text: "espresso", Top: 1}, "coffee"},
		{kb.Hybrid, false, kb.Query{Text: "steeping minutes", Top: 1}, "tea"},
		{kb.Hybrid, true, kb.Query{Text: "green tea", Top: 2}, "coffee tea"},
		{kb.Hybrid, true, kb.Query{Text: "coffee", Top: 3, Filter: kb.Filter{"Shelf": {"LEA*"}}}, "tea"},
		{kb.Hybrid, false, kb.Query{Text: "tea", Top: 3, Filter: kb.Filter{"shelf": {"drinks"}, "document": {"rice", "coffee"}}}, "coffee"},
		{kb.Hybrid, false, kb.Query{Text: "tea", Top: 3, Filter: kb.Filter{"shelv": {"x"}}}, `no document has the field "shelv" to filter by; did you mean "shelf"?`},
	} {
		if o.Mode, o.Rerank = c.mode, c.rerank; found(t, o, c.query) != c.want {
			t.Errorf("%+v found %q", c, found(t, o, c.query))
		}
	}
}

func TestOnlyWhatChangedIsEmbeddedAgain(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HANDRAIL_HOME", home)
	var embedded atomic.Int32
	var suffix atomic.Value
	suffix.Store("")
	source := modelstest.Server{Embed: func(s string) []float32 {
		if known := rows + "New row."; strings.Contains(known, s) && len(s) > 5 {
			embedded.Add(1)
		}
		return modelstest.BagOfWords(fmt.Sprint(s, suffix.Load()))
	}}.Start(t)
	want := func(why, table string, count int32, warning string) {
		t.Helper()
		o, warned := options(t, table), ""
		o.Embedding, o.Mode, o.Warn = source, kb.Dense, func(err error) { warned = err.Error() }
		first := found(t, o, kb.Query{Text: "roasted beans", Top: 1})
		if got := embedded.Swap(0); got != count || first != "coffee" || (warned == "") != (warning == "") || !strings.Contains(warned, warning) {
			t.Errorf("%s: embedded %d, found %s, warned %q", why, got, first, warned)
		}
	}
	want("at first", rows, 3, "")
	want("from another folder", rows, 0, "")
	want("with a new row", `{"text": "New row."}`+"\n"+rows, 1, "")
	suffix.Store(" other weights")
	want("with another model at the same address", rows, 3, "")
	if err := os.WriteFile(filepath.Join(home, "cache", "embeddings.db"), []byte("this is no database, but it is long enough"), 0o600); err != nil {
		t.Fatal(err)
	}
	want("with a broken cache", rows, 3, "embeddings are not cached")
}
