package script

import (
	"go.starlark.net/syntax"
)

// nodesPerStep makes a very long statement count as several steps.
const nodesPerStep = 32

func (c *compiler) block(list []syntax.Stmt) stmt {
	type step struct {
		run  stmt
		cost int
	}
	var steps []step
	outer := c.size
	for _, s := range list {
		c.size = 0
		if run := c.stmt(s); run != nil {
			steps = append(steps, step{run, 1 + c.size/nodesPerStep})
		}
	}
	c.size = outer
	return func(m *machine) jump {
		for _, s := range steps {
			m.steps += s.cost
			if j := s.run(m); j != onward {
				return j
			}
		}
		return onward
	}
}

// stmt returns nil for a statement that does nothing.
func (c *compiler) stmt(s syntax.Stmt) stmt {
	at := startOf(s)
	switch s := s.(type) {
	case *syntax.ExprStmt:
		return c.effect(s.X)
	case *syntax.AssignStmt:
		return c.assign(s)
	case *syntax.IfStmt:
		return c.choice(s)
	case *syntax.ForStmt:
		return c.loop(s)
	case *syntax.BranchStmt:
		if s.Token == syntax.PASS {
			return nil
		}
		if c.loops == 0 {
			at.fail(s.Token.String()+" is outside a loop", "use return")
		}
		j := map[syntax.Token]jump{syntax.BREAK: broke, syntax.CONTINUE: continued}[s.Token]
		return func(*machine) jump { return j }
	case *syntax.ReturnStmt:
		result := constant(none())
		if s.Result != nil {
			result = c.expr(s.Result)
		}
		return func(m *machine) jump {
			m.result = result(m)
			return returned
		}
	case *syntax.WhileStmt:
		at.fail("a while loop could be endless, and a NIC must finish each event", "use for i in range(n), with break")
	case *syntax.DefStmt:
		at.fail("a function cannot be defined inside another"+noHeap, "move it to the top level")
	}
	at.fail("a script cannot load other files", "copy what it needs into this one")
	return nil
}

func (c *compiler) effect(e syntax.Expr) stmt {
	if _, isDoc := quoted(e); isDoc {
		return nil
	}
	x := c.expr(e)
	if b, ok := e.(*syntax.BinaryExpr); ok && b.Op == syntax.EQL {
		placeOf(b.OpPos).fail("this compares, and throws the answer away", "write = to assign")
	}
	return func(m *machine) jump {
		x(m)
		return onward
	}
}

func (c *compiler) choice(s *syntax.IfStmt) stmt {
	test, yes := c.expr(s.Cond), c.block(s.True)
	if len(s.False) == 0 {
		return func(m *machine) jump {
			if m.truth(test(m)) {
				return yes(m)
			}
			return onward
		}
	}
	no := c.block(s.False)
	return func(m *machine) jump {
		if m.truth(test(m)) {
			return yes(m)
		}
		return no(m)
	}
}

// store puts a value where an assignment's target says.
type store func(*machine, value)

func (c *compiler) assign(s *syntax.AssignStmt) stmt {
	if s.Op != syntax.EQ {
		return c.update(s)
	}
	if targets, ok := unwrap(s.LHS).(*syntax.TupleExpr); ok {
		return c.assignSeveral(targets, s.RHS)
	}
	x, put := c.expr(s.RHS), c.target(s.LHS)
	return func(m *machine) jump {
		put(m, x(m))
		return onward
	}
}

func unwrap(e syntax.Expr) syntax.Expr {
	if p, ok := e.(*syntax.ParenExpr); ok {
		return unwrap(p.X)
	}
	return e
}

// assignSeveral compiles a, b = x, y.
func (c *compiler) assignSeveral(targets *syntax.TupleExpr, from syntax.Expr) stmt {
	values, ok := unwrap(from).(*syntax.TupleExpr)
	if !ok || len(values.List) != len(targets.List) {
		startOf(from).fail("each name on the left needs its own value on the right", "write a, b = 1, 2")
	}
	xs, held := c.exprs(values.List), c.reserve(len(values.List))
	var puts []store
	for _, t := range targets.List {
		puts = append(puts, c.target(t))
	}
	return func(m *machine) jump {
		for i, x := range xs {
			m.slots[held+i] = x(m)
		}
		for i, put := range puts {
			put(m, m.slots[held+i])
		}
		return onward
	}
}

