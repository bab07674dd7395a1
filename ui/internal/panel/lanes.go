package panel

import (
	"slices"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// lane is one strip of a chart of occurrences. It shows a Tally as columns of
// so many per unit of time, and a Level from 0 to 1 as the share of the time.
type lane struct {
	label, total string
	role         themes.Role
	series       *fabric.Series
	// unrecorded is true of a port whose history the frame lacks.
	unrecorded bool
}

func hasMarks(f *fabric.Frame) bool  { return f.Totals.ECNMarks+f.Totals.CNPs > 0 }
func hasPauses(f *fabric.Frame) bool { return f.Totals.PFCPauses > 0 }
func hasDrops(f *fabric.Frame) bool  { return f.Totals.Drops+f.Totals.Trims > 0 }
func hasRetransmits(f *fabric.Frame) bool {
	return f.Totals.Retransmits+f.Totals.Timeouts > 0
}

func (v *view) tally(label, signal string, total int64, role themes.Role) lane {
	return lane{label: label, total: numeral.Count(total), role: role, series: v.fabricSeries(signal)}
}

func drawMarks(v *view) {
	empty := ""
	if !hasMarks(v.Frame) {
		empty = "no marks so far"
		if !hasECN(v.Frame) {
			empty = "no marks: ECN is off"
		}
	}
	lanes := []lane{v.tally("marks", "marks", v.Totals.ECNMarks, themes.Warn)}
	if v.Totals.CNPs > 0 { // most controllers hear of marks by ACK
		lanes = append(lanes, v.tally("CNPs", "cnps", v.Totals.CNPs, themes.Accent))
	}
	v.lanes(empty, "in all", lanes...)
}

func drawDrops(v *view) {
	var lanes []lane
	rest := v.Totals.Drops
	for _, p := range v.Ports {
		if s := v.portSeries(p.Index, "drops"); s != nil && p.Drops > 0 {
			lanes = append(lanes, lane{label: p.Name, total: numeral.Count(p.Drops), role: themes.Bad, series: s})
			rest -= p.Drops
		}
	}
	if len(lanes) > 1 || rest > 0 || len(lanes) == 0 && v.Totals.Trims == 0 {
		lanes = slices.Insert(lanes, 0, v.tally("all", "drops", v.Totals.Drops, themes.Bad))
	}
	if v.Totals.Trims > 0 {
		lanes = slices.Insert(lanes, min(len(lanes), 1), v.tally("trims", "trims", v.Totals.Trims, themes.Warn))
	}
	empty := ""
	if !hasDrops(v.Frame) {
		empty = "no drops so far"
	}
	v.lanes(empty, "in all", lanes...)
}

func drawRetransmits(v *view) {
	empty := ""
	if !hasRetransmits(v.Frame) {
		empty = "nothing sent again so far"
	}
	v.lanes(empty, "in all",
		v.tally("resent", "retransmits", v.Totals.Retransmits, themes.Warn),
		v.tally("timeouts", "timeouts", v.Totals.Timeouts, themes.Bad))
}

func drawPauses(v *view) {
	var paused []*fabric.PortState
	for i := range v.Ports {
		if p := &v.Ports[i]; p.PausedFor > 0 || p.Paused {
			paused = append(paused, p)
		}
	}
	// The network's order keeps the strips still; those with a history lead.
	slices.SortFunc(paused, func(a, b *fabric.PortState) int { return a.Index - b.Index })
	var lanes, others []lane
	for _, p := range paused {
		share := float64(p.PausedFor) / float64(max(v.Now, 1))
		l := lane{label: p.Name, total: percent(share), role: themes.Pause, series: v.portSeries(p.Index, "paused")}
		if l.series != nil {
			lanes = append(lanes, l)
		} else {
			l.unrecorded = true
			others = append(others, l)
		}
	}
	if len(lanes) == 0 {
		lanes = append(lanes, v.tally("begun", "pauses", v.Totals.PFCPauses, themes.Pause))
	}
	switch {
	case hasPauses(v.Frame):
		v.lanes("", setting.Plural(v.Totals.PFCPauses, "pause"), append(lanes, others...)...)
	case v.Inside != nil && !v.Inside.PFC:
		v.lanes("no pauses: PFC is off", "in all", lanes...)
	default:
		v.lanes("no pauses so far", "in all", lanes...)
	}
}

// lanes draws a panel of strips over one time axis, with their totals at the
// right under a heading. Empty, if given, says that there is nothing in them.
func (v *view) lanes(empty, heading string, lanes ...lane) {
	axis := v.timeAxis()
	const shareOfTime = "% of time"
	unit := "per " + axis.Unit.Name
	if s := lanes[0].series; s != nil && s.Shape == fabric.Level {
		unit = shareOfTime
	}
	body, labels := v.axisRow(v.box(v.title, unit))
	keys := []chart.Key{note(heading)}
	if hidden := len(lanes) - body.H(); hidden > 0 {
		keys = slices.Insert(keys, 0, note("+"+setting.Plural(int64(hidden), "port")))
		lanes = lanes[:body.H()]
	}
	if v.Earlier != nil && (!v.short() || chart.LegendWidth(append(keys, v.shadowKey())) <= v.header().W()) {
		keys = append(keys, v.shadowKey())
	}
	v.legend(keys)

	left, right := 4, 4
	for _, l := range lanes {
		left, right = max(left, chart.Width(l.label)), max(right, len(l.total))
	}
	left = min(left, body.W()/4) + 1
	field := body.Sub(left, 0, body.W()-left-right-1, body.H())
	for i, l := range lanes {
		top := i * body.H() / len(lanes)
		h := (i+1)*body.H()/len(lanes) - top
		if len(lanes) > 2 || unit == shareOfTime { // many lanes are all one height, as are those of one scale
			h = body.H() / len(lanes)
			top = i*h + body.H()%len(lanes)
		}
		if unit == shareOfTime && h > 1 { // on or off needs little height, but a gap
			low := min(h-1, 4)
			top, h = top+h-low, low
		}
		rows := body.Sub(0, top, body.W(), h)
		rows.Sub(left-1, 0, 1, h).Fill('│', chart.Fg(themes.Border))
		rows.Right(left-1, h-1, chart.Truncate(l.label, left-1), chart.Fg(l.role))
		rows.Right(rows.W(), h-1, l.total, chart.Fg(themes.Text).Bold())
		if scale := v.strip(field.Sub(0, top, field.W(), h), axis, l); h > 1 && scale > 0 {
			rows.Right(left, 0, fitting(left, setting.KindNumber.Format(scale)+"┐", thousands(scale)+"┐"), chart.Fg(themes.Dim))
		}
	}
	v.markEdits(field, axis, func(x, y int) bool {
		r, s := field.At(x, y)
		return r == ' ' || s.Fg == themes.Faint && (r == '·' || r == '▁')
	})
	if empty != "" {
		field.Centre((field.H()-1)/2, " "+fitting(field.W()-2, empty, "none so far", "none")+" ", chart.Fg(themes.Dim))
	}
	v.labelEdits(field, axis, false)
	v.markCursor(field, axis)
	axis.Draw(under(field, labels))
}
