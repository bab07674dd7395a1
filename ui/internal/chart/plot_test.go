package chart

import (
	"math"
	"strconv"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/themes"
)

func flat(n int, value float64) []engine.Point {
	points := make([]engine.Point, n)
	for i := range points {
		points[i] = engine.Point{Min: value, Mean: value, Max: value}
	}
	return points
}

func TestBarsCountEighths(t *testing.T) {
	g := grid(t, 4, 5)
	for y, share := range []float64{0, 1e-9, 0.375, 7, math.NaN()} {
		g.Area().Bar(0, y, 4, share, themes.Queue)
	}
	expect(t, g, "░░░░", "▏░░░", "█▌░░", "████", "░░░░")
}

func TestColumnsCountEighths(t *testing.T) {
	g := grid(t, 4, 2)
	for x, share := range []float64{math.NaN(), 0.001, 0.5, 0.75} {
		g.Area().Column(x, share, themes.Queue)
	}
	expect(t, g, "   ▄", " ▁██")
}

func TestALineLiesOnTheRowOfItsLabel(t *testing.T) {
	g := grid(t, 14, 6)
	body, labels := g.Area().SplitY(5)
	axes := NewAxes(body, XAxis{To: 2e-3, Unit: UnitFor(setting.KindTime, 2e-3)}, 0, 100e9, UnitFor(setting.KindRate, 100e9), 0)
	axes.Line(axes.X.Resample(flat(7, 50e9), 0, 1e-3, 20), Stroke{})
	axes.Canvas.Flush()
	axes.X.Draw(labels.Sub(4, 0, 10, 1))
	expect(t, g, "100┤", " 75┤", " 50┤⠤⠤⠤⠤⠤", " 25┤", "  0┤", "    0     2 ms")
}

func TestEveryScaleHoldsItsRangeAndItsLabelsAreTrue(t *testing.T) {
	for rows := 2; rows < 60; rows++ {
		for hi := 0.003; hi < 1e5; hi *= 1.37 {
			for _, lo := range []float64{0, -hi / 3} {
				s := newYScale(lo, hi, rows, false)
				if s.dot(hi) < 0 || s.dot(lo) >= rows*DotsY {
					t.Fatalf("%d rows do not hold %g to %g", rows, lo, hi)
				}
				if lo == 0 && rows > 3 && s.dot(hi) > rows*DotsY*11/20 {
					t.Fatalf("%g reaches only dot %d of %d rows", hi, s.dot(hi), rows)
				}
				labels := 0
				for row := range rows {
					if value, err := strconv.ParseFloat(s.label(row, Unit{}), 64); err == nil {
						if labels++; s.dot(value) != row*DotsY+2 {
							t.Fatalf("%d rows to %g: label %g is on row %d but plots at dot %d", rows, hi, value, row, s.dot(value))
						}
					}
				}
				if labels < 2 {
					t.Fatalf("%d rows to %g have %d labels", rows, hi, labels)
				}
			}
		}
	}
}

func TestASpikeInOnePointIsNeverLost(t *testing.T) {
	for at := range 512 {
		points := flat(512, 0)
		points[at].Max = 100
		g := grid(t, 17, 5)
		axes := NewAxes(g.Area(), XAxis{To: 1}, 0, 100, Unit{}, 0)
		axes.Line(axes.X.Resample(points, 0, 1, axes.Field.W()*DotsX), Stroke{Band: true})
		axes.Canvas.Flush()
		if axes.Field.Blank(at*13/512, 0, 1) {
			t.Fatalf("the spike at %d is missing:\n%s", at, g.Plain())
		}
	}
}

func TestResampleWeighsByOverlap(t *testing.T) {
	points := append(append(flat(1, 3), flat(1, 6)...), flat(1, math.NaN())...)
	got := XAxis{To: 6}.Resample(points, 0, 3, 4) // each part spans a point and a half
	if got[0] != (engine.Point{Min: 3, Mean: 4, Max: 6}) || got[1].Mean != 6 || !math.IsNaN(got[2].Mean) {
		t.Errorf("got %v", got)
	}
}

func TestLinesThatCoincideShowAllTheirColours(t *testing.T) {
	g := grid(t, 8, 1)
	canvas := NewCanvas(g.Area())
	for flow := range 3 {
		canvas.Brush(Fg(themes.Flow(flow)), Front).Line(0, 0, 15, 0, 1)
	}
	canvas.Brush(Fg(themes.Reference), Behind).Line(0, 3, 15, 3, 1)
	canvas.Flush()
	expect(t, g, "⠉⠉⠉⠉⠉⠉⠉⠉")
	seen := map[Style]bool{}
	for x := range 8 {
		_, s := g.Area().At(x, 0)
		seen[s] = true
	}
	if len(seen) != 3 {
		t.Errorf("saw %v", seen)
	}
}

func TestLegendCountsWhatDoesNotFit(t *testing.T) {
	g := grid(t, 16, 1)
	g.Area().Legend([]Key{{Sample: "━", Label: "h1"}, {Sample: "━", Label: "h2"}, {Sample: "━", Label: "h3"}, {Sample: "━", Label: "h4"}})
	expect(t, g, "  ━ h1  ━ h2 +2")
}

func TestCountsHaveWholeLabels(t *testing.T) {
	for rows := 2; rows < 30; rows++ {
		for top := 1.0; top < 40; top++ {
			if s := newYScale(0, top, rows, true); s.step != math.Round(s.step) {
				t.Fatalf("up to %v in %d rows, the step is %v", top, rows, s.step)
			}
		}
	}
}

func TestPercentagesStopAtAHundred(t *testing.T) {
	for rows := 3; rows < 60; rows++ {
		for lo := 0.0; lo <= 80; lo += 3.2 {
			s := percentScale(lo, rows)
			if s.label(0, Unit{}) != "" || s.label(1, Unit{}) != "100" || s.dot(lo) >= rows*DotsY || s.every > 4+rows/12 {
				t.Fatalf("%d rows from %g: %+v", rows, lo, s)
			}
			for row := range rows {
				if value, err := strconv.ParseFloat(s.label(row, Unit{}), 64); err == nil && (value < 0 || s.dot(value) != row*DotsY+2) {
					t.Fatalf("%d rows from %g: label %g is on row %d but plots at dot %d", rows, lo, value, row, s.dot(value))
				}
			}
		}
	}
}

func TestALevelIsNamedAtTheLeftIfOnlyThatIsClear(t *testing.T) {
	g := NewGrid(44, 3, InlineLook(NoColour))
	axes := NewAxes(g.Area(), XAxis{To: 1}, 0, 100, Unit{}, 0)
	axes.Field.Sub(16, 0, 44, 3).Fill('x', Style{})
	if !axes.LabelLevel(50, "line rate", Style{}) {
		t.Errorf("got\n%s", g.Plain())
	}
}
