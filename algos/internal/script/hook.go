package script

import (
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/syntax"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/algos/internal/sandbox"
	"github.com/fabriclab/fabriclab/engine/setting"
)

// getter reads one field of the queue pair, the event or a hop.
type getter struct {
	name string
	get  expr
}

func names(fields []getter) []string {
	all := make([]string, len(fields))
	for i, f := range fields {
		all[i] = f.name
	}
	return all
}

func find(fields []getter, name string) expr {
	if i := slices.Index(names(fields), name); i >= 0 {
		return fields[i].get
	}
	return nil
}

func pairFields() []getter {
	return []getter{
		{"rate", func(m *machine) value { return number(m.pair.Rate) }},
		{"window", func(m *machine) value { return number(m.pair.Window) }},
		{"path", func(m *machine) value { return whole(int64(m.qp.Entropy)) }},
		{"now", func(m *machine) value { return number(m.ev.Now.Seconds()) }},
		{"line_rate", func(m *machine) value { return number(float64(m.qp.LineRate)) }},
		{"bottleneck_rate", func(m *machine) value { return number(float64(m.qp.Bottleneck)) }},
		{"base_rtt", func(m *machine) value { return number(m.qp.BaseRTT.Seconds()) }},
		{"network_rtt", func(m *machine) value { return number(m.qp.NetworkRTT.Seconds()) }},
		{"cnp_interval", func(m *machine) value { return number(m.qp.CNPInterval.Seconds()) }},
		{"bdp", func(m *machine) value { return whole(int64(m.qp.BDP())) }},
		{"mtu", func(m *machine) value { return whole(int64(m.qp.MTU)) }},
		{"header", func(m *machine) value { return whole(int64(m.qp.Header)) }},
		{"switches", func(m *machine) value { return whole(int64(m.qp.Switches)) }},
		{"trimming", func(m *machine) value { return boolean(m.qp.Trimming) }},
		{"sent", func(m *machine) value { return whole(int64(m.qp.Sent)) }},
		{"acked", func(m *machine) value { return whole(int64(m.qp.Acked)) }},
		{"in_flight", func(m *machine) value { return whole(int64(m.qp.InFlight)) }},
	}
}

func eventFields() []getter {
	return []getter{
		{"bytes", func(m *machine) value { return whole(int64(m.ev.Bytes)) }},
		{"marked", func(m *machine) value { return whole(int64(m.ev.Marked)) }},
		{"rtt", func(m *machine) value { return number(m.ev.RTT.Seconds()) }},
		{"sent_at", func(m *machine) value { return number(m.ev.SentAt.Seconds()) }},
		{"ecn", func(m *machine) value { return boolean(m.ev.ECN) }},
		{"timeout", func(m *machine) value { return boolean(m.ev.Timeout) }},
		{"trimmed", func(m *machine) value { return boolean(m.ev.Trimmed) }},
		{"path", func(m *machine) value { return whole(int64(m.ev.Entropy)) }},
		{"hops", constant(value{kind: hopsKind})},
	}
}

// hopFields read the hop whose index is in m.result.
func hopFields() []getter {
	hop := func(m *machine) *algos.Hop { return &m.ev.Hops[m.result.bits] }
	return []getter{
		{"time", func(m *machine) value { return number(hop(m).At.Seconds()) }},
		{"rate", func(m *machine) value { return number(float64(hop(m).Rate)) }},
		{"port", func(m *machine) value { return whole(int64(hop(m).Port)) }},
		{"sent", func(m *machine) value { return whole(int64(hop(m).Sent)) }},
		{"queue", func(m *machine) value { return whole(int64(hop(m).Queue)) }},
	}
}

func methodNames() []string {
	return []string{"set_timer", "stop_timer", "probe", "label", "word", "random"}
}

// role returns what e is known to be before the script runs, or unset.
func (c *compiler) role(e syntax.Expr) kind {
	if id, ok := e.(*syntax.Ident); ok && c.current != nil {
		return c.current.roles[id.Name]
	}
	return unset
}

func (c *compiler) field(e *syntax.DotExpr) expr {
	at, name := startOf(e.Name), e.Name.Name
	if c.isGlobal(e.X, "math") {
		at.fail("there are no modules", "call sqrt, pow, exp, log, floor and ceil by those names")
	}
	of := c.expr(e.X)
	byKind := [hopKind + 1]expr{pairKind: find(pairFields(), name), eventKind: find(eventFields(), name), hopKind: find(hopFields(), name)}
	if f, ok := c.state[name]; ok {
		byKind[pairKind] = f.getter()
	}
	c.telemetry = c.telemetry || name == "hops"
	role := c.role(e.X)
	if byKind[role] != nil {
		return byKind[role]
	}
	if role != unset || !slices.ContainsFunc(byKind[:], func(get expr) bool { return get != nil }) {
		c.noField(at, role, name)
	}
	return func(m *machine) value {
		v := of(m)
		get := byKind[v.kind]
		if get == nil {
			at.fail(v.kind.String()+" has no field "+name, "")
		}
		m.result = v
		return get(m)
	}
}

func (c *compiler) noField(at place, role kind, name string) {
	known := append(names(pairFields()), slices.Sorted(maps.Keys(c.state))...)
	switch {
	case slices.Contains(methodNames(), name):
		at.fail(name+" must be called", "write qp."+name+"(…)")
	case role == eventKind && slices.Contains(known, name):
		at.fail("the event has no field "+setting.Quote(name), "did you mean qp."+name+"?")
	case role == eventKind:
		at.fail("the event has no field "+setting.Quote(name), setting.Instead(name, names(eventFields())))
	case role == unset:
		known = slices.Concat(known, names(eventFields()), names(hopFields()))
	}
	fix := "to keep it between events, declare it at the top: state = {" + setting.Quote(name) + ": 0.0}"
	if near, ok := setting.Suggest(name, known); ok {
		fix = "did you mean " + setting.Quote(near) + "? Or, " + fix
	}
	at.fail("there is no field "+setting.Quote(name), fix)
}

