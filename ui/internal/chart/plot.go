package chart

import (
	"math"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/themes"
)

// Axes is a pair of axes, and the field between them on which lines are drawn.
type Axes struct {
	// Field is the area right of the vertical axis.
	Field  Area
	Canvas *Canvas
	X      XAxis
	y      yScale
}

// NewAxes draws a vertical axis that holds lo and hi at the left of a, taking
// at least gutter columns. The caller labels X, on a row of its choice.
func NewAxes(a Area, x XAxis, lo, hi float64, unit Unit, gutter int) *Axes {
	return newAxes(a, x, newYScale(lo, hi, a.h, unit.Whole), unit, gutter)
}

// NewHangingAxes is NewAxes for values from lo up to zero, which is at the top.
func NewHangingAxes(a Area, x XAxis, lo float64) *Axes {
	return newAxes(a, x, hangingScale(lo, a.h), Unit{}, 0)
}

// NewPeakAxes is NewAxes for shares of a peak, from lo, which is not above zero,
// up to one at the top.
func NewPeakAxes(a Area, x XAxis, lo float64) *Axes {
	return newAxes(a, x, peakScale(lo, a.h), Unit{}, 0)
}

// NewPercentAxes is NewAxes for percentages from lo up to 100.
func NewPercentAxes(a Area, x XAxis, lo float64) *Axes {
	return newAxes(a, x, percentScale(lo, a.h), Unit{}, 0)
}

func newAxes(a Area, x XAxis, y yScale, unit Unit, gutter int) *Axes {
	labels := make([]string, a.h)
	for row := range labels {
		labels[row] = y.label(row, unit)
		gutter = max(gutter, len(labels[row])+1)
	}
	for row, label := range labels {
		a.Right(gutter-1, row, label, Fg(themes.Dim))
		a.Set(gutter-1, row, '│', Fg(themes.Border))
		if label != "" {
			a.Set(gutter-1, row, '┤', Fg(themes.Border))
		}
	}
	_, field := a.SplitX(gutter)
	canvas := NewCanvas(field)
	canvas.solid = a.Look().ASCII() // or data would look like the reference lines
	return &Axes{Field: field, Canvas: canvas, X: x, y: y}
}

// Dot returns where a point falls on the canvas.
func (p *Axes) Dot(x, y float64) (int, int) {
	return p.X.Cell(x, p.Field.w*DotsX), p.y.dot(y)
}

// Cell returns where a point falls on the field.
func (p *Axes) Cell(x, y float64) (int, int) {
	dx, dy := p.Dot(x, y)
	return (dx+DotsX)/DotsX - 1, (dy+DotsY)/DotsY - 1
}

// Holds reports whether y is on the vertical scale.
func (p *Axes) Holds(y float64) bool {
	dot := p.y.dot(y)
	return dot >= 0 && dot < p.Field.h*DotsY
}

// Resample fits points, in equal steps from one value to another, to n equal
// parts of the axis. Each part gets the mean of the means, weighted by overlap,
// and the least minimum and greatest maximum, so a spike is never lost. A part
// with no point gets NaN.
func (ax XAxis) Resample(points []engine.Point, from, to float64, n int) []engine.Point {
	nan := math.NaN()
	out := make([]engine.Point, n)
	// Positions are counted in points from here on.
	scale := float64(len(points)) / (to - from)
	origin, width := (ax.From-from)*scale, (ax.To-ax.From)/float64(n)*scale
	for i := range out {
		out[i] = engine.Point{Min: nan, Mean: nan, Max: nan}
		lo := max(origin+float64(i)*width, 0)
		hi := min(origin+float64(i+1)*width, float64(len(points)))
		if !(hi > lo) {
			continue
		}
		sum, weight, least, most := 0.0, 0.0, math.Inf(1), math.Inf(-1)
		for j := int(lo); float64(j) < hi; j++ {
			p, overlap := points[j], min(hi, float64(j+1))-max(lo, float64(j))
			if overlap > 1e-9 && !math.IsNaN(p.Mean) {
				sum, weight = sum+p.Mean*overlap, weight+overlap
				least, most = min(least, p.Min), max(most, p.Max)
			}
		}
		if weight > 0 {
			out[i] = engine.Point{Min: least, Mean: sum / weight, Max: most}
		}
	}
	return out
}

// Stroke is a way to draw a line.
type Stroke struct {
	Style Style
	// Band shades from each point's minimum to its maximum.
	Band bool
	// Dashed leaves gaps, and keeps behind solid lines.
	Dashed bool
	// Under keeps behind solid lines too.
	Under bool
	// Bridge joins the line across parts that have no point.
	Bridge bool
}

