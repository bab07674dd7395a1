package why

import (
	"cmp"
	"math"
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

const (
	// A cause is listed if it has one part in leastCause of the time, and a
	// wait is followed further if it has one in leastWait.
	leastCause, leastWait = 100, 5000
	maxCauses             = 5
)

// inquest follows waits back to their roots.
type inquest struct {
	*Recorder
	// span is the time that the answer covers.
	span  engine.Time
	roots []root
	// coolBER holds the error rates that hot lanes would have if they were not.
	coolBER map[*plan.Eye]float64
}

func (r *Recorder) newInquest(a *Answer) *inquest {
	return &inquest{Recorder: r, span: a.To - a.From, coolBER: map[*plan.Eye]float64{}}
}

// root is a cause so far. Its chain is that of the wait that tells most:
// each step more makes up for half the time.
type root struct {
	Cause
	told float64
}

// lead is some time on its way to a root.
type lead struct {
	time engine.Time
	// chain holds the steps so far. Most are never put into words.
	chain []func() string
	// passed lists the ports that were paused or starved on the way.
	passed []topology.PortID
}

// then returns a share of a lead, one step on.
func (l lead) then(share float64, step func() string) lead {
	if l.time = scale(l.time, share); step != nil {
		l.chain = append(slices.Clip(l.chain), step)
	}
	return l
}

// end gives a lead to its root.
func (q *inquest) end(l lead, kind Kind, place string, last func() []string) {
	if l.time <= 0 {
		return
	}
	r := q.root(kind, place)
	r.Time += l.time
	if tells := math.Ldexp(float64(l.time), len(l.chain)); tells > r.told {
		r.told, r.Chain = tells, nil
		for _, step := range l.chain {
			r.Chain = append(r.Chain, step())
		}
		r.Chain = append(r.Chain, last()...)
	}
}

func (q *inquest) root(kind Kind, place string) *root {
	i := slices.IndexFunc(q.roots, func(r root) bool { return r.Kind == kind && r.Place == place })
	if i < 0 {
		i, q.roots = len(q.roots), append(q.roots, root{Cause: Cause{Kind: kind, Place: place}})
	}
	return &q.roots[i]
}

// findDeadlock names the deadlock that ended the run, if it holds any of some
// ports. The run ends as the cycle closes, so little or no time leads to it.
func (q *inquest) findDeadlock(ports []topology.PortID) {
	cycle, held := q.Deadlock(), slices.Clone(ports)
	for i := 0; i < len(held) && cycle != nil; i++ {
		id := held[i]
		if slices.Contains(cycle, id) {
			r := q.root(deadlock, q.portName(slices.Min(cycle)))
			if r.Chain == nil {
				r.Chain = q.sayCycle(cycle)
			}
			r.Chain = append(r.Chain, "The run ended as the cycle closed; the wait would have had no end.")
			return
		}
		for _, t := range q.ports[id.Peer()].holds {
			if ^q.Wires.Open(id) != 0 && !slices.Contains(held, t.port) {
				held = append(held, t.port)
			}
		}
	}
}

func (q *inquest) causes() []Cause {
	var causes []Cause
	for _, r := range q.roots {
		if r.Time >= q.span/leastCause || r.Kind == deadlock {
			causes = append(causes, r.Cause)
		}
	}
	cost := func(c Cause) engine.Time {
		if c.Kind == deadlock { // the run ends there, but the wait would not
			return engine.Never
		}
		return c.Time
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(cost(b), cost(a)) })
	return causes[:min(len(causes), maxCauses)]
}

// sortedCharges returns the keys of a map in an order that never varies.
func sortedCharges(m map[charge]engine.Time) []charge {
	var charges []charge
	for c := range m {
		charges = append(charges, c)
	}
	key := func(c charge) int64 {
		k := int64(c.port)<<32 | int64(c.part)<<24 | int64(c.reason)<<16 | int64(c.loss)<<8
		if c.byWindow {
			k++
		}
		return k
	}
	slices.SortFunc(charges, func(a, b charge) int { return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(a.reign, b.reign)) })
	return charges
}

