// Package conformance replays cases that were recorded from NeMo Guardrails. README.md has their format.
package conformance
