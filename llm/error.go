package llm

import (
	"fmt"
	"net/http"
)

// Error is a failure with an HTTP status: a provider's own, or Handrail's.
type Error struct {
	Status int
	// Code names the kind of failure for programs, such as "rate_limit_exceeded".
	Code    string
	Message string
	// Header goes with the error to the caller: Retry-After, rate limits, x-should-retry.
	Header http.Header
	// Wire holds the provider's body, which a caller on the same protocol gets unchanged.
	Wire Wire
	// Cause is the Go error behind this one, if any.
	Cause error
}

// Errorf returns an [Error] whose Cause is the argument of a %w verb.
func Errorf(status int, code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Status: status, Code: code, Message: err.Error(), Cause: err}
}

func (e *Error) Error() string { return e.Message }

func (e *Error) Unwrap() error { return e.Cause }

// Temporary reports whether the same request may succeed later, as the official SDKs judge it.
func (e *Error) Temporary() bool {
	if advice := e.Header.Get("X-Should-Retry"); advice != "" {
		return advice == "true"
	}
	switch e.Status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return e.Status >= http.StatusInternalServerError
}
