package panel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
)

// frameOf runs a scenario for at most that long and that many events.
func frameOf(s *scenario.Scenario, until engine.Time, events int) *fabric.Frame {
	f := fabric.New(s)
	f.Record(engine.Millisecond)
	f.Advance(until, events)
	return f.Frame(fabric.View{Points: 512})
}

func example(t testing.TB, name string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// network returns a scenario in which h1 sends to h0 over that topology.
func network(t testing.TB, topology string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("test.toml", "topology = {"+topology+"}\n[[flows]]\nname = \"网络\"\nfrom = \"h1\"\nto = \"h0\"\n")
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func custom(links string) string {
	var tables []string
	for _, link := range strings.Fields(links) {
		a, b, _ := strings.Cut(link, "-")
		tables = append(tables, fmt.Sprintf("{a = %q, b = %q}", a, b))
	}
	return `kind = "custom", links = [` + strings.Join(tables, ", ") + "]"
}

func topologies() []string {
	return []string{
		`kind = "star", hosts = 2`,
		`kind = "star", hosts = 300`,
		`kind = "dumbbell", hosts = 8`,
		`kind = "parking-lot", hosts = 12, switches = 6`,
		`kind = "ring", hosts = 3`,
		`kind = "ring", hosts = 4`,
		`kind = "ring", hosts = 9`,
		`kind = "leaf-spine", hosts = 16, leaves = 4, spines = 2`,
		`kind = "leaf-spine", hosts = 16, leaves = 2, spines = 8`,
		`kind = "fat-tree", hosts = 16`,
		`kind = "fat-tree", hosts = 1024`,
		custom("h0-h1"),
		custom("h0-s0 h1-s1 s0-s1 s0-s1 s1-s0"),
		custom("h0-s0 h0-s1 h1-s0 h1-s1"),
		custom("h0-s0 h1-s1 h2-s2 h3-s3 s0-s1 s0-s2 s0-s3 s1-s2 s1-s3 s2-s3"),
		custom("h0-left h1-right h2-right left-the_long_way_round the_long_way_round-right left-right left-spur"),
	}
}

func TestEveryPanelStaysInItsRectangle(t *testing.T) {
	frames := []*fabric.Frame{nil}
	for _, name := range scenario.ExampleNames() {
		s := example(t, name)
		frames = append(frames, frameOf(s, 0, 0), frameOf(s, engine.Never, 200), frameOf(s, engine.Never, 100_000))
	}
	for _, topology := range topologies() {
		frames = append(frames, frameOf(network(t, topology), 50*engine.Microsecond, math.MaxInt))
	}
	looks := []*chart.Look{look(t, "dark"), look(t, "monochrome"), look(t, "ascii")}
	random := rand.New(rand.NewPCG(5, 6))
	for _, f := range frames {
		for _, p := range All() {
			tries := 6
			if p.Name == "topology" {
				tries = 40
			}
			for range tries {
				w, h := random.IntN(30<<random.IntN(4)), random.IntN(10<<random.IntN(3))
				o := Options{Pace: engine.Time(random.IntN(2)) * engine.Second, Clock: time.Duration(random.Int64N(1e13))}
				checkRectangle(t, p, f, o, looks[random.IntN(len(looks))], w, h)
			}
			if size := p.Preferred(f, 80); size.H < p.Min().H || size.H > 30 {
				t.Errorf("%s prefers %v", p.Name, size)
			}
		}
	}
}

func checkRectangle(t *testing.T, p Panel, f *fabric.Frame, o Options, look *chart.Look, w, h int) {
	t.Helper()
	g := chart.NewGrid(w+2, h+2, look)
	g.Area().Frame(chart.Fg(themes.Good))
	p.Draw(g.Area().Inset(1, 1), f, o)
	s := screen{g.Area(), g.Plain()}
	fail := func(why string) { t.Fatalf("%s at %dx%d %s:\n%s", p.Name, w, h, why, s.text) }
	for y, line := range strings.Split(g.Render(), "\n") {
		if ansi.StringWidth(line) != w+2 {
			fail("has a line of another width")
		}
		for x := range w + 2 {
			r, style := s.At(x, y)
			if (x == 0 || y == 0 || x > w || y > h) && style.Fg != themes.Good {
				fail("overflows")
			}
			if w > 1 && (x == 1 || x == w) && y > 1 && y < h && r != '│' {
				fail("breaks its border")
			}
		}
	}
	if look.ASCII() && strings.ContainsFunc(s.text, func(r rune) bool { return r > '~' }) {
		fail("is not ASCII")
	}
	if strings.Contains(s.text, "NaN") || strings.Contains(s.text, "Inf") {
		fail("shows a number that is none")
	}
}

func TestNoPanelIsEmptyAtTimeZero(t *testing.T) {
	f := frameOf(example(t, "incast"), 0, 0)
	for _, p := range All() {
		lines := strings.Split(draw(t, p.Name, 40, 7, f, Options{}).text, "\n")
		if strings.Trim(strings.Join(lines[1:6], ""), " │") == "" {
			t.Errorf("%s is empty", p.Name)
		}
	}
	draw(t, "queue", 40, 7, f, Options{}).find(t, "Kmin")
	draw(t, "rate", 40, 7, f, Options{}).find(t, "line rate")
	draw(t, "rtt", 40, 7, f, Options{}).find(t, "base RTT")
}

func TestLeavesAndSpinesShowWhichLinkIsUsed(t *testing.T) {
	f := frameOf(network(t, `kind = "leaf-spine", hosts = 2, leaves = 2, spines = 8`), 50*engine.Microsecond, math.MaxInt)
	p, _ := Find("topology")
	g := chart.NewGrid(48, 9, look(t, "dark"))
	p.Draw(g.Area(), f, Options{})
	lines := strings.Split(g.Plain(), "\n")
	column := func(line, text string) int {
		before, _, _ := strings.Cut(line, text)
		return chart.Width(before)
	}
	// h1's data goes up from the second leaf to one spine, and from there down to the first.
	spine := column(lines[1], f.Network.Nodes[f.Network.Ports[f.Flows[0].Route[1]].Peer].Name)
	if strings.Count(g.Plain(), "██") != 2 || column(lines[4], "██") != spine || column(lines[6], "██") != spine {
		t.Errorf("the bars are not under the flow's spine:\n%s", g.Plain())
	}
}

func TestSmallNetworksShowEveryNodeAtThePreferredSize(t *testing.T) {
	p, _ := Find("topology")
	for _, topology := range topologies() {
		f := frameOf(network(t, topology), 0, 0)
		size := p.Preferred(f, 130)
		s := draw(t, "topology", size.W, size.H, f, Options{})
		if len(f.Network.Nodes) > 40 {
			continue
		}
		words := strings.FieldsFunc(s.text, func(r rune) bool { return r > 'z' || strings.ContainsRune(" \n[]", r) })
		for _, node := range f.Network.Nodes {
			if len(node.Name) < 6 && !slices.Contains(words, node.Name) {
				t.Errorf("%s lacks %s:\n%s", topology, node.Name, s.text)
			}
		}
	}
}

func TestALargeFabricIsAHeatMap(t *testing.T) {
	f := frameOf(network(t, `kind = "fat-tree", hosts = 1024`), 0, 0)
	f.Loads[0].Paused = true // h0's own port: one among 6,144 must still show
	s := draw(t, "topology", 40, 7, f, Options{})
	if s.find(t, "core").y >= s.find(t, "edge").y || s.find(t, "‖").y != s.find(t, "host").y {
		t.Errorf("got\n%s", s.text)
	}
}

func TestADeadlockIsHighlighted(t *testing.T) {
	f := frameOf(example(t, "deadlock"), engine.Never, math.MaxInt)
	s := draw(t, "topology", 100, 16, f, Options{})
	if len(f.Deadlock) == 0 || len(s.cells(themes.Bad, oneOf("▶◀▲▼"))) < len(f.Deadlock) {
		t.Errorf("the cycle %v is not marked in\n%s", f.Deadlock, s.text)
	}
	s.find(t, "deadlock: "+f.Deadlock[0])
}

// BenchmarkScreen draws and renders a 140x40 screen of five panels.
func BenchmarkScreen(b *testing.B) {
	f, look := frameOf(example(b, "incast"), 5*engine.Millisecond, math.MaxInt), look(b, "dark")
	b.ReportAllocs()
	for b.Loop() {
		g := chart.NewGrid(140, 40, look)
		top, rest := g.Area().SplitY(12)
		for i, name := range []string{"topology", "rate", "queue", "marks", "controller"} {
			area := top
			if i > 0 {
				area = rest.Sub((i-1)%2*70, (i-1)/2*14, 70, 14)
			}
			p, _ := Find(name)
			p.Draw(area, f, Options{Pace: engine.Millisecond})
		}
		b.ReportMetric(float64(len(g.Render())), "bytes/screen")
	}
}

func TestAFinishedFlowKeepsItsWindowAndShowsNoValues(t *testing.T) {
	s, err := scenario.Parse("test.toml", "topology = { kind = 'star', hosts = 2 }\ncc.algo = 'dctcp'\nflows = [{ from = 'h1', to = 'h0', size = '200KB' }]\n")
	if err != nil {
		t.Fatal(err)
	}
	f := frameOf(s, engine.Never, math.MaxInt)
	draw(t, "window", 60, 12, f, Options{}).find(t, "Window")
	draw(t, "controller", 60, 12, f, Options{}).find(t, "h1 finished")
}

func TestEachStageIsNamedOnce(t *testing.T) {
	f := frameOf(example(t, "lecture-dcqcn"), engine.Millisecond, math.MaxInt)
	for _, size := range []Size{{48, 14}, {80, 20}, {140, 36}} {
		s := draw(t, "stages", size.W, size.H, f, Options{})
		for _, stage := range f.Stages {
			if n := strings.Count(s.text, stage.Label); stage.Flow == f.Flows[0].Index && stage.Label != "" && (n == 0 || n > 1 && size.W < 80) {
				t.Fatalf("%q is written %d times in\n%s", stage.Label, n, s.text)
			}
		}
	}
}
