package datalink

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
	"github.com/fabriclab/fabriclab/fabric/phy"
)

const (
	// codewordBits is the data in one RS(544,514) codeword.
	codewordBits = 5140
	// An intermittent fault is active in one of every faultOdds spells.
	faultSpell = engine.Millisecond
	faultOdds  = 10
)

// medium turns a link's eye into the chance that a frame is damaged.
type medium struct {
	// eye is the one in force. It and lane are nil with no physical model.
	eye  *plan.Eye
	lane *phy.Lane
	// ber counts injected errors too. cer is the share of codewords that FEC
	// would fail to correct at that rate.
	ber, cer float64
	// control is the chance of losing an ACK, a NAK or a credit update.
	control float64
	// risk is the chance for the size last asked about, which is usually the next.
	size engine.Bytes
	risk float64

	// area is ∫ ber dt until since, when ber last changed.
	since       engine.Time
	area, worst float64
	flicker     engine.Timer
}

// inverted reports whether data arrives upside down, and stays so.
func (c *cable) inverted() bool {
	a, b := &c.Ends[0], &c.Ends[1]
	return a.Inverted != b.Inverted && (!a.AutoFlip || !b.AutoFlip)
}

// faultyIn reports whether an intermittent fault is active in the nth spell.
func (c *cable) faultyIn(n engine.Time) bool {
	return engine.Mix(engine.Mix(c.plan.Seed^engine.Mix(uint64(c.index)+1))+uint64(n))%faultOdds == 0
}

// eye returns the eye in force now, or nil, and sets the timer for its next change.
func (c *cable) eye() *plan.Eye {
	if c.Faulty == nil {
		c.medium.flicker.Stop()
		return c.Eye
	}
	spell := c.clock.Now() / faultSpell
	faulty := c.faultyIn(spell)
	for c.faultyIn(spell) == faulty {
		spell++
	}
	c.medium.flicker.Set(c.clock, spell*faultSpell, c.flickered, uint32(c.index))
	if faulty {
		return c.Faulty
	}
	return c.Eye
}

func (l *Links) onFlicker(index uint32) {
	if c := l.cables[index]; c.medium.flicker.Fire(l.clock, l.flickered, index) {
		c.tuneMedium()
	}
}

func (c *cable) tuneMedium() {
	m, now, own := &c.medium, c.clock.Now(), 0.0
	if m.eye, m.lane = c.eye(), nil; m.eye != nil {
		if m.lane = m.eye.Lane(); c.inverted() {
			own = m.lane.InvertedBER()
		} else {
			own = m.lane.BER()
		}
	}
	// A bit that both the noise and the tester flip arrives right.
	if ber := own + float64(c.InjectedBER*(1-float64(2*own))); ber != m.ber {
		if now > m.since {
			m.area += float64(m.ber * float64(now-m.since))
			m.worst = max(m.worst, m.ber)
		}
		m.ber, m.cer, m.since = ber, c.codewordErrors(ber), now
	}
	m.size, m.control = 0, c.risk(c.controlSize())
	if c.ledger.On() {
		c.mediumLevels(c.level)
	}
}

// codewordErrors returns the codeword error rate at a BER, which many links share.
func (l *Links) codewordErrors(ber float64) float64 {
	cer, known := l.codewords[ber]
	if !known {
		cer = phy.FEC(ber).CodewordErrorRate
		l.codewords[ber] = cer
	}
	return cer
}

// controlSize is the size of the frame that carries an ACK or a credit update.
func (c *cable) controlSize() engine.Bytes {
	const flowControlPacket = 6
	return max(c.Overhead, flowControlPacket)
}

func (c *cable) mediumLevels(set func(trace.Signal, float64)) {
	m := &c.medium
	set(trace.BER, m.ber)
	set(trace.CodewordErrors, m.cer)
	if m.lane != nil {
		set(trace.EyeHeight, m.eye.Height())
		set(trace.SNR, m.lane.SNR())
	}
}

// meanBER returns the error rate so far, weighted by time.
func (c *cable) meanBER() float64 {
	m, now := &c.medium, c.clock.Now()
	if m.since == 0 || now == 0 {
		return m.ber
	}
	return (m.area + float64(m.ber*float64(now-m.since))) / float64(now)
}

// risk returns the chance that a frame of some size arrives with an error.
func (c *cable) risk(size engine.Bytes) float64 {
	m, bits := &c.medium, 8*int64(size)
	switch {
	case c.Profile == plan.Flit: // one flit is one codeword
		return m.cer
	case c.FEC: // a packet touches 1 + bits/5140 codewords on average
		return either(anyOf(m.cer, 1+bits/codewordBits), m.cer*float64(bits%codewordBits)/codewordBits)
	default:
		return anyOf(m.ber, bits)
	}
}

// anyOf returns 1 − (1 − p)ⁿ. It squares its way there, which keeps a tiny p
// exact and gives the same bits on every machine.
func anyOf(p float64, n int64) (total float64) {
	for ; n > 0; n, p = n/2, either(p, p) {
		if n%2 == 1 {
			total = either(total, p)
		}
	}
	return total
}

// either returns the chance of at least one of two independent events.
func either(a, b float64) float64 { return a + float64(b*(1-a)) }

// damages draws whether a frame fails its CRC. One damaged frame in 2³² passes
// a 32-bit CRC all the same.
func (h *half) damages(size engine.Bytes) bool {
	m := &h.medium
	if size != m.size {
		m.size, m.risk = size, h.risk(size)
	}
	if !h.chance(m.risk) {
		return false
	}
	if h.random.Uint32() == 0 {
		h.counts.Undetected++
		return false
	}
	h.count(&h.counts.CRCErrors, trace.CRCErrors)
	return true
}

// Damages draws whether a packet that a port sent over an Ethernet link
// arrives with an error that FEC has not corrected.
func (l *Links) Damages(port topology.PortID, size engine.Bytes) bool {
	h := l.half(port)
	h.count(&h.counts.Frames, trace.Frames)
	return h.damages(size)
}
