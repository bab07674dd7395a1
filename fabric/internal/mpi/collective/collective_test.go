package collective

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/mpi/program"
)

// cell is one byte of a vector: bit r is set if rank r's contribution is in it.
type cell uint64

// play runs all ranks' schedules with no buffering, so that a send ends only
// when it meets its receive, and calls move for each message as it is sent.
// The function that move returns is called when it is received.
func play(t *testing.T, calls []program.Call, by Algorithm, perNode int, move func(from int, s Step) func(combine bool)) {
	t.Helper()
	type posted struct {
		peer    int
		combine bool
		land    func(bool)
	}
	type rank struct {
		Schedule
		sends, receives []posted
		landed          []posted
		inSwitch, done  bool
	}
	ranks := make([]rank, len(calls))
	for i := range ranks {
		var node []int32
		for r := i / perNode * perNode; r < min(len(ranks), (i/perNode+1)*perNode); r++ {
			node = append(node, int32(r))
		}
		ranks[i].Begin(&calls[i], by, i, len(ranks), node)
	}
	for moved := true; moved; {
		moved = false
		var leaders []int
		for i := range ranks {
			r := &ranks[i]
			if r.inSwitch {
				leaders = append(leaders, i)
			}
			if r.done || r.inSwitch || len(r.sends)+len(r.receives) > 0 {
				continue
			}
			for _, m := range r.landed {
				m.land(m.combine)
			}
			r.landed, moved = nil, true
			for more := true; more; {
				s, ok := r.Next()
				r.done, r.inSwitch, more = !ok, s.InSwitch, s.More
				if ok && s.From != None {
					r.receives = append(r.receives, posted{peer: s.From, combine: s.Combine})
				}
				if ok && s.To != None {
					r.sends = append(r.sends, posted{peer: s.To, land: move(i, s)})
				}
			}
		}
		if len(leaders) == (len(ranks)+perNode-1)/perNode {
			for _, from := range leaders {
				for _, to := range leaders {
					if to != from {
						ranks[to].landed = append(ranks[to].landed, posted{combine: true, land: move(from, Step{To: to, Size: calls[0].Size})})
					}
				}
				ranks[from].inSwitch, moved = false, true
			}
		}
		for i := range ranks {
			ranks[i].sends = slices.DeleteFunc(ranks[i].sends, func(m posted) bool {
				to := &ranks[m.peer]
				n := slices.IndexFunc(to.receives, func(p posted) bool { return p.peer == i })
				if n >= 0 {
					m.combine, moved = to.receives[n].combine, true
					to.landed, to.receives = append(to.landed, m), slices.Delete(to.receives, n, n+1)
				}
				return n >= 0
			})
		}
	}
	if i := slices.IndexFunc(ranks, func(r rank) bool { return !r.done }); i >= 0 {
		t.Fatalf("rank %d never ends: %+v", i, ranks[i].receives)
	}
}

func each(t *testing.T, f program.Function, check func(t *testing.T, by Algorithm, ranks, root int)) {
	t.Helper()
	algorithms := Choices(Family(f))
	if algorithms == nil {
		algorithms = []Algorithm{""}
	}
	for _, by := range algorithms {
		t.Run(fmt.Sprint(f, "/", by), func(t *testing.T) {
			for ranks := 1; ranks <= 19 && !t.Failed(); ranks++ {
				check(t, by, ranks, ranks*2/3)
			}
		})
	}
}

