package chart

import (
	"math"
	"strconv"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/themes"
)

// Unit is the unit in which an axis is labelled.
type Unit struct {
	Name string
	// Size is one of it in seconds, bytes or bits per second. Zero counts as 1.
	Size float64
	// Whole is true of things that are counted, so that a scale has no fractions.
	Whole bool
}

// UnitFor returns the unit in which values of a kind, up to top, read best.
func UnitFor(kind setting.Kind, top float64) Unit {
	size, names := 1.0, []string{""}
	switch kind {
	case setting.KindTime:
		size, names = 1e-9, []string{"ns", "µs", "ms", "s"}
	case setting.KindSize:
		names = []string{"B", "KB", "MB", "GB", "TB"}
	case setting.KindRate:
		names = []string{"b/s", "Kb/s", "Mb/s", "Gb/s", "Tb/s"}
	}
	if kind == setting.KindSize {
		top /= 2.5 // thresholds are set in KB well past 1 MB
	}
	for len(names) > 1 && top >= 999.5*size {
		size, names = size*1000, names[1:]
	}
	return Unit{Name: names[0], Size: size}
}

// number gives v in the unit, without the noise of floating point.
func (u Unit) number(v float64) string {
	if u.Size != 0 {
		v /= u.Size
	}
	text := strconv.FormatFloat(v, 'g', 9, 64)
	if rounded, err := strconv.ParseFloat(text, 64); err == nil && math.Abs(rounded) < 1e7 && math.Abs(rounded) >= 1e-5 {
		return strconv.FormatFloat(rounded, 'f', -1, 64)
	}
	return text
}

// slack keeps rounding error from pushing a round number up to the next.
const slack = 1 - 1e-9

// RoundUp returns the least number that is at least x and is one of mantissas
// times a power of ten. Mantissas rise from 1 and stay below 10.
func RoundUp(x float64, mantissas ...float64) float64 {
	if !(x > 0) || math.IsInf(x, 0) {
		return 1
	}
	power := math.Pow10(int(math.Floor(math.Log10(x))))
	for _, m := range mantissas {
		if m*power >= x*slack {
			return m * power
		}
	}
	return 10 * power
}

// XAxis is a horizontal axis.
type XAxis struct {
	From, To float64
	Unit     Unit
}

// share returns how far along the axis x is.
func (ax XAxis) share(x float64) float64 { return (x - ax.From) / (ax.To - ax.From) }

// Cell returns which of n equal parts of the axis holds x. It gives −1 or n
// for a value off the axis.
func (ax XAxis) Cell(x float64, n int) int {
	switch share := ax.share(x); {
	case !(share >= 0):
		return -1
	case share*slack > 1:
		return n
	default:
		return min(int(share*float64(n)/slack), n-1)
	}
}

// Draw labels the axis along one row, at round values. On a row that holds a
// line, such as a box's border, the labels are set into it.
func (ax XAxis) Draw(row Area) {
	if !(ax.To > ax.From) || row.w < 2 {
		return
	}
	perCell := (ax.To - ax.From) / float64(row.w)
	step := RoundUp(perCell*7, 1, 2, 5)
	for step < perCell*float64(len(ax.Unit.number(math.Floor(ax.To/step)*step-step))+4) {
		step = RoundUp(step*1.1, 1, 2, 5)
	}
	first, last := math.Ceil(ax.From/step*slack), math.Floor(ax.To/step/slack)
	free := row.w + 1 // labels go in from the right, since the last has the unit
	for i := 0; i <= int(min(last-first, float64(row.w))); i++ {
		value := (last - float64(i)) * step
		label := ax.Unit.number(value)
		x := ax.Cell(value, row.w) - len(label)/2
		if i == 0 && ax.Unit.Name != "" {
			label += " " + ax.Unit.Name
		}
		w := Width(label)
		x = max(min(x, row.w-w), 0)
		if x+w < free {
			row.Text(x-1, 0, " "+label+" ", Fg(themes.Dim))
			free = x - 1 // "2.5 3 ms" would read as one label
		}
	}
}

