package digest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/ui/internal/explain"
	"github.com/fabriclab/fabriclab/ui/internal/figure"
)

// Run is a run to plot. Record must have been called before it began.
type Run struct {
	Name   string
	Fabric *fabric.Fabric
	Report *fabric.Report
}

// Plots draws one run, or several on the same axes. It leaves out the plots
// that would be empty.
func Plots(runs ...Run) []figure.Plot {
	const mostJobs = 4
	plots := []figure.Plot{functionPlot(runs)}
	if r := runs[0]; len(runs) == 1 && r.Report.MPI != nil {
		for job := range min(len(r.Report.MPI.Jobs), mostJobs) {
			plots = append(plots, r.timelinePlot(job), r.matrixPlot(job))
		}
	}
	plots = append(plots,
		queuePlot(runs),
		fabricPlot(runs, "goodput", "Goodput", "New payload reaching all receivers"),
		flowPlot(runs),
		fabricPlot(runs, "rtt", "Round trip", "Mean over all flows"),
		completionPlot(runs),
		fabricPlot(runs, "marks", "ECN marks", "Running total"),
		fabricPlot(runs, "pauses", "PFC pauses", "Running total"),
		fabricPlot(runs, "drops", "Drops", "Running total"),
		fabricPlot(runs, "replays", "Link replays", "Running total"),
	)
	return slices.DeleteFunc(plots, isEmpty)
}

func isEmpty(p figure.Plot) bool {
	return p.Heat == nil && !slices.ContainsFunc(p.Series, func(s figure.Series) bool {
		return slices.ContainsFunc(slices.Concat(s.Y, s.High), func(y float64) bool { return y > 0 })
	})
}

// overTime starts a plot against time. That of a lone run has its edits marked.
func overTime(runs []Run, name, title, note, label string) figure.Plot {
	p := figure.Plot{Name: name, Title: title, Note: note, X: figure.Axis{Label: "Time", Kind: setting.KindTime}, Y: figure.Axis{Label: label}}
	if len(runs) == 1 {
		for _, edit := range runs[0].frame().Edits {
			p.Marks = append(p.Marks, figure.Mark{At: edit.At.Seconds(), Label: edit.Label})
		}
	}
	return p
}

func (r Run) frame(ports ...int) *fabric.Frame {
	return r.Fabric.Frame(fabric.View{Points: 1, Ports: ports})
}

// trace adds a signal's history to a plot. A tally is added up as it goes.
func (r Run) trace(p *figure.Plot, name string, ref fabric.Ref, band bool) {
	points := engine.Buckets
	if ref.Scope == fabric.ScopeFlow { // in a shorter step, one flow has too few packets
		points /= 2
	}
	history, step, kept := r.Fabric.History(ref, points)
	s, total := figure.Series{Name: name}, 0.0
	if kept {
		p.Y.Kind = history.Kind
	}
	if history.Shape == fabric.Tally {
		s.X, s.Y = []float64{0}, []float64{0}
	}
	for i, point := range history.Points {
		from, to := engine.Time(i)*step, min(engine.Time(i+1)*step, r.Fabric.Now())
		x, y := (from+to).Seconds()/2, point.Mean
		if history.Shape == fabric.Tally && !math.IsNaN(y) {
			total += y
			x, y = to.Seconds(), total
		}
		if history.Shape == fabric.Samples && math.IsNaN(y) { // the line bridges steps without a sample
			continue
		}
		s.X, s.Y = append(s.X, x), append(s.Y, y)
		if band && (history.Shape == fabric.Level || history.Shape == fabric.Samples) {
			s.Low, s.High = append(s.Low, point.Min), append(s.High, point.Max)
		}
	}
	if p.Series = append(p.Series, s); len(s.Low) > 0 {
		p.Note += "; shaded from least to greatest"
	}
}

// legend names a run, unless it is alone.
func (r Run) legend(runs []Run) string {
	if len(runs) == 1 {
		return ""
	}
	return r.Name
}

func fabricPlot(runs []Run, signal, title, note string) figure.Plot {
	p := overTime(runs, signal, title, note, title)
	for _, r := range runs {
		r.trace(&p, r.legend(runs), fabric.Ref{Name: signal}, len(runs) == 1)
	}
	return p
}

func queueOf(port int) fabric.Ref {
	return fabric.Ref{Scope: fabric.ScopePort, Index: port, Name: "queue"}
}

