package observe

import (
	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
)

const (
	maxEntries = 256
	maxStages  = 1024
)

// Topic is what an entry of the log is about.
type Topic struct {
	Signal trace.Signal
	Reason trace.Reason
	Port   topology.PortID
	Flow   int32
}

// Entry is Count like events, the first of them at At.
type Entry struct {
	Topic
	At    engine.Time
	Count int
}

// Stage is a stretch of a controller's steps that have one label.
type Stage struct {
	Flow     int32
	Label    string
	At, Last engine.Time
}

// Log keeps the latest notable events and controller stages.
type Log struct {
	Entries Journal[Topic, Entry]
	Stages  Journal[int32, Stage] // by flow

	// quiet is how long an entry goes on counting repeats.
	quiet engine.Time
	// sealed is the time before which nothing more is logged.
	sealed engine.Time
}

func newLog(quiet engine.Time) *Log {
	return &Log{Entries: newJournal[Topic, Entry](maxEntries), Stages: newJournal[int32, Stage](maxStages), quiet: quiet}
}

func (l *Log) observe(now engine.Time, r trace.Record, followed bool) {
	if now < l.sealed {
		return
	}
	switch r.Signal {
	case trace.Marks, trace.Drops, trace.Trims, trace.Pauses,
		trace.CRCErrors, trace.FalseRetries, trace.Overflows, trace.Retrains, trace.Trained, trace.LinkFailed:
		l.note(now, Topic{r.Signal, r.Reason, r.Port, trace.NoFlow})
	case trace.CNPs, trace.NAK, trace.Timeouts, trace.Started, trace.Ended:
		l.note(now, Topic{Signal: r.Signal, Port: topology.NoPort, Flow: r.Flow})
	case trace.Stage:
		if followed {
			l.stage(now, r.Flow, r.Text)
		}
	}
}

func (l *Log) note(now engine.Time, topic Topic) {
	if e := l.Entries.latest(topic); e != nil && now-e.At < l.quiet {
		e.Count++
		return
	}
	l.Entries.add(topic, Entry{topic, now, 1})
}

func (l *Log) stage(now engine.Time, flow int32, label string) {
	if s := l.Stages.latest(flow); s != nil && s.Label == label && now-s.Last < l.quiet {
		s.Last = now
		return
	}
	l.Stages.add(flow, Stage{flow, label, now, now})
}
