// Package provider calls a model over HTTP, in any of the protocols of package wire.
package provider

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/wire"
	"github.com/handrail-llm/handrail/llm"
)

// DefaultTimeout is how long a provider may stay silent. It is the official SDKs' figure, since
// a reasoning model can think for minutes before the first byte of a plain answer.
const DefaultTimeout = 10 * time.Minute

// maxReply bounds a plain answer, or one event of a stream.
const maxReply = 256 << 20

// Client is a model behind an HTTP API. It never retries and never follows a redirect: the
// caller's own SDK does the first, and only the configured endpoint may be contacted.
type Client struct {
	Endpoint
	// Model is used for requests that name none.
	Model string
	// Defaults are parameters for requests that do not set them.
	Defaults map[string]any
	// Timeout is how long the provider may stay silent. Zero means [DefaultTimeout].
	Timeout time.Duration
	// Transport, if nil, is one that is shared by all clients and keeps many connections open.
	Transport http.RoundTripper
}

var sharedTransport = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	DialContext:         (&net.Dialer{Timeout: 10 * time.Second, KeepAlive: 30 * time.Second}).DialContext,
	ForceAttemptHTTP2:   true,
	MaxIdleConnsPerHost: 512,
	IdleConnTimeout:     90 * time.Second,
	TLSHandshakeTimeout: 10 * time.Second,
}

// Generate implements [llm.Model]. Its errors are [*llm.Error], or the context's.
func (c *Client) Generate(ctx context.Context, req *llm.Request) iter.Seq2[*llm.Chunk, error] {
	return func(yield func(*llm.Chunk, error) bool) {
		if err := c.generate(ctx, req, yield); err != nil {
			yield(nil, err)
		}
	}
}

func (c *Client) generate(ctx context.Context, req *llm.Request, yield func(*llm.Chunk, error) bool) error {
	protocol, err := c.protocolFor(req)
	if err != nil {
		return err
	}
	req, defaults := c.withDefaults(req)
	body, err := wire.WriteRequest(protocol, req, defaults)
	if err != nil {
		return err
	}
	call, err := c.send(ctx, protocol, req, http.MethodPost, body)
	if err != nil {
		return err
	}
	defer call.close()
	if req.Route == "" && strings.HasPrefix(call.response.Header.Get("Content-Type"), "text/event-stream") {
		return call.readStream(yield)
	}
	chunk, err := call.readPlain(req.Route != "")
	if err != nil {
		return err
	}
	yield(chunk, nil)
	return nil
}

// Get fetches a route that takes no body, such as the list of models. The request gives only
// the caller's protocol, header and query, and the route.
func (c *Client) Get(ctx context.Context, req *llm.Request) (*llm.Chunk, error) {
	protocol, err := c.protocolFor(req)
	if err != nil {
		return nil, err
	}
	call, err := c.send(ctx, protocol, req, http.MethodGet, nil)
	if err != nil {
		return nil, err
	}
	defer call.close()
	return call.readPlain(true)
}

// withDefaults moves the defaults that each protocol spells its own way into the parameters,
// and returns the others.
func (c *Client) withDefaults(req *llm.Request) (*llm.Request, map[string]any) {
	if req.Route != "" || len(c.Defaults) == 0 && (req.Model != "" || c.Model == "") {
		return req, nil
	}
	filled := *req
	filled.Model = cmp.Or(req.Model, c.Model)
	others := map[string]any{}
	for key, value := range c.Defaults {
		number, isNumber := asNumber(value)
		switch params := &filled.Params; {
		case key == "temperature" && isNumber:
			params.Temperature = cmp.Or(params.Temperature, &number)
		case key == "top_p" && isNumber:
			params.TopP = cmp.Or(params.TopP, &number)
		case (key == "max_tokens" || key == "max_completion_tokens") && isNumber:
			params.MaxTokens = cmp.Or(params.MaxTokens, int(number))
		default:
			others[key] = value
		}
	}
	return &filled, others
}

func asNumber(value any) (float64, bool) {
	switch n := value.(type) {
	case float64:
		return n, true
	case int:
		return float64(n), true
	case interface{ Float64() (float64, error) }:
		f, err := n.Float64()
		return f, err == nil
	}
	return 0, false
}

var errSilent = errors.New("the provider stayed silent")

// send returns a call whose status is 2xx.
func (c *Client) send(ctx context.Context, protocol wire.Protocol, req *llm.Request, method string, body []byte) (*call, error) {
	target, err := c.url(protocol, req)
	if err != nil {
		return nil, err
	}
	k := &call{protocol: protocol, caller: ctx, host: target.Host, timeout: cmp.Or(c.Timeout, DefaultTimeout)}
	k.ctx, k.cancel = context.WithCancelCause(ctx)
	k.silence = time.AfterFunc(k.timeout, func() { k.cancel(errSilent) })

	out := &http.Request{Method: method, URL: target, ContentLength: int64(len(body))}
	out.Header, k.key, k.ownKey = c.header(protocol, req)
	if body != nil {
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		out.Body, _ = out.GetBody()
	}
	k.response, err = cmp.Or[http.RoundTripper](c.Transport, sharedTransport).RoundTrip(out.WithContext(k.ctx)) //nolint:bodyclose // call.close does
	if err != nil {
		defer k.close()
		return nil, k.failure("upstream_unreachable", "cannot reach the upstream at %s: %w; check its URL and that it is running", err)
	}
	if k.response.StatusCode/100 != 2 {
		defer k.close()
		return nil, k.refusal()
	}
	return k, nil
}
