package datalink

import (
	"fmt"
	"math"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
	"github.com/fabriclab/fabriclab/fabric/phy"
)

// State is where a link stands. Training runs from Reset to Up.
type State uint8

// The states.
const (
	Off State = iota
	Reset
	Clock
	Detect
	CDRLock
	Polarity
	Adapt
	Align
	Exchange
	Up
	Failed
)

func (s State) String() string {
	return [...]string{"off", "reset", "clock", "detect", "cdr_lock", "polarity", "adapt", "align", "exchange", "up", "failed"}[s]
}

const (
	// MaxAttempts is how many times in a row a link tries before it gives up.
	MaxAttempts = 8

	stateTimeout = 20 * engine.Microsecond
	maxRippleMV  = 80
	maxPPM       = 200
	// The most errors at which a link comes up, without FEC and with it.
	maxBER, maxBERWithFEC = 1e-6, 2.4e-4
)

// training is the state machine, which both ends go through in step.
type training struct {
	state State
	since engine.Time
	timer engine.Timer
	// stuck is true while a state that did not pass waits out its timeout.
	stuck bool
	// failures counts the attempts in a row that came to nothing, and failedIn
	// is the state in which the last did so.
	failures int
	failedIn State
	// progress is true if anything has got across since the link came up.
	progress bool
	session  uint32
	// firstUp is when it first came up, and wasUp whether it has.
	firstUp engine.Time
	wasUp   bool
}

// lasts returns how long a state takes if all is well, and its timeout.
func (c *cable) lasts(s State) (length, timeout engine.Time) {
	if s == Adapt {
		return c.adaptTime(), min(c.Ends[0].AdaptTimeout, c.Ends[1].AdaptTimeout)
	}
	micros := [...]engine.Time{Reset: 1, Clock: 2, Detect: 1, CDRLock: 5, Polarity: 1, Align: 2, Exchange: 2}
	return micros[s] * engine.Microsecond, stateTimeout
}

func (c *cable) adaptTime() engine.Time {
	if c.medium.eye == nil {
		return phy.Config{}.AdaptTime()
	}
	return c.medium.eye.Config.AdaptTime()
}

// test reports whether a state would pass now, and what an instrument reads.
func (c *cable) test(s State) (ok bool, reading string) {
	a, b := &c.Ends[0], &c.Ends[1]
	switch s {
	case Reset:
		return verdict(!a.LinkFirst && !b.LinkFirst, "PHY left reset first", "link layer left reset first")
	case Clock:
		return c.testClock()
	case Detect:
		return verdict(c.loss < 1, "signal present", "no signal")
	case CDRLock:
		if a.Lanes != b.Lanes {
			return false, fmt.Sprintf("%s meets %s", LaneName(a.Lanes), LaneName(b.Lanes))
		}
		ppm := math.Abs(a.ClockPPM - b.ClockPPM)
		return verdict(ppm <= maxPPM, fmt.Sprintf("clocks %.0f ppm apart", ppm), fmt.Sprintf("clocks %.0f ppm apart > %d", ppm, maxPPM))
	case Polarity:
		if a.Inverted == b.Inverted {
			return true, "pattern upright"
		}
		return verdict(!c.inverted(), "pattern flipped upright", "pattern inverted")
	case Adapt:
		return c.testAdapt()
	case Align:
		return verdict(a.LaneMap == b.LaneMap, "lane numbers match", fmt.Sprintf("lanes %s meet %s", LaneMap(a), LaneMap(b)))
	default:
		grant, need := min(a.ByteCredits, b.ByteCredits), c.Payload
		if c.Profile == plan.InfiniBand {
			need = (c.plan.Largest + plan.Block - 1) / plan.Block * plan.Block
		}
		return verdict(grant >= need, "credits and timers known", fmt.Sprintf("grant %d B < frame %d B", int64(grant), int64(need)))
	}
}

func verdict(ok bool, good, bad string) (bool, string) {
	if ok {
		return true, good
	}
	return false, bad
}

func (c *cable) testClock() (bool, string) {
	if c.Ends[0].NoClock || c.Ends[1].NoClock {
		return false, "no reference clock"
	}
	ripple := 0.0
	if c.medium.eye != nil {
		ripple = c.medium.eye.RippleMV
	}
	reading := fmt.Sprintf("supply ripple %.0f mV", ripple)
	return verdict(ripple <= maxRippleMV, reading, fmt.Sprint(reading, " > ", maxRippleMV))
}

func (c *cable) testAdapt() (bool, string) {
	if length, timeout := c.lasts(Adapt); length > timeout {
		return false, fmt.Sprintf("taps still moving at %s", timeout)
	}
	if c.medium.lane == nil {
		return true, "taps settled"
	}
	ber, limit := c.medium.lane.BER(), c.berLimit()
	return ber < limit, fmt.Sprintf("BER %s, limit %s", phy.FormatBER(ber), phy.FormatBER(limit))
}

