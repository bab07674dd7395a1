package scenario

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/mpi/collective"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
)

func messagingDecls() []decl {
	const stacks, kib = "the stack's", 1 << 10
	decls := []decl{
		choice("host.stack", "how a job's hosts reach the network; ideal costs nothing", "offload", "onload", "tcp", "ideal").or(setting.Choice("offload")),
		choice("host.layer", "software above that, which sets the overhead", "native", "ucx", "mpi-ucx", "mpi-earlier").or(setting.Choice("mpi-ucx")).live(),
		instant("host.overhead", 0, maxDelay, "the library's CPU time for a message, at each end").auto("100, 175, 250 or 275ns, by layer").live(),
		instant("host.kernel_entry", 0, maxDelay, "CPU time added to a message that leaves its node, at each end").auto(stacks).live(),
		instant("host.per_packet", 0, engine.Millisecond, "CPU time for a packet, at each end").auto(stacks),
		bounded("host.copy_rate", setting.Rate(minRate), setting.Rate(1000*maxRate), "rate at which a CPU copies").auto("10GB/s; free if ideal").live(),
		flag("host.zero_copy", "a rendezvous, put or get is copied at neither end").auto(stacks),
		choice("host.progress", "who moves messages while a rank computes", "nic", "library", "interrupt").auto(stacks),
		instant("host.interrupt", 0, maxDelay, "delay before a CPU hears of an arrival").auto(stacks),
		instant("host.nic_delay", 0, maxDelay, "delay of a job's message in each NIC").auto(stacks),
		instant("host.fetch", 0, maxDelay, "time for the NIC to fetch a message above mini_limit").auto(stacks).live(),
		instant("host.local_delay", 0, maxDelay, "delay between two ranks on one node").auto(stacks),

		choice("messaging.protocol", "mini packets, eager and rendezvous; or one bare Send for each message", "ucx", "verbs").or(setting.Choice("ucx")),
		size("messaging.mini_limit", 0, 4*kib, "longest message that goes with its descriptor, and needs no slot").or(setting.Size(120)).live(),
		size("messaging.eager_limit", 0, engine.TB, "shortest message that goes by rendezvous").or(setting.Size(12 * kib)).live(),
		flag("messaging.handshake", "false lets the ends of a message learn of each other at once, and free").or(setting.Bool(true)),
		choice("messaging.buffers", "where eager messages land", "pool", "static", "unlimited").or(setting.Choice("pool")),
		size("messaging.slot", 256, engine.GB, "one receive buffer, with a header of 16 bytes").or(setting.Size(16 * kib)),
		count("messaging.pool_slots", 1, 1<<20, "slots in each rank's pool").or(setting.Count(256)),
		count("messaging.max_quota", 1, 1<<20, "most credits that a pool tops one peer up to").or(setting.Count(32)).live(),
		count("messaging.peer_slots", 1, 1<<16, "static slots that each rank has for each peer").or(setting.Count(8)),
		instant("messaging.idle_timeout", engine.Microsecond, maxTime, "how long a job's idle queue pair keeps its controller's state").or(setting.Time(10 * engine.Millisecond)),
		instant("messaging.combine_delay", 0, maxDelay, "time for a switch to reduce its children's packets").or(setting.Time(100 * engine.Nanosecond)),
		size("messaging.reduce_window", 1, 100*engine.MB, "how far a host may send ahead of the result of a reduction in the switches; rounded down to 16 packets at a time, and 16 at least").or(setting.Size(kib * kib)),
	}
	for priority := range plan.Priorities {
		help := fmt.Sprintf("priority %d's share of the bytes at a port that several want", priority)
		decls = append(decls, count(weightsTable+"."+weightField(priority), 1, 1000, help).auto("1; with no weights, a packet each in turn").live())
	}
	return decls
}

func weightField(priority int) string { return "p" + strconv.Itoa(priority) }

// hostDefaults returns the values that a stack and a layer give the other keys of [host].
func hostDefaults(v view) map[string]setting.Value {
	ns := func(n engine.Time) setting.Value { return setting.Time(n * engine.Nanosecond) }
	d := map[string]setting.Value{
		"kernel_entry": ns(0), "per_packet": ns(0), "interrupt": ns(0), "zero_copy": setting.Bool(true), "progress": setting.Choice("nic"),
		"overhead": ns([...]engine.Time{100, 175, 250, 275}[v.choice("layer")]), "copy_rate": setting.Rate(80 * engine.Gbps),
		"nic_delay": ns(250), "fetch": ns(300), "local_delay": ns(100),
	}
	switch v.get("stack").Text() {
	case "onload":
		d["per_packet"], d["progress"] = ns(200), setting.Choice("library")
	case "tcp":
		d["kernel_entry"], d["per_packet"], d["interrupt"] = ns(2900), ns(300), ns(2000)
		d["zero_copy"], d["progress"] = setting.Bool(false), setting.Choice("interrupt")
	case "ideal":
		d["overhead"], d["nic_delay"], d["fetch"], d["local_delay"] = ns(0), ns(0), ns(0), ns(0)
		delete(d, "copy_rate")
	}
	return d
}

