package setting

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
)

// String gives v exactly, as one would type it; Decl.Parse reads it back. It
// is empty if v is unset.
func (v Value) String() string {
	switch v.kind {
	case KindBool:
		return strconv.FormatBool(v.Bool())
	case KindCount:
		return strconv.FormatInt(v.whole, 10)
	case KindNumber:
		if a := math.Abs(v.real); a != 0 && (a < 1e-6 || a >= 1e15) {
			return plainExponent(strconv.FormatFloat(v.real, 'e', -1, 64)) + v.text
		}
		return strconv.FormatFloat(v.real, 'f', -1, 64) + v.text
	case KindTime:
		return exactTime(v.Time())
	case KindSize:
		return exactSize(v.whole)
	case KindRate:
		return exact(v.whole, "bps", "Kbps", "Mbps", "Gbps", "Tbps")
	default:
		return v.text
	}
}

func exactTime(t engine.Time) string {
	const hour = 3600 * engine.Second
	switch {
	case t == 0:
		return "0us"
	case t%hour == 0:
		return fmt.Sprintf("%dh", int64(t/hour))
	}
	return exact(int64(t), "ps", "ns", "us", "ms", "s")
}

func exactSize(n int64) string {
	if n%1000 != 0 {
		for power := 4; power > 0; power-- {
			if unit := int64(1) << (10 * power); n%unit == 0 {
				return fmt.Sprintf("%d%ciB", n/unit, " KMGT"[power])
			}
		}
	}
	if n%10 != 0 || (n < 10_000 && n%1000 != 0) {
		return fmt.Sprintf("%dB", n)
	}
	return exact(n, "B", "KB", "MB", "GB", "TB")
}

// exact writes n in the largest of units, each 1,000 times the one before,
// that needs no more than three decimals.
func exact(n int64, units ...string) string {
	unit := 0
	for n != 0 && n%1000 == 0 && unit < len(units)-1 {
		n /= 1000
		unit++
	}
	if n < 1000 || unit == len(units)-1 {
		return strconv.FormatInt(n, 10) + units[unit]
	}
	return strings.TrimRight(fmt.Sprintf("%d.%03d", n/1000, n%1000), "0") + units[unit+1]
}

// Format gives a measured value to people, to about three significant digits.
// x is in the unit of Value.Float.
func (k Kind) Format(x float64) string {
	const largest = 9e18 // what the units' types can hold
	picos := x * float64(engine.Second)
	switch {
	case math.IsNaN(x):
		return "-"
	case k == KindBool:
		return strconv.FormatBool(x != 0)
	case k == KindTime && math.Abs(picos) < largest:
		return engine.Time(math.Round(picos)).String()
	case k == KindSize && math.Abs(x) < largest:
		return engine.Bytes(math.Round(x)).String()
	case k == KindRate && math.Abs(x) < largest:
		return engine.Rate(math.Round(x)).String()
	case math.Abs(x) >= 999.5 && math.Abs(x) < largest:
		return grouped(int64(math.Round(x)))
	default:
		return plainExponent(strconv.FormatFloat(x, 'g', 3, 64))
	}
}

// plainExponent gives 1.2e-5 for 1.2e-05, and 1e20 for 1e+20.
func plainExponent(number string) string {
	return strings.Replace(strings.Replace(number, "e-0", "e-", 1), "e+", "e", 1)
}

// Plural gives a number of things to people, such as "1 flow" or "1,204 CNPs".
func Plural[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return KindCount.Format(float64(n)) + " " + noun
}

// grouped writes n with commas between thousands.
func grouped(n int64) string {
	if n > -1000 && n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), max(n%1000, -(n%1000)))
}
