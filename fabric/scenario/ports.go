package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
	"github.com/fabriclab/fabriclab/fabric/internal/topology"
)

// namesPort reports whether an override is of one switch port, such as [switch."s0:h0"].
func namesPort(in scope) bool { return in.table == switchTable && strings.Contains(in.target, ":") }

// portOverrides returns the settings given for single switch ports.
func (s *Scenario) portOverrides() (map[topology.PortID]section, error) {
	perPort := []string{"ecn.enabled", "ecn.kmin", "ecn.kmax", "ecn.pmax", "alpha", "headroom"}
	ports := map[topology.PortID]section{}
	for _, in := range s.doc.overrides(switchTable) {
		if !namesPort(in) {
			continue
		}
		v := s.doc.view(in)
		name, _, _ := strings.Cut(in.target, ":")
		if _, err := s.net.node(name, false, v.at("")); err != nil {
			return nil, err
		}
		if _, err := s.net.link(in.target, v.at("")); err != nil {
			return nil, err
		}
		for _, field := range v.fields() {
			if !slices.Contains(perPort, field) {
				return nil, v.at(field).fault(field+" belongs to the whole switch, not to one port", "set it in [switch."+name+"]")
			}
		}
		ports[s.net.port(in.target)] = v.section
	}
	return ports, nil
}

// with returns v with an override's values on top.
func (v view) with(override section) view {
	merged := view{section{}, v.decls}
	maps.Copy(merged.section, v.section)
	maps.Copy(merged.section, override)
	return merged
}

// givenPort is a port's settings before the defaults that depend on its link.
type givenPort struct {
	plan.Port
	kmin, kmax, headroom setting.Value
}

func readPort(v view) (givenPort, error) {
	p := givenPort{
		Port: plan.Port{ECN: v.get("ecn.enabled").Bool(), Pmax: v.get("ecn.pmax").Number(), Alpha: v.get("alpha").Number()},
		kmin: v.get("ecn.kmin"), kmax: v.get("ecn.kmax"), headroom: v.get("headroom"),
	}
	if p.kmin.IsSet() && p.kmax.IsSet() && p.kmin.Size() > p.kmax.Size() {
		return p, latest(v.at("ecn.kmin"), v.at("ecn.kmax")).fault(
			fmt.Sprintf("kmin (%s) is above kmax (%s)", p.kmin, p.kmax), "lower kmin, or raise kmax")
	}
	return p, nil
}
