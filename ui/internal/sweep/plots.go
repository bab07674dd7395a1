package sweep

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/ui/internal/digest"
	"github.com/fabriclab/fabriclab/ui/internal/figure"
)

// The most curves on one plot, and the most measures that get plots.
const mostCurves, mostPlotted = 8, 6

// Plots draws the measures against the settings. The first shows the chief
// measure. One that is zero or missing throughout is left out.
func (r *Results) Plots() (plots []figure.Plot) {
	axes := slices.DeleteFunc(r.varied(), func(axis int) bool { return len(r.Axes[axis].Values) == 1 })
	shown := slices.DeleteFunc(r.shown(), func(column int) bool {
		return !slices.ContainsFunc(r.Points, func(p *Point) bool { return math.Abs(p.of(column).mean) > 0 })
	})
	for _, column := range shown[:min(len(shown), mostPlotted)] {
		switch {
		case len(axes) == 0 && r.Seeds() > 1:
			plots = append(plots, r.bySeed(column))
		case len(axes) == 0, len(axes) == 1 && r.Measures[column].IsFunction(): // the functions share a plot
		case len(axes) == 1:
			plots = append(plots, r.curves(column, axes))
		case r.Sample > 0 && column == shown[0]:
			for _, axis := range axes {
				plots = append(plots, r.scatter(column, axis))
			}
		case r.Sample == 0:
			plots = append(plots, r.heat(column, axes))
			if len(r.Axes[axes[1]].Values) <= mostCurves {
				plots = append(plots, r.curves(column, axes))
			} else if len(r.Axes[axes[0]].Values) <= mostCurves {
				plots = append(plots, r.curves(column, append([]int{axes[1], axes[0]}, axes[2:]...)))
			}
		}
	}
	if len(r.Metrics) > 1 && len(shown) > 1 && len(r.Points) > 1 {
		plots = append(plots, r.tradeOff(shown[0], shown[1]))
	}
	if functions := r.Functions(mostPlotted); len(functions) > 0 && len(axes) > 0 && (r.Sample == 0 || len(axes) == 1) {
		plots = append(plots, r.functionCurves(functions, axes))
	}
	return plots
}

// start begins a plot of a measure. A metric's files are named by its number.
func (r *Results) start(kind string, column int) figure.Plot {
	m := r.Measures[column]
	p := figure.Plot{Name: kind + "-" + m.Key, Title: m.Label, Y: m.Axis()}
	if i := slices.Index(r.Metrics, m.Label); i >= 0 {
		p.Name, p.Y.Label = kind+"-metric"+strconv.Itoa(i+1), subject(m.Label)
		if m.Key != m.Label {
			p.Title = p.Y.Label
		}
	}
	if p.Y.Tight = true; r.Seeds() > 1 {
		p.Note = "Mean of " + strconv.Itoa(r.Seeds()) + " seeds"
		if kind != "heat" {
			p.Note += ", with its 95% confidence interval"
		}
	}
	return p
}

// subject returns what an expression such as `x > 0.95` or `0.95 < x` measures.
func subject(expr string) string {
	sides := strings.FieldsFunc(expr, func(r rune) bool { return strings.ContainsRune("<>=!", r) })
	constant := func(side string) bool {
		side = strings.TrimSpace(side)
		return strings.IndexAny(side, "0123456789.") == 0 && !strings.Contains(side, "(") ||
			slices.ContainsFunc([]string{"size(", "time(", "rate("}, func(f string) bool { return strings.HasPrefix(side, f) })
	}
	if sides = slices.DeleteFunc(sides, constant); len(sides) == 1 {
		return strings.TrimSpace(sides[0])
	}
	return expr
}

func (a Axis) names() figure.Axis {
	names := make([]string, len(a.Values))
	for i := range names {
		names[i] = a.Name(i)
	}
	return figure.Axis{Label: a.Key, Names: names}
}

// scale returns an axis that puts the values in proportion, if they are numbers.
// It is logarithmic if their median is nearer to the middle that way.
func (a Axis) scale() figure.Axis {
	if a.At == nil {
		return a.names()
	}
	sorted := slices.Sorted(slices.Values(a.At))
	lo, hi, median := sorted[0], sorted[len(sorted)-1], (sorted[(len(sorted)-1)/2]+sorted[len(sorted)/2])/2
	axis := figure.Axis{Label: a.Key, Kind: a.Kind, Tight: true, Log: lo > 0 && median < (math.Sqrt(lo*hi)+(lo+hi)/2)/2}
	// The values themselves are labelled, if each has a tenth of the axis to itself.
	for i := range sorted[1:] {
		if near := sorted[i+1]-sorted[i] < (hi-lo)/10; near && (!axis.Log || math.Pow(sorted[i+1]/sorted[i], 10) < hi/lo) {
			return axis
		}
	}
	axis.Ticks = sorted
	return axis
}

func (a Axis) position(i int) float64 {
	if a.At == nil {
		return float64(i)
	}
	return a.At[i]
}

func (r *Results) add(s *figure.Series, x float64, p *Point, column int) {
	e, label := p.of(column), ""
	if s.Style == figure.Bars {
		label = r.Measures[column].Axis().Format(e.mean)
	} else if p == r.best {
		label = "best"
	}
	s.X, s.Y, s.Labels = append(s.X, x), append(s.Y, e.mean), append(s.Labels, label)
	low := e.mean - e.margin
	if m := r.Measures[column]; m.Key != m.Label && m.Key != measuredKey(m.Label) { // only a metric can be negative
		low = max(low, 0)
	}
	s.Low, s.High = append(s.Low, low), append(s.High, e.mean+e.margin)
}

