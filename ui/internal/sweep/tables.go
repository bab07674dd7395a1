package sweep

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/ui/internal/digest"
	"github.com/fabriclab/fabriclab/ui/internal/figure"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

func (r *Results) keys(axes []int) (keys []string) {
	for _, axis := range axes {
		keys = append(keys, r.Axes[axis].Key)
	}
	return keys
}

// WriteRuns writes a row of CSV for each run.
func (r *Results) WriteRuns(w io.Writer) error {
	out, row := csv.NewWriter(w), []string{"run"}
	for _, a := range r.Axes {
		row = append(row, digest.Cell(a.Key))
	}
	row = append(row, "stopped", "error")
	for _, m := range r.Measures {
		row = append(row, digest.Cell(m.Key))
	}
	_ = out.Write(row) // the writer keeps its first error
	for i, stopped := range r.stopped {
		row = append(row[:0], strconv.Itoa(r.first+i))
		for _, s := range r.Settings(r.first + i) {
			row = append(row, digest.Cell(s.Value))
		}
		row = append(row, string(stopped), digest.Cell(r.errors[i]))
		for column, m := range r.Measures {
			row = append(row, digest.Decimal(m.Stored(r.At(i, column))))
		}
		_ = out.Write(row)
	}
	out.Flush()
	return out.Error()
}

// WriteMeans writes a row of CSV for each point.
func (r *Results) WriteMeans(w io.Writer) error {
	out, row := csv.NewWriter(w), r.keys(r.varied())
	row = append(row, "runs", "failed", "meets", "rank")
	for _, m := range r.Measures {
		row = append(row, m.Key, m.Key+" ci95")
	}
	for i := range row {
		row[i] = digest.Cell(row[i])
	}
	_ = out.Write(row) // the writer keeps its first error
	for _, p := range r.Points {
		row = row[:0]
		for _, axis := range r.varied() {
			row = append(row, digest.Cell(r.Axes[axis].Values[r.value(p, axis)]))
		}
		row = append(row, strconv.Itoa(len(p.runs)), strconv.Itoa(p.failed), strconv.FormatBool(p.meets), p.rank())
		for column, m := range r.Measures {
			row = append(row, digest.Decimal(m.Stored(p.of(column).mean)), digest.Decimal(m.Stored(p.of(column).margin)))
		}
		_ = out.Write(row)
	}
	out.Flush()
	return out.Error()
}

func (p *Point) rank() string {
	if p.standing == 0 {
		return ""
	}
	return strconv.Itoa(p.standing)
}

// word gives an estimate as "412 KB ± 9 KB". A margin of zero is left out.
func (r *Results) word(p *Point, column int) string {
	e, axis := p.of(column), r.Measures[column].Axis()
	if e.margin > 0 {
		return axis.Format(e.mean) + " ± " + axis.Format(e.margin)
	}
	return axis.Format(e.mean)
}

// describe gives a point's values of some axes, as "KEY=VALUE KEY=VALUE".
func (r *Results) describe(p *Point, axes []int) string {
	var words []string
	for _, axis := range axes {
		words = append(words, r.Axes[axis].Key+"="+r.Axes[axis].Values[r.value(p, axis)])
	}
	return strings.Join(words, " ")
}

