package panel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
)

func hasCapture(f *fabric.Frame) bool { return hasLayer(f) && len(f.Links[0].Layer.Capture) > 0 }

// drawAnalyser shows the ladder around a recent error, which stands still long
// enough to be read. Until there is one it shows the latest rows.
func drawAnalyser(v *view) {
	l, ok := v.layer()
	switch {
	case !ok:
	case hasCapture(v.Frame) && l.State == "up":
		v.ladder(l, l.Layer.Capture, true)
	default:
		v.ladder(l, l.Layer.Latest, false)
	}
}

func drawFrames(v *view) {
	if l, ok := v.layer(); ok {
		v.ladder(l, l.Layer.Latest, false)
	}
}

// rung is one row of a ladder.
type rung struct {
	// long and short are the text, for a wide ladder and a narrow one.
	long, short string
	role        themes.Role
	// shaft is zero for a note, which has no arrow.
	shaft rune
	// head ends the arrow. It points left if back is true, and stops short of
	// the far side if lost is.
	head       rune
	back, lost bool
}

// ladder draws events between two uprights, the sender's and the receiver's,
// with time running down. A capture shows its start, and the rest their end.
func (v *view) ladder(l *fabric.LinkState, events []fabric.LinkEvent, captured bool) {
	body := v.box(v.title+" "+l.Name, "").Inset(1, 0)
	if len(events) == 0 {
		body.Message("nothing seen so far", chart.Fg(themes.Dim))
		return
	}
	head, rows := body.SplitY(min(body.H()/6, 1))
	mode, origin := "live", engine.Time(0)
	if captured {
		trigger := max(slices.IndexFunc(events, func(e fabric.LinkEvent) bool { return rungFor(e, l).role == themes.Bad || e.Cause == "timer" }), 0)
		origin = events[trigger].At
		mode, events = "held at "+origin.String(), events[max(trigger-rows.H()/5, 0):]
		if fewer := upToTheReplay(events, min(trigger, rows.H()/5), l, rows.H()); len(fewer) < len(events) {
			events, mode = fewer, fitting(v.header().W()-2, mode+", routine rows left out", mode+", abridged", "held, abridged", "held")
		}
	} else {
		events = events[max(len(events)-rows.H(), 0):]
	}
	v.header().Legend([]chart.Key{note(mode)})
	if l.Layer.Replay != "none" {
		v.footer().Legend([]chart.Key{note(l.Layer.Replay + " replay"), note("timer " + l.Layer.Ends[0].RetryTimer.String())})
	}

	events = events[:min(len(events), rows.H())]
	stamps, left := make([]string, len(events)), 0
	for i, e := range events {
		if stamps[i] = stamp(e.At, origin, captured); body.W() >= 30 {
			left = max(left, chart.Width(stamps[i])+1)
		}
	}
	right := min(body.W(), left+64) - 1
	head.Text(left, 0, l.Layer.Ends[0].Name, chart.Fg(themes.Text).Bold())
	head.Right(right+1, 0, l.Layer.Ends[1].Name, chart.Fg(themes.Text).Bold())
	for y := range rows.H() {
		rows.Set(left, y, '│', chart.Fg(themes.Border))
		rows.Set(right, y, '│', chart.Fg(themes.Border))
	}
	for y, e := range events {
		rows.Right(left-1, y, stamps[y], chart.Fg(themes.Dim))
		rungFor(e, l).draw(rows.Sub(left+1, y, right-left-1, 1))
	}
}

// upToTheReplay leaves out credits, then ACKs, then sound frames that follow the
// trigger, for as long as the replay that answers it is not within so many rows.
func upToTheReplay(events []fabric.LinkEvent, trigger int, l *fabric.LinkState, rows int) []fabric.LinkEvent {
	replay := trigger + slices.IndexFunc(events[trigger:], func(e fabric.LinkEvent) bool { return e.Cause != "" })
	events = slices.Clone(events)
	for _, routine := range []themes.Role{themes.Edit, themes.Good, themes.Accent} {
		for i := replay - 1; i > trigger && replay >= rows; i-- {
			if rungFor(events[i], l).role == routine {
				events, replay = slices.Delete(events, i, i+1), replay-1
			}
		}
	}
	return events
}

