package tui

import (
	"fmt"
	"strconv"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// packetView lists the latest packets of one link, over the headers of the
// selected one. It follows the newest, and holds still while another is selected.
type packetView struct {
	session *session
	port    int
	rare    bool
	// held is the list as it was when the selection left the newest, and back
	// how many of its packets lie below the selection.
	held             []fabric.SniffedPacket
	back, top, lines int
}

// sniffed is empty until the runner has begun on this link.
func (v *packetView) sniffed() *fabric.Sniffed {
	if s := v.session.snap.Frame.Sniffed; s != nil && s.Port == v.port {
		return s
	}
	return new(fabric.Sniffed)
}

func (v *packetView) packets() []fabric.SniffedPacket {
	switch {
	case v.back > 0:
		return v.held
	case v.rare:
		return v.sniffed().Rare
	}
	return v.sniffed().Latest
}

func (v *packetView) move(by int) {
	v.held = v.packets()
	v.back = clamp(v.back-by, len(v.held))
}

func (v *packetView) actions() []action {
	k, does := &v.session.app.keys, "hide data"
	if v.rare {
		does = "show all"
	}
	return append(k.moves("select", v.lines, v.move), do(k.perPacket, func() { v.rare, v.back = !v.rare, 0 }).as(does))
}

func (v *packetView) draw(c canvas) {
	// Seven headers fit, so that only telemetry moves the border.
	const detailHeight, listHeight = 9, 6
	s, packets := v.session, v.packets()
	title := "Packets on " + s.snap.Frame.Network.Ports[v.port].Name
	if v.rare {
		title += ", without data and ACKs"
	}
	if len(packets) == 0 {
		c.box(title, s.focused() == mainPane).Message(v.whyEmpty(), chart.Fg(themes.Dim))
		return
	}
	cursor := len(packets) - 1 - v.back
	details := headerLines(packets[cursor].Decode(), c.W()-4)
	frame, below := c.splitY(c.H() - min(max(detailHeight, len(details)+2, c.H()/3), c.H()-listHeight))
	inside := below.box("Packet "+numeral.Count(packets[cursor].Number), false)
	for y, line := range details {
		inside.ANSI(0, y, line)
	}
	if hidden := len(details) - inside.H(); hidden > 0 {
		below.caption(below.H()-1, fmt.Sprintf("%d more in a taller window", hidden), themes.Dim)
	}

	heading, rows := frame.box(title, s.focused() == mainPane).splitY(1)
	frame.caption(0, numeral.Count(v.sniffed().Count)+" seen", themes.Dim)
	if v.back > 0 {
		frame.caption(frame.H()-1, "held · end follows the run again", themes.Warn)
	}
	frame.onScroll(v.move)
	v.lines = rows.H()
	v.top = follow(v.top, cursor, len(packets), v.lines)
	drawScrollBar(frame, v.top, v.lines, len(packets))
	drawPacketRow(heading, chart.Fg(themes.Dim).Bold(), "Time, µs", "Path", "Bytes", "Packet")
	nodes := s.snap.Frame.Network.Nodes
	shown := packets[v.top:min(v.top+v.lines, len(packets))]
	for y := range shown {
		if v.top+y == cursor {
			rows.row(y).highlight()
		}
		p := shown[y].Decode()
		drawPacketRow(rows.row(y), chart.Fg(packetRole(p)),
			fmt.Sprintf("%.3f", p.At.Micros()), nodes[p.From].Name+"→"+nodes[p.To].Name, strconv.Itoa(p.Length), p.Summary)
	}
	rows.sub(0, 0, rows.W(), len(shown)).onClick(func(_, y int) tea.Cmd {
		s.focusOn(mainPane)
		v.held, v.back = packets, len(packets)-1-v.top-y
		return nil
	})
}

func (v *packetView) whyEmpty() string {
	if v.sniffed().Count > 0 {
		return "Only data and ACKs have crossed this link."
	}
	return v.session.keptFromNow("Packets", "No packet has crossed this link since this view was opened.")
}

// keptFromNow says how to fill a view that collects things only once it is open.
func (s *session) keptFromNow(things, running string) string {
	switch {
	case s.ended():
		return things + " are kept only once this view is open. Press r to run again."
	case s.snap.Paused && !s.predicting():
		return things + " are kept from now on. Press . to step, or space to resume."
	}
	return running
}

func drawPacketRow(c canvas, style chart.Style, at, path, length, summary string) {
	c.Right(11, 0, at, style)
	c.Text(13, 0, chart.Truncate(path, 11), style)
	c.Right(29, 0, length, style)
	c.Text(31, 0, chart.Truncate(summary, c.W()-31), style)
}

func packetRole(p fabric.DecodedPacket) themes.Role {
	switch {
	case p.Trimmed, p.Kind == fabric.PacketNAK:
		return themes.Bad
	case p.Marked, p.Kind == fabric.PacketCNP:
		return themes.Warn
	case p.Kind == fabric.PacketPause:
		return themes.Pause
	case p.Kind == fabric.PacketProbe:
		return themes.Accent
	case p.Kind == fabric.PacketAck:
		return themes.Dim
	}
	return themes.Text
}

// headerLines gives each header a line, and more where its fields do not fit.
func headerLines(p fabric.DecodedPacket, width int) (lines []string) {
	const indent = 9
	for _, h := range p.Headers {
		line, used := strong(themes.Accent, fmt.Sprintf("%-*s", indent, h.Name)), indent
		for i, field := range h.Fields {
			switch {
			case i == 0:
			case used+2+chart.Width(field) > width:
				lines, line, used = append(lines, line), fmt.Sprintf("%*s", indent, ""), indent
			default:
				line, used = line+paint(themes.Dim, ", "), used+2
			}
			line, used = line+paint(themes.Text, field), used+chart.Width(field)
		}
		lines = append(lines, line)
	}
	return lines
}
