package sweep

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/ui/internal/digest"
)

// meanEstimate is a mean over seeds, and half the width of its 95% confidence
// interval. Each is NaN if it is not known.
type meanEstimate struct{ mean, margin float64 }

// critical returns the 97.5th percentile of Student's t for a sample of n.
func critical(n int) float64 {
	if n < 2 {
		return math.NaN()
	}
	return engine.Coarse(distuv.StudentsT{Sigma: 1, Nu: float64(n - 1)}.Quantile(0.975))
}

// estimate gives mean ± t·s/√n. One missing value leaves both unknown, as the
// runs that have a value are seldom a fair sample.
func estimate(values []float64, t float64) meanEstimate {
	n, sum, squares := float64(len(values)), 0.0, 0.0
	for _, x := range values {
		sum += x - values[0] // so that equal values have no spread at all
	}
	mean := values[0] + sum/n
	for _, x := range values {
		squares += float64((x - mean) * (x - mean))
	}
	return meanEstimate{mean, t * math.Sqrt(squares/(n-1)/n)}
}

// Point is one choice of settings, with its runs for all seeds.
type Point struct {
	// runs holds places in the Results' table.
	runs []int
	// estimates has one for each of the Results' measures.
	estimates []meanEstimate
	// failed counts the runs that gave no result, and Stuck those that ended in
	// a deadlock or at a retry limit.
	failed, stuck int
	// meets is true if no run failed, and each met every constraint.
	meets bool
	// standing counts from 1, and is 0 for a point that is not ranked.
	standing int
}

// Results holds the figures of a shard's runs, and their means.
type Results struct {
	*Sweep
	digest.Table
	// Points is in the order of the grid.
	Points []*Point
	// best is nil if no point has a rank.
	best *Point
	// Warnings holds the first few different ones.
	Warnings []string

	first   int // the run in the table's first row
	stopped []fabric.Stop
	errors  []string
}

// Results reads a shard, all of whose runs are done. Only a whole sweep is ranked.
func (f *Folder) Results(shard Shard) (*Results, error) {
	const mostWarnings = 8
	from, to := shard.Span(f.Runs())
	res, points := &Results{Sweep: f.Sweep, first: from}, map[int64]*Point{}
	for run := from; run < to; run++ {
		r, err := f.read(run)
		if err != nil {
			return nil, err
		}
		res.Add(r.Figures)
		res.stopped, res.errors = append(res.stopped, r.Stopped), append(res.errors, r.Error)
		for _, w := range r.Warnings {
			if len(res.Warnings) < mostWarnings && !slices.Contains(res.Warnings, w) {
				res.Warnings = append(res.Warnings, w)
			}
		}
		place := f.places[run]
		if f.seeds >= 0 {
			place -= int64(f.index(run, f.seeds)) * f.strides[f.seeds]
		}
		p := points[place]
		if p == nil {
			p = &Point{}
			points[place], res.Points = p, append(res.Points, p)
		}
		if p.runs = append(p.runs, run-from); r.Error != "" {
			p.failed++
		} else if r.Stopped == fabric.Deadlock || r.Stopped == fabric.Failed {
			p.stuck++
		}
	}
	res.average()
	if shard == Whole() {
		res.rank()
	}
	return res, nil
}

func (r *Results) average() {
	criticals := map[int]float64{}
	for _, p := range r.Points {
		values := make([]float64, len(p.runs))
		if _, known := criticals[len(values)]; !known {
			criticals[len(values)] = critical(len(values))
		}
		for column := range r.Measures {
			for i, run := range p.runs {
				values[i] = r.At(run, column)
			}
			p.estimates = append(p.estimates, estimate(values, criticals[len(values)]))
		}
		p.meets = p.failed == 0 && !slices.ContainsFunc(r.Where, func(expr string) bool { return p.of(r.Column(expr)).mean != 1 })
	}
}

func (p *Point) of(column int) meanEstimate {
	if column < 0 {
		return meanEstimate{math.NaN(), math.NaN()}
	}
	return p.estimates[column]
}

// rank leaves equal points in the order of the grid. A point that got stuck
// would win by having done less, so it takes part only if a constraint asks how runs stopped.
func (r *Results) rank() {
	column := r.Column(r.Objective)
	asked := slices.ContainsFunc(r.Where, func(expr string) bool { return strings.Contains(strings.ToLower(expr), "stopped") })
	ranked := slices.DeleteFunc(slices.Clone(r.Points), func(p *Point) bool {
		return !p.meets || p.stuck > 0 && !asked || math.IsNaN(p.of(column).mean)
	})
	slices.SortStableFunc(ranked, func(a, b *Point) int {
		if r.Maximise {
			a, b = b, a
		}
		return cmp.Compare(a.of(column).mean, b.of(column).mean)
	})
	for i, p := range ranked {
		p.standing = i + 1
	}
	if len(ranked) > 0 {
		r.best = ranked[0]
	}
}

// Failed counts the runs that gave no result.
func (r *Results) Failed() (n int) {
	for _, p := range r.Points {
		n += p.failed
	}
	return n
}

// varied lists the axes other than that of seeds.
func (s *Sweep) varied() (axes []int) {
	for i := range s.Axes {
		if i != s.seeds {
			axes = append(axes, i)
		}
	}
	return axes
}

// value returns which of an axis's values a point has.
func (r *Results) value(p *Point, axis int) int { return r.index(r.first+p.runs[0], axis) }

// shown lists the measures that tables and plots show, the chief one first:
// the metrics if there are any, and otherwise some usual figures or MPI functions.
func (r *Results) shown() (columns []int) {
	keys := digest.Chief()
	if len(r.Metrics) > 0 {
		keys = r.Metrics
	}
	for _, key := range append([]string{r.Objective}, keys...) {
		column := r.Column(key)
		if side := r.Column(measuredKey(key)); side >= 0 && key != r.Objective {
			column = side
		}
		known := func(p *Point) bool { return !math.IsNaN(p.of(column).mean) }
		if column >= 0 && !slices.Contains(columns, column) && (len(r.Metrics) > 0 || slices.ContainsFunc(r.Points, known)) {
			columns = append(columns, column)
		}
	}
	if len(r.Metrics) == 0 && r.Column("mpi_time_us") >= 0 && len(columns) > 0 { // the functions say more than the fabric does
		const mostFunctions = 3
		chief := columns[0]
		columns = append(columns[:1], slices.DeleteFunc(r.Functions(mostFunctions), func(c int) bool { return c == chief })...)
	}
	return columns
}
