package figure

import (
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// Axis says what one direction of a plot measures. The unit is added to its label.
type Axis struct {
	Label string
	Kind  setting.Kind
	// Share shows fractions as percentages.
	Share bool
	// Log is honoured if every value is above zero.
	Log bool
	// Tight lets the axis leave out zero.
	Tight bool
	// Ticks, if there are any, are the values to label, in place of round ones.
	Ticks []float64
	// Names makes it an axis of categories, which stand at 0, 1, 2 and so on.
	Names []string
}

// unit returns the unit in which values up to top read best.
func (a Axis) unit(top float64) chart.Unit {
	if a.Share {
		return chart.Unit{Name: "%", Size: 0.01}
	}
	return chart.UnitFor(a.Kind, top)
}

// Format words a value with its unit.
func (a Axis) Format(x float64) string {
	if a.Share && !math.IsNaN(x) {
		return numeral.Percent(x)
	}
	return a.Kind.Format(x)
}

// scale is an axis fitted to its data.
type scale struct {
	Axis
	lo, hi float64
	ticks  []plot.Tick
}

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// extent returns the least and the greatest finite value, or zeros.
func extent(values []float64) (lo, hi float64) {
	if values = slices.DeleteFunc(slices.Clone(values), func(x float64) bool { return !finite(x) }); len(values) == 0 {
		return 0, 0
	}
	return slices.Min(values), slices.Max(values)
}

func (p Plot) scales() (x, y scale) {
	var xs, ys []float64
	xRoom, yRoom := 0.0, 0.02
	for _, s := range p.Series {
		xs, ys = append(append(xs, s.X...), s.Until...), append(append(append(ys, s.Y...), s.Low...), s.High...)
		if s.Style != Line && s.Style != Tiles {
			xRoom, yRoom = max(xRoom, 0.04), max(yRoom, 0.05)
		}
		if len(s.Labels) > 0 {
			xRoom, yRoom = 0.08, 0.08
		}
	}
	_, top := extent(ys)
	for _, level := range p.Levels {
		if level.At <= 2*top {
			ys = append(ys, level.At)
		}
	}
	x, y = p.X.fit(append(xs, p.X.Ticks...), xRoom, false), p.Y.fit(ys, yRoom, true)
	if len(p.X.Ticks) > 0 {
		x.Label, x.ticks = p.X.Label, nil
		for _, v := range p.X.Ticks {
			x.ticks = append(x.ticks, plot.Tick{Value: v, Label: x.Format(v)})
		}
	}
	return x, y
}

// fit spans the values, with a share of their range to spare, and out to the
// next ticks if round is true.
func (a Axis) fit(values []float64, room float64, round bool) scale {
	s := scale{Axis: a}
	if a.Names != nil {
		s.lo, s.hi, s.Log = -0.5, float64(len(a.Names))-0.5, false
		for i, name := range a.Names {
			s.ticks = append(s.ticks, plot.Tick{Value: float64(i), Label: name})
		}
		return s
	}
	lo, hi := extent(values)
	if s.Log = a.Log && lo > 0 && hi >= 5*lo; s.Log {
		spare := math.Pow(hi/lo, room)
		s.lo, s.hi = lo/spare, hi*spare
		s.logTicks()
		return s
	}
	if !a.Tight || hi-lo <= 1e-6*math.Abs(hi) {
		lo, hi = min(lo, 0), max(hi, 0)
	}
	if hi == lo {
		hi = 1
	}
	s.lo, s.hi = lo-room*(hi-lo), hi+room*(hi-lo)
	if lo >= 0 {
		s.lo = max(s.lo, 0)
	}
	unit, step := a.unit(max(hi, -lo)), chart.RoundUp((s.hi-s.lo)/7, 1, 2, 5)
	if a.Kind == setting.KindCount && hi-lo >= 1 {
		step = max(step, 1)
	}
	if round {
		s.lo, s.hi = min(s.lo, math.Floor(lo/step)*step), max(s.hi, math.Ceil(hi/step-1e-9)*step)
	}
	if unit.Name != "" {
		s.Label += " (" + unit.Name + ")"
	}
	for i := math.Ceil(s.lo/step - 1e-9); i*step <= s.hi+step*1e-9; i++ {
		s.ticks = append(s.ticks, plot.Tick{Value: i * step, Label: strconv.FormatFloat(i*step/unit.Size+0, 'g', 8, 64)})
	}
	return s
}

// logTicks labels powers of ten, and their doubles and halves if there is room.
func (s *scale) logTicks() {
	first, last := int(math.Floor(math.Log10(s.lo))), int(math.Ceil(math.Log10(s.hi)))
	mantissas := []float64{1}
	if s.hi < 500*s.lo {
		mantissas = []float64{1, 2, 5}
	}
	for power := first; power <= last; power += 1 + (last-first)/9 {
		for _, m := range mantissas {
			if v := m * math.Pow10(power); v >= s.lo && v <= s.hi {
				s.ticks = append(s.ticks, plot.Tick{Value: v, Label: s.Format(v)})
			}
		}
	}
}

// dress sets up an axis. A horizontal one has a length that its labels must share.
func (s scale) dress(axis *plot.Axis, length vg.Length) {
	const mostNames, widestName = 14, 110
	axis.Min, axis.Max, axis.Padding = s.lo, s.hi, 0
	axis.Color, axis.Tick.Color, axis.Width, axis.Tick.Length = rule, rule, 0.75, 4
	axis.Label.TextStyle.Font, axis.Label.TextStyle.Color, axis.Label.Padding = sans(10), grey, 5
	axis.Tick.Label.Font, axis.Tick.Label.Color = sans(9.5), grey
	axis.Label.Text = fit(axis.Label.TextStyle, s.Label, max(length, plotHeight*2/3))
	if s.Log {
		axis.Scale = plot.LogScale{}
	}
	var ticks plot.ConstantTicks
	every := 1 + (len(s.ticks)-1)/mostNames
	width := vg.Length(widestName)
	if length > 0 && s.Names != nil {
		var widest vg.Length
		for _, t := range s.ticks {
			widest = max(widest, axis.Tick.Label.Width(t.Label))
		}
		every = 1 + int(min(widest, 50)*vg.Length(len(s.ticks))/length)
		width = length*vg.Length(every)/vg.Length(len(s.ticks)) - 2
	}
	for i := 0; i < len(s.ticks); i += every {
		ticks = append(ticks, plot.Tick{Value: s.ticks[i].Value, Label: fit(axis.Tick.Label, s.ticks[i].Label, width)})
	}
	axis.Tick.Marker = ticks
}

func (s scale) holds(x float64) bool { return x >= s.lo && x <= s.hi }
