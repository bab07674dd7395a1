package engine

import (
	"math"
	"slices"
	"testing"
)

type firing struct {
	at  Time
	arg uint32
}

// cascade runs a seeded storm of events that schedule more, and lists them as
// they fire. More delays are used than there are lanes.
func cascade(lanes bool, firstSeq uint32, start Time) []firing {
	q := &Queue{seq: firstSeq, now: start}
	random := NewRand(7, "test")
	var fired []firing
	var kind Kind
	var made uint32
	spawn := func() {
		d := Once(Time(random.IntN(2 * maxLanes)))
		if lanes {
			d = q.Prepare(d.Length())
		}
		made++
		q.After(d, kind, made)
	}
	kind = q.Register(func(arg uint32) {
		fired = append(fired, firing{q.Now() - start, arg})
		if made < 20_000 {
			for range 1 + random.IntN(2) {
				spawn()
			}
		}
	})
	spawn()
	for q.Next() != Never {
		q.Run(Never, 97)
	}
	return fired
}

func TestEventsFireByTimeThenBySchedulingOrder(t *testing.T) {
	heap := cascade(false, 0, 0)
	if len(heap) < 20_000 {
		t.Fatalf("only %d events fired", len(heap))
	}
	// Arguments count up as events are scheduled.
	for i := 1; i < len(heap); i++ {
		if a, b := heap[i-1], heap[i]; a.at > b.at || a.at == b.at && a.arg > b.arg {
			t.Fatalf("%v fired before %v", a, b)
		}
	}
	if !slices.Equal(cascade(true, 0, 0), heap) {
		t.Error("lanes changed the order")
	}
	if !slices.Equal(cascade(true, math.MaxUint32-5000, 0), heap) {
		t.Error("the sequence wrapping round changed the order")
	}
	if !slices.Equal(cascade(true, 0, laneEnd-heap[len(heap)/2].at), heap) {
		t.Error("passing the end of the lanes' time changed the order")
	}
}

func TestAWarmerSeesEventsBeforeTheyFire(t *testing.T) {
	var q Queue
	var fired, shown uint32
	kind := q.Register(func(uint32) { fired++ })
	q.Warm(kind, func(args []uint32) {
		for _, arg := range args {
			if shown++; arg < fired || arg > fired+warmLead+WarmBatch {
				t.Fatalf("shown event %d when %d had fired", arg, fired)
			}
		}
	})
	for arg := range uint32(2 * warmLane) {
		q.After(q.Prepare(1), kind, arg)
	}
	if q.Run(Never, math.MaxInt); fired != 2*warmLane || shown < warmLane {
		t.Errorf("%d fired and %d were shown", fired, shown)
	}
}

func TestRunStopsBeforeItsLimit(t *testing.T) {
	var q Queue
	var fired []Time
	kind := q.Register(func(uint32) { fired = append(fired, q.Now()) })
	q.At(9, kind, 0)
	q.At(10, kind, 0)
	if !q.Run(10, 100) || q.Now() != 10 || !slices.Equal(fired, []Time{9}) || q.Next() != 10 {
		t.Errorf("now %d, fired %v, next %d", q.Now(), fired, q.Next())
	}
}

func TestSchedulingInThePastPanics(t *testing.T) {
	var q Queue
	q.Run(10, 1)
	defer func() {
		if recover() == nil {
			t.Error("no panic")
		}
	}()
	q.At(9, 0, 0)
}

func TestTimerFiresOnceAtItsLatestDeadline(t *testing.T) {
	for name, c := range map[string]struct {
		deadlines []Time
		stop      bool
		want      []Time
	}{
		"moved later":      {deadlines: []Time{10, 20, 30}, want: []Time{30}},
		"moved earlier":    {deadlines: []Time{30, 10}, want: []Time{10}},
		"earlier and back": {deadlines: []Time{30, 10, 30}, want: []Time{30}},
		"stopped":          {deadlines: []Time{10}, stop: true},
	} {
		var q Queue
		var timer Timer
		var fired []Time
		q.Register(func(uint32) {
			if timer.Fire(&q, 0, 0) {
				fired = append(fired, q.Now())
			}
		})
		for _, at := range c.deadlines {
			timer.Set(&q, at, 0, 0)
		}
		if c.stop {
			timer.Stop()
		}
		q.Run(100, 100)
		if !slices.Equal(fired, c.want) {
			t.Errorf("%s: fired at %v, want %v", name, fired, c.want)
		}
	}
}
