package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// SignOff puts runs on one page, for someone who must decide on a release.
type SignOff struct {
	Title string
	Runs  []*Report
	Made  time.Time
}

// Verdict is failed if any run failed, and passed only if all passed.
func (s SignOff) Verdict() Verdict {
	switch {
	case s.count(Failed) > 0:
		return Failed
	case s.count(Passed) < len(s.Runs):
		return Incomplete
	}
	return Passed
}

func (s SignOff) count(verdict Verdict) (n int) {
	for _, r := range s.Runs {
		if r.Verdict == verdict {
			n++
		}
	}
	return n
}

// Summary counts the runs by verdict.
func (s SignOff) Summary() string {
	summary := fmt.Sprintf("%d of %d passed their gates", s.count(Passed), len(s.Runs))
	if n := s.count(Incomplete); n > 0 {
		summary += fmt.Sprintf(", and %d could not finish", n)
	}
	return summary
}

// Risk is a finding, with its run.
type Risk struct {
	Finding
	Run *Report
	// New says that the run's baseline lacks it.
	New bool
}

func (s SignOff) findings(keep func(Finding) bool) (risks []Risk) {
	for _, r := range s.Runs {
		for _, f := range r.Findings {
			if keep(f) {
				risks = append(risks, Risk{f, r, r.Baseline != nil && slices.Contains(r.Baseline.New, f.ID)})
			}
		}
	}
	slices.SortStableFunc(risks, func(a, b Risk) int { return cmp.Compare(b.rank(), a.rank()) })
	return risks
}

func isOpen(f Finding) bool { return f.Accepted == nil && f.Severity > Info }

// TopRisks returns the worst few open findings, and each run's worst in any case.
func (s SignOff) TopRisks() (top []Risk) {
	const most = 5
	for i, risk := range s.findings(isOpen) {
		if i < most || !slices.ContainsFunc(top, func(r Risk) bool { return r.Run == risk.Run }) {
			top = append(top, risk)
		}
	}
	return top
}

// OtherRisks counts the open findings that are not among the top ones.
func (s SignOff) OtherRisks() int { return len(s.findings(isOpen)) - len(s.TopRisks()) }

// Accepted returns the findings that are waived, which whoever signs accepts too.
func (s SignOff) Accepted() []Risk {
	return s.findings(func(f Finding) bool { return f.Accepted != nil })
}

// Gaps returns what the runs say nothing about. Names with the same reason share an entry.
func (s SignOff) Gaps() (gaps []Untested) {
	for _, r := range s.Runs {
		first := len(gaps)
		for _, u := range r.Untested {
			if i := slices.IndexFunc(gaps[first:], func(g Untested) bool { return g.Reason == u.Reason }); i >= 0 {
				gaps[first+i].Name += ", " + u.Name
			} else {
				gaps = append(gaps, Untested{s.Label(r) + ": " + u.Name, u.Reason})
			}
		}
		if c := r.Counts; c.Errors+c.Unjudged+c.Pending > 0 {
			gaps = append(gaps, Untested{fmt.Sprintf("%s: %d of %d items", s.Label(r), c.Errors+c.Unjudged+c.Pending, c.Total()+c.Pending), "they erred, went unjudged or were never reached"})
		}
	}
	for _, kind := range []Untested{{"scan", "Attacks on the application"}, {"score", "Whether answers are supported"}, {"rag", "Answers from documents"}} {
		if !slices.ContainsFunc(s.Runs, func(r *Report) bool { return strings.HasPrefix(r.Kind, kind.Name) }) {
			gaps = append(gaps, Untested{kind.Reason, "no " + kind.Name + " run is on this page"})
		}
	}
	return gaps
}

// Label is a short name for one of the runs: its kind, numbered if there are several of that kind.
func (s SignOff) Label(r *Report) string {
	alike := slices.DeleteFunc(slices.Clone(s.Runs), func(other *Report) bool { return other.Kind != r.Kind })
	if len(alike) == 1 {
		return r.Kind
	}
	return fmt.Sprint(r.Kind, " ", slices.Index(alike, r)+1)
}

