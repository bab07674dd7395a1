package program

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
)

// action reads one line of a trace, a word at a time.
type action struct {
	*line
	*traceReader
	*rankReader
	rank int32
	at   int // the next word
}

func (a *action) read() {
	name := strings.ToLower(a.words[1])
	function, fields := syntax(name)
	switch {
	case name == "location" || name == "comm_size" || name == "comm_split" || name == "comm_dup":
	case fields == "":
		a.unknown(name)
	case a.finalized && function.Communicates():
		a.fail(1, "this call comes after finalize", "remove one of the two")
	case !a.finalized && a.counts(function, fields):
		a.call(function)
	}
}

func (a *action) unknown(name string) {
	blocking, _ := syntax(strings.TrimPrefix(name, "i"))
	if blocking.Collective() || slices.Contains([]string{"ssend", "issend", "bsend", "ibsend", "waitany", "waitsome", "testany", "testall", "testsome", "start", "startall"}, name) {
		a.fail(1, "SimGrid records "+a.words[1]+", but its traces have no such action to replay",
			"record the program again with send, isend, wait or a blocking collective in its place")
		return
	}
	var known []string
	for f := range Functions {
		if word := strings.ReplaceAll(f.Word(), "_", ""); isAction(word) {
			known = append(known, word)
		}
	}
	a.fail(1, "there is no action "+setting.Quote(a.words[1]), setting.Instead(name, known))
}

// counts checks the number of fields.
func (a *action) counts(function Function, fields string) bool {
	lists, given := strings.Count(fields, "…"), len(a.words)-2
	most := strings.Count(fields, " ") + lists*(a.Ranks()-1)
	least := most - strings.Count(fields, "[")
	if function == ReduceScatter && given > 0 && !slices.ContainsFunc(a.words[2:len(a.words)-1], func(w string) bool { return w != "0" }) {
		// MPI_Reduce_scatter_block writes any number of zeros, and then perhaps its type.
		if a.at = len(a.words); a.Warning == nil {
			a.Warning = &setting.Error{Pos: a.Pos, Cause: "this reducescatter has no sizes, as when SimGrid records MPI_Reduce_scatter_block, so it moves no data"}
		}
		return true
	}
	if given >= least && given <= most {
		return true
	}
	wanted, fix := strconv.Itoa(most), fmt.Sprintf("write: %d %s", a.rank, fields)
	if least < most {
		wanted = fmt.Sprintf("%d to %d", least, most)
	}
	if lists > 0 {
		fix += fmt.Sprintf(", where … is a number for each of the %d ranks", a.Ranks())
	}
	a.fail(2+min(given, most), fmt.Sprintf("%s has %s here, and takes %s", a.words[1], setting.Plural(given, "field"), wanted), fix)
	return false
}

func (a *action) call(function Function) {
	c := Call{Function: function, Line: int32(a.Line)}
	var after engine.Time // a reduction's own computation
	switch function {
	case Init:
		a.doubles = len(a.words) > 2
	case Finalize:
		a.finalized = true
	case Compute:
		c.Time = a.time("flops", engine.Nanosecond)
	case Sleep:
		c.Time = a.time("seconds", engine.Second)
	case Send, Isend:
		c.Source, c.Peer, c.Tag = a.rank, a.peer(Nobody), a.tag(false)
		c.Size = a.sized(a.count())
	case Recv, Irecv:
		c.Source, c.Peer, c.Tag = a.peer(Any), a.rank, a.tag(true)
		c.Capacity = a.sized(a.count())
	case Sendrecv:
		c.Size, c.Peer, c.Capacity, c.Source = a.count(), a.peer(Nobody), a.count(), a.peer(Any)
		c.Size, c.Capacity = a.sized(c.Size), a.sized(c.Capacity)
	case Wait, Test:
		c.Source, c.Peer, c.Tag = a.peer(Any), a.peer(Nobody), a.tag(true)
	case Waitall:
		a.count() // SimGrid waits for all that are open, however many this says
	case Bcast:
		c.Size, c.Peer = a.count(), a.root()
		c.Size = a.sized(c.Size)
	case Reduce:
		c.Size, after, c.Peer = a.count(), a.time("flops", engine.Nanosecond), a.root()
		c.Size = a.sized(c.Size)
	case Allreduce, Scan, Exscan:
		c.Size, after = a.count(), a.time("flops", engine.Nanosecond)
		c.Size = a.sized(c.Size)
	case Alltoall, Allgather, Gather, Scatter:
		a.evenBlocks(&c)
	case ReduceScatter:
		c.Blocks, after = a.list(), a.time("flops", engine.Nanosecond)
		a.scale(c.Blocks)
	case Alltoallv, Gatherv, Scatterv, Allgatherv:
		a.unevenBlocks(&c)
	}
	a.track(&c)
	a.add(c)
	if after > 0 {
		a.add(Call{Function: Compute, Time: after, Line: c.Line})
	}
}

