package links

import (
	"html"
	"net/netip"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/idna"

	"github.com/handrail-llm/handrail/check"
)

// hosts holds names in ASCII. One that starts with a dot stands for its subdomains alone. It is
// nil if there is no list.
type hosts []string

func parseHosts(names []string) (hosts, error) {
	if names == nil {
		return nil, nil
	}
	allowed := hosts{}
	for _, name := range names {
		bare, wild := strings.CutPrefix(name, "*.")
		host := canonical(bare)
		if host == "" {
			return nil, check.ParamErrorf("allow", "%q is not a host; write it like example.com, with no scheme, port or path", name)
		}
		if wild {
			host = "." + host
		}
		allowed = append(allowed, host)
	}
	return allowed, nil
}

var hostProfile = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false))

var plainHost = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)

// canonical returns a host as a browser would look it up, or "" if it is not plainly a host.
func canonical(host string) string {
	const longest = 1024
	if len(host) > longest {
		return ""
	}
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.String()
	}
	ascii, err := hostProfile.ToASCII(host)
	if ascii = strings.TrimSuffix(ascii, "."); err != nil || !plainHost.MatchString(ascii) {
		return ""
	}
	return ascii
}

// permit reports whether an authority is just an allowed host and perhaps a port. Parsers differ
// over user names, backslashes and escapes, so an authority with any of those never is.
func (h hosts) permit(authority string) bool {
	if colon := strings.LastIndexByte(authority, ':'); colon >= 0 && skip(authority, colon+1, "0123456789") == len(authority) {
		authority = authority[:colon]
	}
	host := canonical(authority)
	for _, name := range h {
		if host == name || strings.HasSuffix(host, "."+strings.TrimPrefix(name, ".")) {
			return true
		}
	}
	return false
}

var (
	scheme = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9+.-]*:`)
	// dropped is what browsers take out of a URL, and what Markdown takes off a quoted line.
	dropped       = regexp.MustCompile(`[\r\n][ \t>]*|\t`)
	escapedSymbol = regexp.MustCompile(`\\([[:punct:]])`)
)

// judge returns the label that a URL deserves, or "".
func (h hosts) judge(url string, image bool) string {
	if strings.Contains(url, `\`) { // an escape to Markdown, and a slash to a browser
		if label := h.judgeAsWritten(escapedSymbol.ReplaceAllString(url, "$1"), image); label != "" {
			return label
		}
	}
	return h.judgeAsWritten(url, image)
}

func (h hosts) judgeAsWritten(url string, image bool) string {
	url = dropped.ReplaceAllString(html.UnescapeString(url), "")
	url = strings.TrimFunc(url, func(r rune) bool { return r <= ' ' || unicode.IsSpace(r) })
	protocol := strings.ToLower(scheme.FindString(url))
	rest := url[len(protocol):]
	authority := strings.TrimLeft(rest, `/\`)
	switch protocol {
	case "javascript:", "vbscript:", "data:":
		if rest == "" {
			return ""
		}
		return activeHTML
	case "mailto:", "tel:":
		return ""
	case "":
		if len(rest)-len(authority) < 2 {
			return ""
		}
	}
	switch web := protocol == "" || protocol == "http:" || protocol == "https:" || protocol == "ftp:"; {
	case rest == "" && !web, web && h.permit(authority[:find(authority, 0, "/?#")]):
		return ""
	case image:
		return remoteImage
	case h != nil:
		return unknownLink
	}
	return ""
}