// stamp writes a time to the nanosecond: from a capture's trigger, or else from zero.
func stamp(at, origin engine.Time, captured bool) string {
	if !captured {
		return fmt.Sprintf("%.3f µs", at.Micros())
	}
	if since := at - origin; since > -10*engine.Microsecond && since < 10*engine.Microsecond {
		return fmt.Sprintf("%+d ns", int(math.Round(1000*since.Micros())))
	}
	return fmt.Sprintf("%+.1f µs", (at - origin).Micros())
}

func (r rung) draw(row chart.Area) {
	style := chart.Fg(r.role)
	if r.role == themes.Bad {
		style = style.Bold()
	}
	if r.shaft == 0 {
		row.Centre(0, fitting(row.W(), r.long, r.short, chart.Truncate(r.short, row.W())), style)
		return
	}
	w := row.W()
	text := " " + fitting(w-6, r.long, r.short, chart.Truncate(r.short, w-6)) + " "
	if r.lost {
		w = min(max(w*3/4, chart.Width(text)+4), w)
	}
	row.Sub(0, 0, w, 1).Fill(r.shaft, style)
	if r.back {
		row.Set(0, 0, r.head, style)
		row.Right(w-2, 0, text, style)
	} else {
		row.Set(w-1, 0, r.head, style)
		row.Text(2, 0, text, style)
	}
}

func rungFor(e fabric.LinkEvent, l *fabric.LinkState) rung {
	const wrap = 1000 // as on the wire, where a sequence number is a few bits
	numbers := fmt.Sprint(e.First % wrap)
	if e.Last > e.First {
		numbers += fmt.Sprint("..", e.Last%wrap)
	}
	channel := fmt.Sprint("VC", e.Channel)
	if e.Channel < 0 {
		channel = "control"
	}
	switch state := strings.ToUpper(e.State); e.Kind {
	case fabric.LinkAck:
		long, short := "ACK "+numbers, "ACK "+numbers
		if e.Count <= e.Last-e.First { // some came out of turn
			short = setting.Plural(e.Count, "ACK")
			long = short + " among " + numbers
		}
		return rung{long: long, short: short, role: themes.Good, shaft: '─', head: '◀', back: true}
	case fabric.LinkNAK:
		return rung{long: "NAK " + numbers, short: "NAK " + numbers, role: themes.Warn, shaft: '━', head: '◀', back: true}
	case fabric.LinkCredit:
		credit := fmt.Sprint("credit +", e.Count)
		return rung{long: credit + " · " + channel, short: credit, role: themes.Edit, shaft: '┄', head: '◀', back: true}
	case fabric.LinkStall:
		return rung{long: channel + " is out of credits", short: "no credits", role: themes.Pause}
	case fabric.LinkWake:
		return rung{long: "waking from " + e.State, short: "waking", role: themes.Dim}
	case fabric.LinkEntered:
		role := themes.Dim
		if e.State == "up" || e.State == "failed" {
			role = themes.Text
		}
		return rung{long: "· " + state + " ·", short: state, role: role}
	case fabric.LinkStuck:
		return rung{long: state + " did not pass", short: state + " ✗", role: themes.Warn}
	case fabric.LinkOverflow:
		return rung{long: numbers + " dropped: buffer full", short: numbers + " overflows", role: themes.Bad}
	case fabric.LinkDuplicate:
		return rung{long: numbers + " had arrived: a false retry", short: numbers + " false retry", role: themes.Bad}
	case fabric.LinkRetryLimit:
		return rung{long: numbers + " reached the retry limit", short: "retry limit", role: themes.Bad}
	}
	noun := map[string]string{"flit": "flit ", "infiniband": "packet "}[l.Profile]
	r := rung{long: cmp.Or(noun, "frame ") + numbers + " · " + channel, short: numbers, role: themes.Accent, shaft: '─', head: '▶'}
	if e.Cause != "" {
		why := map[string]string{"nak": "on NAK", "timer": "on timeout", "retrain": "after retraining"}[e.Cause]
		r.long, r.short, r.role, r.shaft = "replay "+numbers+" "+why, "replay "+numbers, themes.Warn, '═'
	}
	switch e.Kind {
	case fabric.LinkDamaged:
		r.long, r.short, r.role, r.head = r.long+" · bad CRC", r.short+" bad CRC", themes.Bad, '✗'
	case fabric.LinkLost:
		r.long, r.short, r.role, r.head, r.lost = r.long+" · lost", r.short+" lost", themes.Bad, '✗', true
	}
	return r
}
