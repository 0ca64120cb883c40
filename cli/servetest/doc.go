// Package servetest tests "handrail serve" as an operator meets it: real processes, signals, files
// and databases. It has no code of its own.
package servetest
