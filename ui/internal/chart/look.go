package chart

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/fabriclab/fabriclab/themes"
)

// Depth is how many colours a terminal shows.
type Depth uint8

// The depths.
const (
	NoColour Depth = iota
	Colours16
	Colours256
	TrueColour
)

// DetectDepth reads a terminal's depth from an environment such as
// os.Environ(). Any NO_COLOR that is not empty gives NoColour.
func DetectDepth(environ []string) Depth {
	// The library heeds only values that read as true; no-color.org asks for any.
	if slices.ContainsFunc(environ, func(v string) bool {
		return strings.HasPrefix(v, "NO_COLOR=") && v != "NO_COLOR="
	}) {
		return NoColour
	}
	switch colorprofile.Env(environ) {
	case colorprofile.TrueColor:
		return TrueColour
	case colorprofile.ANSI256:
		return Colours256
	case colorprofile.ANSI:
		return Colours16
	default:
		return NoColour
	}
}

// Look is a theme as one terminal shows it. Make one when either changes, and
// share it between grids.
type Look struct {
	ascii, mono bool
	// thin leaves out bold, which among 16 colours many terminals show as a paler one.
	thin bool
	// fg and bg hold each role's SGR parameters, and soft those of its
	// foreground when faded half-way into the background.
	fg, bg, soft [themes.Roles + glowSteps]string
	// painted, unless nil, is the look of cells that have a background of their own.
	painted *Look
}

// NewLook fits a theme to a terminal's depth.
func NewLook(theme *themes.Theme, depth Depth) *Look {
	l := &Look{ascii: theme.ASCII(), mono: theme.Monochrome() || depth == NoColour}
	if l.mono {
		return l
	}
	paper := theme.Colour(themes.Background)
	l.thin = depth == Colours16 && !paper.Terminal && min(paper.R, paper.G, paper.B) > 0x80
	for role := range themes.Roles {
		colour := theme.Colour(themes.Role(role))
		l.fg[role], l.bg[role] = sgr(colour, depth, foreground), sgr(colour, depth, background)
		l.soft[role] = sgr(blend(colour, theme.Colour(themes.Background)), depth, foreground)
	}
	for step := range glowSteps {
		colour, role := Phosphor(theme.Colour(themes.Background), float64(step+1)/glowSteps), themes.Roles+step
		l.fg[role], l.bg[role] = sgr(colour, depth, foreground), sgr(colour, depth, background)
	}
	l.bg[0] = l.bg[themes.Background]
	return l
}

// InlineLook is for a picture among a command's lines, on a terminal that may be
// dark or light. It leaves the text and the background to the terminal, and takes
// each colour half-way between those of the two themes.
func InlineLook(depth Depth) *Look {
	dark, _ := themes.Load("dark") // both are built in
	light, _ := themes.Load("light")
	l := &Look{mono: depth == NoColour}
	if l.mono {
		return l
	}
	l.painted = NewLook(dark, depth)
	for i := range themes.Roles {
		role := themes.Role(i)
		colour := blend(light.Colour(role), dark.Colour(role))
		colour.Terminal = role == 0 || role == themes.Text
		// Among 16 colours, blue is lost on black and white on white.
		const blue, white, brightBlack, brightBlue = 4, 7, 8, 12
		colour.Basic = cmp.Or(map[int]int{blue: brightBlue, white: brightBlack}[colour.Basic], colour.Basic)
		l.fg[role] = sgr(colour, depth, foreground)
		l.soft[role] = l.fg[role]
	}
	l.bg[0] = sgr(themes.Colour{Terminal: true}, depth, background)
	return l
}

// ASCII reports whether everything will be shown in ASCII.
func (l *Look) ASCII() bool { return l.ascii }

// Mono reports whether there is no colour, so that glyphs must tell things apart.
func (l *Look) Mono() bool { return l.mono }

func blend(c, behind themes.Colour) themes.Colour {
	if !behind.Terminal {
		c.R, c.G, c.B = c.R/2+behind.R/2, c.G/2+behind.G/2, c.B/2+behind.B/2
	}
	return c
}

// The bases from which SGR numbers its colours.
const foreground, background = 30, 40

// sgr returns the parameters that select a colour.
func sgr(c themes.Colour, depth Depth, base int) string {
	switch {
	case c.Terminal:
		return strconv.Itoa(base + 9)
	case depth == TrueColour:
		return fmt.Sprintf("%d;2;%d;%d;%d", base+8, c.R, c.G, c.B)
	case depth == Colours256:
		return fmt.Sprintf("%d;5;%d", base+8, nearest256(c))
	}
	basic := c.Basic
	if basic < 0 {
		basic = int(ansi.Convert16(color.RGBA{R: c.R, G: c.G, B: c.B, A: 0xff}))
	}
	if basic >= 8 {
		return strconv.Itoa(base + 60 + basic - 8)
	}
	return strconv.Itoa(base + basic)
}

// nearest256 returns the closest of the 240 colours that terminals agree on.
// ansi.Convert256 would keep a near-grey's hue at any cost, which turns slate
// into teal and near-black text into navy.
func nearest256(c themes.Colour) int {
	best, least := 0, math.MaxInt
	for index := 16; index < 256; index++ {
		r, g, b, _ := ansi.IndexedColor(index).RGBA()
		dr, dg, db := int(r>>8)-int(c.R), int(g>>8)-int(c.G), int(b>>8)-int(c.B)
		if distance := dr*dr + dg*dg + db*db; distance < least {
			best, least = index, distance
		}
	}
	return best
}

// pen is the state of the terminal's drawing.
type pen struct {
	fg, bg string
	attr   Attr
}

func (l *Look) pen(s Style) pen {
	if l.painted != nil && s.Bg != 0 {
		return l.painted.pen(s)
	}
	if l.thin {
		s.Attr &^= Bold
	}
	// With no faded colour to use, as among 16, the terminal's faint text stands in.
	if s.Attr&Soft != 0 && l.soft[s.Fg] != l.fg[s.Fg] {
		return pen{l.soft[s.Fg], l.bg[s.Bg], s.Attr &^ Soft}
	}
	if !l.mono {
		return pen{l.fg[s.Fg], l.bg[s.Bg], s.Attr}
	}
	attr := s.Attr
	if s.Bg != 0 && s.Bg != themes.Background && s.Bg != themes.Surface {
		return pen{attr: attr | Reverse}
	}
	switch s.Fg {
	case themes.Faint, themes.Border:
		attr = attr&^Bold | Soft
	case themes.Accent, themes.Bad, themes.Pause:
		attr |= Bold
	}
	return pen{attr: attr}
}
