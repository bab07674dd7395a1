// Package figure draws plots for reports and slides, as PNG or SVG, and sets
// them with text and tables on a self-contained HTML page.
package figure

import (
	"image/color"
	"io"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

// Format is a kind of image file.
type Format uint8

// The formats.
const (
	PNG Format = iota
	SVG
)

// The colours of a Sheet, which has a dark ground as a scope does.
type ink uint32

const (
	ground ink = 0x0d0f14
	white  ink = 0xe8ecf4
	dim    ink = 0x929cb0
	faint  ink = 0x2a303c
	blue   ink = 0x7ab8ff
	green  ink = 0x7fd88f
	amber  ink = 0xf2c261
	red    ink = 0xff7080
)

func (i ink) RGBA() (r, g, b, a uint32) {
	return color.RGBA{R: uint8(i >> 16), G: uint8(i >> 8), B: uint8(i), A: 0xff}.RGBA()
}

func sans(size vg.Length) font.Font {
	return font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}
}

func lettering(size vg.Length, colour ink) text.Style {
	return text.Style{Color: colour, Font: sans(size), Handler: plot.DefaultTextHandler}
}

// write draws a sheet of some size, and writes it out.
func write(w io.Writer, format Format, width, height vg.Length, behind ink, paint func(draw.Canvas)) error {
	const dotsPerInch = 144
	var sheet vg.CanvasWriterTo = vgsvg.New(width, height)
	if format == PNG {
		sheet = boxing{vgimg.PngCanvas{Canvas: vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dotsPerInch))}}
	}
	c := draw.New(sheet)
	c.SetColor(behind)
	c.Fill(c.Path())
	paint(c)
	if format == PNG {
		_, err := sheet.WriteTo(w)
		return err
	}
	var svg strings.Builder
	if _, err := sheet.WriteTo(&svg); err != nil {
		return err
	}
	// vgsvg calls an embedded PNG a JPEG, which librsvg then leaves out, and
	// lets it keep its own shape, which would part it from its axes.
	// Arial and Helvetica have the widths of Liberation Sans, so no font need be embedded.
	mend := strings.NewReplacer(`xlink:href="data:image/jpg;`, `preserveAspectRatio="none" xlink:href="data:image/png;`,
		`"font-family:Liberation Sans;`, `"font-family:Liberation Sans,Arial,Helvetica,sans-serif;`)
	_, err := mend.WriteString(w, svg.String())
	return err
}

func newPlot(title, x, y string) *plot.Plot {
	p := plot.New()
	p.BackgroundColor = ground
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, x, y
	p.Title.TextStyle.Font, p.Title.TextStyle.Color, p.Title.Padding = sans(11), white, 5
	p.Legend.TextStyle.Font, p.Legend.TextStyle.Color, p.Legend.Top = sans(9), dim, true
	p.Legend.Padding = 2
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Color, axis.Tick.Color, axis.Padding = dim, dim, 0
		axis.Label.TextStyle.Font, axis.Label.TextStyle.Color = sans(9), dim
		axis.Tick.Label.Font, axis.Tick.Label.Color = sans(9), dim
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = faint, faint
	p.Add(grid)
	return p
}

// ticksEvery labels the multiples of a step.
func ticksEvery(step float64) plot.Ticker {
	return plot.TickerFunc(func(lo, hi float64) (ticks []plot.Tick) {
		for i := int(math.Ceil(lo / step)); float64(i)*step <= hi; i++ {
			ticks = append(ticks, plot.Tick{Value: float64(i) * step, Label: strconv.FormatFloat(float64(i)*step, 'g', 6, 64)})
		}
		return ticks
	})
}

// points returns the n points that at gives.
func points(n int, at func(i int) (x, y float64)) plotter.XYs {
	xys := make(plotter.XYs, n)
	for i := range xys {
		xys[i].X, xys[i].Y = at(i)
	}
	return xys
}

// line adds a line to a plot, and to its legend if it has a name.
func line(p *plot.Plot, name string, colour ink, xys plotter.XYs, dashes ...vg.Length) {
	l := &plotter.Line{XYs: xys, LineStyle: draw.LineStyle{Color: colour, Width: 1.2, Dashes: dashes}}
	if p.Add(l); name != "" {
		p.Legend.Add(name, l)
	}
}

func dots(p *plot.Plot, name string, colour ink, shape draw.GlyphDrawer, xys plotter.XYs) {
	s := &plotter.Scatter{XYs: xys, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: 2.5, Shape: shape}}
	if len(xys) > 0 {
		p.Add(s)
		p.Legend.Add(name, s)
	}
}

// tiles divides a canvas between n plots. If lead is true the first takes the
// larger part, at the left.
func tiles(c draw.Canvas, n int, lead bool) []draw.Canvas {
	const gap = 14
	var all []draw.Canvas
	if width := c.Size().X; lead && n > 1 {
		all, c, n = append(all, draw.Crop(c, 0, -0.4*width-gap, 0, 0)), draw.Crop(c, 0.6*width, 0, 0, 0), n-1
	}
	grid := draw.Tiles{Cols: int(math.Ceil(float64(n) / 3)), PadX: gap, PadY: gap / 2}
	grid.Rows = (n + grid.Cols - 1) / grid.Cols
	for i := range n {
		all = append(all, grid.At(c, i%grid.Cols, i/grid.Cols))
	}
	return all
}
