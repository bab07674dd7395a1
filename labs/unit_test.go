package labs

import (
	"math"
	"strings"
	"testing"
)

func TestUnitScale(t *testing.T) {
	for _, c := range []struct {
		typed, asked string
		want         float64 // zero if it is refused
	}{
		{"kW", "W watts", 1e3}, {" KW", "W", 1e3}, {"mW", "W", 1e-3}, {"MW", "W", 1e6}, {"kilowatts", "W watts", 1e3}, {"k", "W", 1e3},
		{"MHz", "GHz", 1e-3}, {"mhz", "GHz", 1e-3}, {"Hz", "GHz", 1e-9}, {"ghz", "GHz", 1}, {"G", "GHz", 1},
		{"m", "km", 1e-3}, {"KM", "km", 1}, {"", "km", 1}, {"k packets", "packets", 1e3}, {"kbits", "bits", 1e3}, {"db", "dB", 1},
		{"J", "W", 0}, {"kJ", "W", 0}, {"B", "dB", 0}, {"ackets", "packets", 0}, {"m", "W", 0},
	} {
		if got, ok := unitScale(c.typed, strings.Fields(c.asked)); ok != (c.want != 0) || math.Abs(got-c.want) > 1e-12*c.want {
			t.Errorf("%q for %s is %v, %v; want %v", c.typed, c.asked, got, ok, c.want)
		}
	}
}
