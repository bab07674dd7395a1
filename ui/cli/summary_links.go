package cli

import (
	"cmp"
	"slices"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/phy"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

// linkTable lists the links with bit errors or a link layer, the worst first,
// and says why any of them is not up.
func linkTable(p *page, all []fabric.LinkReport) {
	if len(all) == 0 {
		return
	}
	links := slices.Clone(all)
	slices.SortStableFunc(links, func(a, b fabric.LinkReport) int {
		return cmp.Or(cmp.Compare(len(b.Fault), len(a.Fault)), cmp.Compare(b.BER, a.BER), cmp.Compare(b.CreditStallUS, a.CreditStallUS))
	})
	links = links[:min(len(links), mostPorts)]
	states := [][]string{{"link", "profile", "state", "mean BER", "worst BER"}}
	counts := [][]string{{"link", "bad CRC", "overflows", "replays", "retrains", "credit stall"}}
	for _, l := range links {
		state := l.State
		row := []string{l.Name, numeral.Count(l.CRCErrors), numeral.Count(l.Overflows), numeral.Count(l.Replays), numeral.Count(l.Retrains), numeral.Micros(l.CreditStallUS)}
		if l.Profile == "ethernet" {
			copy(row[2:], []string{"-", "-", "-", "-"})
		} else if l.State == "up" && *l.UpUS > 0 {
			state = "up at " + numeral.Micros(*l.UpUS)
		}
		states = append(states, []string{l.Name, l.Profile, state, errorRate(l.BER), errorRate(l.MaxBER)})
		counts = append(counts, row)
	}
	p.section("Links")
	p.headedTable("lllrr", states, nil)
	p.blank()
	p.headedTable("lrrrrr", counts, nil)
	if len(all) > mostPorts {
		p.linef("These are the %d worst of %s links; --json gives all.", mostPorts, numeral.Count(len(all)))
	}
	var needless int64
	for i := range all {
		needless += all[i].FalseRetries
	}
	if needless > 0 {
		p.linef("The replays include %s, after an ACK that was late or lost.", setting.Plural(needless, "needless one"))
	}
	for _, l := range links {
		if l.Fault != "" {
			p.linef("Link %s is not up. %s.", l.Name, l.Fault)
		}
	}
}

func errorRate(ber float64) string {
	if ber == 0 {
		return "0"
	}
	return phy.FormatBER(ber)
}

// overflows counts the frames that found a link's receive buffer full.
func overflows(links []fabric.LinkReport) (n int64) {
	for i := range links {
		n += links[i].Overflows
	}
	return n
}
