package scenario

import (
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/algos/custom"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/routing"
)

// Lookup returns a key's declaration and the value in force, and false if the
// key means nothing in this scenario. A derived default is that of the first
// port, NIC, link or flow that the key applies to. The value is unset where
// the declaration's Auto is all that can be said, as for a flow with no cap.
func (s *Scenario) Lookup(key string) (setting.Decl, setting.Value, bool) { return s.LookupAt(key, "") }

// LookupAt is Lookup, except that a default which differs from switch to switch
// or from port to port is that of the named port, if the key governs it.
func (s *Scenario) LookupAt(key, port string) (setting.Decl, setting.Value, bool) {
	key = cleanKey(key)
	a, fault := s.doc.locate(key)
	if fault != nil || isArray(a.table) && a.index >= len(s.doc.arrays[a.table]) {
		return setting.Decl{}, setting.Value{}, false
	}
	decl, declared := s.doc.declaration(a)
	if !declared {
		return setting.Decl{}, setting.Value{}, false
	}
	v, exists := s.doc.section(a.scope)[a.field].Value, true
	_, isParam := a.param()
	switch {
	case v.IsSet():
	case a.field == "algo" && s.doc.algorithm(a.scope).Program != nil:
		v = setting.Choice(custom.Selector(s.doc.algorithm(a.scope)))
	case isParam:
		v = s.paramInForce(a.scope, decl.Key)
	case a.table == portTable, a.table == linkTable && !isWireKey(decl.Key):
		v, exists = s.layerInForce(a)
	case a.table == mpiTable, a.table == jobsTable:
		v, exists = s.jobInForce(a)
	case a.table == hostTable:
		v = s.doc.host().get(a.field)
	case a.table == weightsTable:
		v = setting.Count(1)
	case a.table == linkTable:
		v, exists = s.linkInForce(a)
	case isDevice(a.table):
		v, exists = s.deviceInForce(a, port)
	default:
		v = s.doc.view(a.scope).get(a.field).Or(s.otherInForce(a))
	}
	decl.Key = key
	return decl, v, exists
}

func (s *Scenario) linkInForce(a address) (setting.Value, bool) {
	i := 0
	if a.target != "" {
		port, found := s.net.findPort(a.target)
		if !found {
			return setting.Value{}, false
		}
		i = port.Link()
	} else if a.field != "rate" {
		return s.doc.table(linkTable).get(a.field), a.field == "loss_rate"
	}
	l := s.plan.Links[i]
	if l.Layer != nil {
		l.Rate, l.Delay = l.Layer.Rate, l.Layer.Delay
	}
	return map[string]setting.Value{
		"rate": setting.Rate(l.Rate), "delay": setting.Time(l.Delay), "loss_rate": setting.Number(l.LossRate), "up": setting.Bool(!l.Down),
	}[a.field], true
}

func (s *Scenario) deviceInForce(a address, at string) (setting.Value, bool) {
	d, err := s.devices(a.table)
	if err != nil || len(d.of) == 0 {
		return setting.Value{}, false
	}
	i := max(0, slices.IndexFunc(d.of, func(of int) bool { return !d.views[of].has(a.field) }))
	v := s.doc.table(a.table).get(a.field)
	own, isPort := s.net.findPort(a.target)
	if a.target != "" {
		name, _, _ := strings.Cut(a.target, ":")
		nodes, err := s.net.nodeList(name, a.table == nicTable, s.doc.whole())
		if err != nil || namesPort(a.scope) && !isPort {
			return setting.Value{}, false
		}
		if i = int(nodes[0]); a.table == switchTable {
			i -= s.net.Hosts
		}
		v = d.views[d.of[i]].get(a.field)
	}
	if a.table == nicTable {
		nic := s.plan.NICs[i]
		return v.Or(map[string]setting.Value{
			"rate_step":       setting.Rate(nic.Step(s.plan.Links[s.net.Nodes[i].Ports[0].Link()].Rate)),
			"timer_tick":      setting.Time(nic.TimerTick),
			"timestamp_grain": setting.Time(nic.TimestampGrain),
			"mtu":             setting.Size(nic.MTU),
			"header":          setting.Size(nic.Header),
			"ack_every":       setting.Count(int64(nic.AckEvery)),
			"ack_size":        setting.Size(nic.AckSize),
			"cnp_interval":    setting.Time(nic.CNPInterval),
			"recovery":        setting.Choice(d.views[0].decls["recovery"].Choices[nic.Recovery]),
		}[a.field]), true
	}
	if !isPort {
		own = s.net.Nodes[s.net.Hosts+i].Ports[0]
		if port, found := s.net.findPort(at); found {
			n := int(s.net.Ports[port].Node) - s.net.Hosts
			governed := n == i || a.target == "" && n >= 0 && !d.views[d.of[n]].has(a.field)
			if governed && !s.doc.section(scope{table: switchTable, target: at})[a.field].IsSet() {
				i, own = n, port
			}
		}
	}
	sw, port := s.plan.Switches[i], s.plan.Ports[own]
	derived := map[string]setting.Value{
		"buffer": setting.Size(sw.Buffer), "xon_offset": setting.Size(sw.XONOffset), "headroom": setting.Size(port.Headroom),
		"ecn.kmin": setting.Size(port.Kmin), "ecn.kmax": setting.Size(port.Kmax),
	}
	if sw.XOFF > 0 {
		derived["xon"] = setting.Size(sw.XON)
	}
	return v.Or(derived[a.field]), true
}

