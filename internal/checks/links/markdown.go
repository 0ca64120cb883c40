package links

import (
	"regexp"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/handrail-llm/handrail/check"
)

// image reads from the bracket of "![". Unless the image is plainly written inline, there is no
// telling which address is its own, and so each may be.
func (s *scanner) image(i int) {
	end := find(s.text, i+1, "[]\\`<")
	s.looked(i, end+1)
	if strings.HasPrefix(s.text[end:], "](") {
		s.imageAt = end
	} else {
		s.loosen()
	}
}

func (s *scanner) loosen() {
	s.looseImage = true
	s.holdToEnd()
}

// linkEnd matches what follows the address of a well-formed link.
var linkEnd = regexp.MustCompile("^>?(?: +\"[^\"`\\\\\r\n]{0,300}\")?\\)")

// afterBracket reads the address of an inline link or image, or of a definition.
func (s *scanner) afterBracket(i int) {
	opener := i + 1
	if s.looseImage {
		opener = skip(s.text, opener, " ")
	}
	if opener == len(s.text) || s.text[opener] != '(' && s.text[opener] != ':' {
		s.looked(i, i+1)
		return
	}
	inline := s.text[opener] == '('
	start, end := destination(s.text, skipSpace(s.text, opener+1))
	s.looked(i, end)
	url := s.text[start:end]
	label := s.allowed.judge(url, i == s.imageAt || s.looseImage)
	s.report(start, end, label)
	if !inline && label == "" && s.allowed.judge(url, true) != "" {
		s.definitions = append(s.definitions, check.Span{Start: start, End: end, Label: remoteImage})
		s.holdToEnd()
	}
	if closer := linkEnd.FindString(s.text[end:]); inline && closer != "" && !strings.ContainsAny(url, "`\\<") {
		s.looked(end, end+len(closer)-1)
		return
	}
	s.doubtParagraph(i) // a backtick in an address or a title opens nothing
	if i == s.imageAt {
		s.loosen()
	}
}

// destination returns the range of the address that starts at i.
func destination(s string, i int) (start, end int) {
	if i < len(s) && s[i] == '<' {
		for end = i + 1; end < len(s) && s[end] != '>' && s[end] != '\n'; end++ {
			if s[end] == '\\' {
				end++
			}
		}
		return i + 1, min(end, len(s))
	}
	depth := 0
	for end = i; end < len(s) && s[end] != ' ' && s[end] != '\n' && s[end] != '\r'; end++ {
		switch s[end] {
		case '\\':
			if end+1 < len(s) && s[end+1] > ' ' {
				end++
			}
		case '(':
			depth++
		case ')':
			if depth--; depth < 0 {
				return i, end
			}
		}
	}
	return i, end
}

// bareURL reads from a colon, which may be that of an address that renderers make a link.
func (s *scanner) bareURL(colon int) {
	if !strings.HasPrefix(s.text[colon:], "://") {
		return
	}
	for _, protocol := range []string{"https", "http", "ftp"} {
		if start := colon - len(protocol); start >= 0 && strings.EqualFold(s.text[start:colon], protocol) {
			s.bare(start, colon+len("://"))
		}
	}
}

func (s *scanner) bareHost(i int) {
	const prefix = "www."
	if i >= s.bareEnd && i+len(prefix) <= len(s.text) && strings.EqualFold(s.text[i:i+len(prefix)], prefix) && (i == 0 || !isLetter(s.text[i-1])) {
		s.bare(i, i)
	}
}

var (
	// afterHost matches the prose that follows a host with no space between.
	afterHost = regexp.MustCompile(`(["'\x60)>,;!|*~”’“‘»«—–…、，。）」])|[a-zA-Z]([\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}])`)
	moreHost  = regexp.MustCompile(`@|(?:[.。．｡]|%|&#?\w+;)[a-zA-Z0-9]`)
	lastLabel = regexp.MustCompile(`[.。．｡]([\pL\pM]+)\PL*$`)
)

// swaysHost reports whether the text after a host would have a say in where a link goes.
func swaysHost(rest string) bool {
	if moreHost.MatchString(rest) {
		return true
	}
	found := lastLabel.FindStringSubmatch(rest)
	if found == nil {
		return false
	}
	label, _ := hostProfile.ToASCII(found[1]) // what is no label is no top-level domain either
	_, isTopLevel := publicsuffix.PublicSuffix(label)
	return isTopLevel
}

func (s *scanner) bare(start, host int) {
	if start >= s.bareEnd {
		s.bareEnd = find(s.text, start, blanks+"<")
		s.looked(start, s.bareEnd)
	}
	if s.allowed == nil {
		return
	}
	authority := s.text[host:find(s.text[:s.bareEnd], host, "/?#")]
	s.looked(host, host+len(authority))
	if name, rest, ok := strings.Cut(authority, "]("); ok && !swaysHost(rest) { // a link's own text
		authority = name
	}
	if found := afterHost.FindStringSubmatchIndex(authority); found != nil {
		if prose := max(found[2], found[4]); !swaysHost(authority[prose:]) { // the group that did not match is at -1
			authority = authority[:prose]
		}
	}
	if authority = strings.TrimRight(authority, ".:_"); authority == "" && !strings.HasPrefix(s.text[host:], "/") {
		return
	}
	if s.allowed.permit(authority) || s.allowed.permit(strings.TrimSuffix(authority, "]")) {
		return
	}
	if n := len(s.spans); n == 0 || start >= s.spans[n-1].End || start < s.spans[n-1].Start {
		url := s.text[start:s.bareEnd]
		if name, _, ok := strings.Cut(url, "]("); ok && len(name) >= host-start+len(authority) {
			url = name
		}
		s.looked(start, s.bareEnd)
		s.report(start, start+len(strings.TrimRight(url, ".,:;!?)]>\"'*_")), unknownLink)
	}
}
