// Package access decides who may call the gateway, and how often.
//
// A [Gate] knows the keys in the store by their hashes, and reads them again every second. Until
// a first key is made, a server on loopback is open to the programs of its own machine, but not to
// the pages in its browser (origin.go).
package access

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/handrail-llm/handrail/internal/store"
	"github.com/handrail-llm/handrail/internal/text"
)

// The scopes: each is something that a key may be allowed to do.
const (
	Chat    = "chat"    // call models through the gateway, and list them
	Checks  = "checks"  // run the rails with no model
	Options = "options" // send request options that weaken the rails
	Metrics = "metrics" // read /metrics
	Admin   = "admin"   // all of those, and the console
)

// Scopes lists every scope.
func Scopes() []string { return []string{Chat, Checks, Options, Metrics, Admin} }

const keyPrefix = "hr_"

var (
	keyPattern  = regexp.MustCompile(keyPrefix + `[A-Za-z0-9]{40,}`)
	namePattern = regexp.MustCompile(`^[\pL\pN][\pL\pN._@ -]{0,63}$`)
)

// Create makes a key and stores its hash. The key itself is returned, and cannot be had again.
func Create(ctx context.Context, s *store.Store, name string, grants store.Grants) (secret string, key store.Key, err error) {
	if !namePattern.MatchString(name) || keyPattern.MatchString(name) {
		return "", key, errors.New("a key's name is 1 to 64 letters, digits, spaces and . _ @ -, starts with a letter or digit, and is not itself a key")
	}
	for _, scope := range grants.Scopes {
		if !slices.Contains(Scopes(), scope) {
			return "", key, fmt.Errorf("unknown scope %q%s", scope, text.Hint(scope, Scopes()))
		}
	}
	switch {
	case len(grants.Scopes) == 0:
		return "", key, errors.New("a key needs at least one scope")
	case len(grants.Configs) > 0 && slices.Contains(grants.Scopes, Admin):
		return "", key, errors.New("an admin key cannot be held to some configs, since the console shows them all")
	}
	secret = keyPrefix + rand.Text() + rand.Text()
	key = store.Key{Name: name, Hash: Hash(secret), Hint: secret[len(secret)-4:], Grants: grants, Created: time.Now().UTC()}
	return secret, key, s.AddKey(ctx, key)
}

// Hash returns what is stored of a key. A key has 256 random bits, so a fast hash is enough.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
