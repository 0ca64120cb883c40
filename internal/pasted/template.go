// Package pasted finds the documents, quoted history and question that an application has
// pasted into one message, so that each can take the rails meant for it.
package pasted

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/handrail-llm/handrail/internal/config"
	"github.com/handrail-llm/handrail/internal/text"
	"github.com/handrail-llm/handrail/llm"
)

// Kind says what a section of a message is.
type Kind string

// The kinds of section. All but Fixed are written in braces in a template.
const (
	// Fixed is text of the template itself, or a separator.
	Fixed    Kind = ""
	Document Kind = "documents"
	History  Kind = "history"
	Question Kind = "question"
	// Other is text of the application's own that the template does not spell out.
	Other Kind = "..."
)

// Template is a compiled [config.Marker].
type Template struct {
	config.Marker
	// literals has one more item than holes, which lie between them. The first and last may be empty.
	literals []string
	holes    []Kind
	// widest is the hole that takes whatever is in doubt.
	widest int
}

var holePattern = regexp.MustCompile(`\{(documents|history|question|\.\.\.)\}`)

// Compile checks a config's markers, and expands its presets.
func Compile(markers []config.Marker) ([]Template, error) {
	var (
		templates []Template
		faults    []error
	)
	for _, marker := range markers {
		expanded := []config.Marker{marker}
		if marker.Preset != "" {
			if expanded = presets[marker.Preset]; expanded == nil {
				faults = append(faults, marker.Pos.Errorf("unknown context preset %q%s", marker.Preset, text.Hint(marker.Preset, Presets())))
			}
		}
		for _, m := range expanded {
			m.Always = marker.Always
			template, err := compile(m)
			if err != nil {
				faults = append(faults, marker.Pos.Errorf("this template %w", err))
			}
			templates = append(templates, template)
		}
	}
	return templates, errors.Join(faults...)
}

// Presets returns the names of the presets.
func Presets() []string { return slices.Sorted(maps.Keys(presets)) }

func compile(marker config.Marker) (Template, error) {
	t := Template{Marker: marker, literals: holePattern.Split(marker.Template, -1)}
	for _, hole := range holePattern.FindAllStringSubmatch(marker.Template, -1) {
		t.holes = append(t.holes, Kind(hole[1]))
	}
	t.widest = slices.IndexFunc(t.holes, func(k Kind) bool { return k == Document || k == History })
	switch {
	case t.widest < 0 && !marker.Helper:
		return t, errors.New("needs {documents} or {history} where the application pastes them")
	case strings.TrimSpace(strings.Join(t.literals, "")) == "":
		return t, errors.New("needs some of the application's own words, by which to know it")
	case len(t.literals) > 2 && slices.Contains(t.literals[1:len(t.literals)-1], ""):
		return t, errors.New("needs some text between one {…} and the next")
	}
	if t.widest < 0 {
		t.widest = len(t.holes)
	}
	return t, nil
}

// Section is a run of a message's text.
type Section struct {
	Kind Kind
	Text string
}

// Split is a message taken apart. Its sections, joined, are the message.
type Split struct {
	Sections []Section
	Template *Template
	// Doubtful says that a marker stands in the text twice, so what counts as pasted may hold
	// some of the question.
	Doubtful bool
}

// Find splits a system or user message by the first template that fits. Helper templates are
// tried only if the request could be a helper call.
func Find(templates []Template, role llm.Role, message string, couldBeHelper bool) (Split, bool) {
	for i := range templates {
		t := &templates[i]
		if t.Role != "" && t.Role != string(role) || t.Helper && !couldBeHelper {
			continue
		}
		if starts, ok := t.locate(message); ok {
			return t.split(role, message, starts), true
		}
	}
	return Split{}, false
}

// locate returns where each literal starts. No framework escapes what it pastes, so a document
// may hold a marker: those before the widest hole are taken early, and those after it late.
func (t *Template) locate(message string) ([]int, bool) {
	starts := make([]int, len(t.literals))
	from, to := 0, len(message)
	for i, literal := range t.literals[:t.widest+1] {
		at := strings.Index(message[from:], literal)
		if at < 0 {
			return nil, false
		}
		starts[i] = from + at
		from = starts[i] + len(literal)
	}
	for i := len(t.literals) - 1; i > t.widest; i-- {
		at := strings.LastIndex(message[from:to], t.literals[i])
		if at < 0 {
			return nil, false
		}
		starts[i] = from + at
		to = starts[i]
	}
	return starts, true
}

func (t *Template) split(role llm.Role, message string, starts []int) Split {
	split := Split{Template: t}
	add := func(kind Kind, s string) {
		if s != "" {
			split.Sections = append(split.Sections, Section{kind, s})
		}
	}
	outside := Question
	if role == llm.System {
		outside = Other
	}
	at := 0
	for i, literal := range t.literals {
		switch hole := message[at:starts[i]]; {
		case i == 0:
			add(outside, hole)
		case t.holes[i-1] == Document || t.holes[i-1] == History:
			t.separate(t.holes[i-1], hole, add)
		default:
			add(t.holes[i-1], hole)
		}
		add(Fixed, literal)
		at = starts[i] + len(literal)
		holdsQuestion := role == llm.User || slices.Contains(t.holes, Question)
		split.Doubtful = split.Doubtful || holdsQuestion && literal != "" && strings.Count(message, literal) > 1
	}
	add(outside, message[at:])
	return split
}

// separate cuts pasted text at the separator. Its leading space stays between the two sections,
// and the rest, such as a tag or a speaker's name, goes with the second.
func (t *Template) separate(kind Kind, pasted string, add func(Kind, string)) {
	separator := cmp.Or(t.Separator, "\n\n")
	opener := strings.TrimLeft(separator, " \t\r\n")
	first := true
	for piece := range strings.SplitSeq(pasted, separator) {
		if !first {
			add(Fixed, separator[:len(separator)-len(opener)])
			piece = opener + piece
		}
		add(kind, piece)
		first = false
	}
}
