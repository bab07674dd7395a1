package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/algos/custom"
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
)

// programFor returns the controller file that a table's algo selects from, or nil.
func (d *document) programFor(in scope) *custom.File {
	if a := cmp.Or(d.section(in)["file"].attachment(), d.table(ccTable).section["file"].attachment()); a != nil {
		return a.program
	}
	return nil
}

// algorithm returns the algorithm in force in [cc] or in a [[flows]] table:
// what its algo names, or else the first in its file.
func (d *document) algorithm(in scope) *algos.Algorithm {
	v := d.view(in)
	if !v.has("algo") && !v.has("file") {
		v = d.table(ccTable)
	}
	if v.has("file") && !v.has("algo") {
		return d.programFor(in).Algorithms[0]
	}
	// A selector that selects nothing is refused later, with its place.
	return cmp.Or(d.named(v.get("algo").Text(), d.programFor(in)), d.algorithms[0])
}

// named returns a built-in algorithm, or one of a file's, or nil.
func (d *document) named(name string, file *custom.File) *algos.Algorithm {
	if i := slices.Index(file.Selectors(), name); i >= 0 {
		return file.Algorithms[i]
	}
	if i := slices.IndexFunc(d.algorithms, func(a *algos.Algorithm) bool { return a.Name == name }); i >= 0 {
		return d.algorithms[i]
	}
	return nil
}

func notLoaded(at *origin, name string, file *custom.File) error {
	if file == nil {
		return at.fault(name+" selects a user's algorithm, and none is loaded", `set cc.file, as in file = "mine.star"`)
	}
	return at.fault("the controller file has no algorithm with the algo_id of "+name, "use "+setting.Decl{Kind: setting.KindChoice, Choices: file.Selectors()}.Range())
}

// controls resolves a NIC's control files. Those that its own folder lacks come from that of [nic].
func (s *Scenario) controls(v view) (*plan.Controls, error) {
	own := v.section["controls"].attachment()
	if own == nil {
		return nil, nil
	}
	general, c := cmp.Or(s.doc.table(nicTable).section["controls"].attachment(), own), &plan.Controls{}
	for i := range c.Words {
		c.Words[i] = cmp.Or(own.words[i], general.words[i])
	}
	if own.algo == "" {
		own = general
	}
	file := s.doc.programFor(scope{table: ccTable})
	if c.Algo = s.doc.named(own.algo, file); c.Algo == nil && own.algo != "" {
		return nil, notLoaded(own.algoAt, own.algo, file)
	}
	return c, nil
}

// switchedGroups returns a Group for each algorithm that some cc_algo names.
func (s *Scenario) switchedGroups() (groups []plan.Group) {
	for _, in := range append(s.doc.overrides(nicTable), scope{table: nicTable}) {
		if c, _ := s.controls(s.doc.view(in)); c != nil && c.Algo != nil {
			groups = append(groups, plan.Group{Algo: c.Algo})
		}
	}
	return groups
}

// usePrograms checks that each selector selects something, and notes the files that nothing runs.
func (s *Scenario) usePrograms(p *plan.Plan) error {
	scopes := []scope{{table: ccTable}}
	for i := range p.Groups {
		scopes = append(scopes, scope{table: flowsTable, index: i})
	}
	switchable := slices.ContainsFunc(p.NICs, func(nic plan.NIC) bool { return nic.Controls != nil })
	for _, in := range scopes {
		v, file := s.doc.view(in), s.doc.programFor(in)
		if name := v.section["algo"].Text(); name != "" && s.doc.named(name, file) == nil {
			return notLoaded(v.at("algo"), name, file)
		}
		if v.has("file") {
			runs := func(g plan.Group) bool { return slices.Contains(file.Algorithms, g.Algo) }
			used := s.doc.algorithm(in).Program != nil && in.table == flowsTable || in.table == ccTable && (switchable || slices.ContainsFunc(p.Groups, runs))
			s.notes.use(v.section["file"], used, "algo, or a flow's own, selects another algorithm")
		}
	}
	return s.checkGuests(p, switchable)
}