// worstPort returns the recorded port with the longest mean queue.
func (r Run) worstPort() (worst int) {
	longest := -1.0
	for i, port := range r.Report.Ports {
		if port.QueueMeanBytes <= longest {
			continue
		}
		if _, _, kept := r.Fabric.History(queueOf(i), 1); kept {
			worst, longest = i, port.QueueMeanBytes
		}
	}
	return worst
}

func queuePlot(runs []Run) figure.Plot {
	ports, names := make([]int, len(runs)), make([]string, len(runs))
	for i, r := range runs {
		ports[i] = r.worstPort()
		names[i] = r.Report.Ports[ports[i]].Name
	}
	p := overTime(runs, "queue", "Queue at "+names[0], "The port with the longest mean queue", "Queue")
	same := slices.Min(names) == slices.Max(names)
	for i, r := range runs {
		name := r.legend(runs)
		if !same {
			p.Title, name = "Queue at each run's worst port", name+" at "+names[i]
		}
		r.trace(&p, name, queueOf(ports[i]), len(runs) == 1)
	}
	if len(runs) == 1 && len(p.Marks) == 0 && runs[0].Report.Totals.ECNMarks > 0 { // an edit may have moved them
		if port := runs[0].frame(ports[0]).Ports[0]; port.ECN {
			p.Levels = []figure.Mark{{At: float64(port.Kmin), Label: "kmin"}, {At: float64(port.Kmax), Label: "kmax"}}
		}
	}
	return p
}

// flowPlot shows the flows of a lone run, if it has several but not a crowd.
func flowPlot(runs []Run) figure.Plot {
	const most, crowd = 8, 64
	r := runs[0]
	if len(runs) > 1 || len(r.Report.Flows) < 2 || len(r.Report.Flows) > crowd {
		return figure.Plot{}
	}
	p := overTime(runs, "flows", "Goodput of each flow", "New payload reaching its receiver", "Goodput")
	for i, flow := range r.Report.Flows[:min(len(r.Report.Flows), most)] {
		name := flow.Src + " → " + flow.Dst
		if flow.Name != "" {
			name = flow.Name + " " + flow.Src
		}
		r.trace(&p, name, fabric.Ref{Scope: fabric.ScopeFlow, Index: i, Name: "goodput"}, false)
		p.Series[i].Alias = fmt.Sprintf("flow %d (%s → %s)", i, flow.Src, flow.Dst)
	}
	if len(r.Report.Flows) > most {
		p.Note = fmt.Sprintf("The first %d of %d flows", most, len(r.Report.Flows))
	}
	return p
}

// FunctionPlot starts a plot of the time in MPI functions.
func FunctionPlot() figure.Plot {
	return figure.Plot{Name: "mpi", Title: "Time in MPI functions", Note: "Summed over ranks", Y: figure.Axis{Label: "Time", Kind: setting.KindTime}}
}

func functionPlot(runs []Run) figure.Plot {
	const most = 6
	var t Table
	p := FunctionPlot()
	for _, r := range runs {
		t.Add(Figures(r.Report))
		p.Series = append(p.Series, figure.Series{Name: r.legend(runs), Style: figure.Bars})
	}
	for x, column := range t.Functions(most) {
		p.X.Names = append(p.X.Names, strings.TrimPrefix(t.Measures[column].Label, "MPI_"))
		for i := range runs {
			s, y := &p.Series[i], t.At(i, column)
			s.X, s.Y, s.Labels = append(s.X, float64(x)), append(s.Y, y), append(s.Labels, p.Y.Format(y))
		}
	}
	return p
}

func completionPlot(runs []Run) figure.Plot {
	const mostSteps = 500
	p := figure.Plot{
		Name: "completion", Title: "Flow completion times", Note: "Of the flows that have a size, the share that took this long or less",
		X: figure.Axis{Label: "Completion time", Kind: setting.KindTime, Log: true, Tight: true}, Y: figure.Axis{Label: "Flows", Share: true},
	}
	several := false
	for _, r := range runs {
		times, _ := explain.Completions(r.Report)
		sized := r.Report.Statistics.Slowdown.All
		slices.Sort(times)
		s, all := figure.Series{Name: r.legend(runs)}, float64(cmp.Or(sized.Finished+sized.Unfinished+sized.Running, 1))
		for i, t := range times {
			if i%(1+len(times)/mostSteps) == 0 || i >= len(times)-mostSteps/10 { // all of the tail
				s.X, s.Y = append(s.X, t/1e6, t/1e6), append(s.Y, float64(i)/all, float64(i+1)/all)
			}
		}
		p.Series, several = append(p.Series, s), several || len(times) > 1
	}
	if !several {
		return figure.Plot{}
	}
	return p
}