// followCharge follows some of a stream's time.
func (q *inquest) followCharge(s *stream, c charge, l lead) {
	host, then := q.nodeName(s.hold.Port), s.reigns[c.reign]
	if c.part == Held && c.reason != paced && c.reason != windowFull && c.reason != cutBack {
		l = l.then(1, func() string { return q.sayHeld(s, c) })
	} else if c.reason < states && slices.Contains(s.back, c.port) {
		l = l.then(1, func() string { return q.sayAnswers(s, c.port) })
	}
	switch c.reason {
	case windowFull:
		q.end(l, smallWindow, host, func() []string { return q.sayWindow(s, then) })
	case shallow:
		q.end(l, smallDepth, host, func() []string { return q.sayDepth(s) })
	case paced:
		q.end(l, rateLimit, host, func() []string { return q.sayPace(s, then) })
	case cutBack:
		q.end(l, slowRecovery, host, func() []string { return q.sayRecovery(s, then) })
	case timedOut:
		q.end(l, shortTimer, host, func() []string { return q.sayTimer(s) })
	case reordered:
		q.end(l, reordering, host, func() []string { return q.sayReordering(s) })
	case dropped:
		q.followLoss(c, l.then(1, func() string { return q.sayLoss(s, c) }))
	default:
		q.followPort(c.port, c.reason, l)
	}
}

func (q *inquest) followLoss(c charge, l lead) {
	name := q.portName(c.port)
	switch c.loss {
	case trace.BufferFull:
		if q.credited(c.port) && q.counts(c.port).Overflows > 0 {
			q.end(l, overflow, name, func() []string { return q.sayOverflow(c.port) })
			return
		}
		q.followQueue(c.port, l)
	case trace.HeadroomFull:
		q.end(l, smallHeadroom, q.nodeName(c.port), func() []string { return q.sayHeadroom(c.port) })
	case trace.BitError:
		q.endInErrors(c.port, q.ports[c.port].damage, l)
	case trace.LinkLoss:
		q.end(l, lossyLink, q.linkName(c.port), func() []string { return q.sayLossy(c.port) })
	default:
		q.followDown(c.port, l)
	}
}

// followPort follows time that a port spent in one state.
func (q *inquest) followPort(id topology.PortID, state reason, l lead) {
	if l.time <= q.span/leastWait {
		return
	}
	switch state {
	case busy:
		q.followQueue(id, l)
	case paused:
		q.followHolds(id, l, q.sayPause)
	case starved:
		q.followCredits(id, l)
	case replaying:
		q.followReplays(id, l)
	default:
		q.followDown(id, l)
	}
}

// followHolds follows a port that its peer stopped, to where that peer kept its packets.
func (q *inquest) followHolds(id topology.PortID, l lead, say func(id, at topology.PortID) string) {
	if at := slices.Index(l.passed, id); at >= 0 {
		cycle, kind := l.passed[at:], deadlock
		if slices.ContainsFunc(cycle, func(id topology.PortID) bool { return ^q.Wires.Open(id) == 0 }) {
			kind = waitCycle
		}
		q.end(l, kind, q.portName(slices.Min(cycle)), func() []string { return q.sayCycle(cycle) })
		return
	}
	l.passed = append(slices.Clip(l.passed), id)
	holds, total := q.ports[id.Peer()].holds, q.heldBeyond(id)
	for _, t := range holds {
		for state, w := range t.waits {
			if w > 0 {
				q.followPort(t.port, reason(state), l.then(w/total, func() string { return say(id, t.port) }))
			}
		}
	}
}

// heldBeyond returns the byte-picoseconds that a port's packets waited in the next switch.
func (q *inquest) heldBeyond(id topology.PortID) (total float64) {
	for _, t := range q.ports[id.Peer()].holds {
		total += t.waits.sum()
	}
	return total
}
