// Package collective turns an MPI collective into the messages that one rank
// sends and receives, a step at a time. It is pure calculation.
package collective

import (
	"math/bits"
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/mpi/program"
)

// Algorithm is a way to carry out a collective, by its name in a scenario.
type Algorithm string

// The algorithms.
const (
	Auto          Algorithm = "auto"
	Binomial      Algorithm = "binomial"
	Bruck         Algorithm = "bruck"
	Dissemination Algorithm = "dissemination"
	Doubling      Algorithm = "recursive-doubling"
	InSwitch      Algorithm = "switch"
	Linear        Algorithm = "linear"
	Pairwise      Algorithm = "pairwise"
	Rabenseifner  Algorithm = "rabenseifner"
	Ring          Algorithm = "ring"
)

// doublingUpTo is the largest all-reduce for which Auto means Doubling, and not Rabenseifner.
const doublingUpTo = 16 * 1024 * engine.Byte

// Choices lists the algorithms that a scenario can choose for a function, the
// default first. It is nil for one that follows another: see Family.
func Choices(f program.Function) []Algorithm {
	switch f {
	case program.Barrier:
		return []Algorithm{Dissemination, Binomial, InSwitch}
	case program.Bcast:
		return []Algorithm{Binomial, Linear, Ring}
	case program.Reduce, program.Gather, program.Scatter:
		return []Algorithm{Binomial, Linear}
	case program.Allreduce:
		return []Algorithm{Auto, Ring, Doubling, Rabenseifner, Binomial, InSwitch}
	case program.Allgather:
		return []Algorithm{Ring, Bruck, Linear}
	case program.ReduceScatter:
		return []Algorithm{Ring, Pairwise, Binomial}
	case program.Alltoall:
		return []Algorithm{Pairwise, Bruck, Linear}
	case program.Alltoallv:
		return []Algorithm{Pairwise, Linear}
	case program.Scan:
		return []Algorithm{Doubling, Linear}
	}
	return nil
}

// Family returns the function whose choice of algorithm f follows. Gatherv and
// Scatterv have no choice, as only their root knows the sizes.
func Family(f program.Function) program.Function {
	switch f {
	case program.Iallreduce:
		return program.Allreduce
	case program.Allgatherv:
		return program.Allgather
	case program.Exscan:
		return program.Scan
	}
	return f
}

// Chooses reports whether the choice of algorithm for f matters to a program that uses some functions.
func Chooses(f program.Function, uses program.Set) bool {
	for other := range program.Functions {
		if Family(other) == f && uses.Has(other) {
			return Choices(f) != nil
		}
	}
	return false
}

// None stands for the peer of a step that does not send, or does not receive.
const None = -1

// Step is one exchange: a receive and a send are posted, and then both are awaited.
type Step struct {
	To, From int
	// offset and Size say which bytes of the whole vector are sent. They wrap round its end.
	offset, Size engine.Bytes
	// Combine is true if what arrives is reduced into the rank's own, and not just stored.
	Combine bool
	// More is true if the next step is posted without waiting for this one.
	More bool
	// InSwitch is true for an all-reduce in the switches, among the first rank of each node.
	InSwitch bool
}

func nothing() Step { return Step{To: None, From: None} }

// Schedule is one rank's part in one collective.
type Schedule struct {
	call        program.Call
	rank, ranks int
	// members lists the ranks of a group that a stage runs within, or is nil for all.
	members []int32
	// parts is how many blocks the vector is cut into, or zero if they are the call's own.
	parts int
	// starts holds where each of the call's own blocks begins, if they are uneven.
	starts []engine.Bytes

	stages      []stage
	stage, next int
}

// stage is so many steps, each worked out when it is reached.
type stage struct {
	steps int
	step  func(s *Schedule, i int) Step
}

// Begin starts the schedule of a call. node lists, in order, the ranks on the caller's node.
func (s *Schedule) Begin(c *program.Call, by Algorithm, rank, ranks int, node []int32) {
	*s = Schedule{call: *c, rank: rank, ranks: ranks, stages: s.stages[:0], starts: s.starts[:0]}
	if !c.Function.Rooted() {
		s.call.Peer = 0
	}
	if c.Blocks != nil {
		s.starts = append(s.starts, 0)
		for i, size := range c.Blocks {
			s.starts = append(s.starts, s.starts[i]+size)
		}
	}
	if by == InSwitch {
		s.members, s.ranks = node, len(node)
		s.rank, _ = slices.BinarySearch(node, int32(rank))
	}
	s.choose(Family(c.Function), by)
}

func (s *Schedule) add(steps int, step func(*Schedule, int) Step) {
	s.stages = append(s.stages, stage{steps, step})
}

