package cli

import (
	"fmt"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// statisticsRows words the slowdown of all flows, if there are several, and their fairness.
func statisticsRows(s fabric.Statistics) (rows [][]string) {
	if all := s.Slowdown.All; all.Finished > 1 {
		text := fmt.Sprintf("median %s, p99 %s, worst %s", slowdown(all.P50), slowdown(all.P99), slowdown(all.Max))
		if all.Unfinished > 0 {
			text += "; " + setting.Plural(int64(all.Unfinished), "unfinished flow") + " ranked last"
		}
		rows = append(rows, []string{"Slowdown", text})
	}
	if f := s.Fairness; f != nil {
		settled := "not by " + numeral.Micros(f.ToUS)
		if f.ConvergenceUS != nil && *f.ConvergenceUS == 0 {
			settled = "within the first " + numeral.Micros(f.IntervalUS)
		} else if f.ConvergenceUS != nil {
			settled = numeral.Micros(*f.ConvergenceUS) + " after the flows met at " + numeral.Micros(f.FromUS)
		}
		rows = append(rows,
			[]string{"Fairness", fmt.Sprintf("Jain's index %.3f for %s flows at %s, %s", f.Jain, numeral.Count(f.Flows), f.Port, numeral.Span(f.FromUS, f.ToUS))},
			[]string{"Converged", settled})
	}
	return rows
}

// slowdown words a figure that may rest on an unfinished flow.
func slowdown(x *float64) string {
	if x == nil {
		return "unknown"
	}
	return setting.KindNumber.Format(*x)
}

// slowdownTable gives slowdown by size, where flows are too many to list and differ in size.
func slowdownTable(p *page, s fabric.Slowdowns) {
	if len(s.BySize) < 2 || s.All.Finished <= mostFlows {
		return
	}
	rows := [][]string{{"slowdown by size", "finished", "unfinished", "mean", "median", "p95", "p99", "worst"}}
	for _, c := range s.BySize {
		sizes := engine.Bytes(c.FromBytes).String() + " to " + engine.Bytes(c.BelowBytes).String()
		if c.FromBytes == 0 {
			sizes = "under " + engine.Bytes(c.BelowBytes).String()
		} else if c.BelowBytes == 0 {
			sizes = engine.Bytes(c.FromBytes).String() + " or more"
		}
		rows = append(rows, []string{sizes, numeral.Count(c.Finished), numeral.Count(c.Unfinished), slowdown(c.Mean), slowdown(c.P50), slowdown(c.P95), slowdown(c.P99), slowdown(c.Max)})
	}
	p.section("Slowdown")
	p.headedTable("lrrrrrrr", rows, nil)
}
