package panel

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/explain"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// profilePanels lists the panels that profile an MPI job: that of the first of Frame.Ranks.
func profilePanels() []Panel {
	rows := func(of func(*fabric.JobReport) int) func(*fabric.Frame, int) int {
		return func(f *fabric.Frame, _ int) int {
			if !hasRanks(f) {
				return 0
			}
			return sheetHeight(of(jobInFocus(f)))
		}
	}
	functions := rows(func(j *fabric.JobReport) int { return len(j.Functions) + 1 })
	ranks := rows(func(j *fabric.JobReport) int { return len(j.Ranks) })
	return []Panel{
		{"timeline", "Timeline", "when each rank worked, and when it was in which MPI function", ofJob(drawTimeline), hasRanks, timelineHeight},
		{"functions", "MPI functions", "a job's calls, bytes and time in each function", ofJob(drawFunctions), hasRanks, functions},
		{"rank", "One rank", "the same for the selected rank", ofJob(drawRank), hasRanks, functions},
		{"ranks", "Ranks", "each rank's share of work, of MPI and of waiting for a late peer", ofJob(drawRanks), hasRanks, ranks},
		{"waits", "Waits", "the ranks that others waited for, or who waits for whom in a deadlock", ofJob(drawWaits), hasWaits, ranks},
		{"messages", "Message sizes", "a job's messages, and their bytes, by size", ofJob(drawMessages), hasMessages, rows(func(j *fabric.JobReport) int { return len(j.MessageSizes) })},
		{"packets", "Packet sizes", "the jobs' packets at NICs, by their size on the wire", ofJob(drawPackets), hasPackets, nil},
		{"protocols", "Protocols", "a job's messages by protocol, and those that it sent about credit", ofJob(drawProtocols), hasMessages, rows(func(j *fabric.JobReport) int { return len(protocolRows(j)) })},
		{"matrix", "Traffic matrix", "the bytes that each rank has sent to each", ofJob(drawMatrix), hasMessages, nil},
		{"energy", "Energy", "what nodes, switches or cabinets have used, and draw now", ofJob(drawEnergy), hasRanks, nil},
	}
}

const notStarted = "the job has not started"

func jobInFocus(f *fabric.Frame) *fabric.JobReport { return &f.MPI.Jobs[f.Ranks[0].Job] }

func ofJob(draw func(*view, *fabric.JobReport)) func(*view) {
	return func(v *view) {
		if r, _ := v.rank(); r != nil {
			draw(v, jobInFocus(v.Frame))
		}
	}
}

// JobRole returns a job's colour, which is also that of its packets.
func JobRole(f *fabric.Frame, job int) themes.Role { return themes.Flow(f.FlowCount + job) }

// jobTitle adds the job's name to the panel's, if there are several jobs.
func (v *view) jobTitle(j *fabric.JobReport) string {
	if len(v.MPI.Jobs) > 1 {
		return v.title + " of " + j.Name
	}
	return v.title
}

// The colours of work, and of MPI as a whole.
const workRole, mpiRole = themes.Good, themes.Accent

// functionRole gives a function one colour everywhere. Kin share one.
func functionRole(function string) themes.Role {
	name := strings.ToLower(briefly(function))
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	}
	switch {
	case has("finalize", "init"):
		return themes.Faint
	case has("reduce"):
		return themes.Flow(1)
	case has("alltoall"):
		return themes.Flow(3)
	case has("bcast"):
		return themes.Flow(4)
	case has("barrier", "gather", "scatter", "scan"):
		return themes.Flow(7)
	case has("wait", "test", "flush"):
		return themes.Flow(6)
	case has("send", "put"):
		return themes.Flow(5)
	default:
		return themes.Flow(0)
	}
}

func drawFunctions(v *view, j *fabric.JobReport) {
	v.profile(v.jobTitle(j), j.Functions, j.RankTimes)
	if j.RankCount > 1 && j.TotalUS() > 0 {
		v.header().Legend([]chart.Key{note(fitting(v.header().W()-2, "summed over "+setting.Plural(int64(j.RankCount), "rank"), "all ranks"))})
	}
}