// slice returns the points that agree with the best, or else the first, on
// some axes, and notes that on a plot.
func (r *Results) slice(plot *figure.Plot, held []int) []*Point {
	through := cmp.Or(r.best, r.Points[0])
	if len(held) > 0 {
		remark(plot, "At "+r.describe(through, held))
	}
	return slices.DeleteFunc(slices.Clone(r.Points), func(p *Point) bool {
		return slices.ContainsFunc(held, func(axis int) bool { return r.value(p, axis) != r.value(through, axis) })
	})
}

func remark(p *figure.Plot, text string) {
	if p.Note != "" {
		p.Note += ". "
	}
	p.Note += text
}

// curves runs along the first axis, with one series for each value of the second.
func (r *Results) curves(column int, axes []int) figure.Plot {
	plot, along := r.start("curve", column), r.Axes[axes[0]]
	plot.X, plot.Series = along.scale(), make([]figure.Series, 1)
	if len(axes) > 1 {
		plot.Series = make([]figure.Series, len(r.Axes[axes[1]].Values))
		remark(&plot, "By "+r.Axes[axes[1]].Key)
	}
	for _, p := range r.along(axes[0], r.slice(&plot, axes[min(len(axes), 2):])) {
		s := &plot.Series[0]
		if len(axes) > 1 {
			s = &plot.Series[r.value(p, axes[1])]
			s.Name = r.Axes[axes[1]].Name(r.value(p, axes[1]))
		}
		s.Style = along.style()
		r.add(s, along.position(r.value(p, axes[0])), p, column)
	}
	plot.Y.Tight = along.style() != figure.Bars
	return plot
}

// along sorts points by their place on an axis.
func (r *Results) along(axis int, points []*Point) []*Point {
	slices.SortStableFunc(points, func(a, b *Point) int {
		return cmp.Compare(r.Axes[axis].position(r.value(a, axis)), r.Axes[axis].position(r.value(b, axis)))
	})
	return points
}

func (a Axis) style() figure.Style {
	if a.At == nil {
		return figure.Bars
	}
	return figure.Joined
}

// functionCurves runs along the first axis, with one series for each MPI function.
func (r *Results) functionCurves(columns, axes []int) figure.Plot {
	plot, along := digest.FunctionPlot(), r.Axes[axes[0]]
	plot.X = along.scale()
	points := r.along(axes[0], r.slice(&plot, axes[1:]))
	for _, column := range columns {
		s := figure.Series{Name: r.Measures[column].Label, Style: along.style()}
		for _, p := range points {
			r.add(&s, along.position(r.value(p, axes[0])), p, column)
		}
		if s.Style != figure.Bars {
			s.Labels = nil
		}
		plot.Series = append(plot.Series, s)
	}
	return plot
}

func (r *Results) heat(column int, axes []int) figure.Plot {
	plot := r.start("heat", column)
	plot.Heat = &figure.Heat{Z: plot.Y}
	plot.X, plot.Y = r.Axes[axes[0]].names(), r.Axes[axes[1]].names()
	for range plot.Y.Names {
		plot.Heat.Rows = append(plot.Heat.Rows, make([]figure.Cell, len(plot.X.Names)))
	}
	for _, p := range r.slice(&plot, axes[2:]) {
		plot.Heat.Rows[r.value(p, axes[1])][r.value(p, axes[0])] = figure.Cell{Value: p.of(column).mean, Struck: !p.meets && p.failed == 0, Best: p == r.best}
	}
	return plot
}

// dots plots every point, apart by whether it meets the constraints.
func (r *Results) dots(column int, x func(*Point) float64) []figure.Series {
	series := []figure.Series{{Style: figure.Dots}}
	if len(r.Where) > 0 {
		series = []figure.Series{{Name: "meets the constraints", Style: figure.Dots}, {Name: "ruled out", Style: figure.Dots}}
	}
	for _, p := range r.Points {
		s := &series[0]
		if !p.meets {
			s = &series[len(series)-1]
		}
		r.add(s, x(p), p, column)
	}
	return series
}

func (r *Results) scatter(column, axis int) figure.Plot {
	plot := r.start("sample"+strconv.Itoa(axis+1), column)
	remark(&plot, "The other settings differ from dot to dot")
	plot.X = r.Axes[axis].scale()
	plot.Series = r.dots(column, func(p *Point) float64 { return r.Axes[axis].position(r.value(p, axis)) })
	return plot
}

func (r *Results) tradeOff(column, against int) figure.Plot {
	plot := r.start("tradeoff", column)
	plot.Title, plot.X = "The trade-off, with a dot for each point", r.start("", against).Y
	plot.Series = r.dots(column, func(p *Point) float64 { return p.of(against).mean })
	return plot
}

func (r *Results) bySeed(column int) figure.Plot {
	plot, seeds, s := r.start("seeds", column), r.Axes[r.seeds], figure.Series{Style: figure.Dots}
	for _, run := range r.Points[0].runs {
		s.X, s.Y = append(s.X, seeds.position(r.index(r.first+run, r.seeds))), append(s.Y, r.At(run, column))
	}
	plot.Note, plot.X, plot.Series = "A dot for each seed", seeds.scale(), []figure.Series{s}
	plot.Levels = []figure.Mark{{At: r.Points[0].of(column).mean, Label: "mean"}}
	return plot
}
