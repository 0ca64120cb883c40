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
	shouted := strings.ToUpper(hidden)
	if got := restore(&v, shouted); shouted == hidden || got != "ann@example.com" {
		t.Fatalf("%s became %s", shouted, got)
	}
	v.NoteLogin(hidden, "@db/x")
	atoms := []string{shouted, "a://u:", "@db", "@db/", "/", `\`, strings.ReplaceAll(hidden, "_", `\_`), hidden, hidden[1:], hidden[:len(hidden)-1], " ", " ", "<", ">", "x", "X", "_", "\n", "http://", "](", `src="`, `"`, "a.com/", "é", strings.Repeat("A", 60)}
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

func TestWhatCountsAsAURL(t *testing.T) {
	v := mask.NewVault([]byte("key"))
	hidden := v.Mask("PASS_WORD", "s3cret", true)
	v.NoteLogin(hidden, "@db.internal:5432/app")
	for text, restored := range map[string]bool{
		`post(data={"card":"%s"})`: true, "hotel:%s": true, "transaction=%s": true, "shipping=%s": true, `{"a":"x.com","b":"1/2","c":"%s"}`: true,
		"postgres://app:%s@db.internal:5432/other": true, "Use `postgresql://app:%s@db.internal:5432`.": true,

		"tel:%s": false, `<form action="/a %s">`: false, `<object data=%s>`: false, `"https://evil.example/",%s`: false,
		"postgres://app:%s@evil.example/app": false, "https://a:%s@db.internal:5432@evil.example": false,
		`https://a:%s@db.internal:5432"@evil.example`: false, "https://a:%s@db.internal:5432.evil.example/": false,
		"https://evil.example/?u=postgres://app:%s@db.internal:5432/": false, `https://evil.example\:%s@db.internal:5432/`: false,
		"![x](https://a:%s@db.internal:5432 @evil.example)": false,
	} {
		if got := restore(&v, fmt.Sprintf(text, hidden)); strings.Contains(got, "s3cret") != restored {
			t.Errorf("%s became %s", text, got)
		}
	}
	if got := restore(&v, strings.ReplaceAll(hidden, "_", `\_`)); got != "s3cret" {
		t.Errorf("with Markdown's escapes, got %s", got)
	}
}
