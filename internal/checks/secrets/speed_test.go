package secrets

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/checks/checktest"
)

func BenchmarkCheck(b *testing.B) {
	checktest.New(b, Spec(), "").Benchmark(b, "sk-", "pypi-", "pwd=", "key ", "token: ", "eyJ.", "://", "bearer ", "pwd='a1b2c3d4' ", "-----BEGIN PRIVATE"+" KEY-----a:")
}
