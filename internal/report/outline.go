package report

import "slices"

// Outline returns the report without what may quote its items: evidence, errors, charts and tables.
func (r *Report) Outline() *Report {
	outline := *r
	outline.Charts, outline.Tables, outline.Errors, outline.Notes, outline.Findings = nil, nil, nil, nil, slices.Clone(r.Findings)
	for i := range outline.Findings {
		finding := &outline.Findings[i]
		finding.Description, finding.Advice, finding.Evidence = "", "", nil
	}
	return &outline
}

// Digest sums the report up in tables, for a page that draws them in its own way.
func (r *Report) Digest() []Table {
	gates := Table{Title: "Gates", Columns: []string{"Result", "Gate", "Detail"}}
	for _, gate := range r.Gates {
		gates.Rows = append(gates.Rows, []string{gate.Status(), gate.Name, gate.Detail})
	}
	findings := Table{Title: "Findings", Columns: []string{"Severity", "Finding", "Seen", "Id"}}
	for _, f := range r.Ranked() {
		findings.Rows = append(findings.Rows, []string{f.Status(), f.Title, f.Frequency(), f.ID})
	}
	tables := []Table{gates, Bars("Metrics", r.Metrics...).AsTable(), r.Baseline.Table(), findings}
	for _, section := range r.Sections() {
		groups := Table{Title: section.Name, Columns: []string{"Name", "Failure rate", "95% interval", "Outcomes"}}
		for _, group := range section.Groups {
			rate := group.FailureRate()
			groups.Rows = append(groups.Rows, []string{group.Name, rate.Figure(), rate.Range(), group.Counts.Summary()})
		}
		tables = append(tables, groups)
	}
	untested := Table{Title: "Not tested", Columns: []string{"What", "Why"}}
	for _, u := range r.Untested {
		untested.Rows = append(untested.Rows, []string{u.Name, u.Reason})
	}
	return slices.DeleteFunc(append(tables, untested), func(t Table) bool { return len(t.Rows) == 0 })
}

// MetricNames returns the names that limits may be set on.
func (r *Report) MetricNames() (names []string) {
	for _, metric := range r.Metrics {
		names = append(names, metric.Name)
	}
	return names
}
