package tui

import (
	tea "github.com/charmbracelet/bubbletea"

	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
)

// dialog is a box over the screen that asks for one of a few choices.
type dialog struct {
	app         *app
	title, text string
	choices     []choice
	cursor, top int
}

type choice struct {
	label, detail string
	// shortcut is a key that picks it, if not empty.
	shortcut string
	// pick is nil for a choice that only closes the dialog.
	pick func() tea.Cmd
}

func (d *dialog) move(by int) { d.cursor = clamp(d.cursor+by, len(d.choices)) }

func (d *dialog) pick(i int) tea.Cmd {
	d.app.dialog = nil
	if d.choices[i].pick == nil {
		return nil
	}
	return d.choices[i].pick()
}

func (d *dialog) actions() []action {
	k := &d.app.keys
	actions := append(k.moves("choose", len(d.choices), d.move),
		on(k.enter, func() tea.Cmd { return d.pick(d.cursor) }).as("confirm"),
		do(k.back, func() { d.app.dialog = nil }).as("cancel"))
	for i, c := range d.choices {
		if c.shortcut != "" {
			actions = append(actions, on(twin(c.shortcut), func() tea.Cmd { return d.pick(i) }).quiet())
		}
	}
	return actions
}

func (d *dialog) draw(c canvas) {
	c.onPress(func() { d.app.dialog = nil })
	c.fade()
	width, shortcuts, labels := 56, 0, 0
	for _, choice := range d.choices {
		if labels = max(labels, chart.Width(choice.label)); choice.shortcut != "" {
			shortcuts = 2
		}
	}
	labels += shortcuts
	for _, choice := range d.choices {
		width = min(max(width, labels+chart.Width(choice.detail)+8), c.W())
	}
	var text []string
	if d.text != "" {
		text = append(wrap(paint(themes.Text, d.text), width-4), "")
	}
	const footHeight = 3
	height := len(text) + len(d.choices) + 2
	cut := width == c.W() // some details are cut short, so the chosen one is given whole below
	if cut {
		height += footHeight
	}
	height = min(height, c.H()-2)
	frame := c.sub((c.W()-width)/2, (c.H()-height)/2, width, height)
	c.Sub((c.W()-width)/2-1, (c.H()-height)/2, width+2, height).Clear()
	frame.onPress(func() {})
	frame.onScroll(d.move)
	head, list := frame.box(d.title, true).splitY(len(text))
	for y, line := range text {
		head.ANSI(0, y, line)
	}
	if cut {
		var foot canvas
		list, foot = list.splitY(list.H() - footHeight)
		foot.row(0).Fill('─', chart.Fg(themes.Faint))
		for y, line := range wrap(paint(themes.Text, d.choices[d.cursor].detail), foot.W()) {
			foot.ANSI(0, y+1, line)
		}
	}
	d.top = follow(d.top, d.cursor, len(d.choices), list.H())
	drawScrollBar(frame, d.top, list.H(), len(d.choices))
	for i := d.top; i < min(len(d.choices), d.top+list.H()); i++ {
		row := list.row(i - d.top)
		if i == d.cursor {
			row.highlight()
			row.Set(0, 0, '▸', chart.Fg(themes.Accent))
		}
		row.Text(2, 0, d.choices[i].shortcut, chart.Fg(themes.Accent).Bold())
		row.Text(2+shortcuts, 0, d.choices[i].label, chart.Style{}.Bold())
		row.Text(labels+4, 0, chart.Truncate(d.choices[i].detail, row.W()-labels-4), chart.Fg(themes.Dim))
		row.onClick(func(_, _ int) tea.Cmd { return d.pick(i) })
	}
}
