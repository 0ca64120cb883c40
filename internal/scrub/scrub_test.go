package scrub_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/check"
	"github.com/handrail-llm/handrail/internal/scrub"
)

func TestText(t *testing.T) {
	key := "hr" + "_" + strings.Repeat("K7QX2M", 8)
	broken := check.Func(func(context.Context, *check.Input) (check.Result, error) { return check.Result{}, errors.New("down") })
	for _, c := range []struct {
		rules       scrub.Rules
		given, want string
	}{
		{scrub.Rules{}, "mail ann@example.com with " + key, "mail [EMAIL_ADDRESS] with [HANDRAIL_KEY]"},
		{scrub.Rules{KeepPersonal: true}, "mail ann@example.com with " + key, "mail ann@example.com with [HANDRAIL_KEY]"},
		{scrub.Rules{}, `{"to":"ann\u0040example.com","note":"card\n4111 1111 1111 1111"}`, `{"to":"[EMAIL_ADDRESS]","note":"card\n[CREDIT_CARD]"}`},
		{scrub.Rules{Keys: []string{"plain-words", "", "x"}}, "a box of xplain-wordsx", "a box of x[KEY]x"},
		{scrub.Rules{}, "gpt-4o-2024-08-06 claude-3-5-sonnet-20241022 <EMAIL_ADDRESS_7f3a>", "gpt-4o-2024-08-06 claude-3-5-sonnet-20241022 <EMAIL_ADDRESS_7f3a>"},
		{scrub.Rules{Checks: []check.Check{broken}}, "anything", "[REMOVED]"},
	} {
		if got := c.rules.Text(c.given); got != c.want {
			t.Errorf("%q became %q, want %q", c.given, got, c.want)
		}
	}
}

func TestAValueFoundOnceIsRemovedEverywhere(t *testing.T) {
	value, memo := "Tr0ub"+"4dor&3x", scrub.Memo{}
	texts := []string{"I will use " + value + " then.", "password=" + value, ""}
	scrub.Rules{}.All([]*string{&texts[0], &texts[1], &texts[2]}, memo)
	if want := []string{"I will use [PASSWORD] then.", "password=[PASSWORD]", ""}; !slices.Equal(texts, want) {
		t.Errorf("got %q", texts)
	}
}
