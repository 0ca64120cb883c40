package pattern

import (
	"fmt"
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
)

func BenchmarkCheck(b *testing.B) {
	words := `"zebra"`
	for i := range 5000 {
		words += fmt.Sprintf(`, "%c%c%c%d"`, 'a'+i%26, 'a'+i/26%26, 'a'+i/676, i)
	}
	checktest.New(b, Spec(), `{"words": [`+words+`], "regex": ["\\bACME-\\d+"]}`).Benchmark(b, "zebra ", "acme-1 ", "a\u200b", "aа", "\u0301")
}
