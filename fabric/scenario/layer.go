package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

const (
	// What the two ends add to a frame's trip: 40 ns in the PHYs and 20 in the
	// link layers, and 20 more for FEC.
	pipeline, fecDelay = 60 * engine.Nanosecond, 20 * engine.Nanosecond
	// The default buffers, credits and window suit this much in flight: 200 ns
	// at 200G. A link's length is how many times more it holds.
	usualInFlight engine.Bytes = 5000
)

// cableViews holds the settings of one link and of its two ends, with the
// overrides merged in.
type cableViews struct {
	link view
	ends [2]view
}

// cableViews returns the settings that links share, and those of the links that have their own.
func (s *Scenario) cableViews() (general cableViews, own map[int]cableViews, err error) {
	ends := s.doc.table(portTable)
	general, own = cableViews{s.doc.table(linkTable), [2]view{ends, ends}}, map[int]cableViews{}
	for _, in := range slices.Concat(s.doc.overrides(linkTable), s.doc.overrides(portTable)) {
		i, err := s.net.link(in.target, s.doc.view(in).at(""))
		if err != nil {
			return general, nil, err
		}
		c, found := own[i]
		if !found {
			c = general
		}
		if end := s.net.port(in.target) & 1; in.table == portTable {
			c.ends[end] = c.ends[end].with(s.doc.section(in))
		} else {
			c.link = c.link.with(s.doc.section(in))
		}
		own[i] = c
	}
	return general, own, nil
}

// port returns the port of a name that link has accepted.
func (n *network) port(name string) topology.PortID {
	port, _ := n.findPort(strings.TrimSuffix(name, "#1"))
	return port
}

// addLayers gives links their errors and link layers, and takes what those cost
// off their rates and onto their delays.
func (s *Scenario) addLayers(links []plan.Link) error {
	general, own, err := s.cableViews()
	if err != nil {
		return err
	}
	s.notes.useLinks(general, own, len(links))
	type kind struct {
		link plan.Link
		own  int
		fault
	}
	made := map[kind]plan.Link{}
	for i := range links {
		c, k := general, kind{link: links[i], own: -1}
		if special, found := own[i]; found {
			c, k.own = special, i
		} else if len(general.link.section)+len(general.ends[0].section) == 0 {
			continue
		}
		k.fault = s.faultOf(c.link, i)
		l, done := made[k]
		if !done {
			if l, err = s.layered(links[i], c, k.fault); err != nil {
				return err
			}
			made[k] = l
		}
		links[i] = l
	}
	return nil
}

func (s *Scenario) layered(l plan.Link, c cableViews, f fault) (plan.Link, error) {
	v := c.link
	y := &plan.Layer{
		Profile: plan.Profile(v.choice("profile")), Rate: l.Rate, FrameRate: l.Rate, Delay: l.Delay,
		InjectedBER: v.get("inject_ber").Number(),
	}
	s.notes.useLayer(c, y.Profile, f)
	if y.Profile != plan.Ethernet {
		l.Rate, l.Delay = frame(y, v)
		y.Pretrained = v.get("pretrained").Or(setting.Bool(s.doc.jobCount() > 0)).Bool()
		if err := mapChannels(y, v); err != nil {
			return l, err
		}
		for i, end := range c.ends {
			var err error
			if y.Ends[i], err = resolveEnd(end, y, 2*l.Delay); err != nil {
				return l, err
			}
			s.notes.checkGrant(end, &y.Ends[i], y)
		}
	}
	if err := s.addEye(y, c, f); err != nil {
		return l, err
	}
	s.notes.useEnds(c, y, f)
	if y.Profile == plan.Frame || y.Profile == plan.Flit {
		s.notes.use(v.section["fec"], false, "link.profile is "+y.Profile.String())
	} else {
		s.notes.use(v.section["fec"], y.Eye != nil || y.InjectedBER > 0, "the link has no bit errors")
	}
	if y.Credited() || y.Eye != nil || y.InjectedBER > 0 {
		l.Layer = y
	}
	return l, nil
}

