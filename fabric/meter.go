package fabric

import (
	"errors"
	"fmt"
	"math"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/observe"
)

// Meter gives statistics of one signal over a window of time. They come from
// every packet, not from a chart's steps. Each method reports false if there
// was nothing to measure, or if the signal's Shape has no such statistic.
type Meter struct {
	fabric *Fabric
	ref    Ref
	shape  Shape
	track  *observe.Track
	meter  *observe.Meter
}

// Measure starts to measure a signal over the window from ≤ t < to, or rather
// the part of it in which the flow is running or, for other signals, that
// follows the first flow's start. It must be called before the run begins.
func (f *Fabric) Measure(ref Ref, from, to engine.Time) (*Meter, error) {
	signal, ok := f.Signal(ref)
	if !ok {
		return nil, fmt.Errorf("there is no signal %q to measure", ref.Name)
	}
	if f.Events() > 0 {
		return nil, errors.New("a measurement must be set up before the run begins")
	}
	subject := f.observe().Fabric()
	switch ref.Scope {
	case ScopePort:
		subject = f.observer.MeterPort(ref.Index)
	case ScopeFlow, ScopeJob, ScopeRank:
		subject = f.observer.MeterFlow(f.subjectOf(ref.Scope, ref.Index))
	}
	start, _ := f.lifetime(ref)
	m := &Meter{f, ref, signal.Shape, signal.track(subject), &observe.Meter{From: max(from, start), To: to}}
	if m.hasSpread() {
		m.meter.Spread = new(observe.Distribution)
	}
	m.track.Attach(m.meter)
	return m, nil
}

func (m *Meter) hasSpread() bool { return m.shape == Level || m.shape == Samples }

func (m *Meter) read() observe.Meter { return m.track.Peek(m.meter, m.fabric.Now()) }

// span returns how much of the window has passed.
func (m *Meter) span() engine.Time {
	start, end := m.fabric.lifetime(m.ref)
	return min(end, m.meter.To) - max(start, m.meter.From)
}

// Mean returns the mean; that of a Tally is occurrences per second.
func (m *Meter) Mean() (float64, bool) {
	total, span := m.read().Total, m.span()
	switch {
	case m.hasSpread():
		return present(total.Point().Mean)
	case span <= 0:
		return 0, false
	case m.shape == Tally:
		return total.Sum / span.Seconds(), true
	default:
		return total.Sum / float64(span), true
	}
}

// Min returns the least value of a Level or of Samples.
func (m *Meter) Min() (float64, bool) { return m.extreme(m.read().Total.Point().Min) }

// Max returns the greatest value of a Level or of Samples.
func (m *Meter) Max() (float64, bool) { return m.extreme(m.read().Total.Point().Max) }

func (m *Meter) extreme(x float64) (float64, bool) {
	if !m.hasSpread() {
		return 0, false
	}
	return present(x)
}

func present(x float64) (float64, bool) {
	if math.IsNaN(x) {
		return 0, false
	}
	return x, true
}

// Percentile returns the pth percentile, 0 to 100, of a Level or of Samples,
// to 1 part in 4,096.
func (m *Meter) Percentile(p float64) (float64, bool) {
	if !m.hasSpread() {
		return 0, false
	}
	return m.read().Spread.Percentile(p)
}

// Sum returns the count of a Tally.
func (m *Meter) Sum() (float64, bool) { return m.meter.Total.Sum, m.shape == Tally && m.span() > 0 }

// First returns the time, in seconds, of a Tally's first occurrence.
func (m *Meter) First() (float64, bool) {
	return m.meter.First.Seconds(), m.shape == Tally && m.meter.Total.Weight > 0
}
