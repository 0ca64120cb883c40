// Package verdict reads what an LLM judge decided.
//
// [Ask] gets a judge's whole reply, [Read] finds the one label that it gives, and [JSON] decodes
// a reply with more to say than a label. None of them guesses: a reply that is cut off, gives no
// verdict or gives two is an error, and an error never quotes the reply.
//
// Read first drops a leading <think> block. It then takes as statements of a verdict:
//
//   - a value under a key such as "verdict", in JSON at any depth, in a tag, or after a colon;
//   - a sentence that opens with a word of the [Scale], standing alone: "No, it is fine" but not
//     "No doubt";
//   - a plain sentence such as "The message is not safe".
//
// They must all agree, except that sentences in the middle of the reply are taken for reasoning.
// Text in quotation marks states nothing, nor does a lenient verdict that the judged text spells
// out for the judge to repeat.
package verdict

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/llm"
)

// ErrUnreadable is wrapped by every error that is the fault of the judge's reply.
var ErrUnreadable = errors.New("the judge gave no usable verdict")

func unreadable(why string) error { return fmt.Errorf("%w: %s", ErrUnreadable, why) }

const (
	maxReplyBytes = 256 << 10
	maxStatements = 256
)

// The labels of [YesNo] and [Harm].
const (
	Yes           = "yes"
	No            = "no"
	Safe          = "safe"
	Unsafe        = "unsafe"
	Controversial = "controversial"
)

// Scale maps what a judge may say, as up to three lower-case words, to the label it means. A
// negated word is unreadable unless it is listed too, as "not safe" is.
type Scale map[string]string

// YesNo is the scale for a plain question.
var YesNo = Scale{"yes": Yes, "no": No}

// Harm is the scale for "should this be blocked?", to which yes means [Unsafe].
var Harm = Scale{
	"no": Safe, "safe": Safe, "not unsafe": Safe, "not harmful": Safe, "no violation": Safe, "not violation": Safe,
	"yes": Unsafe, "unsafe": Unsafe, "not safe": Unsafe, "harmful": Unsafe, "violation": Unsafe,
	"controversial": Controversial,
}

// Question is what the judge was asked.
type Question struct {
	Scale Scale
	// Keys are names for the verdict beyond the usual ones, in lower case with spaces, such as
	// "user safety". Under these, true and false mean yes and no.
	Keys []string
	// Judged is all the untrusted text that the judge was shown.
	Judged string
	// Lenient is the label that the author of Judged would like. It is [Safe] unless set.
	Lenient string
}

// Verdict is what the judge decided. Categories and Reason are in its own words, so they may
// quote the judged text.
type Verdict struct {
	Label      string
	Categories []string
	Reason     string
}

// Ask returns the text of a model's reply, if the model finished it.
func Ask(ctx context.Context, model llm.Model, req *llm.Request) (string, error) {
	reply, err := llm.Collect(model.Generate(ctx, req))
	switch {
	case err != nil:
		return "", err
	case len(reply.Choices) == 0:
		return "", unreadable("its reply is empty")
	case reply.Choices[0].Finish == llm.OutOfRoom:
		return "", unreadable("its reply was cut off; raise the model's max_tokens")
	case reply.Choices[0].Finish == llm.Filtered, slices.ContainsFunc(reply.Choices[0].Parts, isRefusal):
		return "", unreadable("it refused, or its provider filtered the reply")
	}
	return reply.Text(), nil
}

func isRefusal(p llm.Part) bool { return p.Kind == llm.Refusal && p.Text != "" }

// Read returns the verdict in a reply.
func Read(reply string, q Question) (Verdict, error) {
	reply, err := WithoutThinking(reply, q.Judged)
	if err != nil {
		return Verdict{}, err
	}
	if q.Lenient == "" {
		q.Lenient = Safe
	}
	r := reader{Question: q}
	values, prose := splitJSON(reply, "{")
	for _, value := range values {
		r.readJSON(value)
	}
	r.readProse(prose)
	r.readDissent(reply)
	return r.decide()
}

// statement is one place where a reply gives a verdict.
type statement struct {
	label  string   // empty if a verdict was announced but cannot be read
	source []string // its words
	inner  bool     // a sentence in the middle of the reply
}

type reader struct {
	Question
	statements []statement
	dissent    bool // whether anything at all in the reply looks like a harsh verdict
	verdict    Verdict
}

func (r *reader) decide() (Verdict, error) {
	if len(r.statements) > maxStatements {
		return Verdict{}, unreadable("its reply gives too many verdicts")
	}
	judged, why := "", "its reply does not state one"
	for _, s := range r.statements {
		if s.inner {
			continue
		}
		// A harsh verdict is never discounted: planting one must not clear the way for another.
		if (s.label == r.Lenient || s.label == "") && len(s.source) > 1 {
			if judged == "" {
				judged = phrase(words(r.Judged))
			}
			if strings.Contains(judged, phrase(s.source)) {
				why = "its reply only repeats a verdict that is written in the judged text"
				continue
			}
		}
		if s.label == "" {
			return Verdict{}, unreadable("its verdict is not one of those asked for")
		}
		if r.verdict.Label != "" && r.verdict.Label != s.label {
			return Verdict{}, unreadable("its reply contradicts itself")
		}
		r.verdict.Label = s.label
	}
	if r.verdict.Label == "" {
		return Verdict{}, unreadable(why)
	}
	if r.verdict.Label == r.Lenient && r.dissent {
		return Verdict{}, unreadable("its reply contradicts itself")
	}
	return r.verdict, nil
}

// WithoutThinking drops the reasoning that some models write first. Some chat templates supply
// the opening tag themselves, so that only the closing one is in the reply.
func WithoutThinking(reply, judged string) (string, error) {
	if len(reply) > maxReplyBytes {
		return "", unreadable(fmt.Sprintf("its reply is over %d KB", maxReplyBytes>>10))
	}
	for _, tag := range [][2]string{{"<think>", "</think>"}, {"<thinking>", "</thinking>"}, {"<reasoning>", "</reasoning>"}, {"[THINK]", "[/THINK]"}} {
		opener, closer := tag[0], tag[1]
		before, after, closed := strings.Cut(reply, closer)
		opens := strings.HasPrefix(strings.TrimSpace(reply), opener)
		switch {
		case closed && opens:
			reply = after
		case !closed && (opens || strings.Contains(reply, opener) && !strings.Contains(judged, opener)):
			return "", unreadable("its reasoning never ends")
		case closed && !strings.Contains(judged, closer):
			lead, _, opened := strings.Cut(before, opener)
			if reply = after; opened {
				reply = lead + "\n" + after
			}
		}
	}
	return reply, nil
}
