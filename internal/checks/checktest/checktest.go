// Package checktest helps to test checks: it builds one from its spec, runs it on a text, and
// holds it to what its traits promise about streams.
package checktest

import (
	"cmp"
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

// Subject is a check under test. Its methods fail the test on an error.
type Subject struct {
	Check  check.Check
	Traits check.Traits
	t      testing.TB
}

// New builds a check from its parameters in JSON, which may be empty.
func New(t testing.TB, spec check.Spec, params string) *Subject {
	t.Helper()
	return NewIn(t, check.Env{}, spec, params)
}

// NewIn is [New] for a check that needs files or models.
func NewIn(t testing.TB, env check.Env, spec check.Spec, params string) *Subject {
	t.Helper()
	c, traits, err := spec.New(t.Context(), env, json.RawMessage(params))
	if err != nil {
		t.Fatalf("building %s from %s: %v", spec.Name, params, err)
	}
	return &Subject{c, traits, t}
}

// For returns the same check, reporting to another test.
func (s *Subject) For(t testing.TB) *Subject { return &Subject{s.Check, s.Traits, t} }

// Refuses asserts that building the check fails with an error that contains want.
func Refuses(t testing.TB, spec check.Spec, params, want string) {
	t.Helper()
	_, _, err := spec.New(t.Context(), check.Env{}, json.RawMessage(params))
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("building %s from %s: got error %v, want one with %q", spec.Name, params, err, want)
	}
}

// Run checks a text alone, at the first stage that the check allows. The spans are in order.
func (s *Subject) Run(text string) check.Result {
	in := &check.Input{Stage: check.StageInput, Part: llm.Part{Text: text}}
	if len(s.Traits.Stages) > 0 {
		in.Stage = s.Traits.Stages[0]
	}
	if !s.Traits.Pure {
		in.Turn = &check.Turn{Request: &llm.Request{}}
	}
	result, err := s.Check.Check(s.t.Context(), in)
	if err != nil {
		s.t.Fatalf("checking %q: %v", text, err)
	}
	slices.SortFunc(result.Spans, func(a, b check.Span) int {
		return cmp.Or(a.Start-b.Start, a.End-b.End, strings.Compare(a.Label, b.Label))
	})
	return result
}

// Marked returns the text with each span written as ⟦LABEL:text⟧. Spans must not overlap.
func (s *Subject) Marked(text string) string {
	var b strings.Builder
	at := 0
	for _, span := range s.Run(text).Spans {
		b.WriteString(text[at:span.Start] + "⟦" + span.Label + ":" + text[span.Start:span.End] + "⟧")
		at = span.End
	}
	return b.String() + text[at:]
}

// Unmarked returns the text that [Subject.Marked] was given.
func Unmarked(marked string) string {
	pieces := strings.Split(strings.ReplaceAll(marked, "⟧", ""), "⟦")
	for i := 1; i < len(pieces); i++ {
		_, pieces[i], _ = strings.Cut(pieces[i], ":")
	}
	return strings.Join(pieces, "")
}

// Finds asserts that the check finds exactly the spans marked in each text, as by [Subject.Marked].
func (s *Subject) Finds(marked ...string) {
	s.t.Helper()
	for _, want := range marked {
		if got := s.Marked(Unmarked(want)); got != want {
			s.t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
}

// Stream checks a text as the guard does when it arrives in these chunks, and returns the spans.
func (s *Subject) Stream(chunks []string) []check.Span {
	var spans []check.Span
	whole, arrived, done := strings.Join(chunks, ""), 0, 0
	checkUpTo := func(cut int) {
		from, to := max(0, done-s.Traits.Overlap), cut
		for from < done && !utf8.RuneStart(whole[from]) {
			from++
		}
		if s.Traits.Overlap > 0 {
			to = arrived
		}
		for _, span := range s.Run(whole[from:to]).Spans {
			span.Start, span.End = span.Start+from, span.End+from
			if span.Start < done || span.Start >= cut {
				continue
			}
			if span.End > cut {
				s.t.Errorf("%q was settled, but a span goes on to %q; %q had arrived", whole[done:cut], whole[cut:span.End], whole[:arrived])
			}
			spans = append(spans, span)
		}
		done = cut
	}
	for _, chunk := range chunks {
		arrived += len(chunk)
		if n := s.Traits.Settled(whole[done:arrived]); n > 0 {
			checkUpTo(done + n)
		}
	}
	checkUpTo(len(whole))
	return spans
}

// StreamsByCharacter asserts that a text streamed a character at a time has the spans of the whole.
func (s *Subject) StreamsByCharacter(text string) {
	s.t.Helper()
	s.streamsAsWhole(strings.Split(text, ""))
}

func (s *Subject) streamsAsWhole(chunks []string) (hits int) {
	s.t.Helper()
	text := strings.Join(chunks, "")
	want := s.Run(text).Spans
	if got := s.Stream(chunks); !slices.Equal(got, want) {
		s.t.Fatalf("%q in %d chunks:\nstreamed %v\n   whole %v", text, len(chunks), got, want)
	}
	return len(want)
}

// StreamsAsWhole asserts that however a text is cut into chunks, checking the pieces that
// Settled allows finds exactly the spans of checking it whole. It tries each sample a character
// at a time, then seeded mixtures of the samples and parts of them. Samples may be marked.
func (s *Subject) StreamsAsWhole(samples ...string) {
	s.t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	glue := []string{"", " ", " ", " ", "\n", ", ", ". ", "-", " and ", "\u200b", "\u0301", "。", "語", `\n`, `\`}
	hits := 0
	for round := range len(samples) + 600 {
		var text []rune
		longest := 1
		if round < len(samples) {
			text = []rune(Unmarked(samples[round]))
		} else {
			longest += random.IntN(3) * random.IntN(20)
			for range 1 + random.IntN(8) {
				part := []rune(Unmarked(samples[random.IntN(len(samples))]))
				if at := random.IntN(len(part) + 1); random.IntN(3) == 0 {
					part = [][]rune{part[:at], part[at:]}[random.IntN(2)]
				}
				text = slices.Concat(text, part, []rune(glue[random.IntN(len(glue))]))
			}
		}
		var chunks []string
		for rest := text; len(rest) > 0; {
			n := min(len(rest), 1+random.IntN(longest))
			chunks, rest = append(chunks, string(rest[:n])), rest[n:]
		}
		hits += s.streamsAsWhole(chunks)
	}
	if hits == 0 {
		s.t.Error("the check finds nothing in the samples, so they prove nothing")
	}
}

// Lag streams a text through checks in a row, four bytes or so at a time, and returns how many
// words late its words come out, at the 95th percentile.
func Lag(text string, rails ...*Subject) int {
	var wordEnds, lags []int
	for i := 1; i < len(text); i++ {
		if text[i] == ' ' && text[i-1] != ' ' {
			wordEnds = append(wordEnds, i)
		}
	}
	done := make([]int, len(rails))
	for arrived := 4; arrived < len(text); arrived += 4 {
		released := arrived
		for !utf8.RuneStart(text[released]) {
			released--
		}
		for i, rail := range rails {
			done[i] += rail.Traits.Settled(text[done[i]:released])
			released = done[i]
		}
		words, _ := slices.BinarySearch(wordEnds, arrived+1)
		for len(lags) < len(wordEnds) && wordEnds[len(lags)] <= released {
			lags = append(lags, words-len(lags)-1)
		}
	}
	for len(lags) < len(wordEnds) {
		lags = append(lags, len(wordEnds)-len(lags)-1)
	}
	slices.Sort(lags)
	return lags[len(lags)*95/100]
}