func (a *action) add(c Call) {
	a.calls[a.rank] = append(a.calls[a.rank], c)
	a.uses |= SetOf(c.Function)
}

// track checks that a wait names a request.
func (a *action) track(c *Call) {
	key := [3]int32{c.Source, c.Peer, c.Tag}
	switch c.Function {
	case Isend, Irecv:
		if a.open == nil {
			a.open = map[[3]int32]int{}
		}
		a.open[key]++
	case Wait, Test:
		if a.open[key] == 0 {
			a.fail(2, "no open isend or irecv has this source, destination and tag", "check the three against the call that made the request")
		} else if c.Function == Wait {
			a.open[key]--
		}
	}
}

// evenBlocks reads a collective from which SimGrid drops a receive count of zero.
func (a *action) evenBlocks(c *Call) {
	whole := 4
	if c.Function.Rooted() {
		whole++
	}
	sent, received := a.count(), engine.Bytes(0)
	if len(a.words)-2 != whole-1 {
		received = a.count()
	}
	if c.Function.Rooted() {
		c.Peer = a.root()
	}
	// One side means nothing away from the root, or at a root that works in place.
	switch isRoot := c.Peer == a.rank; {
	case c.Function == Scatter && !isRoot, c.Function != Scatter && sent == 0 && (isRoot || c.Function != Gather):
		a.at++
		c.Size = a.sized(received)
	default:
		if c.Size = a.sized(sent); received > 0 && (isRoot || c.Function != Gather) {
			a.fits(c.Size, a.rooms(received)[0])
		}
	}
}

func (a *action) unevenBlocks(c *Call) {
	switch c.Function {
	case Alltoallv:
		_, c.Blocks, _, c.Rooms = a.count(), a.list(), a.count(), a.list()
		a.scale(c.Blocks)
		a.rooms(c.Rooms...)
	case Gatherv:
		sent, received, root := a.count(), a.list(), a.root()
		if c.Size, c.Peer = a.sized(sent), root; root == a.rank {
			c.Blocks = a.rooms(received...)
		}
	case Scatterv:
		if c.Blocks, c.Size, c.Peer = a.list(), a.count(), a.root(); c.Peer != a.rank {
			clear(c.Blocks)
		}
		a.scale(c.Blocks)
		c.Size = a.sized(c.Size)
	case Allgatherv:
		c.Size, c.Blocks = a.count(), a.list()
		sent := c.Size * a.element()
		a.scale(c.Blocks)
		c.Size = c.Blocks[a.rank]
		a.fits(sent, c.Size)
	}
}

// fits checks that a rank can take the block that it sends.
func (a *action) fits(sent, room engine.Bytes) {
	if sent > room {
		a.fail(2, fmt.Sprintf("this sends a block of %d bytes, and its receive takes only %d", int64(sent), int64(room)), "check the counts and the datatypes")
	}
}
