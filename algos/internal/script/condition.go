package script

import (
	"go.starlark.net/syntax"
)

// Condition is a test over named numbers, such as "rate < 1e9 and cnp". It is
// not safe for concurrent use.
type Condition struct {
	test    expr
	machine machine
}

// NewCondition compiles an expression in which the given names are numbers.
// Errors are *setting.Error.
func NewCondition(text string, names []string) (_ *Condition, err error) {
	c := newCompiler("", text)
	defer func() {
		if r := recover(); r != nil {
			err = c.explain(r)
		}
	}()
	tree, err := (&syntax.FileOptions{}).ParseExpr("", text, 0)
	if err != nil {
		c.syntaxError(err)
	}
	c.current = &function{locals: map[string]int{}}
	for _, name := range names {
		c.current.locals[name] = c.reserve(1)
	}
	test := c.expr(tree)
	return &Condition{test, machine{slots: make([]value, c.slots)}}, nil
}

// Holds tests the condition on values, given in the order of the names. One
// that faults, as by dividing by zero, does not hold.
func (c *Condition) Holds(values []float64) bool {
	defer func() {
		if r := recover(); r != nil {
			_ = source{}.explain(r) // which lets only a fault pass
		}
	}()
	m := &c.machine
	m.scratch = m.scratch[:0]
	for i, x := range values {
		m.slots[i] = number(x)
	}
	return m.truth(c.test(m))
}
