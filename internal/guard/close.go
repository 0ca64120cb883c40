package guard

import (
	"errors"
	"io"
	"time"
)

// end lets go of what a request held.
func (r *run) end() {
	r.memory.Release()
	r.open.Add(-1)
}

// Close waits for the open requests to end, async rails included, and then closes each check that
// is an [io.Closer]. Only the first call does anything.
func (g *Guard) Close() error {
	if g.closed.Swap(true) {
		return nil
	}
	for g.open.Load() > 0 || g.monitoring.Load() > 0 { // asking costs requests less than being told would
		time.Sleep(10 * time.Millisecond)
	}
	return CloseRails(g.Rails)
}

// CloseRails closes the checks of rails that no guard is using.
func CloseRails(rails []*Rail) error {
	var faults []error
	for _, rail := range rails {
		if closer, ok := rail.Judge.(io.Closer); ok {
			faults = append(faults, closer.Close())
		}
	}
	return errors.Join(faults...)
}
