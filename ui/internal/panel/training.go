package panel

import (
	"fmt"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

func trainingHeight(*fabric.Frame, int) int { return 11 }

// drawTraining lists the states of training, with what each one found.
func drawTraining(v *view) {
	l, ok := v.layer()
	if !ok {
		return
	}
	y := l.Layer
	body := v.box("Training "+l.Name, "").Inset(1, 0)
	attempt := fmt.Sprintf("attempt %d of %d", y.Failures+1, y.MaxAttempts)
	status := chart.Key{Sample: "▶", Style: chart.Fg(themes.Accent), Label: attempt}
	switch l.State {
	case "up":
		status = chart.Key{Sample: "✓", Style: chart.Fg(themes.Good), Label: "UP"}
	case "failed":
		status = chart.Key{Sample: "✗", Style: chart.Fg(themes.Bad), Label: "FAILED"}
	case "off":
		status = note("switched off")
	}
	v.header().Legend([]chart.Key{status})

	// Where not all fit, those shown end with the furthest reached.
	steps, furthest := y.Training, 0
	for i, s := range steps {
		if s.Reached {
			furthest = i
		}
	}
	steps = steps[max(furthest+1-body.H(), 0):]
	for row, s := range steps {
		v.drawStep(body.Row(row), l, s)
	}
	switch last := body.Row(len(steps)); l.State {
	case "up":
		last.Spans(0, 0, chart.Span{Text: "✓ UP       ", Style: chart.Fg(themes.Good).Bold()},
			chart.Span{Text: fitting(body.W()-11, fmt.Sprintf("since %s · %s, %.2g W", y.Since, y.Power, y.Watts), "since "+y.Since.String())})
	case "failed":
		last.Text(0, 0, fmt.Sprintf("✗ FAILED   after %d attempts", y.MaxAttempts), chart.Fg(themes.Bad).Bold())
	default:
		last.Text(2, 0, "UP", chart.Fg(themes.Dim))
	}
}

func (v *view) drawStep(row chart.Area, l *fabric.LinkState, s fabric.TrainingStep) {
	const column = 11
	mark, style, reading := "✓", chart.Fg(themes.Good), chart.Fg(themes.Dim)
	running := l.State == s.State && !l.Layer.Stuck
	switch {
	case !s.Reached:
		row.Text(2, 0, strings.ToUpper(s.State), chart.Fg(themes.Dim))
		return
	case running && (s.Passes || l.Layer.Failures == 0):
		mark, style = "▶", chart.Fg(themes.Accent).Bold()
		row.Bar(column, 0, min(row.W()-column, 24), float64(v.Now-l.Layer.Since)/float64(min(s.Length, s.Timeout)), themes.Accent)
	case !s.Passes:
		mark, style, reading = "✗", chart.Fg(themes.Bad).Bold(), chart.Fg(themes.Text).Bold()
		if l.State == "up" { // it passed once, and would not again
			mark, style = "!", chart.Fg(themes.Warn).Bold()
		}
		fallthrough
	default:
		end := row.Text(column, 0, chart.Truncate(s.Reading, row.W()-column), reading)
		if took := min(s.Length, s.Timeout).String(); s.Passes && end+2 < row.W()-chart.Width(took) && row.W() >= 52 {
			row.Right(row.W(), 0, took, chart.Fg(themes.Dim))
		}
	}
	row.Text(0, 0, mark+" "+strings.ToUpper(s.State), style)
}

func endsHeight(*fabric.Frame, int) int { return 9 }

// drawEnds sets the two ends side by side, and marks where they differ.
func drawEnds(v *view) {
	l, ok := v.layer()
	if !ok {
		return
	}
	a, y := v.box("Ends "+l.Name, "").Inset(1, 0), l.Layer
	var columns [2][]string
	for i, e := range y.Ends {
		polarity := "normal"
		if e.Inverted {
			polarity = "inverted"
		}
		if e.AutoFlip {
			polarity += ", flips"
		}
		credits, timer := exactBytes(e.ByteCredits), "none"
		if e.RetryTimer > 0 {
			credits, timer = numeral.Count(e.FrameCredits)+" / "+credits, e.RetryTimer.String()
		}
		lanes := e.Lanes
		if strings.Contains(e.LaneMap, ",") { // one lane has no order
			lanes += " " + e.LaneMap
		}
		columns[i] = []string{e.Name, polarity, lanes, credits, exactBytes(e.Buffer), timer}
	}
	const left = 10
	width := min((a.W()-left)/2, 20)
	for row, name := range []string{"", "polarity", "lanes", "grants", "buffer", "timer"} {
		a.Text(0, row, name, chart.Fg(themes.Dim))
		style := chart.Fg(themes.Text)
		if row == 0 {
			style = style.Bold()
		} else if columns[0][row] != columns[1][row] {
			style = chart.Fg(themes.Warn)
			a.Set(left+width-1, row, '≠', style)
		}
		a.Text(left, row, chart.Truncate(columns[0][row], width-2), style)
		a.Text(left+width+1, row, chart.Truncate(columns[1][row], a.W()-left-width-1), style)
	}
	v.header().Legend([]chart.Key{note("round trip " + y.RoundTrip.String())})
}

// exactBytes writes a size without rounding, as one byte can matter.
func exactBytes(b engine.Bytes) string {
	if b >= engine.MB {
		return b.String()
	}
	return numeral.Count(int64(b)) + " B"
}

func endsDiffer(f *fabric.Frame) bool {
	if !hasLayer(f) {
		return false
	}
	ends := f.Links[0].Layer.Ends
	ends[0].Name = ends[1].Name
	return ends[0] != ends[1]
}
