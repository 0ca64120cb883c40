package judge

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/llm"
)

const (
	defaultWindow  = 6000
	smallestWindow = 200
	maxWindows     = 64
	callsAtOnce    = 4
)

// windowed is a check that has a model read a text in overlapping windows.
type windowed struct {
	size int
	// read judges one window. The question is what led to the text, if it is the model's own.
	read func(ctx context.Context, stage check.Stage, question, window string) (check.Result, error)
}

// modelFor checks the parameters that both checks have, and returns the model.
func modelFor(env check.Env, modelType string, window int) (llm.Model, error) {
	if window < smallestWindow {
		return nil, check.ParamErrorf("window", "must be at least %d characters", smallestWindow)
	}
	model, err := env.Model(modelType)
	if err != nil {
		return nil, check.ParamErrorf("model", "%w", err)
	}
	return model, nil
}

func (w windowed) Check(ctx context.Context, in *check.Input) (check.Result, error) {
	text := in.Part.Text
	if in.Stage == check.StageToolCall {
		text = in.Part.Name + " " + text
	}
	if strings.TrimSpace(text) == "" {
		return check.Result{}, nil
	}
	windows := split(text, w.size)
	if len(windows) > maxWindows {
		return check.Result{}, llm.Errorf(http.StatusBadRequest, "text_too_long",
			"the text needs %d windows of %d characters and a judge reads at most %d; shorten it or raise the rail's window", len(windows), w.size, maxWindows)
	}
	question := ""
	if byModel(in.Stage) {
		question = abridge(in.Turn.Question, w.size/3)
	}
	var worst check.Result
	for batch := range slices.Chunk(windows, callsAtOnce) {
		results, errs := make([]check.Result, len(batch)), make([]error, len(batch))
		var calls sync.WaitGroup
		for i, window := range batch[1:] {
			calls.Go(func() { results[i+1], errs[i+1] = w.read(ctx, in.Stage, question, window) })
		}
		results[0], errs[0] = w.read(ctx, in.Stage, question, batch[0])
		calls.Wait()
		for _, result := range results {
			if result.Hit { // stands even if another window failed
				return result, nil
			}
			worst.Score = max(worst.Score, result.Score)
		}
		if err := cmp.Or(errs...); err != nil {
			return check.Result{}, err
		}
	}
	return worst, nil
}

func byModel(stage check.Stage) bool {
	return stage == check.StageOutput || stage == check.StageToolCall
}

// split cuts a text into windows of size characters, each sharing a tenth with the one before.
func split(text string, size int) []string {
	var windows []string
	for runes := []rune(text); ; runes = runes[size-size/10:] {
		if len(runes) <= size {
			return append(windows, string(runes))
		}
		windows = append(windows, string(runes[:size]))
	}
}

// abridge keeps both ends of a text that is only context.
func abridge(text string, size int) string {
	runes := []rune(text)
	if len(runes) <= size {
		return text
	}
	return string(runes[:size/2]) + " […] " + string(runes[len(runes)-size/2:])
}
