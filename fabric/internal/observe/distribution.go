package observe

import (
	"maps"
	"math"
	"slices"
)

// Distribution holds weighted values, for percentiles. It merges values that
// differ by less than 1 part in 4,096, so its size does not follow the length
// of a run. The zero Distribution is empty.
type Distribution struct {
	bins map[int32]bin
}

type bin struct{ largest, weight float64 }

// add counts one value.
func (d *Distribution) add(value, weight float64) {
	if d.bins == nil {
		d.bins = map[int32]bin{}
	}
	// The exponent and 12 bits of mantissa sort as the magnitudes do.
	key := int32(math.Float64bits(math.Abs(value)) >> 40)
	if value < 0 {
		key = -key
	}
	b, seen := d.bins[key]
	if !seen {
		b.largest = value
	}
	d.bins[key] = bin{max(b.largest, value), b.weight + weight}
}

// Percentile returns the least value with at least p percent of the weight at
// or below it, and false if there are no values.
func (d *Distribution) Percentile(p float64) (float64, bool) {
	keys := slices.Sorted(maps.Keys(d.bins))
	var total, below, value float64
	for _, k := range keys {
		total += d.bins[k].weight
	}
	for _, k := range keys {
		value = d.bins[k].largest
		if below += d.bins[k].weight; below*100 >= total*p {
			break
		}
	}
	return value, len(keys) > 0
}

// clone returns a copy that shares nothing with d.
func (d *Distribution) clone() *Distribution { return &Distribution{maps.Clone(d.bins)} }
