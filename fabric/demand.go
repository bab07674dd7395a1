package fabric

import (
	"cmp"
	"slices"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// demand is what the flows' routes ask of one port.
type demand struct {
	port topology.PortID
	// drained is when it would have sent all the flows that have a size.
	drained engine.Time
	// pressure is the rate that its flows could bring to it, over its own.
	pressure float64
	carries  bool
}

// demands returns each port's demand, the likeliest bottleneck first.
func (f *Fabric) demands() []demand {
	p := f.plan
	order := make([]int, len(p.Flows))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(p.Flows[a].Start, p.Flows[b].Start) })
	all := make([]demand, len(p.Graph.Ports))
	feeds := map[[2]topology.PortID]bool{}
	for _, i := range order {
		flow := &p.Flows[i]
		nic, route := &p.NICs[flow.Src], f.traffic.Route(i)
		for hop, port := range route {
			d, rate := &all[port], p.Links[port.Link()].Rate
			if d.carries = true; flow.Size > 0 {
				wire := flow.Size + (flow.Size+nic.MTU-1)/nic.MTU*nic.Header
				d.drained = min(max(d.drained, flow.Start)+min(rate.TimeFor(wire), horizon), horizon)
			}
			if hop == 0 {
				continue
			}
			if feed := [2]topology.PortID{route[hop-1], port}; !feeds[feed] {
				feeds[feed] = true
				d.pressure += float64(f.plan.Narrowest(route[:hop])) / float64(rate)
			}
		}
	}
	f.jobDemands(all)
	for i := range all {
		all[i].port = topology.PortID(i)
	}
	slices.SortStableFunc(all, func(a, b demand) int {
		return cmp.Or(cmp.Compare(b.pressure, a.pressure), cmp.Compare(b.drained, a.drained))
	})
	return all
}

// Estimate returns roughly how long the run will last, to choose a playback
// speed by, or engine.Never if it has no end.
func (f *Fabric) Estimate() engine.Time {
	var end engine.Time
	for _, d := range f.demands() {
		end = max(end, d.drained+f.plan.NetworkRTT)
	}
	for i := range f.plan.Flows {
		flow := &f.plan.Flows[i]
		if flow.Size == 0 {
			end = max(end, flow.Stop)
			continue
		}
		group, path := &f.plan.Groups[flow.Group], f.traffic.Path(i)
		alone := f.traffic.Ideal(i, flow.Size)
		if group.Rate > 0 {
			alone = max(alone, group.Rate.TimeFor(flow.Size))
		}
		if window := group.Params["window"].Size(); window > 0 {
			alone = max(alone, max(window, path.MTU).Per(path.BaseRTT).TimeFor(flow.Size))
		}
		end = max(end, min(flow.Start+min(alone, horizon), flow.Stop))
	}
	if f.jobs != nil {
		end = max(end, f.jobs.Estimate())
	}
	if end < engine.Never {
		end += f.bringUp()
	}
	return min(end, f.plan.Duration)
}