// onPair returns a check that e is the queue pair, or nil if it is known to be.
func (c *compiler) onPair(e syntax.Expr, name string) func(*machine) {
	at, of := startOf(e), c.expr(e)
	if c.role(e) == pairKind {
		return nil
	}
	if _, ok := e.(*syntax.Ident); !ok || c.current == nil || c.current.name == "" || c.role(e) != unset {
		at.fail(name+" can only be used on the queue pair", "write qp."+name)
	}
	return func(m *machine) {
		if v := of(m); v.kind != pairKind {
			at.fail(name+" belongs to the queue pair, not to "+v.kind.String(), "write qp."+name)
		}
	}
}

func (c *compiler) fieldTarget(e *syntax.DotExpr) store {
	put, check := c.setter(startOf(e), e.Name.Name), c.onPair(e.X, e.Name.Name)
	if check == nil {
		return put
	}
	return func(m *machine, v value) {
		check(m)
		put(m, v)
	}
}

func (c *compiler) setter(at place, name string) store {
	sound := func(v value) float64 {
		x := v.float()
		if !v.isNumber() || !sandbox.Sound(x) {
			at.check(new(sandbox.Unsound(name, at.realNumber(v, "the "+name))))
		}
		return x
	}
	switch f, declared := c.state[name]; {
	case name == "rate":
		return func(m *machine, v value) { m.pair.Rate, m.pair.rateSet = sound(v), at }
	case name == "window":
		return func(m *machine, v value) { m.pair.Window = sound(v) }
	case name == "path":
		return func(m *machine, v value) {
			if m.ev.Kind != algos.Sending {
				at.fail("a path is chosen for one packet, as it leaves", "set qp.path in on_send")
			}
			entropy, problem := sandbox.Entropy(at.wholeNumber(v, "a path"))
			at.check(problem)
			m.qp.Entropy = entropy
		}
	case declared && f.isArray:
		return func(m *machine, v value) {
			if v.kind != arrayKind || v.length() != f.length {
				at.fail(fmt.Sprintf("qp.%s is an array of %d, and keeps that size%s", name, f.length, noHeap), "set its elements")
			}
			copy(m.pair.state[f.start:], m.items(at, v))
		}
	case declared:
		return func(m *machine, v value) { m.pair.state[f.start] = at.scalar(v) }
	case find(pairFields(), name) != nil:
		at.fail("qp."+name+" is the NIC's to set", "a script sets rate, window, path and its own state")
	}
	c.noField(at, pairKind, name)
	return nil
}

func (c *compiler) method(e *syntax.CallExpr, dot *syntax.DotExpr) expr {
	at, name := startOf(e), dot.Name.Name
	switch _, isText := quoted(dot.X); {
	case isText:
		c.expr(dot.X) // which explains
	case c.isGlobal(dot.X, "math") || c.isGlobal(dot.X, "params"):
		c.field(dot) // likewise
	case slices.Contains([]string{"append", "pop", "extend", "insert", "remove", "clear"}, name):
		at.fail("an array has a fixed size"+noHeap, "write over its oldest element: array[i % len(array)] = x")
	case !slices.Contains(methodNames(), name):
		at.fail("there is no method "+setting.Quote(name), setting.Instead(name, methodNames()))
	}
	check, act := c.onPair(dot.X, name), c.action(at, e, name)
	if check == nil {
		return act
	}
	return func(m *machine) value {
		check(m)
		return act(m)
	}
}

func (c *compiler) action(at place, e *syntax.CallExpr, name string) expr {
	inOrder := func(params []string, defaults ...value) []expr {
		args, places := c.match(e, "qp."+name, params, defaults)
		sorted := make([]expr, len(args))
		for i, to := range places {
			sorted[to] = args[i]
		}
		return sorted
	}
	switch name {
	case "set_timer":
		args := inOrder([]string{"seconds", "timer"}, value{}, whole(0))
		return func(m *machine) value {
			seconds := at.realNumber(args[0](m), "a delay")
			at.check(m.pair.SetTimer(m.qp, m.ev, at.wholeNumber(args[1](m), "a timer's number"), seconds))
			return none()
		}
	case "stop_timer":
		timer := inOrder([]string{"timer"}, whole(0))[0]
		return func(m *machine) value {
			n := at.wholeNumber(timer(m), "a timer's number")
			at.check(sandbox.CheckTimer(n))
			m.qp.StopTimer(int(n))
			return none()
		}
	case "probe":
		inOrder(nil)
		return func(m *machine) value {
			m.qp.Probe()
			return none()
		}
	case "random":
		inOrder(nil)
		return func(m *machine) value { return number(m.pair.Random(m.qp)) }
	case "word":
		n := inOrder([]string{"n"}, value{})[0]
		return func(m *machine) value { return whole(int64(m.qp.Words[position(at, n(m), algos.Words)])) }
	}
	var label string
	if len(e.Args) == 1 {
		label, _ = quoted(e.Args[0])
	}
	if label = sandbox.Label(label); label == "" {
		at.fail("a label is a word in quotes", `write qp.label("cut")`)
	}
	return func(m *machine) value {
		m.qp.Label(label)
		return none()
	}
}
