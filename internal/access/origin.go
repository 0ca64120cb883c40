package access

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/llm"
)

// checkKeyless keeps web pages out of a server that asks for no key. A page on another site gives
// itself away in Origin, and one whose name has been pointed at this machine does so in Host.
func (p *Policy) checkKeyless(r *http.Request) error {
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: r.Host}).Hostname()), ".")
	address, notAddress := netip.ParseAddr(host)
	// Nobody on the internet can answer for an address, or for a name that has no dot.
	own := notAddress == nil && (p.Networked || address.IsLoopback()) || host == "localhost" || strings.HasSuffix(host, ".localhost") || p.Networked && !strings.Contains(host, ".")
	if !own && !p.allows(host) {
		return llm.Errorf(http.StatusForbidden, "host_not_allowed",
			"this server does not answer to the name %.100q without a key; send a key, or start it with --allow-host", host)
	}
	given := r.Header.Get("Origin")
	if given == "" {
		return nil
	}
	if origin, err := url.Parse(given); err == nil && origin.Host != "" && (strings.EqualFold(origin.Host, r.Host) || p.allows(origin.Hostname())) {
		return nil
	}
	return llm.Errorf(http.StatusForbidden, "origin_not_allowed",
		"pages at %.100q may not call this server; send a key in a header, or start it with --allow-host", given)
}

func (p *Policy) allows(host string) bool {
	return slices.ContainsFunc(p.Hosts, func(allowed string) bool { return strings.EqualFold((&url.URL{Host: allowed}).Hostname(), host) })
}
