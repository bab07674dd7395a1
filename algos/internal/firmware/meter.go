package firmware

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine/setting"
)

// Nothing can interrupt compiled WebAssembly cheaply, so each module is
// rewritten to watch itself. It gains three globals, which its own code cannot
// name: the instructions left in this event, the depth of calls, and the source
// line of the latest instruction that could trap.
const (
	fuelGlobal = iota
	depthGlobal
	lineGlobal
	addedGlobals
)

func globalName(global int) string { return "nic " + [...]string{"fuel", "depth", "line"}[global] }

// The opcodes that the meter writes or looks for.
const (
	opUnreachable = 0x00
	opBlock       = 0x02
	opLoop        = 0x03
	opIf          = 0x04
	opElse        = 0x05
	opEnd         = 0x0b
	opBranch      = 0x0c
	opBranchIf    = 0x0d
	opBranchTable = 0x0e
	opCall        = 0x10
	opCallTable   = 0x11
	opGlobalGet   = 0x23
	opGlobalSet   = 0x24
	opConst       = 0x41
	opLess        = 0x48
	opGreater     = 0x4a
	opAdd         = 0x6a
	opSubtract    = 0x6b
	opExtended    = 0xfc

	typeI32  = 0x7f
	noResult = 0x40
)

// meter rewrites one module.
type meter struct {
	globals int // the module's own
	lines   *lineTable
}

// metered returns a module that counts its instructions, or refuses it.
func metered(sections []section, lines *lineTable) []byte {
	m := meter{lines: lines}
	out, extended := []byte(magic), 0
	for _, s := range sections {
		r := &reader{data: s.body}
		switch s.id {
		case importSection:
			checkImports(r)
		case tableSection:
			checkTables(r)
		case startSection:
			refuse("the module has a start function, and a NIC runs only its two entry points", rebuild)
		case globalSection:
			m.globals = r.number()
			s.body = append(appendNumber(nil, m.globals+addedGlobals), s.body[r.at:]...)
			s.body = append(s.body, slices.Repeat([]byte{typeI32, 1, opConst, 0, opEnd}, addedGlobals)...)
			extended++
		case exportSection:
			s.body = append(appendNumber(nil, r.number()+addedGlobals), s.body[r.at:]...)
			for g := range addedGlobals {
				const kindGlobal = 3
				s.body = appendNumber(append(appendSized(s.body, []byte(globalName(g))), kindGlobal), m.globals+g)
			}
			extended++
		case codeSection:
			s.body = m.code(r)
		}
		out = appendSized(append(out, s.id), s.body)
	}
	if extended != 2 {
		notFirmware()
	}
	return out
}

func notFirmware() {
	refuse("there is no algorithm here", "declare one with UCC_ALGORITHM from ucc.h, as the template of `fabriclab algo new` does")
}

func checkImports(r *reader) {
	known := []string{"nic.print", "nic.fault", "nic.pow", "nic.exp", "nic.log"}
	for range r.number() {
		name := string(r.sized()) + "." + string(r.sized())
		if isFunction := r.byte() == 0; !isFunction || !slices.Contains(known, name) {
			refuse("the module has an unknown import, "+setting.Quote(name), "a NIC offers only the functions "+strings.Join(known, ", "))
		}
		r.number()
	}
}

func checkTables(r *reader) {
	const most = 1024
	size := 0
	for range r.number() {
		r.byte()
		bounded := r.byte()&1 != 0
		if size += 1 + r.number(); size > most {
			refuse(fmt.Sprintf("the module's tables hold more than the limit of %d functions", most), "use fewer function pointers")
		}
		if bounded {
			r.skipNumber()
		}
	}
}

func (m meter) code(r *reader) []byte {
	count := r.number()
	out := appendNumber(nil, count)
	for range count {
		size := len(r.sized())
		out = appendSized(out, m.function(&reader{data: r.data[:r.at], at: r.at - size}))
	}
	return out
}

