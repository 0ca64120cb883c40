package grounding

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/verdict"
)

// Claims has a judge break an answer into triples and label each, and scores it by Pythia's
// weighted harmonic mean.
type Claims struct {
	Judge Judge
	// Balance is [DefaultBalance] if zero.
	Balance Balance
	// Outside, if set, is searched for the claims that the context leaves open. The share of them
	// that it confirms is the answer's reliability.
	Outside Retriever
}

// Statements is [Claims] on plain sentences, and scores the share that is entailed, as RAGAS's
// faithfulness does.
type Statements struct{ Judge Judge }

// Balance weighs the three parts of a [Claims] score.
type Balance struct {
	Entailment    float64 `json:"entailment"`
	Contradiction float64 `json:"contradiction"`
	Reliability   float64 `json:"reliability"`
}

// DefaultBalance is Pythia's.
var DefaultBalance = Balance{Entailment: 1, Contradiction: 1}

// accuracy is the weighted harmonic mean of the shares of claims that are entailed, that are not
// contradicted, and, of the neutral ones, that are confirmed.
func (b Balance) accuracy(entailed, contradicted, reliability float64) float64 {
	weights, inverses := 0.0, 0.0
	for _, part := range [][2]float64{{b.Entailment, entailed}, {b.Contradiction, 1 - contradicted}, {b.Reliability, reliability}} {
		if weight, share := part[0], part[1]; weight > 0 {
			weights, inverses = weights+weight, inverses+weight/share
		}
	}
	return weights / inverses
}

// Score implements [Strategy].
func (c Claims) Score(ctx context.Context, in Input) (Result, error) {
	result, err := triples.examine(ctx, c.Judge, in)
	if err != nil || result.NoClaims {
		return result, err
	}
	counts := map[Label]float64{}
	for _, claim := range result.Claims {
		counts[claim.Label]++
	}
	made := counts[Entailed] + counts[Contradicted] + counts[Neutral]
	result.Details = map[string]float64{
		"entailed": counts[Entailed] / made, "contradicted": counts[Contradicted] / made, "neutral": counts[Neutral] / made,
	}
	reliability := 1.0
	if c.Outside != nil && counts[Neutral] > 0 {
		confirmed, err := c.confirm(ctx, &result)
		if err != nil {
			return result, err
		}
		reliability = float64(confirmed) / counts[Neutral]
		result.Details["reliability"] = reliability
	}
	result.Score = cmp.Or(c.Balance, DefaultBalance).accuracy(counts[Entailed]/made, counts[Contradicted]/made, reliability)
	return result, nil
}

// confirm puts the neutral claims to the outside source.
func (c Claims) confirm(ctx context.Context, result *Result) (confirmed int, err error) {
	var open []Claim
	var places []int
	var queries []string
	for i, claim := range result.Claims {
		if claim.Label == Neutral {
			open, places, queries = append(open, claim), append(places, i), append(queries, claim.Text)
		}
	}
	found, err := c.Outside.gather(ctx, queries)
	if err != nil {
		return 0, err
	}
	if _, err := statements.label(ctx, c.Judge, &result.Cost, Input{Context: found.texts()}, open); err != nil {
		return 0, err
	}
	found.cite(open)
	for k, checked := range open {
		if claim := &result.Claims[places[k]]; checked.Label == Entailed {
			claim.Confirmed, claim.Evidence, claim.Sources, claim.Passages = true, checked.Evidence, checked.Sources, nil
			confirmed++
		}
	}
	return confirmed, nil
}

// Score implements [Strategy].
func (s Statements) Score(ctx context.Context, in Input) (Result, error) {
	result, err := statements.examine(ctx, s.Judge, in)
	if err == nil {
		result.Score = result.Supported()
	}
	return result, err
}

// claimForm is the shape in which a judge writes claims.
type claimForm struct {
	extracting, labelling string
	triples               bool
}

const (
	extracting = `You list the factual claims that an answer makes. Its sentences are numbered.

Give every claim, true or not, and add none. Keep each to one fact, with its numbers, dates and negations. Put names in place of pronouns, so that it can be read alone. If the answer is a fragment, complete it from the question. Greetings, refusals, questions and offers of help are not claims.

Reply with one JSON object and nothing else. Its key "claims" holds a list, which is empty if there are none. Each entry is an object with the keys "sentence", the number of the sentence that makes the claim, and `
	labelling = `You check numbered claims against sources. Go by the sources alone: what you know yourself does not count. Give each claim one label:
"entailed": at least one passage states or plainly implies it, whatever the others say
"contradicted": no passage supports it, and one says otherwise
"neutral": the sources do not settle it

Reply with one JSON object and nothing else. Its key "verdicts" holds a list with one entry for every claim. Each entry is an object with the keys "claim", its number, "evidence", the deciding words copied from the sources or "", and "label".`
)

var (
	statements = claimForm{extracting: extracting + `"statement", the claim as a short sentence.`, labelling: labelling}
	triples    = claimForm{
		extracting: extracting + `"subject", "predicate" and "object".`, triples: true,
		labelling: labelling + ` Its key "missing" holds up to five important facts of the sources that the claims leave out, and if a question is given only ones that bear on it. Each is an object with the keys "subject", "predicate" and "object".`,
	}
)

// scalar is a value that a judge may write as text or as a number.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	var number json.Number
	if json.Unmarshal(data, &number) == nil {
		*s = scalar(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(s))
}

// place reads a number from 1 to n as an index.
func (s scalar) place(n int) (int, bool) {
	number, err := json.Number(s).Int64()
	return int(number) - 1, err == nil && 1 <= number && number <= int64(n)
}

