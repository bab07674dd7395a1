package firmware

import (
	"encoding/binary"
	"math"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/algos/internal/sandbox"
	"github.com/fabriclab/fabriclab/engine/setting"
)

// The bits of the mailbox's asked. Those with a value number its requests.
const (
	askRate = iota
	askWindow
	askPath
	askProbe
	askTimer
	stopTimer = askTimer + 8
)

// controller runs firmware for one queue pair.
type controller struct {
	sandbox.Pair
	*algorithm
	nic *machine
	// saved is its context while another pair owns the machine.
	saved []byte
	// route is the part of the input that only Init and Tune change, and values its parameters.
	route  [hopsAt - routeAt]byte
	values []float64
	// rateSet is the request that last set the rate.
	rateSet [requestSize]byte
	// label is the latest, kept so that repeating it allocates nothing.
	label string
}

func (a *algorithm) boot() func() algos.Guest {
	nic, problem := a.instantiate()
	if problem != nil {
		nic = &machine{dead: a.whole(problem.Cause, problem.Fix)}
	}
	return func() algos.Guest {
		return &controller{algorithm: a, nic: nic, saved: make([]byte, a.size), values: make([]float64, len(a.params))}
	}
}

func (c *controller) context() []byte {
	if c.nic.owner == c {
		return c.nic.mailbox[contextAt:][:c.size]
	}
	return c.saved
}

func (c *controller) Handle(qp *algos.QP, ev *algos.Event) {
	nic := c.nic
	if nic.dead != nil {
		qp.Fail(nic.dead)
		return
	}
	tuned := ev.Kind&(algos.Init|algos.Tune) != 0
	if tuned {
		c.tune(qp)
	}
	if tuned || nic.owner != c {
		c.swapIn()
	}
	c.Refresh(qp)
	c.writeEvent(qp, ev)
	entry := nic.handle
	if ev.Kind == algos.Init {
		entry = nic.init
	}
	nic.call.qp, nic.call.pair = qp, &c.Pair
	nic.stack = [...]uint64{uint64(ev.Kind), nic.address + contextAt, nic.address + inputAt, uint64(c.id)}
	nic.fuel.Set(maxFuel)
	err := entry.CallWithStack(nic.ctx, nic.stack[:])
	nic.call.qp, nic.call.pair = nil, nil // or the instance, through its context, would keep the machine from being collected
	nic.steps = maxFuel - int(int32(nic.fuel.Get()))
	if err != nil {
		at := c.lines.locate(nic.global(lineGlobal))
		nic.dead = c.fault(nic.explain(err), at.file, at.line, 0)
		qp.Fail(nic.dead)
	} else if binary.LittleEndian.Uint64(nic.mailbox[askedAt:]) != 0 { // asked and label
		c.readRequests(qp, ev)
	}
}

func putReal(b []byte, at int, x float64)      { binary.LittleEndian.PutUint64(b[at:], math.Float64bits(x)) }
func putWhole[N ~int64](b []byte, at int, n N) { binary.LittleEndian.PutUint64(b[at:], uint64(n)) }
func putWord(b []byte, at int, n uint32)       { binary.LittleEndian.PutUint32(b[at:], n) }

