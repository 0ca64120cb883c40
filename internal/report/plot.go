package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A plot is a chart laid out for the page's SVG, in the units of its view box.
type plot struct {
	Width, Height            float64
	Left, Top, Right, Bottom float64
	Across, Up               []tick
	Layers                   []layer
	// Guides is the path of the diagonal and the threshold.
	Guides string
	// Crosses says that some points failed, which the legend must explain.
	Crosses bool
}

type tick struct {
	At    float64
	Label string
}

// A layer is one series.
type layer struct {
	Name, Class string
	Line        string
	Boxes, Dots []spot
}

type spot struct {
	X, Y, Width, Height float64
	Label               string
	Failed              bool
}

// Centre and Middle are where the axes' names go.
func (p plot) Centre() float64 { return (p.Left + p.Right) / 2 }

func (p plot) Middle() float64 { return (p.Top + p.Bottom) / 2 }

// IsMap reports whether only the points' nearness means anything.
func (c Chart) IsMap() bool { return c.Shape == scatterShape && c.X == "" && c.Y == "" }

// An axis maps values from low to high on to a stretch of the view box.
type axis struct{ low, high, step, from, to float64 }

// newAxis covers the values with round steps of at least the given size.
func newAxis(values []float64, leastStep, from, to float64) axis {
	low, high := 0.0, 1.0
	if len(values) > 0 {
		low, high = slices.Min(values), slices.Max(values)
	}
	if high-low < 1e-9*max(1, math.Abs(low)) {
		high = low + max(1, math.Abs(low))
	}
	const steps, slack = 5, 1e-9
	rough := max((high-low)/steps, leastStep)
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if step*factor >= rough*(1-slack) {
			step *= factor
			break
		}
	}
	return axis{math.Floor(low/step+slack) * step, math.Ceil(high/step-slack) * step, step, from, to}
}

func (a axis) place(value float64) float64 {
	return tenths(a.from + (value-a.low)/(a.high-a.low)*(a.to-a.from))
}

func tenths(x float64) float64 { return math.Round(10*x) / 10 }

func (a axis) ticks() (ticks []tick) {
	for i := 0.0; i < 12 && a.low+i*a.step < a.high+a.step/2; i++ {
		value := a.low + i*a.step
		ticks = append(ticks, tick{a.place(value), brief(math.Round(value/a.step) * a.step)})
	}
	return ticks
}

// brief writes a number in the few characters that a scale has room for.
func brief(x float64) string {
	switch size := math.Abs(x); {
	case size == 0:
		return "0"
	case size >= 1e6 && size < 1e9:
		return brief(x/1e6) + "M"
	case size >= 1e4 && size < 1e6:
		return brief(x/1e3) + "k"
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// extent returns values that span the chart's axes.
func (c Chart) extent() (xs, ys []float64) {
	stacked := map[float64]float64{}
	for _, s := range c.Series {
		for _, p := range s.Points {
			if c.Shape == histogramShape {
				stacked[p.X] += p.Y
				xs, ys = append(xs, p.X+c.BinWidth), append(ys, 0, stacked[p.X])
			}
			xs, ys = append(xs, p.X), append(ys, p.Y)
		}
	}
	// Rates are drawn on their whole range, so that two charts can be compared by eye.
	whole := func(values []float64) []float64 {
		if !c.IsMap() && !slices.ContainsFunc(values, func(v float64) bool { return v < 0 || v > 1 }) {
			return []float64{0, 1}
		}
		return values
	}
	return whole(xs), whole(ys)
}

func layOut(c Chart) plot {
	p := plot{Width: 480, Height: 300, Left: 56, Top: 10, Right: 466, Bottom: 254}
	xs, ys := c.extent()
	leastCount := 0.0
	if c.Shape == histogramShape {
		leastCount = 1
	}
	x, y := newAxis(xs, 0, p.Left, p.Right), newAxis(ys, leastCount, p.Bottom, p.Top)
	if c.IsMap() {
		p = plot{Width: 1000, Height: 420, Left: 20, Top: 20, Right: 980, Bottom: 400}
		x, y = newAxis(xs, 0, p.Left, p.Right).tight(xs), newAxis(ys, 0, p.Bottom, p.Top).tight(ys)
	} else {
		p.Across, p.Up = x.ticks(), y.ticks()
	}
	if low, high := max(x.low, y.low), min(x.high, y.high); c.Diagonal && low < high {
		p.Guides = fmt.Sprintf("M%g %gL%g %g", x.place(low), y.place(low), x.place(high), y.place(high))
	}
	if at := c.Threshold; at != nil && x.low <= *at && *at <= x.high {
		p.Guides += fmt.Sprintf("M%g %gV%g", x.place(*at), p.Top, p.Bottom)
	}

	const colours, fewPoints = 10, 25
	stacked := map[float64]float64{}
	for i, s := range c.Series {
		l := layer{Name: s.Name, Class: string(s.Tone)}
		if s.Tone == "" {
			l.Class = fmt.Sprint("series", i%colours)
		}
		var line strings.Builder
		for _, point := range s.Points {
			at := spot{X: x.place(point.X), Y: y.place(point.Y), Label: point.Label, Failed: point.Failed}
			switch {
			case c.Shape == histogramShape && point.Y > 0:
				floor := y.place(stacked[point.X])
				stacked[point.X] += point.Y
				at.Y = min(y.place(stacked[point.X]), floor-1) // one in a million must still show
				at.Width, at.Height = tenths(x.place(point.X+c.BinWidth)-at.X-1), tenths(floor-at.Y)
				at.Label = fmt.Sprintf("%s to %s: %.0f %s", brief(point.X), brief(point.X+c.BinWidth), point.Y, s.Name)
				l.Boxes = append(l.Boxes, at)
			case c.Shape == curvesShape:
				fmt.Fprintf(&line, "%g,%g ", at.X, at.Y)
			}
			if c.Shape == scatterShape || c.Shape == curvesShape && (len(s.Points) <= fewPoints || point.Label != "") {
				l.Dots, p.Crosses = append(l.Dots, at), p.Crosses || at.Failed
			}
		}
		l.Line = line.String()
		p.Layers = append(p.Layers, l)
	}
	return p
}

// tight gives up round ends, so that the values fill the axis.
func (a axis) tight(values []float64) axis {
	if len(values) > 0 && slices.Min(values) < slices.Max(values) {
		a.low, a.high = slices.Min(values), slices.Max(values)
	}
	return a
}

// A gauge is a metric's bar and interval, in shares of its track.
type gauge struct {
	Metric
	Start, Length, Low, High float64
}

// gauges puts metrics on one scale, which reaches at least from 0 to top.
func gauges(top float64, metrics ...Metric) (all []gauge) {
	bottom := 0.0
	for _, m := range metrics {
		bottom, top = min(bottom, m.Value), max(top, m.Value)
	}
	share := func(value float64) float64 { return min(max((value-bottom)/(top-bottom), 0), 1) }
	for _, m := range metrics {
		g := gauge{Metric: m, Start: share(min(m.Value, 0)), Length: math.Abs(share(m.Value) - share(0))}
		if m.Interval != nil {
			g.Low, g.High = share(m.Interval.Low), share(m.Interval.High)
		}
		all = append(all, g)
	}
	return all
}

// Spread is the interval's length.
func (g gauge) Spread() float64 { return g.High - g.Low }
