package links

import "strings"

// code reads a run of backticks or tildes, and passes over the code that it surely opens.
func (s *scanner) code(i int) int {
	end := skip(s.text, i, s.text[i:i+1])
	run := s.text[i:end]
	if !s.trusting || run[0] == '~' && len(run) < 3 {
		return end
	}
	if i >= s.doubt {
		if after := max(s.fence(i, run), s.inlineCode(i, run)); after > 0 {
			return after
		}
	}
	if len(run) >= 3 { // if this opens a fence after all, every later one is inside out
		s.distrust()
	} else {
		s.doubtParagraph(i)
	}
	return end
}

func (s *scanner) distrust() {
	s.trusting = false
	s.holdToEnd()
}

func (s *scanner) doubtParagraph(i int) {
	if i >= s.doubt {
		s.doubt = paragraphEnd(s.text, i)
		s.looked(i, s.doubt)
	}
}

// fence returns the end of a fenced block that is one wherever it stands, or 0. In a list, a line
// that is indented less than the fence would end it early.
func (s *scanner) fence(i int, run string) int {
	lineStart := len(strings.TrimRight(s.text[:i], " "))
	indent := s.text[lineStart:i]
	if len(run) < 3 || lineStart > 0 && s.text[lineStart-1] != '\n' || run[0] == '~' && len(indent) > 3 {
		return 0
	}
	at := find(s.text, i, "\n")
	s.looked(i, at)
	info := strings.TrimSuffix(s.text[i+len(run):at], "\r")
	if strings.ContainsAny(info, "`<[|\r") || strings.Contains(strings.ToLower(info), "mermaid") {
		return 0
	}
	for at < len(s.text) {
		end := find(s.text, at+1, "\n")
		s.looked(at, end)
		line, indented := strings.CutPrefix(strings.TrimRight(s.text[at+1:end], " \r"), indent)
		switch {
		case indented && strings.HasPrefix(line, run) && strings.Trim(line, run[:1]) == "":
			return end
		case !indented && line != "", strings.Contains(line, "\r"):
			return 0
		case strings.Contains(line, run) && (indent != "" || strings.HasPrefix(strings.TrimLeft(line, " \t"), run)):
			return 0
		}
		at = end
	}
	return 0
}

// inlineCode returns the end of a code span that closes on its line, or 0.
func (s *scanner) inlineCode(i int, run string) int {
	if run[0] != '`' || i > 0 && s.text[i-1] == '\\' || i < s.bareEnd || len(run) >= 3 && !s.lettered {
		return 0
	}
	for end := i + len(run); ; {
		start := find(s.text, end, "`\r\n")
		s.looked(end, start)
		if end = skip(s.text, start, "`"); end == start {
			return 0
		}
		if end-start != len(run) {
			continue
		}
		// Tables are split into cells, and definitions are read, before code is looked for.
		if code := s.text[i:end]; strings.Contains(code, "|") || strings.Contains(code, "]:") {
			return 0
		}
		return end
	}
}
