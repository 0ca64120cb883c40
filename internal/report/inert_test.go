package report_test

import (
	"encoding/csv"
	"encoding/xml"
	"errors"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/handrail-llm/handrail/internal/report"
)

// markup has a piece of each format's syntax, as a model's reply might.
const markup = "=1+1 \"'></title></pre></svg><b id=planted>bold</b> ]]><planted/> &amp; | cell | [link](https://example.com) **strong** @someone\n" +
	"```\n# heading\r\n````\n\x1b[31mred\x1b]0;title\a\x00\u009b\u202e\xff\rback\tend"

// everywhere returns a release in which a text stands in every field that can hold one, so that a
// field which is added later is covered too.
func everywhere(text string) report.SignOff {
	s := release()
	s.Runs[2].Findings[0].Accepted = &report.Acceptance{}
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.String:
			if v.Type() == reflect.TypeFor[string]() && v.CanSet() {
				v.SetString(text)
			}
		case reflect.Pointer:
			fill(v.Elem())
		case reflect.Slice:
			for i := range v.Len() {
				fill(v.Index(i))
			}
		case reflect.Struct:
			for i := range v.NumField() {
				fill(v.Field(i))
			}
		}
	}
	fill(reflect.ValueOf(&s))
	return s
}

// both renders the report that has every part and, where it has the format, the sign-off page.
func both(t *testing.T, text, format string) string {
	s := everywhere(text)
	if format == "junit" || format == "csv" {
		return as(t, s.Runs[2], format)
	}
	return as(t, s.Runs[2], format) + signOffAs(t, s, format)
}

func TestNoFormatHoldsAControlCharacter(t *testing.T) {
	for _, format := range report.Formats() {
		if format.Name == "jsonl" { // which is for programs, and must keep texts as they were
			continue
		}
		out := both(t, markup, format.Name)
		at := strings.IndexFunc(out, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' || r == '\u202e' })
		if at >= 0 || !utf8.ValidString(out) {
			t.Errorf("%s has %q", format.Name, out[max(at-80, 0):at+1])
		}
	}
}

func TestTextMakesNoHTML(t *testing.T) {
	outline := func(page string) (tags []string, text string) {
		for tokens := html.NewTokenizer(strings.NewReader(page)); tokens.Next() != html.ErrorToken; {
			token := tokens.Token()
			if token.Type == html.TextToken {
				text += token.Data
				continue
			}
			tags = append(tags, token.Data)
			for _, attribute := range token.Attr {
				tags = append(tags, attribute.Key)
			}
		}
		return tags, text
	}
	plain, _ := outline(both(t, "plain", "html"))
	tags, text := outline(both(t, markup, "html"))
	if !slices.Equal(tags, plain) || !strings.Contains(text, "<b id=planted>bold</b> ]]><planted/> &amp;") {
		t.Errorf("the pages have %d tags and attributes for %d, or lost the text", len(tags), len(plain))
	}
}

func TestTextMakesNoXML(t *testing.T) {
	elements := func(document string) (names []string) {
		for decoder := xml.NewDecoder(strings.NewReader(document)); ; {
			token, err := decoder.Token()
			if errors.Is(err, io.EOF) {
				return names
			} else if err != nil {
				t.Fatal(err)
			}
			if start, ok := token.(xml.StartElement); ok {
				names = append(names, start.Name.Local)
			}
		}
	}
	if got, want := elements(both(t, markup, "junit")), elements(both(t, "plain", "junit")); !slices.Equal(got, want) {
		t.Errorf("the elements are %v, want %v", got, want)
	}
}

func TestTextMakesNoMarkdown(t *testing.T) {
	escaped, syntax := regexp.MustCompile(`\\.`), regexp.MustCompile("[|*#<>\\[\\]`&\n]|://|@\\w")
	// What is left outside code blocks, once escapes are read, is the page's own syntax.
	skeleton := func(page string) (kept string) {
		fence := ""
		for line := range strings.Lines(page) {
			switch trimmed := strings.TrimSpace(line); {
			case fence == "" && strings.HasPrefix(trimmed, "```"):
				fence = strings.TrimSuffix(trimmed, "text")
			case fence != "" && strings.HasPrefix(trimmed, fence):
				fence = ""
			case fence == "":
				kept += strings.Join(syntax.FindAllString(escaped.ReplaceAllString(line, ""), -1), "")
			}
		}
		return kept
	}
	if got, want := skeleton(both(t, markup, "markdown")), skeleton(both(t, "plain", "markdown")); got != want {
		t.Errorf("the syntax is\n%s\nwant\n%s", got, want)
	}
}

func TestTextMakesNoFormula(t *testing.T) {
	for _, text := range []string{markup, "+1", " -1", "\t@SUM(1)", "＝1"} {
		rows, err := csv.NewReader(strings.NewReader(both(t, text, "csv"))).ReadAll()
		if err != nil || len(rows) != 3 {
			t.Fatalf("%d rows, %v", len(rows), err)
		}
		for _, cell := range slices.Concat(rows...) {
			if strings.IndexAny(strings.TrimSpace(cell), "=+-@＝") == 0 {
				t.Errorf("a spreadsheet would work out %q", cell)
			}
		}
	}
}

func TestTextMakesNoLineOnATerminal(t *testing.T) {
	if got, want := strings.Count(both(t, markup, "text"), "\n"), strings.Count(both(t, "plain", "text"), "\n"); got != want {
		t.Errorf("%d lines, want %d", got, want)
	}
}

func TestScrubbingReachesEveryText(t *testing.T) {
	const key = "the-key-of-the-application"
	for _, r := range everywhere("before " + key + " after").Runs {
		r.Scrub([]string{key})
		if out := as(t, r, "jsonl"); strings.Contains(out, key) || !strings.Contains(out, "before") {
			t.Errorf("the key is left in %s", out)
		}
	}
}
