package fabric

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
)

// plot is a random network with light background traffic, in which to plant one cause.
type plot struct {
	*rand.Rand
	t *testing.T
	// top holds the keys before any table, and flows the [[flows]] tables.
	top, flows string
	hosts      []int // in random order
	gbps       int
	delay      engine.Time
}

// planted is a scenario, what to ask of it, and the cause and places that count as right.
type planted struct {
	text     string
	question Question
	kind     string
	places   []string
}

func oneOf[T any](p *plot, choices ...T) T { return choices[p.IntN(len(choices))] }

func newPlot(t *testing.T, random *rand.Rand, kinds ...string) *plot {
	p := &plot{Rand: random, t: t}
	p.gbps, p.delay = oneOf(p, 25, 100, 200, 400), oneOf[engine.Time](p, 500, 1000, 2000)*engine.Nanosecond
	if kinds == nil {
		kinds = []string{"star", "dumbbell", "parking-lot", "ring", "leaf-spine", "fat-tree"}
	}
	kind, hosts, more := oneOf(p, kinds...), oneOf(p, 8, 12, 16), ""
	switch kind {
	case "leaf-spine":
		more = fmt.Sprintf(", leaves = %d, spines = %d", oneOf(p, 2, 4), oneOf(p, 2, 3, 4))
	case "parking-lot", "ring":
		more = ", switches = 4"
	case "fat-tree":
		hosts = oneOf(p, 16, 54)
	}
	p.hosts = p.Perm(hosts)
	p.top = fmt.Sprintf("seed = %d\ntopology = {kind = %q, hosts = %d, rate = '%dG', delay = '%dps'%s}\n", p.IntN(1e6), kind, hosts, p.gbps, int64(p.delay), more)
	return p
}

// bytes returns what a link carries in so many microseconds.
func (p *plot) bytes(us int) int { return us * p.gbps * 125 }

// flow adds a flow between two places in the order of the hosts.
func (p *plot) flow(from, to, us int, keys string) {
	p.flows += fmt.Sprintf("[[flows]]\nfrom = 'h%d'\nto = 'h%d'\nsize = %d\n%s\n", p.hosts[from], p.hosts[to], p.bytes(us), keys)
}

// text finishes the scenario, with two flows that have nothing to do with the cause.
func (p *plot) text(tables string) string {
	n, quiet := len(p.hosts), *p
	for i := range 2 {
		quiet.flow(n-1-i, p.IntN(n-2), 10, fmt.Sprintf("algo = 'none'\nrate = '%dM'", 30*p.gbps))
	}
	return p.top + quiet.flows + tables
}

// routes returns the ports that each flow so far leaves by.
func (p *plot) routes() (routes [][]string) {
	f := build(p.t, p.top+p.flows)
	for i := range f.plan.Flows {
		var names []string
		for _, port := range f.traffic.Route(i) {
			names = append(names, f.plan.Graph.Ports[port].Name)
		}
		routes = append(routes, names)
	}
	return routes
}

func reversed(port string) string {
	node, peer, _ := strings.Cut(port, ":")
	return peer + ":" + node
}

func shared(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(port string) bool { return !slices.Contains(b, port) })
}

func (p *plot) sender() []string { return []string{fmt.Sprint("h", p.hosts[0])} }

// plantVictim has flow 0 share a link with one flow of an incast that it takes no part in.
func plantVictim(t *testing.T, random *rand.Rand) planted {
	for {
		p := newPlot(t, random, "dumbbell", "parking-lot", "ring", "leaf-spine", "fat-tree")
		p.flow(0, 1, 20, "start = '100us'")
		for from := 3; from < 8; from++ {
			p.flow(from, 2, 200, "")
		}
		routes, meets, feeds := p.routes(), 0, map[string]bool{}
		for _, route := range routes[1:] {
			feeds[route[len(route)-2]] = true
			meets += min(len(shared(routes[0], route)), 1)
		}
		if meets == 1 && len(feeds) >= 3 {
			p.top += "cc.algo = 'none'\n" + oneOf(p, "switch.xoff = '30KB'\n", "switch.alpha = 0.002\n", "link = {profile = 'infiniband', pretrained = true}\n")
			return planted{p.text(""), AboutFlow(0), "incast victim", routes[1][len(routes[1])-1:]}
		}
	}
}

// plantCollision draws flows between different hosts until ECMP puts flow 0 and one other on one link.
func plantCollision(t *testing.T, random *rand.Rand) planted {
	for {
		p := newPlot(t, random, "leaf-spine", "fat-tree")
		for i := range 3 {
			p.flow(2*i, 2*i+1, 300, "")
		}
		routes := p.routes()
		if links := shared(routes[0], routes[1]); len(links) > 0 && len(shared(routes[2], slices.Concat(routes[:2]...))) == 0 {
			p.top += fmt.Sprintf("cc.algo = %q\n", oneOf(p, "none", "dcqcn", "dctcp", "hpcc", "swift"))
			return planted{p.text(""), AboutFlow(0), "hash collision", links[:1]}
		}
	}
}

func plantWindow(t *testing.T, random *rand.Rand) planted {
	p := newPlot(t, random)
	p.flow(0, 1, 40, "")
	rtt := 2 * p.delay * engine.Time(len(p.routes()[0]))
	p.flows += fmt.Sprintf("algo = 'none'\nparams.window = %d\n", max(int(float64(p.bytes(1))*rtt.Micros()*(0.1+0.5*p.Float64())), 1000))
	return planted{p.text(""), AboutFlow(0), "small window", p.sender()}
}

