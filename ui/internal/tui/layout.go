package tui

import (
	"slices"

	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/ui/internal/panel"
)

// Sizes of a panel in the overview, border included.
const (
	// columnWidth is the least width at which panels stand side by side.
	columnWidth = 44
	maxColumns  = 3
	// A panel that must be seen is squeezed to tightHeight. Others are added
	// only where all can have roomyHeight.
	tightHeight, roomyHeight = 7, 10
	// eyeHeight gives each of PAM4's three eyes three rows.
	eyeHeight = 13
)

// tile is a panel's place on a page.
type tile struct {
	panel      panel.Panel
	x, y, w, h int
}

// band is a row of panels.
type band struct {
	panels []panel.Panel
	// height is its present height, and wanted the most that it has use for.
	height, wanted int
}

// wide reports whether a panel is a drawing that needs a row to itself.
func wide(p panel.Panel) bool {
	return p.Name == "topology" || p.Name == "switch" || p.Name == "eye" || p.Name == "timeline"
}

// compact reports whether a panel is a list, which has no use for more than its preferred height.
func compact(p panel.Panel) bool {
	return slices.Contains([]string{"functions", "rank", "waits", "messages", "protocols", "heat", "channels", "training", "ends"}, p.Name)
}

// readable returns the height below which a band is not squeezed, where others
// go down to least.
func (b band) readable(least int) int {
	if b.panels[0].Name == "eye" {
		return max(least, eyeHeight)
	}
	return min(b.wanted, least)
}

// arrange fills a page of w by h cells with as many of the panels as suit it,
// in order, and at least one. It tries hardest for the first `needed` of them.
func arrange(panels []panel.Panel, needed int, f *fabric.Frame, w, h int) []tile {
	columns := min(max(w/columnWidth, 1), maxColumns)
	bands := banded(panels[:1], columns, f, w)
	for n := 2; n <= len(panels); n++ {
		least := roomyHeight
		if n <= needed {
			least = tightHeight
		}
		more := banded(panels[:n], columns, f, w)
		if leastHeight(more, least, n > needed, h) > h {
			break
		}
		bands = more
	}
	return place(bands, f, w, h)
}

// place fills a page with bands.
func place(bands []band, f *fabric.Frame, w, h int) []tile {
	stretch(bands, h)
	var tiles []tile
	var stacked []band
	for _, b := range bands {
		stacked = append(stacked, b.stacked(f, w)...)
	}
	y := 0
	for _, b := range stacked {
		for i, p := range b.panels {
			left, right := i*w/len(b.panels), (i+1)*w/len(b.panels)
			tiles = append(tiles, tile{p, left, y, right - left, b.height})
		}
		y += b.height
	}
	return tiles
}

// stacked gives a list a row of its own, if it would leave so much of the band
// empty that its neighbours can do with that.
func (b band) stacked(f *fabric.Frame, w int) []band {
	for i, p := range b.panels {
		if own := p.Preferred(f, w).H; len(b.panels) > 1 && compact(p) && b.height-own >= roomyHeight {
			rest := band{panels: slices.Delete(slices.Clone(b.panels), i, i+1), height: b.height - own}.stacked(f, w)
			return slices.Insert(rest, min(i, 1)*len(rest), band{panels: []panel.Panel{p}, height: own})
		}
	}
	return []band{b}
}

// banded puts each panel in the first band that has room.
func banded(panels []panel.Panel, columns int, f *fabric.Frame, w int) []band {
	var bands []band
	open := -1
	for _, p := range panels {
		at := open
		if wide(p) || open < 0 || len(bands[open].panels) == columns {
			at, bands = len(bands), append(bands, band{})
		}
		width := w
		if !wide(p) {
			open, width = at, w/columns
		}
		bands[at].panels = append(bands[at].panels, p)
		bands[at].wanted = max(bands[at].wanted, p.Preferred(f, width).H)
	}
	return bands
}

// leastHeight returns the height that the bands need. To be roomy, a drawing
// gets all that it wants up to half the page.
func leastHeight(bands []band, least int, roomy bool, page int) int {
	sum := 0
	for _, b := range bands {
		if roomy && wide(b.panels[0]) {
			sum += b.readable(max(least, page/2))
		} else {
			sum += b.readable(least)
		}
	}
	return sum
}

// stretch shares out h a row at a time, each to the band with the best claim.
func stretch(bands []band, h int) {
	for range h {
		best := 0
		for i := range bands {
			if bands[i].rank(h) < bands[best].rank(h) {
				best = i
			}
		}
		bands[best].height++
	}
}

// rank is lower the better a band's claim to another row. The shortest come
// first until all can be read. Then drawings and lists get what they want, up
// to half the page, and what is left goes to the charts, which can use any height.
func (b band) rank(page int) int {
	drawing := wide(b.panels[0]) || !slices.ContainsFunc(b.panels, func(p panel.Panel) bool { return !compact(p) })
	switch {
	case b.height < b.readable(tightHeight):
		return min(b.height, tightHeight-1)
	case b.height < min(b.wanted, tightHeight+1):
		return b.height
	case drawing && b.height < min(b.wanted, page/2):
		return far + b.height
	case b.height < b.wanted:
		return 2*far + b.height
	case !drawing:
		return 3*far + b.height - b.wanted
	default:
		return 4*far + b.height
	}
}