func (s *Scenario) otherInForce(a address) setting.Value {
	topo := s.doc.table(topologyTable)
	switch a.table + "." + a.field {
	case "topology.hosts":
		return setting.Count(int64(s.net.Hosts))
	case "topology.switches":
		return setting.Count(int64(len(s.plan.Switches)))
	case "topology.uplink_rate":
		return topo.get("rate")
	case "topology.uplink_delay":
		return topo.get("delay")
	case "topology.links.rate":
		return setting.Rate(s.net.Links[a.index].Rate)
	case "topology.links.delay":
		return setting.Time(s.net.Links[a.index].Delay)
	case "topology.links.loss_rate":
		return s.doc.table(linkTable).get("loss_rate")
	case "flows.algo":
		return s.doc.table(ccTable).get("algo")
	case "flows.start":
		if s.doc.section(a.scope)["pattern"].Text() == "poisson" || s.doc.view(a.scope).has("csv") {
			return setting.Time(0)
		}
		first := slices.IndexFunc(s.plan.Flows, func(f plan.Flow) bool { return int(f.Group) == a.index })
		return setting.Time(s.plan.Flows[first].Start)
	}
	return setting.Value{}
}

// paramInForce returns a parameter's value on the path of the first flow that
// the table governs.
func (s *Scenario) paramInForce(in scope, name string) setting.Value {
	algo, given := s.doc.algorithm(in), algos.Params(nil)
	group := max(0, slices.IndexFunc(s.plan.Groups, func(g plan.Group) bool { return g.Algo == algo }))
	if in.table == flowsTable {
		group, given = in.index, s.plan.Groups[in.index].Params
	}
	first := slices.IndexFunc(s.plan.Flows, func(f plan.Flow) bool { return int(f.Group) == group })
	if first < 0 {
		first = int(s.plan.FlowOfJob(group - len(s.doc.arrays[flowsTable])))
	}
	flow := *s.plan.Flow(int32(first))
	if flow.Src == flow.Dst { // a job within one node, which has no path
		return given[name]
	}
	if s.plan.NICs[flow.Src].Controls != nil && s.plan.AlgoOf(&flow) == algo && in.table == ccTable {
		given = s.plan.ParamsOf(&flow)
	}
	router := routing.New(s.plan)
	way := router.OfFlow(&flow, first)
	if _, isJob := s.plan.JobOf(int32(first)); isJob {
		way = router.OfJob(flow.Src, flow.Dst, 0)
	}
	there, back := router.RoundTrip(way)
	return algo.Resolve(given, s.plan.Path(&flow, there, back))[name]
}

// Keys lists the live settings worth offering as knobs: those that the
// scenario sets, spelt as it spells them, and the main ones that it does not.
// A user's controller's parameters come first. Each has a value for Lookup.
func (s *Scenario) Keys() []string {
	const mostOwn = 32
	sw, cc := s.doc.table(switchTable), scope{table: ccTable}
	wanted := slices.Concat(s.jobKnobs(), s.messagingKnobs(), s.layerKnobs())
	if files := s.doc.table(nicTable).section["controls"].attachment(); files == nil || files.algo == "" { // or it would overrule the knob
		wanted = append(wanted, address{cc, "algo"})
	}
	add := func(table string, fields ...string) {
		for _, field := range fields {
			wanted = append(wanted, address{scope{table: table}, field})
		}
	}
	if len(s.plan.Switches) > 0 {
		if sw.get("ecn.enabled").Bool() {
			add(switchTable, "ecn.kmin", "ecn.kmax", "ecn.pmax")
		}
		buffered := slices.ContainsFunc(s.plan.Links, func(l plan.Link) bool { return !l.Layer.Credited() })
		if buffered {
			add(switchTable, "pfc", "buffer")
		}
		if buffered && sw.get("pfc").Bool() && !sw.has("xoff") {
			add(switchTable, "alpha")
		}
	}
	add(linkTable, "loss_rate")
	own := s.doc.addresses()
	own = slices.DeleteFunc(own, func(a address) bool {
		decl, _ := s.doc.declaration(a)
		return !decl.Live || a.scope == cc || namesFile(a)
	})
	wanted = append(wanted, own[:min(len(own), mostOwn)]...)
	algo, others := s.doc.algorithm(cc), len(wanted)
	for _, p := range algo.Params {
		add(ccTable, paramsPrefix+cleanKey(p.Key))
	}
	if algo.Program != nil {
		wanted = slices.Concat(wanted[others:], wanted[:others])
	}

	var keys []string
	for _, a := range wanted {
		key := s.doc.spelling(a)
		if _, v, ok := s.Lookup(key); ok && v.IsSet() && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}
