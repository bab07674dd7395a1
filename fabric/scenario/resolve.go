package scenario

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// bufferTaus is a switch's default buffer, in τ of its fastest link: 32 MB at 100G.
const bufferTaus = 80

// resolve works out the plan, with every default, and checks the settings
// against each other.
func (s *Scenario) resolve(links []plan.Link) (*plan.Plan, error) {
	topo := s.doc.table(topologyTable)
	p := &plan.Plan{
		Seed:           s.doc.seed(),
		Duration:       s.doc.table(topTable).get("duration").Or(setting.Time(engine.Never)).Time(),
		Graph:          s.net.Graph,
		Routing:        plan.Routing(topo.choice("routing")),
		RerouteAfter:   topo.get("reroute_after").Time(),
		NetworkRTT:     s.scale.networkRTT,
		DataPriorities: s.traffic.priorities,
		Links:          links,
		Ports:          make([]plan.Port, len(s.net.Ports)),
		Groups:         s.groups(),
		Flows:          s.traffic.flows,
		Gates:          s.traffic.gates,
	}
	if err := s.resolveJobs(p); err != nil {
		return nil, err
	}
	switches, err := s.devices(switchTable)
	if err != nil {
		return nil, err
	}
	if general := switches.views[0]; len(switches.of) == 0 {
		const because = "this topology has no switch"
		err := cmp.Or(general.refuse(because, general.fields()...), s.doc.table(powerTable).refuse(because, "switch"), s.doc.table(linkTable).refuse(because, "cut_through"))
		if err != nil {
			return nil, err
		}
	}
	s.notes.useDevices(switches, "switch")
	s.useRoutes(p)
	s.useChannels(p)
	ports, err := s.portOverrides()
	if err != nil {
		return nil, err
	}
	var reorders *origin
	if p.Routing != plan.ECMP {
		reorders = topo.at("routing")
	}
	groups := append(s.switchedGroups(), p.Groups...)
	p.Largest = s.largestPacket(groups)
	if err := s.resolveMessaging(p); err != nil {
		return nil, err
	}
	p.Switches = make([]plan.Switch, len(switches.of))
	credited := !slices.ContainsFunc(links, func(l plan.Link) bool { return !l.Layer.Credited() })
	for i, of := range switches.of {
		v := switches.views[of]
		if p.Switches[i], err = s.resolveSwitch(p, s.net.Nodes[s.net.Hosts+i], v, ports, credited); err != nil {
			return nil, err
		}
		if p.Switches[i].Trim && reorders == nil {
			reorders = v.at("trim")
		}
		if i == 0 || of != switches.of[i-1] {
			s.notes.useSwitch(v, credited)
		}
	}
	if p.NICs, err = s.nics(reorders, groups); err != nil {
		return nil, err
	}
	return p, s.usePrograms(p)
}

// largestPacket returns the most that one packet of any kind takes on the wire.
func (s *Scenario) largestPacket(groups []plan.Group) engine.Bytes {
	data := s.scale.packet
	if slices.ContainsFunc(groups, func(g plan.Group) bool { return g.Algo.Needs&algos.Telemetry != 0 }) {
		data += plan.TelemetryExtra
	}
	return max(data, s.scale.ack, s.scale.header+plan.ProbeExtra)
}

