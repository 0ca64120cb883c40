package access

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/llm"
)

// Caller is whoever made a request.
type Caller struct {
	// Name is the key's, and is empty for a caller without one.
	Name    string
	grants  store.Grants
	limiter *rate.Limiter
}

var (
	owner    = &Caller{grants: store.Grants{Scopes: []string{Admin}}}
	stranger = &Caller{grants: store.Grants{Scopes: []string{Chat, Checks, Metrics}}}
	nobody   = &Caller{}
)

// Owner is the caller who may do anything: one on a keyless server's own machine.
func Owner() *Caller { return owner }

func newCaller(key store.Key) *Caller {
	c := &Caller{Name: key.Name, grants: key.Grants}
	if key.Requests > 0 {
		c.limiter = rate.NewLimiter(rate.Limit(float64(key.Requests)/float64(key.Seconds)), key.Requests)
	}
	return c
}

type contextKey struct{}

// Into returns a context that carries the caller.
func Into(ctx context.Context, c *Caller) context.Context {
	return context.WithValue(ctx, contextKey{}, c)
}

// From returns the context's caller, or else one who has no scope.
func From(ctx context.Context) *Caller {
	if c, ok := ctx.Value(contextKey{}).(*Caller); ok {
		return c
	}
	return nobody
}

// Need returns the error for a caller who lacks a scope, or nil.
func (c *Caller) Need(scope string) error {
	switch {
	case slices.Contains(c.grants.Scopes, scope), slices.Contains(c.grants.Scopes, Admin):
		return nil
	case c.Name == "":
		return unauthorized("this needs a Handrail key with the %s scope; make one with \"handrail keys create NAME --scope %[1]s\"", scope)
	}
	return llm.Errorf(http.StatusForbidden, "insufficient_scope", "the key %q lacks the %s scope", c.Name, scope)
}

// MayUse returns the error for a caller who may not use a config, or nil.
func (c *Caller) MayUse(config string) error {
	if len(c.grants.Configs) == 0 || slices.Contains(c.grants.Configs, config) {
		return nil
	}
	return llm.Errorf(http.StatusForbidden, "config_forbidden", "the key %q may not use the config %.80q", c.Name, config)
}

// spend counts a request against the caller's rate, or says how long to wait.
func (c *Caller) spend() error {
	now := time.Now()
	if c.limiter == nil || c.limiter.AllowN(now, 1) {
		return nil
	}
	seconds := max(int(math.Ceil((1-c.limiter.TokensAt(now))/float64(c.limiter.Limit()))), 1)
	refusal := llm.Errorf(http.StatusTooManyRequests, "rate_limit_exceeded",
		"the key %q may make %d requests in %d s; try again in %d s", c.Name, c.grants.Requests, c.grants.Seconds, seconds)
	refusal.Header = http.Header{"Retry-After": {strconv.Itoa(seconds)}}
	return refusal
}

func unauthorized(format string, args ...any) error {
	return llm.Errorf(http.StatusUnauthorized, "invalid_api_key", format, args...)
}
