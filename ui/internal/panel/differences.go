package panel

import (
	"fmt"
	"math"
	"slices"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/explain"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// Differences is the panel that sets a fork beside its parent. It is not among
// All, as only a fork has it.
func Differences() Panel {
	return Panel{Name: "differences", Title: "Differences", Help: "a fork's results beside its parent's", draw: drawDifferences}
}

// result is one row of the table. Its value is NaN where a run has none.
type result struct {
	name  string
	kind  setting.Kind
	value func(*fabric.Report) float64
}

const (
	microsecond = 1e-6
	jainsIndex  = "Jain's index"
)

func results(port string) []result {
	total := func(name string, kind setting.Kind, of func(fabric.Totals) int64) result {
		return result{name, kind, func(r *fabric.Report) float64 { return float64(of(r.Totals)) }}
	}
	atPort := func(name string, kind setting.Kind, of func(fabric.PortReport) float64) result {
		return result{name, kind, func(r *fabric.Report) float64 {
			if i := slices.IndexFunc(r.Ports, func(p fabric.PortReport) bool { return p.Name == port }); i >= 0 {
				return of(r.Ports[i])
			}
			return math.NaN()
		}}
	}
	return []result{
		{"ended at", setting.KindTime, func(r *fabric.Report) float64 {
			if r.Stopped == fabric.Running || r.Stopped == fabric.Duration {
				return math.NaN()
			}
			return r.EndUS * microsecond
		}},
		total("delivered", setting.KindSize, func(t fabric.Totals) int64 { return t.DeliveredBytes }),
		atPort("mean queue", setting.KindSize, func(p fabric.PortReport) float64 { return p.QueueMeanBytes }),
		atPort("peak queue", setting.KindSize, func(p fabric.PortReport) float64 { return float64(p.QueueMaxBytes) }),
		atPort("link use, %", setting.KindNumber, func(p fabric.PortReport) float64 { return 100 * p.Utilization }),
		total("PFC pauses", setting.KindCount, func(t fabric.Totals) int64 { return t.PFCPauses }),
		total("drops", setting.KindCount, func(t fabric.Totals) int64 { return t.Drops }),
		total("ECN marks", setting.KindCount, func(t fabric.Totals) int64 { return t.ECNMarks }),
		total("CNPs", setting.KindCount, func(t fabric.Totals) int64 { return t.CNPs }),
		total("retransmits", setting.KindCount, func(t fabric.Totals) int64 { return t.Retransmits }),
		total("timeouts", setting.KindCount, func(t fabric.Totals) int64 { return t.Timeouts }),
		{"link replays", setting.KindCount, func(r *fabric.Report) (sum float64) {
			for _, l := range r.Links {
				sum += float64(l.Replays)
			}
			return sum
		}},
		{"flows done", setting.KindCount, func(r *fabric.Report) float64 { us, _ := explain.Completions(r); return float64(len(us)) }},
		{"mean FCT", setting.KindTime, func(r *fabric.Report) float64 { _, mean := explain.Completions(r); return mean * microsecond }},
		{jainsIndex, setting.KindNumber, func(r *fabric.Report) float64 {
			if r.Statistics.Fairness == nil {
				return math.NaN()
			}
			return r.Statistics.Fairness.Jain
		}},
	}
}

// difference is a result of both runs, in words.
type difference struct {
	name, theirs, ours, change string
	same                       bool
}

// differences leaves out what neither run has, and puts last what both agree on.
func differences(theirs, ours *fabric.Report, port string) []difference {
	var differ, agree []difference
	for _, r := range results(port) {
		was, is := numeral.Shown(r.kind, r.value(theirs)), numeral.Shown(r.kind, r.value(ours))
		if !(was > 0 || is > 0) {
			continue
		}
		format := func(x float64) string {
			if math.IsNaN(x) {
				return "–"
			}
			if r.name == jainsIndex {
				return fmt.Sprintf("%.3f", x)
			}
			return r.kind.Format(x)
		}
		d := difference{name: r.name, theirs: format(was), ours: format(is), change: change(was, is), same: was == is}
		if d.same {
			agree = append(agree, d)
		} else {
			differ = append(differ, d)
		}
	}
	return append(differ, agree...)
}

func change(was, is float64) string {
	switch ratio := is / was; {
	case was == is:
		return "same"
	case was == 0 || math.IsNaN(ratio):
		return ""
	case ratio >= 10:
		return "×" + setting.KindNumber.Format(math.Round(ratio))
	case ratio > 0 && ratio < 0.01: // -100% would say that none is left
		return "÷" + thousands(math.Round(1/ratio))
	case math.Abs(ratio-1) < 0.0005:
		return "<0.1%"
	case math.Abs(ratio-1) < 0.095:
		return fmt.Sprintf("%+.1f%%", 100*(ratio-1))
	default:
		return fmt.Sprintf("%+.0f%%", 100*(ratio-1))
	}
}

func drawDifferences(v *view) {
	if v.Theirs == nil || v.Ours == nil || len(v.Ports) == 0 {
		v.say("replaying the parent…")
		return
	}
	body := v.box(v.title, "").Inset(1, 0)
	span := "from 0 to " + setting.KindTime.Format(v.Ours.EndUS*microsecond)
	if v.Ours.Stopped != fabric.Running && v.Theirs.Stopped != fabric.Running {
		span = "whole runs"
	}
	v.header().Legend([]chart.Key{note(span), note(v.Ports[0].Name)})
	rows := differences(v.Theirs, v.Ours, v.Ports[0].Name)
	if len(rows) == 0 {
		body.Message("nothing to compare until both have run", chart.Fg(themes.Dim))
		return
	}
	if hidden := len(rows) - body.H() + 1; hidden > 0 {
		v.footer().Legend([]chart.Key{note(fmt.Sprintf("+%d more (z)", hidden))})
	}
	body = body.Sub(0, 0, min(body.W(), 64), body.H())
	column := (body.W() - 12 - 8) / 2
	draw := func(y int, d difference, role themes.Role) {
		body.Text(0, y, d.name, chart.Fg(themes.Dim))
		body.Right(body.W()-8-column, y, d.theirs, chart.Fg(themes.Dim))
		body.Right(body.W()-8, y, d.ours, chart.Fg(role))
		if role == themes.Text {
			role = themes.Accent
		}
		body.Right(body.W(), y, d.change, chart.Fg(role))
	}
	draw(0, difference{theirs: "parent", ours: "fork", change: "change"}, themes.Dim)
	for y, d := range rows {
		if d.same {
			draw(y+1, d, themes.Dim)
		} else {
			draw(y+1, d, themes.Text)
		}
	}
}
