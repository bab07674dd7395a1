package chart

import (
	"math"

	"github.com/fabriclab/fabriclab/themes"
)

// unit clamps x to 0…1, and gives 0 for NaN.
func unit(x float64) float64 {
	if x > 0 {
		return min(x, 1)
	}
	return 0
}

// Bar draws a bar w cells long, filled from the left to an eighth of a cell.
// Any share above zero shows.
func (a Area) Bar(x, y, w int, share float64, role themes.Role) {
	a.Sub(x, y, w, 1).Fill('░', Fg(themes.Faint))
	a.BarOver(x, y, w, share, role)
}

// BarOver draws only the filled part of a bar, over what is there.
func (a Area) BarOver(x, y, w int, share float64, role themes.Role) {
	eighths := int(math.Round(unit(share) * float64(8*w)))
	if share > 0 {
		eighths = max(eighths, 1)
	}
	for i := range w {
		switch left := eighths - 8*i; {
		case left >= 8:
			a.Set(x+i, y, '█', Fg(role))
		case left > 0:
			a.Set(x+i, y, '█'+rune(8-left), Fg(role))
		}
	}
}

// Column fills column x from the bottom to an eighth of a cell. Any share
// above zero shows.
func (a Area) Column(x int, share float64, role themes.Role) {
	eighths := int(math.Round(unit(share) * float64(8*a.h)))
	if share > 0 {
		eighths = max(eighths, 1)
	}
	for y := a.h - 1; eighths > 0; y, eighths = y-1, eighths-8 {
		a.Set(x, y, '▁'+rune(min(eighths, 8)-1), Fg(role))
	}
}
