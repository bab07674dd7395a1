package packet

import (
	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/prefetch"
)

// ID names a packet in its pool.
type ID uint32

// None is no packet.
const None ID = 0

const pageSize = 1 << 9

// Records is the telemetry that a packet has gathered.
type Records struct {
	N    int
	Hops [plan.TelemetryHops]algos.Hop
}

// Add writes a switch's record. On a path too long for the header, it takes
// the place of the record with the shortest queue, if its own is no shorter.
func (r *Records) Add(hop algos.Hop) {
	if r.N < len(r.Hops) {
		r.Hops[r.N] = hop
		r.N++
		return
	}
	least := &r.Hops[0]
	for i := range r.Hops {
		if r.Hops[i].Queue < least.Queue {
			least = &r.Hops[i]
		}
	}
	if hop.Queue >= least.Queue {
		*least = hop
	}
}

// Pool owns all packets. It grows by pages, so a pointer to a packet stays
// good until that packet is freed. The zero Pool is ready.
type Pool struct {
	// OnFull is called when Limit packets exist at once, and must end the run.
	Limit  int
	OnFull func()

	pages   []*[pageSize]Packet
	records []*[pageSize]Records // made only for pages that need them
	free    ID
	made    ID
	live    int
}

// New returns a zeroed packet.
func (p *Pool) New() (ID, *Packet) {
	id := p.free
	if id == None {
		id = p.grow()
	}
	pkt := p.Get(id)
	p.free = pkt.next
	*pkt = Packet{}
	p.live++
	return id, pkt
}

func (p *Pool) grow() ID {
	p.made++
	if int(p.made) == p.Limit {
		p.OnFull()
	}
	if int(p.made/pageSize) == len(p.pages) {
		p.pages = append(p.pages, new([pageSize]Packet))
		p.records = append(p.records, nil)
	}
	return p.made
}

// Get returns a packet.
func (p *Pool) Get(id ID) *Packet {
	page := p.pages[id/pageSize]
	if page == nil { // the compiler's own check would read the page's first packet
		panic("packet: no such page")
	}
	return &page[id%pageSize]
}

// Prefetch asks the processor to bring a packet into its cache, and does not wait for it.
func (p *Pool) Prefetch(id ID) { prefetch.Line(p.Get(id)) }

// Records returns the telemetry of a packet that has the Telemetry flag.
func (p *Pool) Records(id ID) *Records {
	if p.records[id/pageSize] == nil {
		p.records[id/pageSize] = new([pageSize]Records)
	}
	return &p.records[id/pageSize][id%pageSize]
}

// Free takes a packet back.
func (p *Pool) Free(id ID) {
	p.Get(id).next = p.free
	p.free = id
	p.live--
}

// Live returns the number of packets in use.
func (p *Pool) Live() int { return p.live }

// FIFO is a queue chained through its packets. The zero FIFO is empty.
type FIFO struct {
	head, tail ID
	// Bytes is the total size on the wire.
	Bytes engine.Bytes
}

// Empty reports whether the queue holds no packet.
func (q *FIFO) Empty() bool { return q.head == None }

// Oldest returns the packet at the head, or None.
func (q *FIFO) Oldest() ID { return q.head }

// Newest returns the packet at the tail, or None.
func (q *FIFO) Newest() ID {
	if q.Empty() {
		return None
	}
	return q.tail
}

// Push adds a packet at the tail.
func (q *FIFO) Push(p *Pool, id ID, pkt *Packet) {
	pkt.next = None
	if q.head == None {
		q.head = id
	} else {
		p.Get(q.tail).next = id
	}
	q.tail = id
	q.Bytes += pkt.Size()
}

// Pop removes the packet at the head, which must exist.
func (q *FIFO) Pop(p *Pool) (ID, *Packet) {
	id := q.head
	pkt := p.Get(id)
	q.head = pkt.next
	q.Bytes -= pkt.Size()
	return id, pkt
}

// Evict puts the packet id in the place of the newest, which must exist.
// Afterwards id names the evicted packet.
func (q *FIFO) Evict(p *Pool, id ID) {
	in, out := p.Get(id), p.Get(q.tail)
	q.Bytes += in.Size() - out.Size()
	if in.Has(Telemetry) || out.Has(Telemetry) {
		a, b := p.Records(id), p.Records(q.tail)
		*a, *b = *b, *a
	}
	*in, *out = *out, *in
	out.next = None
}

// Each calls visit for each packet, head first.
func (q *FIFO) Each(p *Pool, visit func(*Packet)) {
	for id := q.head; id != None; id = p.Get(id).next {
		visit(p.Get(id))
	}
}
