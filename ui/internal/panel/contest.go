package panel

import (
	"fmt"
	"math"
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/labs"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// Figures words an outcome of a contest.
func Figures(o labs.Outcome) (throughput, delay, score string) {
	return numeral.Share(o.Throughput), setting.KindTime.Format(o.Delay), fmt.Sprintf("%.1f", o.Score)
}

// DrawContest plots throughput against delay for a student's controller, her
// earlier attempts and the baselines, on one network or for −1 on the suite.
// Delay runs on a logarithmic scale, since good and bad differ by hundreds of times.
func DrawContest(a chart.Area, b *labs.Board, network int, allowance engine.Time, focused bool) {
	title := "Throughput, %, against delay"
	if network >= 0 {
		title = b.Yours.Networks[network].Name + ": throughput, %"
	}
	inside := a.Box(title, focused)
	if inside.W() < 16 || inside.H() < 4 {
		inside.Message("needs more room", chart.Fg(themes.Dim))
		return
	}
	// A delay under a hundredth of the allowance costs under 1%, and sits at the left edge.
	least := math.Floor(math.Log10(allowance.Seconds()/100) + 1e-9)
	across := func(o labs.Outcome) float64 { return max(math.Log10(o.Delay), least) }
	x, low := chart.XAxis{From: math.Inf(1), To: math.Inf(-1)}, 80.0
	for _, s := range slices.Concat(b.Baselines, b.Earlier, []labs.Standing{b.Yours}) {
		o := s.On(network)
		x.From, x.To = min(x.From, math.Floor(across(o))), max(x.To, math.Floor(across(o))+1, across(o)+0.3)
		low = min(low, 100*o.Throughput)
	}
	body, labels := inside.SplitY(inside.H() - 1)
	axes := chart.NewPercentAxes(body, x, low)
	drawDecades(under(axes.Field, labels), x)

	yours := b.Yours.On(network)
	drawEqualScore(axes, yours.Score, allowance.Seconds())
	cell := func(s labs.Standing) (int, int) { o := s.On(network); return axes.Cell(across(o), 100*o.Throughput) }
	mark := func(s labs.Standing, r rune, style chart.Style) { x, y := cell(s); axes.Field.Set(x, y, r, style) }
	name := func(s labs.Standing, style chart.Style) {
		x, y := cell(s)
		w := chart.Width(s.Name)
		axes.Label(s.Name, style, [2]int{x + 2, y}, [2]int{x - w - 1, y}, [2]int{x - w/2, y + 1}, [2]int{x - w/2, y - 1},
			[2]int{x, y + 1}, [2]int{x - w + 1, y + 1}, [2]int{x, y - 1}, [2]int{x - w + 1, y - 1})
	}
	x0, y0 := cell(b.Yours)
	axes.Field.Text(x0-1, y0, "   ", chart.Style{}) // a gap in the line, around her point
	own := chart.Fg(themes.Text).Bold()
	for _, s := range b.Earlier {
		mark(s, '○', chart.Fg(themes.Dim))
	}
	for i, s := range b.Baselines {
		mark(s, '■', chart.Fg(themes.Flow(i)))
	}
	mark(b.Yours, '●', own)
	name(b.Yours, own)
	for i, s := range b.Baselines {
		name(s, chart.Fg(themes.Flow(i)))
	}
	key := " dotted: your score "
	if len(b.Earlier) > 0 {
		key = " ○ earlier ·" + key
	}
	if chart.Width(key)+4 <= a.W() {
		a.Right(a.W()-2, a.H()-1, key, chart.Fg(themes.Dim))
	}
}

// drawDecades labels an axis that holds the logarithm of a time.
func drawDecades(row chart.Area, x chart.XAxis) {
	for power := x.From; power <= x.To; power++ {
		label := setting.KindTime.Format(math.Pow10(int(power)))
		w := chart.Width(label)
		if at := max(min(x.Cell(power, row.W())-w/2, row.W()-w), 0); row.Blank(max(at-1, 0), 0, w) {
			row.Text(at, 0, label, chart.Fg(themes.Dim))
		}
	}
}

// drawEqualScore dots the line of all points with one score. Those above it score more.
func drawEqualScore(axes *chart.Axes, score, allowance float64) {
	brush, dots := axes.Canvas.Brush(chart.Fg(themes.Reference), chart.Behind), axes.Field.W()*chart.DotsX
	const finer = 8 // than a dot, for where the line is steep
	for i := range dots * finer {
		at := axes.X.From + (axes.X.To-axes.X.From)*(float64(i)+0.5)/float64(dots*finer)
		if throughput := score * (1 + math.Pow(10, at)/allowance); throughput <= 100 {
			brush.Dot(axes.Dot(at, throughput))
		}
	}
	axes.Canvas.Flush()
}
