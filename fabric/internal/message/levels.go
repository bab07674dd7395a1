package message

import "github.com/fabriclab/fabriclab/fabric/internal/trace"

// To an observer, jobs are numbered after the flows, and all their ranks after
// them. A job's levels are the sums of its ranks', or for shares of time the means.

// levels holds a value for each signal from trace.MessagingCPU on.
type levels [trace.Var - trace.MessagingCPU]int64

func (r *Rank) levels() levels {
	b, now := r.Buffers(), levels{}
	set := func(s trace.Signal, value int64) { now[s-trace.MessagingCPU] = value }
	if r.current != 0 && !r.background {
		set(trace.MessagingCPU, 1)
	} else if r.call == computing && !r.asleep {
		set(trace.Computing, 1)
	}
	set(trace.SlotsFree, int64(b.free))
	set(trace.SlotsFilled, int64(b.filled))
	set(trace.CreditsOut, int64(b.Slots-b.free-b.filled))
	set(trace.Waiters, int64(b.waiting))
	set(trace.ReceiveMemory, int64(b.Memory+b.heap))
	set(trace.UnexpectedBytes, int64(b.heap))
	return now
}

// show tells the observer of the rank's levels that have changed, and of its job's.
func (r *Rank) show() {
	l, j := r.layer, r.job
	for i, value := range r.levels() {
		if value == r.shown[i] {
			continue
		}
		j.shown[i] += value - r.shown[i]
		r.shown[i] = value
		signal := trace.MessagingCPU + trace.Signal(i)
		l.ledger.Flow(signal, l.plan.FlowOfRank(int(r.id)), float64(value))
		l.ledger.Flow(signal, l.plan.FlowOfJob(j.index), j.level(signal))
	}
}

func (j *job) level(s trace.Signal) float64 {
	sum := float64(j.shown[s-trace.MessagingCPU])
	if s == trace.MessagingCPU || s == trace.Computing {
		return sum / float64(len(j.ranks))
	}
	return sum
}

// Levels gives the present levels of a job or a rank, by its number among the flows.
func (l *Layer) Levels(flow int32, set func(trace.Signal, float64)) {
	if rank := flow - l.plan.FlowOfRank(0); rank >= 0 {
		r := &l.ranks[rank]
		r.show()
		for i, value := range r.shown {
			set(trace.MessagingCPU+trace.Signal(i), float64(value))
		}
		return
	}
	j := l.jobs[flow-l.plan.FlowOfJob(0)]
	for i := range j.ranks {
		j.ranks[i].show()
	}
	for s := trace.MessagingCPU; s < trace.Var; s++ {
		set(s, j.level(s))
	}
}
