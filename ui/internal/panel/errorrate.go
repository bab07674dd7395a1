package panel

import (
	"fmt"
	"math"
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/phy"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
)

func hasBER(f *fabric.Frame) bool {
	return hasLinks(f) && (f.Links[0].Phy != nil || f.Links[0].BER > 0)
}

// drawErrorRate charts the BER against time, a decade to so many rows.
func drawErrorRate(v *view) {
	if !hasBER(v.Frame) {
		v.say(`this link has no bit errors; try link.phy = { loss = "24dB" }`)
		return
	}
	const lowest, gutter = -18, 6
	l, axis := &v.Links[0], v.timeAxis()
	body, labels := v.axisRow(v.box("BER "+l.Name, ""))
	_, field := body.SplitX(gutter)
	series := v.portSeries(l.Port, "ber")
	points, earlier := v.resample(series, axis, field.W()*chart.DotsX), v.earlier(series, axis, field.W()*chart.DotsX)
	decade := func(ber float64) float64 { return max(math.Log10(ber), lowest) }
	lo, hi := decade(l.BER), decade(l.BER)
	for _, p := range slices.Concat(points, earlier) {
		if !math.IsNaN(p.Mean) {
			lo, hi = min(lo, decade(p.Min)), max(hi, decade(p.Max))
		}
	}
	// Labels fall on rows: either rows to a decade, or decades to a row, is whole.
	top, steps := math.Ceil(hi), float64(max(field.H()-1, 1))
	span := max(top-math.Floor(lo), 2)
	rowsEach := math.Floor(min(steps/span, 4))
	if rowsEach == 0 {
		rowsEach = 1 / math.Ceil(span/steps)
	}
	top = min(top+math.Floor((steps/rowsEach-span)/2), 0)
	for y := range field.H() {
		body.Set(gutter-1, y, '│', chart.Fg(themes.Border))
		if d := top - float64(y)/rowsEach; y%int(max(rowsEach, min(steps/3, 2), 1)) == 0 && math.Abs(d-math.Round(d)) < 1e-9 && d >= lowest {
			body.Right(gutter-1, y, fmt.Sprintf("1e%d", int(math.Round(d))), chart.Fg(themes.Dim))
			body.Set(gutter-1, y, '┤', chart.Fg(themes.Border))
		}
	}

	canvas := chart.NewCanvas(field)
	dot := func(ber float64) int { return int(math.Round((top-decade(ber))*rowsEach*chart.DotsY)) + chart.DotsY/2 }
	trace := func(points []engine.Point, brush chart.Brush, every int) {
		for x, p := range points {
			if math.IsNaN(p.Mean) || x%every != 0 {
				continue
			}
			least, most := p.Min, p.Max
			if x > 0 && !math.IsNaN(points[x-1].Mean) { // join it to the one before
				least, most = min(least, points[x-1].Max), max(most, points[x-1].Min)
			}
			brush.Upright(x, dot(most), dot(least))
		}
	}
	trace(earlier, canvas.Brush(v.earlierKey().Style, chart.Middle), map[bool]int{false: 1, true: chart.DotsX}[v.mono()])
	trace(points, canvas.Brush(chart.Fg(themes.Bad), chart.Front), 1)
	canvas.Flush()
	v.markEdits(field, axis, func(x, y int) bool { return field.Blank(x, y, 1) })
	v.labelEdits(field, axis, true)
	v.markCursor(field, axis)
	axis.Draw(under(field, labels))
	keys := []chart.Key{{Sample: "━", Style: chart.Fg(themes.Bad), Label: "now " + phy.FormatBER(l.BER)}}
	if earlier != nil {
		keys = append(keys, v.earlierKey())
	}
	if l.Phy != nil {
		keys = append(keys, note(l.Phy.Config().Value("temperature").String()))
	}
	if l.FEC {
		keys = append(keys, note("before FEC"))
	}
	v.legend(keys)
}
