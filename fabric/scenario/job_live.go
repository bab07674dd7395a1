package scenario

import (
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/fabric/internal/mpi/collective"
	"github.com/fabriclab/fabriclab/fabric/internal/mpi/program"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// resolveJobs fills in the plan's jobs, with their live settings.
func (s *Scenario) resolveJobs(p *plan.Plan) (err error) {
	if err := s.checkJobKeys(s.traffic.jobs); err != nil {
		return err
	}
	var views []view
	for i, j := range s.traffic.jobs {
		v := s.doc.job(i)
		views = append(views, v)
		j.ReduceCost, j.Slowdown = v.get("reduce_cost").Time(), v.get("slowdown").Number()
		j.Frequency, j.MemoryBound = v.get("frequency").Number(), v.get("memory_bound").Number()
		if computes := v.get("compute").Bool(); computes && j.trace != nil {
			j.Pace = 1 / v.get("gflops").Number()
		} else if computes {
			j.Pace = 1
		}
		if j.Slow, err = v.ranks("slow_ranks", "", len(j.Hosts)); err != nil {
			return err
		}
		if j.Scaled, err = v.ranks("scaled_ranks", "all", len(j.Hosts)); err != nil {
			return err
		}
		for f := range program.Functions {
			if collective.Choices(f) != nil {
				j.Algorithms[f] = collective.Algorithm(v.get(f.Word()).Text())
				s.notes.use(v.section[f.Word()], collective.Chooses(f, j.Program.Uses()), "the job never calls "+f.String())
			}
			if j.Algorithms[f] == collective.InSwitch && len(s.net.Nodes) == s.net.Hosts {
				return v.at(f.Word()).fault("this topology has no switch to reduce in", "choose another algorithm")
			}
		}
		s.notes.useJob(v, &j)
		p.Jobs = append(p.Jobs, j.Job)
	}
	s.notes.useUnder(s.doc.table(mpiTable).section, views, "every job has its own")
	return s.resolvePower(p)
}

// ranks reads a set of ranks.
func (v view) ranks(field, usual string, count int) (program.Ranks, error) {
	text := v.get(field).Or(setting.Text(usual)).Text()
	if text == "" {
		return nil, nil
	}
	set, fault := program.ParseRanks(text, count)
	if fault != nil {
		return nil, v.at(field).fault(fault.Cause, fault.Fix)
	}
	return set, nil
}

func (n *notes) useJob(v view, j *job) {
	if j.trace != nil && j.trace.Warning != nil {
		n.warn(textfile.Printable(j.trace.Warning.Error()))
	}
	works := j.Program.Uses()&program.SetOf(program.Compute, program.Kernel) != 0
	computes := works && j.Pace > 0
	for _, field := range [...]string{"slow_ranks", "slowdown", "gflops", "memory_bound", "jitter", "stall", "imbalance"} {
		n.alike.note(v.section[field], computes, "the job does not compute")
	}
	n.use(v.changed("compute"), works, "the job never computes")
	for _, field := range [...]string{"work", "serial"} {
		n.use(v.section[field], j.Pace > 0, "compute is off")
	}
	n.use(v.section["reduce_cost"], j.Program.Uses().Reduces(), "the job reduces nothing")
	n.use(v.section["size"], v.get("collective").Text() != program.Barrier.Word(), "the collective is a barrier")
	n.use(v.section["placement"], sharesNodes(j.Job), "each rank has a node to itself")
	n.alike.note(v.changed("placement"), slices.ContainsFunc(j.Hosts, func(h topology.NodeID) bool { return h != j.Hosts[0] }), "all the ranks are on one node")
	n.use(v.section["slowdown"], v.has("slow_ranks"), "slow_ranks names none")
	for _, field := range [...]string{"scaled_ranks", "memory_bound"} {
		n.use(v.section[field], j.Frequency < 1, "frequency is 1")
	}
	for _, field := range [...]string{"jitter", "stall"} {
		n.use(v.section[field], v.get("imbalance").Bool(), "imbalance is off")
	}
}

// sharesNodes reports whether any ranks of a job are on one node. If so, the first is among them.
func sharesNodes(j plan.Job) bool { return slices.Contains(j.Hosts[1:], j.Hosts[0]) }

func (s *Scenario) resolvePower(p *plan.Plan) error {
	v := s.doc.table(powerTable)
	watts := func(field string) plan.Watts { return plan.Watts(v.get(field).Number()) }
	p.Power = plan.Wattage{
		Idle: watts("idle"), Busy: watts("busy"), Asleep: watts("asleep"), Waking: watts("waking"), Switch: watts("switch"), Port: watts("port"),
		SleepAfter: v.get("sleep_after").Or(setting.Time(engine.Never)).Time(), WakeTime: v.get("wake_time").Time(),
		Cores: int(v.get("cores").Count()), Cabinet: int(v.get("cabinet").Count()),
	}
	for _, field := range [...]string{"asleep", "waking", "wake_time"} {
		s.notes.use(v.section[field], v.has("sleep_after"), "sleep_after is not set")
	}
	s.notes.alike.note(v.section["waking"], p.Power.WakeTime > 0, "wake_time is 0")
	if !v.has("cores") {
		return nil
	}
	ranks := make([]int, s.net.Hosts)
	for i := range p.Jobs {
		for _, host := range p.Jobs[i].Hosts {
			if ranks[host]++; ranks[host] > p.Power.Cores {
				return v.at("cores").fault(s.net.Nodes[host].Name+" has more ranks than cores, and each rank needs its own", "raise cores, or spread the ranks")
			}
		}
	}
	return nil
}

// jobInForce returns a setting of a job, or of the first for [mpi].
func (s *Scenario) jobInForce(a address) (setting.Value, bool) {
	if a.index >= len(s.traffic.jobs) {
		return setting.Value{}, false
	}
	j, perNode := &s.traffic.jobs[a.index], 0
	for _, host := range j.Hosts {
		if host == j.Hosts[0] {
			perNode++
		}
	}
	derived := map[string]setting.Value{
		"name": setting.Text(j.Name), "ranks": setting.Count(int64(len(j.Hosts))), "ranks_per_node": setting.Count(int64(perNode)),
	}
	return s.doc.job(a.index).get(a.field).Or(j.workload.Defaults[a.field]).Or(derived[a.field]), true
}

// jobKnobs lists the algorithms of the collectives that the jobs call.
func (s *Scenario) jobKnobs() (knobs []address) {
	for f := range program.Functions {
		for i := range s.traffic.jobs {
			if collective.Chooses(f, s.traffic.jobs[i].Program.Uses()) && !s.doc.element(jobsTable, i).has(f.Word()) {
				knobs = append(knobs, address{scope{table: mpiTable}, f.Word()})
			}
		}
	}
	return knobs
}
