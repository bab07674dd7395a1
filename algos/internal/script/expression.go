package script

import (
	"maps"
	"slices"

	"go.starlark.net/syntax"

	"github.com/fabriclab/fabriclab/engine/setting"
)

const noHeap = ", as a NIC has no heap"

func startOf(n syntax.Node) place { return placeOf(syntax.Start(n)) }

func constant(v value) expr { return func(*machine) value { return v } }

func (c *compiler) expr(e syntax.Expr) expr {
	c.size++
	switch e := e.(type) {
	case *syntax.ParenExpr:
		return c.expr(e.X)
	case *syntax.Literal:
		return constant(literal(e))
	case *syntax.Ident:
		return c.name(e)
	case *syntax.UnaryExpr:
		return c.unary(e)
	case *syntax.BinaryExpr:
		return c.binary(e)
	case *syntax.CondExpr:
		test, yes, no := c.expr(e.Cond), c.expr(e.True), c.expr(e.False)
		return func(m *machine) value {
			if m.truth(test(m)) {
				return yes(m)
			}
			return no(m)
		}
	case *syntax.ListExpr:
		return c.list(e)
	case *syntax.IndexExpr:
		return c.index(e)
	case *syntax.DotExpr:
		return c.field(e)
	case *syntax.CallExpr:
		return c.call(e)
	case *syntax.DictExpr:
		startOf(e).fail("only params and state can be dictionaries"+noHeap, "use an array, or a field of state for each key")
	case *syntax.Comprehension:
		startOf(e).fail("there are no comprehensions"+noHeap, "make an array with [0] * 8, and fill it in a for loop")
	case *syntax.SliceExpr:
		startOf(e).fail("there are no slices"+noHeap, "loop over the indexes with range")
	case *syntax.LambdaExpr:
		startOf(e).fail("there is no lambda"+noHeap, "write a def at the top level")
	}
	startOf(e).fail("there are no tuples"+noHeap, "use an array, such as [a, b]")
	return nil
}

func literal(e *syntax.Literal) value {
	switch v := e.Value.(type) {
	case int64:
		return whole(v)
	case float64:
		return number(v)
	case string:
		startOf(e).fail("text can only be given whole to print or qp.label"+noHeap, `use numbers; to show one, write print("rate", qp.rate)`)
	}
	startOf(e).overflow()
	return value{}
}

func (c *compiler) name(id *syntax.Ident) expr {
	at := startOf(id)
	if slot, ok := c.local(id.Name); ok {
		return func(m *machine) value {
			v := m.slots[slot]
			if v.kind == unset {
				at.fail(id.Name+" is read before it has a value", "assign it first; to keep a value between events, declare it in state")
			}
			return v
		}
	}
	if v, ok := c.globals[id.Name]; ok {
		return constant(v)
	}
	switch _, isField := c.state[id.Name]; {
	case id.Name == "params":
		at.fail("params can only be read by name", `write params["name"]`)
	case id.Name == "state":
		at.fail("state is read and written through the queue pair", "write qp.name")
	case c.functions[id.Name] != nil || slices.Contains(builtinNames(), id.Name):
		at.fail(id.Name+" is a function, and can only be called", "write "+id.Name+"(…)")
	case c.current != nil && c.current.name != "" && (isField || slices.Contains(names(pairFields()), id.Name)):
		at.fail("unknown name "+setting.Quote(id.Name), "did you mean qp."+id.Name+"?")
	case slices.Contains(c.paramNames(), id.Name):
		at.fail("unknown name "+setting.Quote(id.Name), "did you mean params["+setting.Quote(id.Name)+"]?")
	}
	known := slices.Collect(maps.Keys(c.globals))
	if c.current != nil {
		known = slices.AppendSeq(known, maps.Keys(c.current.locals))
	}
	slices.Sort(known)
	at.fail("unknown name "+setting.Quote(id.Name), setting.Instead(id.Name, known))
	return nil
}

func (c *compiler) unary(e *syntax.UnaryExpr) expr {
	at, op := startOf(e), e.Op
	if op == syntax.STAR || op == syntax.STARSTAR {
		at.fail("arguments cannot be unpacked"+noHeap, "pass them one by one")
	}
	x := c.expr(e.X)
	if op == syntax.NOT {
		return func(m *machine) value { return boolean(!m.truth(x(m))) }
	}
	return func(m *machine) value { return unary(at, op, x(m)) }
}

func (c *compiler) binary(e *syntax.BinaryExpr) expr {
	at := placeOf(e.OpPos)
	if e.Op == syntax.IN || e.Op == syntax.NOT_IN {
		at.fail("in works only in a for loop", "compare with == and or")
	}
	x, y := c.expr(e.X), c.expr(e.Y)
	switch e.Op {
	case syntax.AND, syntax.OR:
		settles := e.Op == syntax.OR
		return func(m *machine) value {
			if v := x(m); m.truth(v) == settles {
				return v
			}
			return y(m)
		}
	case syntax.EQL, syntax.NEQ, syntax.LT, syntax.LE, syntax.GT, syntax.GE:
		return comparison(at, e.Op, x, y)
	}
	return arithmetic(at, e.Op, x, y)
}

func (c *compiler) exprs(list []syntax.Expr) []expr {
	compiled := make([]expr, len(list))
	for i, e := range list {
		compiled[i] = c.expr(e)
	}
	return compiled
}

func (c *compiler) list(e *syntax.ListExpr) expr {
	at, items := startOf(e), c.exprs(e.List)
	return func(m *machine) value {
		made := m.allocate(at, int64(len(items)))
		for i, item := range items {
			v := at.scalar(item(m)) // which may move the scratch memory
			m.elements(made)[i] = v
		}
		return made
	}
}

func (c *compiler) index(e *syntax.IndexExpr) expr {
	if c.isGlobal(e.X, "params") {
		return c.param(e.Y)
	}
	at, of, index := placeOf(e.Lbrack), c.expr(e.X), c.expr(e.Y)
	return func(m *machine) value {
		v, i := of(m), index(m)
		if v.kind == hopsKind {
			return value{uint64(position(at, i, len(m.ev.Hops))), hopKind}
		}
		return *m.element(at, v, i)
	}
}

func (c *compiler) param(key syntax.Expr) expr {
	at := startOf(key)
	name, ok := quoted(key)
	i := slices.Index(c.paramNames(), name)
	switch {
	case !ok:
		at.fail("a parameter's name must be written out", `write params["name"]`)
	case c.current == nil:
		at.fail("parameters can change during a run, so only a function can read them", "move this into the handler that needs it")
	case len(c.params) == 0:
		at.fail("there is no parameter "+setting.Quote(name), "declare it at the top: params = {"+setting.Quote(name)+": 1.0}")
	case i < 0:
		at.fail("there is no parameter "+setting.Quote(name), setting.Instead(name, c.paramNames()))
	}
	return func(m *machine) value { return m.pair.params[i] }
}

// quoted returns the text of a string literal.
func quoted(e syntax.Expr) (string, bool) {
	if l, ok := e.(*syntax.Literal); ok && l.Token == syntax.STRING {
		return l.Value.(string), true
	}
	return "", false
}

// isGlobal reports whether e is that name, and no local hides it.
func (c *compiler) isGlobal(e syntax.Expr, name string) bool {
	id, ok := e.(*syntax.Ident)
	_, hidden := c.local(name)
	return ok && id.Name == name && !hidden
}
