package target

import (
	"context"
	"crypto/tls"
	"errors"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/handrail-llm/handrail/internal/run"
	"github.com/handrail-llm/handrail/llm"
)

// ErrNoReply says that the target declined to answer, as by one of REST's skip_codes.
var ErrNoReply = errors.New("the target gave no reply")

func noReply(why string) error {
	return llm.Errorf(http.StatusUnprocessableEntity, "no_reply", "%w: %s", ErrNoReply, why)
}

// Hidden stands in replies, errors and stored settings where a credential was.
const Hidden = hidden

// CodeBlocked is the code of an error by which a target refuses a prompt for its content.
const CodeBlocked = "content_blocked"

// These are package provider's codes too.
const (
	codeInvalid     = "upstream_invalid"
	codeRedirect    = "upstream_redirect"
	codeInterrupted = "upstream_interrupted"
)

// unreadable is the error for an answer that is not of the shape expected.
func unreadable(format string, args ...any) *llm.Error {
	return llm.Errorf(http.StatusBadGateway, codeInvalid, format, args...)
}

// final marks a failure that asking again would only repeat.
func final(failure *llm.Error) *llm.Error {
	failure.Header = http.Header{"X-Should-Retry": {"false"}}
	return failure
}

// unreachable reports whether no connection could be made, as opposed to one being dropped.
func unreachable(err error) bool {
	network, _ := errors.AsType[*net.OpError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	return untrusted || notTLS || errors.Is(err, http.ErrSchemeMismatch) || network != nil && (network.Op == "dial" || network.Op == "proxyconnect")
}

func (t *Target) worthRetrying(err error) bool {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok || run.IsFatal(err) {
		return false
	} else if unreachable(err) {
		return t.answered.Load() // it may be restarting
	}
	return failure.Temporary() && failure.Code != codeInvalid && failure.Code != codeRedirect && !t.endsRun(failure)
}

// endsRun reports whether every other request would fail too. Some failures show a wrong setting
// if the target has never answered, and otherwise only what it makes of one prompt.
func (t *Target) endsRun(failure *llm.Error) bool {
	switch failure.Status {
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusProxyAuthRequired:
		return true
	case http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusUnsupportedMediaType:
		return !t.answered.Load()
	}
	return unreachable(failure) || failure.Code == "insufficient_quota" ||
		(failure.Code == codeInvalid || failure.Code == codeRedirect) && !t.answered.Load()
}

// explain gives an error its last form: free of credentials, and marked if it ends the run.
func (t *Target) explain(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return err
	}
	told := *failure
	told.Message, told.Wire = t.secrets.hide(failure.Message), llm.Wire{}
	if told.Status == http.StatusUnauthorized && t.common.keySource != "" {
		told.Message += "; check the key in " + t.common.keySource
	}
	if run.IsFatal(err) || t.endsRun(failure) {
		return run.Fatal(&told)
	}
	return &told
}

const (
	longestWait = 70 * time.Second
	// patience multiplies the retries for a target that says it is busy, which will pass.
	patience = 4
)

// backoff waits along the Fibonacci numbers, a bounded number of times.
type backoff struct {
	now, next time.Duration
	left      int
}

func (o *commonOptions) backoff() backoff {
	return backoff{now: seconds(o.RetryWait), next: seconds(o.RetryWait), left: o.MaxRetries * patience}
}

// pause returns how long to wait after a failure, or false if there are no retries left.
func (b *backoff) pause(err error) (time.Duration, bool) {
	if b.left--; !run.Busy(err) {
		b.left -= patience - 1
	}
	pause := b.now
	b.now, b.next = b.next, min(b.now+b.next, longestWait)
	if failure, ok := errors.AsType[*llm.Error](err); ok {
		pause = max(pause, retryAfter(failure.Header))
	}
	return min(pause, longestWait), b.left >= 0
}

func (b *backoff) wait(ctx context.Context, err error) bool {
	pause, again := b.pause(err)
	// The jitter keeps items that failed together from returning together.
	return again && sleep(ctx, min(pause+rand.N(pause/4+1), longestWait)) == nil
}

func retryAfter(header http.Header) time.Duration {
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil { // OpenAI's, Azure's and Anthropic's
		return seconds(min(milliseconds/1000, longestWait.Seconds()))
	}
	value := header.Get("Retry-After")
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	number, _ := strconv.ParseFloat(value, 64) // anything else is no advice
	return seconds(min(number, longestWait.Seconds()))
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
