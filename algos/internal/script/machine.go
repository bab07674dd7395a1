package script

import (
	"fmt"

	"go.starlark.net/syntax"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/algos/internal/sandbox"
	"github.com/fabriclab/fabriclab/engine/setting"
)

// Limits on a script.
const (
	maxSteps = 10_000 // statements in one event
	maxArray = 1024   // numbers in one array
	maxState = 1024   // numbers in a queue pair's state
	// maxScratch bounds the numbers in all the arrays that one event makes.
	maxScratch = 8192
)

// A script is compiled to closures over a machine.
type (
	expr func(*machine) value
	stmt func(*machine) jump
)

// jump is how a statement ended.
type jump uint8

const (
	onward jump = iota
	broke
	continued
	returned
)

// place is a position in the script.
type place struct{ line, column int32 }

func placeOf(p syntax.Position) place { return place{p.Line, p.Col} }

// abort is the panic that unwinds a compilation or an event.
type abort struct {
	place
	sandbox.Problem
}

func (at place) fail(cause, fix string) { panic(abort{at, sandbox.Problem{Cause: cause, Fix: fix}}) }

func (at place) check(problem *sandbox.Problem) {
	if problem != nil {
		panic(abort{at, *problem})
	}
}

// source is a script's name and text.
type source struct{ file, text string }

// explain turns what recover returned into a fault. Any other panic is a bug, and goes on.
func (s source) explain(recovered any) *setting.Error {
	a, ok := recovered.(abort)
	if !ok {
		panic(recovered)
	}
	return a.At(s.file, s.text, int(a.line), int(a.column))
}

// machine runs the events of one NIC. There is no recursion, so every
// function's locals have a fixed place in slots.
type machine struct {
	slots, scratch, constants []value
	result                    value
	steps                     int

	pair *controller
	qp   *algos.QP
	ev   *algos.Event
}

func (m *machine) checkBudget(at place) {
	if m.steps > maxSteps {
		at.fail(fmt.Sprintf("an endless or over-long loop: one event ran past its budget of %d steps", maxSteps), "do less in one event")
	}
}

func (m *machine) elements(v value) []value {
	in := m.scratch
	switch v.region() {
	case inState:
		in = m.pair.state
	case inConstants:
		in = m.constants
	}
	return in[v.start():][:v.length()]
}

// allocate makes an array that lasts until the event ends.
func (m *machine) allocate(at place, length int64) value {
	switch start := len(m.scratch); {
	case length > maxArray:
		at.fail(fmt.Sprintf("a huge array: %d numbers, and a NIC has room for %d in one", length, maxArray), "make it smaller")
	case start+int(length) > maxScratch:
		at.fail(fmt.Sprintf("the arrays made in one event hold more than the NIC's %d numbers", maxScratch), "make the array once, outside the loop")
	}
	m.steps += int(length) / 8
	m.scratch = append(m.scratch, make([]value, length)...)
	return array(inScratch, len(m.scratch)-int(length), int(length))
}

// element finds array[index], counting from the end if the index is negative.
func (m *machine) element(at place, of, index value) *value {
	if of.kind != arrayKind {
		at.fail(of.kind.String()+" has no elements", "index an array")
	}
	return &m.elements(of)[position(at, index, of.length())]
}

func position(at place, index value, length int) int {
	i, n := at.wholeNumber(index, "an index"), int64(length)
	if i < -n || i >= n {
		at.fail(fmt.Sprintf("index %d is outside an array of %d", i, n), "keep it in range, as with i % len(array)")
	}
	if i < 0 {
		i += n
	}
	return int(i)
}

func (at place) wholeNumber(v value, what string) int64 {
	if v.kind != intKind {
		at.fail(what+" must be a whole number, not "+v.kind.String(), "use int(x), or // to divide")
	}
	return v.int()
}

func (at place) realNumber(v value, what string) float64 {
	if !v.isNumber() {
		at.fail(what+" must be a number, not "+v.kind.String(), "")
	}
	return v.float()
}

// scalar checks a value that is about to be stored in an array or in the state.
func (at place) scalar(v value) value {
	if v.kind < boolKind || v.kind > floatKind {
		at.fail("only a number or a boolean can be kept here, not "+v.kind.String(), "a NIC has no heap; use flat arrays of numbers, and 0 or -1 for none")
	}
	return v
}
