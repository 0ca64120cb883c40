package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"slices"
	"sync"
	"time"
)

var (
	//go:embed page/report.html
	pageSource string
	//go:embed page/charts.html
	chartsSource string
	//go:embed page/signoff.html
	signOffSource string
	//go:embed page/report.css
	pageStyle string
	//go:embed page/report.js
	pageScript string
)

// Policy is the page's content security policy. It allows the page's own style and script, and
// nothing else: even markup that slipped through could run nothing and fetch nothing.
func Policy() string {
	hash := func(source string) string {
		sum := sha256.Sum256([]byte(source))
		return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
	}
	return fmt.Sprintf("default-src 'none'; img-src data:; style-src %s; script-src %s; base-uri 'none'; form-action 'none'", hash(pageStyle), hash(pageScript))
}

var page = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("report").Funcs(template.FuncMap{
		"shown": shown, "policy": Policy, "bars": bars, "tallies": tallies, "scale": scale,
		"style":   func() template.CSS { return template.CSS(pageStyle) },
		"script":  func() template.JS { return template.JS(pageScript) },
		"date":    func(t time.Time) string { return t.Format(dateLayout) },
		"percent": func(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) },
		"layOut":  layOut, "columnClasses": columnClasses,
		"barGauges": func(metrics []Metric) []gauge { return gauges(1, metrics...) },
		"gauge":     func(top float64, m Metric) gauge { return gauges(top, m)[0] },
		"quarter":   func(of float64, n int) string { return Metric{IsRate: true}.show(of * float64(n) / 4) },
	}).Parse(pageSource + chartsSource + signOffSource))
})

func columnClasses(t Table) []string {
	width := len(t.Columns)
	for _, row := range t.Rows {
		width = max(width, len(row))
	}
	classes := make([]string, width)
	for i := range classes {
		if i > 0 && t.Numeric(i) {
			classes[i] = "number"
		}
	}
	return classes
}

func writeHTML(w io.Writer, r *Report) error { return page().Execute(w, r) }

// A bar is one outcome's stretch of the stacked chart, in shares of the whole.
type bar struct {
	Name         string
	Count        int
	Start, Width float64
}

func bars(c Counts) []bar {
	all := []bar{{Name: "passed", Count: c.Passed}, {Name: "failed", Count: c.Failed}, {Name: "erred", Count: c.Errors}, {Name: "unjudged", Count: c.Unjudged}}
	if c.Pending > 0 {
		all = append(all, bar{Name: "pending", Count: c.Pending})
	}
	at := 0.0
	for i := range all {
		all[i].Start, all[i].Width = at, float64(all[i].Count)/float64(max(c.Total()+c.Pending, 1))
		at += all[i].Width
	}
	return all
}

// tallies counts the findings of each status that any has, in the order of [Report.Ranked].
func tallies(r *Report) (all []bar) {
	for _, finding := range r.Ranked() {
		if !slices.ContainsFunc(all, func(b bar) bool { return b.Name == finding.Status() }) {
			all = append(all, bar{Name: finding.Status()})
		}
		all[len(all)-1].Count++
	}
	return all
}

// scale is the rate at the right edge of a section's chart.
func scale(s Section) float64 {
	widest := 0.0
	for _, group := range s.Groups {
		if interval := group.FailureRate().Interval; interval != nil {
			widest = max(widest, interval.High)
		}
	}
	steps := []float64{0.04, 0.2, 0.4, 0.6, 0.8, 1}
	i, _ := slices.BinarySearch(steps, min(widest, 1))
	return steps[i]
}
