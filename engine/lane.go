package engine

import (
	"cmp"
	"slices"
)

const (
	rankBits = 5
	// maxLanes bounds the search for the soonest.
	maxLanes = 24
	// laneEnd is the time, 40 hours on, from which a key has no room for an event's.
	laneEnd Time = 1 << (62 - rankBits)
)

// lane holds the events of one delay, in the order in which they fall due.
type lane struct {
	Ring[event]
	delay Time
	// rank is its place among the lanes, longest delay first. Of two lanes'
	// events for one instant, that with the longer delay was scheduled first.
	rank key
}

// key is the time of a lane's first event and the lane's rank, as one number
// that orders the lanes. An empty lane's is zero, which is after all others.
type key int64

func (l *lane) keyAt(t Time) key { return key(t-laneEnd)<<rankBits | l.rank }

func (l *lane) key() key {
	k := l.keyAt(l.At(0).at)
	if l.Len() == 0 {
		k = 0
	}
	return k
}

func (k key) time() Time { return Time(k>>rankBits) + laneEnd }
func (k key) rank() int  { return int(k & (1<<rankBits - 1)) }

// findSoonest compares all the keys without a branch: a processor cannot guess
// which lane is next, and a wrong guess costs more than looking at them all.
// Most fabrics have six lanes, two each for data, ACKs and pauses.
func (q *Queue) findSoonest() {
	k := &q.keys
	q.soonest = min(k[0], k[1], k[2], k[3], k[4], k[5])
	for i := 6; i < q.ranked; i++ {
		q.soonest = min(q.soonest, k[i])
	}
}

// Delay is a fixed time ahead, prepared for After.
type Delay struct {
	length Time
	lane   *lane // nil for a heap
}

// Prepare gives a delay that will be used often a lane, while lanes last.
func (q *Queue) Prepare(length Time) Delay {
	rank, found := slices.BinarySearchFunc(q.lanes[:q.ranked], length, func(l *lane, t Time) int { return cmp.Compare(t, l.delay) })
	if !found {
		if q.ranked == maxLanes {
			return Once(length)
		}
		added := &lane{delay: length}
		added.grow()
		lanes := slices.Insert(q.lanes[:q.ranked], rank, added)
		q.ranked, q.reach = len(lanes), max(q.reach, length)
		for i, l := range lanes {
			l.rank = key(i)
			q.keys[i] = l.key()
		}
		q.findSoonest()
	}
	return Delay{length, q.lanes[rank]}
}

// Once returns a delay that is too rare to deserve a lane.
func Once(length Time) Delay { return Delay{length: length} }

// Length returns how long the delay is.
func (d Delay) Length() Time { return d.length }

// After schedules an event d from now.
func (q *Queue) After(d Delay, kind Kind, arg uint32) {
	l, t := d.lane, q.now+d.length
	if l == nil || t >= laneEnd || l.full() {
		q.afterSlowly(d, kind, arg)
		return
	}
	if l.Len() == 0 {
		k := l.keyAt(t)
		q.keys[k.rank()], q.soonest = k, min(q.soonest, k)
	}
	l.put(q.stamp(t, kind, arg))
}

// afterSlowly is apart so that After calls nothing on its usual way.
//
//go:noinline
func (q *Queue) afterSlowly(d Delay, kind Kind, arg uint32) {
	if t := q.now + d.length; d.lane == nil || t >= laneEnd {
		q.At(t, kind, arg)
		return
	}
	d.lane.grow()
	q.After(d, kind, arg)
}
