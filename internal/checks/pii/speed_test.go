package pii

import (
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
)

func BenchmarkCheck(b *testing.B) {
	checktest.New(b, Spec(library), "").Benchmark(b, "1", "1 ", "1-", "@", "a@", "a@b.cc ", "a1:", "4111 1111 1111 1111 ", "12 Main St, ", "Aa 1 ", "AB12 ", strings.Repeat("a", 200)+"@")
}
