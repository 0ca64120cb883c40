// Package scrub takes credentials and personal data out of text that is to be stored or logged.
//
// What is removed leaves its label in square brackets, such as [EMAIL_ADDRESS], which tells it
// from what a rail did to the traffic itself: rails write angle brackets.
package scrub

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/pii"
	"github.com/handrail-llm/handrail/internal/checks/secrets"
	"github.com/handrail-llm/handrail/internal/mask"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

var (
	findSecrets  = sync.OnceValue(func() check.Check { return withDefaults(secrets.Spec()) })
	findPersonal = sync.OnceValue(func() check.Check { return withDefaults(pii.Spec(nil)) })
)

func withDefaults(spec check.Spec) check.Check {
	built, _, err := spec.New(context.Background(), check.Env{}, nil)
	if err != nil {
		panic("scrub: the defaults of " + spec.Name + " do not build: " + err.Error())
	}
	return built
}

// Rules say what to remove. Credentials always are.
type Rules struct {
	// KeepPersonal leaves personal data in.
	KeepPersonal bool
	// Keys are removed wherever they stand, whatever they look like.
	Keys []string
	// Checks find more to remove. They must be pure.
	Checks []check.Check
}

const checkTimeout = 10 * time.Second

// shortestKey spares ordinary words: local servers are given keys such as "x" and "ollama".
const shortestKey = 8

// Text cleans one text.
func (r Rules) Text(s string) string {
	r.All([]*string{&s}, nil)
	return s
}

// Memo holds what the built-in checks found in texts, for calls of [Rules.All] to share: one
// system prompt comes in many requests. All of them must agree on KeepPersonal.
type Memo map[string][]check.Span

// All cleans texts that belong together, in place. A value that is found in one is removed from
// all, since an answer may repeat a password without the word that gave it away. memo may be nil.
func (r Rules) All(texts []*string, memo Memo) {
	var (
		found  = make(map[string][]check.Span, len(texts))
		labels = map[string]string{}
		values = mask.NewVault(nil)
	)
	for _, s := range texts {
		if _, done := found[*s]; done || *s == "" {
			continue
		}
		spans := r.find(*s, memo)
		found[*s] = spans
		for _, span := range spans {
			if value := (*s)[span.Start:span.End]; labels[value] == "" && value != "" {
				labels[value] = mask.Label(span.Label)
				values.Mask("", value, false)
			}
		}
	}
	if values.Empty() {
		return
	}
	cleaned := make(map[string]string, len(found))
	for s, spans := range found {
		cleaned[s] = remove(s, slices.Concat(spans, values.Find(s)), labels)
	}
	for _, s := range texts {
		*s = cleaned[*s]
	}
}

// Across removes, in place, the values that are found only when the texts are read as one.
func (r Rules) Across(texts []*string) {
	var joined strings.Builder
	for _, s := range texts {
		joined.WriteString(*s)
	}
	spans, start := r.find(joined.String(), nil), 0
	// A value that is whole in its own text only seems to run on into the next, and is left to [Rules.All].
	for i, s := range texts {
		if end := start + len(*s); i+1 < len(texts) && slices.ContainsFunc(spans, func(c check.Span) bool { return c.Start < end && c.End > end }) {
			for _, alone := range r.find(*s, nil) {
				spans = slices.DeleteFunc(spans, func(c check.Span) bool { return c.Start == start+alone.Start })
			}
		}
		start += len(*s)
	}
	start = 0
	for _, s := range texts {
		end, labels := start+len(*s), map[string]string{}
		var pieces []check.Span
		for _, span := range spans {
			if span.Start < end && span.End > start && (span.Start < start || span.End > end) {
				piece := check.Span{Start: max(span.Start, start) - start, End: min(span.End, end) - start}
				pieces, labels[(*s)[piece.Start:piece.End]] = append(pieces, piece), mask.Label(span.Label)
			}
		}
		*s, start = remove(*s, pieces, labels), end
	}
}

func (r Rules) find(s string, memo Memo) []check.Span {
	spans, known := memo[s]
	if !known {
		builtIn := []check.Check{findSecrets()}
		if !r.KeepPersonal {
			builtIn = append(builtIn, findPersonal())
		}
		if spans = slices.Clip(run(context.Background(), builtIn, s)); memo != nil {
			memo[s] = spans
		}
	}
	if len(r.Checks) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
		defer cancel()
		spans = append(spans, run(ctx, r.Checks, s)...)
	}
	for _, key := range r.Keys {
		for at := 0; len(key) >= shortestKey; {
			i := strings.Index(s[at:], key)
			if i < 0 {
				break
			}
			at += i + len(key)
			spans = append(spans, check.Span{Start: at - len(key), End: at, Label: "KEY"})
		}
	}
	return spans
}

// run returns what checks find in a text, as it is and with any JSON escapes in it decoded.
func run(ctx context.Context, checks []check.Check, s string) (spans []check.Span) {
	for _, c := range checks {
		spans = append(spans, spansOf(ctx, c, s)...)
	}
	if escapes := escapesIn(s); escapes != nil {
		decoded, shifts := text.Apply(s, escapes), text.ShiftsOf(escapes)
		for _, c := range checks {
			for _, span := range spansOf(ctx, c, decoded) {
				span.Start, span.End = shifts.Back(span.Start, span.End)
				spans = append(spans, span)
			}
		}
	}
	return spans
}

// spansOf gives up the whole text if the check cannot say which part of it is at fault.
func spansOf(ctx context.Context, c check.Check, s string) (spans []check.Span) {
	whole := []check.Span{{End: len(s), Label: "REMOVED"}}
	defer func() {
		if recover() != nil { // this runs outside any request, where a panic would end the process
			spans = whole
		}
	}()
	result, err := c.Check(ctx, &check.Input{Stage: check.StageInput, Part: llm.Part{Kind: llm.Text, Text: s}})
	astray := func(span check.Span) bool { return span.Start < 0 || span.Start > span.End || span.End > len(s) }
	switch {
	case err != nil, result.Hit && len(result.Spans) == 0, slices.ContainsFunc(result.Spans, astray):
		return whole
	case result.Hit:
		return result.Spans
	}
	return nil
}

var escape = regexp.MustCompile(`(?:\\u[0-9a-fA-F]{4})+|\\["\\/bfnrt]`)

func escapesIn(s string) (edits []text.Edit) {
	if !strings.Contains(s, `\`) {
		return nil
	}
	for _, at := range escape.FindAllStringIndex(s, -1) {
		edit := text.Edit{Start: at[0], End: at[1]}
		_ = json.Unmarshal([]byte(`"`+s[at[0]:at[1]]+`"`), &edit.With) // the pattern allows only valid escapes
		edits = append(edits, edit)
	}
	return edits
}

func remove(s string, spans []check.Span, labels map[string]string) string {
	slices.SortStableFunc(spans, func(a, b check.Span) int { return a.Start - b.Start })
	var edits []text.Edit
	for _, span := range spans {
		if n := len(edits); n > 0 && span.Start < edits[n-1].End {
			edits[n-1].End = max(edits[n-1].End, span.End)
		} else if span.Start < span.End {
			edits = append(edits, text.Edit{Start: span.Start, End: span.End, With: "[" + labels[s[span.Start:span.End]] + "]"})
		}
	}
	return text.Apply(s, edits)
}
