package why

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

const (
	// A feed counts if it brought one part in leastFeed of what the largest did.
	leastFeed = 10
	// An equal path has room if it was busy for less than this share of the time that the port was.
	roomy = 0.75
	// Traffic is an incast if this share of it is for one host.
	oneReceiver = 0.9
)

// followQueue follows time spent behind other packets at a port.
func (q *inquest) followQueue(id topology.PortID, l lead) {
	name, users := q.portName(id), q.heaviest(id)
	if q.isHost(id) {
		q.end(q.blameSlowness(id, l), sharedNIC, q.nodeName(id), func() []string { return q.sayNIC(id, users) })
		return
	}
	feeds, offered := q.feedsOf(id, q.era(id, busy))
	// Each moment that the port was stopped left a backlog which took as long
	// to send. If its feeds cannot outrun it, there was no other.
	did, backlog := q.did(id), 1.0
	stopped := did.sum() - did[busy]
	if offered > q.rate(id) {
		backlog = min(float64(stopped)/float64(max(did[busy], 1)), 1)
	}
	say := func() string { return q.sayBacklog(id) }
	if len(l.passed) > 0 { // the step before has named this queue
		say = nil
	}
	for state := paused; state < states && stopped > 0; state++ {
		q.followPort(id, state, l.then(backlog*float64(did[state])/float64(stopped), say))
	}
	if l = l.then(1-backlog, nil); l.time == 0 {
		return
	}
	receiver, share := mainReceiver(users)
	spare := q.sparePaths(id, users)
	if len(feeds) == 1 && len(spare) == 0 || len(users) < 2 {
		q.end(l, slowLink, q.linkName(id), func() []string { return q.saySlowLink(id, users, offered) })
		return
	}
	switch l = q.blameSlowness(id, l); {
	case share >= oneReceiver:
		kind := incast
		if q.flow >= 0 && !slices.ContainsFunc(q.ports[id].users, func(u user) bool { return u.flow == q.flow }) {
			kind = incastVictim
		}
		q.end(l, kind, name, func() []string { return q.sayIncast(id, users, receiver, kind, len(l.passed) > 0) })
	case len(spare) > 0 && q.era(id, busy).Routing == plan.ECMP:
		q.end(l, hashCollision, name, func() []string { return q.sayCollision(id, users, spare) })
	default:
		q.end(l, sharedLink, name, func() []string { return q.sayShared(id, users, offered) })
	}
}

// blameSlowness blames a link that is slower than most of its kind for the share
// of a wait that it would save by being as fast, and returns the rest.
func (q *inquest) blameSlowness(id topology.PortID, l lead) lead {
	rate, usual := q.rate(id), q.era(id, busy).usual[q.hasHost(id)]
	if rate >= usual {
		return l
	}
	share := float64(rate) / float64(usual)
	q.end(l.then(1-share, nil), slowLink, q.linkName(id), func() []string {
		return []string{q.load(id), fmt.Sprintf("The link %s runs at %s, where others like it have %s.", q.linkName(id), rate, usual)}
	})
	return l.then(share, nil)
}

// heaviest returns a port's users, the largest first.
func (r *Recorder) heaviest(id topology.PortID) []user {
	users := slices.Clone(r.ports[id].users)
	slices.SortStableFunc(users, func(a, b user) int { return cmp.Compare(b.bytes, a.bytes) })
	return users
}

// feedsOf returns the ports that fed a port, and the sum of their rates.
func (r *Recorder) feedsOf(id topology.PortID, then *era) (feeds []topology.PortID, offered engine.Rate) {
	var most engine.Bytes
	for _, t := range r.ports[id].feeds {
		most = max(most, t.bytes)
	}
	for _, t := range r.ports[id].feeds {
		if t.bytes*leastFeed >= most {
			feeds, offered = append(feeds, t.port), offered+then.rates[t.port]
		}
	}
	return feeds, offered
}

// mainReceiver returns the host that most of some traffic is for, and its share.
func mainReceiver(users []user) (receiver topology.NodeID, share float64) {
	bytes, total := map[topology.NodeID]engine.Bytes{}, engine.Bytes(0)
	for _, u := range users {
		bytes[u.dst] += u.bytes
		if total += u.bytes; bytes[u.dst] > bytes[receiver] {
			receiver = u.dst
		}
	}
	return receiver, float64(bytes[receiver]) / float64(max(total, 1))
}

// sparePaths returns the ports that a port's main user could have taken in its
// place, and that had room. A link that is only slower than the rest has none.
func (q *inquest) sparePaths(id topology.PortID, users []user) (spare []topology.PortID) {
	if len(users) < 2 {
		return nil
	}
	busiest := float64(q.did(id)[busy])
	for _, first := range q.graph.Nodes[users[0].src].Ports {
		for _, step := range q.Switches.Router.Spread(first, users[0].dst) {
			if !slices.Contains(step, id) {
				continue
			}
			for _, other := range step {
				if float64(q.did(other)[busy]) < roomy*busiest && q.era(id, busy).rates[other] <= q.rate(id) {
					spare = append(spare, other)
				}
			}
			return spare
		}
	}
	return nil
}
