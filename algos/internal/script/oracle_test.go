package script

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// writer makes random programs in the subset. Most run to their end; some
// divide by zero, mix types or read a name too soon.
type writer struct {
	*rand.Rand
	helpers int
	loops   int
}

func (w *writer) pick(options ...string) string { return options[w.IntN(len(options))] }

func (w *writer) whole(depth int) string {
	if depth == 0 {
		return w.pick("i", "j", "0", "1", "2", "3", "7", "-5", "0x10", "1000003", "len(a)", "9007199254740993")
	}
	x, y := w.whole(depth-1), w.whole(w.IntN(depth))
	return w.pick(
		fmt.Sprintf("(%s %s %s)", x, w.pick("+", "-", "*", "&", "|", "^"), y),
		fmt.Sprintf("(%s %s (%s or 3))", x, w.pick("//", "%"), y),
		fmt.Sprintf("(%s %s (%s & 7))", x, w.pick("<<", ">>"), y),
		fmt.Sprintf("%s(%s)", w.pick("-", "~", "+", "abs"), x),
		fmt.Sprintf("int(%s)", w.pick(w.number(depth-1), w.test(depth-1))),
	)
}

func (w *writer) number(depth int) string {
	if depth == 0 {
		return w.pick("x", "y", "x", "y", "i", "0.5", "-2.25", "1e9", "3.0", "1e-7", "0.1", "2", "9007199254740992.0", "a[1]", "a[-1]", "K", "T[1]",
			w.pick("1.5", "0.0", "-0.0", "1e308", `float("nan")`, `float("-inf")`, "late", "True"))
	}
	x, y := w.number(depth-1), w.number(w.IntN(depth))
	switch w.IntN(9) {
	case 0:
		return w.whole(depth - 1)
	case 1:
		return fmt.Sprintf("(%s if %s else %s)", x, w.test(depth-1), y)
	case 2:
		return fmt.Sprintf(w.pick("min(%s, %s)", "max(%s, %s)", "max([%s, %s])", "(%s or %s)", "(%s and %s)", "([%s, %s] * 2)[2]"), x, y)
	case 3:
		return fmt.Sprintf("%s(%s)", w.pick("abs", "float", "-"), x)
	case 4:
		return fmt.Sprintf("a[%s %% 4]", w.whole(depth-1))
	case 5:
		if w.helpers > 0 {
			return fmt.Sprintf(w.pick("f%d(a, %s, %s)", "f%d(a, y=%s, x=%s)"), w.IntN(w.helpers), x, y)
		}
	}
	return fmt.Sprintf("(%s %s %s)", x, w.pick("+", "-", "*", "+", "-", "*", "/", "//", "%"), y)
}

func (w *writer) test(depth int) string {
	compared := fmt.Sprintf("(%s %s %s)", w.number(depth), w.pick("<", "<=", ">", ">=", "==", "!="), w.number(depth))
	if depth == 0 {
		return compared
	}
	return w.pick(compared, "(not "+w.number(depth-1)+")", "("+compared+w.pick(" and ", " or ")+w.test(depth-1)+")", "bool("+w.number(depth-1)+")")
}

func (w *writer) block(indent string, depth int) string {
	var out strings.Builder
	for range 1 + w.IntN(3) {
		out.WriteString(indent)
		inner := indent + "  "
		switch n := w.IntN(10); {
		case n == 0 && depth > 0:
			fmt.Fprintf(&out, "if %s:\n%s%selif %s:\n%s%selse:\n%s", w.test(1), w.block(inner, depth-1), indent, w.number(1), w.block(inner, depth-1), indent, w.block(inner, depth-1))
		case n <= 2 && depth > 0:
			w.loops++
			fmt.Fprintf(&out, "for %s:\n%s", w.pick("i in range(3)", "j in range(5, -2, -3)", "i in range(1, j % 4)", "y in T", "x in [x, y]"), w.block(inner, depth-1))
			w.loops--
		case n == 3 && w.loops > 0:
			fmt.Fprintf(&out, "if %s: %s\n", w.test(0), w.pick("break", "continue", "return x"))
		case n == 4:
			fmt.Fprintf(&out, "%s %s %s\n", w.pick("i", "j"), w.pick("=", "+=", "^=", "&=", "|=", "-="), w.whole(2))
		case n == 5:
			fmt.Fprintf(&out, "%s = %s, %s\n", w.pick("x, y", "a[0], x", "late, y"), w.number(1), w.number(1))
		case n == 6:
			fmt.Fprintf(&out, "print(%s, %s, a)\n", w.number(3), w.test(2))
		default:
			fmt.Fprintf(&out, "%s %s %s\n", w.pick("x", "y", "a[2]", "a[i % 4]"), w.pick("=", "=", "+=", "*=", "-=", "/=", "//=", "%="), w.number(2))
		}
	}
	return out.String()
}

func (w *writer) program() string {
	text := "K = 3 / 4\nT = [1, 2.5, -3]\n"
	const locals = "  i, j = 2, -7\n  if i > 2: late = 1\n"
	for helpers := w.IntN(3); w.helpers < helpers; w.helpers++ {
		text += fmt.Sprintf("def f%d(a, x, y=1):\n%s%s  return %s\n", w.helpers, locals, w.block("  ", 1), w.number(1))
	}
	text += "def init(qp):\n  a, x, y = [1, 2.0, 0.25, 8], 1.5, 4\n" + locals + w.block("  ", 2) + w.block("  ", 2) + "  print(x, y, i, j, a)\n"
	return text
}

// interpret runs init in Starlark's own interpreter.
func interpret(text string) (lines []string, err error) {
	thread := &starlark.Thread{Print: func(_ *starlark.Thread, line string) { lines = append(lines, line) }}
	globals, err := starlark.ExecFileOptions(&syntax.FileOptions{}, thread, "t.star", text, nil)
	if err == nil {
		_, err = starlark.Call(thread, globals["init"], starlark.Tuple{starlark.None}, nil)
	}
	return lines, err
}

func TestRandomProgramsAgreeWithStarlark(t *testing.T) {
	const programs = 2000
	ended, failed := 0, 0
	for seed := range uint64(programs) {
		text := (&writer{Rand: rand.New(rand.NewPCG(seed, 0))}).program()
		want, wantErr := interpret(text)
		got, fault := start(t, text).output()
		switch {
		case fault != nil && (strings.Contains(fault.Cause, "64 bits") || strings.Contains(fault.Cause, "flood")):
			want = want[:min(len(got), len(want))] // a limit of the NIC's
		case (fault == nil) != (wantErr == nil):
			t.Fatalf("seed %d: the fault is %v, and Starlark's is %v\n%s", seed, fault, wantErr, text)
		case fault == nil:
			ended++
		default:
			failed++
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d printed\n%q, and Starlark\n%q\n%s", seed, got, want, text)
		}
	}
	if ended < programs/2 || failed < programs/20 {
		t.Errorf("%d programs ended and %d failed, which tests too little of one or the other", ended, failed)
	}
}
