package tui

import (
	"fmt"
	"slices"

	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/panel"
)

// linkView shows the instruments of one link, a page at a time.
type linkView struct {
	session *session
	// first names the first panel of the page on show, and starts that of each page.
	first  string
	starts []string
}

// linkBenches lists the panels that are seen together.
func linkBenches() [][]string {
	return [][]string{
		{"ber", "replays", "credits", "stalls", "rate", "channels"},
		{"eye", "pulse", "bathtub"},
		{"analyser", "frames", "training", "ends"},
		{"bert", "adaptation", "channel"},
	}
}

func (v *linkView) name() string { return "Link" }

func (v *linkView) turn(by int) {
	if n := len(v.starts); n > 0 {
		v.first = v.starts[((max(slices.Index(v.starts, v.first), 0)+by)%n+n)%n]
	}
}

func (v *linkView) actions() []action {
	if len(v.starts) < 2 {
		return nil
	}
	k := &v.session.app.keys
	page := fmt.Sprintf("page %d/%d", slices.Index(v.starts, v.first)+1, len(v.starts))
	return append(k.moves(page, 1, v.turn), do(k.nextPanel, func() { v.turn(1) }).quiet(), do(k.lastPanel, func() { v.turn(-1) }).quiet())
}

// panels returns those of a bench that suit the link.
func (v *linkView) panels(bench []string) (panels []panel.Panel) {
	f := v.session.snap.Frame
	for _, name := range bench {
		p, found := panel.Find(name)
		// These are worth their room even while they have nothing to report.
		quiet := name == "replays" || f.Links[0].Layer != nil && slices.Contains([]string{"stalls", "analyser", "frames", "ends"}, name)
		if found && (quiet || p.Relevant(f)) {
			panels = append(panels, p)
		}
	}
	return panels
}

func (v *linkView) draw(c canvas) {
	s := v.session
	v.starts = v.starts[:0]
	c.onScroll(v.turn)
	var shown []tile
	for i, bench := range linkBenches() {
		for panels := v.panels(bench); len(panels) > 0; {
			needed := 0 // charts can be squeezed, and instruments cannot
			if i == 0 {
				needed = len(panels)
			}
			tiles := arrange(panels, needed, s.snap.Frame, c.W(), c.H())
			if i > 0 && 3*panels[0].Preferred(s.snap.Frame, c.W()).H > 2*c.H() { // a small screen is all needed
				tiles = []tile{{panels[0], 0, 0, c.W(), c.H()}}
			}
			if shown == nil || indexOf(panels[:len(tiles)], v.first) >= 0 {
				shown = tiles
			}
			v.starts, panels = append(v.starts, panels[0].Name), panels[len(tiles):]
		}
	}
	v.first = shown[0].panel.Name
	for _, t := range shown {
		s.drawPanel(c.sub(t.x, t.y, t.w, t.h), t.panel, false)
	}
}

// drawDeadLink says why a link has given up, if the one in focus has, and
// returns the rest of the canvas.
func drawDeadLink(c canvas, f *fabric.Frame) canvas {
	if f == nil || len(f.Links) == 0 || f.Links[0].State != "failed" {
		return c
	}
	l := &f.Links[0]
	return drawBanner(c, "Link "+l.Name+" failed", "it tries again when its settings change", wrap(paint(themes.Text, l.Fault), c.W()-4))
}
