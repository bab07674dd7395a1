package scenario

import (
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// hop is one switch of a flow's path.
type hop struct {
	name string
	nth  string // "#2" to arrive by the second of parallel links
}

func (t *flowTable) readRoutes(net *network) (err error) {
	if t.has("ack_path") && !t.has("path") {
		return t.at("ack_path").fault("ack_path needs path", "give the data's path too, or remove it")
	}
	if t.route, err = t.readRoute(net, "path"); err != nil {
		return err
	}
	t.ackRoute, err = t.readRoute(net, "ack_path")
	return err
}

func (t *flowTable) readRoute(net *network, field string) (route []hop, _ error) {
	if !t.has(field) {
		return nil, nil
	}
	seen := map[string]bool{}
	for item := range strings.SplitSeq(t.get(field).Text(), ",") {
		name, _, _ := strings.Cut(item, "#")
		if _, err := net.node(name, false, t.at(field)); err != nil {
			return nil, err
		}
		if seen[name] {
			return nil, t.at(field).fault("the path passes "+name+" twice", "name each switch once")
		}
		seen[name] = true
		route = append(route, hop{name, strings.TrimSuffix(item[len(name):], "#1")})
	}
	return route, nil
}

// connect gives a flow the table's paths or, if it has none, checks that the
// flow's ends are joined.
func (t *flowTable) connect(net *network, flow *plan.Flow) (err error) {
	from, to := net.Nodes[flow.Src].Name, net.Nodes[flow.Dst].Name
	if t.route == nil {
		if !net.islands.Joined(flow.Src, flow.Dst) {
			return latest(t.at("from"), t.at("to"), t.at("pattern")).fault(from+" cannot reach "+to, "join them through switches; hosts do not forward")
		}
		return nil
	}
	if flow.Path, err = follow(net, from, t.route, to, t.at("path")); err != nil || t.ackRoute == nil {
		return err
	}
	if flow.AckPath, err = follow(net, to, t.ackRoute, from, t.at("ack_path")); err == nil && flow.AckPath[0] != flow.Path[len(flow.Path)-1].Peer() {
		return t.at("ack_path").fault("an ACK leaves "+to+" by the link that its data came in by", "begin ack_path with the last switch of path")
	}
	return err
}

// follow returns the ports that a route takes from one host to another.
func follow(net *network, from string, route []hop, to string, at *origin) ([]topology.PortID, error) {
	ports := make([]topology.PortID, 0, len(route)+1)
	for _, next := range append(slices.Clip(route), hop{name: to}) {
		port, found := net.findPort(from + ":" + next.name + next.nth)
		if !found {
			return nil, at.fault("the path needs a link "+setting.Quote(from+":"+next.name+next.nth)+", and there is none",
				"list every switch from the sender's to the receiver's, in order")
		}
		ports, from = append(ports, port), next.name
	}
	return ports, nil
}
