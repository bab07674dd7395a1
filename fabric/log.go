package fabric

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/fabric/internal/observe"
	"github.com/fabriclab/fabriclab/fabric/internal/trace"
	"github.com/fabriclab/fabriclab/fabric/internal/traffic"
)

const maxLog = 256

// log puts the observer's entries into words, with the edits and the end of the run.
func (f *Fabric) log() []LogEntry {
	entries := &f.observer.Log.Entries
	log := make([]LogEntry, 0, entries.Len()+len(f.marks)+1)
	for _, m := range f.marks {
		log = append(log, LogEntry{At: m.At, Kind: LogEdit, Text: m.Text, Count: 1})
	}
	for i := range entries.Len() {
		e := entries.At(i)
		kind, text := f.describe(e.Topic)
		log = append(log, LogEntry{At: e.At, Kind: kind, Text: text, Count: e.Count})
	}
	slices.SortStableFunc(log, func(a, b LogEntry) int { return cmp.Compare(a.At, b.At) })
	if f.stopped != Running {
		log = append(log, LogEntry{At: f.Now(), Kind: LogEnd, Text: f.ending() + f.deadLink(), Count: 1})
	}
	return log[max(len(log)-maxLog, 0):]
}

func (f *Fabric) describe(t observe.Topic) (LogKind, string) {
	if t.Flow == trace.NoFlow {
		return f.describePort(t)
	}
	i := int(t.Flow)
	spec, label := f.plan.Flow(t.Flow), f.label(i)
	receiver := f.nodeName(spec.Dst)
	if _, ok := f.plan.JobOf(t.Flow); ok {
		receiver, label = "a host", "a sender of "+label
	}
	switch t.Signal {
	case trace.Started:
		return LogFlow, label + " started sending to " + receiver
	case trace.CNPs:
		return LogCNP, receiver + " sent a CNP to " + label
	case trace.NAK:
		return LogRetry, receiver + " missed a packet and sent a NAK to " + label
	case trace.Timeouts:
		return LogRetry, label + " heard no ACK before its timer ran out"
	}
	if fct, ok := f.fct(i); ok {
		return LogFlow, label + " finished in " + fct.String()
	}
	if f.traffic.Flows[i].Status == traffic.Failed {
		return LogDrop, label + " failed: it reached its retry limit"
	}
	return LogFlow, label + " stopped"
}

func (f *Fabric) describePort(t observe.Topic) (LogKind, string) {
	if kind, text, ok := f.describeLink(t); ok {
		return kind, text
	}
	g := f.plan.Graph
	port := g.Ports[t.Port]
	switch t.Signal {
	case trace.Marks:
		return LogMark, port.Name + " marked a packet"
	case trace.Pauses:
		return LogPause, f.nodeName(port.Node) + " paused " + f.nodeName(g.Ports[t.Port.Peer()].Node)
	case trace.Trims:
		return LogDrop, port.Name + " trimmed a packet to its header"
	}
	return LogDrop, port.Name + " lost a packet: " + strings.ReplaceAll(t.Reason.String(), "_", " ")
}

func (f *Fabric) ending() string {
	if text := f.jobsEnding(); text != "" {
		return text
	}
	switch f.stopped {
	case Deadlock:
		kind := "PFC"
		if f.creditDeadlock {
			kind = "credit"
		}
		return kind + " deadlock: " + strings.Join(append(slices.Clone(f.deadlock), f.deadlock[0]), " waits on ")
	case Failed:
		return fmt.Sprintf("the run ended; %d of %d flows reached their retry limit", f.traffic.Ended(traffic.Failed), len(f.plan.Flows))
	case Overloaded:
		return "too many packets at once; use shorter links, smaller buffers or a window"
	case Faulted:
		return "a controller faulted: " + f.Fault().Error()
	case Duration:
		return "the run's time is up"
	default:
		return "all traffic is done"
	}
}

// stages returns the labelled steps of some flows' controllers.
func (f *Fabric) stages(flows []int) []Stage {
	var stages []Stage
	all := &f.observer.Log.Stages
	for i := range all.Len() {
		if s := all.At(i); slices.Contains(flows, int(s.Flow)) {
			stages = append(stages, Stage{Flow: int(s.Flow), Label: s.Label, At: s.At, Last: s.Last})
		}
	}
	return stages
}
