package figure

import (
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgimg"

	"github.com/fabriclab/fabriclab/engine/textfile"
)

// A PNG has only the embedded font, which lacks most scripts. An SVG keeps its
// text, and is drawn with the reader's fonts.

func inFont(r rune) bool {
	index, err := font.DefaultCache.Lookup(sans(1), 1).Face.GlyphIndex(nil, r)
	return err == nil && index != 0
}

// missing counts the characters of a text that the font lacks.
func missing(s string) (n int) {
	for _, r := range textfile.Printable(s) {
		if !inFont(r) {
			n++
		}
	}
	return n
}

// boxing is a PNG that draws a box for each such character, in place of nothing.
type boxing struct{ vgimg.PngCanvas }

func (b boxing) FillString(face font.Face, at vg.Point, s string) {
	b.PngCanvas.FillString(face, at, strings.Map(func(r rune) rune {
		if inFont(r) {
			return r
		}
		return '□'
	}, s))
}

// legible returns the plot with each name that the font cannot draw replaced
// by its alias or else numbered, so that no two look alike.
func (p Plot) legible() Plot {
	numbered := func(i int, name string) string {
		if missing(name) == 0 {
			return name
		}
		return strconv.Itoa(i+1) + ": " + name
	}
	p.Series, p.X.Names, p.Y.Names = slices.Clone(p.Series), slices.Clone(p.X.Names), slices.Clone(p.Y.Names)
	for i, s := range p.Series {
		if s.Alias != "" && missing(s.Name) > 0 {
			s.Name = s.Alias
		}
		p.Series[i].Name = numbered(i, s.Name)
	}
	for _, names := range [...][]string{p.X.Names, p.Y.Names} {
		for i, name := range names {
			names[i] = numbered(i, name)
		}
	}
	return p
}