func flag(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

func (c *controller) tune(qp *algos.QP) {
	b := c.route[:]
	for i, x := range [...]float64{float64(qp.LineRate), float64(qp.Bottleneck), qp.BaseRTT.Seconds(), qp.NetworkRTT.Seconds(), qp.CNPInterval.Seconds()} {
		putReal(b, 8*i, x)
	}
	putWhole(b, 40, qp.BDP())
	putWhole(b, 48, qp.MTU)
	putWhole(b, 56, qp.Header)
	putWord(b, 64, uint32(qp.Switches))
	putWord(b, 68, flag(qp.Trimming))
	for i, w := range qp.Words {
		putWord(b, wordsAt-routeAt+4*i, w)
	}
	for i, p := range c.params {
		c.values[i] = qp.Params[p.Key].Float()
	}
}

// swapIn makes the machine this pair's.
func (c *controller) swapIn() {
	nic := c.nic
	if was := nic.owner; was != nil {
		copy(was.saved, was.context())
	}
	nic.owner = c
	copy(c.context(), c.saved)
	copy(nic.mailbox[routeAt:], c.route[:])
	for i, p := range c.params {
		putReal(nic.memory, p.address, c.values[i])
	}
}

// writeEvent fills in struct ucc_input, and clears the requests.
func (c *controller) writeEvent(qp *algos.QP, ev *algos.Event) {
	putWhole(c.nic.mailbox[:], askedAt, int64(0))
	in := c.nic.mailbox[inputAt:routeAt]
	putReal(in, 0, ev.Now.Seconds())
	putReal(in, 8, ev.RTT.Seconds())
	putReal(in, 16, ev.SentAt.Seconds())
	putReal(in, 24, c.Rate)
	putReal(in, 32, c.Window)
	putReal(in, 40, c.Random(qp))
	putWhole(in, 48, ev.Bytes)
	putWhole(in, 56, ev.Marked)
	putWhole(in, 64, qp.Sent)
	putWhole(in, 72, qp.Acked)
	putWhole(in, 80, qp.InFlight)
	path, hops := ev.Entropy, ev.Hops[:min(len(ev.Hops), maxHops)]
	if ev.Kind == algos.Sending {
		path = qp.Entropy
	}
	putWord(in, 88, flag(ev.ECN))
	putWord(in, 92, flag(ev.Timeout))
	putWord(in, 96, flag(ev.Trimmed))
	putWord(in, 100, uint32(path))
	putWord(in, 104, uint32(ev.Timer))
	putWord(in, 108, uint32(len(hops)))
	for i, hop := range hops {
		b := c.nic.mailbox[hopsAt+i*hopSize:]
		putReal(b, 0, hop.At.Seconds())
		putReal(b, 8, float64(hop.Rate))
		putWhole(b, 16, hop.Sent)
		putWhole(b, 24, hop.Queue)
		putWhole(b, 32, int64(hop.Port))
	}
}

func (c *controller) readRequests(qp *algos.QP, ev *algos.Event) {
	box := c.nic.mailbox[:]
	asked := word(box, askedAt)
	for timer := range algos.Timers {
		if asked&(1<<(stopTimer+timer)) != 0 {
			qp.StopTimer(timer)
		}
	}
	for what, left := 0, uint8(asked); left != 0; what, left = what+1, left>>1 {
		if left&1 == 0 {
			continue
		}
		request := box[requestsAt+what*requestSize:][:requestSize]
		if problem := c.grant(qp, ev, what, request); problem != nil {
			qp.Fail(c.blame(*problem, request))
			return
		}
	}
	if label := cString(c.nic.memory, word(box, labelAt)); len(label) > 0 {
		if string(label) != c.label {
			c.label = sandbox.Label(string(label))
		}
		qp.Label(c.label)
	}
	c.Commit(qp)
}

func (c *controller) grant(qp *algos.QP, ev *algos.Event, what int, request []byte) (problem *sandbox.Problem) {
	switch x := getReal(request, 0); {
	case what >= askTimer:
		return c.SetTimer(qp, ev, int64(what-askTimer), x)
	case what == askProbe:
		qp.Probe()
	case !sandbox.Sound(x):
		return new(sandbox.Unsound([...]string{"rate", "window", "path"}[what], x))
	case what == askRate:
		c.Rate, c.rateSet = x, [requestSize]byte(request)
	case what == askWindow:
		c.Window = x
	case ev.Kind != algos.Sending:
		return &sandbox.Problem{Cause: "a path is chosen for one packet, as it leaves", Fix: "call ucc_set_path during UCC_SEND"}
	default:
		qp.Entropy, problem = sandbox.Entropy(int64(min(x, math.MaxInt32)))
	}
	return problem
}

// blame places a problem where a request was made.
func (c *controller) blame(p sandbox.Problem, request []byte) *setting.Error {
	return c.fault(p, c.nic.text(word(request, 8)), word(request, 12), 0)
}

func (c *controller) BlameRate(cause, fix string) *setting.Error {
	return c.blame(sandbox.Problem{Cause: cause, Fix: fix}, c.rateSet[:])
}

func (c *controller) Steps() int { return c.nic.steps }

func (c *controller) Adopt(old algos.Guest) {
	from, ok := old.(*controller)
	if !ok {
		return
	}
	for _, f := range c.fields {
		for _, was := range from.fields {
			if was.name == f.name && was.shape == f.shape && was.size == f.size {
				copy(c.context()[f.offset:], from.context()[was.offset:][:was.size])
			}
		}
	}
}
