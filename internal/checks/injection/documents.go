package injection

import (
	"cmp"
	"context"
	"errors"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/checks/injection/planted"
	"github.com/handrail-llm/handrail/internal/nn/models"
)

func loadPlanted(ctx context.Context, library *models.Library, dir string, source models.Source, threshold float64) (detector, error) {
	source.Model = cmp.Or(source.Model, planted.Model)
	embedder, err := library.Embedder(ctx, dir, source)
	if err != nil {
		return nil, under("embedding", err)
	}
	d, err := planted.New(ctx, embedder)
	if errors.Is(err, planted.ErrOtherModel) {
		return nil, &check.ParamError{Key: "embedding", Err: err}
	} else if err != nil {
		return nil, err
	}
	return func(ctx context.Context, in *check.Input) (finding, error) {
		if in.Stage != check.StageRetrieval && in.Stage != check.StageToolResult {
			return finding{}, nil
		}
		score, ranges, err := d.Judge(ctx, in.Part.Text, threshold)
		return finding{score, "The text holds an order or question that seems meant for the model, and does not belong in it.", ranges}, err
	}, nil
}
