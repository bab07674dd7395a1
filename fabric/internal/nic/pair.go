package nic

import (
	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

// Ends says what a queue pair connects. It is fixed when the pair opens.
type Ends struct {
	// Flow names the pair in the ledger. Only the pairs of a job share one.
	Flow     int32
	Src, Dst topology.NodeID
	// There and Back address its data and its replies.
	There, Back packet.Address
	Hash        uint32
	Priority    uint8
}

// Settings is the part of a pair that can change while it runs.
type Settings struct {
	// Port is the sender's port.
	Port   topology.PortID
	Algo   *algos.Algorithm
	Params algos.Params
	Path   algos.Path
	// Cap limits the rate whatever the controller says; zero means no cap.
	Cap engine.Rate
	// Timeout is the retransmit timer's length before any backoff.
	Timeout engine.Time
}

// Pair is a reliable connection: its sender's state and its receiver's. The
// two halves tell each other nothing except by packets.
type Pair struct {
	Ends
	index uint32
	class packet.Class
	nic   *plan.NIC
	port  *port
	owned *owned // nil for a flow's pair

	// The scheduler's list.
	behind     *Pair
	listed     bool
	readySince engine.Time

	sender
	receiver receiver

	// Pacing: the next packet is due when the last would have ended at qp.Rate.
	pacedFrom engine.Time
	pacedSize engine.Bytes
	pacedRate engine.Rate
	gap       engine.Time
	firstGap  engine.Time // gap as it was when the last packet left
	pacer     engine.Timer

	wants      algos.EventKind
	controller algos.Controller
	qp         algos.QP
	algo       *algos.Algorithm
	limit      engine.Rate // the lower of line rate and cap
	timers     [algos.Timers]engine.Timer
	rateStep   engine.Rate
	// plain is true if nothing need be done around a call of the controller.
	plain    bool
	guest    guest
	watchdog engine.Timer

	paths pathChooser

	sendEnds engine.Time // when its latest packet will have left

	// For observers only.
	wireSent engine.Bytes
	rtt      engine.Time
}

// message is one posted message, cut into the packets first to end − 1.
type message struct {
	first, end   int64
	offset, size engine.Bytes
}

// Endless is the size of a message that is sent until it is cut short.
const Endless engine.Bytes = 1 << 62

// Open makes a queue pair, or recycles a closed one.
func (n *NICs) Open(ends Ends, s Settings) *Pair {
	p := n.take()
	n.open(p, ends, s)
	return p
}

func (n *NICs) take() (p *Pair) {
	if last := len(n.spare) - 1; last >= 0 {
		p, n.spare = n.spare[last], n.spare[:last]
	} else {
		p = &Pair{index: uint32(len(n.pairs))}
		n.pairs = append(n.pairs, p)
	}
	return p
}

func (n *NICs) open(p *Pair, ends Ends, s Settings) {
	p.Ends, p.class = ends, packet.Class(ends.Priority)
	nic := &n.plan.NICs[ends.Src]
	p.selective, p.mtu = nic.Recovery == plan.Selective, nic.MTU
	p.paths = pathChooser{routing: n.plan.Routing, values: uint32(nic.Entropies)}
	n.Configure(p, s)
}

// Close discards a pair. Its packets that are still on their way are ignored.
func (n *NICs) Close(p *Pair) {
	p.pacer.Stop()
	p.retry.Stop()
	p.stopTimers()
	p.watchdog.Stop()
	// What is kept is memory to reuse, and what the scheduler's list and the
	// event queue still point to.
	*p = Pair{
		Ends: Ends{Flow: trace.NoFlow}, index: p.index, behind: p.behind, listed: p.listed,
		sender: p.emptied(), receiver: receiver{held: p.receiver.held.emptied()},
		pacer: p.pacer, timers: p.timers, watchdog: p.watchdog,
	}
	if !p.listed { // otherwise when its turn comes
		n.spare = append(n.spare, p)
	}
}

// Tune takes up changed NIC settings. Each open pair must then be configured again.
func (n *NICs) Tune(p *plan.Plan) {
	n.plan = p
	for _, port := range n.ports {
		if port != nil {
			port.turns.Weigh(p.Weights)
		}
	}
}

// Configure applies settings to a pair. A change of algorithm starts the new
// controller at the rate that the old one had reached.
func (n *NICs) Configure(p *Pair, s Settings) {
	p.nic, p.port, p.timeout = &n.plan.NICs[p.Src], n.ports[s.Port], s.Timeout
	p.limit = s.Path.LineRate
	if s.Cap > 0 {
		p.limit = min(p.limit, s.Cap)
	}
	if p.qp.Rate == p.qp.LineRate { // it is new, or held back by nothing
		p.qp.Rate = s.Path.LineRate
	}
	p.qp.Path, p.qp.Params = s.Path, s.Params
	p.qp.Words, p.qp.Seed = p.nic.Controls.Values(), p.Hash
	p.rateStep = p.nic.Step(s.Path.LineRate)
	p.plain = s.Algo.Program == nil && n.debugger == nil && p.nic.TimestampGrain == 0
	p.wants = s.Algo.Events | algos.Init | algos.Tune
	p.ackEvery = n.ackEvery(p)
	p.reorders = n.plan.Routing != plan.ECMP || p.wants&algos.Sending != 0
	switch {
	case p.algo != nil && p.algo.Same(s.Algo):
		p.algo = s.Algo
		n.control(p, algos.Event{Kind: algos.Tune})
	case s.Algo.Program != nil:
		n.load(p, s.Algo)
	default:
		p.stopTimers()
		p.watchdog.Stop()
		p.algo, p.controller, p.guest, p.qp.Window = s.Algo, s.Algo.New(), guest{}, 0
		n.control(p, algos.Event{Kind: algos.Init})
	}
	n.offer(p)
}

// Post queues a message of at least one byte.
func (n *NICs) Post(p *Pair, size engine.Bytes) {
	packets := int64((size + p.mtu - 1) / p.mtu)
	p.messages.Push(message{first: p.end, end: p.end + packets, offset: p.posted, size: size})
	p.end += packets
	p.posted += size
	n.offer(p)
}

// CutShort ends a pair's newest message with what has been sent of it. It
// reports whether that leaves nothing to wait for, in which case the client
// hears of no completion.
func (n *NICs) CutShort(p *Pair) bool {
	m := p.messages.At(p.messages.Len() - 1)
	end := max(p.high, m.first)
	if p.unasked > 0 { // one more packet must ask for the last ACK
		end++
	}
	if end < m.end {
		m.end, m.size = end, engine.Bytes(end-m.first)*p.mtu
		p.end, p.posted = end, m.offset+m.size
	}
	return p.acked == p.end
}

// State is what an observer can see of a pair.
type State struct {
	Rate             engine.Rate
	Window, InFlight engine.Bytes
	// WireSent counts the bytes that have left by now, with headers and resends.
	WireSent engine.Bytes
	RTT      engine.Time
	Path     algos.Path
}

// State returns a pair's state.
func (n *NICs) State(p *Pair) State {
	unsent := p.qp.LineRate.BytesIn(max(p.sendEnds-n.clock.Now(), 0))
	return State{
		Rate: p.pacedRate, Window: p.qp.Window, InFlight: p.qp.InFlight,
		WireSent: max(p.wireSent-unsent, 0), RTT: p.rtt, Path: p.qp.Path,
	}
}

// Controller returns a pair's algorithm and its running controller.
func (p *Pair) Controller() (*algos.Algorithm, algos.Controller) { return p.algo, p.controller }
