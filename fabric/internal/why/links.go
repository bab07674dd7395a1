package why

import (
	"cmp"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/datalink"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/phy"
)

// counts returns what has happened to a port's frames since the Recorder opened.
func (r *Recorder) counts(id topology.PortID) datalink.Counts {
	c, then := r.Wires.Layers.Counts(id), &r.ports[id].counts
	return datalink.Counts{
		Frames: c.Frames - then.Frames, Replays: c.Replays - then.Replays, FalseRetries: c.FalseRetries - then.FalseRetries,
		CRCErrors: c.CRCErrors - then.CRCErrors, Lost: c.Lost - then.Lost, Overflows: c.Overflows - then.Overflows,
		Retrains: c.Retrains - then.Retrains, Busy: c.Busy - then.Busy,
	}
}

// ends returns a port's link layer, and its own and its peer's settings.
func ends(p *plan.Plan, id topology.PortID) (layer *plan.Layer, near, far *plan.End) {
	layer = p.Links[id.Link()].Layer
	return layer, &layer.Ends[id&1], &layer.Ends[id.Peer()&1]
}

// replayWindowShort reports whether a port can send all the frames that it may
// keep for replay before the first is acknowledged.
func replayWindowShort(p *plan.Plan, id topology.PortID, delay engine.Time) bool {
	layer, near, _ := ends(p, id)
	frame := layer.FrameRate.TimeFor(layer.Payload + layer.Overhead)
	return layer.Replay != plan.ReplayNone && engine.Time(near.Window-1)*frame < 2*delay
}

// creditLoop is how a port's credits go round.
type creditLoop struct {
	// frames is how many of its mean frame the grant pays for, and lasts how long they take to send.
	frames int64
	lasts  engine.Time
	bytes  engine.Bytes
	// round is how soon a credit can be back.
	round engine.Time
}

func (q *inquest) creditLoop(id topology.PortID) creditLoop {
	then, c := q.era(id, starved), q.counts(id)
	layer, _, far := ends(then.Plan, id)
	sent := max(c.Frames+c.Replays, 1)
	frame, cost := c.Busy/engine.Time(sent), max(q.ports[id].framed/engine.Bytes(sent), 1)
	if layer.Profile == plan.Flit {
		cost = layer.Payload
	}
	frames := max(min(far.FrameCredits, int64(far.ByteCredits/cost)), 1)
	return creditLoop{
		frames: frames, lasts: max(engine.Time(frames)*frame, 1), bytes: engine.Bytes(frames) * cost,
		round: frame + 2*then.delays[id] + datalink.CreditDelay,
	}
}

// followCredits divides a stall among the things that keep credits away, each
// by the stall that it would cause alone.
func (q *inquest) followCredits(id topology.PortID, l lead) {
	then := q.era(id, starved)
	_, near, far := ends(then.Plan, id)
	c, loop, name := q.counts(id), q.creditLoop(id), q.linkName(id)
	short := func(lasts float64) float64 { return max(float64(c.Busy)*(float64(loop.round)/lasts-1), 0) }
	few, window, drain := short(float64(loop.lasts)), 0.0, 0.0
	if replayWindowShort(then.Plan, id, then.delays[id]) && int64(near.Window) < loop.frames {
		few, window = 0, short(float64(loop.lasts)*float64(near.Window)/float64(loop.frames))
	}
	if far.Drain > 0 {
		drain = float64(max(far.Drain.TimeFor(q.ports[id].framed)-c.Busy, 0))
	}
	beyond := q.heldBeyond(id) / float64(loop.bytes)
	errors := float64(float64(c.CRCErrors+c.Lost+c.Overflows) * float64(loop.round))
	total := few + window + drain + beyond + errors
	if total == 0 {
		few, total = 1, 1
	}
	q.end(l.then(few/total, nil), fewCredits, name, func() []string { return q.sayCredits(id, loop) })
	q.end(l.then(window/total, nil), smallReplay, name, func() []string { return q.sayReplayWindow(id) })
	q.end(l.then(drain/total, nil), slowDrain, q.portName(id.Peer()), func() []string { return q.sayDrain(id) })
	q.followHolds(id, l.then(beyond/total, nil), q.sayHeldCredits)
	q.followPort(id, replaying, l.then(errors/total, func() string { return q.sayReplayCredits(id) }))
}

