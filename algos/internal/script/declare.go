package script

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.starlark.net/syntax"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/algos/internal/sandbox"
	"github.com/fabriclab/fabriclab/engine/setting"
)

// global compiles an assignment at the top level.
func (c *compiler) global(name string, e syntax.Expr) {
	switch name {
	case "params":
		c.entries(e, name, c.declareParam)
	case "state":
		c.entries(e, name, c.declareState)
	case "algo_id":
		v := c.evaluate(e)
		if v.kind != intKind || v.bits > math.MaxUint8 {
			startOf(e).fail("algo_id is a whole number of 8 bits", "use 0 to 255")
		}
		c.algorithm.Program.ID, c.globals[name] = uint8(v.bits), v
	default:
		c.globals[name] = c.evaluate(e)
	}
}

// evaluate works out an expression of the top level.
func (c *compiler) evaluate(e syntax.Expr) value {
	m := &machine{constants: c.constants}
	v := c.expr(e)(m)
	if v.kind != arrayKind || v.region() == inConstants {
		return v
	}
	if len(c.constants)+v.length() > maxScratch {
		startOf(e).fail(fmt.Sprintf("the script's arrays hold more than the NIC's %d numbers", maxScratch), "make them smaller")
	}
	c.constants = append(c.constants, m.elements(v)...)
	return array(inConstants, len(c.constants)-v.length(), v.length())
}

// entry is one item of params or state.
type entry struct {
	setting.Metric
	at    place
	value value
}

// entries reads a dictionary of declarations. The comment after an entry is its help.
func (c *compiler) entries(e syntax.Expr, table string, declare func(entry)) {
	dict, ok := e.(*syntax.DictExpr)
	if !ok {
		startOf(e).fail(table+" must be a dictionary", "write "+table+` = {"name": 1.0}`)
	}
	valid, seen := regexp.MustCompile(`^[A-Za-z_]\w{0,39}$`), map[string]bool{}
	for _, item := range dict.List {
		pair := item.(*syntax.DictEntry)
		name, _ := quoted(pair.Key)
		next := entry{Metric: setting.Metric{Name: name, Kind: setting.KindNumber}, at: startOf(pair)}
		switch {
		case !valid.MatchString(name):
			next.at.fail("a name in "+table+" is up to 40 letters, digits and _, in quotes", `write it as in "min_rate"`)
		case seen[strings.ToLower(name)]:
			next.at.fail(name+" is in "+table+" twice", "keep one of the two")
		}
		seen[strings.ToLower(name)] = true
		if next.value = c.evaluate(pair.Value); next.value.kind == boolKind {
			next.Kind = setting.KindBool
		}
		if call, ok := pair.Value.(*syntax.CallExpr); ok {
			if id, ok := call.Fn.(*syntax.Ident); ok {
				if k, ok := unitKind(id.Name); ok {
					next.Kind = k
				}
			}
		}
		if comments := pair.Comments(); comments != nil && len(comments.Suffix) > 0 {
			next.Help = sandbox.Line(strings.Trim(comments.Suffix[0].Text, "# \r"))
		}
		declare(next)
	}
}

func (c *compiler) declareParam(e entry) {
	if len(c.params) == sandbox.MaxParams {
		e.at.fail(fmt.Sprintf("there are more than the limit of %d parameters", sandbox.MaxParams), "make some of them constants")
	}
	decl, problem := sandbox.Param(e.Name, e.Kind, e.at.scalar(e.value).float(), e.Help)
	e.at.check(problem)
	c.params = append(c.params, param{decl, e.value.kind == intKind})
	c.algorithm.Params = append(c.algorithm.Params, decl)
}

func (c *compiler) paramNames() []string {
	var all []string
	for _, p := range c.params {
		all = append(all, p.Key)
	}
	return all
}

func (c *compiler) declareState(e entry) {
	if find(pairFields(), e.Name) != nil || slices.Contains(methodNames(), e.Name) {
		e.at.fail("qp."+e.Name+" is already the NIC's", "choose another name")
	}
	f := stateField{start: len(c.initial), length: 1, isArray: e.value.kind == arrayKind}
	if f.isArray {
		f.length = e.value.length()
		c.initial = append(c.initial, c.constants[e.value.start():][:f.length]...)
	} else {
		c.initial = append(c.initial, e.at.scalar(e.value))
	}
	if len(c.initial) > maxState {
		e.at.fail(fmt.Sprintf("state holds more than a queue pair's %d numbers", maxState), "make its arrays smaller")
	}
	c.state[e.Name] = f
	if !f.isArray && len(c.algorithm.Vars) < sandbox.MaxVars {
		if e.Kind == setting.KindBool {
			e.Kind = setting.KindNumber // charted as 0 or 1
		}
		c.algorithm.Vars = append(c.algorithm.Vars, algos.Var{
			Metric: e.Metric,
			Get:    func(of algos.Controller) float64 { return of.(*controller).state[f.start].float() },
		})
	}
}
