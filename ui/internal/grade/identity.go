package grade

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/labs"
)

// aliases lists what a student may have typed as her ID.
func (s *Student) aliases() []string {
	var aliases []string
	for _, id := range s.ids {
		local, _, _ := strings.Cut(id, "@")
		aliases = append(aliases, labs.CanonicalID(id), labs.CanonicalID(local))
	}
	return aliases
}

func (s *Student) answersTo(id string) bool {
	return id != "" && slices.Contains(s.aliases(), labs.CanonicalID(id))
}

// find returns the student whose ID this is or, failing that, the only one who answers to it.
func (r Roster) find(id string) *Student {
	if id == "" {
		return nil
	}
	var found Roster
	for _, s := range r {
		if labs.CanonicalID(s.ID) == labs.CanonicalID(id) {
			return s
		}
		if s.answersTo(id) {
			found = append(found, s)
		}
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// ownership is what a submission's path says of whose it is.
type ownership struct {
	// owners is nil if it names nobody. Several are namesakes, unless they are a group.
	owners Roster
	group  bool
	// guessed is true if it has only a word or number that may be there by chance.
	guessed bool
	// platform is a name in a platform's form that is of nobody on the roster.
	platform string
	// overruled is a student whom it names too, and whose work it was not taken for.
	overruled *Student
}

// owner reads a submission's path from the outside in, since a student chooses only
// the end of it. maker is the student whose ID its workspace has, or nil.
func (d directory) owner(sub *submission, maker *Student) (o ownership) {
	var guess Roster
	for _, e := range sub.trail() {
		if e.submitters != nil {
			return ownership{owners: e.submitters, group: true}
		}
		name := e.name
		if e.parent == nil {
			for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(name)), "/") { // as after export/*/*.zip
				if owners, _ := d.prefix(folder); owners != nil {
					return ownership{owners: owners}
				}
			}
			absolute, _ := filepath.Abs(name) // only to give "." a name
			name = filepath.Base(absolute)
		}
		switch owners, found := d.prefix(name); {
		case owners != nil:
			o.owners = owners
			return o
		case found && (!e.shared || e.parent != nil):
			o.platform = name
			return o
		}
		for _, m := range d.mentions(name) {
			hers := slices.Contains(m.students, maker)
			switch {
			case e.shared: // a section's folder, or that of a student who has a classmate's work
				if m.weight == certain && !hers {
					o.overruled = m.students[0]
				}
			case hers || m.weight == certain:
				if o.owners = m.students; guess != nil && !slices.Contains(guess, m.students[0]) {
					o.overruled = guess[0]
				}
				return o
			case m.weight == likely && guess == nil:
				guess = m.students
			}
		}
	}
	o.owners, o.guessed = guess, true
	return o
}

// identify begins a submission's report with whose it is, and whose numbers it is
// graded on. It returns the submission, once for each member of a group.
func (d directory) identify(sub *submission) (each []*submission) {
	maker := d.roster.find(sub.claimed)
	o := d.owner(sub, maker)
	rep := &Report{Source: sub.source, Student: maker, numbers: sub.claimed, vouched: o.owners != nil && o.overruled == nil && !o.guessed}
	sub.report = rep
	switch i := slices.IndexFunc(o.owners, func(s *Student) bool { return s.answersTo(sub.claimed) }); {
	case i >= 0:
		rep.Student = o.owners[i]
	case len(o.owners) > 1 && !o.group:
		rep.Student = &Student{}
		rep.notef("its name fits both %s and %s; begin it with the right ID", setting.Quote(o.owners[0].ID), setting.Quote(o.owners[1].ID))
	case o.owners != nil:
		rep.Student, rep.numbers = o.owners[0], o.owners[0].ID
		if sub.readable() {
			made := "with the ID " + setting.Quote(sub.claimed)
			if sub.claimed == "" {
				made = "with no ID"
			}
			rep.notef("ID mismatch: the workspace was made %s, but is graded on the numbers of %s", made, setting.Quote(rep.numbers))
		}
	case maker == nil:
		if rep.Student = (&Student{ID: sub.claimed}); d.roster != nil && sub.readable() {
			rep.notef("neither its name nor its workspace's ID, %s, is on the roster", setting.Quote(sub.claimed))
		}
	case o.platform != "" && maker.Name != "":
		rep.notef("only its workspace's ID says whose it is, since the name %.100s begins with nobody on the roster", o.platform)
	}
	if o.overruled != nil && o.overruled != rep.Student {
		rep.notef("its path also names %s; check whose it is", setting.Quote(o.overruled.ID))
	}
	if !o.group || sub.trail()[0].once {
		return []*submission{sub}
	}
	for _, member := range o.owners {
		hers, report := *sub, *rep
		report.Student, report.Notes, hers.report = cmp.Or(d.roster.find(member.ID), member), slices.Clone(rep.Notes), &report
		if report.Student == member && d.roster != nil {
			report.notef("Gradescope's ID for her, %s, is not on the roster", setting.Quote(member.ID))
		}
		each = append(each, &hers)
	}
	return each
}

