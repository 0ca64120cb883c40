package document

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var (
	// furniture is what a page holds beside its text.
	furniture = strings.Fields("head script style noscript template svg iframe nav select")
	blocks    = strings.Fields(`address article aside blockquote body caption details div dl fieldset figcaption figure
		footer form header hr main ol p section summary table ul`)
	lineItems = strings.Fields("br dd dt li tr")
)

func readHTML(d *Document, source string) error {
	root, err := html.Parse(strings.NewReader(source))
	if err != nil {
		return fmt.Errorf("its HTML cannot be read: %w", err)
	}
	var page htmlText
	if mains := elements(root, "main"); len(mains) == 1 {
		page.walk(mains[0])
	} else {
		page.walk(root)
	}
	page.endLine("")
	d.Parts = page.finish()
	if titles := elements(elements(root, "head")[0], "title"); len(titles) > 0 { // the parser always makes a head
		entitle(d.Parts, rawText(titles[0], " "))
	}
	return nil
}

// htmlText writes a page as a browser would lay it out.
type htmlText struct {
	outline
	line strings.Builder
	// bullet goes before the next line that has text.
	bullet string
}

func (h *htmlText) endLine(end string) {
	if line := oneLine(h.line.String()); line != "" {
		h.write(h.bullet + line + end)
		h.bullet = ""
	} else if written := h.text.String(); end == "\n\n" && h.bullet == "" && written != "" && !strings.HasSuffix(written, end) {
		h.write("\n")
	}
	h.line.Reset()
}

func (h *htmlText) walk(n *html.Node) {
	end := ""
	switch name := n.Data; {
	case n.Type == html.TextNode:
		h.line.WriteString(n.Data)
	case n.Type != html.ElementNode:
	case isFurniture(n):
		return
	case len(name) == 2 && name[0] == 'h' && name[1] >= '1' && name[1] <= '6':
		h.endLine("\n\n")
		if title := strings.TrimRight(oneLine(rawText(n, " ")), "¶ "); title != "" {
			h.heading(int(name[1]-'0'), title, title+"\n\n")
		}
		return
	case name == "pre":
		h.endLine("\n\n")
		h.write(strings.Trim(rawText(n, "\n"), "\n") + "\n\n")
		return
	case name == "table" && len(elements(n, "table", "h1", "h2", "h3", "pre")) == 0: // with those it is there for layout
		h.table(n)
		return
	case slices.Contains(blocks, name):
		end = "\n\n"
	case slices.Contains(lineItems, name):
		end = "\n"
	case name == "td" || name == "th":
		h.line.WriteString(" ")
	}
	if end != "" {
		h.endLine(end)
	}
	if n.Type == html.ElementNode && n.Data == "li" {
		h.bullet = "- "
	}
	for child := range n.ChildNodes() {
		h.walk(child)
	}
	if end != "" {
		h.endLine(end)
	}
}

func (h *htmlText) table(n *html.Node) {
	h.endLine("\n\n")
	for _, caption := range elements(n, "caption") {
		h.walk(caption)
	}
	var rows [][]string
	hasHeader := false
	for i, row := range elements(n, "tr") {
		var cells []string
		for _, cell := range elements(row, "td", "th") {
			cells = append(cells, oneLine(rawText(cell, " ")))
		}
		rows = append(rows, cells)
		hasHeader = hasHeader || i == 0 && len(elements(row, "th")) == len(cells)
	}
	h.write(tableText(rows, hasHeader))
}

func isFurniture(n *html.Node) bool {
	return n.Type == html.ElementNode && (slices.Contains(furniture, n.Data) || slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
		return a.Key == "role" && a.Val == "navigation"
	}))
}

// elements returns the outermost elements below n that have one of the names.
func elements(n *html.Node, names ...string) (found []*html.Node) {
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode && slices.Contains(names, child.Data) {
			found = append(found, child)
		} else {
			found = append(found, elements(child, names...)...)
		}
	}
	return found
}

// rawText returns the text below n, with gap where a line ends.
func rawText(n *html.Node, gap string) string {
	var out strings.Builder
	var walk func(*html.Node)
	walk = func(n *html.Node) {
		if n.Type == html.TextNode {
			out.WriteString(n.Data)
			return
		}
		for child := range n.ChildNodes() {
			if !isFurniture(child) {
				walk(child)
			}
		}
		if slices.Contains(blocks, n.Data) || slices.Contains(lineItems, n.Data) {
			out.WriteString(gap)
		}
	}
	walk(n)
	return out.String()
}
