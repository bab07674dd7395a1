package tui

import (
	"slices"

	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// counterView shows the counters at both ends of the selected port's link.
type counterView struct {
	session    *session
	top, lines int
}

// rows returns those of the end that has more: a host has all that a switch has.
func (v *counterView) rows() []fabric.Counter {
	ends := v.session.snap.Frame.Counters
	if len(ends[1]) > len(ends[0]) {
		return ends[1]
	}
	return ends[0]
}

func (v *counterView) scroll(by int) { v.top = clamp(v.top+by, len(v.rows())-v.lines+1) }

func (v *counterView) actions() []action {
	return v.session.app.keys.moves("scroll", v.lines, v.scroll)
}

func (v *counterView) draw(frame canvas) {
	const nameWidth, valueWidth = 24, 15
	f, rows := v.session.snap.Frame, v.rows()
	if height := len(rows) + 3; frame.H()-height >= tightHeight {
		var below canvas
		frame, below = frame.splitY(height)
		v.session.drawCharts(below, f, "utilization", "drops", "pauses", "marks", "queue")
	}
	heading, c := frame.box("Counters, by their mlx5 names", v.session.focused() == mainPane).splitY(1)
	frame.onScroll(func(by int) { v.scroll(by * wheelLines) })
	v.lines = c.H()
	v.scroll(0)
	drawScrollBar(frame, v.top, v.lines, len(rows))
	for end := range f.Counters {
		name := f.Network.Ports[f.Ports[0].Index^end].Name
		heading.Right(nameWidth+(end+1)*valueWidth, 0, chart.Truncate(name, valueWidth-1), chart.Fg(themes.Dim).Bold())
	}
	for y, row := range rows[v.top:min(v.top+v.lines, len(rows))] {
		c.Text(0, y, row.Name, chart.Fg(themes.Text))
		for end, counters := range f.Counters {
			text, role := "-", themes.Dim
			if i := slices.IndexFunc(counters, func(c fabric.Counter) bool { return c.Name == row.Name }); i >= 0 {
				if text = numeral.Count(counters[i].Value); counters[i].Value > 0 {
					role = themes.Text
				}
			}
			c.Right(nameWidth+(end+1)*valueWidth, y, text, chart.Fg(role))
		}
		x := nameWidth + 2*valueWidth + 2
		c.Text(x, y, chart.Truncate(row.Meaning, c.W()-x), chart.Fg(themes.Dim))
	}
}
