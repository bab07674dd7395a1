package firmware

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/algos/internal/sandbox"
	"github.com/fabriclab/fabriclab/engine/setting"
)

// The layout of struct ucc_mailbox_.
const (
	askedAt     = 0
	labelAt     = 4
	requestsAt  = 8
	requestSize = 16
	inputAt     = requestsAt + 8*requestSize
	routeAt     = inputAt + 112
	wordsAt     = routeAt + 72
	hopsAt      = wordsAt + 4*algos.Words
	hopSize     = 40
	maxHops     = 16
	contextAt   = hopsAt + maxHops*hopSize
	contextSize = 4096
	mailboxSize = contextAt + contextSize
)

// machine is one NIC's instance of a module.
type machine struct {
	ctx      context.Context
	instance api.Module
	// memory never moves, as a module cannot grow it.
	memory       []byte
	mailbox      *[mailboxSize]byte
	address      uint64 // of the mailbox
	init, handle api.Function
	fuel         api.MutableGlobal
	stack        [4]uint64

	// owner is the pair whose context and parameters are in memory.
	owner *controller
	steps int
	// dead is the trap that ended it. What memory holds is then unknown.
	dead *setting.Error
	call *call
}

// call is what the NIC's functions know of the event in progress.
type call struct {
	qp      *algos.QP
	pair    *sandbox.Pair
	problem *sandbox.Problem
}

type callKey struct{}

func (m *module) instantiate() (*machine, *sandbox.Problem) {
	nic := &machine{call: new(call)}
	nic.ctx = context.WithValue(context.Background(), callKey{}, nic.call)
	instance, err := m.runtime.InstantiateModule(nic.ctx, m.compiled, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return nil, &sandbox.Problem{Cause: "the NIC cannot load the module: " + sandbox.Line(err.Error()), Fix: rebuild}
	}
	runtime.AddCleanup(nic, func(instance api.Module) { _ = instance.Close(context.Background()) }, instance)
	nic.instance, nic.fuel = instance, instance.ExportedGlobal(globalName(fuelGlobal)).(api.MutableGlobal)
	if memory := instance.ExportedMemory("memory"); memory != nil {
		nic.memory, _ = memory.Read(0, memory.Size())
	}
	mailbox := nic.exported("ucc_mailbox", mailboxSize)
	if mailbox == nil {
		return nil, &sandbox.Problem{Cause: "the module was not built with ucc.h", Fix: rebuild}
	}
	nic.mailbox, nic.address = (*[mailboxSize]byte)(mailbox), instance.ExportedGlobal("ucc_mailbox").Get()
	nic.init, nic.handle = instance.ExportedFunction("ucc_init"), instance.ExportedFunction("ucc_handle")
	for i, f := range [...]api.Function{nic.init, nic.handle} {
		if f == nil || !slices.Equal(f.Definition().ParamTypes(), slices.Repeat([]api.ValueType{api.ValueTypeI32}, 4)) || len(f.Definition().ResultTypes()) > 0 {
			return nil, &sandbox.Problem{
				Cause: "the firmware lacks the entry point " + [...]string{"ucc_init", "ucc_handle"}[i],
				Fix:   "define it as ucc.h declares it",
			}
		}
	}
	return nic, nil
}

// view returns a part of memory, or nil if that is out of bounds.
func (m *machine) view(address, size int) []byte {
	if address < 0 || address > len(m.memory)-size {
		return nil
	}
	return m.memory[address:][:size]
}

// exported returns the memory of an exported variable, or nil.
func (m *machine) exported(name string, size int) []byte {
	if g := m.instance.ExportedGlobal(name); g != nil && g.Get() < maxPages*pageSize {
		return m.view(int(g.Get()), size)
	}
	return nil
}

func (m *machine) text(address int) string { return string(cString(m.memory, address)) }

// cString returns the text at an address, or as much of it as could be shown.
func cString(memory []byte, address int) []byte {
	const longest = 256
	if address <= 0 || address >= len(memory) {
		return nil
	}
	text, _, _ := bytes.Cut(memory[address:min(address+longest, len(memory))], []byte{0})
	return text
}

// word reads a uint32 of a struct, which is zero if the struct is nil.
func word(b []byte, at int) int {
	if b == nil {
		return 0
	}
	return int(binary.LittleEndian.Uint32(b[at:]) & math.MaxInt32)
}