// assign gives each submission its student, and returns those that need a report.
// What cannot be graded is a note on another of hers, if she has one.
func (d directory) assign(found []*submission, class *Class) []*submission {
	var subs []*submission
	for _, sub := range found {
		subs = append(subs, d.identify(sub)...)
	}
	graded := map[string][]*Report{}
	// Workspaces go first, so that no bad upload stands for a student who has a good one.
	rank := func(s *submission) int {
		return slices.Index([]bool{s.readable() && s.report.vouched, s.readable(), !d.receipt.MatchString(s.name), true}, true)
	}
	for _, sub := range slices.SortedStableFunc(slices.Values(subs), func(x, y *submission) int { return cmp.Compare(rank(x), rank(y)) }) {
		id := labs.CanonicalID(sub.report.Student.ID)
		_, fromPlatform := d.prefix(sub.name)
		switch hers := graded[id]; {
		case d.receipt.MatchString(sub.name) && !sub.readable() && (id == "" || hers != nil):
			class.Receipts++
		case id == "" && errors.Is(sub.problem, errNotZip) && !fromPlatform && sub.report.Notes == nil:
			class.Ignored = append(class.Ignored, sub.source)
		case id == "":
			continue
		case hers == nil || sub.readable() && len(hers) < maxEach:
			graded[id] = append(hers, sub.report)
			continue
		default:
			why := cmp.Or(sub.problem, fmt.Errorf("she has %d other submissions", maxEach))
			for _, rep := range hers {
				rep.notef("%s was not graded: %v", sub.source, why)
			}
		}
		sub.report = nil
	}
	return slices.DeleteFunc(subs, func(s *submission) bool { return s.report == nil })
}

// markRepeats lets one submission count for each student: one that the platform
// names as hers before one that only claims to be, and then the best.
func markRepeats(reports []*Report) {
	counted := map[string]*Report{}
	for _, rep := range reports {
		id := labs.CanonicalID(rep.Student.ID)
		best := counted[id]
		if best == nil || rep.vouched && !best.vouched || rep.vouched == best.vouched && rep.Score() > best.Score() {
			counted[id] = rep
		}
	}
	for _, rep := range reports {
		if best := counted[labs.CanonicalID(rep.Student.ID)]; best != rep && rep.Student.ID != "" {
			rep.Repeat = true
			rep.notef("does not count, since %s has the same ID", best.Source)
			best.notef("%s has the same ID", rep.Source)
		}
	}
}

func (rep *Report) notef(format string, args ...any) {
	const mostNotes = 20
	switch note := textfile.Printable(fmt.Sprintf(format, args...)); {
	case slices.Contains(rep.Notes, note):
	case len(rep.Notes) < mostNotes:
		rep.Notes = append(rep.Notes, note)
	case len(rep.Notes) == mostNotes:
		rep.Notes = append(rep.Notes, "there are more notes than these")
	}
}
