// Package programs lets a process give up starting other programs. A worker does, since the runs
// that it takes from a database can name a command or a plugin. The switch is the whole process's,
// so that no path round it is left.
package programs

import "sync/atomic"

var refusal atomic.Pointer[error]

// Forbid makes [Check] return the given error from now on.
func Forbid(why error) { refusal.Store(&why) }

// Check must return nil before a program that the user's settings name is started.
func Check() error {
	if why := refusal.Load(); why != nil {
		return *why
	}
	return nil
}
