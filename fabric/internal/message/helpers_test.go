package message

import (
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/link"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/switching"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
	"github.com/fabriclab/fabriclab/fabric/internal/traffic"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

const (
	ns, us = engine.Nanosecond, engine.Microsecond
	kib    = 1024 * engine.Byte
	mib    = 1024 * kib
)

// infiniBand is a star of 100G cut-through links, on which a packet's head
// takes 100 ns a link: 2ℓ + σ is 200 ns.
const infiniBand = "link.profile=infiniband link.pretrained=true topology.delay=40ns cc.algo=none "

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

// world is a fabric with one job.
type world struct {
	*Layer
	t fataler
	// handled is when each active message's handler ran.
	handled []engine.Time
	resume  []func() (struct{}, bool)
}

// newWorld puts perHost ranks on each host of a star, unless the settings name another topology.
func newWorld(t fataler, hosts, perHost int, settings string) *world {
	t.Helper()
	var set []scenario.Setting
	for text := range strings.FieldsSeq(settings) {
		s, _ := scenario.ParseSetting(text)
		set = append(set, s)
	}
	// The flow only gives the job its controller, and starts too late to matter. The job is replaced.
	s, err := scenario.Parse("test.toml", fmt.Sprintf("[topology]\nkind='star'\nhosts=%d\n[[flows]]\nfrom='h0'\nto='h1'\nstart='1000s'\n[mpi]\nworkload='ping-pong'\nranks=2", hosts), set...)
	if err != nil {
		t.Fatalf("%v", err)
	}
	p := *plan.Of(s)
	p.Jobs = []plan.Job{{Name: "job", Priority: 3}}
	for rank := range hosts * perHost {
		p.Jobs[0].Hosts = append(p.Jobs[0].Hosts, topology.NodeID(rank/perHost))
	}
	wires := link.New(&p, new(engine.Queue), trace.NewLedger(len(p.Graph.Ports), 2))
	switches := switching.New(&p, wires, func([]topology.PortID) { t.Fatalf("the fabric deadlocked") })
	return &world{Layer: New(&p, wires, traffic.New(&p, wires, switches.Router), switches), t: t}
}

// process lets a test write a rank's program as plain code, in a coroutine.
type process struct {
	*Rank
	yield func(struct{}) bool
}

// stopped unwinds a process that never returned from its call.
type stopped struct{}

// returned waits until the call just made has.
func (p process) returned() {
	if !p.yield(struct{}{}) {
		panic(stopped{})
	}
}

func (p process) now() engine.Time { return p.layer.clock.Now() }

// begun waits until the call that made a request has returned.
func (p process) begun(q Request) Request {
	p.returned()
	return q
}

func (p process) compute(d engine.Time) {
	p.Compute(d)
	p.returned()
}

func (p process) wait(requests ...Request) (got []Envelope) {
	p.Wait(requests...)
	p.returned()
	for _, q := range requests {
		got = append(got, p.Take(q))
	}
	return got
}

func (p process) isend(to int32, size engine.Bytes) Request {
	return p.begun(p.Isend(Envelope{Peer: to, Size: size}))
}

func (p process) irecv(from int32) Request {
	return p.begun(p.Irecv(Envelope{Peer: from, Tag: Any, Size: engine.GB}))
}

func (p process) send(to int32, size engine.Bytes) { p.wait(p.isend(to, size)) }
func (p process) recv(from int32)                  { p.wait(p.irecv(from)) }

// idleUntil answers peers until a time.
func (p process) idleUntil(t engine.Time) {
	for p.now() < t {
		p.PollFor(t - p.now())
		p.returned()
	}
}

func (w *world) Step(r *Rank) {
	if _, more := w.resume[r.Index()](); !more {
		r.Finalize()
	}
}

func (w *world) Handle(*Rank, Envelope) { w.handled = append(w.handled, w.clock.Now()) }

// run runs a program on every rank, calling check, if given, after each event.
func (w *world) run(program func(process), check ...func()) State {
	w.t.Helper()
	for i := range w.ranks {
		next, stop := iter.Pull(func(yield func(struct{}) bool) {
			defer func() {
				if cause := recover(); cause != nil && cause != (stopped{}) {
					panic(cause)
				}
			}()
			program(process{&w.ranks[i], yield})
		})
		defer stop()
		w.resume = append(w.resume, next)
	}
	w.Start(0, w)
	step := 1 << 12
	if check != nil {
		step = 1
	}
	for !w.Done() {
		if w.clock.Run(900*engine.Second, step) || w.clock.Handled() > 20_000_000 {
			w.t.Fatalf("the job has not ended at %v", w.clock.Now())
		}
		for f := range slices.Values(check) {
			f()
		}
	}
	return w.State(0)
}

// finish is run for a program that must reach its end.
func (w *world) finish(program func(process), check ...func()) {
	w.t.Helper()
	if state := w.run(program, check...); state != Finished {
		w.t.Fatalf("the job ended in state %d %s; rank 0 waits for %+v", state, w.Fault(0), w.ranks[0].Pending())
	}
}

func wantNear[T engine.Time | float64](t *testing.T, what string, got, want, tolerance T) {
	t.Helper()
	if !(math.Abs(float64(got-want)) <= float64(tolerance)) {
		t.Errorf("%s = %v, want %v ± %v", what, got, want, tolerance)
	}
}
