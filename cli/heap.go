package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// leastHeadroom is how much may be allocated between collections, however little is in use. The
// gateway keeps so little that Go's default, as much again, would collect every hundred requests.
const leastHeadroom = 48 << 20

// keepHeadroom resets the collector's pace after each collection, unless the user has set it.
func keepHeadroom() {
	if os.Getenv("GOGC") != "" {
		return
	}
	inUse := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/stack:bytes"}}
	metrics.Read(inUse)
	const leastHeap = 4 << 20 // the runtime's own, which it multiplies by the percentage
	debug.SetGCPercent(int(max(100, 100*leastHeadroom/max(inUse[0].Value.Uint64()+inUse[1].Value.Uint64(), leastHeap))))
	runtime.AddCleanup(new([32]byte), func(struct{}) { keepHeadroom() }, struct{}{})
}
