package panel

import (
	"math"
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
)

// strip draws one lane, and returns the value of its full height, or zero if it is empty.
func (v *view) strip(a chart.Area, axis chart.XAxis, l lane) float64 {
	if l.unrecorded {
		a.Text(1, a.H()-1, fitting(a.W()-1, "history not recorded", "…"), chart.Fg(themes.Faint))
		return 0
	}
	points := v.resample(l.series, axis, a.W())
	for x, p := range points {
		baseline := '▁'
		if math.IsNaN(p.Mean) || v.plain() { // without colour it would pass for a low column
			baseline = '·'
		}
		a.Set(x, a.H()-1, baseline, chart.Fg(themes.Faint))
	}
	if l.series == nil {
		return 0
	}
	now, before := heights(points, l.series, v.From, v.To, axis), make([]float64, len(points))
	if points := v.earlier(l.series, axis, a.W()); points != nil {
		before = heights(points, v.Earlier.Find(l.series.Ref), v.Earlier.From, v.Earlier.To, axis)
	}
	top := slices.Max(slices.Concat(now, before, []float64{0}))
	switch {
	case top == 0:
		return 0
	case l.series.Shape == fabric.Tally:
		top = chart.RoundUp(top, 1, 2, 3, 4, 5, 6, 8)
	default:
		top = 100
	}
	for x := range now {
		v.column(a.Sub(x, 0, 1, a.H()), now[x]/top, before[x]/top, l.role)
	}
	return top
}

// heights turns the points of a series that runs from one time to another into
// so many per unit of time, or into percentages.
func heights(points []engine.Point, s *fabric.Series, from, to engine.Time, axis chart.XAxis) []float64 {
	values := make([]float64, len(points))
	step, width := (to-from).Seconds()/float64(len(s.Points)), (axis.To-axis.From)/float64(len(points))
	for x, p := range points {
		switch {
		case math.IsNaN(p.Mean):
		case s.Shape == fabric.Tally:
			// The newest column covers less time than the others. Counting it as
			// whole keeps one early event from setting the scale.
			values[x] = p.Mean * axis.Unit.Size / step * min((to.Seconds()-axis.From)/width-float64(x), 1)
		default:
			values[x] = 100 * p.Mean
		}
	}
	return values
}

// column draws a share of a column's height in front of the earlier run's,
// which is a shadow above it or a dotted line across it.
func (v *view) column(a chart.Area, now, before float64, role themes.Role) {
	rows := float64(a.H())
	if v.plain() {
		a.Sub(0, a.H()-int(math.Round(before*rows)), 1, a.H()).Fill('░', chart.Fg(themes.Faint))
	} else {
		a.Column(0, before, themes.Faint)
	}
	a.Column(0, now, role)
	if !(now > 0 && before > 0) || v.plain() {
		return
	}
	ours, theirs := int(now*rows), int(before*rows) // the cells in which they end, from the foot
	if r, _ := a.At(0, a.H()-1-ours); r != '█' && before*rows >= (now*rows+float64(ours)+1)/2 {
		a.Row(a.H() - 1 - ours).Restyle(func(s chart.Style) chart.Style {
			if s.Fg == role {
				s.Bg = themes.Faint
			}
			return s
		})
	} else if theirs < ours {
		dots := []rune("⣀⠤⠒⠉")[int(before*rows*chart.DotsY)%chart.DotsY]
		a.Set(0, a.H()-1-theirs, dots, chart.Style{Fg: themes.Background, Bg: role})
	}
}

// shadowKey names the earlier run's columns.
func (v *view) shadowKey() chart.Key {
	key := chart.Key{Sample: "■", Style: chart.Fg(themes.Faint), Label: v.earlierKey().Label}
	if v.plain() {
		key.Sample = "░"
	}
	return key
}

// thousands writes 20,000 as "20K".
func thousands(x float64) string {
	prefixes := []string{"", "K", "M", "G"}
	for ; x >= 1000 && len(prefixes) > 1; prefixes = prefixes[1:] {
		x /= 1000
	}
	return setting.KindNumber.Format(x) + prefixes[0]
}
