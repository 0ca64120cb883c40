package document

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
)

// compoundFile starts both Word's old format and a DOCX file that has a password.
const compoundFile = "\xd0\xcf\x11\xe0"

func (r *reader) readDOCX(_ context.Context, f *file) error {
	if bytes.HasPrefix(f.data, []byte(compoundFile)) {
		return errors.New("it is encrypted, or in Word's old format; save it as DOCX with no password")
	}
	archive, err := zip.NewReader(bytes.NewReader(f.data), int64(len(f.data)))
	if err != nil {
		return errors.New("it is broken, or not a DOCX file; save it again from Word")
	}
	word := wordText{levels: map[string]int{}}
	for _, name := range []string{"styles", "document", "footnotes", "endnotes"} {
		err := word.readPart(archive, "word/"+name+".xml")
		if errors.Is(err, errTooLarge) {
			return err
		} else if err != nil && (name == "document" || !errors.Is(err, fs.ErrNotExist)) {
			return fmt.Errorf("it is broken (%w); save it again from Word", err)
		}
	}
	f.Parts = word.finish()
	return r.add(f.Document)
}

// wordText writes the text of WordprocessingML, with tracked changes accepted.
type wordText struct {
	outline
	// levels holds the heading level of each style that has one, by its id.
	levels map[string]int
	style  string

	paragraph strings.Builder
	level     int
	inText    bool

	// tables counts those that are open. An inner one is text in a cell of the outermost.
	tables int
	rows   [][]string
	row    []string
}

func (w *wordText) readPart(archive *zip.Reader, name string) error {
	part, err := archive.Open(name)
	if err != nil {
		return err
	}
	defer part.Close()
	if info, err := part.Stat(); err == nil && info.Size() > MaxBytes { // package zip holds a part to its stated size
		return errTooLarge
	}
	decoder := xml.NewDecoder(part)
	for {
		token, err := decoder.Token()
		switch token := token.(type) {
		case xml.StartElement:
			switch token.Name.Local {
			case "Fallback", "moveFrom", "del", "tabs", "pPrChange": // copies, removed text and settings
				err = decoder.Skip()
			default:
				w.open(token)
			}
		case xml.EndElement:
			w.close(token.Name.Local)
		case xml.CharData:
			if w.inText {
				w.paragraph.Write(token)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// headingLevel reads a built-in style's name, which is English in every language of Word.
func headingLevel(name string) int {
	if strings.EqualFold(name, "title") {
		return 1
	}
	number, _ := strings.CutPrefix(strings.ToLower(name), "heading")
	if level, err := strconv.Atoi(strings.TrimSpace(number)); err == nil && level > 0 && len(number) < len(name) {
		return min(level, 9) + 1
	}
	return 0
}

func (w *wordText) open(element xml.StartElement) {
	switch value := attribute(element, "val"); element.Name.Local {
	case "style":
		w.style = attribute(element, "styleId")
	case "name":
		w.levels[w.style] = headingLevel(value)
	case "pStyle":
		w.level = max(w.levels[value], headingLevel(value))
	case "numPr":
		if w.style == "" {
			w.paragraph.WriteString("- ")
		}
	case "footnotes", "endnotes":
		w.cut()
		clear(w.headings[:])
	case "t":
		w.inText = true
	case "tab":
		w.paragraph.WriteString("\t")
	case "br", "cr", "txbxContent":
		w.paragraph.WriteString("\n")
	case "noBreakHyphen":
		w.paragraph.WriteString("-")
	case "tbl":
		w.tables++
	}
}

func (w *wordText) close(name string) {
	switch {
	case name == "t":
		w.inText = false
	case name == "style":
		w.style = ""
	case name == "p" && w.tables > 0:
		w.paragraph.WriteString(" ")
	case name == "p" && w.level > 0:
		title := strings.TrimPrefix(w.take(), "- ")
		w.heading(w.level, title, title+"\n\n")
		w.level = 0
	case name == "p":
		if text := w.take(); text != "" {
			w.write(text + "\n\n")
		}
	case name == "tc" && w.tables == 1:
		w.row = append(w.row, oneLine(w.take()))
	case name == "tr" && w.tables == 1:
		w.rows, w.row = append(w.rows, w.row), nil
	case name == "tbl":
		if w.tables--; w.tables == 0 {
			// Two columns are as often names beside values as they are a header over rows.
			w.write(tableText(w.rows, len(w.rows) > 0 && len(w.rows[0]) > 2))
			w.rows, w.level = nil, 0
		}
	}
}

func (w *wordText) take() string {
	defer w.paragraph.Reset()
	return strings.TrimSpace(w.paragraph.String())
}
