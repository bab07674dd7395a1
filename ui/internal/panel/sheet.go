package panel

import (
	"math"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// sheet is a table with a bar in each row.
type sheet struct {
	// heads names the labels, and then each column of figures. Where room is
	// short the last columns are left out.
	heads []string
	rows  []sheetRow
	// faded says what the faded end of a bar means.
	faded string
	// notes go in the bottom border.
	notes []chart.Key
}

type sheetRow struct {
	label string
	role  themes.Role
	// length is the bar's, in any unit, and faded the part of that at its end.
	length, faded float64
	figures       []string
}

// sheetHeight returns the height of a panel that holds a sheet of so many rows.
func sheetHeight(rows int) int { return min(max(rows, 4), 12) + 3 }

// sheet draws a panel that holds a sheet.
func (v *view) sheet(title string, s sheet) {
	const shortestBar, gap = 8, 2
	body := v.box(title, "").Inset(1, 0)
	head, body := body.SplitY(1)
	if hidden := len(s.rows) - body.H(); hidden > 0 {
		s.rows, s.notes = s.rows[:body.H()], slices.Insert(s.notes, 0, note("+"+numeral.Count(int64(hidden))+" more"))
	}
	left, longest, faded := chart.Width(s.heads[0]), 0.0, 0.0
	for _, row := range s.rows {
		left, longest, faded = max(left, chart.Width(row.label)), max(longest, row.length), max(faded, row.faded)
	}
	left = min(left, body.W()/2) + 1
	var widths []int
	bar := body.W() - left
	for i, name := range s.heads[1:] {
		w := max(chart.Width(name), len("1.23 ms")*min(1-i, 1)) // the first keeps still as it grows
		for _, row := range s.rows {
			w = max(w, chart.Width(row.figures[i]))
		}
		if i > 0 && bar-w-gap < shortestBar*(1+i/3) {
			break
		}
		widths, bar = append(widths, w+gap), bar-w-gap
	}
	bar++
	figures := func(row chart.Area, texts []string, first, rest chart.Style) {
		x := left + bar - 1
		for i, w := range widths {
			x += w
			row.Right(x, 0, texts[i], first)
			first = rest
		}
	}
	head.Text(0, 0, s.heads[0], chart.Fg(themes.Dim))
	figures(head, s.heads[1:], chart.Fg(themes.Dim), chart.Fg(themes.Dim))
	pitch := 1
	if 2*len(s.rows) <= body.H() {
		pitch = 2
	}
	for i, row := range s.rows {
		y := i * pitch
		body.Text(0, y, chart.Truncate(row.label, left-1), chart.Style{})
		v.drawBar(body.Sub(left, y, bar, 1), row, longest)
		figures(body.Row(y), row.figures, chart.Style{}.Bold(), chart.Style{})
	}
	if faded*float64(2*bar) > longest { // half a cell
		glyph, style := v.fade(themes.Dim)
		s.notes = append(s.notes, chart.Key{Sample: string(glyph), Style: style, Label: s.faded})
	}
	v.footer().Legend(s.notes)
}

func (v *view) fade(role themes.Role) (rune, chart.Style) {
	if v.plain() {
		return '░', chart.Fg(role)
	}
	return '█', chart.Fg(role).Soft()
}

func (v *view) drawBar(a chart.Area, row sheetRow, longest float64) {
	if !(row.length > 0) || a.W() == 0 {
		return
	}
	a.BarOver(0, 0, a.W(), row.length/longest, row.role)
	if row.faded == 0 {
		return
	}
	cells := row.length / longest * float64(a.W())
	firm := int(math.Round(cells * (1 - row.faded/row.length)))
	if row.faded < row.length/2 && float64(firm+1) > cells { // less than a cell is left, and most of it is not faded
		return
	}
	glyph, style := v.fade(row.role)
	rest := a.Sub(firm, 0, int(math.Ceil(cells))-firm, 1)
	if rest.Restyle(func(chart.Style) chart.Style { return style }); v.plain() && cells >= 1 {
		rest.Clear()
		rest.Sub(0, 0, int(math.Round(cells))-firm, 1).Fill(glyph, style)
	}
}

// stack fills columns with work from the bottom, up to a share of their height,
// and with a colour above that. Work is faint, so that MPI stands out.
func (v *view) stack(columns chart.Area, work float64, above themes.Role) {
	eighths := int(math.Round(work * float64(8*columns.H())))
	for y := columns.H() - 1; y >= 0; y, eighths = y-1, eighths-8 {
		switch row := columns.Row(y); {
		case v.plain() && eighths < 4:
			row.Fill('░', chart.Fg(above))
		case v.plain(), eighths >= 8 && (y > 0 || work < 0.995):
			row.Fill('█', workStyle())
		case eighths >= 8: // a gap parts unbroken work from the strip above
			row.Fill('▇', workStyle())
		case eighths > 0:
			row.Fill('▁'+rune(eighths-1), chart.Style{Fg: workRole, Bg: above, Attr: chart.Soft})
		default:
			row.Fill(' ', chart.Style{Bg: above})
		}
	}
}

func workStyle() chart.Style { return chart.Fg(workRole).Soft() }

// plain reports whether a cell cannot be split between two colours.
func (v *view) plain() bool { return v.mono() || v.area.Look().ASCII() }

// shareOf writes a part of a whole, which may be nothing.
func shareOf(part, whole float64) string {
	if whole <= 0 {
		return "-"
	}
	return percent(part / whole)
}

// briefly drops from a function's name what all have in common.
func briefly(function string) string { return strings.TrimPrefix(function, "MPI_") }
