package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
)

type junitCounts struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Skipped  int `xml:"skipped,attr"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func (c *junitCounts) add(test junitCase) {
	c.Tests++
	switch {
	case test.Failure != nil:
		c.Failures++
	case test.Error != nil:
		c.Errors++
	case test.Skipped != nil:
		c.Skipped++
	}
}

// writeJUnit makes a test of each gate and group, so that tests keep their names from run to run.
// Some test fails exactly when the run does: findings that the gates allow are only output.
func writeJUnit(w io.Writer, r *Report) error {
	root := struct {
		XMLName xml.Name `xml:"testsuites"`
		Name    string   `xml:"name,attr"`
		junitCounts
		Time   float64       `xml:"time,attr"`
		Suites []*junitSuite `xml:"testsuite"`
	}{Name: oneLine(r.Title()), Time: r.Took().Seconds()}
	add := func(suite string, test junitCase) {
		suite = oneLine(suite)
		if n := len(root.Suites); n == 0 || root.Suites[n-1].Name != suite {
			root.Suites = append(root.Suites, &junitSuite{Name: suite})
		}
		last := root.Suites[len(root.Suites)-1]
		test.Class, test.Name = "handrail."+oneLine(r.Kind)+"."+suite, oneLine(test.Name)
		last.Cases = append(last.Cases, test)
		last.add(test)
		root.add(test)
	}

	for _, gate := range r.Gates {
		test := junitCase{Name: gate.Name}
		if !gate.Passed {
			test.Failure = &junitMessage{Message: oneLine(gate.Detail)}
		}
		add("Gates", test)
	}
	for _, section := range r.Sections() {
		for _, group := range section.Groups {
			findings := slices.DeleteFunc(r.Ranked(), func(f Finding) bool { return f.Group != group.Name })
			add(section.Name, r.junitCase(group.Name, group.Counts, findings))
		}
	}
	for _, finding := range r.Ranked() {
		if !slices.ContainsFunc(r.Groups, func(g Group) bool { return g.Name == finding.Group }) {
			counts := Counts{Failed: finding.Count, Passed: max(finding.Of-finding.Count, 0)}
			add("Findings", r.junitCase(finding.Title, counts, []Finding{finding}))
		}
	}
	for _, untested := range r.Untested {
		add("Not tested", junitCase{Name: untested.Name, Skipped: &junitMessage{Message: oneLine(untested.Reason)}})
	}

	content, err := xml.MarshalIndent(root, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, content)
	}
	return err
}

func (r *Report) junitCase(name string, counts Counts, findings []Finding) junitCase {
	var details strings.Builder
	for _, finding := range findings {
		fmt.Fprintf(&details, "%s (%s, %s): %s\n", oneLine(finding.ID), finding.Status(), finding.Frequency(), oneLine(finding.Title))
		for _, evidence := range finding.Evidence[:min(len(finding.Evidence), 3)] {
			fmt.Fprintf(&details, "\n%s\n%s", oneLine(evidence.Reason), evidence.transcript(1000))
		}
	}
	test, message := junitCase{Name: name}, &junitMessage{counts.Summary(), details.String()}
	switch counted := slices.ContainsFunc(findings, func(f Finding) bool { return f.Accepted == nil && f.Severity > Info }); {
	case counted && r.Verdict != Passed:
		test.Failure = message
	case counts.Unreliable() && r.Verdict == Incomplete:
		test.Error = message
	case counts.Judged() == 0:
		test.Skipped = message
	default:
		test.Output = message.Text
	}
	return test
}
