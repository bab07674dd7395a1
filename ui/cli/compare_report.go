package cli

import (
	"encoding/csv"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/metric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/ui/internal/digest"
	"github.com/fabriclab/fabriclab/ui/internal/figure"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// comparison is the figures of some sides that have run.
type comparison struct {
	digest.Table
	sides []*side
	exprs []*metric.Expr
}

func newComparison(sides []*side, exprs []*metric.Expr) *comparison {
	c := &comparison{sides: sides, exprs: exprs}
	for _, s := range sides {
		s.result = digest.NewOutcome(s.fabric, s.binding, exprs)
		c.Add(digest.Figures(s.result.Report))
	}
	return c
}

// table has a column for each side. With two, another gives the change.
func (c *comparison) table() figure.Table {
	t := figure.Table{Align: "l" + strings.Repeat("r", len(c.sides)), Head: []string{""}}
	for _, s := range c.sides {
		t.Head = append(t.Head, s.name())
	}
	if len(c.sides) == 2 {
		t.Head, t.Align = append(t.Head, "change"), t.Align+"r"
	}
	best := map[[2]int]bool{}
	add := func(label string, cell func(int, *side) string, change string) {
		row := []string{label}
		for i, s := range c.sides {
			row = append(row, cell(i, s))
		}
		t.Rows = append(t.Rows, append(row, change)[:len(t.Head)])
	}
	add("Stopped", func(_ int, s *side) string { return string(s.result.Stopped) }, "")
	for column, m := range c.Measures {
		values := make([]float64, len(c.sides))
		for i := range values {
			values[i] = c.At(i, column)
		}
		if !slices.ContainsFunc(values, func(x float64) bool { return !math.IsNaN(x) }) {
			continue
		}
		for _, i := range c.winners(m, values) {
			best[[2]int{len(t.Rows), 1 + i}] = true
		}
		add(m.Label, func(i int, _ *side) string { return m.Axis().Format(values[i]) }, relative(m.Kind, values[0], values[1]))
	}
	for _, e := range c.exprs {
		value := func(_ int, s *side) string { return s.result.Metrics[e.String()].String() }
		add(e.String(), value, relative(c.sides[0].result.Metrics[e.String()].Kind, c.sides[0].number(e), c.sides[1].number(e)))
	}
	t.Strong = func(row, column int) bool { return best[[2]int{row, column}] }
	return t
}

// winners lists the sides whose value reads as the best, unless all do. A run
// that broke off wins nothing: its queues were short because it did less.
func (c *comparison) winners(m digest.Measure, values []float64) (winners []int) {
	var fit []int
	for i, s := range c.sides {
		if !math.IsNaN(values[i]) && !s.brokeOff() {
			fit = append(fit, i)
		}
	}
	rivals := len(fit)
	if m.Better == 0 || rivals < 2 {
		return nil
	}
	top := math.Inf(-1)
	for _, i := range fit {
		top = max(top, float64(m.Better)*values[i])
	}
	winners = slices.DeleteFunc(fit, func(i int) bool { return m.Axis().Format(values[i]) != m.Axis().Format(float64(m.Better)*top) })
	if len(winners) == rivals {
		return nil
	}
	return winners
}

// number returns the value of a metric, or NaN if it is not one number.
func (s *side) number(e *metric.Expr) float64 {
	if f, ok := digest.OfMetric("", s.result.Metrics[e.String()].Value); ok && f.Value != nil && f.Kind != setting.KindBool {
		return *f.Value
	}
	return math.NaN()
}

func (s *side) brokeOff() bool {
	return s.result.Stopped != fabric.Finished && s.result.Stopped != fabric.Duration
}

func (c *comparison) proviso() string {
	if slices.ContainsFunc(c.sides, (*side).brokeOff) {
		return ", among the runs that did not break off"
	}
	return ""
}

// relative words the change from a to b.
func relative(kind setting.Kind, a, b float64) string {
	a, b = numeral.Shown(kind, a), numeral.Shown(kind, b)
	switch ratio := b / a; {
	case a == b:
		return "same"
	case math.IsNaN(ratio) || a <= 0:
		return ""
	case ratio >= 2:
		return "×" + figure.Axis{}.Format(ratio)
	case ratio > 1:
		return "+" + numeral.Percent(ratio-1)
	default:
		return numeral.Percent(ratio - 1)
	}
}

// sources lists the different scenarios, each by its first side.
func (c *comparison) sources() []*side {
	return slices.CompactFunc(slices.Clone(c.sides), func(a, b *side) bool { return a.source == b.source })
}

// page parts the table where it would be wider than a terminal, whose width is zero if there is none.
func (c *comparison) page(width int) *page {
	p, t := &page{}, c.table()
	if len(c.sources()) == 1 {
		t.Head[0] = "in " + shortName(c.sides[0].source)
	}
	starred := false
	rows := append([][]string{t.Head}, t.Rows...)
	for i, row := range rows {
		for column := 1; column <= len(c.sides); column++ {
			if t.Strong(i-1, column) {
				row[column], starred = row[column]+" *", true
			} else {
				row[column] += "  "
			}
		}
	}
	if p.wideTable(t.Align, rows, t.Strong, width); starred {
		p.blank()
		p.linef("* marks the best of a row%s.", c.proviso())
	}
	if len(c.Functions(1)) > 0 {
		p.linef(digest.FunctionNote)
	}
	return p
}

func (c *comparison) writeJSON(w io.Writer) error {
	type run struct {
		Name     string              `json:"name"`
		Scenario string              `json:"scenario"`
		Set      map[string]string   `json:"set"`
		Figures  map[string]*float64 `json:"figures"`
		Report   outcome             `json:"report"`
	}
	runs := make([]run, len(c.sides))
	for i, s := range c.sides {
		runs[i] = run{s.name(), s.source, map[string]string{}, map[string]*float64{}, s.result}
		for _, set := range s.set {
			runs[i].Set[set.Key] = set.Value
		}
		for column, m := range c.Measures {
			runs[i].Figures[m.Key] = nil
			if x := c.At(i, column); !math.IsNaN(x) {
				runs[i].Figures[m.Key] = new(m.Stored(x))
			}
		}
	}
	return writeJSON(w, struct {
		Format int   `json:"format"`
		Runs   []run `json:"runs"`
	}{1, runs})
}

func (c *comparison) writeCSV(w io.Writer) error {
	rows := [][]string{{"name", "stopped"}}
	for _, m := range c.Measures {
		rows[0] = append(rows[0], digest.Cell(m.Key))
	}
	for _, e := range c.exprs {
		rows[0] = append(rows[0], digest.Cell(e.String()))
	}
	for i, s := range c.sides {
		row := []string{digest.Cell(s.name()), string(s.result.Stopped)}
		for column, m := range c.Measures {
			row = append(row, digest.Decimal(m.Stored(c.At(i, column))))
		}
		for _, e := range c.exprs {
			cell := digest.Decimal(digest.Rounded(s.number(e), 15))
			if value := s.result.Metrics[e.String()].Value; cell == "" && value.Missing == "" {
				cell = digest.Cell(value.String())
			}
			row = append(row, cell)
		}
		rows = append(rows, row)
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func (c *comparison) export(dir string) error {
	var runs []digest.Run
	var names []string
	for i, s := range c.sides {
		runs, names = append(runs, digest.Run{Name: s.name(), Fabric: s.fabric, Report: s.result.Report}), append(names, s.name())
		own := filepath.Join(dir, s.folder(i))
		if err := makeOut(own); err != nil {
			return err
		}
		if err := export(own, s.fabric, s.result); err != nil {
			return err
		}
	}
	if err := writeFiles(dir, outFile{"compare.json", c.writeJSON}, outFile{"compare.csv", c.writeCSV}); err != nil {
		return err
	}
	html, plots := newReport(strings.Join(names, " vs "), ""), digest.Plots(runs...)
	if len(c.sources()) == 1 {
		html.Subtitle = "In the scenario " + shortName(c.sides[0].source)
	}
	for _, s := range c.sides {
		addVerdict(html, s.replay(), s.fabric.Verdict())
	}
	html.Plots(plots...)
	html.Heading("Side by side")
	html.Table(c.table())
	html.Text("The best of each row is in bold" + c.proviso() + ".")
	if len(c.Functions(1)) > 0 {
		html.Text(digest.FunctionNote)
	}
	if slices.ContainsFunc(c.sides, func(s *side) bool { return len(s.set) > 0 }) {
		t := figure.Table{Align: "lll", Head: []string{"run", "scenario", "with"}}
		for _, s := range c.sides {
			given := slices.DeleteFunc(slices.Clone(s.set), func(set scenario.Setting) bool { return set == scenario.Setting{Key: "cc.algo"} })
			t.Rows = append(t.Rows, []string{s.name(), s.source, wordSettings(given)})
		}
		html.Heading("The runs")
		html.Table(t)
	}
	for _, s := range c.sources() {
		file, text, _ := s.fabric.Scenario().Source()
		addScenario(html, file, text, nil)
	}
	return saveReport(dir, html, plots)
}
