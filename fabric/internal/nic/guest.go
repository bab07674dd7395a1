package nic

import (
	"fmt"
	"slices"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/debugger"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

const (
	// A user's controller may hold its pair at a standstill, which is under a
	// millionth of the line rate, for standstillTrips round trips.
	standstillShare = 1_000_000
	standstillTrips = 1000
	// maxCrowding bounds the probes that may answer replies while no data gets out.
	maxCrowding = 10_000
)

// Fault is the failure of a user's controller.
type Fault struct {
	At   engine.Time
	Flow int32
	Algo *algos.Algorithm
	Err  *setting.Error
}

// guests is what the NICs keep for users' controllers.
type guests struct {
	// Faults holds the first of each algorithm since it was last emptied. A fault halts the clock.
	Faults []Fault
	// Console holds what they printed.
	Console debugger.Console

	debugger *debugger.Debugger
	booted   map[topology.NodeID][]booted
	stood    engine.Kind
	// warned holds the digests of the programs that have been told of a far timer.
	warned map[string]bool
}

// booted is an algorithm loaded into a NIC.
type booted struct {
	algo *algos.Algorithm
	make func() algos.Guest
}

// guest is what a pair keeps for a user's controller.
type guest struct {
	algos.Guest
	// initial is what its Init asked for.
	initial dials
	// held is true while the pair keeps the rate of an earlier controller that had no window.
	held bool
	// stoppedAt is when the rate fell to a standstill, while the watchdog runs.
	stoppedAt engine.Time
	// crowding counts the probes that have gone ahead of data since sendEnds was crowdedFrom.
	crowding    int
	crowdedFrom engine.Time
}

type dials struct {
	rate   engine.Rate
	window engine.Bytes
}

func (p *Pair) dials() dials { return dials{p.qp.Rate, p.qp.Window} }

func (p *Pair) standstill() engine.Rate { return max(p.qp.LineRate/standstillShare, algos.MinRate) }

// Debug shows every later call of a controller to d.
func (n *NICs) Debug(d *debugger.Debugger) {
	n.debugger = d
	for _, p := range n.pairs {
		p.plain = false
	}
}

// boot returns a new controller on a host's NIC, or nil if too many NICs have one.
func (n *NICs) boot(host topology.NodeID, a *algos.Algorithm) algos.Guest {
	const keep = 8 // versions, of which most have been replaced
	loaded := n.booted[host]
	i := slices.IndexFunc(loaded, func(b booted) bool { return b.algo.Same(a) })
	if i >= 0 {
		return loaded[i].make()
	}
	if loaded == nil && len(n.booted) == plan.MaxGuests {
		return nil
	}
	if n.booted == nil {
		n.booted = map[topology.NodeID][]booted{}
	}
	b := booted{a, a.Program.Boot()}
	n.booted[host] = append(slices.Delete(loaded, 0, max(len(loaded)-keep, 0)), b)
	return b.make()
}

// load gives a pair a user's controller. Its Init sees what a new pair would.
// A running pair then gets back its rate and window, if they had moved since
// the last Init, and from a version with the same algo_id its context and timers.
func (n *NICs) load(p *Pair, a *algos.Algorithm) {
	old, was, running := p.guest, p.dials(), p.algo != nil
	next := n.boot(p.Src, a)
	if next == nil {
		p.algo, p.controller, p.guest = a, nil, guest{}
		n.fail(p, &setting.Error{Cause: fmt.Sprintf("more than the limit of %d NICs run a script or firmware", plan.MaxGuests), Fix: "use fewer senders"})
		p.algo, _ = algos.Find("none")
		p.controller = p.algo.New()
		n.pace(p)
		return
	}
	sameID := old.Guest != nil && p.algo.Program.ID == a.Program.ID
	if !sameID {
		p.stopTimers()
	}
	if old.Guest == nil {
		old.initial = dials{rate: p.qp.LineRate, window: was.window}
	}
	p.algo, p.controller, p.guest = a, next, guest{Guest: next, stoppedAt: old.stoppedAt}
	n.stamp(p, algos.Event{Kind: algos.Init})
	n.before(p)
	p.qp.Rate, p.qp.Window = p.qp.LineRate, 0
	next.Handle(&p.qp, &n.event)
	p.guest.initial = p.dials()
	if sameID {
		next.Adopt(old.Guest)
	}
	switch out := p.qp.Asked().Output; {
	case out != nil && out.Fault != nil:
		p.qp.Rate, p.qp.Window = was.rate, was.window
	case running && a.Events&^(algos.Init|algos.Tune) != 0: // without other events, Init is all that it has to say
		if was.rate != old.initial.rate && was.rate > p.standstill() {
			p.qp.Rate, p.guest.held = was.rate, p.qp.Window > 0 && (was.window == 0 || old.held)
		}
		if was.window != old.initial.window && was.window > 0 && p.qp.Window > 0 {
			p.qp.Window = was.window
		}
	}
	n.after(p)
	n.pace(p)
	n.serve(p)
	if running {
		n.control(p, algos.Event{Kind: algos.Tune})
	}
}

// stamp makes ev the present event, with times as the pair's NIC reads them.
func (n *NICs) stamp(p *Pair, ev algos.Event) {
	ev.Now = n.clock.Now()
	if grain := p.nic.TimestampGrain; grain > 0 {
		sent := ev.Now - ev.RTT
		ev.Now, ev.SentAt = ev.Now-ev.Now%grain, ev.SentAt-ev.SentAt%grain
		if ev.RTT > 0 {
			ev.RTT = max(ev.Now-(sent-sent%grain), grain)
		}
	}
	n.event = ev
}

// attend runs a controller that is a user's, is being debugged or is on a coarse NIC.
func (n *NICs) attend(p *Pair, ev algos.Event) {
	n.stamp(p, ev)
	n.before(p)
	was := p.dials()
	p.controller.Handle(&p.qp, &n.event)
	if p.guest.held && p.dials() != was {
		// A controller that steers by its window alone would never lift the old rate.
		if p.guest.held = false; p.qp.Rate == was.rate {
			p.qp.Rate = p.guest.initial.rate
		}
	}
	n.after(p)
}

func (n *NICs) before(p *Pair) {
	if n.debugger != nil {
		n.debugger.Before(n.debugged(p))
	}
}

func (n *NICs) debugged(p *Pair) debugger.Call {
	return debugger.Call{Flow: p.Flow, At: n.clock.Now(), Algo: p.algo, Controller: p.controller, QP: &p.qp, Event: &n.event}
}

func (n *NICs) after(p *Pair) {
	if n.debugger != nil && n.debugger.After(n.debugged(p)) {
		n.clock.Halt()
	}
	if p.guest.Guest == nil {
		return
	}
	if asked := p.qp.Asked(); asked.Output != nil {
		out := asked.Output
		asked.Output = nil
		for _, text := range out.Lines {
			n.Console.Add(debugger.Line{At: n.clock.Now(), Flow: p.Flow, Text: text})
		}
		if out.Fault != nil {
			n.fail(p, out.Fault)
			return
		}
	}
	if p.qp.Asked().Timers != 0 {
		n.warnOfFarTimer(p)
	}
	if n.event.Kind == algos.RTT && p.qp.Asked().Probe && p.listed && p.crowded() {
		// No one line is to blame.
		fault := p.guest.BlameRate("probes fill the link, so no data can be sent", "keep one probe out at a time: if each reply sends the next, send none from other events")
		fault.Line, fault.Column, fault.Source = 0, 0, ""
		n.fail(p, fault)
		return
	}
	switch {
	case p.qp.Rate > p.standstill():
		p.watchdog.Stop()
	case !p.watchdog.Running():
		p.guest.stoppedAt = n.clock.Now()
		p.watchdog.Set(n.clock, n.clock.Now()+standstillTrips*p.qp.BaseRTT, n.stood, p.index)
	}
}

// warnOfFarTimer prints a line, once for each program, about a delay that is
// longer than the whole run, and so probably in the wrong unit.
func (n *NICs) warnOfFarTimer(p *Pair) {
	far, when := max(n.plan.Duration, engine.Millisecond), "after the run's end"
	if far == engine.Never {
		far, when = engine.Second, "longer than most runs"
	}
	asked := p.qp.Asked()
	for i, after := range asked.After {
		if asked.Timers&(1<<i) == 0 || after <= far || after == engine.Never || n.warned[p.algo.Program.Digest] {
			continue
		}
		if n.warned == nil {
			n.warned = map[string]bool{}
		}
		n.warned[p.algo.Program.Digest] = true
		text := fmt.Sprintf("warning: timer %d is set for %s, %s; delays are in seconds, such as 55e-6", i, after, when)
		n.Console.Add(debugger.Line{At: n.clock.Now(), Flow: p.Flow, Text: text})
	}
}

// Stalled returns the digests of the programs that now hold a pair at a standstill.
func (n *NICs) Stalled() map[string]bool {
	stalled := map[string]bool{}
	for _, p := range n.pairs {
		if p.guest.Guest != nil && p.watchdog.Running() {
			stalled[p.algo.Program.Digest] = true
		}
	}
	return stalled
}

func (p *Pair) crowded() bool {
	if p.guest.crowdedFrom != p.sendEnds {
		p.guest.crowding, p.guest.crowdedFrom = 0, p.sendEnds
	}
	p.guest.crowding++
	return p.guest.crowding > maxCrowding
}

func (n *NICs) onStandstill(index uint32) {
	if p := n.pairs[index]; p.watchdog.Fire(n.clock, n.stood, index) && p.guest.Guest != nil {
		n.failStandstill(p)
	}
}

// AtEnd faults a user's controller that has held its pair still for the latter half of a short run.
func (n *NICs) AtEnd() {
	for _, p := range n.pairs {
		if p.guest.Guest != nil && p.watchdog.Running() && p.guest.stoppedAt < n.clock.Now()/2 {
			n.failStandstill(p)
		}
	}
}

func (n *NICs) failStandstill(p *Pair) {
	n.fail(p, p.guest.BlameRate(
		fmt.Sprintf("the rate has stayed at zero, or next to it, for %s, so the flow would never end", n.clock.Now()-p.guest.stoppedAt),
		"put a floor under it, or raise it from a timer; rates are in bits per second, such as 10e9"))
}

// fail silences a pair's controller, and halts the clock for the fabric to decide what follows.
func (n *NICs) fail(p *Pair, err *setting.Error) {
	p.wants = 0
	p.qp.TakeRequests()
	if !slices.ContainsFunc(n.Faults, func(f Fault) bool { return f.Algo == p.algo }) {
		n.Faults = append(n.Faults, Fault{n.clock.Now(), p.Flow, p.algo, err})
	}
	n.clock.Halt()
}
