package nn_test

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/handrail-llm/handrail/internal/nn"
)

// A fixture is what transformers computed; see testdata/make_fixtures.py.
type fixture struct {
	Model string
	Cases []struct {
		IDs, Types []int32
		Outputs    map[string]struct {
			Size, Step int
			Values     []float64
		}
	}
}

func readFixtures(t *testing.T, name string) (fixtures []fixture) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err == nil {
		err = json.Unmarshal(data, &fixtures)
	}
	if err != nil || len(fixtures) == 0 {
		t.Fatalf("no fixtures in %s: %v", name, err)
	}
	return fixtures
}

func tiny(name string) string { return filepath.Join("testdata", "tiny", name) }

func load(t *testing.T, dir string, precision nn.Precision) *nn.Network {
	t.Helper()
	n, err := nn.Load(dir, nn.Options{Precision: precision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { n.Close() })
	return n
}

var methods = map[string]func(n *nn.Network, ids, types []int32) ([]float32, error){
	"Embed":          (*nn.Network).Embed,
	"SequenceLogits": (*nn.Network).SequenceLogits,
	"LogProbs":       func(n *nn.Network, ids, _ []int32) ([]float32, error) { return n.LogProbs(ids) },
	"Hidden": func(n *nn.Network, ids, types []int32) ([]float32, error) {
		rows, err := n.Hidden(ids, types)
		return slices.Concat(rows...), err
	},
	"TokenLogits": func(n *nn.Network, ids, types []int32) ([]float32, error) {
		rows, err := n.TokenLogits(ids, types)
		return slices.Concat(rows...), err
	},
}

// A deviation sums up how far one method's results are from a fixture's.
type deviation struct{ largest, errorSquares, valueSquares float64 }

func (d deviation) relative() float64 { return math.Sqrt(d.errorSquares / d.valueSquares) }

func compare(t *testing.T, n *nn.Network, f fixture) map[string]deviation {
	t.Helper()
	deviations := map[string]deviation{}
	for _, c := range f.Cases {
		for method, want := range c.Outputs {
			got, err := methods[method](n, c.IDs, c.Types)
			if err != nil || len(got) != want.Size {
				t.Errorf("%s of %d tokens gave %d numbers, want %d; error %v", method, len(c.IDs), len(got), want.Size, err)
				continue
			}
			d := deviations[method]
			for i, v := range want.Values {
				miss := math.Abs(float64(got[i*want.Step]) - v)
				d = deviation{max(d.largest, miss), d.errorSquares + miss*miss, d.valueSquares + v*v}
			}
			deviations[method] = d
		}
	}
	return deviations
}

// checkAgreement bounds each float32 number's error, and int8's error relative to the outputs' size.
func checkAgreement(t *testing.T, dir string, f fixture, floatError, intError float64) {
	for method, d := range compare(t, load(t, dir, nn.Float32), f) {
		t.Logf("float32 %s: largest error %.1e", method, d.largest)
		if !(d.largest <= floatError) {
			t.Errorf("float32 %s is off by %g, over %g", method, d.largest, floatError)
		}
	}
	for method, d := range compare(t, load(t, dir, nn.Int8), f) {
		t.Logf("int8 %s: largest error %.3f, relative %.4f", method, d.largest, d.relative())
		if !(d.relative() <= intError) {
			t.Errorf("int8 %s has a relative error of %g, over %g", method, d.relative(), intError)
		}
	}
}

func TestTinyCheckpointsAgreeWithTransformers(t *testing.T) {
	for _, f := range readFixtures(t, "tiny.json") {
		t.Run(f.Model, func(t *testing.T) { checkAgreement(t, tiny(f.Model), f, 5e-5, 0.05) })
	}
}

func TestConcurrentCallsDoNotDisturbEachOther(t *testing.T) {
	var group sync.WaitGroup
	for _, f := range readFixtures(t, "tiny.json") {
		n := load(t, tiny(f.Model), nn.Fastest)
		alone := compare(t, n, f)
		for range 4 {
			group.Go(func() {
				for method, d := range compare(t, n, f) {
					if d != alone[method] {
						t.Errorf("%s of %s deviates by %v in company, and %v alone", method, f.Model, d, alone[method])
					}
				}
			})
		}
	}
	group.Wait()
}
