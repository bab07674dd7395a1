package figure

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"

	xfont "golang.org/x/image/font"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/fabriclab/fabriclab/engine/textfile"
)

// Plot is one labelled chart on white, for paper. Its text may be a user's.
type Plot struct {
	// Name is that of its files, less the extension.
	Name        string
	Title, Note string
	X, Y        Axis
	Series      []Series
	// Levels are horizontal reference lines, and Marks vertical ones. Those
	// that lie far from the data are left out.
	Levels, Marks []Mark
	// Heat, if not nil, fills a plot whose axes both have Names.
	Heat *Heat
}

// Style is a way to draw a series.
type Style uint8

// The styles.
const (
	Line   Style = iota // with a band from Low to High
	Joined              // dots joined by a line, with whiskers from Low to High
	Dots                // with whiskers too
	Bars                // side by side, over an X axis that has Names
	Tiles               // boxes, each from X to Until and from Low to High
)

// Series is a set of points, in the units of setting.Value.Float. A NaN in Y
// leaves a gap.
type Series struct {
	// Name puts it in the legend. Alias, if given, does in a PNG whose font cannot draw Name.
	Name, Alias string
	Style       Style
	X, Y        []float64
	// Low and High are empty, or as long as Y.
	Low, High []float64
	// Until holds the right edges of Tiles.
	Until []float64
	// Labels, if not empty, has the text to stand beside each dot or above each bar.
	Labels []string
}

// Mark is a named place on an axis.
type Mark struct {
	At    float64
	Label string
}

// The colours of a Plot.
const (
	paper    ink = 0xffffff
	black    ink = 0x1b2130
	grey     ink = 0x5d6779
	hairline ink = 0xe6e9ef
	rule     ink = 0xaab2c0
)

// hue returns the colour of the i-th series. The first six are Okabe and Ito's,
// which stay distinct with any colour vision.
func hue(i int) ink {
	hues := [...]ink{0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9, 0x5b3fa0, 0x3c4454, 0x8c564b, 0x8f9a1b, 0xb2182b, 0x0f6b6b}
	return hues[i%len(hues)]
}

// The size of a Plot, in points.
const (
	plotWidth, plotHeight vg.Length = 520, 320
	plotMargin            vg.Length = 14
)

// Write draws the plot.
func (p Plot) Write(w io.Writer, format Format) error {
	if format == PNG {
		p = p.legible()
	}
	return write(w, format, plotWidth, plotHeight, paper, func(c draw.Canvas) {
		c = draw.Crop(c, plotMargin, -plotMargin, plotMargin*2/3, -plotMargin)
		title := lettering(13, black)
		title.Font.Weight = xfont.WeightBold
		c = headline(c, title, p.Title)
		c = headline(c, lettering(9.5, grey), p.Note)
		c = headline(c, lettering(9.5, grey), p.Heat.marks("Framed: the best.  ", "Struck through: ruled out."))
		c = draw.Crop(p.legend(c), 0, -8, 0, -8)
		if p.Heat != nil {
			c = p.Heat.key(c)
		}
		x, y := p.scales()
		frame := plot.New()
		frame.BackgroundColor = nil
		x.dress(&frame.X, c.Size().X-50)
		y.dress(&frame.Y, 0)
		frame.Y.Width, frame.Y.Tick.Width, frame.Y.Tick.Length = 0, 0, 5
		frame.Add(painter(func(c draw.Canvas, frame *plot.Plot) {
			f := &field{Canvas: c}
			f.x, f.y = frame.Transforms(&c)
			p.paint(f, x, y)
		}))
		frame.Draw(c)
	})
}

// Save writes the plot into a folder, as both SVG and PNG.
func (p Plot) Save(dir string) error {
	for format, extension := range [...]string{PNG: ".png", SVG: ".svg"} {
		var file bytes.Buffer
		if err := p.Write(&file, Format(format)); err != nil {
			return err
		}
		if err := textfile.Save(filepath.Join(dir, p.Name+extension), file.Bytes()); err != nil {
			return err
		}
	}
	return nil
}

type painter func(draw.Canvas, *plot.Plot)

func (f painter) Plot(c draw.Canvas, p *plot.Plot) { f(c, p) }

// fit makes text printable, and shortens it to a width.
func fit(style text.Style, s string, width vg.Length) string {
	const longest = 200
	runes := []rune(textfile.Printable(s))
	runes = runes[:min(len(runes), longest)]
	for s = string(runes); len(runes) > 1 && style.Width(s) > width; s = string(runes) + "…" {
		runes = runes[:len(runes)-1]
	}
	return s
}

func aligned(style text.Style, x text.XAlignment, y text.YAlignment) text.Style {
	style.XAlign, style.YAlign = x, y
	return style
}

// headline writes a line at the top of c, and returns what is left below.
func headline(c draw.Canvas, style text.Style, s string) draw.Canvas {
	if s == "" {
		return c
	}
	c.FillText(aligned(style, text.XLeft, text.YTop), vg.Point{X: c.Min.X, Y: c.Max.Y}, fit(style, s, c.Size().X))
	return draw.Crop(c, 0, 0, 0, -style.Font.Size*1.4)
}

// legend names the series in rows at the top of c, and returns what is left below.
func (p Plot) legend(c draw.Canvas) draw.Canvas {
	const sample, gap, row, mostRows = 16, 16, 14, 4
	if !slices.ContainsFunc(p.Series, func(s Series) bool { return s.Name != "" }) {
		return c
	}
	style := aligned(lettering(9.5, black), text.XLeft, text.YCenter)
	at, rows := vg.Point{X: c.Min.X, Y: c.Max.Y - row/2 - 2}, 1
	for i, s := range p.Series {
		if s.Name == "" {
			continue
		}
		name := fit(style, s.Name, c.Size().X/vg.Length(min(1+len(p.Series)/mostRows, 3))-sample-2*gap)
		// The font measures what it lacks as three quarters of the square that an ideograph fills.
		width := sample + 4 + style.Width(name) + vg.Length(missing(name))*style.Font.Size/4
		if at.X+width > c.Max.X {
			if rows == mostRows {
				break
			}
			at, rows = vg.Point{X: c.Min.X, Y: at.Y - row}, rows+1
		}
		if s.Style == Line || s.Style == Joined {
			c.StrokeLine2(draw.LineStyle{Color: hue(i), Width: 2}, at.X, at.Y, at.X+sample, at.Y)
		}
		if middle := at.Add(vg.Point{X: sample / 2}); s.Style == Bars || s.Style == Tiles {
			box(c, hue(i), middle.X-4, middle.Y-4, middle.X+4, middle.Y+4)
		} else if s.Style != Line {
			c.DrawGlyphNoClip(glyph(i), middle)
		}
		c.FillText(style, at.Add(vg.Point{X: sample + 4, Y: 1}), name)
		at.X += width + gap
	}
	return draw.Crop(c, 0, 0, 0, -vg.Length(rows)*row-4)
}