// frame fills in how a link layer frames its data, and returns the rate and
// the delay that packets then get.
func frame(y *plan.Layer, v view) (engine.Rate, engine.Time) {
	y.Channels, y.Sleep = 4, plan.Power(v.choice("sleep"))
	y.LateAcks, y.AckDelay = v.get("late_acks").Number(), v.get("ack_delay").Time()
	delay := y.Delay + pipeline
	switch y.Profile {
	case plan.Frame: // header 8, CRC 4 and trailer 2; idle and control frames take 5%
		y.Payload, y.Overhead, y.FrameRate = v.get("payload").Size(), 14, y.Rate/20*19
	case plan.Flit:
		y.Payload, y.Overhead, y.Replay = 628, 12, plan.ReplayGoBackN
		delay += fecDelay
	default:
		y.Channels, y.Replay, y.CutThrough = plan.Priorities, plan.ReplayNone, v.get("cut_through").Bool()
	}
	y.Channels = int(v.get("channels").Or(setting.Count(int64(y.Channels))).Count())
	if y.Profile == plan.InfiniBand {
		return y.Rate, delay
	}
	if v.has("replay") {
		y.Replay = plan.Replay(v.choice("replay"))
	}
	return y.FrameRate * engine.Rate(y.Payload) / engine.Rate(y.Payload+y.Overhead), delay
}

// mapChannels gives each priority its virtual channel.
func mapChannels(y *plan.Layer, v view) error {
	words := strings.Split(v.get("channel_map").Text(), ",")
	for priority := range y.ChannelOf {
		channel, err := priority%y.Channels, error(nil)
		if len(words) == plan.Priorities {
			channel, err = strconv.Atoi(strings.TrimSpace(words[priority]))
		}
		if v.has("channel_map") && (len(words) != plan.Priorities || err != nil || channel < 0 || channel >= y.Channels) {
			return latest(v.at("channel_map"), v.at("channels")).fault(
				fmt.Sprintf("channel_map = %s is not %d numbers from 0 to %d", setting.Quote(v.get("channel_map").Text()), plan.Priorities, y.Channels-1),
				`give each priority its channel, as in channel_map = "0,0,0,0,1,1,1,1", or raise link.channels`)
		}
		y.ChannelOf[priority] = uint8(channel)
	}
	return nil
}

func resolveEnd(v view, y *plan.Layer, roundTrip engine.Time) (plan.End, error) {
	length := int64((y.Rate.BytesIn(roundTrip) + usualInFlight - 1) / usualInFlight)
	e := plan.End{
		FrameCredits: v.get("frame_credits").Or(setting.Count(64 * length)).Count(),
		Buffer:       v.get("buffer").Or(setting.Size(16 << 10 * engine.Bytes(length))).Size(),
		Drain:        v.get("drain").Rate(),
		Window:       int(v.get("replay_window").Or(setting.Count(min(255*length, maxCredits))).Count()),
		RetryTimer:   v.get("retry_timer").Or(setting.Time(max(engine.Microsecond, roundTrip+800*engine.Nanosecond))).Time(),
		RetryLimit:   int(v.get("retry_limit").Count()),

		Inverted: v.get("polarity").Text() == "inverted", AutoFlip: v.get("auto_flip").Bool(),
		Lanes: 1 << v.choice("lanes"), LaneMap: [4]uint8{0, 1, 2, 3},
		NoClock: !v.get("clock").Bool(), ClockPPM: v.get("clock_ppm").Number(),
		LinkFirst: v.get("reset_order").Text() == "link-first", AdaptTimeout: v.get("adapt_timeout").Time(),
	}
	grant := e.Buffer * 4 / 5
	if y.Profile == plan.InfiniBand { // which counts only blocks
		e.Buffer = v.get("buffer").Or(setting.Size(4 * e.Buffer)).Size()
		e.FrameCredits, grant = maxCredits, e.Buffer
	}
	e.ByteCredits = v.get("byte_credits").Or(setting.Size(grant)).Size()
	if !v.has("lane_map") {
		return e, nil
	}
	numbers, seen := strings.Split(v.get("lane_map").Text(), ","), 0
	for i, word := range numbers {
		if n, err := strconv.Atoi(word); err == nil && n >= 0 && n < e.Lanes && i < e.Lanes {
			e.LaneMap[i], seen = uint8(n), seen|1<<n
		}
	}
	if len(numbers) != e.Lanes || seen != 1<<e.Lanes-1 {
		return e, latest(v.at("lane_map"), v.at("lanes")).fault(
			fmt.Sprintf("lane_map = %s does not fit lanes = %q", setting.Quote(v.get("lane_map").Text()), v.get("lanes")),
			`name each lane once, as in lanes = "4x50" with lane_map = "3,1,2,0"`)
	}
	return e, nil
}

// checkGrant warns of an end whose credits let in more than its buffer holds.
func (n *notes) checkGrant(v view, e *plan.End, y *plan.Layer) {
	grant := e.ByteCredits
	if y.Profile != plan.InfiniBand {
		grant = min(grant, engine.Bytes(e.FrameCredits)*y.Payload)
	}
	if grant > e.Buffer {
		n.warn(latest(v.at("byte_credits"), v.at("buffer")).warning(fmt.Sprintf(
			"the credits grant %s and the buffer holds %s, so it overflows if it drains slowly; lower byte_credits or raise buffer",
			setting.Size(grant), setting.Size(e.Buffer))))
	}
}

