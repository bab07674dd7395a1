package why

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// These put into words what a sender met.

func (q *inquest) sender(s *stream) string { return q.hostName(s.Src) }

// limits words how low a controller went.
func (s *stream) limits(c *reign) string {
	var limits []string
	if c.lowestRate < s.path.LineRate {
		limits = append(limits, "its rate as low as "+c.lowestRate.String())
	}
	if c.lowestWindow > 0 {
		limits = append(limits, "its window as small as "+c.lowestWindow.String())
	}
	return list(limits)
}

// signal words what a controller reacted to.
func (q *inquest) signal(s *stream, c *reign) string {
	switch marked := c.everMarked && c.hearsMarks; {
	case marked && c.cnps > 0:
		return fmt.Sprintf("%s for marks at %s", setting.Plural(c.cnps, "CNP"), q.portName(c.lastMark))
	case marked:
		return "marks at " + q.portName(c.lastMark)
	case s.culprit.reason == dropped:
		return "losses at " + q.portName(s.culprit.port)
	case s.culprit.reason == timedOut:
		return "timeouts"
	}
	return "what it measured of the path"
}

// sayReigns notes the changes of algorithm.
func (s *stream) sayReigns() []string {
	var changes []string
	for i, c := range s.reigns[1:] {
		if c.algo != s.reigns[i].algo {
			changes = append(changes, fmt.Sprintf("to %q at %s", c.algo, c.since))
		}
	}
	if changes == nil {
		return nil
	}
	return sentence("Its algorithm changed from %q %s.", s.reigns[0].algo, list(changes))
}

// passers names what a stream sends by a port, in the singular.
func (s *stream) passers(id topology.PortID) string {
	if slices.Contains(s.back, id) {
		return "ACK"
	}
	return "packet"
}

func (q *inquest) sayAnswers(s *stream, at topology.PortID) string {
	return fmt.Sprintf("The ACKs for %s's packets waited at %s, on their way back.", q.sender(s), q.portName(at))
}

func (q *inquest) sayHeld(s *stream, c charge) string {
	if c.byWindow {
		return fmt.Sprintf("%s's window was full while its %ss waited at %s: a round trip took %s on average, against %s on an empty path.",
			q.sender(s), s.passers(c.port), q.portName(c.port), s.meanRTT(), s.path.BaseRTT)
	}
	then := s.reigns[c.reign]
	return fmt.Sprintf("%s held %s back after %s, with %s.", then.algo, q.sender(s), q.signal(s, then), s.limits(then))
}

func (s *stream) meanRTT() engine.Time { return engine.Time(s.rttSum / float64(max(s.rtts, 1))) }

func (q *inquest) sayDepth(s *stream) []string {
	group := &q.Plan().Groups[q.Plan().Flows[s.Flow].Group]
	return []string{
		fmt.Sprintf("%s may post only %s of %s at a time (the flow's depth), so it waited for ACKs with nothing to send.",
			q.sender(s), setting.Plural(group.Depth, "message"), group.Message),
		fmt.Sprintf("To keep %s busy for a round trip of %s takes %s under way.", s.path.Bottleneck, s.path.BaseRTT, s.path.BDP()),
	}
}

func (q *inquest) sayWindow(s *stream, c *reign) []string {
	size := "of " + c.highestWindow.String()
	if c.lowestWindow < c.highestWindow {
		size = fmt.Sprintf("grew from %s to %s, and", c.lowestWindow, c.highestWindow)
	}
	chain := []string{
		fmt.Sprintf("%s's window %s was often full, so it waited for ACKs.", q.sender(s), size),
		fmt.Sprintf("To keep %s busy for a round trip of %s takes a window of %s.", s.path.Bottleneck, s.path.BaseRTT, s.path.BDP()),
	}
	if s.rtts > 0 && s.packets >= 2*s.rtts {
		chain = append(chain, fmt.Sprintf("It needs more than that, since one ACK came for every %s.", setting.Plural(s.packets/s.rtts, "packet")))
	}
	return chain
}

func (q *inquest) sayPace(s *stream, c *reign) []string {
	switch {
	case c.capped > 0:
		return sentence("The scenario caps %s's flow at %s, on a link of %s.", q.sender(s), c.capped, s.path.LineRate)
	case !c.reacts:
		return sentence("%s was paced at a fixed %s, on a link of %s.", q.sender(s), c.lowestRate, s.path.LineRate)
	}
	return sentence("%s paced %s as low as %s, on a link of %s, without ever cutting its rate.", c.algo, q.sender(s), c.lowestRate, s.path.LineRate)
}

func (q *inquest) sayRecovery(s *stream, c *reign) []string {
	return []string{
		fmt.Sprintf("%s cut %s back %s after %s, last at %s, with %s.", c.algo, q.sender(s), setting.Plural(c.cuts, "time"), q.signal(s, c), c.lastCut, s.limits(c)),
		fmt.Sprintf("It was slow to take up the room that was left: while it held %s back, even the fullest link on the path stood idle %s of the time.",
			q.sender(s), percent(float64(c.spare)/float64(max(c.judged, 1)))),
	}
}

func (q *inquest) sayTimer(s *stream) []string {
	return []string{
		fmt.Sprintf("%s's retransmit timer ran out %s with nothing lost, and it sent %s again.", q.sender(s), setting.Plural(s.timeouts, "time"), setting.Plural(s.resent, "packet")),
		fmt.Sprintf("The timer was %s, and a round trip took %s on average.", cmp.Or(s.timer, s.hold.Timeout), max(s.meanRTT(), s.path.BaseRTT)),
	}
}

func (q *inquest) sayReordering(s *stream) []string {
	return sentence("%s sent %s again though none was lost: packets overtook each other, and the gaps were taken for losses.", q.sender(s), setting.Plural(s.resent, "packet"))
}

func (q *inquest) sayLoss(s *stream, c charge) string {
	lost := s.passers(c.port) + "s"
	if n := s.drops[c.port]; n > 0 {
		lost = setting.Plural(n, s.passers(c.port))
	}
	whose := "this flow"
	if int(s.Flow) >= len(q.Plan().Flows) {
		whose = "its connection to " + q.hostName(s.Dst)
	}
	text := fmt.Sprintf("%s lost %s of %s at %s (%s), and sent %s again", q.sender(s), lost, whose, q.portName(c.port),
		strings.ReplaceAll(c.loss.String(), "_", " "), setting.Plural(s.resent, "packet"))
	if s.timeouts > 0 {
		text += fmt.Sprintf("; its timer of %s ran out %s", s.timer, setting.Plural(s.timeouts, "time"))
	}
	return text + "."
}
