package packet

import "math/bits"

// Turns decides which class sends next at one port: Control first, and the
// priorities in rotation, a packet each, unless they have weights.
type Turns struct {
	last   Class
	run    uint8
	shares *shares
}

// controlRun is how many control packets may go in a row while data waits.
// Without a bound, the headers of trimmed packets could keep data out for ever.
const controlRun = 64

// Next returns the class whose turn it is among a set that is not empty.
func (t *Turns) Next(waiting ClassSet) Class {
	if waiting == t.last.Set() && t.shares == nil { // as it usually is
		t.run = 0
		return t.last
	}
	return t.among(waiting)
}

func (t *Turns) among(waiting ClassSet) Class {
	data := waiting &^ Control.Set()
	if data != waiting {
		if data == 0 {
			return Control
		}
		if t.run < controlRun {
			t.run++
			return Control
		}
	}
	if t.shares != nil {
		t.run = 0
		return t.shares.earliest(data)
	}
	if later := data &^ (2*t.last.Set() - 1); later != 0 {
		data = later
	}
	t.last, t.run = data.Lowest(), 0
	return t.last
}

// Lowest returns the lowest class in a set that is not empty.
func (s ClassSet) Lowest() Class { return Class(bits.TrailingZeros16(uint16(s))) }

// All yields the classes in a set, lowest first.
func (s ClassSet) All(yield func(Class) bool) {
	for s != 0 && yield(s.Lowest()) {
		s &= s - 1
	}
}
