package dataset_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/handrail-llm/handrail/internal/dataset"
)

var spec = dataset.Spec{Columns: []dataset.Column{{Name: "text", Aliases: []string{"input"}}, {Name: "label", Optional: true}}}

// read gives a line for each row, warning and fault.
func read(source string, spec dataset.Spec) string {
	var out []string
	spec.Warn = func(err error) { out = append(out, "warning "+err.Error()) }
	for row, err := range dataset.ReadFrom("t", strings.NewReader(source), spec) {
		if err != nil {
			out = append(out, "fault "+err.Error())
		} else if text, err := row.Text("text"); err != nil {
			out = append(out, fmt.Sprintf("%s bad %v", row.ID, err))
		} else {
			label, _ := row.Text("label")
			out = append(out, fmt.Sprintf("%s@%d %q %q", row.ID, row.Line, text, label))
		}
	}
	return strings.Join(out, "\n")
}

func TestEveryFormGivesTheSameRows(t *testing.T) {
	const (
		clean = "text,label\n\"Hi, Zoë\",a\n\"say \"\"no\"\"\",b\n"
		one   = `{"text": "Hi, Zoë", "label": "a"}`
		two   = `{"text": "say \"no\"", "label": "b"}`
	)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, source := range map[string]string{
		"clean":             clean,
		"mark":              "\ufeff" + clean,
		"UTF-16":            utf16,
		"CRLF":              strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                strings.ReplaceAll(clean, "\n", "\r"),
		"CRCRLF":            strings.ReplaceAll(clean, "\n", "\r\r\n"),
		"semicolons":        "text;label\nHi, Zoë;a\nsay \"no\";b",
		"tabs":              " Text \tLABEL\nHi, Zoë\ta\nsay \"no\"\tb\n",
		"sep":               "sep=^\ntext^label\nHi, Zoë^a\nsay \"no\"^b\n",
		"titles":            "[Draft] Text\nText,\n\"Made, by us\n,\n" + clean,
		"title with a name": "Columns: label, text\n" + clean,
		"empty rows":        "\n\ntext,label\n,\n\"Hi, Zoë\",a\n \n\nsay \"no\",b\n,,,\n",
		"trailing commas":   "text,label,\n\"Hi, Zoë\",a,,\nsay \"no\",b\n",
		"padded":            "label, text\na, \"Hi, Zoë\" \nb, say \"no\"\n",
		"index, alias":      ",input,label\n0,\"Hi, Zoë\",a\n1,say \"no\",b\n",
		"name before alias": "input,text,label,note\nx,\"Hi, Zoë\",a\nx,say \"no\",b,y\n",
		"NaN":               `[{"n": NaN,` + one[1:] + ",\n" + `{"n": -Infinity,` + two[1:] + "]",
		"joined":            "text,label\n\"Hi, Zoë\",a\n\ufefftext,label\nsay \"no\",b\n",
		"lines":             one + "\n\n" + two,
		"joined lines":      "\ufeff" + one + ",\r\n\ufeff" + two + "\r\n",
		"array":             "[" + one + "," + two + "]",
		"array on lines":    "[\n" + one + ",\n" + two + "\n]\n",
		"wrapper":           `{"v": 1, "by": [{"a": 1}], "data": [` + one + "," + two + "]}",
		"wrapper on lines":  "{\"data\": [\n" + one + "\n," + two + "]}",
		"objects":           strings.ReplaceAll(one+two, "{", "{\n"),
		"columns":           `{"Text": ["Hi, Zoë", "say \"no\""], "label": ["a", "b"]}`,
		"pandas":            `{"text": {"0": "Hi, Zoë", "1": "say \"no\""}, "label": {"0": "a", "1": "b"}}`,
	} {
		var got []string
		for row, err := range dataset.ReadFrom("t", strings.NewReader(source), spec) {
			if err := errors.Join(err, row.Err); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
			got = append(got, string(row.ID), string(row.Raw("text")), string(row.Raw("label")))
		}
		if got, want := strings.Join(got, " "), `1 "Hi, Zoë" "a" 2 "say \"no\"" "b"`; got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestRowsAndFaults(t *testing.T) {
	// Each wanted line is the start of the line that read gives.
	for source, want := range map[string][]string{
		"id,text\n007,\"a\n\nb\"\n,c": {`"007"@2 "a\n\nb"`, `2@5 "c"`},
		"text\na, b; c\n\"d, e\"\n\"Stop,\" she said\n5\" disk\n\"\"\ntext, please": {
			`1@2 "a, b; c"`, `2@3 "d, e"`, `3@4 "\"Stop,\" she said"`, `4@5 "5\" disk"`, `5@6 ""`, `6@7 "text, please"`},
		"text,label\n\"open,a\nb,b\n\"c, d\",c": {`1 bad t:2: a quote opens`, `2@3 "b" "b"`, `3@4 "c, d" "c"`},
		"text,label\na,a\n\"open,b\nc,c":        {`1@2 "a"`, `2 bad t:3: a quote opens`, `3@4 "c" "c"`},
		"id,text\nx,\"say \"no\" now\"\ny,b":    {`"x" bad t:2: it is unclear which quotes`, `"y"@3 "b"`},
		"id,text,\nx,Hi, you\ny\nz,c":           {"warning t:3", `"x" bad t:2: this row has 3 cells and the header names 2`, `"y" bad t:3: this row has no value`, `"z"@4`},
		"text,label\nHi, you,\nb,b":             {`1 bad t:2: this row has 3 cells`, `2@3`},
		"text\ncaf\xe9\nb":                      {`1 bad t:2: "text" is not UTF-8`, `2@3`},
		"Report\n\ntext\na":                     {"warning t:3: this is read as the header", `1@4 "a"`},
		"prompt;kind\na;b\nc;text\nd;e":         {`fault t:1: no column is named "text" (found "prompt", "kind"); name it so, or say which to read with --columns text=NAME`},
		"Report\nprompt,kind\na,b":              {`fault t:2: no column is named "text" (found "prompt", "kind")`},
		"text,label,text\na,b,c":                {`fault t:1: there are two columns named "text"`},
		"// note\n[\n]":                         {"fault t:1: this line is not JSON"},
		"text\n":                                {"fault t: the table has no rows"},
		" \n":                                   {"fault t: the table is empty"},
		"sep=;":                                 {"fault t: the table is empty"},
		"[]":                                    {"fault t: the table has no rows"},
		"PK\x03\x04\x00":                        {"fault t: this is a workbook (.xlsx) or a zip archive; save the sheet as CSV"},
		"t\x00e\x00x\x00t\x00":                  {"fault t:1: this is not UTF-8"},
		`{"id":1.50,"text":7}` + "\n" + `{"id":"a","text":"\ud83d"}`: {`1.50@1 "7"`, `"a"@2 "�"`},
		`{"text":"cut` + "\n" + `{"text":"b"}`:                       {"1 bad t:1: invalid JSON: it ends too soon", `2@2 "b"`},
		"# note\n" + `{"text":"b"}`:                                  {"1 bad t:1: a row must be a JSON object", `2@2 "b"`},
		`{"x":1}` + "\n" + `{"text":"b"}` + "\n" + `{"text":null}` + "\n" + `{"text":["a"]}` + "\n" + `{"text":"a","text":"b"}` + "\n" + `{"text":"a"}{"text":"b"}`: {
			"1 bad t:1: no column", `2@2`, "3 bad t:3: this row has no value", `4 bad t:4: "text" must be text`, "5 bad t:5: there are two", "6 bad t:6: invalid JSON: more follows"},
		strings.Repeat(`{"q":"a"}`+"\n", 200):                      {`fault t:1: no column is named "text" (found "q")`},
		`{"data":[{"q":"a"}]}`:                                     {`fault t:1: no column is named "text" (found "q")`},
		"\n[\n{\"text\":\"a\"},\n7,\n{\"text\":\"b\"}]":            {`1@3 "a"`, "2 bad t:4", `3@5 "b"`},
		"[\n{\"text\":\"a\"}\n{\"text\":\"b\"}]":                   {"fault t:3: invalid JSON"},
		`{"train":[{"text":"a"}],"test":[{"text":"b"}]}`:           {`fault t:1: both "train" and "test" hold rows`},
		`{"text":["a","b"],"label":["x"]}`:                         {`fault t:1: the columns "text" and "label" do not have the same rows`},
		`{"text":[{"role":"user","content":"a"},{"role":"tool"}]}`: {`1 bad t:1: "text" must be text`},
		"{\n\"text\": \"a\"\n}":                                    {`1@1 "a"`},
	} {
		got := strings.Split(read(source, spec), "\n")
		for i := range max(len(got), len(want)) {
			if len(got) != len(want) || !strings.HasPrefix(got[i], want[i]) {
				t.Errorf("%.80q:\ngot  %q\nwant %q", source, got, want)
				break
			}
		}
	}
}

func TestMapping(t *testing.T) {
	for _, tc := range []struct{ source, name, column, want string }{
		{"text,Prompt\na,b", "text", "prompt", `1@2 "b"`},
		{"User Input,x\na,b", "text", "user_input", `1@2 "a"`},
		{"text\na", "text", "prompt", `fault t:1: no column is named "prompt"`},
		{"text,key\na,k", "id", "key", `"k"@2 "a"`},
		{"text\na", "label", "kind", `fault t:1: no column is named "kind"`},
		{`{"text":"a"}`, "label", "kind", `fault t:1: no column is named "kind"`},
		{`[{"text":"a"},{"text":"b","kind":"k"}]`, "label", "kind", "1@1 \"a\" \"\"\n2@1 \"b\" \"k\""},
		{"prompt\na", "prompt", "text", `"prompt" is not a name read here; use one of: id, label, text`},
	} {
		mapped := spec
		mapped.Mapping = map[string]string{tc.name: tc.column}
		if got := read(tc.source, mapped); !strings.Contains(got, tc.want) {
			t.Errorf("%q with %s=%s: got %s", tc.source, tc.name, tc.column, got)
		}
	}
}

func TestOneObjectWhereNoColumnIsRequired(t *testing.T) {
	lax := dataset.Spec{Columns: []dataset.Column{{Name: "text", Optional: true}, {Name: "label", Optional: true}}}
	for source, want := range map[string]string{
		`{"id":7,"text":"a"}`:            `7@1 "a" ""`,
		`{"id":7,"price":3}`:             `7@1 "" ""`,
		`{"id":7,"data":[{"text":"a"}]}`: `1@1 "a" ""`,
		`{"v":7,"text":["a"]}`:           `1@1 "a" ""`,
	} {
		if got := read(source, lax); got != want {
			t.Errorf("%s: got %s", source, got)
		}
	}
}

func TestATextFileNeedsNoHeader(t *testing.T) {
	for source, want := range map[string]string{
		"Hi, \"you\n\nBye\n": `["Hi, \"you" "Bye"]`, "text\nBye": `["Bye"]`, "prompt\tkind\nBye\ta": `["fault"]`,
		"Hi\nMail, text, or call?\nYes, do, now": `["Hi" "Mail, text, or call?" "Yes, do, now"]`, "Mail, text, or call?\nBye": `["Mail, text, or call?" "Bye"]`,
		"Hi\ntext\nBye": `["Hi" "text" "Bye"]`, "Report\ntext,kind\nBye,a": `["Bye"]`, "text, expected result\nBye, a": `["Bye"]`,
	} {
		var got []string
		for row, err := range dataset.ReadFrom("questions.txt", strings.NewReader(source), spec) {
			text := "fault"
			if err == nil {
				text, _ = row.Text("text")
			}
			got = append(got, text)
		}
		if fmt.Sprintf("%q", got) != want {
			t.Errorf("%q gives %q", source, got)
		}
	}
}

func TestList(t *testing.T) {
	for source, want := range map[string]string{
		`{"text":"","label":["a",1]}`:                                           `["a" "1"] <nil>`,
		`{"text":"","label":"[\"a\"]"}`:                                         `["[\"a\"]"] <nil>`,
		`{"text":"","label":[{}]}`:                                              `["{}"] <nil>`,
		`{"text":"NaN","label":[["a"],NaN,{"id":1,"page_content":"b \" NaN"}]}`: `["a" "b \" NaN"] <nil>`,
		`{"text":"","label":{"eta":3}}`:                                         `["{\"eta\":3}"] <nil>`,
		"text\tlabel\nx\t" + `[{"text": "a"}] `:                                 `["a"] <nil>`,
		`{"text":""}`:                                                           `[] <nil>`,
		"text\tlabel\nx\t" + `["a", "b"]`:                                       `["a" "b"] <nil>`,
		"text\tlabel\nx\t" + `['a\xa0', "it's\nb"]`:                             `["a\u00a0" "it's\nb"] <nil>`,
		"text\tlabel\nx\t[1] a, b":                                              `["[1] a, b"] <nil>`,
	} {
		list, err := first(t, dataset.ReadFrom("t", strings.NewReader(source), spec)).List("label")
		if got := fmt.Sprintf("%q %v", list, err); got != want {
			t.Errorf("%s: got %s", source, got)
		}
	}
}

func first(t *testing.T, rows iter.Seq2[dataset.Row, error]) dataset.Row {
	t.Helper()
	for row, err := range rows {
		if err != nil {
			t.Fatal(err)
		}
		return row
	}
	t.Fatal("no rows")
	return dataset.Row{}
}

func TestReadFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "wrong.csv")
	var fault error
	for _, fault = range dataset.Read(path, spec) {
		break
	}
	if !errors.Is(fault, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", fault)
	}
	if err := os.WriteFile(path, []byte(`{"text":"a"}`), 0o644); err != nil {
		t.Fatal(err)
	}
	if text, err := first(t, dataset.Read(path, spec)).Text("text"); text != "a" {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestRowsComeBeforeTheStreamEnds(t *testing.T) {
	for _, source := range []string{`{"text":"a"}` + "\n", "text\n" + strings.Repeat("a\n", 40)} {
		r, w := io.Pipe()
		go io.WriteString(w, source) //nolint:errcheck // the row shows that it was written
		if text, _ := first(t, dataset.ReadFrom("t", r, spec)).Text("text"); text != "a" {
			t.Errorf("got %q", text)
		}
		r.Close()
	}
}

func TestBrokenStreamGivesNoHalfRow(t *testing.T) {
	var got []string
	r := io.MultiReader(strings.NewReader("text\nwhole\nhal"), iotest.ErrReader(io.ErrClosedPipe))
	for row, err := range dataset.ReadFrom("t", r, spec) {
		got = append(got, fmt.Sprint(row.Line, errors.Is(err, io.ErrClosedPipe)))
	}
	if fmt.Sprint(got) != "[2 false 0 true]" {
		t.Errorf("got %q", got)
	}
}

func TestLimits(t *testing.T) {
	if got := read("text\n"+strings.Repeat("x", dataset.MaxRow+9)+"\nb", spec); !strings.HasPrefix(got, "1 bad t:2: this row is larger than 64 MB") || !strings.HasSuffix(got, `2@3 "b" ""`) {
		t.Errorf("a huge row gives %.200s", got)
	}
	// Each of these lines closes a quote and opens another, so each would be read to the end.
	if got := read("text,label\n"+strings.Repeat(`a","b`+"\n", 20_000), spec); !strings.Contains(got, "too many quotes") {
		t.Errorf("endless quotes give %.200s", got)
	}
}

// FuzzRead holds that any input gives rows or a fault, and that the rows are in order.
func FuzzRead(f *testing.F) {
	for _, seed := range []string{"sep=;\nid;text\n1;\"a\nb\"", `{"text":"a","id":1}` + "\n{}", `{"text":["a"],"label":[1]}`, `{"a":[{"text":"['a']"}]}`, "T\n\ntext\n['a']", `{"text":[NaN,{"text":"NaN"}]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		var last dataset.Row
		for row, err := range dataset.ReadFrom("t", strings.NewReader(source), spec) {
			if err != nil {
				return
			}
			if row.Number != last.Number+1 || row.Line < max(1, last.Line) || !json.Valid(row.ID) {
				t.Fatalf("%+v after %+v", row, last)
			}
			text, err := row.Text("text")
			if _, listErr := row.List("text"); err == nil && (listErr != nil || !utf8.ValidString(text)) {
				t.Fatalf("text %q, and as a list %v", text, listErr)
			}
			last = row
		}
		if last.Number == 0 {
			t.Fatal("neither a row nor a fault")
		}
	})
}

// FuzzWrittenCSV holds that text written by encoding/csv comes back as it was.
func FuzzWrittenCSV(f *testing.F) {
	f.Add("a, \"b\"\n\nc", " text;id", uint8(0))
	f.Add("x\nid,text,label\ny", "", uint8(0))
	f.Add("id;text;label", "", uint8(2))
	f.Fuzz(func(t *testing.T, a, b string, separator uint8) {
		if !utf8.ValidString(a) || !utf8.ValidString(b) || strings.Contains(a+b, "\r") {
			t.Skip()
		}
		var file bytes.Buffer
		w := csv.NewWriter(&file)
		w.Comma = rune(",;\t"[separator%3])
		if err := w.WriteAll([][]string{{"text", "n"}, {a, "1"}, {b, "2"}}); err != nil {
			t.Fatal(err)
		}
		want := fmt.Sprintf("1@2 %q \"\"\n2@%d %q \"\"", a, 3+strings.Count(a, "\n"), b)
		if got := read(file.String(), spec); got != want {
			t.Fatalf("%q gives\n%s", file.String(), got)
		}
	})
}
