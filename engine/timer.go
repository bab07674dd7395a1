package engine

// Timer is a deadline that can be moved cheaply. Moving it later, as a
// retransmit timer does on every ACK, schedules nothing: the one live event
// schedules itself again when it finds that it is early. The zero Timer is stopped.
//
// The timer's owner registers a handler, passes its kind and argument to each
// call, and has the handler call Fire.
type Timer struct {
	due, event      Time
	running, queued bool
}

// Set makes the timer fall due at t.
func (t *Timer) Set(q *Queue, at Time, kind Kind, arg uint32) {
	if t.move(at) {
		q.At(at, kind, arg)
	}
}

// SetAfter makes the timer fall due d from now.
func (t *Timer) SetAfter(q *Queue, d Delay, kind Kind, arg uint32) {
	if t.move(q.now + d.length) {
		q.After(d, kind, arg)
	}
}

// move changes the deadline, and reports whether that needs a new event.
func (t *Timer) move(at Time) bool {
	t.due, t.running = at, true
	if t.queued && at >= t.event {
		return false
	}
	t.event, t.queued = at, true
	return true
}

// Stop cancels the timer.
func (t *Timer) Stop() { t.running = false }

// Running reports whether the timer is set.
func (t *Timer) Running() bool { return t.running }

// Fire reports whether the timer has run out, and if so stops it.
func (t *Timer) Fire(q *Queue, kind Kind, arg uint32) bool {
	if !t.queued || t.event != q.now {
		return false // left over from a deadline that was moved earlier
	}
	t.queued = false
	if !t.running {
		return false
	}
	if t.due > q.now {
		t.Set(q, t.due, kind, arg)
		return false
	}
	t.running = false
	return true
}
