package message

import (
	"cmp"
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
)

// Counts is what a job has asked of the layer. It converts to
// fabric.MessagingCounts, which says what each field means.
type Counts struct {
	Mini, Eager, Rendezvous, Local, Bare, Puts, Gets int64
	Active, Unexpected, Reductions                   int64
	Requests, Grants, Recalls                        int64
	QueuePairs                                       int64
	CPUMicros                                        float64
	Memory, Heap                                     engine.Bytes
}

func (c *Counts) count(p protocol) {
	switch p {
	case mini:
		c.Mini++
	case eager:
		c.Eager++
	case local:
		c.Local++
	case rendezvous:
		c.Rendezvous++
	case bare:
		c.Bare++
	case put:
		c.Puts++
	case get:
		c.Gets++
	}
}

// Counts returns a job's counts so far.
func (l *Layer) Counts(job int) Counts {
	j := l.jobs[job]
	c := j.counts
	for i := range j.ranks {
		b := j.ranks[i].Buffers()
		c.Memory, c.Heap = max(c.Memory, b.Memory), max(c.Heap, b.HeapMax)
		c.CPUMicros += j.ranks[i].Usage().Messaging.Micros()
	}
	return c
}

// PacketSizes counts the jobs' packets that have reached a host, in bins of
// 128 bytes on the wire. ACKs are among them.
func (l *Layer) PacketSizes() []int64 { return slices.Clone(l.ledger.Sizes) }

// Usage is what a rank's CPU has done. For the rest of the time it has polled.
type Usage struct {
	compute, Messaging engine.Time
}

// Usage returns what the rank's CPU has done by now.
func (r *Rank) Usage() Usage {
	u, now := r.usage, r.layer.clock.Now()
	if r.current != 0 && !r.background {
		u.Messaging -= max(r.busyUntil-now, 0)
		now = max(now, r.busyUntil)
	}
	if r.call == computing && !r.asleep {
		u.compute -= max(r.alarm-now, 0)
	}
	return u
}

// Buffers is the state of a rank's receive memory.
type Buffers struct {
	// Memory is that of its slots. heap is what unexpected messages hold beside it.
	Memory, heap, HeapMax engine.Bytes
	// Of the slots, filled hold data and free are promised to nobody. The rest
	// are credits in peers' hands. Without a limit, Slots is the most ever filled.
	Slots, free, filled int
	// waiting counts the peers that have asked for credit and have had no answer.
	waiting int
}

// Buffers returns the state of the rank's receive memory.
func (r *Rank) Buffers() Buffers {
	l := r.layer
	b := Buffers{heap: r.heap, HeapMax: r.heapMax, filled: int(r.filled), waiting: r.waiters.Len()}
	switch {
	case l.Verbs, l.Buffers == plan.BuffersUnlimited:
		b.Slots, b.free = int(r.filledMax), int(r.filledMax-r.filled)
	case l.Buffers == plan.BuffersPool:
		b.Slots, b.free = int(l.PoolSlots), int(r.free)
	default:
		b.Slots = int(l.PeerSlots) * (len(r.job.ranks) - 1)
	}
	b.Memory = engine.Bytes(b.Slots) * l.Slot
	return b
}

// Pending is a request that is not done.
type Pending struct {
	op op
	Envelope
}

// Pending lists the rank's requests that are not done. It looks at those of all ranks.
func (r *Rank) Pending() []Pending {
	var all []Pending
	for id := range r.layer.requests.made {
		if q := r.layer.requests.get(id + 1); q.owner == r && !q.done {
			all = append(all, Pending{q.op, q.Envelope})
		}
	}
	return all
}

// Unexpected lists the messages that have reached the rank and found no receive, oldest first.
func (r *Rank) Unexpected() []Envelope {
	var entries []*entry
	for _, b := range r.binsOf(Any) {
		for id := b.unexpected.head; id != 0; id = entries[len(entries)-1].next {
			entries = append(entries, r.layer.entry(unexpected, id))
		}
	}
	slices.SortFunc(entries, func(a, b *entry) int { return cmp.Compare(a.order, b.order) })
	all := make([]Envelope, len(entries))
	for i, e := range entries {
		all[i] = e.Envelope
	}
	return all
}
