package topology

import (
	"slices"

	"github.com/fabriclab/fabriclab/engine"
)

// Survey measures the shortest paths from one host, through switches only and
// with every link up.
type Survey struct {
	graph *Graph
	cost  []engine.Time
	queue []NodeID
	// hops counts the links to each node, or is -1 where there is no path.
	hops []int32
	// total is the most that the links of a shortest path to each node add up to.
	total []engine.Time
}

// NewSurvey prepares to measure g, where link i costs cost[i].
func NewSurvey(g *Graph, cost []engine.Time) *Survey {
	return &Survey{graph: g, cost: cost, hops: make([]int32, len(g.Nodes)), total: make([]engine.Time, len(g.Nodes))}
}

// From fills in hops and total, and returns the highest total of any host. It
// takes time in proportion to the links.
func (s *Survey) From(source NodeID) engine.Time {
	g := s.graph
	for n := range s.hops {
		s.hops[n], s.total[n] = -1, 0
	}
	s.hops[source] = 0
	s.queue = append(s.queue[:0], source)
	for i := 0; i < len(s.queue); i++ {
		at := s.queue[i]
		for _, p := range g.Nodes[at].Ports {
			next := g.Ports[p.Peer()].Node
			if s.hops[next] < 0 {
				s.hops[next] = s.hops[at] + 1
				if int(next) >= g.Hosts {
					s.queue = append(s.queue, next)
				}
			}
			if s.hops[next] == s.hops[at]+1 {
				s.total[next] = max(s.total[next], s.total[at]+s.cost[p.Link()])
			}
		}
	}
	return slices.Max(s.total[:g.Hosts])
}

// Outposts returns hosts enough that the costliest path in the graph begins at
// one of them: of those that hang from one switch by one link, only the one
// whose link costs most.
func (s *Survey) Outposts() []NodeID {
	g := s.graph
	var hosts []NodeID
	bySwitch := map[NodeID]int{}
	for h, node := range g.Nodes[:g.Hosts] {
		port := node.Ports[0]
		if peer := g.Ports[port.Peer()].Node; len(node.Ports) == 1 && !g.Nodes[peer].Host {
			if i, seen := bySwitch[peer]; seen {
				if s.cost[port.Link()] > s.cost[g.Nodes[hosts[i]].Ports[0].Link()] {
					hosts[i] = NodeID(h)
				}
				continue
			}
			bySwitch[peer] = len(hosts)
		}
		hosts = append(hosts, NodeID(h))
	}
	return hosts
}

// Islands tells which hosts have a path between them. Hosts never forward, so
// two have one if they share a link, or touch the same island of switches.
type Islands struct {
	touches [][]int32 // by host, sorted: islands, and links to other hosts
}

// NewIslands finds the islands of g.
func NewIslands(g *Graph) Islands {
	// An island is named by a switch of its own, and a link between hosts by
	// a number past the last node.
	island := make([]int32, len(g.Nodes))
	for first := g.Hosts; first < len(g.Nodes); first++ {
		if island[first] != 0 {
			continue
		}
		island[first] = int32(first)
		for queue := []NodeID{NodeID(first)}; len(queue) > 0; queue = queue[1:] {
			for _, p := range g.Nodes[queue[0]].Ports {
				if next := g.Ports[p.Peer()].Node; !g.Nodes[next].Host && island[next] == 0 {
					island[next] = int32(first)
					queue = append(queue, next)
				}
			}
		}
	}
	touches := make([][]int32, g.Hosts)
	for h := range touches {
		for _, p := range g.Nodes[h].Ports {
			if peer := g.Ports[p.Peer()].Node; g.Nodes[peer].Host {
				touches[h] = append(touches[h], int32(len(g.Nodes)+p.Link()))
			} else {
				touches[h] = append(touches[h], island[peer])
			}
		}
		slices.Sort(touches[h])
		touches[h] = slices.Compact(touches[h])
	}
	return Islands{touches}
}

// Joined reports whether there is a path between two hosts.
func (is Islands) Joined(a, b NodeID) bool {
	few, many := is.touches[a], is.touches[b]
	if len(few) > len(many) {
		few, many = many, few
	}
	return slices.ContainsFunc(few, func(island int32) bool {
		_, found := slices.BinarySearch(many, island)
		return found
	})
}
