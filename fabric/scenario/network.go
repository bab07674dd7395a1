package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// network is the graph, with its nodes indexed by name.
type network struct {
	eyes eyes
	*topology.Graph
	nodes   map[string]topology.NodeID
	islands topology.Islands
}

func buildNetwork(d *document) (*network, error) {
	t := d.table(topologyTable)
	if !t.has("kind") {
		return nil, latest(d.whole(), t.at("")).fault("the scenario has no topology.kind", `write [topology], then kind = "star" and hosts = 3`)
	}
	if err := checkShape(d, t); err != nil {
		return nil, err
	}
	host := topology.Link{Rate: t.get("rate").Rate(), Delay: t.get("delay").Time()}
	cabling := topology.Cabling{Host: host, Uplink: topology.Link{
		Rate:  t.get("uplink_rate").Or(t.get("rate")).Rate(),
		Delay: t.get("uplink_delay").Or(t.get("delay")).Time(),
	}}
	g, err := buildGraph(d, t, cabling)
	if err != nil {
		return nil, err
	}
	net := &network{
		Graph: g, islands: topology.NewIslands(g),
		nodes: make(map[string]topology.NodeID, len(g.Nodes)),
	}
	for id, n := range g.Nodes {
		net.nodes[n.Name] = topology.NodeID(id)
	}
	hasUplink := false
	for id, p := range g.Ports {
		hasUplink = hasUplink || !g.Nodes[p.Node].Host && !g.Nodes[g.Ports[id^1].Node].Host
	}
	if at := latest(t.at("uplink_rate"), t.at("uplink_delay")); at != nil && !hasUplink {
		return nil, at.fault(at.key+" does not apply: this topology has no link between switches", "remove it")
	}
	return net, nil
}

// checkShape refuses the keys that belong to another kind of topology, and
// asks for those that this kind needs.
func checkShape(d *document, t view) error {
	kind := t.get("kind").Text()
	for _, key := range []struct {
		field string
		at    *origin
		kinds []string
	}{
		{"switches", t.at("switches"), []string{"parking-lot", "ring"}},
		{"leaves", t.at("leaves"), []string{"leaf-spine"}},
		{"spines", t.at("spines"), []string{"leaf-spine"}},
		{"links", d.element(cablesTable, 0).at(""), []string{"custom"}},
	} {
		switch applies := slices.Contains(key.kinds, kind); {
		case key.at != nil && !applies:
			return key.at.fault(fmt.Sprintf("topology.%s does not apply to a %s", key.field, kind),
				fmt.Sprintf("remove it, or use kind = %q", key.kinds[0]))
		case key.at == nil && applies && key.field == "links":
			return t.at("kind").fault("a custom topology needs links", `add links = [{ a = "h0", b = "s0" }, { a = "h1", b = "s0" }]`)
		case key.at == nil && applies && key.field != "switches":
			return t.at("kind").fault("a leaf-spine needs topology."+key.field, "add "+key.field+" = 2")
		}
	}
	if kind != "custom" && !t.has("hosts") {
		return t.at("kind").fault("a "+kind+" needs topology.hosts", "add hosts = 16, the number in all")
	}
	return nil
}

func buildGraph(d *document, t view, c topology.Cabling) (*topology.Graph, error) {
	hosts := int(t.get("hosts").Count())
	blame := latest(t.at("kind"), t.at("hosts"), t.at("switches"), t.at("leaves"), t.at("spines"))
	switch kind := t.get("kind").Text(); kind {
	case "star":
		return topology.Star(hosts, c), nil
	case "dumbbell":
		return topology.Dumbbell(hosts, c), nil
	case "parking-lot", "ring":
		switches := int(t.get("switches").Or(t.get("hosts")).Count())
		if err := checkSize(blame, switches, min(hosts, switches), hosts+switches); err != nil {
			return nil, err
		}
		if kind == "parking-lot" {
			return topology.ParkingLot(hosts, switches, c), nil
		}
		if switches < 3 {
			return nil, blame.fault("a ring needs three switches or more", "set switches = 3, or use a dumbbell")
		}
		return topology.Ring(hosts, switches, c), nil
	case "leaf-spine":
		leaves, spines := int(t.get("leaves").Count()), int(t.get("spines").Count())
		if hosts < leaves {
			return nil, blame.fault(fmt.Sprintf("%d hosts cannot fill %d leaves", hosts, leaves), "hosts is the number in all, so raise it")
		}
		if err := checkSize(blame, leaves+spines, leaves, hosts+leaves*spines); err != nil {
			return nil, err
		}
		return topology.LeafSpine(hosts, leaves, spines, c), nil
	case "fat-tree":
		k := 2
		for k*k*k/4 < hosts {
			k += 2
		}
		if k*k*k/4 != hosts {
			return nil, latest(t.at("hosts")).fault(fmt.Sprintf("a fat-tree has k³/4 hosts for an even k, which %d is not", hosts),
				fmt.Sprintf("use %d or %d", (k-2)*(k-2)*(k-2)/4, k*k*k/4))
		}
		return topology.FatTree(k, c), nil
	default:
		return buildCustom(d, t, c)
	}
}

