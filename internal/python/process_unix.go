//go:build unix

package python

import (
	"os"
	"syscall"
)

// A worker leads a group of its own, so that Ctrl-C spares it while requests drain, and so that
// what it has started is killed with it.
func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }

// dumpStacks has the worker print where each of its threads is, even if none of them can run.
func dumpStacks(p *os.Process) { _ = p.Signal(syscall.SIGUSR1) }
