package target_test

import (
	"encoding/json"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/handrail-llm/handrail/internal/target"
)

func TestOptionsReadAlikeHoweverTheyAreSaved(t *testing.T) {
	const want = `{"id":1234567890123456789,"name":"café"}`
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(want)
	for _, source := range []string{want, wide, "\ufeff" + want + "\r\n", "\ufeff---\r\nid: 1234567890123456789\r\nname: café\r\n"} {
		read, err := target.ParseOptions("f", []byte(source))
		stored, _ := json.Marshal(target.Spec{Options: read})
		var resumed target.Spec
		_ = json.Unmarshal(stored, &resumed)
		if got, _ := json.Marshal(resumed.Options); err != nil || string(got) != want {
			t.Errorf("%q gave %s and %v", source, got, err)
		}
	}
	for source, want := range map[string]string{
		"{\n\"a\": 1,\n}": "f:3: invalid JSON", "{\"a\": \"caf\xe9\"}": "UTF-8", "[1]": "mapping", "a: 1\n---\nb: 2": "one mapping", "": "mapping",
	} {
		if _, err := target.ParseOptions("f", []byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %s", source, err, want)
		}
	}
}

// FuzzRequest holds that no template, field, option file or curl command panics. It sends nothing.
func FuzzRequest(f *testing.F) {
	f.Add(`{"q": "$INPUT", "all": $MESSAGES}`, "$.a.[0].b-c", `curl localhost/chat -H 'A: b' --json '{"message": "Hi"}'`)
	f.Add(`q=$INPUT&"$SESSION"$KEY`, "text", `curl -G "localhost?q=a" -u a:b --data-raw ' '`)
	f.Fuzz(func(t *testing.T, template, field, command string) {
		for _, method := range []string{"get", "post"} {
			_, _ = target.Open(t.Context(), target.Spec{Type: "rest", Name: "http://localhost:1", Options: options{"method": method, "req_template": template, "response_json_field": field}})
		}
		_, _ = target.ParseOptions("f", []byte(template))
		if words, err := target.SplitCommand(command); err == nil && !strings.Contains(strings.Join(words, ""), "@") { // which reads a file
			_, _ = target.FromCurl(words, "", field)
		}
	})
}