func getReal(b []byte, at int) float64 {
	return math.Float64frombits(binary.LittleEndian.Uint64(b[at:]))
}

func (m *machine) global(which int) int {
	return int(int32(m.instance.ExportedGlobal(globalName(which)).Get()))
}

// explain names the cause of a trap.
func (m *machine) explain(trap error) sandbox.Problem {
	text, _, _ := strings.Cut(trap.Error(), "\n")
	has := func(words string) bool { return strings.Contains(text, words) }
	switch depth := m.global(depthGlobal); {
	case m.call.problem != nil:
		return *m.call.problem
	case m.global(fuelGlobal) < 0:
		return sandbox.Problem{
			Cause: fmt.Sprintf("an endless or over-long loop: one event ran past its budget of %d instructions", maxFuel), Fix: "do less in one event",
		}
	case depth > maxDepth, depth > 1 && has("out of bounds memory") && m.stackSpent():
		return sandbox.Problem{Cause: fmt.Sprintf("deep recursion: the NIC's stack ran out %d calls down", depth), Fix: "use a loop"}
	case has("out of bounds memory"):
		return sandbox.Problem{Cause: "a wild pointer: the address is outside the NIC's memory", Fix: "check the pointer, and any index added to it"}
	case has("table"), has("indirect call"):
		return sandbox.Problem{Cause: "a wild pointer: it was called, and is no function of that type", Fix: "check where it was set"}
	case has("divide by zero"):
		return trapProblem(2)
	case has("unreachable"):
		return sandbox.Problem{Cause: "the firmware reached a trap, or code that C leaves undefined", Fix: "look for a null pointer or a variable with no value"}
	}
	return sandbox.Problem{Cause: sandbox.Line(text)}
}

// stackSpent reports whether C's stack pointer, which the linker makes the
// first global, has run off the bottom of memory.
func (m *machine) stackSpent() bool {
	all, ok := m.instance.(interface{ Global(int) api.Global })
	return ok && int32(all.Global(0).Get()) < 0
}

// trapProblem words the argument of ucc_fault_.
func trapProblem(why uint32) sandbox.Problem {
	return [...]sandbox.Problem{
		{Cause: "a wild pointer: it is null", Fix: "check where it was set"},
		{Cause: "an index is outside its array", Fix: "keep it in range, as with i % N"},
		{Cause: "division by zero", Fix: "test the divisor first"},
		{Cause: "there is no such timer", Fix: fmt.Sprintf("use 0 to %d", algos.Timers-1)},
	}[why%4]
}

// offerImports gives modules the NIC's functions. One that panics traps the module.
func offerImports(ctx context.Context, r wazero.Runtime) error {
	i32, f64 := api.ValueTypeI32, api.ValueTypeF64
	nic := r.NewHostModuleBuilder("nic")
	offer := func(name string, params, results []api.ValueType, f api.GoModuleFunc) {
		nic.NewFunctionBuilder().WithGoModuleFunction(f, params, results).Export(name)
	}
	stop := func(c *call, problem sandbox.Problem) {
		c.problem = &problem
		panic(problem.Cause)
	}
	offer("fault", []api.ValueType{i32}, nil, func(ctx context.Context, _ api.Module, stack []uint64) {
		stop(ctx.Value(callKey{}).(*call), trapProblem(uint32(stack[0])))
	})
	offer("print", []api.ValueType{i32, i32}, nil, func(ctx context.Context, from api.Module, stack []uint64) {
		c := ctx.Value(callKey{}).(*call)
		memory, _ := from.Memory().Read(0, from.Memory().Size())
		if flood := c.pair.Print(c.qp, printf(memory, int(int32(stack[0])), int(int32(stack[1])))); flood != nil {
			stop(c, *flood)
		}
	})
	offer("pow", []api.ValueType{f64, f64}, []api.ValueType{f64}, func(_ context.Context, _ api.Module, stack []uint64) {
		stack[0] = api.EncodeF64(math.Pow(api.DecodeF64(stack[0]), api.DecodeF64(stack[1])))
	})
	for name, f := range map[string]func(float64) float64{"exp": math.Exp, "log": math.Log} {
		offer(name, []api.ValueType{f64}, []api.ValueType{f64}, func(_ context.Context, _ api.Module, stack []uint64) {
			stack[0] = api.EncodeF64(f(api.DecodeF64(stack[0])))
		})
	}
	_, err := nic.Instantiate(ctx)
	return err
}
