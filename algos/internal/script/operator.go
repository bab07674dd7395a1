package script

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"

	"go.starlark.net/syntax"
)

// comeToReal reports whether both are numbers, and one or both real.
func comeToReal(a, b value) bool {
	return a.kind == floatKind && b.isNumber() || a.kind == intKind && b.kind == floatKind
}

// arithmetic compiles x op y. The commonest operators have a path of their own
// for real numbers.
func arithmetic(at place, op syntax.Token, x, y expr) expr {
	switch op {
	case syntax.PLUS:
		return func(m *machine) value {
			a, b := x(m), y(m)
			if comeToReal(a, b) {
				return number(a.float() + b.float())
			}
			return m.operate(at, op, a, b)
		}
	case syntax.MINUS:
		return func(m *machine) value {
			a, b := x(m), y(m)
			if comeToReal(a, b) {
				return number(a.float() - b.float())
			}
			return m.operate(at, op, a, b)
		}
	case syntax.STAR:
		return func(m *machine) value {
			a, b := x(m), y(m)
			if comeToReal(a, b) {
				return number(a.float() * b.float())
			}
			return m.operate(at, op, a, b)
		}
	case syntax.SLASH:
		return func(m *machine) value {
			a, b := x(m), y(m)
			if comeToReal(a, b) && b.float() != 0 {
				return number(a.float() / b.float())
			}
			return m.operate(at, op, a, b)
		}
	}
	return func(m *machine) value { return m.operate(at, op, x(m), y(m)) }
}

func (m *machine) operate(at place, op syntax.Token, a, b value) value {
	switch {
	case a.kind == intKind && b.kind == intKind && op != syntax.SLASH:
		return whole(wholeOperation(at, op, a.int(), b.int()))
	case a.isNumber() && b.isNumber():
		return number(realOperation(at, op, a.float(), b.float()))
	case op == syntax.STAR && a.kind == arrayKind && b.kind == intKind:
		return m.repeat(at, a, b.int())
	case op == syntax.STAR && a.kind == intKind && b.kind == arrayKind:
		return m.repeat(at, b, a.int())
	case a.kind == arrayKind || b.kind == arrayKind:
		at.fail(op.String()+" does not work on arrays, which have a fixed size as a NIC has no heap", "make one with [0] * 8, and set its elements")
	case a.kind == boolKind || b.kind == boolKind:
		at.fail(op.String()+" does not work on a boolean", "use int(b) for 0 or 1")
	}
	at.fail(op.String()+" does not work on "+a.kind.String()+" and "+b.kind.String(), "")
	return value{}
}

func (m *machine) repeat(at place, items value, times int64) value {
	n := int64(items.length())
	made := m.allocate(at, n*min(max(times, 0), math.MaxInt64/(maxArray+1)))
	from, to := m.elements(items), m.elements(made)
	for i := range to {
		to[i] = from[i%len(from)]
	}
	return made
}

func (at place) divisionByZero() { at.fail("division by zero", "test the divisor first") }

func (at place) overflow() {
	at.fail("a whole number has outgrown the NIC's 64 bits", "use real numbers, such as 1.0, or mask it with &")
}

func realOperation(at place, op syntax.Token, x, y float64) float64 {
	switch op {
	case syntax.PLUS:
		return x + y
	case syntax.MINUS:
		return x - y
	case syntax.STAR:
		return x * y
	case syntax.SLASH, syntax.SLASHSLASH, syntax.PERCENT:
	default:
		at.fail(op.String()+" works on whole numbers only", "use int(x); for a power, use pow(x, y)")
	}
	switch {
	case y == 0:
		at.divisionByZero()
	case op == syntax.SLASH:
		return x / y
	case op == syntax.SLASHSLASH:
		return math.Floor(x / y)
	}
	rest := math.Mod(x, y)
	if rest != 0 && (x < 0) != (y < 0) {
		rest += y
	}
	return rest
}

