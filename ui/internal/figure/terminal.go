package figure

import (
	"math"
	"strings"

	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
)

// Sketch draws the plot for a terminal of some width, without its reference
// lines. Of several series of bars it shows the first.
func (p Plot) Sketch(width int, look *chart.Look) *chart.Grid {
	const curveRows, mostRows, frameRows = 14, 24, 3
	rows, paint := curveRows, p.sketchCurves
	switch {
	case p.Heat != nil:
		rows, paint = min(len(p.Y.Names), mostRows)+3, p.sketchHeat
		width = min(width, max(widest(p.Y.Names, widestCell)+len(p.X.Names)*widestCell+len("│   │"), 80))
	case len(p.Series) > 0 && p.Series[0].Style == Bars:
		rows, paint = min(len(p.Series[0].Y), mostRows), p.sketchBars
	}
	grid := chart.NewGrid(width, rows+frameRows, look)
	note, body := grid.Area().Box(p.Title, false).Inset(1, 0).SplitY(1)
	note.Text(0, 0, chart.Truncate(paint(body), note.W()), chart.Fg(themes.Dim))
	return grid
}

// widestCell bounds the cells of a heat map.
const widestCell = 16

func widest(texts []string, limit int) (width int) {
	for _, text := range texts {
		width = max(width, chart.Width(text))
	}
	return min(width, limit)
}

// sketchBars, like the other two, returns a line that says how to read it.
func (p Plot) sketchBars(a chart.Area) string {
	s, gutter := p.Series[0], widest(p.X.Names, 24)+1
	_, top := extent(s.Y)
	for k, y := range s.Y {
		a.Text(0, k, chart.Truncate(p.X.Names[int(s.X[k])], gutter-1), chart.Style{})
		a.Right(gutter+10, k, p.Y.Format(y), chart.Style{})
		if y > 0 {
			a.Bar(gutter+11, k, a.W()-gutter-11, y/top, themes.Flow(0))
		}
	}
	return "by " + p.X.Label
}

func (p Plot) sketchCurves(a chart.Area) string {
	x, y := p.scales()
	place := func(v float64) float64 {
		if x.Log {
			return math.Log(v)
		}
		return v
	}
	unit := y.unit(y.hi)
	body, foot := a.SplitY(a.H() - 1)
	axes := chart.NewAxes(body, chart.XAxis{From: place(x.lo), To: place(x.hi)}, y.lo, y.hi, unit, 0)
	for i, s := range p.Series {
		brush := axes.Canvas.Brush(chart.Fg(themes.Flow(i)), chart.Front)
		s.stretches(func(from, to int) {
			for k := from; k < to; k++ {
				x0, y0 := axes.Dot(place(s.X[k]), s.Y[k])
				if len(s.Low) > 0 && s.Low[k] < s.High[k] {
					_, low := axes.Dot(0, s.Low[k])
					_, high := axes.Dot(0, s.High[k])
					brush.Upright(x0, high, low)
				}
				if s.Style != Dots && k+1 < to {
					x1, y1 := axes.Dot(place(s.X[k+1]), s.Y[k+1])
					brush.Line(x0, y0, x1, y1, 1)
				}
			}
		})
	}
	axes.Canvas.Flush()
	for i, s := range p.Series {
		for k := range s.Y {
			if s.Style != Line && finite(s.X[k]+s.Y[k]) {
				column, row := axes.Cell(place(s.X[k]), s.Y[k])
				axes.Field.Set(column, row, []rune("●○")[i%2], chart.Fg(themes.Flow(i)))
			}
		}
	}
	for _, t := range x.ticks {
		width := chart.Width(t.Label)
		if column := min(a.W()-axes.Field.W()+axes.X.Cell(place(t.Value), axes.Field.W())-width/2, a.W()-width); foot.Blank(column-1, 0, width+1) {
			foot.Text(column, 0, t.Label, chart.Fg(themes.Dim))
		}
	}
	note := "against " + x.Label
	if unit.Name != "" {
		note = "in " + unit.Name + ", " + note
	}
	for i, s := range p.Series {
		if s.Name != "" {
			note += "  " + string([]rune("●○")[i%2]) + " " + s.Name
		}
	}
	return note
}

// sketchHeat gives each cell its number if there is room, and otherwise its
// shade alone. Of a grid that is larger still, it shows evenly spaced cells.
func (p Plot) sketchHeat(a chart.Area) string {
	const numbered = 11
	h, dim := p.Heat, chart.Fg(themes.Dim)
	gutter := widest(p.Y.Names, 16) + 1
	columns, rows := min(len(p.X.Names), a.W()-gutter), a.H()-3
	width := min((a.W()-gutter)/max(columns, 1), widestCell)
	lo, hi := h.bounds()
	shades := []rune("·░▒▓█")
	for row := range rows {
		y := chart.Between(len(p.Y.Names)-1, 0, row, max(rows-1, 1))
		a.Right(gutter-1, row, chart.Truncate(p.Y.Names[y], gutter-1), dim)
		for column := range columns {
			x := chart.Between(0, len(p.X.Names)-1, column, max(columns-1, 1))
			cell, level, tile := h.Rows[y][x], 0, a.Sub(gutter+column*width, row, width, 1)
			if hi > lo && finite(cell.Value) {
				level = min(int((cell.Value-lo)/(hi-lo)*themes.HeatLevels), themes.HeatLevels-1)
			}
			label := chart.Truncate(p.X.Names[x], max(width-1, 8))
			if at := gutter + column*width + max(width-chart.Width(label), 0)/2; row == 0 && a.Blank(at-1, rows, chart.Width(label)+1) {
				a.Text(at, rows, label, dim)
			}
			text, style := "", chart.Fg(themes.Heat(level))
			if finite(cell.Value) {
				if !a.Look().Mono() {
					style.Attr = chart.Reverse
					tile.Fill(' ', style)
				} else {
					tile.Fill(shades[level], style)
				}
			}
			if width >= numbered || !finite(cell.Value) {
				text = " " + h.Z.Format(cell.Value) + " "
			}
			if cell.Best {
				text, style = "*"+text[min(len(text), 1):], style.Bold()
			} else if cell.Struck {
				text = "x" + text[min(len(text), 1):]
			}
			tile.Text((width-chart.Width(text))/2, 0, text, style)
		}
	}
	end := a.Text(gutter, rows+2, h.Z.Format(lo)+" ", dim)
	for level, shade := range shades {
		if !a.Look().Mono() {
			shade = '█'
		}
		a.Sub(end+2*level, rows+2, 2, 1).Fill(shade, chart.Fg(themes.Heat(level)))
	}
	a.Text(end+2*len(shades), rows+2, " "+h.Z.Format(hi)+h.marks("    * best", "    x ruled out"), dim)
	return strings.TrimSuffix(p.X.Label+" across, "+p.Y.Label+" up. "+p.Note, ". ")
}