func drawRank(v *view, j *fabric.JobReport) {
	focus, name := v.rank()
	r := j.Rank(focus.Rank)
	v.title = explain.Capital(name)
	if len(v.MPI.Jobs) > 1 {
		v.title = name
	}
	v.profile(v.title+" on "+r.Host, r.Functions, r.RankTimes)
	if r.In != "" && v.Stopped == fabric.Running {
		v.header().Legend([]chart.Key{note("now in " + briefly(r.In))})
	}
}

// profile lists functions, and work among them, the longest first.
func (v *view) profile(title string, functions []fabric.FunctionReport, t fabric.RankTimes) {
	if t.TotalUS() == 0 {
		v.say(notStarted)
		return
	}
	s := sheet{heads: []string{"", "time", "calls", "bytes", "share", "per call", "late"}, faded: "waiting for a late peer"}
	for _, f := range functions {
		if f.TimeUS == 0 && functionRole(f.Name) == themes.Faint {
			continue
		}
		s.rows = append(s.rows, sheetRow{briefly(f.Name), functionRole(f.Name), f.TimeUS, f.LateUS, []string{
			numeral.Micros(f.TimeUS), numeral.Count(f.Calls), engine.Bytes(f.Bytes).String(), shareOf(f.TimeUS, t.TotalUS()),
			numeral.Micros(f.TimeUS / float64(max(f.Calls, 1))), shareOf(f.LateUS, f.TimeUS),
		}})
	}
	for _, own := range []sheetRow{{label: "work", role: workRole, length: t.WorkUS}, {label: "sleep", role: themes.Dim, length: t.SleepUS}} {
		if own.length > 0 {
			own.figures = []string{numeral.Micros(own.length), "", "", shareOf(own.length, t.TotalUS()), "", ""}
			s.rows = append(s.rows, own)
		}
	}
	slices.SortStableFunc(s.rows, func(a, b sheetRow) int { return cmp.Compare(b.length, a.length) })
	v.sheet(title, s)
}

// drawRanks gives each rank a row or, if they do not fit, a column.
func drawRanks(v *view, j *fabric.JobReport) {
	if j.TotalUS() == 0 {
		v.say(notStarted)
		return
	}
	if len(j.Ranks) > v.area.H()-3 {
		v.rankColumns(j)
		return
	}
	s := sheet{heads: []string{"rank", "in MPI", "work", "late", "delayed others"}, faded: "waiting for a late peer"}
	for _, r := range j.Ranks {
		s.rows = append(s.rows, sheetRow{strconv.Itoa(r.Rank), mpiRole, r.MPIUS, r.LateUS, []string{
			numeral.Micros(r.MPIUS), numeral.Micros(r.WorkUS), shareOf(r.LateUS, r.MPIUS), numeral.Micros(r.CausedUS),
		}})
	}
	v.sheet(v.jobTitle(j), s)
}

func (v *view) rankColumns(j *fabric.JobReport) {
	body, labels := v.axisRow(v.box(v.jobTitle(j), "% of time"))
	scale, field := body.SplitX(len("100 "))
	scale.Right(3, 0, "100", chart.Fg(themes.Dim))
	scale.Right(3, scale.H()-1, "0", chart.Fg(themes.Dim))
	n := min(len(j.Ranks), field.W()-1)
	pitch, labels := (field.W()-1)/n, under(field, labels)
	for i, free := 0, 0; i < n; i++ {
		// Of ranks that share a column it shows the one that worked most, so a straggler is never lost.
		r := slices.MaxFunc(j.Ranks[i*len(j.Ranks)/n:(i+1)*len(j.Ranks)/n], func(a, b fabric.RankReport) int { return cmp.Compare(a.WorkUS, b.WorkUS) })
		v.stack(field.Sub(i*pitch, 0, max(pitch-1, 1), field.H()), (r.WorkUS+r.SleepUS)/r.TotalUS(), mpiRole)
		if label := strconv.Itoa(r.Rank); i*pitch >= free && i*pitch+len(label) <= labels.W() {
			free = labels.Text(i*pitch, 0, label, chart.Fg(themes.Dim)) + 1 + 4/pitch
		}
	}
	inMPI := chart.Key{Sample: "█", Style: chart.Fg(mpiRole), Label: "MPI"}
	if v.plain() {
		inMPI.Sample = "░"
	}
	v.legend([]chart.Key{{Sample: "█", Style: workStyle(), Label: "work"}, inMPI})
}

