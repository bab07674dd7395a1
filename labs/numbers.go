package labs

import (
	"context"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/metric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// maxVersions bounds the ways in which a step's draws can fall, since each is
// to be verified.
const maxVersions = 1000

// numbers holds one student's values of the names that a lab or a step declares.
type numbers struct {
	names map[string]number
	draws []draw
	// drawn describes each choice for people.
	drawn []string
	// variant is the ID of the variant that was drawn, and variants lists them all.
	variant  string
	variants []string
}

// number is the value of a name.
type number struct {
	at *textfile.Entry
	// text is as a file takes it or, if derived is true, an expression.
	text    string
	derived bool
	// value is that of text, once it is known.
	value metric.Value
}

// readNumbers adds what a lab's or a step's table declares to what encloses it.
func readNumbers(t *table, outer numbers, scope string, pick picker) numbers {
	n := numbers{names: map[string]number{}, draws: slices.Clone(outer.draws), drawn: slices.Clone(outer.drawn), variant: outer.variant, variants: outer.variants}
	maps.Copy(n.names, outer.names)
	choose := func(name string, among int) int {
		n.draws = append(n.draws, draw{scope + "/" + name, among})
		return pick(n.draws[len(n.draws)-1])
	}
	if rows := t.tables("variants"); len(rows) > 0 {
		n.readVariants(t, rows, rows[choose("variant", len(rows))])
	}
	lists := t.section("draw")
	for _, name := range slices.Sorted(maps.Keys(lists.keys)) {
		lists.require(name)
		if values := lists.list(name); len(values) > 0 {
			text := values[choose(name, len(values))]
			n.define(lists, name, number{text: text, value: typed(text)})
			n.drawn = append(n.drawn, name+" = "+text)
		}
	}
	formulas := t.section("derive")
	for _, name := range formulas.order {
		n.define(formulas, name, number{text: formulas.text(name), derived: true})
	}
	ways := 1
	for _, d := range n.draws {
		if ways *= d.n; ways > maxVersions {
			t.fail("draw", fmt.Sprintf("the step has more than %d versions", maxVersions), "draw from shorter lists, or fewer")
			break
		}
	}
	return n
}

func (n *numbers) readVariants(t *table, rows []*table, hers *table) {
	if n.variant != "" {
		t.fail("variants", "the lab has variants already", "keep them in the lab or in the step")
	}
	n.variants = nil
	for _, row := range rows {
		row.require("id")
		checkID(row, "id", row.text("id"), n.variants)
		n.variants = append(n.variants, row.text("id"))
		for _, name := range rows[0].order { // so that any other key is unknown
			if row.text(name); !row.has(name) {
				row.fail(name, fmt.Sprintf("this variant has no %q", name), "give every variant the same keys")
			}
		}
	}
	n.variant = hers.text("id")
	n.drawn = append(n.drawn, "variant "+n.variant)
	n.define(t, "variant", number{text: n.variant, value: typed(n.variant)})
	for _, name := range rows[0].order {
		if text := hers.text(name); name != "id" {
			n.define(hers, name, number{text: text, value: typed(text)})
		}
	}
}

func (n *numbers) define(t *table, name string, value number) {
	if _, taken := n.names[name]; taken {
		t.fail(name, "$"+name+" is defined twice", "give one of them another name")
	} else if !regexp.MustCompile(`^[a-z][a-z0-9_]*$`).MatchString(name) {
		t.fail(name, setting.Quote(name)+" cannot be a name", "use letters, digits and underscores, beginning with a letter")
	}
	value.at = t.at(name)
	n.names[name] = value
}

// typed reads a drawn value as the quantity that its unit says, or else as text.
func typed(text string) metric.Value {
	for _, kind := range []setting.Kind{setting.KindNumber, setting.KindTime, setting.KindRate, setting.KindSize} {
		if v, err := (setting.Decl{Kind: kind}).Parse(text); err == nil {
			return metric.Value{Kind: kind, Number: v.Float(), Share: strings.HasSuffix(text, "%")}
		}
	}
	return metric.Value{Kind: setting.KindText, Text: text}
}

// computed makes a number of what an expression came to.
func computed(v metric.Value, at *textfile.Entry) (number, error) {
	const largest = 9e18 // what the units' types can hold
	n, scaled := number{at: at, value: v, text: v.String()}, v.Number
	if v.Kind == setting.KindTime {
		scaled *= float64(engine.Second)
	}
	switch {
	case v.Missing != "" || v.Items != nil || math.Abs(scaled) > largest:
		return n, at.Fault("this does not come to one value that a file can hold", v.Missing)
	case v.Kind == setting.KindTime:
		n.text = setting.Time(engine.Time(math.Round(scaled))).String()
	case v.Kind == setting.KindSize:
		n.text = setting.Size(engine.Bytes(math.Round(scaled))).String()
	case v.Kind == setting.KindRate:
		n.text = setting.Rate(engine.Rate(math.Round(scaled))).String()
	case v.Kind == setting.KindNumber || v.Kind == setting.KindCount:
		scaled, _ = strconv.ParseFloat(strconv.FormatFloat(scaled, 'g', 12, 64), 64) // without the dust of binary fractions
		n.text = setting.Number(scaled).String()
	}
	return n, nil
}

// measure runs the starter once for all the derived names that need it.
func (n *numbers) measure(sc *scenario.Scenario, needsCompiler bool) error {
	var names []string
	var exprs []*metric.Expr
	for _, name := range slices.Sorted(maps.Keys(n.names)) {
		if formula := n.names[name]; formula.derived {
			expr, err := n.compile(formula.text, formula.at, 0)
			if err != nil {
				return err
			}
			if !expr.IsConstant() {
				names, exprs = append(names, name), append(exprs, expr)
			}
		}
	}
	if len(exprs) == 0 {
		return nil
	}
	if needsCompiler {
		return n.names[names[0]].at.Fault("a step in C must open with no compiler, so it cannot measure its starter", "derive this by arithmetic, or state it as a fact")
	}
	results, err := metric.Run(context.Background(), sc, metric.Options{MaxEvents: maxEvents}, exprs...)
	if len(results) == 0 {
		return placed(n.names[names[culprit(sc, exprs)]].at, err)
	}
	for i, name := range names {
		if n.names[name], err = computed(results[i].Value, n.names[name].at); err != nil {
			return err
		}
	}
	return nil
}

// culprit returns the index of the shortest expression that does not fit a
// scenario, since longer ones may only contain it, or else 0.
func culprit(sc *scenario.Scenario, exprs []*metric.Expr) int {
	idle, found := fabric.New(sc), -1
	for i, e := range exprs {
		if _, err := metric.Bind(idle, nil, e); err != nil && (found < 0 || len(e.String()) < len(exprs[found].String())) {
			found = i
		}
	}
	return max(found, 0)
}
