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

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrUnsupported marks a tokenizer that is sound, but of a kind that this package does not read.
var ErrUnsupported = errors.New("only WordPiece, byte-level BPE and Unigram tokenizers are supported")

func unsupported(format string, args ...any) error {
	return fmt.Errorf("%w, not %s", ErrUnsupported, fmt.Sprintf(format, args...))
}

// Load reads the tokenizer in a checkpoint's folder: tokenizer.json, or else vocab.txt, or else
// vocab.json with merges.txt.
func Load(dir string) (*Tokenizer, error) {
	t, err := load(dir)
	if err != nil {
		return nil, fmt.Errorf("tokenizer in %s: %w", dir, err)
	}
	return t, nil
}

func load(dir string) (*Tokenizer, error) {
	var config settings
	for _, file := range []string{"special_tokens_map.json", "tokenizer_config.json"} {
		if err := readJSON(dir, file, &config); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	config.Class = strings.TrimSuffix(strings.TrimSuffix(config.Class, "Fast"), "Tokenizer")
	for _, read := range []func(string, *settings) (*spec, error){readSpec, readWordPieceFiles, readBPEFiles} {
		s, err := read(dir, &config)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, err
		}
		config.override(s)
		return build(s, &config)
	}
	return nil, errors.New("there is no tokenizer.json, vocab.txt, or vocab.json with merges.txt")
}

func readJSON(dir, file string, into any) error {
	encoded, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		return err
	}
	// Looking for duplicates would double the time that a vocabulary takes.
	if err := json.Unmarshal(encoded, into, jsontext.AllowDuplicateNames(true)); err != nil {
		return fmt.Errorf("%s is damaged: %w", file, err)
	}
	return nil
}

func readSpec(dir string, _ *settings) (*spec, error) {
	s := &spec{}
	return s, readJSON(dir, "tokenizer.json", s)
}

// override does what transformers does for a named class of tokenizer, which it builds from the
// settings rather than from all of tokenizer.json.
func (c *settings) override(s *spec) {
	if c.Class == "PreTrained" || c.Class == "TokenizersBackend" {
		return
	}
	for _, step := range s.Normalizer.steps() {
		switch {
		case step.Type == "BertNormalizer":
			step.Lowercase = valueOr(c.Lowercase, step.Lowercase)
			step.ChineseChars = valueOr(c.ChineseChars, step.ChineseChars)
			step.StripAccents = cmp.Or(c.StripAccents, step.StripAccents)
		case step.Type == "Precompiled" && c.Class == "DebertaV2":
			squeeze := &component{Type: "Replace", Content: " "}
			squeeze.Pattern.Regex = " {2,}"
			steps := []*component{step, {Type: "Strip", StripRight: true}, squeeze}
			if valueOr(c.Lowercase, false) {
				steps = slices.Insert(steps, 0, &component{Type: "Lowercase"})
			}
			s.Normalizer = &component{Type: "Sequence", Normalizers: steps}
		}
	}
	for _, step := range slices.Concat(s.PreTokenizer.steps(), s.PostProcessor.steps()) {
		if step.Type == "ByteLevel" || step.Type == "RobertaProcessing" {
			step.AddPrefixSpace = cmp.Or(c.AddPrefixSpace, step.AddPrefixSpace)
		}
	}
}

func build(s *spec, config *settings) (*Tokenizer, error) {
	t := &Tokenizer{single: template{{firstText, 0}}, pair: template{{firstText, 0}, {secondText, 1}}}
	var err error
	if t.model, err = newModel(s); err != nil {
		return nil, err
	}
	for _, step := range s.Normalizer.steps() {
		normalize, err := newNormalizer(step)
		if err != nil {
			return nil, err
		}
		t.normalizers = append(t.normalizers, normalize)
	}
	for _, step := range s.PreTokenizer.steps() {
		split, err := newSplitter(step)
		if err != nil {
			return nil, err
		}
		t.splitters = append(t.splitters, split)
	}
	for _, step := range s.PostProcessor.steps() {
		if err := t.setLayout(step); err != nil {
			return nil, err
		}
	}
	t.addedRaw, t.addedNormalized = t.newAddedTokens(s.Added, false), t.newAddedTokens(s.Added, true)
	if id := s.id(cmp.Or(config.BOS, "<|endoftext|>")); id != none {
		t.begin = []int32{id}
	}
	return t, nil
}

func (s *spec) id(name tokenName) int32 {
	for _, token := range s.Added {
		if token.Content == string(name) {
			return token.ID
		}
	}
	return s.Model.Vocab.id(string(name))
}

func newModel(s *spec) (model, error) {
	m := &s.Model
	kind := m.Type
	switch { // early files do not name their model
	case kind != "":
	case m.Merges != nil:
		kind = "BPE"
	case m.Vocab.scores != nil:
		kind = "Unigram"
	case m.MaxRunes > 0:
		kind = "WordPiece"
	}
	steps := s.PreTokenizer.steps()
	byteLevel := len(steps) > 0 && steps[len(steps)-1].Type == "ByteLevel"
	switch {
	case m.ByteFallback || m.IgnoreMerges:
		return nil, unsupported("%s with byte_fallback or ignore_merges", kind)
	case kind == "BPE" && byteLevel && m.Prefix == "" && m.Suffix == "":
		return newBPE(m)
	case kind == "BPE":
		return nil, unsupported("BPE over characters")
	case kind == "WordPiece" && !byteLevel:
		return newWordPiece(m, s.ordinary())
	case kind == "Unigram" && !byteLevel:
		return newUnigram(m, s.ordinary())
	}
	return nil, unsupported("this use of the model %q", kind)
}

// ordinary returns the vocabulary without its special tokens, so that no text can spell them.
func (s *spec) ordinary() []entry {
	special := map[int32]bool{}
	for _, token := range s.Added {
		special[token.ID] = token.Special
	}
	return slices.DeleteFunc(slices.Clone(s.Model.Vocab.entries), func(e entry) bool { return special[e.id] })
}
