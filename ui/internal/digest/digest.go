// Package digest boils a run down to the figures and plots by which runs are
// compared, for reports, comparisons and sweeps.
package digest

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/metric"
	"github.com/fabriclab/fabriclab/ui/internal/explain"
	"github.com/fabriclab/fabriclab/ui/internal/figure"
)

// Outcome is what `run --json` prints.
type Outcome struct {
	*fabric.Report
	Metrics map[string]metric.Result `json:"metrics,omitempty"`
}

// NewOutcome reads a run, and the expressions that were bound to it.
func NewOutcome(f *fabric.Fabric, binding *metric.Binding, exprs []*metric.Expr) Outcome {
	o := Outcome{Report: f.Report(), Metrics: map[string]metric.Result{}}
	for i, result := range binding.Results() {
		o.Metrics[exprs[i].String()] = result
	}
	return o
}

// Measure declares a number that a run may have.
type Measure struct {
	// Key names it in CSV and JSON.
	Key   string       `json:"key"`
	Label string       `json:"label"`
	Kind  setting.Kind `json:"kind"`
	Share bool         `json:"share,omitempty"`
	// Better is 1 if more is better, −1 if less is, and 0 if neither.
	Better int `json:"better,omitempty"`
}

// Figure is the value of a Measure in one run, in seconds, bytes, bits per
// second or no unit. It is nil if the run has none.
type Figure struct {
	Measure
	Value *float64 `json:"value"`
}

// Axis returns an axis for the measure, which can also word its values.
func (m Measure) Axis() figure.Axis { return figure.Axis{Label: m.Label, Kind: m.Kind, Share: m.Share} }

// Stored returns a value in the unit that Key names, without the noise of floating point.
func (m Measure) Stored(x float64) float64 {
	if strings.HasSuffix(m.Key, "_us") {
		x *= 1e6
	}
	return Rounded(x, 15)
}

// Rounded returns x to so many significant digits.
func Rounded(x float64, digits int) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64) // it reads what it wrote
	return x
}

// Chief lists the keys of the figures to show where there is room for only a few.
func Chief() []string {
	return []string{"mpi_time_us", "fct_max_us", "goodput_bps", "queue_max_bytes", "drops", "pfc_pauses"}
}

