package fabric

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/packet"
	"github.com/fabriclab/fabriclab/fabric/internal/why"
)

// Question names what Why is to explain.
type Question struct {
	about      subject
	index, job int
	port       string
	pair       int32
	packet     int64
	from, to   engine.Time
}

type subject uint8

const (
	aboutFlow subject = iota
	aboutPort
	aboutPacket
	aboutRank
)

// AboutFlow asks where a flow's time went. Flows count from 0, as in a Report.
func AboutFlow(flow int) Question { return Question{about: aboutFlow, index: flow} }

// AboutRank asks where the time of a rank of an MPI job went. Both count from 0.
func AboutRank(job, rank int) Question { return Question{about: aboutRank, job: job, index: rank} }

// AboutPort asks what a port, such as "s0:h0", did with its time.
func AboutPort(name string) Question { return Question{about: aboutPort, port: name} }

// AboutPacket asks for the way of one of a flow's packets, which count from 0.
func AboutPacket(flow int, psn int64) Question {
	return Question{about: aboutPacket, index: flow, pair: why.AnyPair, packet: psn}
}

// Question asks for the way of a data packet, or of the one that an ACK or a
// NAK answers. It is false for any other kind.
func (p *SniffedPacket) Question() (Question, bool) {
	pkt := &p.seen.Packet
	return Question{about: aboutPacket, index: int(pkt.Flow), pair: pkt.Pair, packet: pkt.PSN},
		!pkt.OfTree() && (pkt.Kind == packet.Data || pkt.Kind == packet.Ack || pkt.Kind == packet.NAK)
}

// Between narrows a question to a stretch of the run.
func (q Question) Between(from, to engine.Time) Question {
	q.from, q.to = max(from, 0), max(to, 1)
	return q
}
