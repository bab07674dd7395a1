package script

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/fabriclab/fabriclab/engine/setting"
)

// function is a def. Its locals take the slots from first to end, parameters first.
type function struct {
	name       string
	def        *syntax.DefStmt
	params     []string
	defaults   []value // unset where there is none
	locals     map[string]int
	first, end int
	// roles holds the kinds of a handler's parameters, which are known before it runs.
	roles     map[string]kind
	body      stmt
	compiling bool
	called    bool
}

// run calls f, whose arguments are in place.
func (f *function) run(m *machine) value {
	for i := f.first + len(f.params); i < f.end; i++ {
		m.slots[i].kind = unset
	}
	if f.body(m) == returned {
		return m.result
	}
	return none()
}

// reserve returns the first of n new slots.
func (c *compiler) reserve(n int) int {
	c.slots += n
	return c.slots - n
}

func (c *compiler) local(name string) (int, bool) {
	if c.current == nil {
		return 0, false
	}
	slot, ok := c.current.locals[name]
	return slot, ok
}

// declare gives a function its slots.
func (c *compiler) declare(def *syntax.DefStmt) {
	f := &function{name: def.Name.Name, def: def, locals: map[string]int{}, first: c.slots}
	for _, p := range def.Params {
		var fallback value
		if b, ok := p.(*syntax.BinaryExpr); ok {
			p, fallback = b.X, c.evaluate(b.Y)
		}
		id, ok := p.(*syntax.Ident)
		if !ok {
			startOf(p).fail("a function takes a fixed number of arguments"+noHeap, "name each one")
		}
		if slices.Contains(f.params, id.Name) {
			startOf(p).fail("two parameters are named "+id.Name, "rename one")
		}
		f.params, f.defaults, f.locals[id.Name] = append(f.params, id.Name), append(f.defaults, fallback), c.reserve(1)
	}
	f.roles = handlerRoles(f)
	var bind func(syntax.Expr)
	bind = func(target syntax.Expr) {
		switch t := unwrap(target).(type) {
		case *syntax.Ident:
			delete(f.roles, t.Name)
			if _, ok := f.locals[t.Name]; !ok {
				f.locals[t.Name] = c.reserve(1)
			}
		case *syntax.TupleExpr:
			for _, item := range t.List {
				bind(item)
			}
		}
	}
	var visit func([]syntax.Stmt)
	visit = func(list []syntax.Stmt) {
		for _, s := range list {
			switch s := s.(type) {
			case *syntax.AssignStmt:
				bind(s.LHS)
			case *syntax.ForStmt:
				bind(s.Vars)
				visit(s.Body)
			case *syntax.IfStmt:
				visit(s.True)
				visit(s.False)
			}
		}
	}
	visit(def.Body)
	f.end, c.functions[f.name] = c.slots, f
}

// define compiles a function's body, once. at is the call that needs it.
func (c *compiler) define(at place, f *function) {
	if f.compiling {
		at.fail("recursion: "+f.name+" ends up calling itself, and a NIC has no stack for that", "use a for loop")
	}
	if f.body != nil {
		return
	}
	caller, loops := c.current, c.loops
	c.current, c.loops, f.compiling = f, 0, true
	f.body = c.block(f.def.Body)
	c.current, c.loops, f.compiling = caller, loops, false
}

func (c *compiler) call(e *syntax.CallExpr) expr {
	at := startOf(e)
	if dot, ok := e.Fn.(*syntax.DotExpr); ok {
		return c.method(e, dot)
	}
	id, ok := e.Fn.(*syntax.Ident)
	// A condition's names are all numbers, so there rate("1G") can only be the function.
	if !ok || !c.isGlobal(id, id.Name) && c.current.name != "" {
		at.fail("only a function can be called", "for a product, write *")
	}
	f := c.functions[id.Name]
	switch {
	case f == nil && slices.Contains(builtinNames(), id.Name):
		return c.builtin(e, id.Name)
	case f == nil:
		at.fail("unknown function "+setting.Quote(id.Name), setting.Instead(id.Name, append(builtinNames(), slices.Sorted(maps.Keys(c.functions))...)))
	case c.current == nil:
		at.fail("the top level cannot call the script's own functions", "call it from init")
	}
	args, places := c.match(e, f.name, f.params, f.defaults)
	f.called = true
	c.define(at, f)
	// An argument may itself call f, so all are worked out before any is put in place.
	held := c.reserve(len(args))
	return func(m *machine) value {
		for i, arg := range args {
			m.slots[held+i] = arg(m)
		}
		for i, to := range places {
			m.slots[f.first+to] = m.slots[held+i]
		}
		m.steps++
		m.checkBudget(at)
		return f.run(m)
	}
}

// match compiles a call's arguments in the order written, then the defaults,
// and says which parameter each is for.
func (c *compiler) match(e *syntax.CallExpr, name string, params []string, defaults []value) (args []expr, places []int) {
	usage := "write " + name + "(" + strings.Join(params, ", ") + ")"
	for i, arg := range e.Args {
		if b, ok := arg.(*syntax.BinaryExpr); ok && b.Op == syntax.EQ {
			i, arg = slices.Index(params, b.X.(*syntax.Ident).Name), b.Y
		}
		if i < 0 || i >= len(params) || slices.Contains(places, i) {
			startOf(arg).fail(name+" has no place for this argument", usage)
		}
		args, places = append(args, c.expr(arg)), append(places, i)
	}
	for i, param := range params {
		if slices.Contains(places, i) {
			continue
		}
		if defaults[i].kind == unset {
			startOf(e).fail(name+" needs a value for "+param, usage)
		}
		args, places = append(args, constant(defaults[i])), append(places, i)
	}
	return args, places
}

// arguments compiles the arguments of a call that takes no keywords.
func (c *compiler) arguments(e *syntax.CallExpr, name string, least, most int) []expr {
	if n := len(e.Args); n < least || n > most {
		startOf(e).fail(fmt.Sprintf("%s cannot take %d arguments", name, n), fmt.Sprintf("give it %d", min(max(n, least), most)))
	}
	for _, arg := range e.Args {
		if b, ok := arg.(*syntax.BinaryExpr); ok && b.Op == syntax.EQ {
			startOf(arg).fail(name+" takes no named arguments", "remove the name")
		}
	}
	return c.exprs(e.Args)
}
