package live

import (
	"time"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// parent is the run that the present one took the place of.
type parent struct {
	timeline
	// at is when the two parted.
	at engine.Time
	// scenario is what the file and knobs said then.
	scenario *scenario.Scenario
	// forked keeps it through later changes, and in step with the present run.
	// still leaves it where it had got to.
	forked, still bool
	// endless is true if it would never end.
	endless bool

	theirs, ours *fabric.Report
	// due is when the reports may next be made while the run moves.
	due time.Time
}

// Parent is the run that the present one took the place of.
type Parent struct {
	// Traces is nil while it is being replayed.
	Traces *fabric.Traces
	// Forked is true after Fork, and At is when the two runs parted.
	Forked bool
	At     engine.Time
	// Theirs and Ours are the reports of a fork's two runs at one time, or each
	// at its end. They are nil until both have got there.
	Theirs, Ours *fabric.Report
}

// branch makes the cursor the head of the run, ready for a change. What would
// have followed becomes the parent, unless a fork's is being kept.
func (l *loop) branch(fork bool) {
	l.fabric.Settle()
	was, now := l.run, l.fabric.Now()
	if p := l.parent; fork || p == nil || !p.forked && (p.at != now || p.still) {
		if !l.rewound {
			was = l.run.from(now)
		}
		l.parent = &parent{timeline: timeline{head: was.head, recent: was.recent, since: was.since}, at: now, scenario: l.scenario, forked: fork, endless: l.horizon == engine.Never}
	}
	if l.rewound {
		l.run.head, l.run.since, l.rewound = l.fabric, l.run.scout.aim, false
	}
	l.run.scout, l.run.lens = replay{}, replay{}
}

// edit changes the run at the cursor.
func (l *loop) edit(set ...scenario.Setting) bool {
	if _, err := l.fabric.Scenario().Edit(set...); err != nil {
		return false
	}
	l.branch(false)
	if l.fabric.Apply(set...) != nil {
		return false
	}
	l.rehearse()
	return true
}

// retire keeps a run that is about to be replaced from time zero.
func (l *loop) retire() {
	if head := l.run.head; head.Now() > 0 && (l.parent == nil || !l.parent.forked) {
		l.parent = &parent{timeline: timeline{head: head, recent: l.run.recent, since: l.run.since}, still: true}
	}
}

// restartParent takes a fork's parent back to time zero with the fork. A restart
// moves the changes made before the fork to time zero, so it must in both runs,
// or they would differ by more than what has changed since.
func (l *loop) restartParent() {
	p := l.parent
	if p == nil || !p.forked {
		return
	}
	if tape := p.head.Tape(); tape.Scenario() != p.scenario || len(tape.Edits()) > 0 || l.replaysRecording() {
		head := l.begin(p.scenario, p.head)
		p.timeline, p.endless = timeline{head: head, recent: l.run.recent}, head.Estimate() == engine.Never
		head.Record(p.recent)
	}
	p.at, p.theirs, p.ours = 0, nil, nil
}

// peer returns the time at which the parent is to be compared.
func (l *loop) peer() engine.Time {
	if l.ended() && !l.parent.endless {
		return engine.Never
	}
	return l.now()
}

func (l *loop) parentJobs(w window) (jobs []job) {
	p := l.parent
	if p == nil {
		return nil
	}
	if !p.still {
		jobs = append(jobs, job{p.head, max(l.run.head.Now(), p.at), !p.forked})
	}
	if short(p.head, p.at) { // it has too little history to rewind
		return jobs
	}
	if p.forked {
		jobs = append(jobs, job{fabric: p.toward(l.peer()), to: l.peer()})
	}
	if f := p.through(w); f != p.head {
		jobs = append(jobs, job{f, w.end, !p.forked})
	}
	return jobs
}

func (l *loop) showParent(like *fabric.Frame, w window) *Parent {
	p := l.parent
	if p == nil {
		return nil
	}
	shown := &Parent{Forked: p.forked, At: p.at}
	if short(p.head, p.at) {
		return shown
	}
	shown.Traces, _ = p.traces(like, w, l.view.Points)
	if start := time.Now(); p.forked && l.arrived() && (!l.moving() || !start.Before(p.due)) {
		if twin := p.toward(l.peer()); !short(twin, l.peer()) {
			p.theirs, p.ours = twin.Report(), l.fabric.Report()
			p.due = start.Add(10 * time.Since(start))
		}
	}
	shown.Theirs, shown.Ours = p.theirs, p.ours
	return shown
}

// Fork pauses, and keeps the run as it is to compare with whatever is changed
// from the cursor on. A run that has ended is forked at time zero.
func (r *Runner) Fork() {
	r.send(func(l *loop) {
		if l.ended() {
			l.goTo(0)
		}
	})
	r.sendThere(func(l *loop) {
		if !l.held {
			l.paused, l.rushing = true, false
			l.branch(true)
		}
	})
}

// DropParent forgets the parent.
func (r *Runner) DropParent() { r.send(func(l *loop) { l.parent = nil }) }
