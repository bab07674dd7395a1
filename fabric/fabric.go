// Package fabric assembles a scenario into a running network of RDMA NICs,
// switches and links, and reads it out as reports, frames and statistics.
//
// A run is a pure function of the scenario, its seed and the edits applied.
// How it is cut into calls to Advance, and whether it is watched, never matter.
package fabric

import (
	"context"
	"math"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/link"
	"github.com/fabriclab/fabriclab/fabric/internal/message"
	"github.com/fabriclab/fabriclab/fabric/internal/mpi"
	"github.com/fabriclab/fabriclab/fabric/internal/observe"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/switching"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
	"github.com/fabriclab/fabriclab/fabric/internal/traffic"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// horizon ends a run that nothing else has, well inside the clock's range.
const horizon = 30 * 24 * 3600 * engine.Second

// maxPackets is how many packets may exist at once, which is a gigabyte of them.
const maxPackets = 16_000_000

// Fabric is one run of a scenario. It is not safe for concurrent use.
type Fabric struct {
	scenario *scenario.Scenario
	plan     *plan.Plan

	clock    engine.Queue
	ledger   *trace.Ledger
	wires    *link.Wires
	switches *switching.Switches
	traffic  *traffic.Traffic
	jobs     *mpi.World // nil if there are none

	edits []scenario.Edit // the timed ones still to come
	marks []EditMark
	// tape holds the live edits so far, and replay those still to come.
	tape   Tape
	replay []scenario.Edit
	// verdict compares the run with its recording.
	verdict Verdict
	reroute engine.Kind
	// reroutesAt is when routes will next follow a link that failed to train, or zero.
	reroutesAt engine.Time
	stopped    Stop
	deadlock   []string
	// creditDeadlock is true if a port in that cycle waits for credits.
	creditDeadlock bool
	// firstStart is when the first flow or job starts.
	firstStart engine.Time
	referee    referee
	programs   programs

	// These are made when first needed.
	observer *observe.Observer
	camera   *camera
	network  *Network
	labels   []string
	ranking  *ranking
	capture  *Capture
	tap      *linkTap
}

// New builds a scenario's fabric, at time zero.
func New(s *scenario.Scenario) *Fabric {
	p := plan.Of(s)
	f := &Fabric{scenario: s, plan: p, edits: s.Edits(), tape: Tape{scenario: s}, ledger: trace.NewLedger(len(p.Graph.Ports), len(p.Flows)+len(p.Jobs))}
	f.wires = link.New(p, &f.clock, f.ledger)
	f.wires.Pool.Limit, f.wires.Pool.OnFull = maxPackets, func() {
		f.stopped = Overloaded
		f.clock.Halt()
	}
	f.switches = switching.New(p, f.wires, f.onDeadlock)
	f.traffic = traffic.New(p, f.wires, f.switches.Router)
	f.reroute = f.clock.Register(func(uint32) { f.followLinks() })
	if f.wires.Layers != nil {
		f.wires.Layers.OnFailure = f.onLinkFailure
	}
	f.referee = f.newReferee()
	if f.firstStart = engine.Never; len(p.Flows) > 0 {
		f.firstStart = p.Flows[f.traffic.Upcoming()[0]].Start
	}
	f.startJobs()
	return f
}

// Now returns the simulated time.
func (f *Fabric) Now() engine.Time { return f.clock.Now() }

// Stopped returns why the run has ended, or Running.
func (f *Fabric) Stopped() Stop { return f.stopped }

// Events returns the number of events handled, a measure of the work done.
func (f *Fabric) Events() int64 { return f.clock.Handled() }

// Scenario returns the scenario with the edits so far.
func (f *Fabric) Scenario() *scenario.Scenario { return f.scenario }

// Advance runs all that happens before until. It returns sooner if the run
// ends, or after about maxEvents events.
func (f *Fabric) Advance(until engine.Time, maxEvents int) {
	end, begun := min(f.plan.Duration, horizon), f.Events()
	for f.stopped == Running && f.Now() < until {
		// An edit stamped t applies before every event at t.
		f.applyDue()
		proofAt := f.prove()
		if f.stopped != Running { // a controller that an edit brought has faulted, or a recording is over
			break
		}
		if f.observer != nil && f.observer.Trapped { // by what an edit did
			return
		}
		next := min(until, end, f.referee.next(f), f.nextEdit(), proofAt)
		if f.camera != nil {
			next = min(next, f.camera.nextWaking(f), f.camera.nextSnapshot(f))
		}
		flowsDone, jobsDone := f.traffic.Done(), f.jobsDone()
		reached := f.clock.Run(next, maxEvents-int(f.Events()-begun))
		if reached && f.Now() == end {
			f.traffic.NICs.AtEnd()
		}
		switch {
		case f.stopped == Overloaded, f.settleFaults():
		case f.deadlock != nil, f.jobsDone() && f.jobsAre(message.Stuck):
			f.stopped = Deadlock
		case f.traffic.Done() && f.jobsDone():
			f.finish(Finished)
		case f.traffic.Done() != flowsDone, f.jobsDone() != jobsDone: // the one halted the clock, and the other goes on
		case !reached:
			return
		case f.Now() == end:
			f.finish(Duration)
		}
	}
	if f.stopped != Running {
		f.prove()
	}
}

func (f *Fabric) finish(why Stop) {
	if f.stopped = why; f.traffic.Ended(traffic.Failed) > 0 || f.jobsAre(message.Failed) {
		f.stopped = Failed
	}
}

// Run advances to the end of the run, or returns the context's error.
func (f *Fabric) Run(ctx context.Context) error {
	return f.RunWhile(ctx, engine.Never, nil)
}

// RunWhile is Run that stops short of until, or when more, which may be nil,
// says no. It asks before each few milliseconds of work, which suits budgets and
// progress lines.
func (f *Fabric) RunWhile(ctx context.Context, until engine.Time, more func() bool) error {
	const batch = 1 << 15
	for f.stopped == Running && f.Now() < until && (more == nil || more()) {
		if err := ctx.Err(); err != nil {
			return err
		}
		f.Advance(until, batch)
	}
	return nil
}

// Step advances to just after the next instant at which a packet leaves or
// arrives, or a timed edit applies.
func (f *Fabric) Step() {
	// Timers alone could tick for a long time, and keys must always answer.
	const patience = 1 << 16
	moves, edits := f.wires.Moves(), len(f.edits)+len(f.replay)
	for i := 0; i < patience && f.stopped == Running && f.wires.Moves() == moves && len(f.edits)+len(f.replay) == edits; i++ {
		next := min(f.clock.Next(), horizon, f.nextEdit())
		f.Advance(max(next, f.Now())+1, math.MaxInt)
	}
}

// onDeadlock ends the run, unless a timed edit is still to come that might break the cycle.
func (f *Fabric) onDeadlock(cycle []topology.PortID) {
	if len(f.edits) > 0 && f.edits[0].At < f.plan.Duration {
		return
	}
	for _, port := range cycle {
		f.deadlock = append(f.deadlock, f.plan.Graph.Ports[port].Name)
		f.creditDeadlock = f.creditDeadlock || f.plan.Links[port.Link()].Layer.Credited()
	}
	f.clock.Halt()
}
