package target

import (
	"encoding/json"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// hidden stands where a credential was.
const hidden = "[key]"

// secrets are the credentials that a target has used.
type secrets struct {
	mu sync.RWMutex
	// forms has the longest first, so that one which holds another is hidden whole.
	forms []string
}

func (s *secrets) add(secret string) {
	const shortest = 8 // local servers are given keys such as "x"
	if len(secret) < shortest {
		return
	}
	unescaped, _ := url.QueryUnescape(secret)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, form := range []string{secret, url.QueryEscape(secret), unescaped, jsonEscape(secret)} {
		if len(form) >= shortest && !slices.Contains(s.forms, form) {
			s.forms = append(s.forms, form)
		}
	}
	slices.SortStableFunc(s.forms, func(a, b string) int { return len(b) - len(a) })
}

func (s *secrets) all() []string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.forms)
}

func (s *secrets) hide(text string) string {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, form := range s.forms {
		text = strings.ReplaceAll(text, form, hidden)
	}
	return text
}

var (
	variableName   = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	credentialName = regexp.MustCompile(`(?i)(auth|authorization|authentication|cookie|passw(or)?d|pwd|secret|credentials?|signature|jwt|token|` +
		`(api|access|private|app)key|(^|[-_.])(key|sig|pass))$`)
	// These find credentials in a URL's user part, in a query, form or command line, and in JSON.
	userInfo   = regexp.MustCompile(`(://)([^/?#@\s]+)@`)
	pair       = regexp.MustCompile(`([\w.-]+)=([^&\s"']+)|(--[\w-]+) +([^-\s"'][^\s"']*)`)
	member     = regexp.MustCompile(`"([\w.-]+)"\s*:\s*"((?:[^"\\]|\\.)+)"`)
	authScheme = regexp.MustCompile(`(?i)^(bearer|basic|token|api-?key|key) +`)
)

// replaceCredentials returns options in which each credential that was written out is replaced.
// A credential is told by the name that it stands under.
func replaceCredentials(name string, value any, with func(name, secret string) string) any {
	switch v := value.(type) {
	case map[string]any:
		replaced := make(map[string]any, len(v))
		for _, key := range slices.Sorted(maps.Keys(v)) {
			replaced[key] = replaceCredentials(key, v[key], with)
		}
		return replaced
	case []any:
		replaced := make([]any, len(v))
		for i, item := range v {
			replaced[i] = replaceCredentials(name, item, with)
		}
		return replaced
	case json.Number:
		if isCredential(name, string(v)) {
			return with(name, string(v))
		}
	case string:
		if isCredential(name, v) && name != "client_key" { // which is a path
			scheme := authScheme.FindString(v)
			return scheme + with(name, v[len(scheme):])
		}
		return replaceInText(v, with)
	}
	return value
}

func isCredential(name, value string) bool {
	return credentialName.MatchString(name) && value != "" && value != hidden && !placeholder.MatchString(value)
}

func replaceInText(s string, with func(name, secret string) string) string {
	for _, pattern := range []*regexp.Regexp{userInfo, member, pair} {
		for _, at := range slices.Backward(pattern.FindAllStringSubmatchIndex(s, -1)) {
			if at[2] < 0 { // the second of two alternatives matched
				at = at[4:]
			}
			name, secret := s[at[2]:at[3]], s[at[4]:at[5]]
			if pattern == userInfo {
				name = "password"
				if _, password, ok := strings.Cut(secret, ":"); ok {
					secret = password
				}
			}
			if isCredential(name, secret) {
				s = s[:at[5]-len(secret)] + with(name, secret) + s[at[5]:]
			}
		}
	}
	return s
}
