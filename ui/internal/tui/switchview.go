package tui

import (
	"slices"

	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/ui/internal/panel"
)

// switchView shows the inside of one switch, with charts of its busiest port
// in whatever room is left.
type switchView struct{ session *session }

func (v *switchView) name() string { return "Switch" }

func (v *switchView) switches() []string {
	var names []string
	if f := v.session.snap.Frame; f != nil && f.Inside != nil {
		for _, node := range f.Network.Nodes {
			if !node.Host {
				names = append(names, node.Name)
			}
		}
	}
	return names
}

func (v *switchView) move(by int) {
	if names := v.switches(); len(names) > 0 {
		at := slices.Index(names, v.session.snap.Frame.Inside.Name)
		v.session.runner.PickSwitch(names[clamp(at+by, len(names))])
	}
}

func (v *switchView) actions() []action {
	if len(v.switches()) < 2 {
		return nil
	}
	return v.session.app.keys.moves("switch", 10, v.move)
}

func (v *switchView) draw(c canvas) {
	s := v.session
	c.onScroll(v.move)
	inside, _ := panel.Find("switch")
	if spare := c.H() - inside.Preferred(s.snap.Frame, c.W()).H; spare >= tightHeight {
		var below canvas
		c, below = c.splitY(c.H() - min(spare, c.H()/2))
		s.drawCharts(below, s.snap.Frame, "queue", "pauses", "marks", "drops")
	}
	s.drawPanel(c, inside, s.focused() == mainPane)
}

// drawCharts draws, in one row or two, as many of the named panels as fit and
// have something to show, and always the first.
func (s *session) drawCharts(c canvas, f *fabric.Frame, names ...string) {
	const narrowest, lowest = 38, 12
	columns, rows := max(c.W()/narrowest, 1), min(max(c.H()/lowest, 1), 2)
	var panels []panel.Panel
	for i, name := range names {
		if p, ok := panel.Find(name); ok && (i == 0 || p.Relevant(f) && len(panels) < columns*rows) {
			panels = append(panels, p)
		}
	}
	rows = (len(panels) + columns - 1) / columns
	for y := range rows {
		row, top, bottom := panels[y*len(panels)/rows:(y+1)*len(panels)/rows], y*c.H()/rows, (y+1)*c.H()/rows
		for x, p := range row {
			left, right := x*c.W()/len(row), (x+1)*c.W()/len(row)
			p.Draw(c.Sub(left, top, right-left, bottom-top), f, s.panelOptions(false))
		}
	}
}
