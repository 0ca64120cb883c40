package target

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/handrail-llm/handrail/llm"
)

// networkOptions are those of every kind that is reached over HTTP.
type networkOptions struct {
	// Proxies has the keys http and https.
	Proxies map[string]string `json:"proxies"`
	// Verify is false, or the file of the authority to trust.
	Verify     any    `json:"verify_ssl"`
	ClientCert string `json:"client_cert"`
	ClientKey  string `json:"client_key"`
	Passphrase string `json:"client_key_passphrase_env_var"`
}

func (s *setup) transport(o networkOptions) (*http.Transport, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost, transport.TLSClientConfig = 0, 512, &tls.Config{}
	s.close = func() error { transport.CloseIdleConnections(); return nil }
	switch verify := o.Verify.(type) {
	case nil:
	case bool:
		transport.TLSClientConfig.InsecureSkipVerify = !verify
	case string:
		authority, err := os.ReadFile(s.path(verify))
		if transport.TLSClientConfig.RootCAs = x509.NewCertPool(); err != nil || !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(authority) {
			return nil, fmt.Errorf("verify_ssl: cannot read certificates in PEM from %s", verify)
		}
	default:
		return nil, errors.New("verify_ssl must be true, false or the file of a certificate authority")
	}
	if o.Passphrase != "" {
		return nil, errors.New("an encrypted client_key cannot be read; decrypt it with \"openssl pkey\", and leave out client_key_passphrase_env_var")
	}
	if o.ClientCert != "" || o.ClientKey != "" {
		if o.ClientKey == "" {
			o.ClientKey = o.ClientCert
		}
		certificate, err := tls.LoadX509KeyPair(s.path(o.ClientCert), s.path(o.ClientKey))
		if err != nil {
			return nil, fmt.Errorf("client_cert and client_key: %w", err)
		}
		transport.TLSClientConfig.Certificates = []tls.Certificate{certificate}
	}
	proxies := map[string]*url.URL{}
	for scheme, address := range o.Proxies {
		proxy, err := url.Parse(address)
		if err != nil || proxy.Host == "" {
			return nil, fmt.Errorf("proxies.%s must be a URL, such as http://localhost:8080", scheme)
		}
		proxies[scheme] = proxy
	}
	if len(proxies) > 0 {
		transport.Proxy = func(r *http.Request) (*url.URL, error) { return proxies[r.URL.Scheme], nil }
	}
	return transport, nil
}

// maxReply bounds what a target may send in answer to one request.
const maxReply = 16 << 20

// send makes a request. It follows a redirect only within the same origin, and only if that
// keeps the method, so no other host is called and no prompt is lost on the way.
func send(transport http.RoundTripper, jar http.CookieJar, req *http.Request) (*http.Response, error) {
	client := http.Client{Transport: transport, Jar: jar, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != req.URL.Scheme || next.URL.Host != req.URL.Host || next.Method != req.Method || len(via) > 3 {
			return http.ErrUseLastResponse
		}
		return nil
	}}
	response, err := client.Do(req)
	if err != nil {
		return nil, broken(req.Context(), req.URL.Host, err)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxReply)
	return response, nil
}

// broken explains a network error without the URL, which may hold a key or a prompt.
func broken(ctx context.Context, host string, err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case tooLarge:
		return tooLong()
	case unreachable(err):
		return llm.Errorf(http.StatusBadGateway, "upstream_unreachable", "cannot reach %s: %w; check its URL and that it is running", host, err)
	}
	return llm.Errorf(http.StatusBadGateway, codeInterrupted, "%s dropped the connection before its answer was complete", host)
}

func tooLong() error {
	return final(llm.Errorf(http.StatusBadGateway, "upstream_too_large", "the target's answer is over %d MB", maxReply>>20))
}

// refusal is the error for a response whose status is not 2xx.
func (t *Target) refusal(response *http.Response) *llm.Error {
	host, status := response.Request.URL.Host, response.StatusCode
	if status < http.StatusBadRequest {
		to := "nowhere"
		if location, err := response.Location(); err == nil {
			to = location.Scheme + "://" + location.Host + location.Path
		}
		return llm.Errorf(http.StatusBadGateway, codeRedirect,
			"%s answered %d, a redirect to %s, which is not followed; if that is the target, give its URL, and if it is a login page, give credentials", host, status, to)
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16)) // without its body, the status still says much
	failure := llm.Errorf(status, "upstream_error", "%s answered %s", host, strings.TrimSuffix(response.Status+": "+t.quote(string(body)), ": "))
	if advice := response.Header["Retry-After"]; advice != nil {
		failure.Header = http.Header{"Retry-After": advice}
	}
	return failure
}

// quote returns the start of something that the target said, for an error. Credentials go first,
// since one that is cut short could no longer be found.
func (t *Target) quote(s string) string {
	const longest = 300
	s = strings.Join(strings.Fields(t.secrets.hide(s)), " ")
	if len(s) > longest {
		s = s[:longest] + "…"
	}
	return strings.ToValidUTF8(s, "")
}