// Figures returns those of a report's MPI jobs, then those that every report has.
func Figures(r *fabric.Report) []Figure {
	const less, neither, more = -1, 0, 1
	const time, size, count, number = setting.KindTime, setting.KindSize, setting.KindCount, setting.KindNumber
	var all []Figure
	add := func(key, label string, kind setting.Kind, better int, value float64) {
		f := Figure{Measure: Measure{Key: key, Label: label, Kind: kind, Better: better}}
		if !math.IsNaN(value) {
			f.Value = &value
		}
		all = append(all, f)
	}
	times, _ := explain.Completions(r)
	rtt := 0.0
	for i := range r.Flows {
		rtt = max(rtt, r.Flows[i].RTTMaxUS)
	}
	// The flows that finished would flatter a run in which others did not.
	mean, slowest := math.NaN(), math.NaN()
	if sized := r.Statistics.Slowdown.All; len(times) > 0 && sized.Unfinished+sized.Running+sized.NotStarted == 0 {
		mean, slowest = 0, slices.Max(times)/1e6
		for _, t := range times {
			mean += t / 1e6 / float64(len(times))
		}
	}
	finished, tail, jain := math.NaN(), math.NaN(), math.NaN()
	if len(r.Flows) > 0 {
		finished = float64(len(times))
	}
	if p99 := r.Statistics.Slowdown.All.P99; p99 != nil {
		tail = *p99
	}
	if r.Statistics.Fairness != nil {
		jain = r.Statistics.Fairness.Jain
	}
	if rtt == 0 {
		rtt = math.NaN()
	}
	var use, queue, peak float64
	for _, p := range r.Ports {
		use, queue, peak = max(use, p.Utilization), max(queue, p.QueueMeanBytes), max(peak, float64(p.QueueMaxBytes))
	}

	if m := r.MPI; m != nil {
		took, joules := math.NaN(), math.NaN()
		if m.TimeUS != nil {
			took, joules = *m.TimeUS/1e6, m.Energy.Joules
		}
		label := "Last rank done"
		if slices.ContainsFunc(m.Jobs, func(j fabric.JobReport) bool { return j.Synthetic }) {
			label += " (synthetic)"
		}
		add("mpi_time_us", label, time, less, took)
		add("energy_joules", "Energy, J", number, less, joules)
		for _, f := range m.Functions {
			add(f.Name+"_us", f.Name, time, neither, f.TimeUS/1e6)
		}
	}
	add("end_us", "End of the run", time, neither, r.EndUS/1e6)
	add("finished", "Flows finished", count, neither, finished)
	add("fct_mean_us", "Mean flow time", time, less, mean)
	add("fct_max_us", "Slowest flow", time, less, slowest)
	add("slowdown_p99", "p99 slowdown", number, less, tail)
	add("goodput_bps", "Goodput", setting.KindRate, more, Goodput(r))
	if r.MPI != nil { // a better algorithm may move fewer bytes
		all[len(all)-1].Better = neither
	}
	add("utilization_max", "Busiest link", number, neither, use)
	all[len(all)-1].Share = true
	add("fairness", "Fairness", number, more, jain)
	add("queue_mean_bytes", "Worst mean queue", size, less, queue)
	add("queue_max_bytes", "Peak queue", size, less, peak)
	add("rtt_max_us", "Longest RTT", time, less, rtt/1e6)
	add("drops", "Drops", count, less, float64(r.Totals.Drops))
	add("retransmits", "Retransmits", count, less, float64(r.Totals.Retransmits))
	add("ecn_marks", "ECN marks", count, neither, float64(r.Totals.ECNMarks))
	add("cnps", "CNPs", count, neither, float64(r.Totals.CNPs))
	add("pfc_pauses", "PFC pauses", count, less, float64(r.Totals.PFCPauses))
	return all
}

// IsOnlyAFigure reports whether key names a figure, and is no metric expression,
// as the counts and fairness also are.
func IsOnlyAFigure(key string) bool {
	isFunction := strings.HasPrefix(key, "MPI_") && strings.HasSuffix(key, "_us")
	return isFunction || key != "fairness" && slices.ContainsFunc(Figures(&fabric.Report{MPI: &fabric.MPIReport{}}), func(f Figure) bool {
		return f.Key == key && f.Kind != setting.KindCount
	})
}

// FunctionNote goes under a table that has MPI functions.
const FunctionNote = "The time in an MPI function is summed over ranks."

// IsFunction reports whether m is the time in an MPI function, summed over ranks.
func (m Measure) IsFunction() bool { return m.Key == m.Label+"_us" }

// Goodput returns the payload delivered, in bits per second from when traffic
// began, or NaN if it has not.
func Goodput(r *fabric.Report) float64 {
	first := r.EndUS
	for i := range r.Flows {
		first = min(first, r.Flows[i].StartUS)
	}
	if r.MPI != nil {
		for i := range r.MPI.Jobs {
			first = min(first, r.MPI.Jobs[i].StartUS)
		}
	}
	if first == r.EndUS {
		return math.NaN()
	}
	return 8e6 * float64(r.Totals.DeliveredBytes) / (r.EndUS - first)
}

// OfMetric returns the value of an expression as a figure. A truth value is a
// share of all or nothing, so that its mean is how often it holds. It reports
// false for a list or a text.
func OfMetric(text string, v metric.Value) (Figure, bool) {
	f := Figure{Measure: Measure{Key: text, Label: text, Kind: v.Kind, Share: v.Share || v.Kind == setting.KindBool}}
	if v.Missing == "" {
		f.Value = &v.Number
	}
	return f, v.Items == nil && v.Kind != setting.KindText
}