// Headline returns the metrics that a run is summed up by: its first few that were measured.
func (r *Report) Headline() []Metric {
	const most = 3
	measured := slices.DeleteFunc(slices.Clone(r.Metrics), func(m Metric) bool { return m.N == 0 })
	return measured[:min(len(measured), most)]
}

// Notable returns the changes of the headline metrics, and any others that are beyond noise.
func (r *Report) Notable() []Change {
	if r.Baseline == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(r.Baseline.Changes), func(c Change) bool {
		headline := slices.ContainsFunc(r.Headline(), func(m Metric) bool { return m.Name == c.Now.Name })
		return c.Trend == Steady && !headline && len(r.Baseline.Changes) > 1
	})
}

func (s SignOff) tables() []Table {
	runs := Table{Title: "Runs", Columns: []string{"Run", "Of", "Verdict", "Figures", "Failed gates"}}
	changes := Table{Title: "Change from the baseline", Columns: []string{"Run", "Figure", "Before", "Now", "Change"}}
	for _, r := range s.Runs {
		var figures, failed []string
		for _, m := range r.Headline() {
			figures = append(figures, m.Name+" "+m.Figure())
		}
		for _, gate := range r.Gates {
			if !gate.Passed {
				failed = append(failed, gate.Name+": "+gate.Detail)
			}
		}
		runs.Rows = append(runs.Rows, []string{s.Label(r), r.Subject, string(r.Verdict), strings.Join(figures, ", "), strings.Join(failed, "; ")})
		if r.Baseline == nil {
			changes.Rows = append(changes.Rows, []string{s.Label(r), "no baseline was given", "", "", ""})
		}
		for _, c := range r.Notable() {
			changes.Rows = append(changes.Rows, []string{s.Label(r), c.Now.Name, c.Before.Figure(), c.Now.Figure(), string(c.Trend)})
		}
	}
	risks := Table{Title: "Top risks", Columns: []string{"Severity", "Run", "Seen", "Finding"}}
	for _, risk := range s.TopRisks() {
		risks.Rows = append(risks.Rows, []string{risk.Status(), s.Label(risk.Run), risk.Frequency(), risk.Title})
	}
	if n := s.OtherRisks(); n > 0 {
		risks.Rows = append(risks.Rows, []string{"", "", "", fmt.Sprintf("and %d more", n)})
	}
	accepted := Table{Title: "Accepted risks", Columns: []string{"Until", "Run", "Finding", "Reason"}}
	for _, risk := range s.Accepted() {
		accepted.Rows = append(accepted.Rows, []string{risk.Accepted.Expires, s.Label(risk.Run), risk.Title, risk.Accepted.Reason})
	}
	gaps := Table{Title: "Not tested", Columns: []string{"What", "Why"}}
	for _, gap := range s.Gaps() {
		gaps.Rows = append(gaps.Rows, []string{gap.Name, gap.Reason})
	}
	return slices.DeleteFunc([]Table{runs, changes, risks, accepted, gaps}, func(t Table) bool { return len(t.Rows) == 0 })
}

// Write renders the page as html, markdown or text. As jsonl it is each run's lines in turn.
func (s SignOff) Write(w io.Writer, format string) error {
	verdict := strings.ToUpper(string(s.Verdict()))
	switch format {
	case "html":
		return page().ExecuteTemplate(w, "signoff", s)
	case "markdown":
		var out markdown
		out.line("# %s\n\n**%s**: %s.", s.Title, verdict, s.Summary())
		for _, t := range s.tables() {
			out.table(t)
		}
		_, err := out.WriteTo(w)
		return err
	case "text":
		out := newTerminal(s.Title)
		for _, t := range s.tables() {
			out.table(t, len(t.Rows))
		}
		out.heading(verdict+": "+s.Summary(), 1)
		return out.flush(w)
	case "jsonl":
		var out bytes.Buffer
		for _, r := range s.Runs {
			if err := writeLines(&out, r); err != nil {
				return err
			}
		}
		_, err := out.WriteTo(w)
		return err
	}
	return fmt.Errorf("a sign-off page has no %s form; choose text, markdown, html or jsonl, or name one run", format)
}
