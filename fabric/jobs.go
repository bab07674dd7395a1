package fabric

import (
	"slices"

	"github.com/fabriclab/fabriclab/fabric/internal/message"
	"github.com/fabriclab/fabriclab/fabric/internal/mpi"
)

// startJobs starts the plan's MPI jobs, if it has any.
func (f *Fabric) startJobs() {
	if len(f.plan.Jobs) == 0 {
		return
	}
	f.jobs = mpi.New(f.plan, &f.clock, &f.ledger.Tap, message.New(f.plan, f.wires, f.traffic, f.switches))
	for i := range f.plan.Jobs {
		f.firstStart = min(f.firstStart, f.plan.Jobs[i].Start)
	}
}

// jobsAre reports whether some job is in a state.
func (f *Fabric) jobsAre(state message.State) bool {
	return f.jobs != nil && slices.ContainsFunc(f.jobs.Jobs, func(j *mpi.Job) bool { return j.State() == state })
}

func (f *Fabric) jobsDone() bool { return f.jobs == nil || f.jobs.Layer.Done() }

// jobDemands marks the ports that lead to the jobs' hosts as likely to queue, that of a first rank most.
func (f *Fabric) jobDemands(all []demand) {
	for i := range f.plan.Jobs {
		for rank, host := range f.plan.Jobs[i].Hosts {
			for _, port := range f.plan.Graph.Nodes[host].Ports {
				in := &all[port.Peer()]
				all[port].carries, in.carries = true, true
				in.pressure = max(in.pressure, 1+1/float64(rank+2))
			}
		}
	}
}

// jobsEnding words the end of a run that a job brought about, or is empty.
func (f *Fabric) jobsEnding() string {
	if f.jobs == nil || f.deadlock != nil || f.stopped != Deadlock && f.stopped != Failed {
		return ""
	}
	for i, j := range f.jobs.Jobs {
		switch j.State() {
		case message.Failed:
			return f.plan.Jobs[i].Name + " failed: " + j.Fault()
		case message.Stuck:
			return "MPI deadlock: " + j.Waits()[0].Text
		}
	}
	return ""
}
