// Package secrets is the check for credentials.
//
// One pass over the folded text finds every rule's keywords, and a rule runs only where one of
// its own stands.
package secrets

import (
	"context"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/pattern"
	"github.com/handrail-llm/handrail/internal/text"
)

const doc = `Finds credentials: API keys, tokens, private keys and passwords.

| Label | What is found |
|---|---|
| OPENAI_API_KEY, GITHUB_TOKEN and so on | Keys with a known prefix, from some sixty services and Handrail itself. |
| AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY | A key's id, and its secret when that is named or follows the id. |
| JWT | Signed JSON Web Tokens. |
| PRIVATE_KEY | A PEM or PGP private key, as a whole block, even if it is cut short. |
| PASSWORD | One in a URL or a connection string, or after a name such as password or DB_PWD. |
| AUTHORIZATION | The value of a Bearer, Basic or Token header. |
| SECRET | A value after a name such as api_key, client_secret or token. |

A named value must look real. Code, references such as ${TOKEN}, stand-ins such as your-key-here and
Handrail's own placeholders are left alone, and so is a random string that nothing marks as a
credential, such as a UUID or a commit's hash. No key is ever tried against its service.`

type params struct {
	Allow []string `json:"allow,omitempty" jsonschema:"Values that are never reported, such as the sample key in your documentation. A * at one end stands for any text, as in sk_test_*."`
}

// Spec describes the check.
func Spec() check.Spec { return check.Define("secrets", doc, params{}, build) }

func build(_ context.Context, _ check.Env, p params) (check.Check, check.Traits, error) {
	allow, err := pattern.NewAllowList(p.Allow)
	if err != nil {
		return nil, check.Traits{}, err
	}
	// A keyword is held with its value, so rules look back only over the word before it.
	search := &pattern.Search{Finders: []pattern.Finder{finder{}}, Allow: allow, Overlap: 64, Reason: "The text has a credential"}
	return search, search.Traits(), nil
}

// rule is what a keyword calls for.
type rule struct {
	kind    ruleKind
	keyword string
	token   *token
}

type ruleKind uint8

const (
	prefixedToken ruleKind = iota
	webToken
	privateKey
	urlPassword
	bearerHeader
	basicHeader
	namedPassword
	namedSecret
)

type ruleTable struct {
	keywords *text.Words
	rules    []rule // by keyword
}

var table = sync.OnceValue(func() (t ruleTable) {
	var keywords []string
	add := func(kind ruleKind, token *token, list string) {
		for keyword := range strings.FieldsSeq(list) {
			keywords = append(keywords, keyword)
			t.rules = append(t.rules, rule{kind, keyword, token})
		}
	}
	for i := range tokens {
		add(prefixedToken, &tokens[i], tokens[i].prefixes)
	}
	add(webToken, nil, "eyJ")
	add(privateKey, nil, "-----BEGIN")
	add(urlPassword, nil, "://")
	add(bearerHeader, nil, "bearer")
	add(basicHeader, nil, "basic")
	add(namedPassword, nil, passwordNames)
	add(namedSecret, nil, secretNames)
	t.keywords = text.NewWords(keywords, false)
	return t
})

type finder struct{}

func (finder) Find(_ string, folded text.Folded) []check.Span {
	s := scan{Reader: text.Reader{Text: folded.Text}}
	s.run()
	spans := append(s.known, s.guessed...) //nolint:gocritic // the scan is finished
	for i := range spans {
		spans[i].Start, spans[i].End = folded.Back(spans[i].Start, spans[i].End)
	}
	return spans
}

func (finder) Holds(original string, folded text.Folded) []text.Range {
	s := scan{Reader: text.Reader{Text: folded.Text}, streaming: true}
	s.run()
	s.holds = append(s.holds, text.Range{Start: table().keywords.Pending(s.Text), End: len(s.Text)})
	for i, r := range s.holds {
		s.holds[i] = folded.Hold(r.Start, r.End, len(original))
	}
	return s.holds
}

// scan is one reading of a folded text.
type scan struct {
	text.Reader
	// known are told by their own form, and guessed by what stands before them. Where both find
	// the same, the known label is kept.
	known, guessed []check.Span
	// What a rule of the same sort has read is not read again, which keeps time linear.
	knownEnd, valueEnd int
	bodyEnds           map[*text.ByteSet]int

	streaming bool
	holds     []text.Range
}

func (s *scan) run() {
	t := table()
	for m := range t.keywords.All(s.Text) {
		if kind := t.rules[m.Word].kind; m.Start < s.knownEnd && (kind == webToken || kind == privateKey) {
			continue
		}
		s.apply(&t.rules[m.Word], m.Start, m.End)
		if end := max(s.knownEnd, s.valueEnd); s.streaming && s.Starved {
			s.holds = append(s.holds, text.Range{Start: m.Start, End: len(s.Text)})
		} else if s.streaming && end > m.Start {
			s.holds = append(s.holds, text.Range{Start: m.Start, End: end})
		}
		s.Starved = false
	}
}

func (s *scan) apply(r *rule, start, end int) {
	switch r.kind {
	case prefixedToken:
		if s.Text[start:end] == r.keyword && s.startsToken(start) {
			s.token(r.token, start, end)
		}
	case webToken:
		s.webToken(start)
	case privateKey:
		s.privateKey(start, end)
	case urlPassword:
		s.urlPassword(end)
	case bearerHeader, basicHeader:
		s.header(r.kind, start, end)
	case namedPassword, namedSecret:
		s.assignment(r.kind, start, end)
	}
}

// startsToken reports whether no word runs into offset i. An escape such as \n or %20 is no word.
func (s *scan) startsToken(i int) bool {
	return !alnum[s.At(i-1)] || s.At(i-2) == '\\' || s.At(i-3) == '%'
}

func (s *scan) know(label string, start, end int) {
	s.known = append(s.known, check.Span{Start: start, End: end, Label: label})
	s.knownEnd = max(s.knownEnd, end)
}

func (s *scan) guess(label string, start, end int) {
	s.guessed = append(s.guessed, check.Span{Start: start, End: end, Label: label})
	s.valueEnd = max(s.valueEnd, end)
}
