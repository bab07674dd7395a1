// Package numeral writes the plain numbers of reports and frames for people, in
// one way on the screen and on the command line. Numbers with a unit in their
// type write themselves.
package numeral

import (
	"fmt"
	"math"
	"strconv"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
)

// Count writes a whole number, with commas between thousands.
func Count[N int | int64](n N) string { return setting.KindCount.Format(float64(n)) }

// Micros writes a time that is in microseconds, in the unit that suits it.
func Micros(us float64) string { return setting.KindTime.Format(us / 1e6) }

// Span writes a stretch between two times in microseconds, with enough digits to tell them apart.
func Span(fromUS, toUS float64) string {
	from, to := engine.Time(math.Round(fromUS*1e6)), engine.Time(math.Round(toUS*1e6))
	return "from " + from.Beside(to) + " to " + to.Beside(from)
}

// Percent writes a share of 1 to three significant digits, for a sentence.
func Percent(share float64) string { return setting.KindNumber.Format(100*share) + "%" }

// Share writes a share of 1 to a tenth of a percent, for a column.
func Share(share float64) string { return ShareOf(share, 1) }

// ShareOf is Share for a part of a whole, and gives a dash if there is no whole.
func ShareOf(part, whole float64) string {
	if whole <= 0 {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100*part/whole)
}

// Joules writes an amount of energy.
func Joules(joules float64) string {
	units := []string{" µJ", " mJ", " J", " kJ", " MJ"}
	amount := joules * 1e6
	for ; amount >= 999.5 && len(units) > 1; units = units[1:] {
		amount /= 1000
	}
	return strconv.FormatFloat(amount, 'f', max(3-len(strconv.Itoa(int(amount))), 0), 64) + units[0]
}

// Shown drops the fraction of a byte that Kind.Format leaves out of a size, so
// that a change is never worked out from what a reader cannot see.
func Shown(kind setting.Kind, x float64) float64 {
	if kind == setting.KindSize {
		return math.Round(x)
	}
	return x
}