// resolveSwitch returns one switch's settings, and fills in its ports in p.
func (s *Scenario) resolveSwitch(p *plan.Plan, node topology.Node, v view, ports map[topology.PortID]section, credited bool) (plan.Switch, error) {
	twoPackets, largest := 2*s.scale.packet, p.Largest
	sw := plan.Switch{
		QueueLimit: v.get("queue_limit").Size(),
		PFC:        v.get("pfc").Bool(),
		XOFF:       v.get("xoff").Size(),
		XONOffset:  v.get("xon_offset").Or(setting.Size(twoPackets)).Size(),
		Trim:       v.get("trim").Bool(),
	}
	sw.XON = v.get("xon").Or(setting.Size(max(sw.XOFF-twoPackets, 0))).Size()
	if sw.PFC && sw.XOFF == 0 {
		sw.Reserve = v.get("reserve").Size()
	}
	switch {
	case sw.Trim && sw.PFC:
		return sw, latest(v.at("trim"), v.at("pfc")).fault("trim needs PFC off, as a switch that pauses never has a packet to trim", "set switch.pfc = false")
	case v.has("xon") && !v.has("xoff"):
		return sw, v.at("xon").fault("xon needs xoff", "set xoff too, or use xon_offset with the dynamic threshold")
	case sw.XON > sw.XOFF:
		return sw, latest(v.at("xon"), v.at("xoff")).fault(
			fmt.Sprintf("xon (%s) is above xoff (%s)", v.get("xon"), v.get("xoff")), "lower xon, or raise xoff")
	}

	general, err := readPort(v)
	if err != nil {
		return sw, err
	}
	priorities := engine.Bytes(bits.OnesCount8(p.DataPriorities))
	var fastest engine.Rate
	var reserved, reservedAtStart engine.Bytes
	for _, id := range node.Ports {
		given := general
		if own, overridden := ports[id]; overridden {
			merged := v.with(own)
			if given, err = readPort(merged); err != nil {
				return sw, err
			}
			s.notes.useSwitch(merged, credited)
		}
		port, kmin, kmax, headroom := given.Port, given.kmin, given.kmax, given.headroom
		start, now := s.scale.links[id.Link()], p.Links[id.Link()]
		fastest = max(fastest, start.Rate)
		port.Kmin, port.Kmax = thresholds(kmin, kmax, start.Rate.BytesIn(s.scale.tau))
		if port.Headroom = 0; now.Layer.Credited() { // which needs none
			p.Ports[id] = port
			continue
		}
		reservedAtStart += priorities * headroom.Or(setting.Size(plan.Headroom(start.Rate, start.Delay, largest))).Size()
		if sw.PFC {
			port.Headroom = headroom.Or(setting.Size(plan.Headroom(max(start.Rate, now.Rate), now.Delay, largest))).Size()
		}
		reserved += priorities * (port.Headroom + sw.Reserve)
		p.Ports[id] = port
	}
	cutThrough(p, node)
	sw.Buffer = v.get("buffer").Or(setting.Size(max(bufferTaus*fastest.BytesIn(s.scale.tau), 2*reservedAtStart))).Size()
	if need := reserved + twoPackets; sw.PFC && !general.headroom.IsSet() && sw.Buffer < need {
		return sw, latest(s.doc.whole(), v.at("buffer"), v.at("pfc"), s.doc.latestLinkRate()).fault(
			fmt.Sprintf("%s has a buffer of %s, and PFC needs %d bytes: %s of headroom for its %d ports, and two packets",
				node.Name, setting.Size(sw.Buffer), int64(need), reserved, len(node.Ports)),
			fmt.Sprintf("set switch.buffer to %s or more, or set headroom yourself, or turn pfc off", setting.Size((need+engine.KB-1)/engine.KB*engine.KB)))
	}
	return sw, nil
}

// thresholds returns a port's ECN thresholds. Where one given threshold would
// cross the other's default, the other follows it.
func thresholds(kmin, kmax setting.Value, usual engine.Bytes) (low, high engine.Bytes) {
	const ratio = 4
	low, high = kmin.Or(setting.Size(usual)).Size(), kmax.Or(setting.Size(ratio*usual)).Size()
	switch {
	case low <= high:
		return low, high
	case kmin.IsSet():
		return low, ratio * low
	default:
		return high / ratio, high
	}
}

// latestLinkRate returns where a link's rate was last set, or nil.
func (d *document) latestLinkRate() *origin {
	last := d.table(linkTable).at("rate")
	for _, in := range d.overrides(linkTable) {
		last = latest(last, d.view(in).at("rate"))
	}
	return last
}
