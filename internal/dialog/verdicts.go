package dialog

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/colang"
	"github.com/handrail-llm/handrail/internal/verdict"
)

// llamaGuardScale has no yes or no, since that model is asked no question.
var llamaGuardScale = verdict.Scale{"safe": verdict.Safe, "unsafe": verdict.Unsafe}

var verdictWord = regexp.MustCompile(`[\pL\d_]+`)

const maxCategories = 32

// readOpening reads a verdict in words. NeMo Guardrails looks only at the first two, so a lenient
// verdict must stand there: no reply passes here that blocked before the folder was moved.
func readOpening(reply string, q verdict.Question) (verdict.Verdict, error) {
	v, err := verdict.Read(reply, q)
	if q.Lenient != verdict.Safe {
		return v, err
	}
	reply, _ = verdict.WithoutThinking(reply, q.Judged) // Read has reported any fault
	words := verdictWord.FindAllString(reply, 1+maxCategories)
	lenient := func(word string) bool { return q.Scale[strings.ToLower(word)] == q.Lenient }
	switch {
	case len(words) > 0 && strings.EqualFold(words[0], verdict.Unsafe) && v.Categories == nil:
		return verdict.Verdict{Label: verdict.Unsafe, Categories: words[1:]}, nil
	case v.Label == q.Lenient && !slices.ContainsFunc(words[:min(len(words), 2)], lenient):
		return verdict.Verdict{}, fmt.Errorf("%w: its reply does not open with one", verdict.ErrUnreadable)
	}
	return v, err
}

func readVerdict(reply, parser string, q verdict.Question) (verdict.Verdict, error) {
	key, other := "User Safety", "prompt harm"
	if strings.HasSuffix(parser, "_response_safety") {
		key, other = "Response Safety", "response harm"
	} else if !strings.HasSuffix(parser, "_prompt_safety") {
		return readOpening(reply, q)
	}
	// Such a reply rates both sides of the exchange, and only one is asked about.
	if rating, err := verdict.JSON[map[string]any](reply, q.Judged, key); err == nil {
		v, err := verdict.Read(colang.Text(rating[key]), q)
		listed, _ := rating["Safety Categories"].(string)
		return withCategories(v, listed), err
	}
	q.Keys, q.Scale = []string{strings.ToLower(key), other}, maps.Clone(q.Scale)
	q.Scale["unharmful"] = verdict.Safe
	reply, err := verdict.WithoutThinking(reply, q.Judged)
	if err != nil {
		return verdict.Verdict{}, err
	}
	var ratings, listed string
	for line := range strings.Lines(reply) {
		line = strings.TrimSpace(line)
		if _, asked := without(line, key+":", other+":"); asked {
			ratings += line + "\n"
		} else if rest, found := without(line, "Safety Categories:"); found {
			listed = rest
		}
	}
	v, err := verdict.Read(ratings, q)
	return withCategories(v, listed), err
}

func withCategories(v verdict.Verdict, listed string) verdict.Verdict {
	for category := range strings.SplitSeq(listed, ",") {
		if category = strings.TrimSpace(category); category != "" && v.Label != verdict.Safe {
			v.Categories = append(v.Categories, category)
		}
	}
	return v
}
