package report

import "io"

// Format is a way to render a report.
type Format struct {
	Name string
	// File is its name in a run's folder, if it is kept there.
	File  string
	Write func(io.Writer, *Report) error
}

// Formats lists the formats.
func Formats() []Format { return nil }
