//go:build integration

package conformance

// integration lets cases use the embedding model.
const integration = true
