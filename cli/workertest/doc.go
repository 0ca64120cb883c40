// Package workertest tests runs that are spread over workers, as separate processes on a real Postgres.
package workertest