// Summary returns a table of at most so many points, the best first, and the
// notes that go with it. If brief is true, its headings are kept short.
func (r *Results) Summary(most int, brief bool) (t figure.Table, notes []string) {
	widest := 50
	if brief {
		widest = 16
	}
	points := slices.Clone(r.Points)
	slices.SortStableFunc(points, func(a, b *Point) int {
		return cmp.Compare(cmp.Or(a.standing, math.MaxInt), cmp.Or(b.standing, math.MaxInt))
	})
	points = points[:min(len(points), most)]
	t.Rows, t.Strong = make([][]string, len(points)), func(row, _ int) bool { return points[row] == r.best }
	add := func(head, align string, cell func(*Point) string) {
		t.Head, t.Align = append(t.Head, head), t.Align+align
		for i, p := range points {
			t.Rows[i] = append(t.Rows[i], cell(p))
		}
	}
	if r.best != nil {
		add("#", "r", (*Point).rank)
	}
	for _, axis := range r.varied() {
		head := r.Axes[axis].Key
		if last := head[max(strings.LastIndexByte(head, '.'), 0):]; brief && strings.Count(strings.Join(r.keys(r.varied()), " ")+" ", last+" ") == 1 {
			head = strings.TrimPrefix(last, ".")
		}
		add(head, "l", func(p *Point) string { return r.Axes[axis].Name(r.value(p, axis)) })
	}
	if slices.ContainsFunc(points, func(p *Point) bool { return len(p.runs) < r.Seeds() }) {
		add("runs", "r", func(p *Point) string { return strconv.Itoa(len(p.runs)) })
	}
	for _, column := range r.shown() {
		head := r.Measures[column].Label
		if len(head) > widest && slices.Contains(r.Metrics, head) {
			notes = append(notes, fmt.Sprintf("[%d] %s", len(notes)+1, head))
			head = fmt.Sprintf("[%d]", len(notes))
		}
		add(head, "r", func(p *Point) string { return r.word(p, column) })
	}
	if slices.ContainsFunc(points, func(p *Point) bool { return p.remark() != "" }) {
		add("", "l", (*Point).remark)
	}
	if len(points) < len(r.Points) {
		notes = append(notes, fmt.Sprintf("These are the first %d of %s points; means.csv, from --out, has all.", most, numeral.Count(len(r.Points))))
	}
	if slices.ContainsFunc(r.shown(), func(column int) bool { return r.Measures[column].IsFunction() }) {
		notes = append(notes, digest.FunctionNote)
	}
	if r.Seeds() > 1 {
		notes = append(notes, "Each is the mean over the seeds, ± its 95% confidence interval if they differ.")
	}
	return t, notes
}

func (p *Point) remark() string {
	some := func(n int, what string) string {
		if n == len(p.runs) {
			return what
		}
		return fmt.Sprintf("%d of %d %s", n, len(p.runs), what)
	}
	switch {
	case p.failed > 0:
		return some(p.failed, "failed")
	case p.stuck > 0:
		return some(p.stuck, "got stuck")
	case !p.meets:
		return "ruled out"
	}
	return ""
}

// Verdict says in a few sentences what the goal came to.
func (r *Results) Verdict() (lines []string) {
	meeting := 0
	for _, p := range r.Points {
		if p.meets {
			meeting++
		}
	}
	if len(r.Where) > 0 {
		always := ""
		if r.Seeds() > 1 {
			always = " with every seed"
		}
		lines = append(lines, fmt.Sprintf("%d of %d points meet %s%s.", meeting, len(r.Points), strings.Join(r.Where, " and "), always))
	}
	if r.Objective == "" || meeting == 0 {
		return lines
	}
	if r.best == nil {
		return append(lines, "No point can be ranked: each lacks a value of "+r.Objective+", or got stuck.")
	}
	column, extreme := r.Column(r.Objective), "lowest"
	if r.Maximise {
		extreme = "highest"
	}
	lines = append(lines, fmt.Sprintf("The %s %s is %s, at %s.", extreme, r.Objective, r.word(r.best, column), cmp.Or(r.describe(r.best, r.varied()), "the only point")))
	best, near := r.best.of(column), 0
	for _, p := range r.Points {
		if e := p.of(column); p.standing > 1 && (e.mean == best.mean || math.Abs(e.mean-best.mean) <= e.margin+best.margin) {
			near++
		}
	}
	if near > 0 {
		lines = append(lines, fmt.Sprintf("It is not a clear winner: it equals or overlaps %d of the others.", near))
	}
	return lines
}
