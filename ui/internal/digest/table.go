package digest

import (
	"cmp"
	"math"
	"slices"
)

// Table lines up the figures of several runs.
type Table struct {
	Measures []Measure
	rows     [][]float64
	columns  map[string]int
}

// Add adds a run.
func (t *Table) Add(figures []Figure) {
	if t.columns == nil {
		t.columns = map[string]int{}
	}
	var row []float64
	for _, f := range figures {
		column, known := t.columns[f.Key]
		if !known {
			column = len(t.Measures)
			t.columns[f.Key], t.Measures = column, append(t.Measures, f.Measure)
		}
		for len(row) <= column {
			row = append(row, math.NaN())
		}
		if f.Value != nil {
			row[column] = *f.Value
		}
	}
	t.rows = append(t.rows, row)
}

// Column returns the place in Measures of a key, or −1.
func (t *Table) Column(key string) int {
	if column, known := t.columns[key]; known {
		return column
	}
	return -1
}

// Functions lists the columns of at most so many MPI functions, those with the most time first.
func (t *Table) Functions(most int) (columns []int) {
	longest := make([]float64, len(t.Measures))
	for column, m := range t.Measures {
		if !m.IsFunction() {
			continue
		}
		for run := range t.rows {
			if x := t.At(run, column); x > longest[column] {
				longest[column] = x
			}
		}
		if longest[column] > 0 {
			columns = append(columns, column)
		}
	}
	slices.SortStableFunc(columns, func(a, b int) int { return cmp.Compare(longest[b], longest[a]) })
	return columns[:min(len(columns), most)]
}

// At returns a run's value of a measure, or NaN.
func (t *Table) At(run, column int) float64 {
	if column < 0 || column >= len(t.rows[run]) {
		return math.NaN()
	}
	return t.rows[run][column]
}
