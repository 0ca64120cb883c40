// Package document turns files and web pages into text that remembers where it came from.
//
// [Read] takes paths, folders and URLs. A source that cannot be read is reported with its cause,
// and the rest go on. Every format ends as a list of parts, each under one heading on one page.
package document

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that is read, and of the most text that one may unpack to.
const MaxBytes = 256 << 20

// Document is a file, a web page or a row of a table.
type Document struct {
	// Name is the file's name. Path leads to it from the folder that was given, or is its URL.
	Name, Path string
	// Row counts a table's rows from 1. RowID is the row's id as JSON, if it has one.
	Row   int
	RowID json.RawMessage
	// Meta holds a row's other columns, or a Markdown file's front matter. Keys are in lower case.
	Meta  map[string]string
	Parts []Part
}

// Part is a stretch of a document under one heading, on one page.
type Part struct {
	// Title joins the headings above the text.
	Title, Text string
	// Page counts from 1, and is 0 in formats that have no pages.
	Page int
	// Offset is the number of characters in the document's text before this part.
	Offset int
}

// Options say what to read.
type Options struct {
	// Sources are files, folders, patterns such as docs/*.pdf, and http or https URLs.
	Sources []string
	// Dir is what relative paths start from.
	Dir string
	// Columns maps "text", "title" and "id" to a table's own names for them.
	Columns map[string]string
	// CacheDir keeps the compiled PDF reader, which otherwise takes seconds to start.
	CacheDir string
	// Warn is told of everything that is left out.
	Warn func(error)
}

// Read returns the documents in a stable order. A path that does not exist is an error, as is
// finding no text at all.
func Read(ctx context.Context, options Options) ([]Document, error) {
	r := &reader{Options: options, seen: map[string]bool{}, pdf: pdfReader{cacheDir: options.CacheDir}}
	if r.Warn == nil {
		r.Warn = func(error) {}
	}
	defer r.pdf.close()
	for _, source := range options.Sources {
		if err := r.readSource(ctx, source); err != nil {
			return nil, err
		}
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	r.reportPassedOver()
	if len(r.documents) == 0 {
		return nil, errors.Join(append([]error{errors.New("no document could be read; give PDF, Markdown, HTML, DOCX, text, CSV or JSON Lines files")}, r.firstFaults...)...)
	}
	return r.documents, nil
}

type reader struct {
	Options
	pdf       pdfReader
	documents []Document
	// seen holds real paths, so that nothing is read twice and links cannot loop.
	seen        map[string]bool
	passedOver  []string
	firstFaults []error
}

// A file is a source's bytes. label names it in messages.
type file struct {
	Document
	label, ending string
	data          []byte
}

type format func(r *reader, ctx context.Context, f *file) error

// formats are by a file's ending, in lower case.
var formats = map[string]format{
	".pdf": (*reader).readPDF, ".docx": (*reader).readDOCX,
	".md": asText(readMarkdown), ".markdown": asText(readMarkdown), ".mdx": asText(readMarkdown),
	".html": asText(readHTML), ".htm": asText(readHTML), ".xhtml": asText(readHTML),
	"": asText(readPlain), ".txt": asText(readPlain), ".text": asText(readPlain), ".rst": asText(readPlain), ".adoc": asText(readPlain),
	".csv": (*reader).readTable, ".tsv": (*reader).readTable, ".jsonl": (*reader).readTable, ".ndjson": (*reader).readTable,
	".json": (*reader).readTable, ".xlsx": (*reader).readTable, ".xls": (*reader).readTable, ".parquet": (*reader).readTable,
	".doc": saveAs("DOCX"), ".odt": saveAs("DOCX"), ".rtf": saveAs("DOCX"), ".pptx": saveAs("PDF"), ".ppt": saveAs("PDF"),
}

func saveAs(other string) format {
	return func(*reader, context.Context, *file) error {
		return fmt.Errorf("this format is not read; save it as %s", other)
	}
}

func (r *reader) read(ctx context.Context, f *file) {
	read, known := formats[f.ending]
	if !known {
		read = formats[""]
	}
	err := errors.New("the file is empty")
	if len(f.data) > 0 {
		err = read(r, ctx, f)
	}
	if err != nil && ctx.Err() == nil {
		r.leaveOut(f.label, err)
	}
}

func (r *reader) leaveOut(label string, cause error) {
	const mostKept = 5
	fault := fmt.Errorf("%s is left out: %w", label, cause)
	if r.Warn(fault); len(r.firstFaults) < mostKept {
		r.firstFaults = append(r.firstFaults, fault)
	}
}

func (r *reader) reportPassedOver() {
	const mostNamed = 5
	if len(r.passedOver) == 0 {
		return
	}
	names := strings.Join(r.passedOver[:min(len(r.passedOver), mostNamed)], ", ")
	if more := len(r.passedOver) - mostNamed; more > 0 {
		names += fmt.Sprintf(" and %d more", more)
	}
	r.Warn(fmt.Errorf("files of other kinds are left out: %s; to read one as text, give its own path", names))
}

// add keeps a document, less its blank parts.
func (r *reader) add(d Document) error {
	d.Parts = slices.DeleteFunc(d.Parts, func(p Part) bool { return strings.TrimSpace(p.Text) == "" })
	if len(d.Parts) == 0 {
		return errors.New("it has no text")
	}
	d.Meta = maps.Clone(d.Meta)
	r.documents = append(r.documents, d)
	return nil
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// asText makes a format of a reader of decoded text.
func asText(parse func(d *Document, source string) error) format {
	return func(r *reader, _ context.Context, f *file) error {
		data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), f.data)
		if err != nil || !utf8.Valid(data) || bytes.IndexByte(data, 0) >= 0 {
			return errors.New("it is not UTF-8 text; save it as UTF-8")
		}
		if err := parse(&f.Document, lineEnds.Replace(string(data))); err != nil {
			return err
		}
		return r.add(f.Document)
	}
}

func readPlain(d *Document, source string) error {
	d.Parts = []Part{{Text: source}}
	return nil
}
