package metric

import (
	"slices"
	"strings"

	"go.starlark.net/syntax"
)

// IsConstant reports whether the expression is mere arithmetic, which Constant
// can work out with no fabric.
func (e *Expr) IsConstant() bool {
	arithmetic := strings.Fields("size time rate share abs round min max near")
	names, calls := 0, 0
	syntax.Walk(e.tree, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.Ident:
			names++
		case *syntax.CallExpr:
			if name, ok := n.Fn.(*syntax.Ident); ok && slices.Contains(arithmetic, strings.ToLower(name.Name)) {
				calls++
			}
		}
		return true
	})
	return names == calls
}

// Constant works out an expression that IsConstant. Errors are as for Compile.
func (e *Expr) Constant() (Value, error) {
	if !e.IsConstant() {
		return Value{}, e.errorAt(e.tree, "this needs a run, and only arithmetic can stand here", "")
	}
	binding, err := Bind(nil, nil, e)
	if err != nil {
		return Value{}, err
	}
	return binding.Results()[0].Value, nil
}
