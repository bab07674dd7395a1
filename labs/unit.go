package labs

import (
	"slices"
	"strings"
)

// unitScale returns how many of a question's unit a typed one stands for: 1,000
// for "kW" where "W" is asked, and 0.001 for "MHz" where "GHz" is. asked holds
// the spellings of that one unit.
func unitScale(typed string, asked []string) (float64, bool) {
	typed = strings.Join(strings.Fields(typed), "")
	if typed == "" || slices.Contains(asked, typed) {
		return 1, true
	}
	for _, unit := range asked {
		base, size := splitPrefix(strings.Join(strings.Fields(unit), ""))
		prefix := typed
		if n := len(typed) - len(base); n >= 0 && strings.EqualFold(typed[n:], base) {
			prefix = typed[:n]
		} else if !slices.Contains([]string{"k", "K", "M", "G"}, typed) { // which may stand alone
			continue
		}
		if scale, ok := prefixScale(prefix, base); ok {
			return scale / size, true
		}
	}
	return 0, false
}

// splitPrefix gives "Hz" and 1e9 for "GHz", but leaves "packets" whole.
func splitPrefix(unit string) (base string, size float64) {
	for _, symbol := range [...]string{"W", "J", "V", "m", "Hz", "Bd"} {
		if prefix, ok := strings.CutSuffix(unit, symbol); ok {
			if size, ok := prefixScale(prefix, symbol); ok {
				return symbol, size
			}
		}
	}
	return unit, 1
}

// prefixScale reads an SI prefix in any letter case, except where "m" and "M" could both be meant.
func prefixScale(prefix, base string) (float64, bool) {
	if prefix == "m" && slices.Contains([]string{"W", "J", "V", "m", "watts", "joules", "volts", "metres"}, base) {
		return 1e-3, true
	}
	scale, ok := map[string]float64{
		"": 1, "n": 1e-9, "nano": 1e-9, "u": 1e-6, "µ": 1e-6, "μ": 1e-6, "micro": 1e-6, "milli": 1e-3,
		"k": 1e3, "kilo": 1e3, "m": 1e6, "mega": 1e6, "g": 1e9, "giga": 1e9, "t": 1e12, "tera": 1e12,
	}[strings.ToLower(prefix)]
	return scale, ok
}