func wholeOperation(at place, op syntax.Token, x, y int64) int64 {
	var z int64
	fits := true
	switch op {
	case syntax.PLUS:
		z = x + y
		fits = (z > x) == (y > 0)
	case syntax.MINUS:
		z = x - y
		fits = (z < x) == (y > 0)
	case syntax.STAR:
		high, low := bits.Mul64(uint64(x), uint64(y))
		z = int64(low)
		fits = int64(high)-(x>>63&y)-(y>>63&x) == z>>63
	case syntax.SLASHSLASH, syntax.PERCENT:
		if y == 0 {
			at.divisionByZero()
		}
		quotient, rest := x/y, x%y
		if rest != 0 && (x < 0) != (y < 0) { // Starlark rounds down, and Go toward zero
			quotient, rest = quotient-1, rest+y
		}
		if op == syntax.PERCENT {
			return rest
		}
		z, fits = quotient, x != math.MinInt64 || y != -1
	case syntax.AMP:
		z = x & y
	case syntax.PIPE:
		z = x | y
	case syntax.CIRCUMFLEX:
		z = x ^ y
	default:
		if y < 0 {
			at.fail("a shift by a negative number", "shift the other way")
		}
		if z = x >> y; op == syntax.LTLT {
			z = x << y
			fits = y < 64 && z>>y == x
		}
	}
	if !fits {
		at.overflow()
	}
	return z
}

// order compares two values as Starlark does: exactly, with NaN above all else.
func order(at place, a, b value) int {
	switch {
	case a.kind == floatKind && b.kind == floatKind:
		return orderReal(a.real(), b.real())
	case a.kind == b.kind && (a.kind == intKind || a.kind == boolKind):
		return cmp.Compare(a.int(), b.int())
	case !a.isNumber() || !b.isNumber():
		at.fail("cannot compare "+a.kind.String()+" with "+b.kind.String(), "")
	}
	x, y := a.float(), b.float()
	if x != y || math.Abs(x) < 1<<53 {
		return orderReal(x, y)
	}
	return exactly(a).Cmp(exactly(b))
}

func orderReal(x, y float64) int {
	switch {
	case x < y:
		return -1
	case x > y:
		return 1
	}
	return -cmp.Compare(x, y) // which puts NaN below
}

func exactly(v value) *big.Float {
	if v.kind == intKind {
		return new(big.Float).SetInt64(v.int())
	}
	return big.NewFloat(v.real())
}

func equal(at place, a, b value) bool {
	switch {
	case a.isNumber() && b.isNumber():
		return order(at, a, b) == 0
	case a.kind == arrayKind && b.kind == arrayKind:
		at.fail("arrays cannot be compared", "compare their elements in a loop")
	}
	return a == b
}

func comparison(at place, op syntax.Token, x, y expr) expr {
	switch op {
	case syntax.EQL:
		return func(m *machine) value { return boolean(equal(at, x(m), y(m))) }
	case syntax.NEQ:
		return func(m *machine) value { return boolean(!equal(at, x(m), y(m))) }
	case syntax.LT:
		return func(m *machine) value { return boolean(order(at, x(m), y(m)) < 0) }
	case syntax.LE:
		return func(m *machine) value { return boolean(order(at, x(m), y(m)) <= 0) }
	case syntax.GT:
		return func(m *machine) value { return boolean(order(at, x(m), y(m)) > 0) }
	}
	return func(m *machine) value { return boolean(order(at, x(m), y(m)) >= 0) }
}

func unary(at place, op syntax.Token, v value) value {
	switch {
	case op == syntax.TILDE:
		return whole(^at.wholeNumber(v, "what follows ~"))
	case op == syntax.PLUS && v.isNumber():
		return v
	case v.kind == intKind:
		return whole(wholeOperation(at, syntax.MINUS, 0, v.int()))
	}
	return number(-at.realNumber(v, "what follows "+op.String()))
}