func checkSize(at *origin, switches, edgeSwitches, links int) error {
	switch {
	case switches > maxSwitches:
		return at.fault(fmt.Sprintf("%d switches are more than the limit of %d", switches, maxSwitches), "use fewer")
	case links > maxLinks:
		return at.fault(fmt.Sprintf("%d links are more than the limit of %d", links, maxLinks), "use fewer switches")
	case switches*edgeSwitches > maxRoutes:
		return at.fault(fmt.Sprintf("%d switches, %d of them with hosts, need more than the limit of %d routes", switches, edgeSwitches, maxRoutes), "use fewer switches")
	}
	return nil
}

func buildCustom(d *document, t view, c topology.Cabling) (*topology.Graph, error) {
	cables := make([]topology.Cable, len(d.arrays[cablesTable]))
	edges := map[string]bool{}
	for i := range cables {
		v := d.element(cablesTable, i)
		for _, end := range [...]string{"a", "b"} {
			if err := checkNodeName(d, v, end); err != nil {
				return nil, err
			}
		}
		a, b := v.get("a").Text(), v.get("b").Text()
		if a == b {
			return nil, latest(v.at("a"), v.at("b")).fault("this link joins "+a+" to itself", "change one end")
		}
		_, aIsHost := topology.HostNumber(a)
		_, bIsHost := topology.HostNumber(b)
		link := c.Host
		switch {
		case !aIsHost && !bIsHost:
			link = c.Uplink
		case !aIsHost:
			edges[a] = true
		case !bIsHost:
			edges[b] = true
		}
		link.Rate, link.Delay = v.get("rate").Or(setting.Rate(link.Rate)).Rate(), v.get("delay").Or(setting.Time(link.Delay)).Time()
		cables[i] = topology.Cable{A: a, B: b, Link: link}
	}
	g, first := topology.Custom(cables), d.element(cablesTable, 0).at("")
	switch {
	case g.Hosts < 2 || g.Hosts > maxHosts:
		return nil, first.fault(fmt.Sprintf("a topology has 2 to %d hosts, and these links name %d", maxHosts, g.Hosts), "hosts are the nodes named h0, h1 and so on")
	case t.has("hosts") && int(t.get("hosts").Count()) != g.Hosts:
		return nil, t.at("hosts").fault(fmt.Sprintf("topology.hosts is %s, but the links name %d", t.get("hosts"), g.Hosts), "remove it")
	}
	return g, checkSize(first, len(g.Nodes)-g.Hosts, len(edges), len(g.Links))
}

func checkNodeName(d *document, link view, end string) error {
	const letters, longest = "abcdefghijklmnopqrstuvwxyz", 32
	if !link.has(end) {
		return link.at("").fault("this link has no end "+end, `write it as { a = "h0", b = "s0" }`)
	}
	name := link.get(end).Text()
	n, isHost := topology.HostNumber(name)
	switch {
	case len(name) > longest || !strings.Contains(letters, name[:1]) || strings.Trim(name, letters+"0123456789_-") != "":
		return link.at(end).fault(setting.Quote(name)+" cannot name a node",
			fmt.Sprintf("use a letter, then letters, digits, - or _, up to %d in all", longest))
	case isHost && name != fmt.Sprint("h", n):
		return link.at(end).fault(name+" has a leading zero", fmt.Sprint("write h", n))
	case d.reserved(switchTable, name):
		return link.at(end).fault(name+" is a setting, so it cannot name a switch", "choose another name")
	}
	return nil
}
