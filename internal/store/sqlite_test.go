//go:build !integration

package store_test

import (
	"testing"

	"github.com/handrail-llm/handrail/internal/store/storetest"
)

var databases = map[string]func(testing.TB) string{"sqlite": storetest.SQLite}
