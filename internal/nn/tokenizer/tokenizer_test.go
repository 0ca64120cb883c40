package tokenizer_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/internal/nn/tokenizer"
)

func loadAllTiny(t testing.TB) (all map[string]*tokenizer.Tokenizer, texts []string) {
	f, all := readFixtures(t, "testdata/tiny.json"), map[string]*tokenizer.Tokenizer{}
	for name := range f.Tokenizers {
		all[name] = mustLoad(t, tiny(name))
	}
	return all, f.Texts
}

// checkOffsets holds what callers rely on when they slice a text by its tokens.
func checkOffsets(t *testing.T, name, text string, tokens []tokenizer.Token) {
	t.Helper()
	valid := utf8.ValidString(text)
	var previous tokenizer.Token
	for _, token := range tokens {
		if token.ID < 0 || token.Start < previous.Start || token.End < token.Start || token.End > len(text) ||
			token.Word < previous.Word || valid && !utf8.ValidString(text[token.Start:token.End]) {
			t.Fatalf("%s: %+v follows %+v in %+.80q", name, token, previous, text)
		}
		previous = token
	}
}

func FuzzEncode(f *testing.F) {
	all, texts := loadAllTiny(f)
	for _, text := range append(texts, "\xff", "a\xe2\x80", "\x07a\xc3 \x80b") {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for name, subject := range all {
			checkOffsets(t, name, text, subject.Encode(text))
		}
	})
}

func FuzzLoad(f *testing.F) {
	for _, name := range []string{"bert-added", "roberta-prefix", "deberta", "unigram-nfc"} {
		seed, err := os.ReadFile(filepath.Join(tiny(name), "tokenizer.json"))
		if err != nil {
			f.Fatal(err)
		}
		f.Add(string(seed))
	}
	f.Fuzz(func(t *testing.T, spec string) {
		subject, err := tokenizer.Load(folder(t, "tokenizer.json", spec))
		if err != nil {
			return
		}
		tokens := subject.Encode("  José's ﬁne\t北京 <tool> 👍")
		_, _, specials := subject.Specials()
		if ids, _ := subject.Wrap(tokens, tokens); len(ids) != 2*len(tokens)+specials {
			t.Errorf("%d ids for two texts of %d tokens", len(ids), len(tokens))
		}
	})
}

// These runs pass the limits on a word, and are slow to get through for anything quadratic.
func TestHugeWords(t *testing.T) {
	all, _ := loadAllTiny(t)
	for name, subject := range all {
		for _, unit := range []string{"a", " ", "\u0301", "🇩", "<tool"} {
			text := strings.Repeat(unit, 70_000/len(unit)) + " man"
			tokens := subject.Encode(text)
			if checkOffsets(t, name, text, tokens); tokens[len(tokens)-1].End != len(text) {
				t.Errorf("%s lost the word after a run of %q", name, unit)
			}
		}
	}
}

func TestOffsetsStayTrueAfterARemovedCharacter(t *testing.T) {
	const text = "\x07\x07rain"
	tokens := mustLoad(t, tiny("unigram")).Encode(text)
	if got := text[tokens[0].Start:tokens[len(tokens)-1].End]; got != "rain" {
		t.Errorf("the tokens cover %q", got)
	}
}

func folder(t *testing.T, namesAndContents ...string) string {
	dir := t.TempDir()
	for i := 0; i < len(namesAndContents); i += 2 {
		if err := os.WriteFile(filepath.Join(dir, namesAndContents[i]), []byte(namesAndContents[i+1]), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestAddedTokensBesideAVocabulary(t *testing.T) {
	subject := mustLoad(t, folder(t, "vocab.txt", "[UNK]\r\n[CLS]\r\n[SEP]\r\na\r\n",
		"added_tokens.json", `{"Zebra": 4, "<m>": 5}`, "special_tokens_map.json", `{"mask_token": {"content": "<m>"}}`))
	if got := spell(subject.Encode("A zebra<m>")); got != "3:0:1:0 4:2:7:1 0:7:8:2 0:8:9:3 0:9:10:4" {
		t.Errorf("got %s", got)
	}
}

func TestRefusals(t *testing.T) {
	with := func(part string) []string {
		return []string{"tokenizer.json", `{"model":{"type":"WordPiece","unk_token":"u","vocab":{"u":0}},` + part + `}`}
	}
	for want, files := range map[string][]string{
		"there is no tokenizer.json":     {"spiece.model", ""},
		"tokenizer.json is damaged":      {"tokenizer.json", `{"model":{"vocab":{"a":`},
		`the model "WordLevel"`:          {"tokenizer.json", `{"model":{"type":"WordLevel"}}`},
		"BPE over characters":            {"tokenizer.json", `{"model":{"type":"BPE"}}`},
		"byte_fallback":                  {"tokenizer.json", `{"model":{"type":"Unigram","byte_fallback":true}}`},
		"its unk_id":                     {"tokenizer.json", `{"model":{"type":"Unigram","unk_id":7,"vocab":[["a",0]]}}`},
		`the normalizer "Nmt"`:           with(`"normalizer":{"type":"Nmt"}`),
		"replacing the pattern":          with(`"normalizer":{"type":"Replace","pattern":{"Regex":"\\w"}}`),
		"cut short":                      with(`"normalizer":{"type":"Precompiled","precompiled_charsmap":"////////////"}`),
		`the pre-tokenizer "Split"`:      with(`"pre_tokenizer":{"type":"Split"}`),
		"place each text once":           with(`"post_processor":{"type":"TemplateProcessing"}`),
		"lacks its unknown token":        {"vocab.txt", "[CLS]\n[SEP]"},
		"lacks [CLS] or [SEP]":           {"vocab.txt", "[UNK]"},
		"BertJapaneseTokenizer without ": {"vocab.txt", "", "tokenizer_config.json", `{"tokenizer_class":"BertJapaneseTokenizer"}`},
		"not byte-level BPE":             {"vocab.json", `{"a":0}`, "merges.txt", ""},
	} {
		if _, err := tokenizer.Load(folder(t, files...)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
