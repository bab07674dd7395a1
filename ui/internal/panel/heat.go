package panel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
)

// band is the ports that send from one tier to another, in the order of their nodes.
type band struct {
	from, to int
	ports    []int
}

// bands sorts the ports by tier, from the top, and by direction if asked.
func bands(n *fabric.Network, byDirection bool) []band {
	var all []band
	for _, node := range n.Nodes {
		for _, port := range node.Ports {
			to := -1
			if byDirection {
				to = n.Nodes[n.Ports[port].Peer].Tier
			}
			i := slices.IndexFunc(all, func(b band) bool { return b.from == node.Tier && b.to == to })
			if i < 0 {
				i, all = len(all), append(all, band{from: node.Tier, to: to})
			}
			all[i].ports = append(all[i].ports, port)
		}
	}
	slices.SortFunc(all, func(a, b band) int { return cmp.Or(b.from-a.from, b.to-a.to) })
	return all
}

func tierName(kind string, tier int) string {
	names := []string{"host", "switch"}
	switch kind {
	case "leaf-spine":
		names = []string{"host", "leaf", "spine"}
	case "fat-tree":
		names = []string{"host", "edge", "agg", "core"}
	}
	if tier >= 0 && tier < len(names) {
		return names[tier]
	}
	return "tier " + strconv.Itoa(tier)
}

func (b *band) label(kind string, wide bool) string {
	from := tierName(kind, b.from)
	switch {
	case b.to < 0:
		return from
	case wide:
		return from + " → " + tierName(kind, b.to)
	case b.to > b.from:
		return from + " ↑"
	case b.to < b.from:
		return from + " ↓"
	default:
		return from + " ↔"
	}
}

func heatHeight(f *fabric.Frame, width int) int {
	all := bands(f.Network, true)
	rows := 1
	for _, b := range all {
		rows = max(rows, min(1+len(b.ports)/max(2*width, 1), 2))
	}
	// Bands of two rows have a blank one between them.
	return min(len(all)*(2*rows-1)-rows+1, 24) + 3
}

// heat is the state of some ports together.
type heat struct {
	use, busiest float64
	queue        engine.Bytes
	paused, down bool
}

func (v *view) heat(ports []int) heat {
	var h heat
	for _, port := range ports {
		load := &v.Loads[port]
		h.use += float64(load.Utilization) / float64(len(ports))
		h.busiest = max(h.busiest, float64(load.Utilization))
		h.queue, h.paused, h.down = max(h.queue, load.Queue), h.paused || load.Paused, h.down || load.Down
	}
	return h
}

// idleUse is the use below which a port is shown as idle.
const idleUse = 0.005

func heatLevel(use float64) int { return min(int(use*themes.HeatLevels), themes.HeatLevels-1) }

// heatGlyph gives a level of use both a height and a colour.
func heatGlyph(level int) (rune, chart.Style) {
	return []rune("▁▂▃▅▇")[level], chart.Fg(themes.Heat(level))
}

// mostByBusiest is the most ports that a cell shows by the busiest of them. Among
// more, one is nearly always full, so it shows their mean.
const mostByBusiest = 8

// heatCell returns how a cell of the map looks. Trouble hides use.
func (v *view) heatCell(ports []int, deep engine.Bytes, byMean bool) (rune, chart.Style) {
	switch h := v.heat(ports); {
	case h.down:
		return '✗', chart.Fg(themes.Bad).Bold()
	case h.paused:
		return v.pauseSign(), chart.Fg(themes.Pause).Bold()
	case h.queue >= deep:
		return 'Q', chart.Style{}.Bold()
	case h.busiest < idleUse:
		return '·', chart.Fg(themes.Faint)
	case byMean:
		return heatGlyph(heatLevel(h.use))
	default:
		return heatGlyph(heatLevel(h.busiest))
	}
}

// drawHeat maps the use of every link. A cell is one port, or
// several if there are more ports than cells.
func drawHeat(v *view) {
	body := v.box(v.title, "link use")
	all := bands(v.Network, true)
	if len(all) > body.H() {
		all = bands(v.Network, false)
	}
	if len(all) == 0 {
		body.Message("this network has no links", chart.Fg(themes.Dim))
		return
	}
	all = all[max(len(all)-body.H(), 0):]
	wide := body.W() >= 60
	left, right, most := 0, len(" 99.9%"), 0
	var deepest engine.Bytes
	totals := make([]heat, len(all))
	for i, b := range all {
		totals[i] = v.heat(b.ports)
		left, most = max(left, chart.Width(b.label(v.Network.Kind, wide))+1), max(most, len(b.ports))
		deepest = max(deepest, totals[i].queue)
	}
	if wide {
		body, right = body.Inset(1, 0), right+len("  1.23 MB")
	}
	var head chart.Area
	if body.H() > len(all) {
		head, body = body.SplitY(1)
	}
	// Only the longest queues are flagged, and never one of a few packets.
	deep := engine.Bytes(chart.RoundUp(float64(max(deepest/3, 20*engine.KB)), 1, 2, 5))
	w := max(body.W()-left-right, 1)
	pitch := (body.H() + 1) / len(all) // a band, and a blank row if there is one to spare
	rows := min(max(pitch-1, 1), (most+w-1)/w)
	if most <= w && pitch > 3 { // each port has a column to itself, and room to grow
		rows = min(pitch-1, tallestPort)
	}
	pitch = min(pitch, rows+1, max((body.H()-rows)/max(len(all)-1, 1), 1))
	shared, byMean := 1, most > mostByBusiest*rows*w
	for i, b := range all {
		area := body.Sub(0, i*pitch, body.W(), rows)
		x, y := area.W(), 0
		if most <= w {
			y = rows - 1
		}
		area.Text(0, y, b.label(v.Network.Kind, wide), chart.Style{})
		if wide {
			area.Right(x, y, totals[i].queue.String(), chart.Fg(themes.Dim))
			x -= len("  1.23 MB")
		}
		area.Right(x, y, percent(totals[i].use), chart.Style{}.Bold())
		shared = max(shared, v.drawBand(area.Sub(left, 0, w, rows), b.ports, deep, byMean, y > 0))
	}
	if head.H() > 0 {
		what, by := "a cell is one port", "busiest"
		if most <= w && rows > 1 {
			what = "a column is one port"
		}
		if byMean {
			by = "mean"
		}
		if shared > 1 {
			what = fmt.Sprintf("a cell is the %s of %d ports", by, shared)
		}
		head.Text(left, 0, fitting(w, what, fmt.Sprintf("%s of %d", by, shared)), chart.Fg(themes.Dim))
		if wide {
			head.Right(head.W(), 0, "mean    queue", chart.Fg(themes.Dim))
		} else {
			head.Right(head.W(), 0, "mean", chart.Fg(themes.Dim))
		}
	}
	v.header().Legend(v.status())
	v.footer().Legend(v.heatKeys(deep, deepest, totals))
}

