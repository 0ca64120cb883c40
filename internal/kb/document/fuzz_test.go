package document

import (
	"archive/zip"
	"bytes"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzPartsAreTextInOrder(f *testing.F) {
	f.Add("---\ntitle: T\ntags: [a, b]\n---\n# A\n```\n# b\n```\nC\n==\nd")
	f.Add("<title>T</title><main><h2>A</h2><ul><li>b</ul><table><tr><th>c<tr><td>d</table><pre>e</pre>")
	f.Add(`<d><p><pStyle val="Heading1"/><t>A</t></p><tbl><tr><tc><p><t>b</t></p></tc></tr></tbl></d>`)
	f.Add("1 Results\nA bro\ufffe\nken line.\n- item 2")
	f.Fuzz(func(t *testing.T, source string) {
		if !utf8.ValidString(source) {
			return
		}
		var markdown, page Document
		_, _ = readMarkdown(&markdown, source), readHTML(&page, source)
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		part, _ := archive.CreateHeader(&zip.FileHeader{Name: "word/document.xml"})
		_, _ = part.Write([]byte(source))
		_ = archive.Close()
		word := file{data: packed.Bytes()}
		_ = new(reader).readDOCX(t.Context(), &word)

		for _, p := range markdown.Parts {
			if !strings.HasPrefix(string([]rune(source)[p.Offset:]), p.Text) {
				t.Errorf("%+v is not at its offset", p)
			}
		}
		for _, parts := range [][]Part{markdown.Parts, page.Parts, word.Parts, reflow([]string{source, source})} {
			for i, p := range parts {
				if !utf8.ValidString(p.Text+p.Title) || i > 0 && p.Offset < parts[i-1].Offset {
					t.Errorf("got %+v", parts)
				}
			}
		}
	})
}
