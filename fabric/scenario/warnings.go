package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
)

// notes gathers what to warn of, over the start of a run and all its events.
//
// A setting that the value of another has left idle, such as xoff without PFC,
// is held for when that one changes, so it earns a warning and not an error.
type notes struct {
	warnings []string
	// A setting acts only if it passes all three: it is not switched off, is not
	// overridden everywhere, and has things to tell apart.
	idle, hidden, alike reasons
}

func newNotes() *notes { return &notes{idle: reasons{}, hidden: reasons{}, alike: reasons{}} }

// reasons says why each setting has no effect. It holds "" once it has had one.
type reasons map[*origin]string

// note records whether a value has an effect in one place, in one state of the run.
func (r reasons) note(g given, used bool, because string) {
	if _, seen := r[g.at]; !g.IsSet() || seen && !used {
		return
	}
	if used {
		because = ""
	}
	r[g.at] = because
}

func (o *origin) warning(text string) string { return textfile.Printable(o.fault(text, "").Error()) }

func (n *notes) warn(text string) { n.warnings = append(n.warnings, text) }

func (n *notes) use(g given, used bool, because string) { n.idle.note(g, used, because) }

// useSwitch is told whether all links have credits, which take the place of PFC.
func (n *notes) useSwitch(v view, credited bool) {
	for _, field := range [...]string{"ecn.kmin", "ecn.kmax", "ecn.pmax"} {
		n.use(v.section[field], v.get("ecn.enabled").Bool(), "ecn is off")
	}
	// kmax may follow kmin, and a kmin of 0 is how a sharp threshold is written.
	ramps := v.get("ecn.pmax").Number() > 0 || !v.has("ecn.kmax") || v.get("ecn.kmin").Size() == 0
	n.alike.note(v.section["ecn.kmin"], ramps, "ecn.pmax is 0")
	if credited {
		for _, field := range [...]string{"buffer", "queue_limit", "pfc", "trim", "xoff", "xon", "headroom", "alpha", "reserve", "xon_offset"} {
			n.use(v.changed(field), false, "the links have credits in place of PFC")
		}
		return
	}
	pfc := v.get("pfc").Bool()
	n.use(v.section["queue_limit"], !pfc, "pfc is on")
	for _, field := range [...]string{"xoff", "xon", "headroom"} {
		n.use(v.section[field], pfc, "pfc is off")
	}
	for _, field := range [...]string{"alpha", "reserve", "xon_offset"} {
		if pfc {
			n.use(v.section[field], !v.has("xoff"), "xoff fixes the threshold")
		} else {
			n.use(v.section[field], false, "pfc is off")
		}
	}
}

// useCabling records whether any link of a custom topology takes the general rate, delay and loss.
func (n *notes) useCabling(d *document) {
	cables := d.arrays[cablesTable]
	for _, field := range [...]string{"rate", "delay"} {
		follows := len(cables) == 0 || slices.ContainsFunc(cables, func(s section) bool { return !s[field].IsSet() })
		for _, key := range [...]string{field, "uplink_" + field} {
			n.use(d.table(topologyTable).section[key], follows, "every link has its own "+field)
		}
	}
	follows := len(cables) == 0 || slices.ContainsFunc(cables, func(s section) bool { return !s["loss_rate"].IsSet() })
	n.use(d.table(linkTable).changed("loss_rate"), follows, "every link has its own")
}

// WarningOnlyOf returns s for a reader who may change only some keys. Its
// Warnings do not say that any other is idle, which she could do nothing about.
func (s *Scenario) WarningOnlyOf(mayChange func(key string) bool) *Scenario {
	quiet := *s
	quiet.mendable = mayChange
	return &quiet
}

// Warnings lists what is valid but unlikely to be meant.
func (s *Scenario) Warnings() []string {
	all := slices.Concat(s.doc.dropped, s.notes.warnings)
	var noted []*origin
	for _, r := range [...]reasons{s.notes.idle, s.notes.hidden, s.notes.alike} {
		noted = slices.AppendSeq(noted, maps.Keys(r))
	}
	slices.SortFunc(noted, func(a, b *origin) int { return cmp.Compare(a.order, b.order) })
	for _, at := range noted {
		if because := cmp.Or(s.notes.idle[at], s.notes.hidden[at], s.notes.alike[at]); because != "" && (s.mendable == nil || s.mendable(at.key)) {
			all = append(all, at.warning(at.key+" has no effect while "+because))
		}
	}
	for _, f := range s.traffic.files {
		all = append(all, f.warnings...)
	}
	topo := s.doc.table(topologyTable)
	if at := latest(topo.at("rate"), topo.at("uplink_rate")); at != nil && s.doc.table(linkTable).has("rate") && s.scale.links[0].Rate == s.plan.Links[0].Rate {
		all = append(all, at.warning(at.key+" has no effect while link.rate is set"))
	}
	marks := slices.ContainsFunc(s.plan.Ports, func(p plan.Port) bool { return p.ECN })
	for _, f := range samples(s.plan) {
		if a := s.plan.AlgoOf(f); a.Needs&algos.Marks != 0 && !marks {
			all = append(all, a.Name+" relies on ECN marks, and no switch makes any")
		}
		all = append(all, s.programWarnings(f)...)
	}
	late, flowsIn := 0, make([]int, len(s.doc.arrays[flowsTable]))
	for i := range s.plan.Flows {
		if flowsIn[s.plan.Flows[i].Group]++; s.plan.Flows[i].Start >= s.plan.Duration {
			late++
		}
	}
	for i, flows := range flowsIn {
		if at := s.doc.element(flowsTable, i).at("stagger"); at != nil && flows == 1 {
			all = append(all, at.warning(at.key+" has no effect while the table has one flow"))
		}
	}
	if late > 0 {
		all = append(all, fmt.Sprintf("the run ends at %s, before %d of its flows start", s.plan.Duration, late))
	}
	for _, j := range s.plan.Jobs {
		if j.Start >= s.plan.Duration {
			all = append(all, fmt.Sprintf("the run ends at %s, before the job %s starts", s.plan.Duration, j.Name))
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(w string) bool {
		repeated := seen[w]
		seen[w] = true
		return repeated
	})
}
