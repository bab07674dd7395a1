package metric

import (
	"fmt"
	"math"
	"strings"

	"go.starlark.net/syntax"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// function describes one function of the language.
type function struct {
	// usage shows a call, such as `size("150KB")`. The manual gives the meaning.
	usage string
	// least and most bound the number of arguments.
	least, most int
	bind        func(*binder, *syntax.CallExpr) (term, error)
}

func (f function) name() string {
	name, _, _ := strings.Cut(f.usage, "(")
	return name
}

// functions lists the functions of the language.
func functions() []function {
	const many = math.MaxInt
	of := func(s statistic) func(*binder, *syntax.CallExpr) (term, error) {
		return func(b *binder, call *syntax.CallExpr) (term, error) { return b.statistic(s, call.Args) }
	}
	percentile := func(name string, p float64) function {
		return function{name + `(x, "a..b")`, 1, many, of(percentileStatistic(p))}
	}
	return append([]function{
		{`port("s0:h0")`, 1, 1, (*binder).loneSubject},
		{`flow(0)`, 1, 1, (*binder).loneSubject},
		{`flows("name", "..100KB")`, 0, 2, (*binder).loneSubject},
		{`mean(x, "a..b")`, 1, many, of(meanStatistic())},
		{`min(x, "a..b")`, 1, many, of(minStatistic())},
		{`max(x, "a..b")`, 1, many, of(maxStatistic())},
		{`sum(x, "a..b")`, 1, many, of(sumStatistic())},
		{`count(x, "a..b")`, 1, 2, (*binder).count},
		{`first(x, "a..b")`, 1, 2, of(firstStatistic())},
		percentile("median", 50), percentile("p50", 50), percentile("p75", 75), percentile("p90", 90),
		percentile("p95", 95), percentile("p99", 99), percentile("p999", 99.9),
		{`percentile(x, 10, "a..b")`, 2, 3, (*binder).percentile},
		{`jain(flows(), "a..b")`, 1, many, (*binder).jain},
		{`size("150KB")`, 1, 1, quantity(setting.KindSize, "150KB")},
		{`time("2ms")`, 1, 1, quantity(setting.KindTime, "2ms")},
		{`rate("100G")`, 1, 1, quantity(setting.KindRate, "100G")},
		{`setting("switch.buffer")`, 1, 1, (*binder).setting},
		{`baseline(x)`, 1, 1, (*binder).inBaseline},
		{`changes()`, 0, 0, (*binder).changes},
		{`share(x)`, 1, 1, (*binder).share},
		{`abs(x)`, 1, 1, (*binder).abs},
		{`round(x, size("1KB"))`, 2, 2, (*binder).round},
		{`near(x, y, 0.05)`, 2, 3, (*binder).near},
	}, mpiFunctions()...)
}

func (b *binder) function(name string) (function, bool) {
	for _, f := range b.functions {
		if f.name() == name {
			return f, true
		}
	}
	return function{}, false
}

func (b *binder) call(n *syntax.CallExpr) (term, error) {
	word, ok := n.Fn.(*syntax.Ident)
	if !ok {
		return term{}, b.errorAt(n.Fn, "this is not a function", "put the function first, as in "+example)
	}
	f, ok := b.function(strings.ToLower(word.Name))
	if !ok {
		var known []string
		for _, f := range b.functions {
			known = append(known, f.name())
		}
		return term{}, b.unknown(word, fmt.Sprintf("there is no function %q", word.Name), word.Name, known)
	}
	if err := b.checkArguments(n, f); err != nil {
		return term{}, err
	}
	return f.bind(b, n)
}

func (b *binder) checkArguments(n *syntax.CallExpr, f function) error {
	switch {
	case len(n.Args) < f.least:
		return b.errorAt(n, "too few arguments for "+f.name(), "write "+f.usage)
	case len(n.Args) > f.most:
		return b.errorAt(n.Args[f.most], "too many arguments for "+f.name(), "write "+f.usage)
	}
	for _, arg := range n.Args {
		if named, ok := arg.(*syntax.BinaryExpr); ok && named.Op == syntax.EQ {
			return b.errorAt(arg, "arguments have no names", "write "+f.usage)
		}
	}
	return nil
}

func (b *binder) loneSubject(n *syntax.CallExpr) (term, error) {
	s, err := b.subject(n)
	if err != nil {
		return term{}, err
	}
	return term{}, b.errorAt(n, "a port or a flow is not a value", "follow it with a dot and one of "+strings.Join(signalNames(s.scope), ", "))
}

func (b *binder) count(n *syntax.CallExpr) (term, error) {
	if _, _, ok := selector(n.Args[0]); ok && len(n.Args) == 1 {
		s, err := b.subject(n.Args[0])
		return constant(setting.KindCount, number(float64(len(s.indexes)))), err
	}
	if sig, ok := b.signal(n.Args[0]); ok && sig.Kind == setting.KindCount {
		return b.overTime(sumStatistic(), sig, n.Args[1:])
	}
	if _, err := b.value(n.Args[0]); err != nil {
		return term{}, err
	}
	return term{}, b.errorAt(n.Args[0], "this cannot be counted", "count drops, marks, pauses and the like, or flows()")
}

func (b *binder) percentile(n *syntax.CallExpr) (term, error) {
	if literal, ok := unwrap(n.Args[1]).(*syntax.Literal); ok {
		if t, _ := b.literal(literal); isPlain(t.kind) && t.eval().Missing == "" && t.eval().Number <= 100 {
			return b.statistic(percentileStatistic(t.eval().Number), append(n.Args[:1:1], n.Args[2:]...))
		}
	}
	return term{}, b.errorAt(n.Args[1], "expected a number from 0 to 100", `write percentile(x, 10, "a..b")`)
}

func (b *binder) jain(n *syntax.CallExpr) (term, error) {
	args := n.Args
	if _, name, _ := selector(args[0]); name == "flows" {
		goodput := &syntax.Ident{Name: "goodput", NamePos: syntax.Start(args[0])}
		args = append([]syntax.Expr{&syntax.DotExpr{X: args[0], Name: goodput}}, args[1:]...)
	}
	return b.statistic(jainStatistic(), args)
}

// quantity binds size(), time() and rate().
func quantity(kind setting.Kind, like string) func(*binder, *syntax.CallExpr) (term, error) {
	return func(b *binder, n *syntax.CallExpr) (term, error) {
		text, err := b.text(n.Args[0], like)
		if err != nil {
			return term{}, err
		}
		v, err := b.parse(n.Args[0], kind, text)
		return constant(kind, number(v.Float())), err
	}
}

func (b *binder) setting(n *syntax.CallExpr) (term, error) {
	key, err := b.text(n.Args[0], "switch.buffer")
	if err != nil {
		return term{}, err
	}
	s := b.run.fabric.Scenario()
	decl, v, ok := s.Lookup(key)
	if !ok {
		return term{}, b.unknown(n.Args[0], fmt.Sprintf("the scenario has no setting %q", key), key, s.Keys())
	}
	t := constant(decl.Kind, number(v.Float()))
	if decl.Kind == setting.KindChoice || decl.Kind == setting.KindText {
		t = constant(setting.KindText, Value{Text: v.Text()})
		t.choices = decl.Choices
	}
	if !v.IsSet() {
		t = constant(t.kind, missing(key+" is not set"))
	}
	return t, nil
}

func (b *binder) inBaseline(n *syntax.CallExpr) (term, error) {
	if b.baseline == nil {
		return term{}, b.errorAt(n, "there is no baseline run here", "baseline() is for a lab's goals, where it means the step's starter")
	}
	outer := b.run
	b.run = b.baseline
	defer func() { b.run = outer }()
	return b.value(n.Args[0])
}

func (b *binder) changes(n *syntax.CallExpr) (term, error) {
	if b.baseline == nil {
		return term{}, b.errorAt(n, "there is no starter here", "changes() is for a lab's goals")
	}
	changed := len(scenario.Diff(b.baseline.fabric.Scenario(), b.run.fabric.Scenario()))
	return b.each(wholeFabric(), form{kind: setting.KindCount}, func(int) Value { return number(float64(changed)) }), nil
}

func (b *binder) plain(n syntax.Expr) (term, error) {
	t, err := b.numeric(n)
	if err == nil && !isPlain(t.kind) {
		err = b.errorAt(n, "expected a plain number, but this is "+describe(t.kind), "divide it by the whole that it is part of")
	}
	return t, err
}

func (b *binder) share(n *syntax.CallExpr) (term, error) {
	t, err := b.plain(n.Args[0])
	return derive(t, form{kind: setting.KindNumber, share: true}, number), err
}

func (b *binder) abs(n *syntax.CallExpr) (term, error) {
	t, err := b.numeric(n.Args[0])
	return derive(t, t.form, func(x float64) Value { return number(math.Abs(x)) }), err
}

// likePair binds a call's first two arguments, which must be numbers of one unit.
func (b *binder) likePair(n *syntax.CallExpr) (x, y term, both form, err error) {
	if x, y, err = sides(&syntax.BinaryExpr{X: n.Args[0], Y: n.Args[1]}, b.numeric); err != nil {
		return x, y, both, err
	}
	both, ok := common(x, y)
	if !ok {
		err = b.mismatch(n.Args[1], "compare", x, y)
	}
	return x, y, both, err
}

func (b *binder) round(n *syntax.CallExpr) (term, error) {
	x, step, both, err := b.likePair(n)
	if err != nil {
		return term{}, err
	}
	return combine(x, step, both, func(x, step Value) Value {
		if step.Number == 0 {
			return missing("nothing can be rounded to a step of zero")
		}
		return number(math.Round(x.Number/step.Number) * step.Number)
	}), nil
}

func (b *binder) near(n *syntax.CallExpr) (term, error) {
	x, y, both, err := b.likePair(n)
	if err != nil {
		return term{}, err
	}
	x.form, y.form = both, both
	within := constant(setting.KindNumber, number(0.05))
	if len(n.Args) == 3 {
		if within, err = b.plain(n.Args[2]); err != nil {
			return term{}, err
		}
	}
	gap := combine(x, y, both, func(x, y Value) Value { return number(math.Abs(x.Number - y.Number)) })
	slack := combine(y, within, both, func(y, within Value) Value { return number(math.Abs(y.Number * within.Number)) })
	t := combine(gap, slack, form{kind: setting.KindBool}, func(gap, slack Value) Value { return truth(order(gap, slack) <= 0) })
	t.compared = &comparison{measured: x, target: y, op: "≈"}
	return t, nil
}
