package phy

import (
	"math"

	"github.com/fabriclab/fabriclab/engine"
)

const (
	// phases is the number of clock phases swept, from −½ UI to ½ UI.
	phases = perUI + 1
	// eyeRows is the number of voltages, from zero up, at which density is kept.
	eyeRows = 160
	// EyeDecades is how far below its peak the eye's density is shown.
	EyeDecades = 6
)

// Eye is what a scope at the slicer shows as its clock sweeps one unit
// interval, with the taps and thresholds held. It never changes.
type Eye struct {
	// ber and density have one entry for each phase, or one in all for a lane
	// given as cursors. Density is in decades below the peak, and symmetric
	// about zero volts.
	ber     []float64
	density [][eyeRows]float64
	top     float64
}

// Eye sweeps the clock's phase. It takes some milliseconds.
func (l *Lane) Eye() *Eye {
	// A picture needs less detail than a tail does.
	const coarseLumps, visible = 0.5, 1e-4
	m, ripple := l.receiver.modulation, l.ripple()
	e := &Eye{}
	var mains []float64
	var spreads []spread
	add := func(q []float64, sigma float64) {
		n, main := l.interference(q, sigma), q[l.main]
		e.ber = append(e.ber, engine.Coarse(n.lumps(fineLumps).rippled(m, main, l.scale(), ripple).bit))
		// Blur by a row at least, or a clean level would fall between two.
		n.sigma = max(n.sigma, l.scale()/eyeRows)
		s := n.lumps(coarseLumps)
		mains, spreads = append(mains, main), append(spreads, s)
		e.top = max(e.top, math.Abs(main)+s.margin(visible, s[len(s)-1].mean+5*n.sigma))
	}
	if l.equalisers.pulse == nil {
		add(l.cursors, l.sigma)
	} else {
		for late := -perUI / 2; late <= perUI/2; late++ {
			q, slope := l.equalisers.apply(late)
			add(q[:], math.Sqrt(l.receiver.noise(l.equalisers, &q, &slope)))
		}
	}
	e.top = max(e.top, 1.2*l.scale())
	e.paint(m, mains, spreads)
	return e
}

// paint repeats each phase's spread at every level.
func (e *Eye) paint(m modulation, mains []float64, spreads []spread) {
	const reach = 6.5 // sigmas; past it a lump is too faint to show
	step, peak := e.top/(eyeRows-1), 0.0
	e.density = make([][eyeRows]float64, len(spreads))
	for phase, s := range spreads {
		column := &e.density[phase]
		for level := range int(m) {
			for _, l := range s {
				if l.mass < 1e-10 {
					continue
				}
				// From row to row a Gaussian changes by a ratio that itself changes by a constant.
				centre, dx := mains[phase]*m.level(level)+l.mean, step/l.sigma
				first := max(0, int(math.Ceil((centre-reach*l.sigma)/step)))
				x := (float64(first)*step - centre) / l.sigma
				height, ratio, bend := l.mass/l.sigma*math.Exp(-x*x/2), math.Exp(-x*dx-dx*dx/2), math.Exp(-dx*dx)
				for row := first; row < eyeRows && x < reach; row++ {
					column[row] += height
					x, height, ratio = x+dx, height*ratio, ratio*bend
				}
			}
		}
		for _, d := range column {
			peak = max(peak, d)
		}
	}
	for phase := range e.density {
		for row, d := range e.density[phase] {
			e.density[phase][row] = min(EyeDecades+3, math.Log10(peak/d))
		}
	}
}

// Top returns the voltage that holds the whole picture, above zero and below.
func (e *Eye) Top() float64 { return engine.Coarse(e.top) }

