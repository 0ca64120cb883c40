package provider

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/internal/wire/chat"
	"github.com/handrail-llm/handrail/internal/wire/messages"
	"github.com/handrail-llm/handrail/internal/wire/protocols"
	"github.com/handrail-llm/handrail/llm"
)

// Family is a set of protocols that a provider speaks.
type Family int

// The families. A request of another family is translated.
const (
	OpenAI Family = iota
	Anthropic
	// Azure is OpenAI's, with other paths and another header for the key.
	Azure
)

// FamilyOf returns the family that a protocol belongs to.
func FamilyOf(protocol string) Family {
	if protocol == (messages.Protocol{}).Name() {
		return Anthropic
	}
	return OpenAI
}

// The providers' own base URLs.
const (
	OpenAIURL    = "https://api.openai.com/v1"
	AnthropicURL = "https://api.anthropic.com"
)

// Endpoint says where a provider is and how to be let in.
type Endpoint struct {
	Family Family
	// BaseURL is what the family's official SDK would be given. Anthropic's may also end in /v1.
	BaseURL *url.URL
	// Key, if set, replaces the caller's.
	Key string
	// Headers are added to every request.
	Headers map[string]string
	// APIVersion selects Azure's dated API, in which Deployment, or else the model, is in the path.
	APIVersion, Deployment string
}

// ParseURL reads a base URL. Its errors never show the URL, which may hold a password.
func ParseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(raw))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("must be a URL that starts with http:// or https://, such as http://localhost:11434/v1")
	}
	u.Path, u.RawPath = strings.TrimRight(u.Path, "/"), ""
	for _, route := range protocols.Routes() {
		if strings.HasSuffix(u.Path, "/"+route.Path) {
			return nil, fmt.Errorf("must be the base URL: leave out /%s", route.Path)
		}
	}
	return u, nil
}

func (e *Endpoint) native(req *llm.Request) bool {
	return req.Wire.Protocol != "" && (FamilyOf(req.Wire.Protocol) == Anthropic) == (e.Family == Anthropic)
}

func (e *Endpoint) protocolFor(req *llm.Request) (wire.Protocol, error) {
	chatProtocol := chat.Protocol{OpenAI: e.Family == Azure || e.BaseURL.Host == "api.openai.com"}
	switch {
	case e.native(req) && req.Wire.Protocol != chatProtocol.Name():
		return protocols.Named(req.Wire.Protocol), nil
	case req.Route != "" && !e.native(req):
		return nil, llm.Errorf(http.StatusNotFound, "unknown_route", "the upstream's protocol has nothing like /v1/%s", req.Route)
	case e.Family == Anthropic:
		return messages.Protocol{}, nil
	}
	return chatProtocol, nil
}

func (e *Endpoint) url(protocol wire.Protocol, req *llm.Request) (*url.URL, error) {
	target := *e.BaseURL
	path := cmp.Or(req.Route, protocol.Path())
	query := ""
	if e.native(req) {
		query = req.Query
	}
	switch hasVersion := strings.HasSuffix(target.Path, "/v1"); {
	case hasVersion:
	case e.Family == Anthropic:
		target.Path += "/v1"
	case e.Family == Azure && e.APIVersion == "":
		target.Path = strings.TrimSuffix(target.Path, "/openai") + "/openai/v1"
	case e.Family == Azure:
		target.Path = strings.TrimSuffix(target.Path, "/openai") + "/openai"
		query = "api-version=" + url.QueryEscape(e.APIVersion)
		if !strings.HasPrefix(path, "responses") && path != "models" {
			deployment := cmp.Or(e.Deployment, req.Model)
			if deployment == "" || deployment[0] == '.' || strings.ContainsAny(deployment, `/\`) {
				return nil, wire.Invalid("%.80q is not the name of an Azure deployment", deployment)
			}
			target.Path += "/deployments/" + deployment
		}
	}
	target.Path += "/" + path
	target.RawQuery = strings.Trim(target.RawQuery+"&"+query, "&")
	return &target, nil
}

// keyHeaders are where callers put their keys.
var keyHeaders = []string{"Authorization", "X-Api-Key", "Api-Key"}

// CallerKey returns the key in a request's header, or "".
func CallerKey(header http.Header) string {
	for _, name := range keyHeaders {
		if value := header.Get(name); value != "" {
			if scheme, key, ok := strings.Cut(value, " "); ok && strings.EqualFold(scheme, "Bearer") {
				return strings.TrimSpace(key)
			}
			return value
		}
	}
	return ""
}

// RemoveKeys takes the caller's keys out of a header.
func RemoveKeys(header http.Header) {
	for _, name := range keyHeaders {
		delete(header, name)
	}
}

// header returns the request's header, the key in it, and whether that key is Handrail's own.
func (e *Endpoint) header(protocol wire.Protocol, req *llm.Request) (header http.Header, key string, own bool) {
	header = make(http.Header, len(req.Header)+2)
	CopyHeader(header, req.Header)
	header["Content-Type"] = []string{"application/json"}
	if FamilyOf(protocol.Name()) == Anthropic && header.Get("Anthropic-Version") == "" {
		header.Set("Anthropic-Version", "2023-06-01")
	}

	callers := CallerKey(header)
	key = cmp.Or(e.Key, callers)
	if key != callers || key != "" && (!e.native(req) || e.Family == Azure && header.Get("Api-Key") == "" && !isToken(key)) {
		RemoveKeys(header)
		switch {
		case e.Family == Anthropic:
			header.Set("X-Api-Key", key)
		case e.Family == Azure && !isToken(key):
			header.Set("Api-Key", key)
		default:
			header.Set("Authorization", "Bearer "+key)
		}
	}
	if user := e.BaseURL.User; user != nil {
		password, _ := user.Password()
		(&http.Request{Header: header}).SetBasicAuth(user.Username(), password)
	}
	for name, value := range e.Headers {
		header.Set(name, value)
	}
	return header, key, key != callers
}

// isToken tells Microsoft Entra's tokens, which are JWTs, from Azure's API keys.
func isToken(key string) bool { return strings.HasPrefix(key, "eyJ") }

// CopyHeader copies the headers that a proxy passes on, in either direction: not those of one
// connection or one encoding of the body, nor those that belong to a site, nor Handrail's own.
func CopyHeader(to, from http.Header) {
	for name, values := range from {
		switch name {
		case "Connection", "Keep-Alive", "Proxy-Authorization", "Proxy-Authenticate", "Proxy-Connection", "Te", "Trailer",
			"Transfer-Encoding", "Upgrade", "Expect", "Host", "Date",
			"Content-Length", "Content-Type", "Content-Encoding", "Accept-Encoding", "Content-Md5", "Etag",
			"Cookie", "Set-Cookie", "Origin", "Referer", "Location", "Alt-Svc", "Strict-Transport-Security":
		default:
			if !strings.HasPrefix(name, "X-Handrail-") && !strings.HasPrefix(name, "Access-Control-") {
				to[name] = values
			}
		}
	}
	for _, names := range from["Connection"] {
		for name := range strings.SplitSeq(names, ",") {
			to.Del(strings.TrimSpace(name))
		}
	}
}