// TooNoisy reports whether a port's link has too many errors to train.
func (l *Links) TooNoisy(port topology.PortID) bool {
	c := l.cables[port.Link()]
	return c.medium.lane != nil && c.medium.lane.BER() >= c.berLimit()
}

func (c *cable) berLimit() float64 {
	if c.FEC {
		return maxBERWithFEC
	}
	return maxBER
}

// LaneName names a division of a port into lanes, such as "4x50".
func LaneName(lanes int) string { return fmt.Sprintf("%dx%d", lanes, 200/lanes) }

// LaneMap writes an end's lane numbers, such as "3,1,2,0".
func LaneMap(e *plan.End) string {
	var numbers []string
	for _, n := range e.LaneMap[:e.Lanes] {
		numbers = append(numbers, fmt.Sprint(n))
	}
	return strings.Join(numbers, ",")
}

// sound reports whether every state would pass. Once a link is up only the
// retry limit judges its error rate, so then Adapt is left out.
func (c *cable) sound() bool {
	for s := Reset; s < Up; s++ {
		if ok, _ := c.test(s); !ok && (s != Adapt || c.training.state != Up) {
			return false
		}
	}
	return true
}

// tuneTraining starts, stops or restarts a link after its settings are taken up.
func (c *cable) tuneTraining(fresh, changed, down bool) {
	t := &c.training
	switch {
	case down:
		if fresh || t.state != Off {
			c.enter(Off)
		}
	case fresh && c.Pretrained && c.sound():
		c.enter(Up)
	case t.state == Off, changed && (t.state != Up || !c.sound()):
		if t.state == Up {
			c.halves[0].count(&c.halves[0].counts.Retrains, trace.Retrains)
		}
		t.failures, t.failedIn = 0, Off
		c.enter(Reset)
	case changed:
		c.tunePower()
		for end := range c.halves {
			h := &c.halves[end]
			h.showCredits()
			h.setTimer()
			h.resume()
		}
	}
}

// retrain takes down a link over which a sender cannot get through.
func (c *cable) retrain(by *half) {
	by.count(&by.counts.Retrains, trace.Retrains)
	if c.training.progress {
		c.training.failures = 0
		c.enter(Reset)
		return
	}
	c.failAttempt()
}

func (c *cable) failAttempt() {
	t := &c.training
	t.failedIn = t.state
	if t.failures++; t.failures == MaxAttempts {
		c.enter(Failed)
	} else {
		c.enter(Reset)
	}
}

func (l *Links) onTrained(index uint32) {
	c := l.cables[index]
	t := &c.training
	if !t.timer.Fire(l.clock, l.trained, index) {
		return
	}
	if t.stuck {
		c.failAttempt()
		return
	}
	if ok, _ := c.test(t.state); ok {
		c.enter(t.state + 1)
		return
	}
	_, timeout := c.lasts(t.state)
	t.stuck = true
	t.timer.Set(l.clock, max(t.since+timeout, l.clock.Now()), l.trained, index)
	for end := range c.halves {
		c.halves[end].analyser.note(Row{At: l.clock.Now(), Kind: Stuck, State: t.state})
	}
}

func (c *cable) enter(s State) {
	t, now := &c.training, c.clock.Now()
	was := t.state
	t.state, t.since, t.stuck = s, now, false
	t.timer.Stop()
	if s > Off && s < Up {
		length, timeout := c.lasts(s)
		t.timer.Set(c.clock, now+min(length, timeout), c.trained, uint32(c.index))
	}
	if was == Up || s == Up {
		t.session++
		t.progress = false
		c.level(trace.LinkUp, trace.Truth(s == Up))
	}
	if s == Up && !t.wasUp {
		t.firstUp, t.wasUp = now, true
	}
	switch s {
	case Up:
		c.ledger.Port(trace.Trained, c.halves[0].port, 1)
	case Failed:
		c.ledger.Port(trace.LinkFailed, c.halves[0].port, 1)
	}
	c.moves++
	c.tunePower()
	for end := range c.halves {
		c.halves[end].follow(was, s)
	}
	if (was == Failed || s == Failed) && c.OnFailure != nil {
		c.OnFailure()
	}
}

// follow brings a direction into line with the link's new state. Frames with
// no ACK outlive a retrain, and are sent again after it.
func (h *half) follow(was, s State) {
	h.analyser.note(Row{At: h.clock.Now(), Kind: Entered, State: s})
	h.setStalled(0)
	switch {
	case s == Off || s == Failed || was == Up && h.Replay == plan.ReplayNone:
		h.flush()
	case was == Up:
		h.replay.repeatAll(AfterRetrain)
	case s == Up:
		h.silence = 0
		for vc := range h.channels {
			h.channels[vc].heard = h.channels[vc].returned
		}
	}
	h.showCredits()
	h.resume()
}
