// Package trial measures a controller on five small networks, which are the
// example scenarios whose names begin with "check-".
package trial

import (
	"context"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// bottleneck is the port that every trial's flows share.
const bottleneck = "s0:h0"

// Trial is one of the networks.
type Trial struct{ Example, Title string }

// All lists the trials.
func All() []Trial {
	return []Trial{
		{"check-lone", "lone flow"}, {"check-incast", "incast"}, {"check-joiner", "late joiner"}, {"check-rtts", "unequal RTTs"}, {"check-loss", "loss"},
	}
}

// Result is how a controller did. The first three are of the second half of the run.
type Result struct {
	// LinkUse is the share of the bottleneck that carried new payload and its headers.
	LinkUse  float64 `json:"link_use"`
	P99Queue float64 `json:"p99_queue_bytes"`
	// Fairness is Jain's index of the flows' goodput.
	Fairness float64 `json:"fairness"`
	// ConvergenceUS is that of the run's report. It is nil for a lone flow, and
	// if the flows never converge.
	ConvergenceUS *float64 `json:"convergence_us"`
	Flows         int      `json:"flows"`
}

// Run measures the scenario of a trial. It returns the fabric too, which may have faulted.
func Run(ctx context.Context, s *scenario.Scenario) (Result, *fabric.Fabric, error) {
	f := fabric.New(s)
	if err := s.Ends(); err != nil {
		return Result{}, f, err
	}
	_, duration, _ := s.Lookup("duration")
	half := duration.Time() / 2
	port, _ := f.PortIndex(bottleneck)
	queue, err := f.Measure(fabric.Ref{Scope: fabric.ScopePort, Index: port, Name: "queue"}, half, engine.Never)
	if err != nil {
		return Result{}, f, err
	}
	if err := f.RunWhile(ctx, half, nil); err != nil {
		return Result{}, f, err
	}
	midway := f.Report()
	if err := f.Run(ctx); err != nil {
		return Result{}, f, err
	}
	end := f.Report()

	r := Result{Flows: len(end.Flows)}
	r.P99Queue, _ = queue.Percentile(99)
	if fair := end.Statistics.Fairness; fair != nil {
		r.ConvergenceUS = fair.ConvergenceUS
	}
	var shares engine.Jain
	for i, flow := range end.Flows {
		shares.Add(float64(flow.DeliveredBytes - midway.Flows[i].DeliveredBytes))
	}
	if sum := shares.Sum(); sum > 0 {
		value := func(key string) float64 { _, v, _ := s.Lookup(key); return v.Float() }
		onWire := 8 * sum * (value("nic.mtu") + value("nic.header")) / value("nic.mtu")
		// A packet counts when it ends, so a span can seem to beat the link by one.
		r.LinkUse = min(onWire/(value("link."+bottleneck+".rate")*(f.Now()-half).Seconds()), 1)
		r.Fairness = shares.Index()
	}
	return r, f, nil
}