// drawBand fills a with ports, down each column and then rightwards, so that
// bands of the same nodes line up. It returns the most ports in a cell.
func (v *view) drawBand(a chart.Area, ports []int, deep engine.Bytes, byMean, tall bool) int {
	if len(ports) <= a.W() {
		w := a.W() / len(ports)
		for i, port := range ports {
			if tall {
				v.drawPortColumn(a.Sub(i*a.W()/len(ports), 0, max(w-1, 1), a.H()), port, deep)
				continue
			}
			glyph, style := v.heatCell(ports[i:i+1], deep, byMean)
			cell := a.Sub(i*a.W()/len(ports), 0, max(w-1, 1), 1)
			if name := v.Network.Ports[port].Name; w >= 12 {
				_, cell = cell.SplitX(cell.Text(0, 0, chart.Truncate(name, w-4), chart.Fg(themes.Dim)) + 1)
			}
			if cell.Fill(glyph, style); glyph == 'Q' && cell.W() > 2 { // there is room for its use too
				cell.Sub(1, 0, cell.W(), 1).Fill(v.heatCell(ports[i:i+1], math.MaxInt64, byMean))
			}
		}
		return 1
	}
	rows := min(a.H(), (len(ports)+a.W()-1)/a.W())
	cells := rows * a.W()
	for i := range cells {
		from := i * len(ports) / cells
		glyph, style := v.heatCell(ports[from:max((i+1)*len(ports)/cells, from+1)], deep, byMean)
		a.Set(i/rows, i%rows, glyph, style)
	}
	return (len(ports) + cells - 1) / cells
}

// tallestPort bounds the rows of a port's column.
const tallestPort = 8

// drawPortColumn draws a port's use as a column, over its name and under any sign of trouble.
func (v *view) drawPortColumn(a chart.Area, port int, deep engine.Bytes) {
	column, foot := a.SplitY(a.H() - 1)
	ends := v.Network.Ports[port].Name
	host, peer, _ := strings.Cut(ends, ":")
	if v.Network.Nodes[v.Network.Ports[port].Peer].Tier == 0 {
		host = peer
	}
	foot.Text(0, 0, fitting(a.W(), ends, host), chart.Fg(themes.Dim))
	glyph, style := v.heatCell([]int{port}, deep, false)
	use := v.heat([]int{port}).use
	column.Row(column.H()-1).Fill('·', chart.Fg(themes.Faint))
	for x := 0; x < a.W() && use >= idleUse; x++ {
		column.Column(x, use, themes.Heat(heatLevel(use)))
	}
	if glyph != '·' && (glyph < '▁' || glyph > '█') {
		column.Set(0, max(column.H()-1-int(math.Ceil(use*float64(column.H()))), 0), glyph, style)
	}
}

func (v *view) heatKeys(deep, deepest engine.Bytes, totals []heat) []chart.Key {
	var trouble, scale []chart.Key
	if deepest >= deep {
		trouble = append(trouble, chart.Key{Sample: "Q", Style: chart.Style{}.Bold(), Label: "≥ " + deep.String()})
	}
	if slices.ContainsFunc(totals, func(h heat) bool { return h.paused }) {
		trouble = append(trouble, chart.Key{Sample: string(v.pauseSign()), Style: chart.Fg(themes.Pause), Label: "paused"})
	}
	if slices.ContainsFunc(totals, func(h heat) bool { return h.down }) {
		trouble = append(trouble, chart.Key{Sample: "✗", Style: chart.Fg(themes.Bad), Label: "down"})
	}
	for level := range themes.HeatLevels {
		glyph, style := heatGlyph(level)
		const step = 100 / themes.HeatLevels
		scale = append(scale, chart.Key{Sample: string(glyph), Style: style, Label: fmt.Sprintf("%d–%d%%", level*step, (level+1)*step)})
	}
	if keys := slices.Concat(scale, trouble); chart.LegendWidth(keys) <= v.footer().W() {
		return keys
	}
	low, high := scale[0], scale[len(scale)-1]
	low.Label, high.Label = "low", "full"
	return append([]chart.Key{low, high}, trouble...)
}
