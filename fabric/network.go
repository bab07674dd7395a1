package fabric

import (
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// Network returns the shape of the fabric. The caller must not change it.
func (f *Fabric) Network() *Network {
	if f.network != nil {
		return f.network
	}
	g := f.plan.Graph
	n := &Network{Kind: g.Kind, Nodes: make([]Node, len(g.Nodes)), Ports: make([]Port, len(g.Ports))}
	for i, p := range g.Ports {
		n.Ports[i] = Port{Name: p.Name, Node: int(p.Node), Peer: int(g.Ports[i^1].Node)}
		n.Nodes[p.Node].Ports = append(n.Nodes[p.Node].Ports, i)
	}
	var order []int // outward from the hosts
	for i, node := range g.Nodes {
		n.Nodes[i].Name, n.Nodes[i].Host = node.Name, node.Host
		if node.Host {
			order = append(order, i)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, port := range n.Nodes[order[i]].Ports {
			if peer := &n.Nodes[n.Ports[port].Peer]; !peer.Host && peer.Tier == 0 {
				peer.Tier = n.Nodes[order[i]].Tier + 1
				order = append(order, n.Ports[port].Peer)
			}
		}
	}
	f.network = n
	return n
}

// PortIndex returns the place in Network.Ports of the port with that name, such as "s0:h0".
func (f *Fabric) PortIndex(name string) (int, bool) {
	i := slices.IndexFunc(f.plan.Graph.Ports, func(p topology.Port) bool { return strings.EqualFold(p.Name, name) })
	return i, i >= 0
}

// FlowIndexes returns the flows with that name or, if there are none, with
// that label or sender.
func (f *Fabric) FlowIndexes(label string) []int {
	var named, others []int
	for i := range f.plan.Flows {
		switch flow := &f.plan.Flows[i]; {
		case flow.Name != "" && strings.EqualFold(flow.Name, label):
			named = append(named, i)
		case strings.EqualFold(f.label(i), label), strings.EqualFold(f.nodeName(flow.Src), label):
			others = append(others, i)
		}
	}
	if named != nil {
		return named
	}
	return others
}

func (f *Fabric) nodeName(n topology.NodeID) string { return f.plan.Graph.Nodes[n].Name }

// label returns a short name that no other flow has: its own if that is
// unique, or else its sender's, with a number after the first.
func (f *Fabric) label(i int) string {
	if job, ok := f.plan.JobOf(int32(i)); ok {
		return f.plan.Jobs[job].Name
	}
	if f.labels == nil {
		uses := map[string]int{}
		for _, flow := range f.plan.Flows {
			uses[flow.Name]++
		}
		f.labels = make([]string, len(f.plan.Flows))
		seen := map[string]int{}
		for i, flow := range f.plan.Flows {
			label := flow.Name
			if label == "" || uses[label] > 1 {
				label = f.nodeName(flow.Src)
			}
			if seen[label]++; seen[label] > 1 {
				label += "#" + strconv.Itoa(seen[label])
			}
			f.labels[i] = label
		}
	}
	return f.labels[i]
}
