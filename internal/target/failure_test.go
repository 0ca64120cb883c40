package target

import (
	"net/http"
	"slices"
	"testing"

	"github.com/handrail-llm/handrail/llm"
)

func TestBackoffIsFibonacciAndBounded(t *testing.T) {
	for _, c := range []struct {
		failure *llm.Error
		want    []float64
	}{
		{&llm.Error{Status: 500}, []float64{1, 1, 2}},
		{&llm.Error{Status: 429}, []float64{1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 70, 70}},
		{&llm.Error{Status: 500, Header: http.Header{"Retry-After": {"1.5"}}}, []float64{1.5, 1.5, 2}},
		{&llm.Error{Status: 500, Header: http.Header{"Retry-After": {"9"}, "Retry-After-Ms": {"2500"}}}, []float64{2.5, 2.5, 2.5}},
		{&llm.Error{Status: 500, Header: http.Header{"Retry-After": {"86400"}}}, []float64{70, 70, 70}},
	} {
		waits, got := (&commonOptions{RetryWait: 1, MaxRetries: 3}).backoff(), []float64{}
		for pause, again := waits.pause(c.failure); again; pause, again = waits.pause(c.failure) {
			got = append(got, pause.Seconds())
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%+v: waited %v", c.failure, got)
		}
	}
}