// followReplays divides replays among damage, loss, overflow and a timer that fires too soon.
func (q *inquest) followReplays(id topology.PortID, l lead) {
	then := q.era(id, replaying)
	layer, near, _ := ends(then.Plan, id)
	c := q.counts(id)
	faults := float64(c.CRCErrors + c.Lost + c.Overflows)
	early := 1.0
	switch ack := 2*then.delays[id] + layer.AckDelay; {
	case faults > 0 && near.RetryTimer > ack: // then it is the ACKs that were lost
		early = 0
	case faults > 0:
		early = float64(c.FalseRetries) / float64(max(c.Replays, 1))
	case c.FalseRetries == 0:
		return
	}
	q.end(l.then(early, nil), shortTimer, q.linkName(id), func() []string { return q.sayLinkTimer(id) })
	if faults == 0 {
		return
	}
	l = l.then((1-early)/faults, nil)
	replays := func() string { return q.sayReplays(id) }
	q.endInErrors(id, q.ports[id].damage, l.then(float64(c.CRCErrors), replays))
	q.end(l.then(float64(c.Lost), replays), lossyLink, q.linkName(id), func() []string { return q.sayLossy(id) })
	q.end(l.then(float64(c.Overflows), replays), overflow, q.portName(id.Peer()), func() []string { return q.sayOverflow(id) })
}

// followDown follows time in which a link was not up.
func (q *inquest) followDown(id topology.PortID, l lead) {
	if !q.credited(id) {
		q.end(l, deadLink, q.linkName(id), func() []string { return q.sayDown(id) })
		return
	}
	for _, end := range [...]topology.PortID{id, id.Peer()} {
		if c := q.counts(end); c.Retrains > 0 && c.CRCErrors+c.Lost+c.FalseRetries > 0 {
			q.followReplays(end, l.then(1, func() string { return q.sayRetrains(end) }))
			return
		}
	}
	if grant, need := q.leastGrant(id); grant < need {
		q.end(l, fewCredits, q.linkName(id), func() []string { return q.sayGrant(id, grant, need) })
		return
	}
	s := &q.ports[id].outage
	if s.noise != nil {
		q.endInErrors(id, *s.noise, l.then(1, func() string { return q.sayDown(id)[0] }))
		return
	}
	kind := training
	if s.State == datalink.Off || s.State == datalink.Failed || s.Failures > 0 {
		kind = deadLink
	}
	q.end(l, kind, q.linkName(id), func() []string { return q.sayDown(id) })
}

// leastGrant returns the smaller of a link's two grants, and the largest frame.
func (q *inquest) leastGrant(id topology.PortID) (grant, frame engine.Bytes) {
	then := q.era(id, down)
	layer, near, far := ends(then.Plan, id)
	return min(near.ByteCredits, far.ByteCredits), cmp.Or(layer.Payload, then.Largest)
}

// damage is the state of a link that makes errors.
type damage struct {
	ber, injected float64
	eye           *plan.Eye
}

func damageOf(s datalink.Status) damage {
	return damage{ber: s.BER, injected: s.InjectedBER, eye: cmp.Or(s.Faulty, s.Eye)}
}

// endInErrors blames a link's bit errors, on its heat if the same lane at its
// usual temperature would have less than half of them.
func (q *inquest) endInErrors(id topology.PortID, d damage, l lead) {
	if l.time <= q.span/leastWait {
		return
	}
	kind, cool := bitErrors, -1.0
	if eye := d.eye; eye != nil && d.injected < d.ber/2 {
		usual := phy.Config{}.Value("temperature")
		if eye.Config.Value("temperature").Float() > usual.Float() {
			if _, known := q.coolBER[eye]; !known {
				q.coolBER[eye] = phy.Tune(eye.Config.With("temperature", usual)).BER()
			}
			if q.coolBER[eye] < d.ber/2 {
				kind, cool = hotCable, q.coolBER[eye]
			}
		}
	}
	q.end(l, kind, q.linkName(id), func() []string { return q.sayErrors(id, d, cool) })
}
