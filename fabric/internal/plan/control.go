package plan

import (
	"maps"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/algos/custom"
	"github.com/fabriclab/fabriclab/engine"
)

// MaxGuests is the most NICs that may run a user's controller.
const MaxGuests = 8192

// Controls is what the control files of some NICs say.
type Controls struct {
	// Algo, if not nil, replaces that of flows whose table names none of its own.
	Algo *algos.Algorithm
	// Words is nil where there is no file.
	Words [algos.Words]*custom.Word
}

// Coarseness is how coarsely a NIC does as its controllers ask. The zero Coarseness is exact.
type Coarseness struct {
	// RateStep is what rates are rounded down to a multiple of. If it is zero
	// and RateSteps is not, it is that share of the line rate.
	RateStep  engine.Rate
	RateSteps int64
	// TimerTick is the period of the clock that fires timers, and
	// TimestampGrain that of the clock that controllers read.
	TimerTick, TimestampGrain engine.Time
}

// Step returns the rate step on a link, or zero if there is none.
func (p Coarseness) Step(line engine.Rate) engine.Rate {
	if p.RateStep == 0 && p.RateSteps > 0 {
		return line / engine.Rate(p.RateSteps)
	}
	return p.RateStep
}

// Control is an algorithm with the parameters that the user gave it.
type Control struct {
	Algo   *algos.Algorithm
	Params algos.Params
}

// ControlOf returns what runs a flow's congestion control, before parameter words.
func (p *Plan) ControlOf(f *Flow) Control {
	g := &p.Groups[f.Group]
	c := Control{g.Algo, g.Params}
	if files := p.NICs[f.Src].Controls; files != nil && files.Algo != nil && !g.OwnAlgo && files.Algo != g.Algo {
		c = Control{Algo: files.Algo}
	}
	if c.Algo.Program != nil {
		if instead, ok := p.Instead[c.Algo.Program.Digest]; ok {
			return instead
		}
	}
	return c
}

// AlgoOf returns a flow's algorithm.
func (p *Plan) AlgoOf(f *Flow) *algos.Algorithm { return p.ControlOf(f).Algo }

// ParamsOf returns the parameters that the user gave a flow. For a user's
// algorithm, its NIC's words have the last say.
func (p *Plan) ParamsOf(f *Flow) algos.Params {
	c, files := p.ControlOf(f), p.NICs[f.Src].Controls
	if files == nil || c.Algo.Program == nil {
		return c.Params
	}
	params := algos.Params{}
	maps.Copy(params, c.Params)
	for _, w := range files.Words {
		if w == nil {
			continue
		}
		for _, field := range w.Fields {
			if key, v, ok := field.Sets(c.Algo.Params); ok {
				params[key] = v
			}
		}
	}
	return params
}

// Values returns the words as the NIC holds them. A nil Controls has zeros.
func (c *Controls) Values() (words [algos.Words]uint32) {
	for i := range words {
		if c != nil && c.Words[i] != nil {
			words[i] = c.Words[i].Value
		}
	}
	return words
}
