package document_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/handrail-llm/handrail/internal/kb/document"
)

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// read returns each part on a line, and all the warnings.
func read(t *testing.T, sources ...string) (parts, warnings string) {
	t.Helper()
	documents, err := document.Read(t.Context(), document.Options{Sources: sources, Warn: func(err error) { warnings += err.Error() + "\n" }})
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range documents {
		for _, p := range d.Parts {
			parts += fmt.Sprintf("%s%s p%d [%s] %q %v\n", d.Path, d.RowID, p.Page, p.Title, strings.TrimSpace(p.Text), d.Meta)
		}
	}
	return strings.ReplaceAll(parts, " map[]", ""), warnings
}

func wantAll(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, piece := range wanted {
		if !strings.Contains(text, piece) {
			t.Errorf("%q is not in:\n%.3000s", piece, text)
		}
	}
}

func docx(body string) string {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"word/styles.xml":   `<w:styles xmlns:w="w"><w:style w:styleId="berschrift1"><w:name w:val="heading 1"/></w:style></w:styles>`,
		"word/document.xml": `<w:document xmlns:w="w"><w:body>` + body + `</w:body></w:document>`,
	} {
		part, _ := archive.Create(name)
		_, _ = part.Write([]byte(content))
	}
	_ = archive.Close()
	return file.String()
}

func TestEachFormatGivesItsText(t *testing.T) {
	cell := func(s string) string { return "<w:tc><w:p><w:r><w:t>" + s + "</w:t></w:r></w:p></w:tc>" }
	for name, c := range map[string]struct{ content, want string }{
		"a.md": {"\ufeff---\r\nteam: [hr, legal]\r\n---\r\n# Leave\r\n## Days\r\n27 a year.\r\n```\r\n# no heading\r\n```\r\n\r\nPay\r\n===\r\nMonthly.",
			`a.md p0 [Leave - Days] "# Leave\n## Days\n27 a year.\n` + "```\\n# no heading\\n```" + `" map[team:hr, legal]
a.md p0 [Pay] "Pay\n===\nMonthly." map[team:hr, legal]`},
		"a.HTML": {`<title>Shop</title><style>p{}</style><!-- note --><nav>Home</nav><h2>Fees <script>x</script></h2><p>Caf&eacute;
			<b>open</b>s at 9.<ul><li>One<li><p>Two</ul><table><tr><th>Item<th>Price<tr><td>Tea<td>3</table><pre>a
  b</pre>`, `a.HTML p0 [Shop - Fees] "Fees\n\nCafé opens at 9.\n\n- One\n- Two\n\nItem: Tea | Price: 3\n\na\n  b"`},
		"a.docx": {docx(`<w:p><w:pPr><w:pStyle w:val="berschrift1"/></w:pPr><w:r><w:t>Urlaub</w:t></w:r></w:p>
			<w:p><w:r><w:t>Es sind </w:t></w:r><w:del><w:r><w:delText>20</w:delText></w:r></w:del><w:ins><w:r><w:t>27</w:t></w:r></w:ins></w:p>
			<w:tbl><w:tr>` + cell("Hotel") + cell("140") + `</w:tr></w:tbl>`), `a.docx p0 [Urlaub] "Urlaub\n\nEs sind 27\n\nHotel | 140"`},
		"a.txt":   {"\xff\xfeh\x00\xe9\x00", `a.txt p0 [] "hé"`},
		"a.csv":   {"Product;Price\r\nTea;3\r\n\r\n", `a.csv p0 [] "Product: Tea\nPrice: 3" map[price:3 product:Tea]`},
		"a.jsonl": {`{"id": 7, "title": "T", "text": "Body", "metadata": {"tags": ["x", "y"]}}`, `a.jsonl7 p0 [T] "Body" map[id:7 tags:x, y title:T]`},
	} {
		if got, warnings := read(t, folderOf(t, map[string]string{name: c.content})); got != c.want+"\n" || warnings != "" {
			t.Errorf("got\n%s%s\nwant\n%s", got, warnings, c.want)
		}
	}
}

// pdf has a page for each content stream. PDFium does without the table of offsets.
func pdf(trailer string, pages ...string) string {
	objects, kids := "", ""
	for i, content := range pages {
		kids += fmt.Sprintf("%d 0 R ", 10+2*i)
		objects += fmt.Sprintf("%d 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>> endobj\n"+
			"%[2]d 0 obj <</Length %d>> stream\n%s\nendstream endobj\n", 10+2*i, 11+2*i, len(content), content)
	}
	return fmt.Sprintf("%%PDF-1.4\n1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj\n2 0 obj <</Type/Pages/Kids[%s]/Count %d>> endobj\n"+
		"3 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica>> endobj\n%strailer <</Root 1 0 R%s>>\n%%%%EOF\n", kids, len(pages), objects, trailer)
}

