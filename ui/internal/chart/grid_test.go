package chart

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/cellbuf"

	"github.com/fabriclab/fabriclab/themes"
)

func look(t testing.TB, name string, depth Depth) *Look {
	t.Helper()
	theme, err := themes.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return NewLook(theme, depth)
}

func grid(t testing.TB, w, h int) *Grid { return NewGrid(w, h, look(t, "dark", TrueColour)) }

func expect(t *testing.T, g *Grid, lines ...string) {
	t.Helper()
	if got, want := g.Plain(), strings.Join(lines, "\n"); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAreasClip(t *testing.T) {
	g := grid(t, 6, 3)
	inner := g.Area().Sub(1, 1, 4, 1)
	inner.Sub(-5, -5, 50, 50).Fill('#', Style{})
	inner.Text(-1, 0, "abc", Style{})
	inner.Text(3, 0, "xyz", Style{})
	expect(t, g, "", " bc#x", "")
}

func TestBoxShortensItsTitle(t *testing.T) {
	g := grid(t, 10, 3)
	g.Area().Box("Retransmits", false).Text(0, 0, "far too long", Style{})
	expect(t, g, "╭ Retra… ╮", "│far too │", "╰────────╯")
}

func TestWideCharactersAreNeverHalved(t *testing.T) {
	g := grid(t, 5, 3)
	a := g.Area()
	a.Text(0, 0, "网络网", Style{})
	a.Text(0, 1, "网络", Style{})
	a.Set(1, 1, 'x', Style{})
	a.Set(2, 1, 'y', Style{})
	a.Text(-1, 2, "网e\u0301!", Style{})
	expect(t, g, "网络", " xy", " e\u0301!")
	if got := Truncate("网络网", 4); got != "网…" {
		t.Errorf("Truncate gave %q", got)
	}
}

func TestControlCharactersAreShownNotObeyed(t *testing.T) {
	g := grid(t, 12, 1)
	g.Area().Text(0, 0, "a\x1b[2J\u009b\xff\u202e\n\x00b", Style{})
	expect(t, g, "a\uFFFD[2J\uFFFD\uFFFD\uFFFD \uFFFDb")
}

func TestANSIKeepsInkAndDropsTheRest(t *testing.T) {
	g := grid(t, 8, 2)
	long := "\x1b[" + strings.Repeat("1;", 100) + "m"
	g.Area().ANSI(1, 0, "\x1b[1;38;5;"+Ink(themes.Bad)+"mno\x1b[0m\x1b[2J\x1b]0;title\a"+long+"\r\n\x1b[31mok\x1b")
	expect(t, g, " no", " ok")
	if _, s := g.Area().At(1, 0); s != Fg(themes.Bad).Bold() {
		t.Errorf("first line has style %+v", s)
	}
	if _, s := g.Area().At(1, 1); s != (Style{}) {
		t.Errorf("second line has style %+v", s)
	}
}

func TestAnyTextRendersAtExactlyTheGridsWidth(t *testing.T) {
	pieces := []string{"a", " ", "µ", "网", "👩‍🔬", "🇬🇧", "e\u0301", "\x1b", "[31m", "\xff", "\t", "✓", "⣿", "≥", "╭", "\u200b"}
	random := rand.New(rand.NewPCG(1, 2))
	for _, name := range []string{"dark", "ascii"} {
		look := look(t, name, Colours256)
		for range 500 {
			g := NewGrid(9, 1, look)
			for range 3 {
				var text string
				for range random.IntN(6) {
					text += pieces[random.IntN(len(pieces))]
				}
				g.Area().Text(random.IntN(12)-2, 0, text, Fg(themes.Flow(random.IntN(3))))
			}
			out := ansi.Strip(g.Render())
			if ansi.StringWidth(out) != 9 || strings.ContainsFunc(out, func(r rune) bool { return unicode.IsControl(r) || name == "ascii" && r > '~' }) {
				t.Fatalf("%s: %q", name, out)
			}
		}
	}
}

func TestASCII(t *testing.T) {
	g := NewGrid(40, 1, look(t, "ascii", NoColour))
	g.Area().Text(0, 0, "✓ 4 µs ≥ 2 α café ╭─╮ ⠉⣀ 网 ━▶", Style{})
	expect(t, g, "+ 4 us >=2 a cafe +-+ '_ ?? =>")
	for r := rune(0x80); r < 0x3000; r++ {
		if c := toASCII(r); c < ' ' || c > '~' {
			t.Errorf("%U became %q", r, c)
		}
	}
}

// An independent decoder must see in each cell the colours that were put there.
func TestRenderedColoursDecode(t *testing.T) {
	theme, _ := themes.Load("light")
	g := NewGrid(30, 4, NewLook(theme, TrueColour))
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 120 {
		s := Style{Fg: themes.Flow(random.IntN(2)), Bg: themes.Selection * themes.Role(random.IntN(4)/3), Attr: Attr(random.IntN(2))}
		g.Area().Set(i%30, i/30, rune(" x"[random.IntN(2)]), s)
	}
	screen := cellbuf.NewBuffer(30, 4)
	cellbuf.SetContent(screen, g.Render())
	same := func(got ansi.Color, role themes.Role) bool {
		r, g, b, _ := got.RGBA()
		want := theme.Colour(role)
		return uint8(r>>8) == want.R && uint8(g>>8) == want.G && uint8(b>>8) == want.B
	}
	for i := range 120 {
		r, s := g.Area().At(i%30, i/30)
		got := screen.Cell(i%30, i/30)
		if got.Rune != r || !same(got.Style.Bg, max(s.Bg, themes.Background)) {
			t.Fatalf("cell %d is %+v, want %q on %v", i, got, r, s.Bg)
		}
		if r != ' ' && (!same(got.Style.Fg, s.Fg) || (got.Style.Attrs&cellbuf.BoldAttr != 0) != (s.Attr == Bold)) {
			t.Fatalf("cell %d is %+v, want %+v", i, got, s)
		}
	}
}

func TestEachDepthUsesItsOwnCodes(t *testing.T) {
	for depth, want := range map[Depth]string{
		NoColour:   "\x1b[1ma b\x1b[m",
		Colours16:  "\x1b[91;40ma b\x1b[m",
		Colours256: "\x1b[38;5;210;48;5;16ma b\x1b[m",
		TrueColour: "\x1b[38;2;255;135;135;48;2;0;0;0ma b\x1b[m",
	} {
		g := NewGrid(3, 1, look(t, "high-contrast", depth))
		g.Area().Set(0, 0, 'a', Fg(themes.Bad))
		g.Area().Set(2, 0, 'b', Fg(themes.Bad))
		if got := g.Render(); got != want {
			t.Errorf("depth %d: got %q, want %q", depth, got, want)
		}
	}
}

func TestNearGreysStayGreyIn256Colours(t *testing.T) {
	for _, c := range []themes.Colour{{R: 0x92, G: 0x9c, B: 0xb0}, {R: 0x1f, G: 0x24, B: 0x30}} {
		if index := nearest256(c); index < 232 {
			t.Errorf("%v became colour %d, which is not on the grey ramp", c, index)
		}
	}
}

func TestDetectDepth(t *testing.T) {
	for env, want := range map[string]Depth{
		"TERM=linux":                              Colours16,
		"TERM=xterm-256color":                     Colours256,
		"TERM=xterm-256color NO_COLOR=":           Colours256,
		"TERM=xterm-256color NO_COLOR=please":     NoColour,
		"TERM=xterm-256color COLORTERM=truecolor": TrueColour,
		"TERM=dumb":                               NoColour,
	} {
		if got := DetectDepth(strings.Fields(env)); got != want {
			t.Errorf("%s: got %d, want %d", env, got, want)
		}
	}
}

func TestAnInlinePictureKeepsTheTerminalsColours(t *testing.T) {
	g := NewGrid(3, 1, InlineLook(TrueColour))
	g.Area().Set(0, 0, 'a', Style{Bg: themes.Background})
	g.Area().Set(1, 0, 'b', Fg(themes.Good))
	g.Area().Set(2, 0, 'c', Style{}.Bold())
	screen := cellbuf.NewBuffer(3, 1)
	cellbuf.SetContent(screen, g.Render())
	a, b, c := screen.Cell(0, 0).Style, screen.Cell(1, 0).Style, screen.Cell(2, 0).Style
	if a.Fg == nil || a.Bg == nil || b.Fg == nil || b.Bg != nil || c.Fg != nil || c.Bg != nil || c.Attrs != cellbuf.BoldAttr {
		t.Errorf("got %q", g.Render())
	}
	if got := InlineLook(Colours16).Styled("a", Fg(themes.Accent)); got != "\x1b[94;49ma\x1b[m" {
		t.Errorf("among 16 colours, got %q", got)
	}
}