// decadesDown returns how many decades below its peak the density is, at a phase from
// −½ to ½ UI and a voltage. It is EyeDecades where nothing shows.
func (e *Eye) decadesDown(phase, volts float64) float64 {
	y := math.Abs(volts) / e.top * (eyeRows - 1)
	if !(y < eyeRows-1) {
		return EyeDecades
	}
	x := max(0, min(1, phase+0.5)) * float64(len(e.density)-1)
	left, right, row := &e.density[int(x)], &e.density[min(int(x)+1, len(e.density)-1)], int(y)
	dx, dy := x-float64(int(x)), y-float64(row)
	a, b := left[row]+dy*(left[row+1]-left[row]), right[row]+dy*(right[row+1]-right[row])
	return min(EyeDecades, a+dx*(b-a))
}

// Brightness returns how brightly to draw a point of the eye, from 0 to 1.
func (e *Eye) Brightness(phase, volts float64) float64 {
	return Brightness(e.decadesDown(phase, volts))
}

// Brightness shades a density some decades below the peak, from 1 down to 0.
// Most traces lie in the top two decades, so those get most of the range.
func Brightness(depth float64) float64 {
	x := max(0, 1-depth/EyeDecades)
	return x * (0.3 + 0.7*x*x*x*x*x)
}

// Bathtub returns the BER at 33 phases, in equal steps from −½ UI to ½ UI. It
// is nil for a lane given as cursors, which has no phases but one.
func (e *Eye) Bathtub() []float64 {
	if len(e.ber) < phases {
		return nil
	}
	return append([]float64(nil), e.ber...)
}

// Opening returns the phases, in UI, between which the BER is under EyeTarget.
// They are equal if the eye is shut, or has no bathtub.
func (e *Eye) Opening() (from, to float64) {
	best := 0
	for i, ber := range e.ber {
		if ber < e.ber[best] {
			best = i
		}
	}
	if len(e.ber) < phases || e.ber[best] >= EyeTarget {
		return 0, 0
	}
	edge := func(step int) float64 {
		for i := best; i+step >= 0 && i+step < phases; i += step {
			if outside := e.ber[i+step]; outside >= EyeTarget {
				inside := math.Log(max(e.ber[i], 1e-300))
				share := (math.Log(EyeTarget) - inside) / (math.Log(outside) - inside)
				return engine.Coarse((float64(i)+float64(step)*share)/perUI - 0.5)
			}
		}
		return float64(step) / 2
	}
	return edge(-1), edge(1)
}

// Width returns the length of the Opening, in UI.
func (e *Eye) Width() float64 {
	from, to := e.Opening()
	return to - from
}

// Noticeable is the share of the main cursor from which interference is worth marking.
const Noticeable = 0.008

// Pulse is the response to one symbol, as shares of its peak.
type Pulse struct {
	// First is the time of the first entry of each list, in UI from the peak.
	First int
	// Cursors holds the samples that the slicer sees, one a UI, before feedback.
	// Residual holds what is left after it, with the main cursor as zero.
	Cursors, Residual []float64
	// Wave is the waveform through those cursors, and Bare the same without the
	// FFEs, at PerUI points a UI. Both are nil for a lane given as cursors.
	Wave, Bare []float64
	PerUI      int
}

// Pulse returns the pulse response, from four symbols before the peak until
// after the connectors' echo.
func (l *Lane) Pulse() Pulse {
	const before, after = 4, 28
	e := l.equalisers
	p := Pulse{First: -l.main, Cursors: coarse(l.cursors, 1/l.scale()), Residual: coarse(l.residual(l.cursors), 1/l.scale())}
	if e.pulse == nil {
		return p
	}
	from, to := preCursors-before, preCursors+after
	p.First, p.PerUI, p.Cursors, p.Residual = -before, perUI, p.Cursors[from:to], p.Residual[from:to]
	wave, bare := make([]float64, (to-from)*perUI), make([]float64, (to-from)*perUI)
	for late := range perUI {
		q, _ := e.apply(late)
		h, _ := e.pulse.sample(late)
		for k := range to - from {
			wave[k*perUI+late], bare[k*perUI+late] = q[from+k], h[from+k]
		}
	}
	p.Wave, p.Bare = coarse(wave, 1/l.scale()), coarse(bare, 1/max(bare[before*perUI], 1e-30))
	return p
}
