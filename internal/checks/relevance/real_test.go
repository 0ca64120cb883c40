//go:build integration

package relevance

import "testing"

func TestRealModelsAtTheirDefaults(t *testing.T) {
	for method := range methods {
		expect(t, `{"method": "`+method+`"}`, "How do I reset my password?", map[string]bool{
			"Choose 'forgot password' on the sign-in page, and we will send you a link.": false,
			"Zebras graze on the plains of East Africa.":                                 true,
		})
	}
}
