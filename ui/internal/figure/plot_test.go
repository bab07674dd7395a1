package figure

import (
	"bytes"
	"encoding/xml"
	"image/png"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/engine/setting"
)

const markup = `</svg><b>&"`

// texts reads a plot's SVG as XML, and returns what it says.
func texts(t *testing.T, p Plot) []string {
	t.Helper()
	var file bytes.Buffer
	if err := p.Write(&file, SVG); err != nil {
		t.Fatal(err)
	}
	if s := file.String(); strings.Contains(s, "NaN") || strings.Contains(s, "Inf") {
		t.Errorf("%s has a point that is nowhere", p.Title)
	}
	var svg struct {
		Level  []string `xml:"g>text"`
		Turned []string `xml:"g>g>text"`
	}
	if err := xml.Unmarshal(file.Bytes(), &svg); err != nil {
		t.Fatal(err)
	}
	return append(svg.Level, svg.Turned...)
}

func TestAPlotHasUnitsAndNamesStayText(t *testing.T) {
	got := texts(t, Plot{
		Title: "t" + markup, Note: "bell\a",
		X: Axis{Label: "Time", Kind: setting.KindTime}, Y: Axis{Label: "Queue", Kind: setting.KindSize},
		Series: []Series{{Name: "s" + markup, Style: Dots, X: []float64{0, 4e-3}, Y: []float64{0, 600e3}, Labels: []string{"", "d" + markup}}},
		Levels: []Mark{{400e3, "kmin"}, {9e6, "far above"}}, Marks: []Mark{{1e-3, "m" + markup}},
	})
	for _, want := range []string{"t" + markup, "s" + markup, "d" + markup, "m" + markup, "bell�", "Time (ms)", "Queue (KB)", "4", "600", "kmin"} {
		if !slices.Contains(got, want) {
			t.Errorf("%q is not among %q", want, got)
		}
	}
	if slices.Contains(got, "far above") {
		t.Error("a level far from the data was drawn")
	}
}

func TestAnyDataCanBeDrawn(t *testing.T) {
	nan := math.NaN()
	for _, ys := range [][]float64{{}, {0}, {nan, nan}, {5, 5}, {1, nan, 1e9}, {-3, math.Inf(1), 2}, {1, 1 + 1e-15}} {
		xs := []float64{0, 1, 2}[:len(ys)]
		for style := range Bars + 1 {
			texts(t, Plot{X: Axis{Log: true}, Y: Axis{Log: true, Tight: true}, Series: []Series{{Style: style, X: xs, Y: ys, Low: ys, High: ys}}})
		}
	}
	got := texts(t, Plot{X: Axis{Names: []string{markup, "b"}}, Y: Axis{Names: []string{"c"}}, Heat: &Heat{Z: Axis{Share: true}, Rows: [][]Cell{{{Value: 0.5, Best: true}, {Value: nan}}}}})
	if !slices.Contains(got, "50%") || !slices.Contains(got, markup) {
		t.Errorf("the heat map says %q", got)
	}
}

func TestBarsAreAsTallAsTheirValues(t *testing.T) {
	var file bytes.Buffer
	p := Plot{X: Axis{Names: []string{"a", "b"}}, Series: []Series{{Style: Bars, X: []float64{0, 1}, Y: []float64{30, 90}}}}
	if err := p.Write(&file, PNG); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&file)
	if err != nil {
		t.Fatal(err)
	}
	height := func(percentAcross int) (n float64) {
		for y := range img.Bounds().Dy() {
			if r, _, b, _ := img.At(img.Bounds().Dx()*percentAcross/100, y).RGBA(); r == 0 && b>>8 == 0xb2 {
				n++
			}
		}
		return n
	}
	if ratio := height(74) / height(28); !(math.Abs(ratio-3) < 0.05) {
		t.Errorf("the bars are %v to 1, want 3", ratio)
	}
}

func TestAPageKeepsMarkupAsText(t *testing.T) {
	p := Page{Title: markup, Subtitle: markup, Footer: markup}
	p.Heading(markup)
	p.Text(markup)
	p.Alert(markup)
	p.Code(markup)
	p.Cards(Card{markup, markup})
	p.Table(Table{Align: "l", Head: []string{markup}, Rows: [][]string{{markup}}})
	p.Plots(Plot{Title: markup})
	p.Markdown("*so* <b>x</b> `<b>`")
	p.Ruled(2)
	var html strings.Builder
	if err := p.Write(&html); err != nil {
		t.Fatal(err)
	}
	for part, want := range map[string]int{"<b>": 0, "</svg>": 1, "&lt;/svg&gt;&lt;b&gt;&amp;": 14, "<em>so</em>": 1, `<div class="ruled">`: 2} {
		if got := strings.Count(html.String(), part); got != want {
			t.Errorf("%s stands %d times, want %d", part, got, want)
		}
	}
}

func TestAPNGLabelsWhatItsFontCannotDraw(t *testing.T) {
	plot := func(title, category string, names ...string) Plot {
		p := Plot{Title: title, X: Axis{Names: []string{category}}}
		for _, name := range names {
			name, alias, _ := strings.Cut(name, "|")
			p.Series = append(p.Series, Series{Name: name, Alias: alias, Style: Bars, X: []float64{0}, Y: []float64{1}})
		}
		return p
	}
	pixels := func(p Plot) string {
		var file strings.Builder
		if err := p.Write(&file, PNG); err != nil {
			t.Fatal(err)
		}
		return file.String()
	}
	p := plot("job 一", "a", "流量|flow 0 (h1 → h0)", "Žluť поток|flow 1", "二")
	if !inFont('□') || pixels(p) != pixels(plot("job □", "a", "flow 0 (h1 → h0)", "Žluť поток", "3: □")) {
		t.Error("the PNG does not show the alias, the name, and the number and box")
	}
	if got := plot("", "三").legible().X.Names[0]; got != "1: 三" {
		t.Errorf("the category is %q", got)
	}
	if got := texts(t, p); !slices.Contains(got, "流量") || !slices.Contains(got, "二") {
		t.Errorf("the SVG says %q", got)
	}
}
