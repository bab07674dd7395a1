package fabric

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/datalink"
	"github.com/fabriclab/fabriclab/fabric/internal/observe"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

const (
	maxFrameLinks = 4
	// holdOff is how many of the camera's periods an analyser's capture stands.
	holdOff = 6
)

// usableLinks returns the plan's links, with those that have failed to train marked down.
func (f *Fabric) usableLinks() []plan.Link {
	if f.wires.Layers == nil {
		return f.plan.Links
	}
	links := slices.Clone(f.plan.Links)
	for i := range links {
		links[i].Down = links[i].Down || f.wires.Layers.Failed(i)
	}
	return links
}

// onLinkFailure makes the routes follow a link that has given up, or tries again.
func (f *Fabric) onLinkFailure() {
	if at := f.Now() + f.plan.RerouteAfter; at > f.reroutesAt {
		f.reroutesAt = at
		f.clock.At(at, f.reroute, 0)
	}
}

func (f *Fabric) linkReports() (reports []LinkReport) {
	layers := f.wires.Layers
	for i := range f.plan.Links {
		port := topology.PortID(2 * i)
		if !layers.Has(port) {
			continue
		}
		s, a, b := layers.Status(port), layers.Counts(port), layers.Counts(port.Peer())
		r := LinkReport{
			Name: f.plan.Graph.Ports[port].Name, Profile: s.Profile.String(), State: s.State.String(), Fault: layers.Fault(port),
			BER: s.MeanBER, MaxBER: s.WorstBER, PowerW: s.MeanWatts,
			Frames: a.Frames + b.Frames, CRCErrors: a.CRCErrors + b.CRCErrors, Undetected: a.Undetected + b.Undetected,
			Replays: a.Replays + b.Replays, FalseRetries: a.FalseRetries + b.FalseRetries,
			Overflows: a.Overflows + b.Overflows, Retrains: a.Retrains + b.Retrains,
			CreditStallUS: (a.StalledFor + b.StalledFor).Micros(),
		}
		if s.WasUp || !s.Credited() {
			r.UpUS = new(s.FirstUp.Micros())
		}
		reports = append(reports, r)
	}
	return reports
}

// linkPorts returns the ports with errors or a link layer that are most worth
// a look: those asked for, then those that carry flows, and among them those
// that are not up, that have been noisiest, and that have stalled longest.
func (f *Fabric) linkPorts(asked []int, most int) []int {
	layers := f.wires.Layers
	if layers == nil {
		return nil
	}
	type candidate struct {
		port, rank int
		trouble    [5]float64
	}
	var all []candidate
	for i, rank := range f.camera.likely {
		port := topology.PortID(i)
		if !layers.Has(port) {
			continue
		}
		s, place := layers.Status(port), slices.Index(asked, i)
		// Stall time counts by its order of magnitude, so that the order is steady.
		stalled := bits.Len64(uint64(layers.Counts(port).StalledFor)) / 3
		if place < 0 {
			place = len(asked)
		}
		all = append(all, candidate{i, rank, [...]float64{
			-float64(place), trace.Truth(s.Failures > 0 && s.State != datalink.Up || s.Stuck), s.WorstBER, trace.Truth(f.camera.carries[i]), float64(stalled),
		}})
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Or(slices.Compare(b.trouble[:], a.trouble[:]), a.rank-b.rank) })
	var ports []int
	for _, c := range all[:min(len(all), most)] {
		ports = append(ports, c.port)
	}
	return ports
}

// watchLinks keeps the histories of some ports, and puts analysers on them.
func (f *Fabric) watchLinks(ports []int) {
	for _, i := range ports {
		f.observer.KeepPort(i)
		f.wires.Layers.Watch(topology.PortID(i), holdOff*f.camera.period)
	}
}

// addLinks fills in a frame's links, and names the series that go with them.
func (f *Fabric) addLinks(fr *Frame, asked []int) (refs []Ref) {
	ports := f.linkPorts(asked, maxFrameLinks)
	f.watchLinks(ports)
	for n, i := range ports {
		fr.Links = append(fr.Links, f.linkState(topology.PortID(i), n == 0))
		for _, s := range f.camera.signals {
			if s.Scope == ScopePort && s.ofLink() {
				refs = append(refs, Ref{ScopePort, i, s.Name})
			}
		}
	}
	return refs
}

func (s Signal) ofLink() bool { return s.id >= trace.BER && s.id <= trace.Retrains }

// hasSignal reports whether a signal is worth a series: those of links are not
// on a plain wire, nor those of a link layer on Ethernet.
func (f *Fabric) hasSignal(s Signal, index int) bool {
	switch layers := f.wires.Layers; {
	case !s.ofLink():
		return true
	case s.Scope == ScopeFabric:
		return layers != nil
	case s.id >= trace.Credits:
		return f.plan.Links[topology.PortID(index).Link()].Layer.Credited()
	default:
		return layers.Has(topology.PortID(index))
	}
}

// bringUp returns how long after the first flow starts the links will have
// trained, if all goes well.
func (f *Fabric) bringUp() engine.Time {
	i := slices.IndexFunc(f.plan.Links, func(l plan.Link) bool { return l.Layer.Credited() && !l.Layer.Pretrained })
	if i < 0 {
		return 0
	}
	var total engine.Time
	for _, step := range f.wires.Layers.Steps(topology.PortID(2 * i)) {
		total += step.Length
	}
	return max(total-f.firstStart, 0)
}

