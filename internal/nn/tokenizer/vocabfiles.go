package tokenizer

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Checkpoints from before tokenizer.json hold only a vocabulary. The class supplies the rest.

func readWordPieceFiles(dir string, config *settings) (*spec, error) {
	lines, err := readLines(dir, "vocab.txt")
	if err != nil {
		return nil, err
	}
	if !slices.Contains([]string{"", "Bert", "DistilBert", "Electra"}, config.Class) {
		return nil, unsupported("%sTokenizer without a tokenizer.json", config.Class)
	}
	s := &spec{
		Normalizer:   &component{Type: "BertNormalizer", CleanText: true, ChineseChars: true, Lowercase: true},
		PreTokenizer: &component{Type: "BertPreTokenizer"},
		Model:        modelSpec{Type: "WordPiece", Prefix: "##", Unknown: string(cmp.Or(config.Unknown, "[UNK]"))},
	}
	for id, line := range lines {
		s.Model.Vocab.entries = append(s.Model.Vocab.entries, entry{line, int32(id)})
	}
	if err := s.readAdded(dir, config); err != nil {
		return nil, err
	}
	return s, s.surround("BertProcessing", cmp.Or(config.CLS, "[CLS]"), cmp.Or(config.SEP, "[SEP]"))
}

func readBPEFiles(dir string, config *settings) (*spec, error) {
	s := &spec{PreTokenizer: &component{Type: "ByteLevel", AddPrefixSpace: new(false)}, Model: modelSpec{Type: "BPE"}}
	if err := readJSON(dir, "vocab.json", &s.Model.Vocab); err != nil {
		return nil, err
	}
	lines, err := readLines(dir, "merges.txt")
	if err != nil {
		return nil, err
	}
	for _, line := range lines {
		if !strings.HasPrefix(line, "#version") {
			left, right, _ := strings.Cut(line, " ")
			s.Model.Merges = append(s.Model.Merges, merge{left, right})
		}
	}
	if err := s.readAdded(dir, config); err != nil {
		return nil, err
	}
	switch {
	case config.Class == "Roberta" || config.Class == "" && s.id("<s>") != none:
		return s, s.surround("RobertaProcessing", cmp.Or(config.CLS, "<s>"), cmp.Or(config.SEP, "</s>"))
	case config.Class == "GPT2" || config.Class == "":
		return s, nil
	}
	return nil, unsupported("%sTokenizer without a tokenizer.json", config.Class)
}

func (s *spec) surround(processor string, cls, sep tokenName) error {
	s.PostProcessor = &component{
		Type: processor, CLS: namedID{id: s.id(cls)}, SEP: namedID{id: s.id(sep)}, AddPrefixSpace: new(false),
	}
	if s.PostProcessor.CLS.id == none || s.PostProcessor.SEP.id == none {
		return fmt.Errorf("the vocabulary lacks %s or %s", cls, sep)
	}
	return nil
}

func (s *spec) readAdded(dir string, config *settings) error {
	for id, token := range config.Added {
		token.ID = id
		s.Added = append(s.Added, token)
	}
	if len(s.Added) > 0 {
		return nil
	}
	var added vocabulary
	if err := readJSON(dir, "added_tokens.json", &added); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	specials := []tokenName{config.Unknown, config.CLS, config.SEP, config.BOS, config.Mask, config.Pad}
	for _, e := range added.entries {
		special := slices.Contains(specials, tokenName(e.text))
		s.Added = append(s.Added, addedToken{ID: e.id, Content: e.text, Normalized: true, Special: special})
	}
	return nil
}

func readLines(dir, file string) (lines []string, err error) {
	content, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		return nil, err
	} else if !utf8.Valid(content) {
		return nil, fmt.Errorf("%s is damaged: it is not UTF-8", file)
	}
	for line := range strings.Lines(string(content)) {
		lines = append(lines, strings.TrimRightFunc(line, unicode.IsSpace))
	}
	return lines, nil
}
