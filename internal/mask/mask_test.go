package mask_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/mask"
	"github.com/handrail-llm/handrail/internal/text"
)

func restore(v *mask.Vault, s string) string {
	return text.Apply(s, (&mask.Restorer{Vault: v, Own: true}).Edits(s, true))
}

func TestAPlaceholderDependsOnTheKeyAndTheValue(t *testing.T) {
	placeholder := func(key, value string) string {
		v := mask.NewVault([]byte(key))
		return v.Mask("order no.", value, true)
	}
	// The first digits of HMAC-SHA256("key", "The quick brown fox jumps over the lazy dog").
	if got := placeholder("key", "The quick brown fox jumps over the lazy dog"); got != "<ORDER_NO_f7bc>" {
		t.Errorf("got %s", got)
	}
	if placeholder("one", "value") == placeholder("two", "value") {
		t.Error("the key made no difference")
	}
}

func TestValuesWhoseHashesCollideAreKeptApart(t *testing.T) {
	v := mask.NewVault([]byte("key"))
	var masked, want []string
	for i := range 3000 { // among 65,536 short names, dozens of these collide
		want = append(want, fmt.Sprintf("user%d@example.com", i))
		masked = append(masked, v.Mask("EMAIL", want[i], true))
	}
	all := strings.Join(masked, " ")
	if len(all) == 3000*len("<EMAIL_0000> ")-1 {
		t.Fatal("no name was lengthened, so this test shows nothing")
	}
	if restore(&v, all) != strings.Join(want, " ") {
		t.Error("a value came back as another")
	}
}

func TestKnownValuesAreFoundOnlyAsWholeWords(t *testing.T) {
	v := mask.NewVault(nil)
	for _, value := range []string{"10.0.0.1", "Ann", "Ann Lee"} {
		v.Mask("", value, true)
	}
	const s = "Ann Lee, Annie, JoAnn and 日本Ann at 10.0.0.15 or 10.0.0.1."
	var found []string
	for _, span := range v.Find(s) {
		found = append(found, s[span.Start:span.End])
	}
	if got := strings.Join(found, "|"); got != "Ann Lee|Ann|10.0.0.1" {
		t.Errorf("found %s", got)
	}
}

func TestRestoringInPiecesEqualsRestoringWhole(t *testing.T) {
	v := mask.NewVault([]byte("key"))
	hidden := v.Mask("EMAIL", "ann@example.com", true)
	if got := restore(&v, "_"+hidden+"_ "+strings.Trim(hidden, "<>")+", x"+strings.Trim(hidden, "<>")); got != "_ann@example.com_ ann@example.com, x"+strings.Trim(hidden, "<>") {
		t.Fatalf("got %s", got)
	}
	atoms := []string{hidden, hidden[1:], hidden[:len(hidden)-1], " ", " ", "<", ">", "x", "X", "_", "\n", "http://", "](", `src="`, `"`, "a.com/", "é", strings.Repeat("A", 60)}
	random := rand.New(rand.NewPCG(3, 4))
	for range 5000 {
		var whole, pieces string
		for range random.IntN(10) {
			whole += atoms[random.IntN(len(atoms))]
		}
		r, tail := &mask.Restorer{Vault: &v, Own: true}, ""
		for rest := whole; rest != ""; {
			n := min(1+random.IntN(6), len(rest))
			tail, rest = tail+rest[:n], rest[n:]
			settled := r.Settled(tail)
			pieces, tail = pieces+text.Apply(tail[:settled], r.Edits(tail[:settled], false)), tail[settled:]
		}
		if pieces += text.Apply(tail, r.Edits(tail, true)); pieces != restore(&v, whole) {
			t.Fatalf("%q\nin pieces: %q\nwhole:     %q", whole, pieces, restore(&v, whole))
		}
	}
}
