package engine

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// UnitError says why some text is not a time, a size or a rate.
type UnitError struct {
	// Cause completes a sentence whose subject is the text: "has no unit".
	Cause string
	Fix   string
}

func (e *UnitError) Error() string { return "the value " + e.Cause + "; " + e.Fix }

const (
	timeFix = "write a time such as 500ns, 1.5us, 20ms or 2s"
	sizeFix = "write a size such as 1500, 64KB, 4KiB or 10MB"
	rateFix = "write a rate such as 10Mbps, 100G or 12.5GB/s"
)

// ParseTime reads a time such as "1.5us" or "20 ms". Only zero needs no unit.
func ParseTime(text string) (Time, error) {
	number, unit, err := splitQuantity(text, timeFix)
	if err != nil {
		return 0, err
	}
	var scale Time
	switch strings.ToLower(unit) {
	case "":
		if number.Sign() != 0 {
			return 0, &UnitError{"has no unit", timeFix}
		}
	case "ps":
		scale = Picosecond
	case "ns", "nsec":
		scale = Nanosecond
	case "us", "µs", "μs", "usec":
		scale = Microsecond
	case "ms", "msec":
		scale = Millisecond
	case "s", "sec":
		scale = Second
	case "min":
		scale = 60 * Second
	case "h":
		scale = 3600 * Second
	default:
		return 0, &UnitError{"has no unit of time", timeFix}
	}
	n, err := scaled(number, int64(scale), "picoseconds", timeFix)
	return Time(n), err
}

// ParseBytes reads a size such as "1500", "64KB" or "4 KiB". A size is in
// bytes whatever its letter case.
func ParseBytes(text string) (Bytes, error) {
	number, unit, err := splitQuantity(text, sizeFix)
	if err != nil {
		return 0, err
	}
	scale, rest := splitPrefix(unit)
	switch strings.ToLower(rest) {
	case "", "b", "byte", "bytes":
	default:
		return 0, &UnitError{"has no unit of size", sizeFix}
	}
	n, err := scaled(number, scale, "bytes", sizeFix)
	return Bytes(n), err
}

// ParseRate reads a rate such as "100G", "100Gbps", "100 Gb/s" or "12.5GB/s".
func ParseRate(text string) (Rate, error) {
	number, unit, err := splitQuantity(text, rateFix)
	if err != nil {
		return 0, err
	}
	scale, rest := splitPrefix(unit)
	switch {
	case unit == "":
		return 0, &UnitError{"has no unit", rateFix}
	case rest == "B" || rest == "Bps":
		return 0, &UnitError{"could mean bits or bytes", "write Gbps or Gb/s for bits, and GB/s for bytes"}
	case rest == "B/s" || rest == "B/S":
		scale *= 8
	default:
		switch strings.ToLower(rest) {
		case "", "b", "be", "bps", "b/s", "bit", "bit/s", "bits/s":
		default:
			return 0, &UnitError{"has no unit of rate", rateFix}
		}
	}
	n, err := scaled(number, scale, "bits per second", rateFix)
	return Rate(n), err
}

// splitQuantity reads the decimal number that text begins with, exactly.
func splitQuantity(text, fix string) (number *big.Rat, unit string, err error) {
	const longest, digits = 64, "0123456789"
	text = strings.TrimSpace(text)
	switch {
	case len(text) > longest:
		return nil, "", &UnitError{"is too long", fix}
	case strings.Contains(text, ","):
		return nil, "", &UnitError{"has a comma, which could mark decimals or thousands", "use a point for decimals, and nothing between thousands"}
	case strings.HasPrefix(text, "-"):
		return nil, "", &UnitError{"is negative", fix}
	}
	unit = strings.TrimLeft(strings.TrimPrefix(text, "+"), digits+"._")
	if exponent, ok := strings.CutPrefix(strings.ToLower(unit), "e"); ok {
		exponent = strings.TrimLeft(exponent, "+-")
		rest := strings.TrimLeft(exponent, digits)
		if len(exponent)-len(rest) > 2 {
			return nil, "", &UnitError{"has too large an exponent", fix}
		}
		unit = unit[len(unit)-min(len(rest), len(unit)):]
	}
	number, ok := new(big.Rat).SetString(strings.ReplaceAll(text[:len(text)-len(unit)], "_", ""))
	if !ok {
		return nil, "", &UnitError{"does not begin with a number", fix}
	}
	return number, strings.TrimSpace(unit), nil
}

// splitPrefix takes a leading K, M, G or T, or Ki, Mi, Gi or Ti, off a unit.
func splitPrefix(unit string) (scale int64, rest string) {
	if unit == "" {
		return 1, ""
	}
	at := strings.IndexByte("kKmMgGtT", unit[0])
	if at < 0 {
		return 1, unit
	}
	base, rest := int64(1000), unit[1:]
	if strings.HasPrefix(rest, "i") || strings.HasPrefix(rest, "I") {
		base, rest = 1024, rest[1:]
	}
	scale = 1
	for range at/2 + 1 {
		scale *= base
	}
	return scale, rest
}

func scaled(number *big.Rat, scale int64, smallest, fix string) (int64, error) {
	number.Mul(number, big.NewRat(scale, 1))
	switch {
	case !number.IsInt():
		return 0, &UnitError{"is not a whole number of " + smallest, "round it"}
	case !number.Num().IsInt64():
		return 0, &UnitError{"is too large", fix}
	}
	return number.Num().Int64(), nil
}

// String gives t to three significant digits, such as "1.84 ms".
func (t Time) String() string {
	switch t {
	case Never:
		return "never"
	case 0:
		return "0 s"
	}
	return rounded(int64(t), "ps", "ns", "µs", "ms", "s")
}

// Beside is String for a time that stands beside another, as at the ends of a
// span. Where three digits are too few to show the gap between them, it gives
// enough for two digits of that gap, such as "12.6042 ms".
func (t Time) Beside(other Time) string {
	gap, place := max(t, other)-min(t, other), Time(1)
	for t/place >= 1000 {
		place *= 10
	}
	if gap <= 0 || gap >= place || t == Never {
		return t.String()
	}
	unit, names := Time(1), []string{"ps", "ns", "µs", "ms", "s"}
	for ; t/unit >= 1000 && len(names) > 1; names = names[1:] {
		unit *= 1000
	}
	decimals := 0
	for place = unit; place > max(gap/10, 1); place /= 10 {
		decimals++
	}
	digits := big.NewRat(int64(t), int64(unit)).FloatString(decimals)
	if decimals > 0 {
		digits = strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
	}
	return digits + " " + names[0]
}

// String gives b to three significant digits, such as "412 KB".
func (b Bytes) String() string { return rounded(int64(b), "B", "KB", "MB", "GB", "TB") }

// String gives r to three significant digits, such as "97 Gb/s".
func (r Rate) String() string { return rounded(int64(r), "b/s", "Kb/s", "Mb/s", "Gb/s", "Tb/s") }

// rounded writes n in the largest of units, each 1,000 times the one before,
// that leaves a digit before the point.
func rounded(n int64, units ...string) string {
	x, unit := float64(n), 0
	for math.Abs(x) >= 999.5 && unit < len(units)-1 {
		x /= 1000
		unit++
	}
	if math.Abs(x) >= 999.5 {
		return fmt.Sprintf("%.0f %s", x, units[unit])
	}
	return strconv.FormatFloat(x, 'g', 3, 64) + " " + units[unit]
}
