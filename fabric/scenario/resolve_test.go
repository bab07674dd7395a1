package scenario

import (
	"slices"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
)

func TestDefaultsFollowRateAndRoundTrip(t *testing.T) {
	for set, want := range map[string]string{
		"": "switch.buffer=32MB switch.ecn.kmin=400KB switch.ecn.kmax=1.6MB switch.ecn.pmax=0.2 switch.alpha=0.125 switch.xon_offset=2164B " +
			"switch.headroom=28414B nic.cnp_interval=50us nic.ack_size=86B nic.recovery=go-back-n nic.timeout= cc.algo=dcqcn flows.0.priority=3",
		"topology.rate=400G": "switch.buffer=128MB switch.ecn.kmin=1.6MB nic.cnp_interval=50us",
		// 20 packets of 1,082 bytes take 17.312 ms at 10 Mb/s.
		"topology.rate=10M": "switch.ecn.kmin=21.64KB switch.buffer=1731.2KB nic.cnp_interval=27.05ms",
		// The round trip is 2 × (2 × 50 µs + 86.56 ns + 6.88 ns), or 2,502,336 bytes at 100G.
		"topology.delay=50us": "switch.ecn.kmin=2502336B",
		// 1,000 ports and 2 priorities need 56,828,000 bytes of headroom.
		"topology.hosts=1000 flows.1.pattern=incast flows.1.priority=5": "switch.buffer=113.656MB",
		// The largest packet is now a probe: 82 + 264 bytes.
		"nic.mtu=64":            "switch.headroom=26206B",
		"nic.h3.mtu=4096":       "switch.headroom=37702B",
		"switch.pfc=false":      "switch.headroom=0B switch.buffer=32MB",
		"switch.xoff=10KB":      "switch.xon=7836B",
		"switch.xoff=1KB":       "switch.xon=0B",
		"switch.ecn.kmin=1MB":   "switch.ecn.kmax=1.6MB",
		"switch.ecn.kmin=2MB":   "switch.ecn.kmax=8MB",
		"switch.ecn.kmax=500KB": "switch.ecn.kmin=400KB",
		"switch.ecn.kmax=100KB": "switch.ecn.kmin=25KB",
		"topology.routing=reps": "nic.recovery=selective nic.entropies=256",

		"switch.pfc=false switch.trim=true":     "nic.recovery=selective",
		"switch.buffer=115820":                  "switch.buffer=115.82KB",
		"switch.buffer=1KB switch.headroom=1MB": "switch.headroom=1MB",
	} {
		t.Run(set, func(t *testing.T) { expect(t, parse(t, star, set), want) })
	}
}

func TestEachPortScalesByItsOwnLink(t *testing.T) {
	p := parse(t, star, "link.h1:s0.rate=25G").plan
	want := []plan.Port{
		{}, {ECN: true, Kmin: 400_000, Kmax: 1_600_000, Pmax: 0.2, Alpha: 0.125, Headroom: 28_414},
		{}, {ECN: true, Kmin: 100_000, Kmax: 400_000, Pmax: 0.2, Alpha: 0.125, Headroom: 9_664},
	}
	if !slices.Equal(p.Ports[:4], want) {
		t.Errorf("got %v, want %v", p.Ports[:4], want)
	}
}

func TestNetworkRTT(t *testing.T) {
	// A packet of 1,082 bytes and an ACK of 86, at 100G and at 400G.
	const link, fast engine.Time = 2_000_000 + 86_560 + 6_880, 2_000_000 + 21_640 + 1_720
	for set, want := range map[string]engine.Time{
		"": 2 * link,
		"topology.kind=dumbbell topology.uplink_rate=400G":                                    2*link + fast,
		"topology.kind=parking-lot":                                                           5 * link,
		"topology.kind=ring topology.hosts=7":                                                 5 * link,
		"topology.kind=leaf-spine topology.leaves=2 topology.spines=3":                        4 * link,
		"topology.kind=fat-tree topology.hosts=8192":                                          6 * link,
		"topology.kind=fat-tree topology.hosts=16 link.s7:s15.delay=2us link.h5:s2.delay=3us": 6*link + 6*engine.Microsecond,
	} {
		if got := parse(t, star, set).plan.NetworkRTT; got != want {
			t.Errorf("with %q it is %d ps, want %d", set, int64(got), int64(want))
		}
	}
}

func TestTheNarrowestOverrideWins(t *testing.T) {
	s := parse(t, star+`[nic.h2]
ack_every = 4
[nic."h1..h3"]
ack_every = 3
timeout = "1ms"
[nic]
ack_every = 2
ack_class = "unpaused"`, "")
	var got []int
	for _, nic := range s.plan.NICs {
		got = append(got, nic.AckEvery)
	}
	if nics := s.plan.NICs; !slices.Equal(got, []int{2, 3, 4, 3}) || nics[0].StrictRetry || !nics[2].StrictRetry || nics[2].AckClass != plan.AckUnpaused {
		t.Errorf("got %+v", nics)
	}
}

func TestChoicesAreInThePlansOrder(t *testing.T) {
	for name, want := range map[string]plan.Routing{"ecmp": plan.ECMP, "spray": plan.Spray, "reps": plan.REPS, "adaptive": plan.Adaptive} {
		if got := parse(t, star, "topology.routing="+name).plan.Routing; got != want {
			t.Errorf("%s is routing %d", name, got)
		}
	}
	for name, want := range map[string]plan.AckClass{"data": plan.AckWithData, "control": plan.AckControl, "unpaused": plan.AckUnpaused} {
		if got := parse(t, star, "nic.ack_class="+name).plan.NICs[0].AckClass; got != want {
			t.Errorf("%s is class %d", name, got)
		}
	}
}

const customLinks = `[topology]
kind = "custom"
uplink_delay = "3us"
links = [
  { a = "h0", b = "Left" },
  { a = "left", b = "right", loss_rate = 0.5 },
  { a = "right", b = "left", rate = "10G" },
  { a = "h7", b = "right", delay = "2us" },
  { a = "h7", b = "h8" },
]
[[flows]]
from = "h0"
to = "h7"
`

func TestCustomLinks(t *testing.T) {
	got := parse(t, customLinks, "link.loss_rate=0.1 link.left:right#2.up=false link.h8:h7.loss_rate=0").plan.Links
	const us, g = engine.Microsecond, engine.Gbps
	want := []plan.Link{
		{Rate: 100 * g, Delay: us, LossRate: 0.1},
		{Rate: 100 * g, Delay: 3 * us, LossRate: 0.5},
		{Rate: 10 * g, Delay: 3 * us, LossRate: 0.1, Down: true},
		{Rate: 100 * g, Delay: 2 * us, LossRate: 0.1},
		{Rate: 100 * g, Delay: us},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyWhatMayBeChangedIsWarnedOf(t *testing.T) {
	s := parse(t, star, "switch.pfc=false switch.xoff=20KB switch.headroom=20KB")
	got := s.WarningOnlyOf(func(key string) bool { return key == "switch.xoff" }).Warnings()
	if len(s.Warnings()) != 2 || len(got) != 1 || got[0] != s.Warnings()[0] {
		t.Errorf("of %q it keeps %q", s.Warnings(), got)
	}
}
