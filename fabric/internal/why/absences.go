package why

import (
	"fmt"
	"slices"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// absences says why there were no pauses and no marks at some ports, if there
// were none. back lists the ports by which the answers came.
func (q *inquest) absences(ports, back []topology.PortID) (notes []string) {
	out, home := q.fullest(ports), q.fullest(back)
	where, answers := "", ""
	if out != topology.NoPort && home != topology.NoPort && q.ports[home].queuePeak > q.ports[out].queuePeak {
		where = " on the data's way"
		answers = fmt.Sprintf("The longest queue was on the ACKs' way back: %s at %s. Only data is marked.", q.ports[home].queuePeak, q.portName(home))
	}
	for _, note := range []string{q.whyNoPause(slices.Concat(ports, back)), q.whyNoMarks(ports, where), answers} {
		if note != "" {
			notes = append(notes, note)
		}
	}
	return notes
}

// whyNoPause looks at the switches that some ports feed and, for one port
// alone, at the way into its own switch too.
func (q *inquest) whyNoPause(ports []topology.PortID) string {
	if len(ports) == 1 {
		ports = slices.Clone(ports)
		for _, t := range q.ports[ports[0]].feeds {
			ports = append(ports, t.port.Peer())
		}
	}
	nearest, share := topology.NoPort, -1.0
	var credited bool
	var off []string
	for _, id := range ports {
		in := id.Peer()
		switch p := &q.ports[in]; {
		case q.did(id)[paused] > 0 || p.pauses > 0:
			return ""
		case q.isHost(in):
		case q.credited(id):
			credited = true
		case !p.ingressPlan.Switches[int(q.graph.Ports[in].Node)-q.graph.Hosts].PFC:
			if !slices.Contains(off, q.nodeName(in)) {
				off = append(off, q.nodeName(in))
			}
		case float64(p.ingressPeak)/float64(max(p.xoff, 1)) > share:
			nearest, share = in, float64(p.ingressPeak)/float64(max(p.xoff, 1))
		}
	}
	switch {
	case share > 0:
		p := &q.ports[nearest]
		return fmt.Sprintf("No PFC here: the nearest was %s, which held at most %s from %s, and would have paused it at %s.",
			q.nodeName(nearest), p.ingressPeak, q.nodeName(nearest.Peer()), p.xoff)
	case off != nil:
		return "No PFC here: it is switched off at " + list(off) + "."
	case credited:
		return "No PFC here: these links use credits in its place."
	case share == 0:
		return "No PFC here: nothing had to wait in a switch."
	}
	return ""
}

// fullest returns the switch's port that had the longest queue, or NoPort.
func (q *inquest) fullest(ports []topology.PortID) topology.PortID {
	fullest := topology.NoPort
	for _, id := range ports {
		if !q.isHost(id) && (fullest == topology.NoPort || q.ports[id].queuePeak > q.ports[fullest].queuePeak) {
			fullest = id
		}
	}
	return fullest
}

func (q *inquest) whyNoMarks(ports []topology.PortID, where string) string {
	fullest := q.fullest(ports)
	if fullest == topology.NoPort || slices.ContainsFunc(ports, func(id topology.PortID) bool { return q.ports[id].marks > 0 }) {
		return ""
	}
	switch set, peak, name := q.ports[fullest].queuePlan.Ports[fullest], q.ports[fullest].queuePeak, q.portName(fullest); {
	case peak == 0:
		return "No marks here: no queue formed" + where + "."
	case !set.ECN:
		return fmt.Sprintf("No marks here: the queue at %s reached %s, but ECN is switched off there.", name, peak)
	case peak <= set.Kmin:
		return fmt.Sprintf("No marks here: the longest queue%s, at %s, reached %s, and marking begins above %s.", where, name, peak, set.Kmin)
	default:
		return fmt.Sprintf("No marks here: the queue at %s reached %s, past Kmin (%s), but no unmarked packet that left it then drew one.", name, peak, set.Kmin)
	}
}

// whyNoReaction says why marks on a stream's packets changed nothing, if they did not.
func (q *inquest) whyNoReaction(s *stream) []string {
	last := s.reign
	if slices.ContainsFunc(s.reigns, func(c *reign) bool { return c.hearsMarks }) {
		return nil
	}
	var marks int64
	for _, c := range s.reigns {
		if c.everMarked {
			last = c
		}
	}
	for _, c := range s.reigns {
		marks += c.marks[last.lastMark]
	}
	if marks == 0 {
		return nil
	}
	deaf := last.algo + " takes no notice of marks"
	if !last.reacts {
		deaf = "the flow has no congestion control to take notice"
	}
	return sentence("No CNPs: %s marked %s of this flow, but %s.", q.portName(last.lastMark), setting.Plural(marks, "packet"), deaf)
}
