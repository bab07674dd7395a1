package chart

import (
	"strings"
	"unicode/utf8"
)

// Render returns the grid as lines joined by newlines, each exactly as wide as
// the grid. Every line sets its own colours and ends by resetting them, since
// Bubble Tea repaints lines singly. Within a line only changes are sent.
func (g *Grid) Render() string {
	var b strings.Builder
	b.Grow(6 * len(g.cells))
	for y := range g.h {
		if y > 0 {
			b.WriteByte('\n')
		}
		var now pen
		var last Style
		settled := false // whether now is the whole of last's pen
		for x, c := range g.cells[y*g.w : (y+1)*g.w] {
			if c.r == wideTail {
				continue
			}
			if !settled || c.Style != last {
				want := g.look.pen(c.Style)
				// A plain space looks the same in any foreground.
				settled = c.r != ' ' || want.bg != now.bg || (want.attr|now.attr)&(Underline|Reverse) != 0
				if settled {
					now.change(&b, want)
					last = c.Style
				}
			}
			g.write(&b, x, y)
		}
		if now != (pen{}) {
			b.WriteString("\x1b[m")
		}
	}
	return b.String()
}

// Styled returns text, which must be printable, in a style, for use outside a grid.
func (l *Look) Styled(text string, s Style) string {
	var b strings.Builder
	new(pen).change(&b, l.pen(s))
	return b.String() + text + "\x1b[m"
}

// Plain returns the grid's characters alone, without trailing spaces.
func (g *Grid) Plain() string {
	lines := make([]string, g.h)
	for y := range lines {
		var b strings.Builder
		for x := range g.w {
			if g.cells[y*g.w+x].r != wideTail {
				g.write(&b, x, y)
			}
		}
		lines[y] = strings.TrimRight(b.String(), " ")
	}
	return strings.Join(lines, "\n")
}

func (g *Grid) write(b *strings.Builder, x, y int) {
	row := g.cells[y*g.w : (y+1)*g.w]
	r := row[x].r
	switch {
	case !g.look.ascii && r < 0:
		b.WriteString(g.clusters[^r])
	case !g.look.ascii:
		b.WriteRune(r)
	case r == ' ' && x > 0 && (row[x-1].r == '≥' || row[x-1].r == '≤'):
		b.WriteByte('=') // "≥ 95%" must not read as "> 95%"
	default:
		if r < 0 {
			r, _ = utf8.DecodeRuneInString(g.clusters[^r])
		}
		b.WriteByte(toASCII(r))
		if x+1 < g.w && row[x+1].r == wideTail {
			b.WriteByte('?')
		}
	}
}

// change writes the one sequence that turns p into want.
func (p *pen) change(b *strings.Builder, want pen) {
	if *p == want {
		return
	}
	b.WriteString("\x1b[")
	first := true
	add := func(parameter string) {
		if !first {
			b.WriteByte(';')
		}
		b.WriteString(parameter)
		first = false
	}
	if p.attr&^want.attr != 0 {
		add("0")
		*p = pen{}
	}
	for bit, parameter := range [...]string{"1", "3", "4", "7", "2"} {
		if (want.attr&^p.attr)&(1<<bit) != 0 {
			add(parameter)
		}
	}
	if want.fg != p.fg {
		add(want.fg)
	}
	if want.bg != p.bg {
		add(want.bg)
	}
	b.WriteByte('m')
	*p = want
}
