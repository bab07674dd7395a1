package message

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
)

// TestMain seeds the property test. Pass -rapid.seed=0 and -rapid.checks to search further.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, name string, among ...T) T {
	return rapid.SampledFrom(among).Draw(t, name)
}

func randomWorld(t *rapid.T) *world {
	settings := strings.Join([]string{
		pick(t, "network", "", infiniBand, "link.profile=flit link.pretrained=true", "switch.pfc=false switch.queue_limit=6KB",
			"switch.pfc=false switch.trim=true switch.queue_limit=4KB nic.pad_to=64", "switch.xoff=3KB"),
		pick(t, "topology", "", "topology.kind=leaf-spine topology.leaves=2 topology.spines=2 topology.routing="+pick(t, "routing", "ecmp", "spray", "reps", "adaptive")),
		pick(t, "loss", "", "", "link.loss_rate=0.01"),
		"cc.algo=" + pick(t, "algo", "none", "dcqcn", "dctcp", "swift", "hpcc", "nscc", "timely", "cubic"),
		"host.stack=" + pick(t, "stack", "offload", "onload", "tcp", "ideal"),
		pick(t, "switches", "", "", "host.progress=nic", "host.progress=library", "host.zero_copy=false", "messaging.handshake=false", "messaging.protocol=verbs"),
		pick(t, "buffers", "", "messaging.pool_slots=1", "messaging.pool_slots=2 messaging.max_quota=2", "messaging.pool_slots=5",
			"messaging.buffers=static", "messaging.buffers=static messaging.peer_slots=1", "messaging.buffers=unlimited"),
		pick(t, "sizes", "", "messaging.slot=1KiB", "messaging.eager_limit=1MB", "messaging.eager_limit=0"),
		pick(t, "idle", "", "messaging.idle_timeout=1us messaging.reduce_window=1"),
	}, " ")
	return newWorld(t, 4, pick(t, "ranks a host", 1, 2), settings)
}

// checkSlots checks that every slot of every rank is somewhere, and none in two places.
func (w *world) checkSlots() {
	outstanding, held := make([]int32, len(w.ranks)), make([]int32, len(w.ranks))
	for i := range w.ranks {
		for to, a := range w.ranks[i].accounts {
			if a.held < 0 || a.held > a.outstanding || w.Buffers == plan.BuffersStatic && a.outstanding > w.PeerSlots {
				w.t.Fatalf("rank %d holds %d credits of rank %d, which counts %d", i, a.held, to, a.outstanding)
			}
			outstanding[to] += a.outstanding
			held[to] += a.held
		}
	}
	for i := range w.ranks {
		r := &w.ranks[i]
		overrun := w.Buffers != plan.BuffersUnlimited && r.filled+held[i] > outstanding[i]
		if overrun || w.Buffers == plan.BuffersPool && (r.free < 0 || r.free+outstanding[i] != w.PoolSlots) {
			w.t.Fatalf("rank %d has %d slots free, %d outstanding, %d held and %d filled", i, r.free, outstanding[i], held[i], r.filled)
		}
	}
}

// act is one step of a random program. A message's Word is its place among all of them.
type act struct {
	Envelope
	from  int32
	kind  string
	pause engine.Time
}

// Ranks send random messages of every protocol, post receives for them at
// random moments, and wait for all at the end. So no program can deadlock.
func TestRandomProgramsEndWithMessagesInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := randomWorld(t)
		ranks := rapid.Int32Range(0, int32(len(w.ranks))-1)
		acts := make([]act, rapid.IntRange(1, 60).Draw(t, "acts"))
		for i := range acts {
			acts[i] = act{
				Envelope{
					Peer: pick(t, "to", 0, 0, ranks.Draw(t, "peer")), Context: pick[int32](t, "context", 0, 1, 2), Tag: pick[int32](t, "tag", 0, 1),
					Size: pick(t, "size", 0, 8, 121, 3000, 12*kib-1, 12*kib, 40*kib), Word: int64(i),
				},
				ranks.Draw(t, "from"), pick(t, "kind", "send", "send", "send", "send", "ssend", "active", "put", "get", "reduce"), pick(t, "pause", 0, 0, us, 30*us),
			}
		}
		perHost := int32(len(w.ranks) / 4)
		tree, late := w.NewTree(0, []int32{0, perHost, 2 * perHost, 3 * perHost}), rapid.Bool().Draw(t, "late receives")
		w.finish(func(p process) { p.act(t, acts, tree, late) }, w.checkSlots)

		if c := w.Counts(0); int64(len(w.handled)) != c.Active || w.requests.live+w.transfers.live+w.pieces.live != 0 {
			t.Fatalf("%d handlers ran, and %d requests, %d transfers and %d pieces are left; %+v", len(w.handled), w.requests.live, w.transfers.live, w.pieces.live, c)
		}
		for i := range w.ranks {
			if b := w.ranks[i].Buffers(); b.heap != 0 || b.filled != 0 || b.waiting != 0 {
				t.Fatalf("rank %d ends with %+v", i, b)
			}
		}
	})
}

// act plays one rank's part. Context 0 is received exactly, 1 with any tag, and 2 from anyone.
func (p process) act(t *rapid.T, acts []act, tree *Tree, late bool) {
	var others, receives []Request
	receive := func(a act) {
		if m := a.Envelope; m.Peer == p.Index() && strings.HasSuffix(a.kind, "send") {
			m.Peer, m.Tag, m.Size = [...]int32{a.from, a.from, Any}[m.Context], [...]int32{m.Tag, Any, Any}[m.Context], mib
			receives = append(receives, p.begun(p.Irecv(m)))
		}
	}
	for _, a := range acts {
		if !late {
			receive(a)
		}
		if a.kind == "reduce" && tree.leaves[p.Index()] != nil {
			others = append(others, p.begun(p.Reduce(tree, a.Size)))
		}
		if a.from != p.Index() || a.kind == "reduce" {
			continue
		}
		others = append(others, p.begun(map[string]func() Request{
			"send": func() Request { return p.Isend(a.Envelope) }, "ssend": func() Request { return p.Issend(a.Envelope) },
			"active": func() Request { return p.Active(a.Envelope) },
			"put":    func() Request { return p.Put(a.Peer, a.Size) }, "get": func() Request { return p.Get(a.Peer, a.Size) },
		}[a.kind]()))
		if a.Tag == 0 {
			p.compute(a.pause)
		} else {
			p.idleUntil(p.now() + a.pause)
		}
	}
	for i := 0; late && i < len(acts); i++ {
		receive(acts[i])
	}
	last := map[string]int64{}
	for _, m := range p.wait(receives...) {
		sent, line := acts[m.Word], fmt.Sprint(m.Peer, m.Context, m.Tag*(1-min(m.Context, 1)))
		if before, seen := last[line]; seen && before >= m.Word || sent.from != m.Peer || sent.Peer != p.Index() || sent.Size != m.Size {
			t.Fatalf("rank %d received %+v after message %d", p.Index(), m, before)
		}
		last[line] = m.Word
	}
	p.wait(others...)
}
