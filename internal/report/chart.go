package report

import (
	"math"
	"slices"
)

// Chart is a picture of the run. Make one with [Curves], [Scatter], [Bars] or a [Histogram].
type Chart struct {
	Shape       Shape  `json:"shape"`
	Title       string `json:"title"`
	Description string `json:"description,omitempty"`
	// X and Y name the axes. A scatter chart with neither is a map, and has no scales.
	X      string   `json:"x,omitempty"`
	Y      string   `json:"y,omitempty"`
	Series []Series `json:"series,omitempty"`
	// Diagonal draws y = x, which is chance under a ROC curve and the ideal of a reliability curve.
	Diagonal bool `json:"diagonal,omitempty"`
	// Threshold draws an upright line at this x.
	Threshold *float64 `json:"threshold,omitempty"`
	// BinWidth is the width of a histogram's bins, each of which starts at its point's x.
	BinWidth float64  `json:"bin_width,omitempty"`
	Bars     []Metric `json:"bars,omitempty"`
}

// Shape is how a chart is drawn.
type Shape string

const (
	histogramShape Shape = "histogram"
	curvesShape    Shape = "curves"
	scatterShape   Shape = "scatter"
	barsShape      Shape = "bars"
)

// Series is points that share a colour and an entry in the legend.
type Series struct {
	Name string `json:"name,omitempty"`
	// Tone gives the colour a meaning. With none, the series takes the next free colour.
	Tone   Tone    `json:"tone,omitempty"`
	Points []Point `json:"points"`
}

// Point is a place on a chart.
type Point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
	// Label is shown on pointing at it. Failed draws it as a cross.
	Label  string `json:"label,omitempty"`
	Failed bool   `json:"failed,omitempty"`
}

// Tone is what a colour means.
type Tone string

// The tones.
const (
	Good     Tone = "good"
	Bad      Tone = "bad"
	Doubtful Tone = "doubtful"
)

// Curves returns a chart of lines through each series' points, in their order, such as ROC,
// precision-recall or reliability curves. Long series are thinned.
func Curves(title, x, y string, series ...Series) Chart {
	const mostEach = 400
	return Chart{Shape: curvesShape, Title: title, X: x, Y: y, Series: thinned(series, func(int) int { return mostEach })}
}

// Scatter returns a chart of points. With no names for the axes it is a map, as of topics. Past
// 3,000 points in all, each series is thinned in proportion.
func Scatter(title, x, y string, series ...Series) Chart {
	const most = 3000
	total := 0
	for _, s := range series {
		total += len(s.Points)
	}
	share := func(n int) int { return max(n*most/max(total, most), 2) }
	return Chart{Shape: scatterShape, Title: title, X: x, Y: y, Series: thinned(series, share)}
}

// Bars returns a chart with a bar and an interval for each metric, in their order.
func Bars(title string, metrics ...Metric) Chart {
	return Chart{Shape: barsShape, Title: title, Bars: metrics}
}

// thinned keeps evenly spaced points, both ends among them, and none that JSON could not hold.
func thinned(all []Series, most func(n int) int) []Series {
	all = slices.Clone(all)
	for i, s := range all {
		points := slices.DeleteFunc(slices.Clone(s.Points), func(p Point) bool { return !finite(p.X) || !finite(p.Y) })
		if n, keep := len(points), most(len(points)); n > keep {
			kept := make([]Point, keep)
			for k := range kept {
				kept[k] = points[k*(n-1)/(keep-1)]
			}
			points = kept
		}
		all[i].Points = points
	}
	return all
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Histogram counts values from 0 to 1 in 20 bins, and keeps none. The zero value is ready to use.
type Histogram struct {
	series []Series
}

const bins = 20

// Add counts a value in the series of the given name, which is stacked on those named before it.
func (h *Histogram) Add(series string, tone Tone, value float64) {
	if math.IsNaN(value) {
		return
	}
	i := slices.IndexFunc(h.series, func(s Series) bool { return s.Name == series })
	if i < 0 {
		points := make([]Point, bins)
		for bin := range points {
			points[bin].X = float64(bin) / bins
		}
		i, h.series = len(h.series), append(h.series, Series{series, tone, points})
	}
	h.series[i].Points[int(min(max(value*bins, 0), bins-1))].Y++
}

// Chart draws what has been counted. x names the value, and y what there are so many of.
func (h *Histogram) Chart(title, x, y string) Chart {
	return Chart{Shape: histogramShape, Title: title, X: x, Y: y, Series: h.series, BinWidth: 1.0 / bins}
}

// Table is rows of text. A column whose cells all begin with a digit is aligned as numbers are.
type Table struct {
	Title       string     `json:"title"`
	Description string     `json:"description,omitempty"`
	Columns     []string   `json:"columns"`
	Rows        [][]string `json:"rows"`
}

// Numeric reports whether a column holds figures.
func (t Table) Numeric(column int) (numeric bool) {
	const longestFigure = 32
	for _, row := range t.Rows {
		if column >= len(row) || row[column] == "" {
			continue
		}
		cell := row[column]
		if len(cell) > 1 && slices.Contains([]byte("+-<>$"), cell[0]) {
			cell = cell[1:]
		}
		if numeric = '0' <= cell[0] && cell[0] <= '9' && len(cell) <= longestFigure; !numeric {
			break
		}
	}
	return numeric
}

// AsTable gives a bar chart's figures for the formats that draw nothing. Other charts have no rows.
func (c Chart) AsTable() Table {
	t := Table{Title: c.Title, Description: c.Description, Columns: []string{"Name", "Value", "95% interval"}}
	for _, m := range c.Bars {
		t.Rows = append(t.Rows, []string{m.Name, m.Figure(), m.Range()})
	}
	return t
}

// allTables returns the bar charts and tables that have rows.
func (r *Report) allTables() (tables []Table) {
	for _, chart := range r.Charts {
		tables = append(tables, chart.AsTable())
	}
	return slices.DeleteFunc(append(append(tables, r.Tables...), r.Baseline.Table()), func(t Table) bool { return len(t.Rows) == 0 })
}
