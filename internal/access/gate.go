package access

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/handrail-llm/handrail/internal/store"
)

// Policy is how a server is exposed.
type Policy struct {
	// Networked says that it listens beyond loopback.
	Networked bool
	// AllowAnonymous lets in callers who have no key, even if it is networked or has keys.
	AllowAnonymous bool
	// Hosts are further names by which callers who have no key may reach it.
	Hosts []string
}

// ErrNoKeys says that a networked server would have to turn every caller away.
var ErrNoKeys = errors.New(`listening beyond loopback needs a key: make one with "handrail keys create NAME", ` +
	"or give --allow-anonymous to let in anyone who can reach the port")

// Gate admits requests. It is safe for concurrent use.
type Gate struct {
	policy Policy
	store  *store.Store
	// callers holds the keys in use, by hash.
	callers atomic.Pointer[map[string]*Caller]
	// keyed says that a key has been made. Revoking keys never undoes that.
	keyed atomic.Bool

	refreshing sync.Mutex
	// misses bounds how often an unknown key makes the gate look in the store.
	misses *rate.Limiter
}

// NewGate reads the keys in a store. Run [Gate.Watch] to keep up with them.
func NewGate(ctx context.Context, s *store.Store, policy Policy) (*Gate, error) {
	g := &Gate{policy: policy, store: s, misses: rate.NewLimiter(5, 5)}
	g.callers.Store(new(map[string]*Caller))
	if err := g.refresh(ctx); err != nil {
		return nil, fmt.Errorf("read the keys in %s: %w", s, err)
	}
	if policy.Networked && !policy.AllowAnonymous && len(*g.callers.Load()) == 0 {
		return nil, ErrNoKeys
	}
	return g, nil
}

const refreshInterval = time.Second

// Watch reads the keys every second until ctx ends. While the store is lost, which shows in the
// server's readiness, the last that were read stay in force.
func (g *Gate) Watch(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(refreshInterval):
			_ = g.refresh(ctx)
		}
	}
}

func (g *Gate) refresh(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	g.refreshing.Lock()
	defer g.refreshing.Unlock()
	keys, err := g.store.Keys(ctx)
	if err != nil {
		return err
	}
	before, callers := *g.callers.Load(), map[string]*Caller{}
	for _, key := range keys {
		if !key.Revoked.IsZero() {
			continue
		}
		if callers[key.Hash] = before[key.Hash]; callers[key.Hash] == nil { // a known one keeps its limiter
			callers[key.Hash] = newCaller(key)
		}
	}
	g.callers.Store(&callers)
	if len(keys) > 0 {
		g.keyed.Store(true)
	}
	return nil
}

// NeedsKey reports whether callers without a key are turned away.
func (g *Gate) NeedsKey() bool {
	return !g.policy.AllowAnonymous && (g.policy.Networked || g.keyed.Load())
}

// Admit returns the caller if they may make a request that needs the scope, or else an error for
// them. Either way it takes Handrail's keys out of the request, so that none can go upstream.
func (g *Gate) Admit(r *http.Request, scope string) (*Caller, error) {
	caller, err := g.identify(r)
	if err == nil {
		err = caller.Need(scope)
	}
	if err == nil && (scope == Chat || scope == Checks) {
		err = caller.spend()
	}
	return caller, err
}

func (g *Gate) identify(r *http.Request) (*Caller, error) {
	secret := takeKey(r)
	if secret == "" {
		switch {
		case g.NeedsKey():
			return nil, unauthorized("this server needs a Handrail key: send it as the API key, or in the %s header", keyHeader)
		case g.policy.Networked || g.keyed.Load():
			return stranger, g.policy.checkKeyless(r)
		}
		return owner, g.policy.checkKeyless(r)
	}
	hash := Hash(secret)
	caller := (*g.callers.Load())[hash]
	if caller == nil && g.misses.Allow() && g.refresh(r.Context()) == nil { // it may have been made just now
		caller = (*g.callers.Load())[hash]
	}
	if caller == nil {
		return nil, unauthorized("the Handrail key is unknown or revoked")
	}
	return caller, nil
}
