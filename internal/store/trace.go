package store

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/llm"
	"github.com/handrail-llm/handrail/trace"
)

// Trace is a request's trace as it is stored, already cleaned. Its JSON is the stored format.
//
// Traces are ordered, filtered by time and expired by their ID, which begins with the time. One
// whose Start is set by hand needs an ID from [IDAt].
type Trace struct {
	*trace.Trace
	// Key is the name of the caller's API key.
	Key string `json:"key,omitempty"`
	// Content says how text was kept: "clean", "full" or "none".
	Content string `json:"content,omitempty"`
	// Received is what the caller sent, and Forwarded what the model saw: nothing, if the request
	// never got there.
	Received  []Message `json:"received,omitempty"`
	Forwarded []Message `json:"forwarded,omitempty"`
	// Answered is what the model said, and Returned what the caller got. Each has a message for
	// each choice.
	Answered []Message `json:"answered,omitempty"`
	Returned []Message `json:"returned,omitempty"`
	// Omitted counts the messages of Received that were left out for size. The newest are kept.
	Omitted int `json:"omitted,omitempty"`
}

// Message is a stored message.
type Message struct {
	Role  llm.Role `json:"role"`
	Parts []Part   `json:"parts,omitempty"`
}

// Part is a stored part of a message.
type Part struct {
	Kind llm.Kind `json:"kind"`
	// Name is a tool's or a field's.
	Name string `json:"name,omitempty"`
	Text string `json:"text,omitempty"`
	// Cut says that the end of the text was left out for size.
	Cut bool `json:"cut,omitempty"`
}

// Hits names the rails that hit or acted, whatever came of it, in alphabetical order.
func (t *Trace) Hits() []string {
	var rails []string
	for i := range t.Steps {
		if s := &t.Steps[i]; s.Kind == trace.RailStep && (s.Hit || s.Action != "") {
			rails = append(rails, s.Name)
		}
	}
	slices.Sort(rails)
	return slices.Compact(rails)
}

// preview is the start of what the user last wrote.
func (t *Trace) preview() string {
	const most = 120
	for _, m := range slices.Backward(t.Received) {
		for _, p := range m.Parts {
			if m.Role == llm.User && p.Kind == llm.Text {
				return storable(strings.ToValidUTF8(p.Text[:min(len(p.Text), most)], ""))
			}
		}
	}
	return ""
}

// timeDigits is how many of an id's digits hold its time, in milliseconds.
const timeDigits = 12

// IDAt returns a new trace id for the given time.
func IDAt(t time.Time) string { return idFloor(t) + trace.New().ID[timeDigits:] }

// idFloor sorts after the ids of earlier milliseconds, and before all others.
func idFloor(t time.Time) string { return fmt.Sprintf("%0*x", timeDigits, max(t.UnixMilli(), 0)) }

func timeOf(id string) (time.Time, error) {
	milliseconds, err := strconv.ParseInt(id[:min(len(id), timeDigits)], 16, 64)
	return time.UnixMilli(milliseconds), err
}