func hasWaits(f *fabric.Frame) bool {
	return hasRanks(f) && (len(jobInFocus(f).Waits) > 0 || jobInFocus(f).LateUS > 0)
}

func drawWaits(v *view, j *fabric.JobReport) {
	if len(j.Waits) > 0 {
		v.drawStuck(j)
		return
	}
	s := sheet{heads: []string{"waited for", "by others", "share", "its work", "host"}}
	for _, r := range j.Ranks {
		if r.CausedUS > 0 {
			s.rows = append(s.rows, sheetRow{fmt.Sprint("rank ", r.Rank), themes.Warn, r.CausedUS, 0, []string{
				numeral.Micros(r.CausedUS), shareOf(r.CausedUS, j.LateUS), numeral.Micros(r.WorkUS), r.Host,
			}})
		}
	}
	if len(s.rows) == 0 {
		v.say("no rank has waited for a late peer")
		return
	}
	slices.SortStableFunc(s.rows, func(a, b sheetRow) int { return cmp.Compare(b.length, a.length) })
	s.rows = s.rows[:min(len(s.rows), v.area.H()-3)]
	v.sheet(v.jobTitle(j), s)
}

// drawStuck lists who waits for whom.
func (v *view) drawStuck(j *fabric.JobReport) {
	body := v.box(v.jobTitle(j), "").Inset(1, 0)
	v.header().Legend([]chart.Key{{Style: chart.Fg(themes.Bad).Bold(), Label: "deadlock"}})
	for y, w := range j.Waits {
		others := "any rank"
		if len(w.For) > 0 {
			others = "rank " + strings.ReplaceAll(strings.Trim(fmt.Sprint(w.For), "[]"), " ", ", ")
		}
		x := body.Spans(0, y,
			chart.Span{Text: fmt.Sprint("rank ", w.Rank), Style: chart.Style{}.Bold()}, chart.Span{Text: " in ", Style: chart.Fg(themes.Dim)},
			chart.Span{Text: briefly(w.Function), Style: chart.Fg(functionRole(w.Function))}, chart.Span{Text: " → ", Style: chart.Fg(themes.Bad)},
			chart.Span{Text: others, Style: chart.Style{}.Bold()})
		body.Right(body.W(), y, fitting(body.W()-x-2, w.Place), chart.Fg(themes.Dim))
	}
	if len(j.Waits) > body.H() {
		v.footer().Legend([]chart.Key{note("and more")})
	}
}

func drawEnergy(v *view, _ *fabric.JobReport) {
	e, number := &v.MPI.Energy, setting.KindNumber.Format
	s := sheet{heads: []string{"", "used", "now", "mean", "share"}}
	add := func(users []fabric.EnergyUser, prefix string, role themes.Role) {
		for _, u := range users {
			s.rows = append(s.rows, sheetRow{prefix + u.Name, role, u.Joules, 0, []string{
				numeral.Joules(u.Joules), number(u.Watts) + " W", number(u.Joules/max(v.Now, 1).Seconds()) + " W", shareOf(u.Joules, e.Joules),
			}})
		}
	}
	if len(e.Nodes)+len(e.Switches) > v.area.H()-3 && len(e.Cabinets) > 1 {
		add(e.Cabinets, "cabinet ", themes.Edit)
	} else {
		add(e.Switches[:min(len(e.Switches), max(v.area.H()-3-len(e.Nodes), 1))], "", themes.Queue)
		add(e.Nodes, "", themes.Warn)
	}
	v.sheet(v.title, s)
	v.header().Legend([]chart.Key{{Style: chart.Style{}.Bold(), Label: numeral.Joules(e.Joules)}, note(number(e.Watts) + " W now")})
}
