package link

import (
	"slices"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
)

type cableKind struct {
	rate  engine.Rate
	delay engine.Time
}

// cable holds the timing that all links of one rate and delay share. Nearly
// every packet is a full one, an ACK or a pause frame, so those sizes are worked
// out once and get lanes in the event queue.
type cable struct {
	// latest holds the timing last used for each kind of packet.
	latest [packet.Kinds]timing
	// common holds those of the common sizes that have really been sent.
	common []timing
	cableKind
}

const maxCommon = 5

// timing is how long after a packet starts its last bit leaves, and arrives.
type timing struct {
	size         uint16
	send, arrive engine.Delay
}

func (w *Wires) cableFor(l plan.Link) *cable {
	kind := cableKind{l.Rate, l.Delay}
	c := w.cables[kind]
	if c == nil {
		c = &cable{cableKind: kind}
		w.cables[kind] = c
	}
	return c
}

// timing returns the times of a size of packet on a cable.
//
//go:noinline
func (w *Wires) timing(c *cable, size uint16) timing {
	for i := range c.common {
		if c.common[i].size == size {
			return c.common[i]
		}
	}
	send := c.rate.TimeFor(engine.Bytes(size))
	if !slices.Contains(w.common, engine.Bytes(size)) {
		return timing{size, engine.Once(send), engine.Once(send + c.delay)}
	}
	t := timing{size, w.Clock.Prepare(send), w.Clock.Prepare(send + c.delay)}
	c.common = append(c.common, t)
	return t
}

// commonSizes guesses the sizes that most packets will have. A wrong guess
// costs only speed.
func commonSizes(p *plan.Plan) []engine.Bytes {
	sizes := []engine.Bytes{plan.PauseFrame}
	for flow := range p.FlowOfJob(len(p.Jobs)) {
		f := p.Flow(flow)
		nic, extra := &p.NICs[f.Src], engine.Bytes(0)
		if p.AlgoOf(f).Needs&algos.Telemetry != 0 {
			extra = plan.TelemetryExtra
		}
		likely := append(make([]engine.Bytes, 0, 4), nic.MTU+nic.Header+extra, nic.AckSize+extra)
		if _, ofJob := p.JobOf(flow); ofJob { // messages of one number
			likely = append(likely, nic.Header+extra+plan.MessageHeader+4, nic.Header+extra+plan.MessageHeader+8)
		}
		for _, size := range likely {
			if len(sizes) < maxCommon && !slices.Contains(sizes, size) {
				sizes = append(sizes, size)
			}
		}
	}
	return sizes
}