// onALink starts a plot with a link layer, and picks a port on flow 0's way.
func onALink(t *testing.T, random *rand.Rand, profiles ...string) (p *plot, port string) {
	p = newPlot(t, random)
	p.flow(0, 1, 60, "")
	port, profile := oneOf(p, p.routes()[0]...), oneOf(p, profiles...)
	if p.top += fmt.Sprintf("cc.algo = %q\n", oneOf(p, "none", "dcqcn", "dctcp")); profile != "ethernet" {
		p.top += fmt.Sprintf("link.profile = %q\nlink.pretrained = true\n", profile)
	}
	return p, port
}

func plantCredits(t *testing.T, random *rand.Rand) planted {
	p, port := onALink(t, random, "frame", "flit", "infiniband")
	grant := max(int(float64(p.bytes(2))*p.delay.Micros()*(0.1+0.4*p.Float64())), 1500)
	return planted{p.text(fmt.Sprintf("[port.%q]\nbyte_credits = %d\n", reversed(port), grant)), AboutFlow(0), "too few credits", []string{port, reversed(port)}}
}

func plantHeat(t *testing.T, random *rand.Rand) planted {
	p, port := onALink(t, random, "ethernet", "frame")
	heat := fmt.Sprintf("[link.%q]\nphy = {preset = 'lab', loss = '24dB'}\n[[events]]\nat = '5us'\nset = {'link.%s.phy.temperature' = '%dC'}\n",
		port, port, oneOf(p, 125, 135, 145))
	return planted{p.text(heat), AboutFlow(0), "hot cable", []string{port, reversed(port)}}
}

// plantTimer shortens the timer of a link, or that of a NIC.
func plantTimer(t *testing.T, random *rand.Rand) planted {
	share := 0.4 + 0.4*random.Float64()
	if random.IntN(2) == 0 {
		p, port := onALink(t, random, "frame", "flit")
		timer := fmt.Sprintf("[port.%q]\nretry_timer = '%.0fps'\n", port, share*float64(2*p.delay))
		return planted{p.text(timer), AboutFlow(0), "short retry timer", []string{port, reversed(port)}}
	}
	// A stream of ACKs keeps a NIC's timer from running out, so only a flow of a few round trips suffers.
	p, _ := onALink(t, random, "ethernet")
	rtt := 2 * p.delay * engine.Time(len(p.routes()[0]))
	p.flows = ""
	p.flow(0, 1, oneOf(p, 1, 2, 3)*int(rtt/engine.Microsecond), "")
	timer := max(share*float64(rtt), 1e6)
	return planted{p.text(fmt.Sprintf("[nic]\ntimeout = '%.0fps'\nretry_limit = 100\n", timer)), AboutFlow(0), "short retry timer", p.sender()}
}

// plantRecovery has a short burst cut flow 0's rate, which then hardly rises.
func plantRecovery(t *testing.T, random *rand.Rand) planted {
	p := newPlot(t, random)
	p.flow(0, 1, 300, oneOf(p, "params.increase_timer = '3ms'", "params = {ai = '1M', hai = '1M', fast_recovery = 0, clamp_target = true}")+"\nalgo = 'dcqcn'")
	for from := range 2 + p.IntN(2) {
		p.flow(2+from, 1, 20+p.IntN(20), "algo = 'none'\nstart = '10us'")
	}
	p.top += fmt.Sprintf("switch.ecn = {kmin = %d, kmax = %d}\n", p.bytes(2), p.bytes(8))
	return planted{p.text(""), AboutFlow(0), "slow controller recovery", p.sender()}
}

// plantRank slows one rank of a job, and asks about another.
func plantRank(t *testing.T, random *rand.Rand) planted {
	p := newPlot(t, random)
	order := p.Perm(oneOf(p, 4, 6, 8))
	job := fmt.Sprintf("[mpi]\nworkload = 'training'\nranks = %d\niterations = 2\nlayers = 2\nsize = %d\nwork = '%dus'\noverlap = %v\n"+
		"allreduce = %q\nslow_ranks = '%d'\nslowdown = %v\n", len(order), p.bytes(4), oneOf(p, 100, 300), p.IntN(2) == 0,
		oneOf(p, "ring", "recursive-doubling", "rabenseifner", "switch"), order[0], oneOf(p, 1.3, 2, 3))
	return planted{p.text(job), AboutRank(0, order[1]), "slow rank", []string{fmt.Sprint("rank ", order[0])}}
}

// PLANTED="5000 50" sets the first seed, and the number of scenarios of each cause.
func TestWhyNamesPlantedCauses(t *testing.T) {
	plants := []func(*testing.T, *rand.Rand) planted{plantVictim, plantCollision, plantWindow, plantCredits, plantHeat, plantTimer, plantRecovery, plantRank}
	var from, each, right, all uint64
	if _, err := fmt.Sscan(cmp.Or(os.Getenv("PLANTED"), "0 3"), &from, &each); err != nil {
		t.Fatal(err)
	}
	for i, plant := range plants {
		kind, before := "", right
		for seed := range each {
			c := plant(t, rand.New(rand.NewPCG(from+seed, uint64(i))))
			e := ask(t, c.question, c.text)
			if kind, all = c.kind, all+1; len(e.Causes) > 0 && e.Causes[0].Kind == c.kind && slices.Contains(c.places, e.Causes[0].Place) {
				right++
			} else {
				t.Logf("seed %d: want %s at %v; it %s: %v\n%+v\n%s", from+seed, c.kind, c.places, e.Outcome, partsOf(e), e.Causes, c.text)
			}
		}
		t.Logf("%s: %d of %d", kind, right-before, each)
	}
	if 100*right < 95*all {
		t.Errorf("it named %d of %d", right, all)
	}
}