func (f *Fabric) linkState(port topology.PortID, whole bool) LinkState {
	layers := f.wires.Layers
	s, c := layers.Status(port), layers.Counts(port)
	state := LinkState{
		Port: int(port), Name: f.plan.Graph.Ports[port].Name, Profile: s.Profile.String(),
		Phy: s.Lane, BER: s.BER, InjectedBER: s.InjectedBER, Inverted: s.Inverted, FEC: s.FEC,
		State: s.State.String(), Fault: layers.Fault(port),
		Frames: c.Frames, CRCErrors: c.CRCErrors,
		Replays: c.Replays, FalseRetries: c.FalseRetries, Overflows: c.Overflows, Retrains: c.Retrains, StalledFor: c.StalledFor,
	}
	if !s.Credited() {
		return state
	}
	if s.State == datalink.Adapt {
		state.Adapting = max(f.Now()-s.Since, 1)
	}
	loop := layers.Loop(port)
	y := &LayerState{
		Since: s.Since, Stuck: s.Stuck, Failures: s.Failures, MaxAttempts: datalink.MaxAttempts,
		Replay: s.Replay.String(), Ends: [2]LinkEnd{f.linkEnd(s.Layer, port), f.linkEnd(s.Layer, port.Peer())},
		RoundTrip: 2 * f.wires.Delay(port), CreditUnit: "frames",
		Granted: loop.Granted, Needed: loop.Needed,
		Power: s.Power.String(), Watts: s.Watts,
	}
	if s.Profile == plan.InfiniBand {
		y.CreditUnit = "blocks"
	}
	for _, a := range layers.Accounts(port) {
		y.Channels = append(y.Channels, channelState(a, s.Profile == plan.InfiniBand || loop.Granted < y.Ends[1].FrameCredits))
	}
	if state.Layer = y; !whole {
		return state
	}
	for _, step := range layers.Steps(port) {
		y.Training = append(y.Training, TrainingStep{step.State.String(), step.Length, step.Timeout, step.Reached, step.Passes, step.Reading})
	}
	latest, capture := layers.Trace(port)
	y.Latest, y.Capture = linkEvents(latest), linkEvents(capture)
	return state
}

func (f *Fabric) linkEnd(y *plan.Layer, port topology.PortID) LinkEnd {
	e := &y.Ends[port&1]
	end := LinkEnd{
		Name: f.nodeName(f.plan.Graph.Ports[port].Node), Inverted: e.Inverted, AutoFlip: e.AutoFlip,
		Lanes: datalink.LaneName(e.Lanes), LaneMap: datalink.LaneMap(e), ByteCredits: e.ByteCredits, Buffer: e.Buffer,
	}
	if y.Profile != plan.InfiniBand {
		end.FrameCredits, end.RetryTimer = e.FrameCredits, e.RetryTimer
	}
	return end
}

func channelState(a datalink.Account, bytes bool) ChannelState {
	count := func(c datalink.Credits) int64 {
		if bytes {
			return int64(c.Bytes)
		}
		return c.Frames
	}
	return ChannelState{count(a.Held), count(a.InFlight), count(a.Buffered), count(a.Returning), bytes, a.Used, a.Starved}
}

func linkEvents(rows []datalink.Row) []LinkEvent {
	kinds := [...]LinkEventKind{
		datalink.Sent: LinkSent, datalink.Acked: LinkAck, datalink.Credited: LinkCredit, datalink.Refused: LinkNAK,
		datalink.Stalled: LinkStall, datalink.Woken: LinkWake, datalink.Entered: LinkEntered, datalink.Stuck: LinkStuck,
		datalink.Damaged: LinkDamaged, datalink.Lost: LinkLost, datalink.Overflowed: LinkOverflow,
		datalink.Duplicate: LinkDuplicate, datalink.GaveUp: LinkRetryLimit,
	}
	causes := [...]string{datalink.AfterNAK: "nak", datalink.AfterTimer: "timer", datalink.AfterRetrain: "retrain"}
	events := make([]LinkEvent, len(rows))
	for i, r := range rows {
		e := LinkEvent{At: r.At, Kind: kinds[r.Kind], First: r.First, Last: r.Last, Count: r.Count, Channel: int(r.Channel), Cause: causes[r.Cause]}
		if r.Channel == packet.Control {
			e.Channel = -1
		}
		switch r.Kind {
		case datalink.Entered, datalink.Stuck:
			e.State = r.State.String()
		case datalink.Woken:
			e.State = r.Power.String()
		}
		events[i] = e
	}
	return events
}

// describeLink puts a log entry about a link into words, if it is one.
func (f *Fabric) describeLink(t observe.Topic) (LogKind, string, bool) {
	name := f.plan.Graph.Ports[t.Port].Name
	switch t.Signal {
	case trace.CRCErrors:
		return LogRetry, "bad CRC on a frame from " + name, true
	case trace.FalseRetries:
		return LogRetry, "false retry: " + name + " timed out on a frame that had arrived", true
	case trace.Overflows:
		return LogDrop, "overflow: a frame from " + name + " found the buffer full", true
	case trace.Retrains:
		return LogDrop, "retraining link " + name, true
	case trace.Trained:
		return LogEdit, "link " + name + " came up", true
	case trace.LinkFailed:
		return LogDrop, fmt.Sprintf("link %s gave up after %d attempts", name, datalink.MaxAttempts), true
	}
	return "", "", false
}

// deadLink says why the first link that has failed did so, or is empty.
func (f *Fabric) deadLink() string {
	for i := range f.plan.Links {
		if port := topology.PortID(2 * i); f.wires.Layers.Failed(i) {
			return fmt.Sprintf("; link %s failed: %s", f.plan.Graph.Ports[port].Name, cmp.Or(f.wires.Layers.Fault(port), "it would not train"))
		}
	}
	return ""
}
