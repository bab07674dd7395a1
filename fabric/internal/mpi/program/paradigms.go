package program

import (
	"math/bits"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
)

func paradigm(counted string, count int64, size engine.Bytes, work engine.Time, jitter float64) map[string]setting.Value {
	return map[string]setting.Value{counted: setting.Count(count), "size": setting.Size(size), "work": setting.Time(work), "jitter": setting.Number(jitter)}
}

// phase works and then all-reduces, round after round.
func phase() Workload {
	return Workload{
		Name: "phase", LeastRanks: 1, uses: always(Compute, Allreduce),
		Defaults: paradigm("iterations", 20, 8*kib, 100*engine.Microsecond, 0.25),
		round: func(w *writer) bool {
			w.work(Compute, w.varied(w.Work))
			w.all(Allreduce, w.Size)
			return w.more(w.Iterations)
		},
	}
}

// divideAndConquer halves a problem down a binomial tree, shares the work, and merges the answers.
func divideAndConquer() Workload {
	return Workload{
		Name: "divide-and-conquer", LeastRanks: 1, uses: always(Compute),
		Defaults: paradigm("iterations", 1, 4*mib, 2*engine.Millisecond, 0),
		round: func(w *writer) bool {
			// A rank owns the parts of those from itself up to, but not including, itself + reach.
			share := func(rank, reach int) engine.Bytes {
				parts := func(n int) engine.Bytes { return w.Size * engine.Bytes(min(n, w.Ranks)) / engine.Bytes(w.Ranks) }
				return parts(rank+reach) - parts(rank)
			}
			reach := w.rank & -w.rank
			if w.rank == 0 {
				reach = 1 << bits.Len(uint(w.Ranks-1))
			} else {
				w.from(Recv, w.rank-reach, 0, share(w.rank, reach))
			}
			for half := reach / 2; half > 0; half /= 2 {
				if w.rank+half < w.Ranks {
					w.to(Send, w.rank+half, 0, share(w.rank+half, half))
				}
			}
			w.work(Compute, w.varied(w.Work/engine.Time(w.Ranks)))
			for half := 1; half < reach && w.rank+half < w.Ranks; half *= 2 {
				w.from(Recv, w.rank+half, 0, share(w.rank+half, half))
			}
			if w.rank > 0 {
				w.to(Send, w.rank-reach, 0, share(w.rank, reach))
			}
			return w.more(w.Iterations)
		},
	}
}

// pipeline passes each task through every rank in turn.
func pipeline() Workload {
	return Workload{
		Name: "pipeline", LeastRanks: 2, uses: always(Compute),
		Defaults: paradigm("tasks", 64, 4*kib, 20*engine.Microsecond, 0),
		round: func(w *writer) bool {
			if w.rank > 0 {
				w.from(Recv, w.rank-1, 0, w.Size)
			}
			w.work(Compute, w.varied(w.Work))
			if w.rank+1 < w.Ranks {
				w.to(Send, w.rank+1, 0, w.Size)
			}
			return w.more(w.Tasks)
		},
	}
}

// The two farms take the same settings and draw the same tasks, so that they can be compared.
func farm() map[string]setting.Value {
	defaults := paradigm("tasks", 64, kib, 100*engine.Microsecond, 0.9)
	defaults["serial"] = setting.Time(0)
	return defaults
}

func (w *writer) task(n int) engine.Time { return w.spread(w.Work, w.draw(n)) }

// answerSize is what a worker sends to rank 0.
const answerSize = 8

// masterWorker has rank 0 send each worker an equal number of tasks, and collect an answer from each.
func masterWorker() Workload {
	return Workload{
		Name: "master-worker", LeastRanks: 2, uses: always(Compute), Defaults: farm(),
		round: func(w *writer) bool {
			first := func(worker int) int { return w.Tasks * (worker - 1) / (w.Ranks - 1) }
			share := func(worker int) engine.Bytes { return min(w.Size*engine.Bytes(first(worker+1)-first(worker)), maxSize) }
			if w.rank == 0 {
				w.work(Compute, w.Serial)
				for worker := 1; worker < w.Ranks; worker++ {
					w.to(Send, worker, 0, share(worker))
				}
				for range w.Ranks - 1 {
					w.from(Recv, Any, 0, answerSize)
				}
				return false
			}
			if w.round == 0 {
				w.from(Recv, 0, 0, share(w.rank))
			}
			if task := first(w.rank) + w.round; task < first(w.rank+1) {
				w.work(Compute, w.task(task))
				return true
			}
			w.to(Send, 0, 0, answerSize)
			return false
		},
	}
}

// workPool has idle workers ask rank 0 for a task. The tag of the reply is the
// task's number, and one past the last tells a worker to stop.
func workPool() Workload {
	return Workload{
		Name: "work-pool", LeastRanks: 2, uses: always(Compute), Defaults: farm(),
		round: func(w *writer) bool {
			if w.rank > 0 {
				if task := int(w.last.Tag); w.round > 0 && task >= w.Tasks {
					return false
				} else if w.round > 0 {
					w.work(Compute, w.task(task))
				}
				w.to(Send, 0, 0, answerSize)
				w.from(Recv, 0, Any, w.Size)
				return true
			}
			switch task := w.round - 1; {
			case task < 0:
				w.work(Compute, w.Serial)
			case task < w.Tasks:
				w.to(Send, int(w.last.Source), task, w.Size)
			default:
				w.to(Send, int(w.last.Source), w.Tasks, 0)
			}
			more := w.more(w.Tasks + w.Ranks)
			if more {
				w.from(Recv, Any, 0, answerSize)
			}
			return more
		},
	}
}
