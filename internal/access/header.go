package access

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// keyHeader carries a Handrail key for callers who need the usual place for their provider's.
const keyHeader = "X-Handrail-Key"

// takeKey returns a request's Handrail key, and removes every header and query parameter that holds
// one.
func takeKey(r *http.Request) string {
	key := strings.TrimSpace(r.Header.Get(keyHeader))
	delete(r.Header, keyHeader)
	for _, name := range [...]string{"Authorization", "X-Api-Key", "Api-Key"} {
		// One that has lost its end is still ours: it is refused, and does not go to the provider.
		value := r.Header.Get(name)
		if token := value[strings.LastIndexByte(value, ' ')+1:]; strings.HasPrefix(token, keyPrefix) {
			key = cmp.Or(key, token)
			delete(r.Header, name)
		}
	}
	for name, values := range r.Header {
		if slices.ContainsFunc(values, holdsKey) {
			delete(r.Header, name)
		}
	}
	if r.URL.RawQuery != "" {
		r.URL.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(r.URL.RawQuery, "&"), func(parameter string) bool {
			decoded, _ := url.QueryUnescape(parameter)
			return holdsKey(cmp.Or(decoded, parameter))
		}), "&")
	}
	return key
}

func holdsKey(s string) bool { return strings.Contains(s, keyPrefix) && keyPattern.MatchString(s) }
