package document

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"

	"github.com/handrail-llm/handrail/internal/config"
)

var (
	hashHeading = regexp.MustCompile(`^ {0,3}(#{1,6})[ \t]+(.*?)[ \t#]*\n?$`)
	underline   = regexp.MustCompile(`^(={3,}|-{3,})[ \t]*\n?$`)
	fence       = regexp.MustCompile("^[ \t]*(```+|~~~+)")
)

// maxFrontMatter is the most bytes that are taken for metadata rather than for text.
const maxFrontMatter = 16 << 10

// readMarkdown keeps the text as it is written, so that offsets are those of the file.
func readMarkdown(d *Document, source string) error {
	meta, body := frontMatter(source)
	d.Meta = meta
	o := outline{offset: utf8.RuneCountInString(source[:len(source)-len(body)])}
	lines := strings.SplitAfter(body, "\n")
	openFence := ""
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		mark := strings.TrimSpace(fence.FindString(line))
		switch heading := hashHeading.FindStringSubmatch(line); {
		case openFence != "":
			if strings.HasPrefix(mark, openFence) {
				openFence = ""
			}
		case mark != "" && strings.Count(line, mark) == 1:
			openFence = mark
		case heading != nil:
			o.heading(len(heading[1]), heading[2], line)
			continue
		case i+1 < len(lines) && underline.MatchString(lines[i+1]) && strings.TrimSpace(line) != "" && (i == 0 || strings.TrimSpace(lines[i-1]) == ""):
			i++
			o.heading(1+strings.Count(lines[i][:1], "-"), line, line+lines[i])
			continue
		}
		o.write(line)
	}
	d.Parts = o.finish()
	entitle(d.Parts, meta["title"])
	return nil
}

// entitle puts the document's own title in front of its headings.
func entitle(parts []Part, title string) {
	title = shorten(title)
	for i, part := range parts {
		if !strings.HasPrefix(part.Title, title) {
			parts[i].Title = strings.TrimSuffix(title+" - "+part.Title, " - ")
		}
	}
}

// frontMatter reads the YAML between two lines of dashes at the top. Anything else there is text.
func frontMatter(source string) (meta map[string]string, body string) {
	rest, opened := strings.CutPrefix(source, "---\n")
	header, body, closed := strings.Cut(rest, "\n---\n")
	if !opened || !closed || len(header) > maxFrontMatter {
		return nil, source
	}
	var values map[string]any
	if vetted, err := config.VetYAML("", []byte(header)); err != nil || yaml.Unmarshal(vetted, &values) != nil {
		return nil, source
	}
	meta = map[string]string{}
	for key, value := range values {
		items, isList := value.([]any)
		if !isList {
			items = []any{value}
		}
		var texts []string
		for _, item := range items {
			switch item.(type) {
			case nil, []any, map[string]any:
			default:
				texts = append(texts, fmt.Sprint(item))
			}
		}
		if len(texts) > 0 {
			meta[strings.ToLower(key)] = strings.Join(texts, ListSeparator)
		}
	}
	return meta, body
}
