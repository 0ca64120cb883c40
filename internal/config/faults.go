package config

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/handrail-llm/handrail/internal/text"
)

// maxFaults is how many errors, and how many warnings, one load reports.
const maxFaults = 100

// faults collects what is wrong with a config, so that all of it can be mended in one go.
type faults struct {
	errors, warnings []*Error
	// failures counts errors, with the repeats and those past maxFaults.
	failures int
}

func (f *faults) errorf(pos Pos, format string, args ...any) {
	f.failures++
	f.errors = note(f.errors, pos, format, args...)
}

func (f *faults) warnf(pos Pos, format string, args ...any) {
	f.warnings = note(f.warnings, pos, format, args...)
}

// note leaves out repeats, which arise when a faulty value is used again through an alias.
func note(notes []*Error, pos Pos, format string, args ...any) []*Error {
	if len(notes) == maxFaults {
		return notes
	}
	message := text.ForTerminal(fmt.Sprintf(format, args...))
	if slices.ContainsFunc(notes, func(e *Error) bool { return e.Pos == pos && e.Err.Error() == message }) {
		return notes
	}
	return append(notes, &Error{Pos: pos, Err: errors.New(message)})
}

func inOrder(notes []*Error) []*Error {
	slices.SortStableFunc(notes, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line, a.Pos.Column-b.Pos.Column)
	})
	return notes
}

func (f *faults) err() error {
	var all []error
	for _, e := range inOrder(f.errors) {
		all = append(all, e)
	}
	if len(all) == maxFaults {
		all = append(all, &Error{Err: fmt.Errorf("stopped after %d errors", maxFaults)})
	}
	return errors.Join(all...)
}