// checkGuests refuses a plan in which too many NICs would run a user's controller.
func (s *Scenario) checkGuests(p *plan.Plan, switchable bool) error {
	if len(p.NICs) <= plan.MaxGuests || !switchable && !slices.ContainsFunc(p.Groups, func(g plan.Group) bool { return g.Algo.Program != nil }) {
		return nil
	}
	runs, guests := make([]bool, len(p.NICs)), 0
	count := func(f plan.Flow) {
		if !runs[f.Src] && p.AlgoOf(&f).Program != nil {
			runs[f.Src] = true
			guests++
		}
	}
	for _, f := range p.Flows {
		count(f)
	}
	for i := range p.Jobs {
		for _, host := range p.Jobs[i].Hosts {
			count(p.Jobs[i].Between(host, host))
		}
	}
	if guests <= plan.MaxGuests {
		return nil
	}
	return latest(s.doc.whole(), s.doc.table(ccTable).at("file")).fault(
		fmt.Sprintf("%d NICs would run a script or firmware, which is more than the limit of %d", guests, plan.MaxGuests), "use fewer senders")
}

// samples returns one flow for each way in which flows can be controlled.
func samples(p *plan.Plan) []*plan.Flow {
	type way struct {
		group    int32
		controls *plan.Controls
		recovery plan.Recovery
	}
	var flows []*plan.Flow
	seen, last := map[way]bool{}, way{group: -1}
	for i := range len(p.Flows) + len(p.Jobs) {
		f := p.Flow(int32(i))
		if w := (way{f.Group, p.NICs[f.Src].Controls, p.NICs[f.Src].Recovery}); w != last && !seen[w] {
			flows, seen[w], last = append(flows, f), true, w
		}
	}
	return flows
}

func (s *Scenario) programWarnings(f *plan.Flow) (warnings []string) {
	c, nic := s.plan.ControlOf(f), &s.plan.NICs[f.Src]
	if c.Algo.Program == nil {
		return nil
	}
	if c.Algo.Events&algos.Sending != 0 && nic.Recovery == plan.GoBackN {
		warnings = append(warnings, c.Algo.Name+` chooses paths, and go-back-n takes reordering for loss; set nic.recovery = "selective"`)
	}
	if nic.Controls == nil {
		return warnings
	}
	var known []string
	for _, p := range c.Algo.Params {
		known = append(known, p.Key)
	}
	for i, word := range nic.Controls.Words {
		if word == nil {
			continue
		}
		for _, field := range word.Fields {
			key, _, sets := field.Sets(c.Algo.Params)
			if near, ok := setting.Suggest(field.Name, known); ok && !sets && field.Name != custom.Padding {
				warnings = append(warnings, fmt.Sprintf("%s in param%d sets no parameter of %s; did you mean %q?", field.Name, i, c.Algo.Name, near))
			} else if sets && c.Params[key].IsSet() {
				warnings = append(warnings, fmt.Sprintf("params.%s has no effect where param%d sets it", key, i))
			}
		}
	}
	return warnings
}

// profile returns a NIC's coarseness and CNP interval. The profiles are no
// vendor's: they are spread wide, to show which algorithms mind.
func nicProfile(v view, tau engine.Time) (plan.Coarseness, engine.Time) {
	kind := [...]struct {
		plan.Coarseness
		cnp engine.Time // in 32nds of τ, which at 100G are microseconds
	}{
		{cnp: 50},
		{plan.Coarseness{RateSteps: 65536, TimerTick: 250 * engine.Nanosecond, TimestampGrain: 4 * engine.Nanosecond}, 16},
		{plan.Coarseness{RateSteps: 16384, TimerTick: 4 * engine.Microsecond, TimestampGrain: 64 * engine.Nanosecond}, 32},
		{plan.Coarseness{RateSteps: 4096, TimerTick: 16 * engine.Microsecond, TimestampGrain: 512 * engine.Nanosecond}, 64},
	}[v.choice("profile")]
	p := kind.Coarseness
	if v.has("rate_step") {
		p.RateStep, p.RateSteps = v.get("rate_step").Rate(), 0
	}
	p.TimerTick = v.get("timer_tick").Or(setting.Time(p.TimerTick)).Time()
	p.TimestampGrain = v.get("timestamp_grain").Or(setting.Time(p.TimestampGrain)).Time()
	return p, v.get("cnp_interval").Or(setting.Time(tau * kind.cnp / 32)).Time()
}

// Programmed reports whether the scenario, or one of its events, names a controller file.
func (s *Scenario) Programmed() bool {
	return slices.ContainsFunc(s.doc.addresses(), func(a address) bool {
		attached := s.doc.section(a.scope)[a.field].attachment()
		return attached != nil && attached.program != nil
	})
}