func TestEveryByteEndsWhereItShould(t *testing.T) {
	const vector = 37
	for _, f := range []program.Function{
		program.Bcast, program.Reduce, program.Allreduce, program.Scan, program.Gather, program.Gatherv,
		program.Scatter, program.Scatterv, program.Allgather, program.Allgatherv, program.ReduceScatter,
	} {
		each(t, f, func(t *testing.T, by Algorithm, ranks, root int) {
			call, owners := program.Call{Function: f, Peer: int32(root), Size: vector}, make([]int, vector)
			if f >= program.Gather && f <= program.ReduceScatter {
				call.Size, owners = 2, nil
				for r := range ranks {
					if f.Uneven() {
						call.Blocks = append(call.Blocks, engine.Bytes(r%4))
					}
					owners = append(owners, slices.Repeat([]int{r}, int(call.Block(r)))...)
				}
			}
			all, data := cell(1)<<ranks-1, make([][]cell, ranks)
			// story gives what a byte holds at first on a rank, and at last, if that matters.
			story := func(r, owner int) (first, last cell) {
				when := func(ok bool, c cell) cell { return map[bool]cell{true: c}[ok] }
				switch f {
				case program.Bcast:
					return when(r == root, 1), 1
				case program.Reduce:
					return 1 << r, when(r == root, all)
				case program.Allreduce:
					return 1 << r, all
				case program.Scan:
					return 1 << r, 2<<r - 1
				case program.ReduceScatter:
					return 1 << r, when(r == owner, all)
				case program.Gather, program.Gatherv:
					return when(r == owner, 1<<owner), when(r == root, 1<<owner)
				case program.Scatter, program.Scatterv:
					return when(r == root, 1<<owner), when(r == owner, 1<<owner)
				}
				return when(r == owner, 1<<owner), 1 << owner
			}
			for r := range data {
				for _, owner := range owners {
					first, _ := story(r, owner)
					data[r] = append(data[r], first)
				}
			}
			play(t, slices.Repeat([]program.Call{call}, ranks), by, 3, func(from int, s Step) func(bool) {
				sent := slices.Clone(data[from])
				return func(combine bool) {
					for i := range int(s.Size) {
						at := (int(s.offset) + i) % len(sent)
						if sent[at] == 0 || combine && data[s.To][at]&sent[at] != 0 {
							t.Fatalf("%d ranks: %d sends %d a byte that it lacks, or that is counted twice", ranks, from, s.To)
						}
						if !combine {
							data[s.To][at] = 0
						}
						data[s.To][at] |= sent[at]
					}
				}
			})
			for r := range data {
				for i, owner := range owners {
					if _, want := story(r, owner); want != 0 && data[r][i] != want {
						t.Fatalf("%d ranks: byte %d of rank %d is %b, want %b", ranks, i, r, data[r][i], want)
					}
				}
			}
		})
	}
}

func TestNoRankLeavesABarrierBeforeHearingOfAll(t *testing.T) {
	each(t, program.Barrier, func(t *testing.T, by Algorithm, ranks, _ int) {
		heard := make([]cell, ranks)
		play(t, slices.Repeat([]program.Call{{Function: program.Barrier}}, ranks), by, 3, func(from int, s Step) func(bool) {
			news := heard[from] | 1<<from
			return func(bool) { heard[s.To] |= news }
		})
		for r, c := range heard {
			if c|1<<r != 1<<ranks-1 {
				t.Errorf("rank %d of %d has heard of %b", r, ranks, c)
			}
		}
	})
}

func TestAllToAllDeliversEachBlockOnce(t *testing.T) {
	for _, f := range []program.Function{program.Alltoall, program.Alltoallv} {
		each(t, f, func(t *testing.T, by Algorithm, ranks, _ int) {
			type block struct{ from, to int }
			calls, holder := make([]program.Call, ranks), map[block]int{}
			for from := range calls {
				calls[from] = program.Call{Function: f, Size: 5}
				for to := range ranks {
					if holder[block{from, to}] = from; f.Uneven() {
						calls[from].Blocks = append(calls[from].Blocks, engine.Bytes((from+2*to)%5))
					}
				}
			}
			play(t, calls, by, 1, func(from int, s Step) func(bool) {
				var moving []block
				var size engine.Bytes
				for b, at := range holder {
					toGo, hop := (b.to-from+ranks)%ranks, (s.To-from+ranks)%ranks
					if at == from && (by == Bruck && toGo&hop != 0 || by != Bruck && toGo == hop) {
						moving, size, holder[b] = append(moving, b), size+calls[b.from].Block(b.to), -1
					}
				}
				if size != s.Size {
					t.Fatalf("%d ranks: %d sends %d %d bytes, want %d", ranks, from, s.To, s.Size, size)
				}
				return func(bool) {
					for _, b := range moving {
						holder[b] = s.To
					}
				}
			})
			for b, at := range holder {
				if at != b.to {
					t.Fatalf("%d ranks: the block %v ends at %d", ranks, b, at)
				}
			}
		})
	}
}
