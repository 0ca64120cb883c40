package tokenizer

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// spec is tokenizer.json. Its truncation and padding are ignored: callers read in windows.
type spec struct {
	Added         []addedToken `json:"added_tokens"`
	Normalizer    *component   `json:"normalizer"`
	PreTokenizer  *component   `json:"pre_tokenizer"`
	PostProcessor *component   `json:"post_processor"`
	Model         modelSpec    `json:"model"`
}

// component has the fields of every normalizer, pre-tokenizer and post-processor.
type component struct {
	Type          string       `json:"type"`
	Normalizers   []*component `json:"normalizers"`
	PreTokenizers []*component `json:"pretokenizers"`
	Processors    []*component `json:"processors"`

	CleanText    bool                           `json:"clean_text"`
	ChineseChars bool                           `json:"handle_chinese_chars"`
	StripAccents *bool                          `json:"strip_accents"`
	Lowercase    bool                           `json:"lowercase"`
	StripLeft    bool                           `json:"strip_left"`
	StripRight   bool                           `json:"strip_right"`
	Pattern      struct{ String, Regex string } `json:"pattern"`
	Content      string                         `json:"content"`
	CharsMap     []byte                         `json:"precompiled_charsmap"`

	Behavior       string `json:"behavior"`
	Replacement    string `json:"replacement"`
	PrependScheme  string `json:"prepend_scheme"`
	Split          *bool  `json:"split"`
	AddPrefixSpace *bool  `json:"add_prefix_space"`
	UseRegex       *bool  `json:"use_regex"`

	TrimOffsets   *bool          `json:"trim_offsets"`
	CLS           namedID        `json:"cls"`
	SEP           namedID        `json:"sep"`
	Single        []templateItem `json:"single"`
	Pair          []templateItem `json:"pair"`
	SpecialTokens map[string]struct {
		IDs []uint32 `json:"ids"`
	} `json:"special_tokens"`
}

// steps returns the components of a stage in order, with sequences opened out.
func (c *component) steps() (all []*component) {
	if c == nil {
		return nil
	} else if c.Type != "Sequence" {
		return []*component{c}
	}
	for _, list := range [][]*component{c.Normalizers, c.PreTokenizers, c.Processors} {
		for _, inner := range list {
			all = append(all, inner.steps()...)
		}
	}
	return all
}

type templateItem struct {
	SpecialToken, Sequence struct {
		ID     string `json:"id"`
		TypeID int32  `json:"type_id"`
	}
}

// namedID is written ["</s>", 2].
type namedID entry

func (n *namedID) UnmarshalJSONFrom(d *jsontext.Decoder) error { return readPair(d, &n.text, &n.id) }

type modelSpec struct {
	Type         string     `json:"type"`
	Vocab        vocabulary `json:"vocab"`
	Merges       []merge    `json:"merges"`
	Unknown      string     `json:"unk_token"`
	UnknownID    *int32     `json:"unk_id"`
	Prefix       string     `json:"continuing_subword_prefix"`
	Suffix       string     `json:"end_of_word_suffix"`
	MaxRunes     int        `json:"max_input_chars_per_word"`
	ByteFallback bool       `json:"byte_fallback"`
	IgnoreMerges bool       `json:"ignore_merges"`
}

// vocabulary is written {"piece": id}, or for Unigram [["piece", score]].
type vocabulary struct {
	entries []entry
	scores  []float64
}

func (v *vocabulary) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	*v = vocabulary{}
	opening, err := d.ReadToken()
	kind := opening.Kind()
	if err == nil && kind != '{' && kind != '[' {
		return errors.New("a vocabulary must be an object or a list")
	}
	var e entry
	var score float64
	for err == nil && d.PeekKind() != '}' && d.PeekKind() != ']' {
		if kind == '[' {
			err = readPair(d, &e.text, &score)
			e.id, v.scores = int32(len(v.scores)), append(v.scores, score)
		} else if err = readValues(d, &e.text, &e.id); err == nil && e.id < 0 {
			err = errors.New("an id is negative")
		}
		v.entries = append(v.entries, e)
	}
	if err == nil {
		_, err = d.ReadToken()
	}
	return err
}

// id is for the few look-ups made while loading.
func (v *vocabulary) id(text string) int32 {
	for _, e := range v.entries {
		if e.text == text {
			return e.id
		}
	}
	return none
}

// merge is written "a b" or ["a", "b"].
type merge [2]string

func (m *merge) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '[' {
		return readPair(d, &m[0], &m[1])
	}
	token, err := d.ReadToken()
	m[0], m[1], _ = strings.Cut(token.String(), " ")
	return err
}

func readPair(d *jsontext.Decoder, first, second any) error {
	if opening, err := d.ReadToken(); err != nil || opening.Kind() != '[' {
		return errors.Join(err, errors.New("expected a list of two values"))
	}
	if err := readValues(d, first, second); err != nil {
		return err
	}
	if closing, err := d.ReadToken(); err != nil || closing.Kind() != ']' {
		return errors.Join(err, errors.New("expected a list of two values"))
	}
	return nil
}

func readValues(d *jsontext.Decoder, first, second any) error {
	if err := json.UnmarshalDecode(d, first); err != nil {
		return err
	}
	return json.UnmarshalDecode(d, second)
}

// settings is tokenizer_config.json.
type settings struct {
	Class          string               `json:"tokenizer_class"`
	Lowercase      *bool                `json:"do_lower_case"`
	StripAccents   *bool                `json:"strip_accents"`
	ChineseChars   *bool                `json:"tokenize_chinese_chars"`
	AddPrefixSpace *bool                `json:"add_prefix_space"`
	Added          map[int32]addedToken `json:"added_tokens_decoder"`
	Unknown        tokenName            `json:"unk_token"`
	CLS            tokenName            `json:"cls_token"`
	SEP            tokenName            `json:"sep_token"`
	BOS            tokenName            `json:"bos_token"`
	Mask           tokenName            `json:"mask_token"`
	Pad            tokenName            `json:"pad_token"`
}

// tokenName is written "<s>" or {"content": "<s>"}.
type tokenName string

func (n *tokenName) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() != '{' {
		return json.UnmarshalDecode(d, (*string)(n))
	}
	var token addedToken
	err := json.UnmarshalDecode(d, &token)
	*n = tokenName(token.Content)
	return err
}

func valueOr[T any](given *T, otherwise T) T {
	if given == nil {
		return otherwise
	}
	return *given
}
