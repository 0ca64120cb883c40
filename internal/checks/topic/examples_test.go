package topic

import (
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/check"
)

func TestTopicSpeltInTwoWaysIsRefused(t *testing.T) {
	for _, other := range []string{"Café", "café.", "cafe\u0301", "ｃａｆé"} {
		_, err := readExamples(check.Env{}, []byte(`{"café": ["One espresso"], "`+other+`": ["A flat white"]}`))
		if err == nil || !strings.Contains(err.Error(), "spell it one way") {
			t.Errorf("%q: got %v", other, err)
		}
	}
}
