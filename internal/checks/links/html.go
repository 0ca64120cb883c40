package links

import (
	"html"
	"regexp"
	"slices"
	"strings"
)

var (
	activeTags = strings.Fields("script iframe frame frameset form style svg applet")
	// These are also ordinary words, as in List<object>, and do nothing without an attribute.
	activeWithAttributes = strings.Fields("object embed meta base link input button math portal")
	// Markdown does not resume at a blank line after these.
	rawTags = strings.Fields("script style pre textarea")

	eventHandler = regexp.MustCompile(`^on[a-z]{3,}$`)
	activeCSS    = regexp.MustCompile(`(?i)url\s*\(|image(-set)?\s*\(|src\s*\(|expression\s*\(|@import|\\`)
)

// angle reads from a "<". Every one is read, even inside another tag, since the renderer may not
// have taken that for a tag.
func (s *scanner) angle(i int) {
	name := i + 1
	if name < len(s.text) && s.text[name] == '/' {
		name++
	}
	s.looked(i, name)
	switch {
	case name == len(s.text):
		return
	case s.text[name] == '!' || s.text[name] == '?':
		s.distrust()
		return
	case !isLetter(s.text[name]):
		if end := find(s.text, name, blanks+"<>"); strings.Contains(s.text[name:end], "`") { // perhaps an email address
			s.doubtParagraph(i)
		} else {
			s.looked(i, end)
		}
		return
	}
	nameEnd := find(s.text, name, blanks+"/>")
	tag := strings.ToLower(s.text[name:nameEnd])
	if scheme.MatchString(tag) {
		end := find(s.text, name, blanks+">")
		s.looked(i, end)
		s.report(name, end, s.allowed.judge(s.text[name:end], false))
	}
	end, hasValues := s.attributes(tag, nameEnd)
	s.looked(i, end)
	if name == i+1 && (slices.Contains(activeTags, tag) || hasValues && slices.Contains(activeWithAttributes, tag)) {
		s.report(i, min(end+1, len(s.text)), activeHTML)
	}
	switch {
	case slices.Contains(rawTags, tag):
		s.distrust()
	case !s.lettered || strings.Contains(s.text[i:min(end, paragraphEnd(s.text[:end], i))], "`"):
		s.doubtParagraph(i) // a block of HTML, or a tag that takes a backtick for itself
	}
}

// attributes reads a tag as a browser does, and returns the offset of its end.
func (s *scanner) attributes(tag string, i int) (end int, hasValues bool) {
	for {
		if i = skipSpace(s.text, i); i == len(s.text) || s.text[i] == '>' {
			return i, hasValues
		}
		if s.text[i] == '/' {
			i++
			continue
		}
		name := i
		nameEnd := find(s.text, i+1, blanks+"/>=")
		if i = skipSpace(s.text, nameEnd); i == len(s.text) || s.text[i] != '=' {
			continue
		}
		hasValues = true
		start := skipSpace(s.text, i+1)
		var end int
		if start < len(s.text) && (s.text[start] == '"' || s.text[start] == '\'') {
			start++
			end = find(s.text, start, s.text[start-1:start])
			i = min(end+1, len(s.text))
			// Left open, a value swallows the rest of the page, and ends at a quote of the renderer's.
			if end == len(s.text) || paragraphEnd(s.text[:end], start) < end {
				s.report(name, start, activeHTML)
			}
		} else {
			end = find(s.text, start, blanks+">")
			i = end
		}
		if key, value := strings.ToLower(s.text[name:nameEnd]), s.text[start:end]; isActive(key, value) {
			s.report(name, i, activeHTML)
		} else {
			s.report(start, end, s.judgeAttribute(tag, key, value))
		}
	}
}

func isActive(key, value string) bool {
	return eventHandler.MatchString(key) || key == "srcdoc" || key == "formaction" ||
		key == "style" && activeCSS.MatchString(dropped.ReplaceAllString(html.UnescapeString(value), ""))
}

func (s *scanner) judgeAttribute(tag, key, value string) string {
	switch key {
	case "href", "xlink:href":
		return s.allowed.judge(value, tag == "image" || tag == "use" || tag == "feimage")
	case "src", "poster", "background", "lowsrc", "dynsrc":
		return s.allowed.judge(value, true)
	case "srcset", "imagesrcset", "ping":
		// A comma ends an address for some and not for others, so both readings must pass.
		value = html.UnescapeString(value)
		for _, url := range slices.Concat(strings.Fields(value), strings.Fields(strings.ReplaceAll(value, ",", " "))) {
			if label := s.allowed.judge(strings.Trim(url, ","), true); label != "" {
				return label
			}
		}
	}
	return ""
}
