package python

import "syscall"

// The kernel kills the worker when Handrail dies, even if it is too stuck to see its input close.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
