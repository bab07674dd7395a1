package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/bubbles/table"
	tea "github.com/charmbracelet/bubbletea"

	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
)

// column is one column of a table whose rows are of type T.
type column[T any] struct {
	title string
	width int
	// text gives a cell. It is aligned right, and sorted from the top down, if
	// the column has a number.
	text   func(T) string
	number func(T) float64
	// optional columns are left out from the right where the table is too narrow.
	optional bool
}

// tableView is a sortable table over charts. The charts follow the selected
// row, because a frame lists first the port or flow that was picked.
type tableView[T any] struct {
	session *session
	title   string
	columns []column[T]
	charts  []string
	// charted returns the part of a frame that the charts show.
	charted func(*fabric.Frame) *fabric.Frame
	// rows returns what a frame holds, and how many there are in all.
	rows  func(*fabric.Frame) ([]T, int)
	index func(T) int
	// mark returns the glyph before a row.
	mark  func(T) chart.Span
	pick  func(index int)
	about topicKind

	// sortBy is a place in columns. The first column sorts in the scenario's order.
	sortBy   int
	reversed bool
	// picked is the selected row's index while its layout lasts, if hasPick.
	picked, layout int
	hasPick        bool
	top, lines     int
	shown          []int // places in columns
}

func (t *tableView[T]) name() string { return t.title }

// sorted returns the rows in order, and the place of the selected one.
func (t *tableView[T]) sorted() (rows []T, cursor int) {
	if t.session.snap.Frame == nil {
		return nil, 0
	}
	if rows, _ = t.rows(t.session.snap.Frame); len(rows) == 0 {
		return nil, 0
	}
	selected := t.index(rows[0])
	if t.hasPick && t.layout == t.session.snap.Layout {
		selected = t.picked
	}
	by := t.columns[t.sortBy]
	rows = slices.SortedFunc(slices.Values(rows), func(a, b T) int {
		order := 0
		if by.number != nil {
			order = cmp.Compare(by.number(b), by.number(a))
		} else if t.sortBy > 0 {
			x, y := by.text(a), by.text(b)
			order = cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y)) // h2 before h10
		}
		return cmp.Or(order, cmp.Compare(t.index(a), t.index(b)))
	})
	if t.reversed {
		slices.Reverse(rows)
	}
	return rows, max(slices.IndexFunc(rows, func(row T) bool { return t.index(row) == selected }), 0)
}

func (t *tableView[T]) choose(row T) {
	t.picked, t.layout, t.hasPick = t.index(row), t.session.snap.Layout, true
	t.pick(t.picked)
}

func (t *tableView[T]) move(by int) {
	if rows, cursor := t.sorted(); len(rows) > 0 {
		t.choose(rows[clamp(cursor+by, len(rows))])
	}
}

// sort sorts by a column, or reverses the order if it already does, and selects the top row.
func (t *tableView[T]) sort(by int) {
	t.sortBy, t.reversed = by, by == t.sortBy && !t.reversed
	t.move(-far)
}

func (t *tableView[T]) actions() []action {
	k := &t.session.app.keys
	return append(k.moves("select", t.lines, t.move),
		do(k.sort, func() {
			if len(t.shown) > 0 {
				t.sort(t.shown[(slices.Index(t.shown, t.sortBy)+1)%len(t.shown)])
			}
		}).shownAs("s/S", "sort"),
		do(k.reverse, func() { t.sort(t.sortBy) }).quiet())
}

func (t *tableView[T]) draw(c canvas) {
	const chrome = 3 // the frame and the heading
	s := t.session
	rows, cursor := t.sorted()
	frame, below := c.splitY(min(len(rows)+chrome, max(c.H()*11/20, c.H()-2*roomyHeight)))
	if below.H() < tightHeight {
		frame = c
	} else {
		s.drawCharts(below, t.charted(s.snap.Frame), t.charts...)
	}
	_, all := t.rows(s.snap.Frame)
	inside := frame.box(t.title, s.focused() == mainPane)
	if all > len(rows) {
		frame.caption(0, fmt.Sprintf("%d of %d", len(rows), all), themes.Dim)
	}
	frame.onScroll(t.move)
	t.lines = max(inside.H()-1, 0)
	t.top = follow(t.top, cursor, len(rows), t.lines)
	drawScrollBar(frame, t.top, t.lines, len(rows))
	names := 0
	for _, row := range rows {
		names = max(names, chart.Width(t.columns[0].text(row)))
	}
	rows = rows[t.top:min(t.top+t.lines, len(rows))]

	marks, cells := inside.splitX(2)
	for y, row := range rows {
		if t.top+y == cursor {
			inside.row(y + 1).highlight()
		}
		marks.Spans(0, y+1, t.mark(row))
	}
	cells.ANSI(0, 0, t.render(rows, names, cells))
	inside.sub(0, 1, inside.W(), len(rows)).onClick(func(_, y int) tea.Cmd {
		s.focusOn(mainPane)
		t.choose(rows[y])
		return nil
	})
}

// fit chooses the columns for a width, and returns the cells that each gets.
// The first grows towards the width of its names, at the cost of optional ones.
func (t *tableView[T]) fit(width, names int) []int {
	const longestName = 24
	t.shown = t.shown[:0]
	spare := width + 1
	for i, col := range t.columns {
		if t.shown, width = append(t.shown, i), width-col.width-1; !col.optional {
			spare -= col.width + 1
		}
	}
	grown := max(min(min(names, longestName)-t.columns[0].width, spare), 0)
	width -= grown
	for i := len(t.columns) - 1; i >= 0 && width < -1; i-- {
		if t.columns[i].optional {
			t.shown, width = slices.Delete(t.shown, i, i+1), width+t.columns[i].width+1
		}
	}
	widths := make([]int, len(t.shown))
	for i, at := range t.shown {
		widths[i] = t.columns[at].width + 1 + max(width, 0)/len(t.shown)
	}
	widths[0] += grown
	return widths
}

func (t *tableView[T]) render(rows []T, names int, c canvas) string {
	widths := t.fit(c.W(), names)
	align := func(i int, text string) string {
		text = chart.Truncate(textfile.Printable(text), widths[i]-1)
		if t.columns[t.shown[i]].number == nil {
			return text
		}
		return strings.Repeat(" ", widths[i]-1-chart.Width(text)) + text
	}
	var heading []table.Column
	x := 0
	for i, at := range t.shown {
		title := t.columns[at].title
		if at == t.sortBy && t.reversed == (t.columns[at].number == nil) {
			title += "↓"
		} else if at == t.sortBy {
			title += "↑"
		}
		heading = append(heading, table.Column{Title: align(i, title), Width: widths[i]})
		c.sub(x, 0, widths[i], 1).onPress(func() { t.sort(at) })
		x += widths[i]
	}
	body := make([]table.Row, len(rows))
	for y, row := range rows {
		for i, at := range t.shown {
			body[y] = append(body[y], align(i, t.columns[at].text(row)))
		}
	}
	return table.New(table.WithStyles(table.Styles{Header: ink(themes.Dim).Bold(true)}),
		table.WithColumns(heading), table.WithRows(body), table.WithHeight(len(rows)+1)).View()
}
