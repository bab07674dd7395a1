package tui

import (
	"fmt"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fabriclab/fabriclab/themes"
)

// sight is a part of the live view that the tour stops at.
type sight uint8

const (
	atText sight = iota
	atPanels
	atGoals
	atKnobs
	atHeader
	atFooter
	sights
)

// mark notes that a sight is drawn on the canvas.
func (c canvas) mark(l sight) { c.app.sights[l] = c.Area }

func (l sight) describe() (title, text string) {
	switch l {
	case atText:
		return "The step", "Read here, and answer here. You **predict** what the network will do, **watch** it, **change** something, and then say why that worked. `Enter` always does the next thing."
	case atPanels:
		return "The network, live", "Every packet is simulated, in slow motion. Hosts are `h0`, `h1`…, and switches `s0`, `s1`…. Charts appear as it runs: `[` and `]` turn their pages, and `z` zooms one."
	case atGoals:
		return "The goals", "Meet them all to pass. Each time you save, your file is run again from time zero, and that run sets ✓ or ✗. `h` gives a hint, at no cost."
	case atKnobs:
		return "The knobs", "Settings to change. `Tab` comes here, and `←` `→` turn one. Or press `e`, or use any editor: save the file, and the running network follows."
	case atHeader:
		return "Time and tabs", "The clock is simulated time. `space` pauses it, and `+` `-` change the speed. The digits open closer views: inside a switch, each flow, each port."
	default:
		return "What to do next", "The upper line says what to do next, and the lower which keys work now. `/` looks up a word, and `?` lists every key. In a lab, `X` opens a sandbox where you may change anything."
	}
}

// tour points out the parts of the live view, one at a time, over the real thing.
type tour struct {
	app      *app
	markdown markdown
	at       int
}

// startTour first opens a step, if the course map is showing.
func (a *app) startTour() (cmd tea.Cmd) {
	if a.session == nil {
		cmd = a.course.begin(a.course.cursor)
	}
	a.session.goTo(0)
	a.dialog, a.help, a.overlay = nil, nil, &tour{app: a, markdown: newMarkdown()}
	return cmd
}

// stops lists the sights of the screen as last drawn.
func (t *tour) stops() []sight {
	var stops []sight
	for l, area := range t.app.sights {
		if area.W() > 0 && area.H() > 0 {
			stops = append(stops, sight(l))
		}
	}
	return stops
}

func (t *tour) move(by int) {
	if t.at = max(t.at+by, 0); t.at >= len(t.stops()) {
		t.app.overlay = nil
	}
}

func (t *tour) actions() []action {
	k := &t.app.keys
	next, leave := func() { t.move(1) }, func() { t.app.overlay = nil }
	return []action{
		do(k.enter, next).as("next"), do(k.more, next).quiet(), do(k.pause, next).quiet(),
		do(k.less, func() { t.move(-1) }).shownAs("←", "back"),
		do(k.back, leave).as("end the tour"), do(k.tour, leave).quiet(),
	}
}

func (t *tour) draw(c canvas) {
	stops := t.stops()
	if len(stops) == 0 {
		return
	}
	t.at = clamp(t.at, len(stops))
	part := t.app.sights[stops[t.at]]
	left, top := part.Origin()
	c.sub(0, 0, c.W(), top).fade()
	c.sub(0, top+part.H(), c.W(), c.H()).fade()
	c.sub(0, top, left, part.H()).fade()
	c.sub(left+part.W(), top, c.W(), part.H()).fade()

	// The note goes beside the part if there is room, and else above or below it.
	const widest, narrowest = 52, 32
	room := []int{left, c.W() - left - part.W()}
	width := widest
	if slices.Max(room) >= narrowest {
		width = min(slices.Max(room)-2, widest)
	}
	title, text := stops[t.at].describe()
	lines := t.markdown.render(text, width-4)
	height := len(lines) + 2
	x, y := left+(part.W()-width)/2, top+(part.H()-height)/2
	switch {
	case room[1] >= narrowest && room[1] >= room[0]:
		x = left + part.W() + 1
	case room[0] >= narrowest:
		x = left - width - 1
	case top > c.H()/2:
		y = top - height
	default:
		y = top + part.H()
	}
	x, y = clamp(x, c.W()-width+1), clamp(y, c.H()-height+1)
	c.Sub(x-1, y, width+2, height).Clear()
	frame := c.sub(x, y, width, height)
	inside := frame.box(title, true)
	for i, line := range lines {
		inside.ANSI(0, i, line)
	}
	frame.caption(height-1, fmt.Sprintf("%d of %d · enter", t.at+1, len(stops)), themes.Accent)
	c.onPress(func() { t.move(1) })
}
