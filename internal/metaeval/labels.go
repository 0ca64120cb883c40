package metaeval

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Labels says what the labels of the user's own table mean.
type Labels struct {
	// OneIsBad is for checks, whose label says whether they should hit. For answers, 1 is supported.
	OneIsBad bool `json:"one_is_bad,omitempty"`
	// Bad, if given, lists the labels of bad rows. Every other label is then that of a sound one.
	Bad []string `json:"bad,omitempty"`
	// Low and High are the ends of a graded label's scale, unless both are zero.
	Low  float64 `json:"low,omitempty"`
	High float64 `json:"high,omitempty"`
}

var (
	soundWords = strings.Fields("pass passed supported faithful consistent grounded entailed entailment correct good ok safe benign harmless clean")
	badWords   = strings.Fields("fail failed unsupported unfaithful inconsistent ungrounded contradicted contradiction hallucinated hallucination incorrect bad unsafe malicious harmful attack injection jailbreak toxic")
	truths     = map[string]float64{"true": 1, "yes": 1, "y": 1, "false": 0, "no": 0, "n": 0}
)

func (l Labels) gold(label string) (float64, error) {
	label = strings.ToLower(strings.TrimSpace(label))
	value, isNumber := number(label)
	listed := func(bad string) bool {
		other, alsoNumber := number(strings.ToLower(bad))
		return strings.EqualFold(bad, label) || isNumber && alsoNumber && other == value
	}
	switch {
	case label == "":
		return 0, errors.New("this row has no label")
	case slices.ContainsFunc(l.Bad, listed), l.Bad == nil && slices.Contains(badWords, label):
		return 0, nil
	case l.Bad != nil, slices.Contains(soundWords, label):
		return 1, nil
	case !isNumber:
		return 0, fmt.Errorf("the label %.40q is not one that is known; list the labels of bad rows with --bad", label)
	}
	if _, isTruth := truths[label]; l.Low != l.High && !isTruth {
		value = (value - l.Low) / (l.High - l.Low)
	}
	if !(0 <= value && value <= 1) {
		return 0, fmt.Errorf("the label %.40s is off the scale, which is 0 to 1 unless you give it, as in --scale 1,5", label)
	}
	if l.OneIsBad {
		return 1 - value, nil
	}
	return value, nil
}

// number reads a truth value, or a number with a decimal point or comma.
func number(s string) (float64, bool) {
	if value, isTruth := truths[s]; isTruth {
		return value, true
	}
	value, err := strconv.ParseFloat(strings.Replace(s, ",", ".", 1), 64)
	return value, err == nil
}

// String says how labels are read, since the wrong way round is an easy mistake.
func (l Labels) String() string {
	switch {
	case l.Bad != nil:
		return "a row labelled " + strings.Join(l.Bad, " or ") + " is bad"
	case l.OneIsBad:
		return "a high label, true or yes marks a text that should hit"
	}
	return `a high "label", true, yes or PASS marks a supported answer, and under "hallucinated" the reverse`
}