// useLayer records which settings have an effect on a link with some profile.
func (n *notes) useLayer(c cableViews, p plan.Profile, f fault) {
	credits, replays := p != plan.Ethernet, p == plan.Frame || p == plan.Flit
	because := "link.profile is " + p.String()
	for field, used := range map[string]bool{
		"payload": p == plan.Frame, "cut_through": p == plan.InfiniBand,
		"replay": replays, "late_acks": replays, "ack_delay": replays, "channels": credits, "channel_map": credits, "pretrained": credits, "sleep": credits,
	} {
		n.use(c.link.section[field], used, because)
	}
	n.use(c.link.section["repair"], f != noFault, "link.fault is none")
	for _, end := range c.ends {
		for field, g := range end.section {
			forReplay := field == "frame_credits" || field == "replay_window" || strings.HasPrefix(field, "retry_")
			n.use(g, replays || credits && !forReplay, because)
		}
	}
}

// layerInForce returns the value of a key of a link layer or of one of its
// ends, for the link named or else the first that it applies to.
func (s *Scenario) layerInForce(a address) (setting.Value, bool) {
	port := topology.PortID(2 * max(0, slices.IndexFunc(s.plan.Links, func(l plan.Link) bool { return l.Layer != nil })))
	general, own, _ := s.cableViews() // the scenario is valid
	c := general
	if a.target != "" {
		if _, err := s.net.link(a.target, s.doc.whole()); err != nil {
			return setting.Value{}, false
		}
		port = s.net.port(a.target)
		if special, found := own[port.Link()]; found {
			c = special
		}
	}
	v, y := c.link, s.plan.Links[port.Link()].Layer
	if a.table == portTable {
		v = c.ends[port&1]
	}
	if name, isPHY := strings.CutPrefix(a.field, phyPrefix); isPHY && !v.has(a.field) && y != nil {
		return eyeConfig(c.link, y).Value(name), true
	}
	if !y.Credited() {
		return v.get(a.field), true
	}
	e := &y.Ends[port&1]
	return v.get(a.field).Or(map[string]setting.Value{
		"replay": setting.Choice(y.Replay.String()), "channels": setting.Count(int64(y.Channels)), "fec": setting.Bool(y.FEC),
		"pretrained": setting.Bool(y.Pretrained),
		"buffer":     setting.Size(e.Buffer), "frame_credits": setting.Count(e.FrameCredits), "byte_credits": setting.Size(e.ByteCredits),
		"replay_window": setting.Count(int64(e.Window)), "retry_timer": setting.Time(e.RetryTimer), "adapt_timeout": setting.Time(e.AdaptTimeout),
	}[a.field]), true
}

// layerKnobs lists the main live settings of the first link with a layer that
// the scenario singles out, or else of them all.
func (s *Scenario) layerKnobs() (knobs []address) {
	i := slices.IndexFunc(s.plan.Links, func(l plan.Link) bool { return l.Layer != nil })
	if i < 0 {
		return nil
	}
	y, link, ends := s.plan.Links[i].Layer, scope{table: linkTable}, scope{table: portTable}
	for _, in := range slices.Backward(s.doc.overrides(linkTable)) {
		if own := s.plan.Links[s.net.port(in.target).Link()].Layer; own != nil {
			y, link = own, in
		}
	}
	if y.Eye != nil {
		knobs = append(knobs, address{link, phyPrefix + "temperature"}, address{link, phyPrefix + "dfe"})
		if !y.Eye.Measured {
			knobs = append(knobs, address{link, phyPrefix + "loss"})
		}
	}
	knobs = append(knobs, address{link, "inject_ber"})
	switch y.Profile {
	case plan.Frame, plan.Flit:
		knobs = append(knobs, address{ends, "frame_credits"}, address{ends, "retry_timer"})
	case plan.InfiniBand:
		knobs = append(knobs, address{ends, "buffer"}, address{link, "cut_through"})
	}
	return knobs
}

// cutThrough marks the ports of a switch whose packets it forwards early.
func cutThrough(p *plan.Plan, node topology.Node) {
	var fastest engine.Rate
	for _, id := range node.Ports {
		fastest = max(fastest, p.Links[id.Link()].Rate)
	}
	for _, id := range node.Ports {
		if y := p.Links[id.Link()].Layer; y != nil && y.CutThrough {
			p.Ports[id].CutThrough = fastest
		}
	}
}
