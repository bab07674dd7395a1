package observe

import (
	"slices"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

// How many ports and flows have a history at once. A history is 32 KB a
// signal, so these bound the memory of a live view of any fabric.
const (
	MaxPorts = 64
	maxFlows = 32
)

// Model is what an observer needs to ask the fabric.
type Model interface {
	// Controller returns nil for a flow that is not running.
	Controller(flow int32) (*algos.Algorithm, algos.Controller)
	// PortLevels and FlowLevels give the present levels of a port or a flow.
	PortLevels(port topology.PortID, set func(trace.Signal, float64))
	FlowLevels(flow int32, set func(trace.Signal, float64))
}

// Subject holds the tracks of one port, one flow or the fabric.
type Subject struct {
	tracks [trace.Var]*Track
	vars   []namedTrack
	// current holds the tracks of the Vars of algo, in their order.
	algo    *algos.Algorithm
	current []*Track
	widths  *Widths // nil unless its history is kept
	kept    engine.Time
	metered bool
}

type namedTrack struct {
	name string
	*Track
}

// Track returns the track of a signal, making it if need be.
func (s *Subject) Track(signal trace.Signal) *Track {
	if s.tracks[signal] == nil {
		s.tracks[signal] = s.newTrack()
	}
	return s.tracks[signal]
}

func (s *Subject) newTrack() *Track {
	t := new(Track)
	t.keep(s.widths, s.kept)
	return t
}

// Var returns the track of a controller's number, making it if need be.
func (s *Subject) Var(name string) *Track {
	for _, v := range s.vars {
		if v.name == name {
			return v.Track
		}
	}
	s.vars = append(s.vars, namedTrack{name, s.newTrack()})
	return s.vars[len(s.vars)-1].Track
}

func (s *Subject) each(visit func(*Track)) {
	for _, t := range s.tracks {
		if t != nil {
			visit(t)
		}
	}
	for _, v := range s.vars {
		visit(v.Track)
	}
}

// roster is the subjects of one kind, and which of them have a history.
type roster struct {
	subjects []*Subject // nil for most
	kept     []int      // least recently wanted first
	limit    int
}

// Signals is a set of signals.
type Signals uint64

// Observer follows a run.
type Observer struct {
	// Log is nil until Record is called.
	Log *Log
	// Trap holds the signals that halt the clock, and Trapped says that one has.
	Trap    Signals
	Trapped bool

	clock        *engine.Queue
	model        Model
	widths       *Widths
	fabric       Subject
	ports, flows roster
}

// New returns an observer that so far keeps nothing.
func New(clock *engine.Queue, model Model, ports, flows int) *Observer {
	return &Observer{
		clock: clock, model: model,
		ports: roster{subjects: make([]*Subject, ports), limit: MaxPorts},
		flows: roster{subjects: make([]*Subject, flows), limit: maxFlows},
	}
}

// Record starts keeping the log and the fabric's own history. While there is
// room, ports get a history when they first queue and flows when they start.
func (o *Observer) Record(w Widths, quiet engine.Time) {
	o.widths, o.Log = &w, newLog(quiet)
	o.keep(&o.fabric)
}

func (o *Observer) keep(s *Subject) {
	s.widths, s.kept = o.widths, o.clock.Now()
	s.each(func(t *Track) { t.keep(o.widths, s.kept) })
}

// Fabric returns the subject that sums all ports and flows.
func (o *Observer) Fabric() *Subject { return &o.fabric }

// Port returns a port's subject, or nil if nothing follows it.
func (o *Observer) Port(i int) *Subject { return o.ports.subjects[i] }

// Flow returns a flow's subject, or nil if nothing follows it.
func (o *Observer) Flow(i int) *Subject { return o.flows.subjects[i] }

// MeterPort returns a port's subject, which is then followed to the end.
func (o *Observer) MeterPort(i int) *Subject {
	s := o.followPort(i)
	s.metered = true
	return s
}

// MeterFlow returns a flow's subject, which is then followed to the end.
func (o *Observer) MeterFlow(i int) *Subject {
	s := o.followFlow(i)
	s.metered = true
	return s
}

// KeepPort keeps a port's history from now on, if need be in place of that
// which was wanted longest ago.
func (o *Observer) KeepPort(i int) { o.want(&o.ports, i, o.followPort(i)) }

// KeepFlow is KeepPort for a flow.
func (o *Observer) KeepFlow(i int) { o.want(&o.flows, i, o.followFlow(i)) }

func (o *Observer) followPort(i int) *Subject {
	if o.ports.subjects[i] == nil {
		o.ports.subjects[i] = new(Subject)
		o.model.PortLevels(topology.PortID(i), o.setter(o.ports.subjects[i]))
	}
	return o.ports.subjects[i]
}

func (o *Observer) followFlow(i int) *Subject {
	if o.flows.subjects[i] == nil {
		o.flows.subjects[i] = new(Subject)
		o.model.FlowLevels(int32(i), o.setter(o.flows.subjects[i]))
		o.readVars(o.flows.subjects[i], int32(i))
	}
	return o.flows.subjects[i]
}

func (o *Observer) setter(s *Subject) func(trace.Signal, float64) {
	return func(signal trace.Signal, value float64) { s.Track(signal).set(o.clock.Now(), value) }
}

func (o *Observer) want(r *roster, i int, s *Subject) {
	if at := slices.Index(r.kept, i); at >= 0 {
		r.kept = append(slices.Delete(r.kept, at, at+1), i)
		return
	}
	if len(r.kept) == r.limit {
		old := r.subjects[r.kept[0]]
		old.widths = nil
		old.each((*Track).forget)
		if !old.metered {
			r.subjects[r.kept[0]] = nil
		}
		r.kept = slices.Delete(r.kept, 0, 1)
	}
	r.kept = append(r.kept, i)
	o.keep(s)
}

// Observe takes one record of the trace. Those that come with every packet go
// straight to their tracks.
func (o *Observer) Observe(r trace.Record) {
	now := o.clock.Now()
	switch r.Signal {
	case trace.Queue, trace.Paused:
		if s := o.ports.subjects[r.Port]; (s == nil || s.widths == nil) && o.Log != nil && len(o.ports.kept) < MaxPorts {
			o.KeepPort(int(r.Port))
		}
		fallthrough
	case trace.Ingress, trace.BER, trace.CodewordErrors, trace.EyeHeight, trace.SNR, trace.Credits, trace.Stalled, trace.LinkUp, trace.Power:
		if port := o.ports.subjects[r.Port]; port != nil {
			port.Track(r.Signal).set(now, r.Value)
		}
	case trace.RateLimit, trace.Window, trace.InFlight, trace.MessagingCPU, trace.Computing,
		trace.SlotsFree, trace.SlotsFilled, trace.CreditsOut, trace.Waiters, trace.ReceiveMemory, trace.UnexpectedBytes:
		if flow := o.flows.subjects[r.Flow]; flow != nil {
			flow.Track(r.Signal).set(now, r.Value)
		}
	case trace.Throughput:
		if port := o.ports.subjects[r.Port]; port != nil {
			port.Track(trace.Throughput).move(now, r.From, r.To, perSecond(r.Value, r.To-r.From))
			port.Track(trace.Utilization).move(now, r.From, r.To, 1)
		}
	case trace.Goodput:
		o.fabric.Track(r.Signal).move(now, r.From, r.To, perSecond(r.Value, r.To-r.From))
		fallthrough
	case trace.SendRate:
		if flow := o.flows.subjects[r.Flow]; flow != nil {
			flow.Track(r.Signal).move(now, r.From, r.To, perSecond(r.Value, r.To-r.From))
		}
	case trace.RTT:
		o.sample(now, r.Signal, r.Port, r.Flow, r.Value)
	case trace.Var:
		if flow := o.flows.subjects[r.Flow]; flow != nil {
			o.readVars(flow, r.Flow)
		}
	case trace.Handed, trace.Evicted:
	default:
		o.occur(now, r)
	}
}

func perSecond(amount float64, in engine.Time) float64 {
	return amount * float64(engine.Second) / float64(in)
}

// occur takes a record of something that happened, as opposed to a level.
func (o *Observer) occur(now engine.Time, r trace.Record) {
	if o.Trap&(1<<r.Signal) != 0 {
		o.Trapped = true
		o.clock.Halt()
	}
	if r.Signal == trace.Started && o.Log != nil && len(o.flows.kept) < maxFlows {
		o.KeepFlow(int(r.Flow))
	}
	followed := r.Flow != trace.NoFlow && o.flows.subjects[r.Flow] != nil
	if o.Log != nil {
		o.Log.observe(now, r, followed)
	}
	switch {
	case r.Signal < trace.Var:
		o.sample(now, r.Signal, r.Port, r.Flow, r.Value)
	case r.Signal == trace.Ended && followed:
		o.flows.subjects[r.Flow].each(func(t *Track) { t.end(now) })
	}
}

func (o *Observer) sample(now engine.Time, signal trace.Signal, port topology.PortID, flow int32, value float64) {
	o.fabric.Track(signal).sample(now, value)
	if port != topology.NoPort && o.ports.subjects[port] != nil {
		o.ports.subjects[port].Track(signal).sample(now, value)
	}
	if flow != trace.NoFlow && o.flows.subjects[flow] != nil {
		o.flows.subjects[flow].Track(signal).sample(now, value)
	}
}

func (o *Observer) readVars(s *Subject, flow int32) {
	algo, controller := o.model.Controller(flow)
	if algo == nil {
		return
	}
	now := o.clock.Now()
	if algo != s.algo {
		for _, t := range s.current {
			t.end(now)
		}
		s.algo, s.current = algo, s.current[:0]
		for _, v := range algo.Vars {
			s.current = append(s.current, s.Var(v.Name))
		}
	}
	for i, t := range s.current {
		t.set(now, algo.Vars[i].Get(controller))
	}
}
