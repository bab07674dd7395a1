package topology

import (
	"encoding/binary"

	"github.com/fabriclab/fabriclab/engine"
)

// Routes holds, for every switch and destination, the ports on shortest paths.
//
// Hosts that hang off one switch by one link share a column of the table, and
// equal sets of ports are stored once, so a fat tree's table is switches ×
// edge switches small integers.
type Routes struct {
	graph *Graph
	down  func(link int) bool
	homes []home // by host
	// table has a row per switch and a column per target.
	table   []group
	columns int
	// groups holds each set of ports after its length, end to end.
	groups []PortID
	// fromHosts holds the choices of hosts that do not have just one switch port.
	fromHosts map[hostColumn]group
}

// group is where a set of ports lies in Routes.groups. Zero is the empty set.
type group int32

func (r *Routes) ports(g group) []PortID { return r.groups[g+1:][:r.groups[g]] }

func (r *Routes) store(ports ...PortID) group {
	at := group(len(r.groups))
	r.groups = append(append(r.groups, PortID(len(ports))), ports...)
	return at
}

// home says how to reach one host.
type home struct {
	column int32
	// target is the node that the column leads to: the host's only switch, or
	// the host itself. last holds that switch's port to the host, if it is up.
	target NodeID
	last   group
}

type hostColumn struct {
	host   NodeID
	column int32
}

// NewRoutes finds the routes that avoid the links for which down is true. It
// takes one breadth-first search per target.
func NewRoutes(g *Graph, down func(link int) bool) *Routes {
	r := &Routes{graph: g, down: down, homes: make([]home, g.Hosts), groups: []PortID{0, NoPort}, fromHosts: map[hostColumn]group{}}
	var targets []NodeID
	columns := map[NodeID]int32{}
	for h := range r.homes {
		at := home{target: NodeID(h)}
		if port, ok := g.onlySwitchPort(NodeID(h)); ok {
			at.target = g.Ports[port.Peer()].Node
			if !down(port.Link()) {
				at.last = r.store(port.Peer())
			}
		}
		column, seen := columns[at.target]
		if !seen {
			column = int32(len(targets))
			columns[at.target] = column
			targets = append(targets, at.target)
		}
		at.column = column
		r.homes[h] = at
	}
	r.columns = len(targets)
	r.table = make([]group, (len(g.Nodes)-g.Hosts)*r.columns)
	s := newSearch(r)
	for column, target := range targets {
		s.fill(int32(column), target)
	}
	return r
}

// onlySwitchPort returns a host's port if it has just one and it leads to a switch.
func (g *Graph) onlySwitchPort(host NodeID) (PortID, bool) {
	ports := g.Nodes[host].Ports
	if len(ports) != 1 || g.Nodes[g.Ports[ports[0].Peer()].Node].Host {
		return NoPort, false
	}
	return ports[0], true
}

// FromSwitch returns a switch's ports on shortest paths to a host. It is empty
// if there is no path.
func (r *Routes) FromSwitch(sw, dst NodeID) []PortID { return r.ports(r.lookUp(sw, dst)) }

func (r *Routes) lookUp(sw, dst NodeID) group {
	at := &r.homes[dst]
	var arrived group // a product, where a branch would often be guessed wrong
	if at.target == sw {
		arrived = 1
	}
	return r.table[(int(sw)-len(r.homes))*r.columns+int(at.column)] + arrived*at.last
}

// Next is Pick among FromSwitch, in one step. It is NoPort if there is no path.
func (r *Routes) Next(sw, dst NodeID, hash uint64) PortID {
	g := int(r.lookUp(sw, dst))
	return r.groups[g+1+choose(int(r.groups[g]), hash)]
}

// FromHost is FromSwitch for a host. A host with one link always uses it.
func (r *Routes) FromHost(host, dst NodeID) []PortID {
	if ports := r.graph.Nodes[host].Ports; len(ports) == 1 {
		return ports
	}
	return r.ports(r.fromHosts[hostColumn{host, r.homes[dst].column}])
}

// Pick chooses among equal ports by a packet's hash, which must have a node's
// own salt mixed in. Without that every tier would make the same choice, and
// most paths would never be used.
func Pick(ports []PortID, hash uint64) PortID { return ports[choose(len(ports), hash)] }

func choose(n int, hash uint64) int { return int((engine.Mix(hash) >> 32) * uint64(n) >> 32) }

// search is the scratch space for filling a table.
type search struct {
	routes *Routes
	// edges lists each node's working links, less those to hosts that need no route.
	edges    [][]edge
	distance []int32
	order    []NodeID
	ports    []PortID
	key      []byte
	known    map[string]group
}

type edge struct {
	port PortID
	peer NodeID
}

func newSearch(r *Routes) *search {
	g := r.graph
	s := &search{routes: r, edges: make([][]edge, len(g.Nodes)), distance: make([]int32, len(g.Nodes)), known: map[string]group{"": 0}}
	for id, port := range g.Ports {
		peer := g.Ports[PortID(id).Peer()].Node
		if r.down(PortID(id).Link()) || g.Nodes[peer].Host && r.homes[peer].target != peer {
			continue
		}
		s.edges[port.Node] = append(s.edges[port.Node], edge{PortID(id), peer})
	}
	return s
}

// fill works out one column. Distances count from 1, so that 0 is "not reached".
func (s *search) fill(column int32, target NodeID) {
	r, hosts := s.routes, NodeID(s.routes.graph.Hosts)
	forwards := func(n NodeID) bool { return n >= hosts || n == target }
	s.order = append(s.order[:0], target)
	s.distance[target] = 1
	for i := 0; i < len(s.order); i++ {
		node := s.order[i]
		s.ports = s.ports[:0]
		for _, e := range s.edges[node] {
			switch d := s.distance[e.peer]; {
			case d == 0 && forwards(node):
				s.distance[e.peer] = s.distance[node] + 1
				s.order = append(s.order, e.peer)
			case d != 0 && d == s.distance[node]-1 && forwards(e.peer):
				s.ports = append(s.ports, e.port)
			}
		}
		if node >= hosts {
			r.table[int(node-hosts)*r.columns+int(column)] = s.group()
		} else if node != target {
			r.fromHosts[hostColumn{node, column}] = s.group()
		}
	}
	for _, node := range s.order {
		s.distance[node] = 0
	}
}

// group returns the set in s.ports, adding it if it is new.
func (s *search) group() group {
	s.key = s.key[:0]
	for _, p := range s.ports {
		s.key = binary.LittleEndian.AppendUint32(s.key, uint32(p))
	}
	n, ok := s.known[string(s.key)]
	if !ok {
		n = s.routes.store(s.ports...)
		s.known[string(s.key)] = n
	}
	return n
}