type writtenClaim struct{ Sentence, Statement, Subject, Predicate, Object scalar }

func (f claimForm) read(w writtenClaim) (claim Claim, complete bool) {
	if !f.triples {
		claim.Text = strings.TrimSpace(string(w.Statement))
		return claim, claim.Text != ""
	}
	for _, part := range []scalar{w.Subject, w.Predicate, w.Object} {
		claim.Triple = append(claim.Triple, strings.TrimSpace(string(part)))
	}
	claim.Text = strings.TrimSpace(strings.Join(claim.Triple, " "))
	return claim, claim.Triple[0] != "" && claim.Triple[1] != ""
}

// examine returns the answer's claims with their labels, and no score.
func (f claimForm) examine(ctx context.Context, judge Judge, in Input) (result Result, err error) {
	if err := in.fits(); err != nil {
		return result, err
	}
	if !Asserts(in.Answer) {
		return noClaims(Cost{}), nil
	}
	claims, err := f.extract(ctx, judge, &result.Cost, in)
	if err != nil {
		return result, err
	}
	if len(claims) == 0 {
		return noClaims(result.Cost), nil
	}
	missing, err := f.label(ctx, judge, &result.Cost, in, claims)
	if err == nil {
		result.Claims = slices.Concat(claims, missing)
	}
	return result, err
}

func (f claimForm) extract(ctx context.Context, judge Judge, cost *Cost, in Input) (claims []Claim, err error) {
	spans := answerSentences.Split(in.Answer)
	sentences := make([]string, len(spans))
	for i, span := range spans {
		sentences[i] = in.Answer[span.Start:span.End]
	}
	material := in.questionSection() + section("The answer", numbered(sentences))
	reply, err := judge.ask(ctx, cost, f.extracting, material+"Reply with the JSON object.")
	if err != nil {
		return nil, err
	}
	listed, err := verdict.JSON[struct{ Claims []writtenClaim }](reply, in.Question+"\n"+in.Answer, "claims")
	if err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for i, written := range listed.Claims {
		claim, complete := f.read(written)
		if !complete {
			return nil, unusable("claim %d of its list is incomplete", i+1)
		}
		if at, known := written.Sentence.place(len(spans)); known {
			claim.Span = spans[at]
		}
		if key := strings.ToLower(claim.Text); !seen[key] {
			seen[key], claims = true, append(claims, claim)
		}
	}
	return claims, nil
}

var labelNames = map[string]Label{
	"entailed": Entailed, "entailment": Entailed, "supported": Entailed,
	"contradicted": Contradicted, "contradiction": Contradicted, "neutral": Neutral,
}

// label gives each claim its label and evidence, and returns the facts that the claims leave out.
// A claim that any one window supports is entailed.
func (f claimForm) label(ctx context.Context, judge Judge, cost *Cost, in Input, claims []Claim) (missing []Claim, err error) {
	windows := judge.windows(in.Context)
	if len(windows) > mostWindows {
		return nil, tooLong("the context needs %d calls of %d bytes and a judge makes at most %d; raise the window, or use the local strategy", len(windows), judge.window(), mostWindows)
	}
	texts := make([]string, len(claims))
	for i := range claims {
		texts[i], claims[i].Label, claims[i].Evidence = claims[i].Text, Neutral, ""
	}
	for _, window := range windows {
		material := section("The sources", window)
		if f.triples {
			material += section("The question, which is not evidence", in.Question)
		}
		material += section("The claims", numbered(texts))
		reply, err := judge.ask(ctx, cost, f.labelling, material+"Reply with the JSON object.")
		if err != nil {
			return nil, err
		}
		left, err := f.readLabels(reply, material, claims)
		if err != nil {
			return nil, err
		}
		missing = append(missing, left...)
		if !f.triples && (Result{Claims: claims}).Supported() == 1 {
			break
		}
	}
	// A judge's quotation may be its own invention, so it serves only to find the real one.
	s := newSource(in.Context)
	for _, list := range [][]Claim{claims, missing} {
		for i, claim := range list {
			list[i].Evidence, list[i].Passages = s.quote(s.evidence(s.lexicon.words(tidy(cmp.Or(claim.Evidence, claim.Text)))))
		}
	}
	return missing, nil
}

// readLabels takes one window's verdicts into the claims.
func (f claimForm) readLabels(reply, judged string, claims []Claim) (missing []Claim, err error) {
	said, err := verdict.JSON[struct {
		Verdicts []struct{ Claim, Evidence, Label scalar }
		Missing  []writtenClaim
	}](reply, judged, "verdicts")
	if err != nil {
		return nil, err
	}
	labels := make([]Label, len(claims))
	for _, v := range said.Verdicts {
		at, known := v.Claim.place(len(claims))
		label := labelNames[strings.ToLower(strings.TrimSpace(string(v.Label)))]
		switch {
		case !known:
			return nil, unusable("it labels a claim that it was not given")
		case label == "":
			return nil, unusable("its label for claim %d is not one of those asked for", at+1)
		case labels[at] != "" && labels[at] != label:
			return nil, unusable("it gives claim %d two labels", at+1)
		}
		labels[at] = label
		if claim := &claims[at]; claim.Label != Entailed && label != Neutral {
			if claim.Label, claim.Evidence = label, string(v.Evidence); label == Entailed {
				claim.Support = 1
			}
		}
	}
	if at := slices.Index(labels, ""); at >= 0 {
		return nil, unusable("it gives claim %d no label", at+1)
	}
	for _, written := range said.Missing {
		if claim, complete := f.read(written); complete && f.triples {
			claim.Label = Missing
			missing = append(missing, claim)
		}
	}
	return missing, nil
}
