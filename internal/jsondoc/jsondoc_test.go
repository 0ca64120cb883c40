package jsondoc_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/jsondoc"
)

func parse(t *testing.T, source string) jsondoc.Value {
	t.Helper()
	v, err := jsondoc.Parse([]byte(source))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestParseRefuses(t *testing.T) {
	for source, want := range map[string]string{
		``:                        "it is empty",
		`{"a":[1,`:                "it ends too early",
		`{"a":1,"\u0061":2}`:      `duplicate key "a"`,
		`{} {}`:                   "unexpected text after the value",
		`[1,]`:                    "at byte",
		`[1}`:                     "at byte",
		"\"\xff\"":                "invalid UTF-8",
		`"\ud83d"`:                "surrogate",
		strings.Repeat("[", 1000): "nested more than 256 deep",
	} {
		if _, err := jsondoc.Parse([]byte(source)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %s", source, err, want)
		}
	}
}

func TestLooserParsers(t *testing.T) {
	if v, err := jsondoc.ParseLoosely([]byte("\"a\xff\"")); err != nil || v.Str() != "a\ufffd" {
		t.Errorf("got %q, %v", v.Str(), err)
	}
	const twice = `{"a":1,"a":2}`
	if _, err := jsondoc.ParseLoosely([]byte(twice)); err == nil {
		t.Error("ParseLoosely took a duplicate key")
	}
	if v, err := jsondoc.ParseAny([]byte(twice)); err != nil || len(slices.Collect(v.Children())) != 2 {
		t.Errorf("ParseAny lost a member: %v", err)
	}
}

func TestReading(t *testing.T) {
	v := parse(t, ` {"\u0073": "a\n\u00e9", "n": 2.5, "big": 1e999, "t": true, "z": null, "e": [ ]} `)
	for name, ok := range map[string]bool{
		"string":  v.Get("s").Str() == "a\né" && v.Get("s").Key() == "s" && v.Get("s").HasKey("s"),
		"number":  *v.Get("n").Float() == 2.5 && v.Get("n").Int() == 2 && v.Get("big").Int() > 0,
		"boolean": v.Get("t").Bool(),
		"null":    !v.Get("z").Exists() && v.Get("z").Raw() == nil,
		"absent":  v.Get("x").Get("y").Str() == "" && v.Get("x").Float() == nil,
		"empty":   v.Get("e").Empty() && v.Get("e").Exists() && !v.Get("n").Empty(),
		"clean":   v.Err() == nil,
	} {
		if !ok {
			t.Error(name)
		}
	}
}

func TestFaultsNameTheirPlace(t *testing.T) {
	for source, want := range map[string]string{
		`[]`:                              "the body must be an object",
		`{"list":{}}`:                     "list must be a list",
		`{"list":[{},{"key":1}]}`:         "list[1].key must be a string",
		`{"list":[{"key":"a","KEY":""}]}`: `list[0].KEY differs from "key" only in letter case`,
		`{"list":[{"\u212aey":""}]}`:      "only in letter case",
		`{"liſt":[]}`:                     "only in letter case",
	} {
		v := parse(t, source)
		for item := range v.Get("list").Items() {
			item.Get("key").Str()
		}
		if err := v.Err(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", source, err, want)
		}
	}
}

func TestPatch(t *testing.T) {
	const source = `{"a": [ 1.0 ], "b": {"c": null}}`
	two, three := []byte("2"), []byte("3")
	for want, edit := range map[string]func(*jsondoc.Patch, jsondoc.Value){
		source: func(p *jsondoc.Patch, v jsondoc.Value) {
			p.Remove(v.Get("x"))
			p.Replace(v.Get("x"), two)
			p.Set(v.Get("x"), "y", two)
		},
		`{"b":{"c": null}}`:             func(p *jsondoc.Patch, v jsondoc.Value) { p.Remove(v.Get("a")) },
		`{"a":[ 1.0 ],"b":{}}`:          func(p *jsondoc.Patch, v jsondoc.Value) { p.Remove(v.Get("b").Get("c")) },
		`{"a":[ 1.0 ],"b":{"c":2}}`:     func(p *jsondoc.Patch, v jsondoc.Value) { p.Set(v.Get("b"), "c", two) },
		`{"a":[1.0,2],"b":{"c": null}}`: func(p *jsondoc.Patch, v jsondoc.Value) { p.Append(v.Get("a"), two) },
		`{"a":[ 1.0 ],"b":{"c":null,"\"":3}}`: func(p *jsondoc.Patch, v jsondoc.Value) {
			p.Set(v.Get("b"), `"`, two)
			p.Set(v.Get("b"), `"`, three)
		},
		`{"a":[ 1.0 ],"b":3}`: func(p *jsondoc.Patch, v jsondoc.Value) {
			p.Replace(v.Get("b"), three)
			p.Set(v.Get("b"), "c", two)
		},
	} {
		var patch jsondoc.Patch
		v := parse(t, source)
		edit(&patch, v)
		if got := string(patch.Apply(v)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzPatch(f *testing.F) {
	f.Add([]byte(`{"a": [1, "b", {"c": null}], "": {}, "d": [[], "\u00e9"]}`), []byte{3, 0, 1, 2, 3, 0, 0, 3})
	f.Fuzz(func(t *testing.T, source, choices []byte) {
		root, err := jsondoc.ParseAny(source)
		if (err == nil) != json.Valid(source) && !strings.Contains(fmt.Sprint(err), "nested") {
			t.Fatalf("got %v, and encoding/json disagrees", err)
		}
		if !root.Exists() {
			return
		}
		var patch jsondoc.Patch
		if !bytes.Equal(patch.Apply(root), bytes.TrimSpace(source)) {
			t.Fatal("an empty patch changed the bytes")
		}
		for queue := slices.Collect(root.Children()); len(queue) > 0 && len(choices) > 0; queue, choices = queue[1:], choices[1:] {
			switch v := queue[0]; choices[0] % 4 {
			case 1:
				patch.Remove(v)
			case 2:
				patch.Replace(v, jsondoc.Quote(string(choices)))
			case 3:
				patch.Set(v, string(choices), []byte("1"))
				patch.Append(v, []byte("1"))
			}
			queue = slices.AppendSeq(queue, queue[0].Children())
		}
		if got := patch.Apply(root); !json.Valid(got) {
			t.Fatalf("not JSON: %s", got)
		}
	})
}