// host returns the settings of [host], with those that its stack implies.
func (d *document) host() view {
	v, all := d.table(hostTable), section{}
	for field, value := range hostDefaults(v) {
		all[field] = given{Value: value}
	}
	return view{all, v.decls}.with(v.section)
}

// resolveMessaging fills in a plan's weights, and what its jobs need.
func (s *Scenario) resolveMessaging(p *plan.Plan) error {
	h, m := s.doc.host(), s.doc.table(messagingTable)
	for _, v := range [...]view{s.doc.table(hostTable), m} {
		if err := v.refuse("it is for MPI jobs, and there is none", v.fields()...); err != nil && len(p.Jobs) == 0 {
			return err
		}
	}
	p.Messaging = plan.Messaging{
		Host: plan.Host{
			Overhead: h.get("overhead").Time(), KernelEntry: h.get("kernel_entry").Time(), PerPacket: h.get("per_packet").Time(),
			CopyRate: h.get("copy_rate").Rate(), ZeroCopy: h.get("zero_copy").Bool(), Progress: plan.Progress(h.choice("progress")),
			NICDelay: h.get("nic_delay").Time(), Fetch: h.get("fetch").Time(), Interrupt: h.get("interrupt").Time(),
			LocalDelay: h.get("local_delay").Time(),
		},
		Verbs:     m.get("protocol").Text() == "verbs",
		MiniLimit: m.get("mini_limit").Size(), EagerLimit: m.get("eager_limit").Size(), Handshake: m.get("handshake").Bool(),
		Buffers: plan.Buffers(m.choice("buffers")), Slot: m.get("slot").Size(),
		PoolSlots: int32(m.get("pool_slots").Count()), MaxQuota: int32(m.get("max_quota").Count()), PeerSlots: int32(m.get("peer_slots").Count()),
		SparseAcks: !s.doc.table(nicTable).has("ack_every"), IdleTimeout: m.get("idle_timeout").Time(),
		CombineDelay: m.get("combine_delay").Time(), ReduceWindow: m.get("reduce_window").Size(),
	}
	if len(p.Jobs) > 0 {
		p.Largest += packet.RETHSize + packet.ImmediateSize
	}
	s.notes.useMessaging(s.doc.table(hostTable), m, p)

	weights := s.doc.table(weightsTable)
	if len(weights.fields()) == 0 {
		return nil
	}
	p.Weights = new(plan.Weights)
	for priority := range p.Weights {
		g := weights.section[weightField(priority)]
		p.Weights[priority] = g.Or(setting.Count(1)).Count()
		if p.DataPriorities&(1<<priority) == 0 {
			s.notes.use(g, false, "no traffic has that priority")
		} else {
			s.notes.use(g, bits.OnesCount8(p.DataPriorities) > 1, "all traffic has one priority")
		}
	}
	return nil
}

// useMessaging records which settings of [host] and [messaging] have an effect.
func (n *notes) useMessaging(h, m view, p *plan.Plan) {
	buffers := "messaging.buffers is " + m.get("buffers").Text()
	combines := slices.ContainsFunc(p.Jobs, func(j plan.Job) bool { return slices.Contains(j.Algorithms[:], collective.InSwitch) })
	for _, v := range [...]view{h, m} {
		for field, g := range v.section {
			var idle string
			switch {
			case field == "layer" && h.has("overhead"):
				idle = "host.overhead is set"
			case field == "layer" && h.get("stack").Text() == "ideal":
				idle = "host.stack is ideal"
			case field == "local_delay" && !slices.ContainsFunc(p.Jobs, sharesNodes):
				idle = "each rank has a node to itself"
			case (field == "combine_delay" || field == "reduce_window") && !combines:
				idle = "no job reduces in the switches"
			case field == "zero_copy" && p.Messaging.CopyRate == 0:
				idle = "copies are free"
			case field == "copy_rate" && p.Messaging.Verbs && p.Messaging.ZeroCopy:
				idle = "messaging.protocol is verbs, which copies nothing"
			case p.Messaging.Verbs && slices.Contains([]string{"eager_limit", "buffers", "slot", "pool_slots", "max_quota", "peer_slots"}, field):
				idle = "messaging.protocol is verbs"
			case (field == "pool_slots" || field == "max_quota") && p.Messaging.Buffers != plan.BuffersPool,
				field == "peer_slots" && p.Messaging.Buffers != plan.BuffersStatic:
				idle = buffers
			}
			n.use(g, idle == "", idle)
		}
	}
}

// messagingKnobs lists the main live settings of a scenario with jobs.
func (s *Scenario) messagingKnobs() []address {
	if len(s.plan.Jobs) == 0 || s.plan.Messaging.Verbs {
		return nil
	}
	return []address{{scope{table: messagingTable}, "eager_limit"}, {scope{table: hostTable}, "overhead"}}
}
