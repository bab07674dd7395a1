package engine

// heap is a binary heap of events, soonest first.
type heap []event

func (h *heap) push(e event) {
	*h = append(*h, e)
	events, i := *h, len(*h)-1
	for i > 0 && e.before(events[(i-1)/2]) {
		events[i] = events[(i-1)/2]
		i = (i - 1) / 2
	}
	events[i] = e
}

// pop removes and returns the soonest event, which must exist.
func (h *heap) pop() event {
	events := *h
	n, i := len(events)-1, 0
	top, e := events[0], events[n]
	for child := 1; child < n; child = 2*i + 1 {
		child -= int(events[child+1].lead(events[child]) >> 63)
		if !events[child].before(e) {
			break
		}
		events[i], i = events[child], child
	}
	events[i], *h = e, events[:n]
	return top
}

// soonest returns the time of the first event, or Never.
func (h heap) soonest() Time {
	if len(h) == 0 {
		return Never
	}
	return h[0].at
}