func (s *Schedule) choose(f program.Function, by Algorithm) {
	depth, others := s.depth(), s.ranks-1
	switch {
	case f == program.Allreduce || f == program.Barrier:
		s.chooseAllreduce(by)
	case f == program.Bcast && by == Ring:
		s.parts = s.ranks
		s.add(depth, (*Schedule).treeScatter)
		s.add(others, (*Schedule).ringGather)
	case f == program.Bcast && by == Binomial:
		s.add(depth, (*Schedule).treeDown)
	case f == program.Reduce && by == Binomial:
		s.add(depth, (*Schedule).treeUp)
	case f == program.Scatter && by == Binomial:
		s.add(depth, (*Schedule).treeScatter)
	case f == program.Gather && by == Binomial:
		s.add(depth, (*Schedule).treeGather)
	case f == program.Bcast || f == program.Scatter || f == program.Scatterv:
		s.add(s.fan(), (*Schedule).fanOut)
	case f == program.Reduce || f == program.Gather || f == program.Gatherv:
		s.add(s.fan(), (*Schedule).fanIn)
	case f == program.ReduceScatter && by == Ring:
		s.add(others, (*Schedule).ringReduce)
	case f == program.ReduceScatter && by == Binomial:
		s.add(depth, (*Schedule).treeUp)
		s.add(s.fan(), (*Schedule).fanOut)
	case f == program.Allgather && by == Ring:
		s.add(others, (*Schedule).ringGather)
	case f == program.Allgather && by == Bruck:
		s.add(depth, (*Schedule).bruckGather)
	case f == program.Scan && by == Doubling:
		s.add(depth, (*Schedule).doublingScan)
	case f == program.Scan:
		s.add(others, (*Schedule).linearScan)
	case by == Bruck:
		s.add(depth, (*Schedule).bruckExchange)
	case by == Linear:
		s.add(others, (*Schedule).allAtOnce)
	default:
		s.add(others, (*Schedule).pairwise)
	}
}

func (s *Schedule) chooseAllreduce(by Algorithm) {
	lg := bits.Len(uint(s.ranks)) - 1
	switch {
	case by == Dissemination:
		s.add(s.depth(), (*Schedule).disseminate)
	case by == Ring:
		s.parts = s.ranks
		s.add(s.ranks-1, (*Schedule).ringReduce)
		s.add(s.ranks-1, (*Schedule).ringGather)
	case by == Binomial || by == InSwitch:
		s.add(s.depth(), (*Schedule).treeUp)
		if by == InSwitch && s.rank == 0 {
			s.add(1, (*Schedule).inSwitch)
		}
		s.add(s.depth(), (*Schedule).treeDown)
	case by == Doubling || by == Auto && s.call.Size <= doublingUpTo:
		s.add(1, (*Schedule).fold)
		s.add(lg, (*Schedule).double)
		s.add(1, (*Schedule).unfold)
	default:
		s.parts = 1 << lg
		s.add(1, (*Schedule).fold)
		s.add(lg, (*Schedule).halve)
		s.add(lg, (*Schedule).regather)
		s.add(1, (*Schedule).unfold)
	}
}

// Next returns the next step, and false once there are no more.
func (s *Schedule) Next() (Step, bool) {
	for s.stage < len(s.stages) {
		st := s.stages[s.stage]
		if s.next == st.steps {
			s.stage, s.next = s.stage+1, 0
			continue
		}
		step := st.step(s, s.next)
		s.next++
		step.More = step.More && s.next < st.steps
		if step.To != None || step.From != None || step.InSwitch {
			step.To, step.From = s.member(step.To), s.member(step.From)
			return step, true
		}
	}
	return Step{}, false
}

func (s *Schedule) member(i int) int {
	if s.members == nil || i == None {
		return i
	}
	return int(s.members[i])
}

// depth returns ⌈lg P⌉.
func (s *Schedule) depth() int { return bits.Len(uint(s.ranks - 1)) }

// around returns the rank so far round the ring from another, either way.
func (s *Schedule) around(rank, by int) int { return (rank + by + 2*s.ranks) % s.ranks }

// start returns where a block begins. Past the last block it goes round again.
func (s *Schedule) start(block int) engine.Bytes {
	switch {
	case s.parts > 0:
		return s.call.Size * engine.Bytes(block) / engine.Bytes(s.parts)
	case len(s.starts) > 0:
		return s.starts[block%s.ranks] + engine.Bytes(block/s.ranks)*s.starts[s.ranks]
	}
	return s.call.Size * engine.Bytes(block)
}

// blocks returns a step that sends so many blocks.
func (s *Schedule) blocks(to, from, first, count int) Step {
	return Step{To: to, From: from, offset: s.start(first), Size: s.start(first+count) - s.start(first)}
}

// whole returns a step that sends the whole vector.
func (s *Schedule) whole(to, from int) Step {
	if s.call.Function == program.ReduceScatter {
		return s.blocks(to, from, 0, s.ranks)
	}
	return Step{To: to, From: from, Size: s.call.Size}
}

func combined(step Step) Step {
	step.Combine = true
	return step
}
