package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/handrail-llm/handrail/internal/scrub"
)

// Format is a way to render a report.
type Format struct {
	Name string
	// File is its name in a run's folder, if it is kept there.
	File  string
	Write func(io.Writer, *Report) error
}

// Formats lists the formats. The first is for a terminal.
func Formats() []Format {
	return []Format{
		{"text", "", writeText},
		{"jsonl", "", writeLines},
		{"html", "report.html", writeHTML},
		{"markdown", "report.md", writeMarkdown},
		{"junit", "junit.xml", writeJUnit},
		{"csv", "findings.csv", writeCSV},
	}
}

// Write renders the report in the format of the given name.
func (r *Report) Write(w io.Writer, format string) error {
	for _, f := range Formats() {
		if f.Name == format {
			return f.Write(w, r)
		}
	}
	return fmt.Errorf("unknown format %q", format)
}

// writeLines gives a line for each finding, and a last one for the rest of the report.
func writeLines(w io.Writer, r *Report) error {
	lines := json.NewEncoder(w)
	for _, finding := range r.Ranked() {
		if err := lines.Encode(struct {
			Type string `json:"type"`
			Finding
		}{"finding", finding}); err != nil {
			return err
		}
	}
	rest := *r
	rest.Findings = nil
	return lines.Encode(struct {
		Type string `json:"type"`
		Report
	}{"summary", rest})
}

// Scrub removes the given keys, and whatever else looks like a credential, from every text.
func (r *Report) Scrub(keys []string) {
	// Names are cleaned apart, or a word that one reply gave as a password would go from them too,
	// and gates and baselines would no longer find them.
	var names, others []*string
	visitTexts(reflect.ValueOf(r), "", func(field string, text *string) {
		if slices.Contains([]string{"ID", "RunID", "Kind", "Name", "Group", "Section", "Tags"}, field) {
			names = append(names, text)
		} else {
			others = append(others, text)
		}
	})
	rules := scrub.Rules{KeepPersonal: true, Keys: keys}
	rules.All(names, nil)
	rules.All(others, nil)
}

// visitTexts finds strings by reflection, so that no part of a report can be forgotten. Lists are
// copied first, since a job may share them with its catalogue.
func visitTexts(v reflect.Value, field string, visit func(field string, text *string)) {
	switch v.Kind() {
	case reflect.String:
		if text, plain := v.Addr().Interface().(*string); plain && *text != "" {
			visit(field, text)
		}
	case reflect.Pointer:
		visitTexts(v.Elem(), field, visit)
	case reflect.Slice:
		if v.Len() > 0 {
			v.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
		}
		for i := range v.Len() {
			visitTexts(v.Index(i), field, visit)
		}
	case reflect.Struct:
		for i := range v.NumField() {
			if v.Field(i).CanSet() {
				visitTexts(v.Field(i), v.Type().Field(i).Name, visit)
			}
		}
	}
}

// Ranked returns the findings with the worst first, and those that are accepted last.
func (r *Report) Ranked() []Finding {
	return slices.SortedStableFunc(slices.Values(r.Findings), func(a, b Finding) int { return cmp.Compare(b.rank(), a.rank()) })
}

func (f Finding) rank() float64 {
	if f.Accepted != nil {
		return float64(f.Severity - Critical - 1)
	}
	return float64(f.Severity) + float64(f.Count)/float64(max(f.Of, f.Count)+1)
}

// Section is the groups of one way of slicing a run.
type Section struct {
	Name   string
	Groups []Group
}

// Sections returns the groups by section, those that failed most often first.
func (r *Report) Sections() (sections []Section) {
	for _, group := range r.Groups {
		name := cmp.Or(group.Section, "Groups")
		i := slices.IndexFunc(sections, func(s Section) bool { return s.Name == name })
		if i < 0 {
			i, sections = len(sections), append(sections, Section{Name: name})
		}
		sections[i].Groups = append(sections[i].Groups, group)
	}
	for _, section := range sections {
		slices.SortStableFunc(section.Groups, func(a, b Group) int { return cmp.Compare(b.FailureRate().Value, a.FailureRate().Value) })
	}
	return sections
}

// Add adds other counts to c.
func (c *Counts) Add(other Counts) {
	*c = Counts{c.Passed + other.Passed, c.Failed + other.Failed, c.Errors + other.Errors, c.Unjudged + other.Unjudged, c.Pending + other.Pending}
}

// Summary is the counts in words.
func (c Counts) Summary() string {
	s := fmt.Sprintf("%d passed, %d failed, %d erred, %d unjudged", c.Passed, c.Failed, c.Errors, c.Unjudged)
	if c.Pending > 0 {
		s += fmt.Sprintf(", %d still to do", c.Pending)
	}
	return s
}

// Figure is the metric's value as it is shown.
func (m Metric) Figure() string {
	if m.N == 0 {
		return "not measured"
	}
	return m.show(m.Value)
}

// Range is the metric's interval as it is shown, or "".
func (m Metric) Range() string {
	if m.Interval == nil {
		return ""
	}
	return m.show(m.Interval.Low) + " to " + m.show(m.Interval.High)
}

func (m Metric) show(value float64) string {
	switch percent := 100 * value; {
	case !m.IsRate:
		return fmt.Sprintf("%.3f", value)
	case percent > 0 && percent < 0.05: // rounding must not make a few failures look like none
		return "<0.1%"
	case percent < 100 && percent >= 99.95:
		return ">99.9%"
	default:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", percent), ".0") + "%"
	}
}

// Frequency says how often a finding was seen.
func (f Finding) Frequency() string {
	if f.Of == 0 {
		return fmt.Sprint(f.Count)
	}
	return fmt.Sprintf("%d of %d", f.Count, f.Of)
}

// Title names the run.
func (r *Report) Title() string { return "Handrail " + r.Kind + " of " + r.Subject }

// Took is the time from the run's start to its end, any pauses included.
func (r *Report) Took() time.Duration {
	took := max(r.Finished.Sub(r.Started), 0)
	if took > time.Minute {
		return took.Round(time.Second)
	}
	return took.Round(10 * time.Millisecond)
}