// update compiles x += y and its kin.
func (c *compiler) update(s *syntax.AssignStmt) stmt {
	at, op := placeOf(s.OpPos), s.Op-syntax.PLUS_EQ+syntax.PLUS
	put := c.target(s.LHS)
	if e, ok := unwrap(s.LHS).(*syntax.IndexExpr); ok { // whose index is worked out once
		of, index, y := c.expr(e.X), c.expr(e.Y), c.expr(s.RHS)
		return func(m *machine) jump {
			v, i := of(m), index(m)
			old := *m.element(at, v, i)
			m.setElement(at, v, i, m.operate(at, op, old, y(m)))
			return onward
		}
	}
	x := arithmetic(at, op, c.expr(s.LHS), c.expr(s.RHS))
	return func(m *machine) jump {
		put(m, x(m))
		return onward
	}
}

func (c *compiler) target(e syntax.Expr) store {
	at := startOf(e)
	switch e := unwrap(e).(type) {
	case *syntax.Ident:
		slot, _ := c.local(e.Name)
		return func(m *machine, v value) { m.slots[slot] = v }
	case *syntax.DotExpr:
		return c.fieldTarget(e)
	case *syntax.IndexExpr:
		if c.isGlobal(e.X, "params") {
			at.fail("a script cannot change its parameters", "keep the value in state")
		}
		of, index := c.expr(e.X), c.expr(e.Y)
		return func(m *machine, v value) { m.setElement(at, of(m), index(m), v) }
	}
	at.fail("this cannot be assigned to", "assign to a name, a field of qp or an element of an array")
	return nil
}

func (m *machine) setElement(at place, of, index, v value) {
	element := m.element(at, of, index)
	if of.region() == inConstants {
		at.fail("an array at the top level is constant", "declare it in state, so that each queue pair has its own")
	}
	*element = at.scalar(v)
}

func (c *compiler) loop(s *syntax.ForStmt) stmt {
	at := startOf(s)
	id, ok := s.Vars.(*syntax.Ident)
	if !ok {
		startOf(s.Vars).fail("a for loop takes one name", "write for i in range(len(array))")
	}
	slot, _ := c.local(id.Name)
	c.loops++
	body := c.block(s.Body)
	c.loops--
	// turn runs the body once, and reports how the loop ends if it does.
	turn := func(m *machine, v value) (jump, bool) {
		m.steps++
		m.checkBudget(at)
		m.slots[slot] = v
		j := body(m)
		if j == returned {
			return returned, true
		}
		return onward, j == broke
	}
	if call, ok := s.X.(*syntax.CallExpr); ok && c.isGlobal(call.Fn, "range") {
		return c.count(call, turn)
	}
	over := c.expr(s.X)
	return func(m *machine) jump {
		v := over(m)
		for i := range m.length(at, v) {
			item := value{uint64(i), hopKind}
			if v.kind == arrayKind {
				item = m.elements(v)[i]
			}
			if j, over := turn(m, item); over {
				return j
			}
		}
		return onward
	}
}

func (m *machine) length(at place, v value) int {
	if v.kind == hopsKind {
		return len(m.ev.Hops)
	}
	if v.kind != arrayKind {
		at.fail(v.kind.String()+" has no elements", "use an array, or range(n) in a loop")
	}
	return v.length()
}

// count compiles a loop over range(…).
func (c *compiler) count(call *syntax.CallExpr, turn func(*machine, value) (jump, bool)) stmt {
	at, args := startOf(call), c.arguments(call, "range", 1, 3)
	if len(args) == 1 {
		args = []expr{constant(whole(0)), args[0]}
	}
	args = append(args, constant(whole(1)))
	return func(m *machine) jump {
		const what = "an argument of range"
		i, end, step := at.wholeNumber(args[0](m), what), at.wholeNumber(args[1](m), what), at.wholeNumber(args[2](m), what)
		if step == 0 {
			at.fail("range has a step of zero, so the loop would be endless", "use another step")
		}
		for ; step > 0 && i < end || step < 0 && i > end; i = wholeOperation(at, syntax.PLUS, i, step) {
			if j, over := turn(m, whole(i)); over {
				return j
			}
		}
		return onward
	}
}
