package tui

import (
	"cmp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/labs"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/live"
)

// knobs is the list of settings that can be turned on screen.
type knobs struct {
	session     *session
	list        []knob
	cursor, top int
	// browsed is true once the cursor has been moved.
	browsed bool
	// typing is the field in which a value is typed, while it is the session's.
	typing *field
	// inForce is the running scenario that the values were read from, and port
	// the one whose defaults they are.
	inForce *scenario.Scenario
	port    string
}

type knob struct {
	labs.Knob
	decl    setting.Decl
	value   setting.Value
	unsaved bool
}

// refresh reads the knobs from the source, and keeps the cursor on its knob.
func (k *knobs) refresh() {
	source := k.session.files.source
	var offered []labs.Knob
	if l := k.session.lesson; l != nil {
		offered = l.step.Knobs
	} else {
		keys := source.Scenario().Keys()
		if e := k.session.excursion; e != nil {
			keys = e.first(keys)
		}
		for _, key := range keys {
			offered = append(offered, labs.Knob{Key: key, Label: strings.Replace(key, "cc.params.", "params.", 1)})
		}
	}
	var at string
	if len(k.list) > 0 {
		at = k.list[k.cursor].Key
	}
	k.list, k.cursor, k.inForce, k.port = nil, 0, k.session.snap.InForce, k.session.snap.Charted()
	for _, one := range offered {
		decl, _, ok := source.Scenario().Lookup(one.Key)
		if !ok { // it belongs to an algorithm that is not in use
			continue
		}
		if one.Key == at {
			k.cursor = len(k.list)
		}
		unsaved := slices.ContainsFunc(source.Unsaved(), func(s scenario.Setting) bool { return strings.EqualFold(s.Key, one.Key) })
		k.list = append(k.list, knob{one, decl, k.session.snap.Value(source.Scenario(), one.Key), unsaved})
	}
}

// follow keeps the values up with timed events, and with the charts.
func (k *knobs) follow() {
	switch snap := &k.session.snap; {
	case k.inForce != snap.InForce:
		k.refresh()
	case k.port != snap.Charted():
		k.port = snap.Charted()
		for i, n := range k.list {
			if n.ofSwitches() {
				k.list[i].value = snap.Value(k.session.files.source.Scenario(), n.Key)
			}
		}
	}
}

// ofSwitches reports whether the knob's default may differ from port to port.
func (n knob) ofSwitches() bool { return strings.HasPrefix(n.Key, "switch.") }

// set gives a key a value, in the source and so in the running fabric.
func set(source live.Source, runner *live.Runner, key string, v setting.Value) (live.Source, error) {
	next, err := source.Turn(key, v)
	if decl, was, _ := source.Scenario().Lookup(key); err == nil && decl.Live && was == v {
		runner.Reassert(key, v)
	}
	return next, err
}

func (k *knobs) move(by int) { k.cursor, k.browsed = clamp(k.cursor+by, len(k.list)), true }

func (k *knobs) actions() []action {
	keys := &k.session.app.keys
	moves := keys.moves("knob", len(k.list), k.move)
	moves[0] = moves[0].minor().when(len(k.list) > 1)
	enter := do(keys.enter, k.typeValue).as("type").minor()
	if l := k.session.lesson; l != nil && l.passed() {
		enter = do(keys.enter, func() { k.session.focusOn(stepPane) }).as("read on")
	}
	return append([]action{
		on(keys.more, func() tea.Cmd { return k.nudge(1) }).shownAs("←/→", "turn"),
		on(keys.less, func() tea.Cmd { return k.nudge(-1) }).quiet(),
		enter,
	}, moves...)
}

func (n knob) stops(v setting.Value) []setting.Value {
	if len(n.Stops) > 0 {
		return n.Stops
	}
	return roundStops(n.decl, v)
}

func (k *knobs) nudge(by int) tea.Cmd {
	n := k.list[k.cursor]
	if len(n.stops(n.value)) == 0 {
		k.typeValue()
		return nil
	}
	snap, runner := k.session.snap, k.session.runner
	return k.session.files.turn(func(source live.Source) (live.Source, error) {
		now := snap.Value(source.Scenario(), n.Key) // earlier nudges may not be on screen yet
		if next, ok := nudge(n.stops(now), now, by); ok {
			return set(source, runner, n.Key, next)
		}
		return source, nil
	})
}

func (k *knobs) typeValue() {
	s, n := k.session, k.list[k.cursor]
	advice := "Type a value for " + n.Key
	if takes := n.decl.Range(); takes != "" {
		advice += ": " + takes
	}
	k.typing = s.typeInto(n.value.String(), advice+".", func(text string) tea.Cmd {
		if strings.TrimSpace(text) == "" {
			s.field = nil
			return nil
		}
		value, err := n.decl.Parse(text)
		if err != nil {
			s.app.say(themes.Bad, "Try again: %s.", cause(err))
			return nil
		}
		s.field = nil
		runner := s.runner
		return s.files.turn(func(source live.Source) (live.Source, error) { return set(source, runner, n.Key, value) })
	})
	k.typing.numeric = numeric(n.decl.Kind)
}

func (n knob) shown() string {
	switch {
	case !n.value.IsSet():
		return "auto"
	case n.value.Kind() == setting.KindSize && strings.HasSuffix(n.value.String(), "iB"): // 4 KiB is not 4.1 KB
		text := n.value.String()
		return text[:len(text)-len("KiB")] + " " + text[len(text)-len("KiB"):]
	case numeric(n.value.Kind()) && n.value.Unit() == "":
		return n.value.Kind().Format(n.value.Float())
	default:
		return n.value.String()
	}
}