// All the PDF files are in one test, since the reader takes seconds to start.
func TestFilesThatCannotBeReadAreNamedAndTheRestGoOn(t *testing.T) {
	const (
		words   = "BT /F 12 Tf 14 TL 50 700 Td (A well-known fact is that all the employ-) Tj (ees of the company are given a well-) ' (known number of days.) ' ET"
		picture = "q 500 0 0 700 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI Q"
	)
	key := "(" + strings.Repeat("k", 32) + ")"
	sources := []string{folderOf(t, map[string]string{
		"sub/good.pdf": pdf("", picture, words), "scanned.pdf": pdf("", picture), "broken.pdf": "%PDF-1.4\nrubbish",
		"locked.pdf":  pdf("/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O"+key+"/U"+key+">>", words),
		"locked.docx": "\xd0\xcf\x11\xe0", "broken.docx": docx("<w:p>"), "latin.txt": "caf\xe9", "empty.md": "", "sheet.xlsx": "PK\x03\x04",
		"rows.jsonl": "{\"text\": \"kept\"}\n{oops\n", "logo.png": "x", ".git/config": "hidden",
	})}
	shared := "../../../../shared/data/documents"
	if _, err := os.Stat(shared); err == nil {
		sources = append(sources, shared+"/clinc150-paper.pdf", shared+"/*.html", shared+"/jobs-report-march-2023.md")
	}
	parts, warnings := read(t, sources...)
	wantAll(t, parts, `sub/good.pdf p2 [] "A well-known fact is that all the employees of the company are given a well-known number of days."`, `"kept"`)
	wantAll(t, warnings, "scanned.pdf is left out: it is scanned", "locked.pdf is left out: it is encrypted", "broken.pdf is left out: it is broken",
		"good.pdf: pages [1] are left out", "locked.docx is left out: it is encrypted", "broken.docx is left out: it is broken", "latin.txt is left out: it is not UTF-8",
		"empty.md is left out: the file is empty", "save the sheet as CSV", "rows.jsonl:2", "logo.png")
	if strings.Contains(parts+warnings, ".git") {
		t.Errorf("a hidden folder was read")
	}
	t.Run("real documents", func(t *testing.T) {
		if len(sources) == 1 {
			t.Skip(shared, "is absent")
		}
		wantAll(t, parts, "consistently the best approach for in-scope", "Total nonfarm payroll employment rose by 236,000 in March",
			"The Go memory model specifies the conditions under which")
		for _, leftover := range []string{"font-style", `\ufffe`, `\x02`, "ﬁ"} {
			if strings.Contains(parts, leftover) {
				t.Errorf("%s is in the text", leftover)
			}
		}
	})
}

func TestURLsAreReadAndTheirCredentialsKeptOut(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/faq" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, "<html><p>Open daily.</p>")
	}))
	defer server.Close()
	signed := strings.Replace(server.URL, "//", "//ann:PLUM@", 1)
	parts, warnings := read(t, signed+"/faq?token=PLUM", signed+"/gone?token=PLUM")
	wantAll(t, parts+warnings, server.URL+`/faq p0 [] "Open daily."`, "/gone is left out: the server answered 404")
	if strings.Contains(parts+warnings, "PLUM") {
		t.Errorf("a credential shows in %s%s", parts, warnings)
	}
}

func TestALinkThatLoopsIsFollowedOnce(t *testing.T) {
	dir := folderOf(t, map[string]string{"a.txt": "once"})
	if err := os.Symlink(dir, filepath.Join(dir, "again")); err != nil {
		t.Skip(err)
	}
	if parts, _ := read(t, dir, dir); strings.Count(parts, "once") != 1 {
		t.Errorf("got %s", parts)
	}
}

func TestTwoStarsStandForAnyDepth(t *testing.T) {
	parts, _ := read(t, folderOf(t, map[string]string{"top.md": "one", "a/mid.md": "two", "a/b/deep.md": "three", "a/other.txt": "four", ".venv/own.md": "four"})+"/**/*.md")
	if wantAll(t, parts, "one", "two", "three"); strings.Contains(parts, "four") {
		t.Errorf("got %s", parts)
	}
}

func TestAPageIsReadAsItsHeadersSay(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/old" {
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			_, _ = w.Write([]byte("<p>caf\xe9</p>"))
			return
		}
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", `attachment; filename="plans.html"`)
		_, _ = w.Write([]byte("<table><tr><td>Feature<td>Basic<td>Pro<tr><td>SSO<td><td>Yes</table>"))
	}))
	defer site.Close()
	parts, _ := read(t, site.URL+"/old", site.URL+"/download")
	wantAll(t, parts, "café", "SSO |  | Yes")
}
