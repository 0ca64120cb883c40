//go:build !integration

package conformance

const integration = false