// Line draws points that Resample gave for the canvas's width in dots.
func (p *Axes) Line(points []engine.Point, s Stroke) {
	line, band := p.Canvas.Brush(s.Style, Front), p.Canvas.Brush(s.Style.Soft(), Middle)
	if s.Dashed || s.Under {
		line = p.Canvas.Brush(s.Style, Middle)
	}
	lastX, lastY := -1, 0
	for x, point := range points {
		if math.IsNaN(point.Mean) {
			continue
		}
		y := p.y.dot(point.Mean)
		if s.Band {
			top, bottom := p.y.dot(point.Max), p.y.dot(point.Min)
			band.Upright(x, top, bottom)
			// The line's own cell hides the band, so it carries that part of it.
			line.Upright(x, max(top, y-y%DotsY), min(bottom, y-y%DotsY+DotsY-1))
		}
		switch {
		case s.Dashed && x%3 == 2:
		case lastX >= 0 && lastX == x-1:
			mid := (lastY + y) / 2
			if y < lastY {
				mid++
			}
			line.Dot(x, y)
			if y-lastY > 1 || lastY-y > 1 {
				line.Upright(lastX, lastY, mid)
				line.Upright(x, mid+sign(y-lastY), y)
			}
		case lastX >= 0 && s.Bridge:
			line.Line(lastX, lastY, x, y, 1)
		default:
			line.Dot(x, y)
		}
		lastX, lastY = x, y
	}
}

func sign(n int) int { return min(max(n, -1), 1) }

// Level draws a dotted horizontal line at y, from x rightwards, behind the data.
func (p *Axes) Level(x, y float64, role themes.Role) { p.LevelUntil(x, p.X.To, y, role) }

// LevelUntil is Level for a line that stops at end.
func (p *Axes) LevelUntil(x, end, y float64, role themes.Role) {
	brush := p.Canvas.Brush(Fg(role), Behind)
	dx, dy := p.Dot(x, y)
	last, _ := p.Dot(end, y)
	for dx = max(dx, 0) / DotsX * DotsX; dx <= last; dx += DotsX {
		brush.Dot(dx, dy)
	}
}

// IsDots reports whether r is a character of a Canvas.
func IsDots(r rune) bool { return r >= brailleBlank && r <= brailleBlank+allDots }

// Free reports whether n cells of the field hold neither data nor text. It is
// for placing labels, after Canvas.Flush.
func (p *Axes) Free(x, y, n int) bool {
	for i := x; i < x+n; i++ {
		r, _ := p.Field.At(i, y)
		if r != ' ' && (!IsDots(r) || p.Canvas.layerAt(i, y) != Behind) {
			return false
		}
	}
	return true
}

// Label writes text at the first of the places where it covers no data or
// text and touches no other label. It reports whether there was one.
func (p *Axes) Label(text string, s Style, places ...[2]int) bool {
	w := Width(text)
	for _, at := range places {
		x, y := at[0], at[1]
		if p.Free(x, y, w) && !p.wordAt(x-1, y) && !p.wordAt(x+w, y) {
			p.Field.Text(x, y, text, s)
			return true
		}
	}
	return false
}

func (p *Axes) wordAt(x, y int) bool {
	r, _ := p.Field.At(x, y)
	return r < 0 || r > ' ' && r != markerGlyph && !IsDots(r)
}

// LabelLevel names the horizontal line at y, as far right as it is clear of
// the data: on the line if it can, and else pointing at it. It reports whether it
// found room.
func (p *Axes) LabelLevel(y float64, text string, s Style) bool {
	_, line := p.Cell(p.X.From, y)
	pointers := [...]string{" ", "↓", "↑"}
	if p.Field.Look().ASCII() { // "vKmin" would be a word
		pointers[1], pointers[2] = "↓ ", "↑ "
	}
	for _, leftmost := range [...]int{p.Field.w / 4, 1} {
		for i, row := range [...]int{line, line - 1, line + 1} {
			text := pointers[i] + text
			for x := p.Field.w - Width(text); x >= leftmost; x-- {
				if !p.wordAt(x+Width(text)+1, row) && !p.wordAt(x+Width(text)+2, row) && p.Label(text, s, [2]int{x, row}) {
					return true
				}
			}
		}
	}
	return false
}

const markerGlyph = '┊'

// Marker draws a vertical line down column x of the field, through blank cells and
// reference lines but behind the data.
func (p *Axes) Marker(x int, s Style) {
	for y := range p.Field.h {
		if p.Free(x, y, 1) {
			p.Field.Set(x, y, markerGlyph, s)
		}
	}
}

// Cover writes text over the data, unless it would touch another label.
func (p *Axes) Cover(x, y int, text string, s Style) {
	for i := x - 1; i <= x+Width(text); i++ {
		if p.wordAt(i, y) {
			return
		}
	}
	p.Field.Text(x, y, text, s)
}
