package topology

import (
	"slices"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
)

func linkNames(g *Graph) string {
	var names []string
	for i := range g.Links {
		names = append(names, g.Ports[2*i].Name)
	}
	return strings.Join(names, " ")
}

func cablesOf(names string) []Cable {
	var cables []Cable
	for name := range strings.FieldsSeq(names) {
		a, b, _ := strings.Cut(name, ":")
		cables = append(cables, Cable{A: a, B: b})
	}
	return cables
}

func TestWiring(t *testing.T) {
	var c Cabling
	for want, g := range map[string]*Graph{
		"h0:s0 h1:s0 h2:s0":                               Star(3, c),
		"h0:s0 h1:s0 h2:s1 h3:s1 s0:s1":                   Dumbbell(4, c),
		"h0:s0 h1:s0 h2:s1 h3:s2 s0:s1 s1:s2":             ParkingLot(4, 3, c),
		"h0:s0 h1:s2 s0:s1 s1:s2":                         ParkingLot(2, 3, c),
		"h0:s0 h1:s1 h2:s2 s0:s1 s1:s2 s2:s0":             Ring(3, 3, c),
		"h0:s0 h1:s0 h2:s1 h3:s1 s0:s2 s0:s3 s1:s2 s1:s3": LeafSpine(4, 2, 2, c),
		"h0:s0 s0:h0#2 h0:s0#3 h1:h0":                     Custom(cablesOf("h0:s0 s0:h0 h0:s0 h1:h0")),
	} {
		if got := linkNames(g); got != want {
			t.Errorf("%s has %s, want %s", g.Kind, got, want)
		}
	}
}

func TestCustomNodesAreInNaturalOrder(t *testing.T) {
	g := Custom(cablesOf("s10:h10 s2:h9 core:s2 hub:core"))
	var names []string
	for _, n := range g.Nodes {
		names = append(names, n.Name)
	}
	if want := []string{"h9", "h10", "core", "hub", "s2", "s10"}; g.Hosts != 2 || !slices.Equal(names, want) {
		t.Errorf("%d hosts among %v, want 2 among %v", g.Hosts, names, want)
	}
}

func TestFatTreeHasPathsOfTwoFourAndSixLinks(t *testing.T) {
	const k = 6
	g := FatTree(k, Cabling{})
	if g.Hosts != 54 || len(g.Nodes) != 54+45 {
		t.Fatalf("%d hosts among %d nodes", g.Hosts, len(g.Nodes))
	}
	for _, n := range g.Nodes[g.Hosts:] {
		if len(n.Ports) != k {
			t.Errorf("%s has %d ports", n.Name, len(n.Ports))
		}
	}
	// Aggregation switch 4, which is s22, reaches cores 1, 4 and 7.
	if want := "s22:s37 s22:s40 s22:s43"; !strings.Contains(linkNames(g), want) {
		t.Errorf("there are no links %s", want)
	}
	s := NewSurvey(g, make([]engine.Time, len(g.Links)))
	for a := range g.Hosts {
		s.From(NodeID(a))
		for b := range g.Hosts {
			want := int32(6)
			switch {
			case a == b:
				want = 0
			case a/3 == b/3:
				want = 2
			case a/9 == b/9:
				want = 4
			}
			if s.hops[b] != want {
				t.Fatalf("h%d to h%d takes %d links, want %d", a, b, s.hops[b], want)
			}
		}
	}
}

func TestSurveyTakesTheCostliestOfTheShortestPaths(t *testing.T) {
	// From h1 to h2: by s1 costs 5+1+1+1 and by s2 5+3+3+1. The way by s4 and
	// s5 is longer, and the way through h3 is no way.
	g := Custom(cablesOf("h0:s0 h1:s0 s0:s1 s1:s3 s0:s2 s2:s3 s3:h2 s0:s4 s4:s5 s5:s3 s0:h3 h3:h2"))
	s := NewSurvey(g, []engine.Time{1, 5, 1, 1, 3, 3, 1, 50, 50, 50, 1, 1})
	if got := s.From(1); got != 12 {
		t.Errorf("the farthest host costs %d, want 12", int64(got))
	}
	if got, want := s.Outposts(), []NodeID{1, 2, 3}; !slices.Equal(got, want) {
		t.Errorf("the outposts are %v, want %v", got, want)
	}
}

func TestHostsDoNotJoinIslands(t *testing.T) {
	is := NewIslands(Custom(cablesOf("h0:s0 s0:s2 s2:h1 h1:s1 s1:h2 h2:h3")))
	for a := range NodeID(4) {
		for b := a + 1; b < 4; b++ {
			if want := b == a+1; is.Joined(a, b) != want || is.Joined(b, a) != want {
				t.Errorf("h%d and h%d: want joined = %v", a, b, want)
			}
		}
	}
}