// yScale puts values on rows so that each label is true of the middle of its row.
type yScale struct {
	rows int
	// bottom is the value of the lowest row, and step that of every rows.
	bottom, step float64
	every        int
	// lift is how many rows lie below the lowest label.
	lift int
	// percent leaves out labels under 0 and over 100.
	percent bool
}

// zeroDot is the dot of a row, counted from its foot, that has the row's value.
const zeroDot = 1

// newYScale returns the tightest scale with round labels that holds lo and hi.
func newYScale(lo, hi float64, rows int, whole bool) yScale {
	if !(hi > lo) {
		hi = lo + 1
	}
	best := yScale{rows: rows, bottom: lo, step: hi - lo, every: 1}
	tightest := math.Inf(1)
	reach := float64(rows-1) + float64(DotsY-1-zeroDot)/DotsY
	for every := min(1+rows/6+rows/12, 3); every <= min(max(rows/2, 4), rows-1, max(rows/5, 6)); every++ {
		step := (hi - lo) / reach * float64(every)
		for range 4 {
			if step = RoundUp(step, 1, 2, 2.5, 4, 5); whole && step < 10 {
				step = RoundUp(max(step, 1), 1, 2, 4, 5)
			}
			bottom := math.Floor(lo/step) * step
			cost := step / float64(every) * (1 + 0.03*float64(every)) // close labels are worth a little too
			// Some room is worth giving up for a label at or above the top of the data.
			if bottom+step*float64((rows-1)/every) < hi*slack {
				cost *= 1.3
			}
			if bottom+step*reach/float64(every) >= hi*slack && cost < tightest*slack {
				best, tightest = yScale{rows: rows, bottom: bottom, step: step, every: every}, cost
			}
			step *= 1.1
		}
	}
	return best
}

// hangingScale returns a scale that has zero on its top row, and holds lo.
func hangingScale(lo float64, rows int) yScale {
	every := min(1+rows/7, 3)
	step := RoundUp(-lo/float64(max(rows-1, 1))*float64(every), 1, 2, 3, 4, 5, 6)
	return yScale{rows: rows, bottom: -step * float64((rows-1)/every), step: step, every: every, lift: (rows - 1) % every}
}

// percentScale returns the tightest scale that holds lo, and has 100 on the row
// below its top, which is left for names.
func percentScale(lo float64, rows int) yScale {
	below := max(rows-2, 1)
	best := yScale{rows: rows, step: 100, every: 1, percent: true}
	for _, step := range []float64{50, 25, 20, 10, 5} {
		every := min(int(step*float64(below)/max(100-lo, step)), below, 4+rows/12)
		if every >= min(2, 1+rows/8) && float64(every)/step >= float64(best.every)/best.step {
			best.step, best.every = step, every
		}
	}
	best.bottom, best.lift = 100-best.step*float64(below/best.every), below%best.every
	return best
}

// peakScale returns a scale that has one on its top row and zero on another,
// and holds lo.
func peakScale(lo float64, rows int) yScale {
	down := max(1, int((float64(rows)-0.75)/(1-lo)))
	s := yScale{rows: rows, step: 1, every: down, lift: rows - 1 - down}
	if down%2 == 0 {
		s.step, s.every = 0.5, down/2
	}
	return s
}

// dot returns the row of dots for v, from the top. Values off the scale give
// a row just outside it.
func (s yScale) dot(v float64) int {
	height := float64(s.rows * DotsY)
	up := math.Round((v-s.bottom)/s.step*float64(s.every*DotsY)) + zeroDot + float64(s.lift*DotsY)
	if !(up >= 0) {
		return int(height)
	}
	return int(height - 1 - min(up, height))
}

// label returns the label of a row, counted from the top, or "".
func (s yScale) label(row int, unit Unit) string {
	up := s.rows - 1 - row - s.lift
	value := s.bottom + float64(float64(up/s.every)*s.step)
	if up%s.every != 0 || s.percent && (value < 0 || value > 100) {
		return ""
	}
	return unit.number(value)
}