// function rewrites one body. Each straight run of instructions first pays for
// itself. Fuel is tested at the head of each function and loop, which is enough
// to bound any event.
func (m meter) function(r *reader) []byte {
	const mostLocals = 5000
	begin, locals := r.at, 0
	for range r.number() {
		if locals += r.number(); locals > mostLocals {
			refuse(fmt.Sprintf("a function has more than the limit of %d locals", mostLocals), "split it")
		}
		r.byte()
	}
	out := slices.Clone(r.data[begin:r.at])
	for head := true; !r.done(); {
		var run []byte
		cost, noted, op := 0, 0, byte(0)
		note := func(line int) {
			if line != noted && line != 0 {
				run, noted = m.set(appendConst(run, line), lineGlobal), line
			}
		}
		if head {
			note(m.lines.from(r.at, len(r.data)))
			run = trapIf(appendConst(m.get(run, fuelGlobal), 0), opLess)
		}
		for ends := false; !ends && !r.done(); {
			at := r.at
			var weight int
			op, weight = m.skip(r)
			cost += weight
			if mayTrap(op) {
				note(m.lines.at(at))
			}
			if op == opCall || op == opCallTable {
				run = trapIf(appendConst(m.get(m.add(run, depthGlobal, opAdd, 1), depthGlobal), maxDepth), opGreater)
				run, noted = m.add(append(run, r.data[at:r.at]...), depthGlobal, opSubtract, 1), 0
				continue
			}
			run = append(run, r.data[at:r.at]...)
			ends = op >= opLoop && op <= opBranchTable
		}
		if cost > 0 {
			out = m.add(out, fuelGlobal, opSubtract, cost)
		}
		out, head = append(out, run...), op == opLoop
	}
	return out
}

func (m meter) get(code []byte, global int) []byte {
	return appendNumber(append(code, opGlobalGet), m.globals+global)
}

func (m meter) set(code []byte, global int) []byte {
	return appendNumber(append(code, opGlobalSet), m.globals+global)
}

func (m meter) add(code []byte, global int, op byte, n int) []byte {
	return m.set(append(appendConst(m.get(code, global), n), op), global)
}

func trapIf(code []byte, comparison byte) []byte {
	return append(code, comparison, opIf, noResult, opUnreachable, opEnd)
}

func accessesMemory(op byte) bool { return op >= 0x28 && op <= 0x3e }

func mayTrap(op byte) bool {
	divides := op >= 0x6d && op <= 0x70 || op >= 0x7f && op <= 0x82
	truncates := op >= 0xa8 && op <= 0xb1
	return op == opUnreachable || op == opCall || op == opCallTable || op == opExtended || accessesMemory(op) || divides || truncates
}

// skip passes one instruction, and returns its opcode and its cost.
func (m meter) skip(r *reader) (op byte, cost int) {
	const opMemoryCopy, opMemoryFill, bulkCost = 10, 11, 200
	numbers := 0
	switch op = r.byte(); {
	case op == opEnd || op == opElse:
		return op, 0
	case op == opBlock:
		r.skipNumber()
		return op, 0
	case op == opLoop || op == opIf || op == opBranch || op == opBranchIf || op == opCall,
		op >= 0x20 && op <= 0x22, op == 0x3f, op == opConst || op == 0x42: // locals, memory.size, integers
		numbers = 1
	case op == opGlobalGet || op == opGlobalSet:
		if r.number() >= m.globals {
			malformed()
		}
	case op == opBranchTable:
		numbers = r.number() + 1
	case op == opCallTable || accessesMemory(op):
		numbers = 2
	case op == 0x43: // f32.const
		r.bytes(4)
	case op == 0x44: // f64.const
		r.bytes(8)
	case op <= 0x01, op == 0x0f, op == 0x1a || op == 0x1b, op >= 0x45 && op <= 0xc4: // no operand
	case op == 0x40:
		refuse("the module grows its memory, and a NIC has no heap", "keep state in the context")
	case op == opExtended:
		switch sub := r.number(); {
		case sub == opMemoryCopy || sub == opMemoryFill:
			r.bytes(1 + opMemoryFill - sub)
			return op, bulkCost
		case sub > 7: // not a saturating conversion
			unsupported(op)
		}
	default:
		unsupported(op)
	}
	for range numbers {
		r.skipNumber()
	}
	return op, 1
}

func unsupported(op byte) {
	refuse(fmt.Sprintf("the module has an instruction, %#x, that the NIC does not run", op), "compile with -mcpu=mvp, or "+rebuild)
}
