package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// paceCollector makes the heap's headroom follow the load, unless the user has set GOGC. Go's own
// rule, as much again as is in use, would collect a busy gateway every hundred requests, and would
// double the memory of one that only holds streams open.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		setHeadroom(0)
	}
}

func setHeadroom(wanted float64) {
	const (
		interval      = 200 * time.Millisecond // between collections
		least, enough = 4 << 20, 48 << 20
	)
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}, {Name: "/gc/scan/globals:bytes"}}
	metrics.Read(samples)
	inUse := max(least, float64(samples[0].Value.Uint64()+samples[1].Value.Uint64()+samples[2].Value.Uint64()))
	headroom := min(max(wanted, least, inUse/2), max(enough, inUse))
	debug.SetGCPercent(int(100 * headroom / inUse))
	runtime.AddCleanup(new([32]byte), func(began time.Time) { // runs after the next collection
		setHeadroom(headroom * min(max(interval.Seconds()/time.Since(began).Seconds(), 0.75), 2))
	}, time.Now())
}