// draw draws the knobs in a frame. They answer the mouse unless they are locked.
func (k *knobs) draw(frame canvas, locked bool) {
	frame.mark(atKnobs)
	s := k.session
	focused := s.focused() == knobPane
	c := frame.box("Knobs", focused)
	switch {
	case locked:
		frame.caption(0, "after you predict", themes.Dim)
	case len(s.files.source.Unsaved()) > 0:
		frame.caption(0, "* not saved", themes.Warn)
	case !focused:
		frame.caption(0, "tab", themes.Dim)
	}
	labels, values := 0, 8
	for _, n := range k.list {
		labels, values = max(labels, chart.Width(n.Label)), max(values, chart.Width(n.shown()))
	}
	labels = min(labels, c.W()-values-5)
	k.top = follow(k.top, k.cursor, len(k.list), c.H())
	drawScrollBar(frame, k.top, c.H(), len(k.list))
	if !locked {
		frame.onPress(func() { s.focusOn(knobPane) })
		frame.onScroll(k.move)
	}
	for i := k.top; i < min(len(k.list), k.top+c.H()); i++ {
		k.drawRow(c.row(i-k.top), i, labels, values, locked)
	}
}

func (k *knobs) drawRow(row canvas, i, labels, values int, locked bool) {
	s, n := k.session, k.list[i]
	current := i == k.cursor && s.focused() == knobPane
	if current {
		row.highlight()
	}
	label, value, arrows := chart.Style{}, chart.Style{}.Bold(), chart.Fg(themes.Dim)
	if locked {
		label, value = arrows, arrows
	} else if current {
		arrows = chart.Fg(themes.Accent).Bold()
	}
	name := k.label(i, labels)
	section := 0 // of a key, the last part matters most
	if strings.HasSuffix(n.Key, n.Label) {
		section = strings.LastIndex(name, ".") + 1
	}
	row.Spans(0, 0, span(themes.Dim, name[:section]), chart.Span{Text: name[section:], Style: label})
	if n.unsaved {
		row.Set(labels, 0, '*', chart.Fg(themes.Warn))
	}
	_, row = row.splitX(labels + 1)
	if i == k.cursor && s.field != nil && s.field == k.typing {
		row.ANSI(1, 0, s.field.view(row.W()-1))
		return
	}
	// A short track is no use, so the arrows then stand around the value.
	const shortestTrack = 5
	left := values + 2
	if !n.ordered() || row.W()-left-2 < shortestTrack {
		left = row.W() - values - 4
		row.Right(row.W()-2, 0, n.shown(), value)
	} else {
		row.Right(values+1, 0, n.shown(), value)
		n.drawTrack(row.sub(left+1, 0, row.W()-left-2, 1), arrows)
	}
	row.Set(left, 0, '◂', arrows)
	row.Set(row.W()-1, 0, '▸', arrows)
	if locked {
		return
	}
	pick := func(by int) func(_, _ int) tea.Cmd {
		return func(_, _ int) tea.Cmd {
			s.field, k.cursor = nil, i
			if s.focusOn(knobPane); by == 0 {
				return nil
			}
			return k.nudge(by)
		}
	}
	canvas{row.Sub(-labels-1, 0, row.W()+labels+1, 1), row.app}.onClick(pick(0))
	row.sub(left, 0, 2, 1).onClick(pick(-1))
	row.sub(row.W()-2, 0, 2, 1).onClick(pick(1))
}

// label fits a knob's name to a width, by leaving off whole parts from the
// front for as long as no other knob's name ends in the rest.
func (k *knobs) label(i, width int) string {
	name := k.list[i].Label
	for chart.Width(name) > width {
		_, rest, found := strings.Cut(name, ".")
		if !found || slices.ContainsFunc(k.list, func(n knob) bool { return n.Key != k.list[i].Key && strings.HasSuffix("."+n.Label, "."+rest) }) {
			break
		}
		name = rest
	}
	return tail(name, width)
}

// ordered reports whether the stops are rising numbers, which a track can show.
func (n knob) ordered() bool {
	return len(n.Stops) > 1 && numeric(n.decl.Kind) && slices.IsSortedFunc(n.Stops, func(a, b setting.Value) int { return cmp.Compare(a.Float(), b.Float()) })
}

// drawTrack shows where the value stands among the stops.
func (n knob) drawTrack(c canvas, style chart.Style) {
	at := 0
	for i, stop := range n.Stops {
		if n.value.IsSet() && stop.Float() <= n.value.Float() {
			at = i
		}
	}
	x := at * (c.W() - 1) / (len(n.Stops) - 1)
	c.Fill('─', chart.Fg(themes.Faint))
	c.Sub(0, 0, x, 1).Fill('━', style)
	c.Set(x, 0, '●', style)
}

// about says what the knob under the cursor means.
func (k *knobs) about() string {
	n := k.list[k.cursor]
	text := n.Key + ": " + n.decl.Help + "."
	if n.ofSwitches() && k.inForce != nil {
		_, first, _ := k.inForce.Lookup(n.Key)
		if _, here, _ := k.inForce.LookupAt(n.Key, k.port); here != first {
			text += " Its default differs by port; this is for " + k.port + "."
		}
	}
	if !n.decl.Live {
		text += " A change restarts the run."
	}
	return text
}
