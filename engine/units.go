// Package engine holds what every model in fabriclab stands on: units as
// types, the event queue, seeded random streams and bounded time series. It
// never reads the wall clock.
package engine

import (
	"math"
	"math/bits"
)

// Time is an instant or a duration of simulated time, in picoseconds. A byte
// lasts 5 ps at 1.6 Tb/s, and the range is 106 days.
type Time int64

// Units of time.
const (
	Picosecond  Time = 1
	Nanosecond       = 1000 * Picosecond
	Microsecond      = 1000 * Nanosecond
	Millisecond      = 1000 * Microsecond
	Second           = 1000 * Millisecond

	// Never is later than any event.
	Never Time = math.MaxInt64
)

// Seconds returns t in seconds.
func (t Time) Seconds() float64 { return float64(t) / float64(Second) }

// Micros returns t in microseconds.
func (t Time) Micros() float64 { return float64(t) / float64(Microsecond) }

// Bytes is an amount of data.
type Bytes int64

// Units of data.
const (
	Byte Bytes = 1
	KB         = 1000 * Byte
	MB         = 1000 * KB
	GB         = 1000 * MB
	TB         = 1000 * GB
)

// Rate is a data rate in bits per second.
type Rate int64

// Units of rate.
const (
	Bps  Rate = 1
	Kbps      = 1000 * Bps
	Mbps      = 1000 * Kbps
	Gbps      = 1000 * Mbps
)

// bitPicosPerByteSecond converts between bytes per picosecond and bits per second.
const bitPicosPerByteSecond = 8 * int64(Second)

// TimeFor returns how long size takes at rate r. It rounds up, so that no link
// ever carries more than its rate.
func (r Rate) TimeFor(size Bytes) Time {
	return Time(mulDivUp(int64(size), bitPicosPerByteSecond, int64(r)))
}

// BytesIn returns how much rate r carries in d, rounded up.
func (r Rate) BytesIn(d Time) Bytes {
	return Bytes(mulDivUp(int64(r), int64(d), bitPicosPerByteSecond))
}

// Per returns the rate that carries b in d, rounded up.
func (b Bytes) Per(d Time) Rate {
	return Rate(mulDivUp(int64(b), bitPicosPerByteSecond, int64(d)))
}

// mulDivUp returns ⌈a·b/c⌉ for non-negative operands through a 128-bit
// product: 64 bits would overflow at 1.2 MB. It saturates where the quotient
// does not fit, which includes c = 0.
func mulDivUp(a, b, c int64) int64 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	if hi >= uint64(c) {
		return math.MaxInt64
	}
	q, rem := bits.Div64(hi, lo, uint64(c))
	if q >= math.MaxInt64 {
		return math.MaxInt64
	}
	if rem != 0 {
		q++
	}
	return int64(q)
}
