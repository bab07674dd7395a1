package script

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"go.starlark.net/syntax"

	"github.com/fabriclab/fabriclab/algos/internal/sandbox"
	"github.com/fabriclab/fabriclab/engine/setting"
)

func builtinNames() []string {
	return []string{
		"abs", "bool", "ceil", "exp", "float", "floor", "int", "len", "log", "max", "min", "pow", "print", "range", "rate", "round",
		"size", "sqrt", "sum", "time",
	}
}

// unitKind returns the kind that rate(…), time(…) or size(…) declares.
func unitKind(name string) (setting.Kind, bool) {
	k, ok := map[string]setting.Kind{"rate": setting.KindRate, "time": setting.KindTime, "size": setting.KindSize}[name]
	return k, ok
}

func (c *compiler) builtin(e *syntax.CallExpr, name string) expr {
	at := startOf(e)
	switch name {
	case "range":
		at.fail("range works only in a for loop"+noHeap, "for an array, write [0] * 8")
	case "print":
		return c.print(e)
	case "min":
		return extreme(at, -1, c.arguments(e, name, 1, maxArray))
	case "max":
		return extreme(at, 1, c.arguments(e, name, 1, maxArray))
	case "pow":
		args := c.arguments(e, name, 2, 2)
		return func(m *machine) value {
			return number(math.Pow(at.realNumber(args[0](m), "the base"), at.realNumber(args[1](m), "the power")))
		}
	}
	if len(e.Args) == 1 {
		if text, ok := quoted(e.Args[0]); ok {
			if v, ok := readText(at, name, text); ok {
				return constant(v)
			}
		}
	}
	x, f := c.arguments(e, name, 1, 1)[0], oneArgument(at, name)
	return func(m *machine) value { return f(m, x(m)) }
}

// readText works out float("inf"), rate("50Mbps") and their kin.
func readText(at place, name, text string) (value, bool) {
	if k, ok := unitKind(name); ok {
		v, err := setting.Decl{Kind: k}.Parse(text)
		if fault, ok := errors.AsType[*setting.Error](err); ok {
			at.fail(fault.Cause, fault.Fix)
		}
		return number(v.Float()), true
	}
	x, err := strconv.ParseFloat(text, 64)
	return number(x), name == "float" && err == nil
}

func oneArgument(at place, name string) func(*machine, value) value {
	what := "the argument of " + name
	switch name {
	case "bool":
		return func(m *machine, v value) value { return boolean(m.truth(v)) }
	case "len":
		return func(m *machine, v value) value { return whole(int64(m.length(at, v))) }
	case "sum":
		return func(m *machine, v value) value {
			total := whole(0)
			for _, item := range m.items(at, v) {
				total = m.operate(at, syntax.PLUS, total, item)
			}
			return total
		}
	case "abs":
		return func(_ *machine, v value) value {
			if v.kind == intKind {
				return whole(max(v.int(), unary(at, syntax.MINUS, v).int()))
			}
			return number(math.Abs(at.realNumber(v, what)))
		}
	case "int", "floor", "ceil", "round":
		round := map[string]func(float64) float64{"int": math.Trunc, "floor": math.Floor, "ceil": math.Ceil, "round": math.RoundToEven}[name]
		return func(_ *machine, v value) value {
			if v.kind == intKind || v.kind == boolKind {
				return whole(v.int())
			}
			x := round(at.realNumber(v, what))
			if math.IsNaN(x) {
				at.fail("NaN has no whole value", "look for inf − inf or the root of a negative number")
			}
			if x < -(1<<63) || x >= 1<<63 {
				at.overflow()
			}
			return whole(int64(x))
		}
	case "sqrt", "exp", "log":
		f := map[string]func(float64) float64{"sqrt": math.Sqrt, "exp": math.Exp, "log": math.Log}[name]
		return func(_ *machine, v value) value { return number(f(at.realNumber(v, what))) }
	}
	return func(_ *machine, v value) value { // float, rate, time and size
		if v.kind == boolKind {
			return number(v.float())
		}
		return number(at.realNumber(v, what))
	}
}

// items returns the elements of an array that a built-in function goes through.
func (m *machine) items(at place, v value) []value {
	if v.kind != arrayKind {
		at.fail("this needs an array, not "+v.kind.String(), "")
	}
	m.steps += v.length() / 8
	return m.elements(v)
}

// extreme compiles min, with sign −1, or max.
func extreme(at place, sign int, args []expr) expr {
	if len(args) > 1 {
		first, rest := args[0], args[1:]
		return func(m *machine) value {
			best := first(m)
			for _, arg := range rest {
				if v := arg(m); order(at, v, best) == sign {
					best = v
				}
			}
			return best
		}
	}
	return func(m *machine) value {
		items := m.items(at, args[0](m))
		if len(items) == 0 {
			at.fail("the array is empty", "")
		}
		best := items[0]
		for _, v := range items[1:] {
			if order(at, v, best) == sign {
				best = v
			}
		}
		return best
	}
}

func (c *compiler) print(e *syntax.CallExpr) expr {
	at := startOf(e)
	if c.current == nil || c.current.name == "" {
		at.fail("print works only in a function", "move it into init")
	}
	texts, args := make([]string, len(e.Args)), make([]expr, len(e.Args))
	for i, arg := range e.Args {
		var isText bool
		if texts[i], isText = quoted(arg); isText {
			texts[i] = sandbox.Line(texts[i])
		} else {
			args[i] = c.arguments(&syntax.CallExpr{Fn: e.Fn, Args: e.Args[i : i+1]}, "print", 1, 1)[0]
		}
	}
	return func(m *machine) value {
		words := make([]string, len(args))
		for i, arg := range args {
			if words[i] = texts[i]; arg != nil {
				words[i] = m.text(arg(m))
			}
		}
		at.check(m.pair.Print(m.qp, strings.Join(words, " ")))
		return none()
	}
}
