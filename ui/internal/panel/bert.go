package panel

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/phy"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
)

func drawBERT(v *view, r *Readings) {
	a := v.box(r.titled("BERT"), "").Inset(1, 0)
	keys := []chart.Key{note(r.Test.Pattern.String())}
	if !r.sampled() {
		keys = append(keys, note("calibrated lane"))
	}
	v.header().Legend(keys)
	c := r.Count
	if c.Bits == 0 {
		a.Message("counting…", chart.Fg(themes.Dim))
		return
	}

	errors := labelled("", setting.Plural(c.BitErrors, "error"), " in ", numeral.Count(c.Bits), " bits")
	bound := labelled("BER ", "< "+phy.FormatBER(c.High), " at 95% confidence")
	errors[1].Style, bound[1].Style = chart.Fg(themes.Good).Bold(), chart.Style{}.Bold()
	if c.BitErrors > 0 {
		errors[1].Style = chart.Fg(themes.Bad).Bold()
		bound[1].Text, bound[2].Text = phy.FormatBER(c.BER()), ", under "+phy.FormatBER(c.High)+" at 95%"
	}
	statistical := r.Lane.BER()
	if r.Test.Inverted {
		statistical = r.Lane.InvertedBER()
	}
	model := labelled("◆ statistical ", phy.FormatBER(statistical), ", ideal DFE")
	model[0].Style = chart.Fg(themes.Accent)
	if len(r.Lane.Equalisers().DFE) == 0 {
		model = model[:2]
	}
	head, tail := [][]chart.Span{errors, bound, model}, slices.Concat(r.proofLines(), r.fecLines(), v.loadLines())

	// Room to spare goes to a chart of the bursts or, if there are none, to what it takes to prove a rate.
	const rulerRows, leastChart = 2, 5
	lines := slices.Concat(head, burstLines(c), tail)
	if _, spare := a.SplitY(len(head) + rulerRows + len(tail)); spare.H() >= leastChart {
		lines = slices.Concat(head, tail)
		if _, spare = spare.SplitY(min(spare.H()-leastChart, 1)); c.SymbolErrors > 0 {
			drawBursts(spare, c)
		} else if !v.InLab {
			r.drawProofs(spare)
		}
	}

	// The ruler goes under the first three lines, if all the others still fit.
	y := 0
	for i, line := range lines {
		if i == 3 && a.H() >= min(len(lines), 6)+rulerRows {
			ruler(a.Sub(0, y, a.W(), rulerRows), c, statistical)
			y += rulerRows
		}
		writeLine(a.Row(y), line)
		y++
	}
}

// ruler sets what counting has proved beside what the model says, on a
// logarithmic scale.
func ruler(a chart.Area, c phy.Count, statistical float64) {
	axis := chart.XAxis{From: leastExponent, To: 0}
	at := func(p float64) int { return axis.Cell(exponent(p), a.W()) }
	a.Row(0).Fill('─', chart.Fg(themes.Faint))
	a.Sub(at(c.Low), 0, at(c.High)-at(c.Low)+1, 1).Fill('━', chart.Fg(themes.Warn))
	a.Set(at(c.High), 0, '┫', chart.Fg(themes.Warn))
	a.Set(at(statistical), 0, '◆', chart.Fg(themes.Accent))
	if c.BitErrors > 0 && at(c.BER()) != at(statistical) {
		a.Set(at(c.BER()), 0, '●', chart.Style{}.Bold())
	}
	step := 3
	if a.W() < 54 {
		step = 6
	}
	for power := leastExponent; power <= 0; power += step {
		label := "1e" + strconv.Itoa(power)
		if power == 0 {
			label = "1"
		}
		a.Text(max(0, min(at(math.Pow10(power))-len(label)/2, a.W()-len(label))), 1, label, chart.Fg(themes.Dim))
	}
}

func burstLines(c phy.Count) [][]chart.Span {
	if c.SymbolErrors == 0 {
		return nil
	}
	line := labelled("bursts average ", fmt.Sprintf("%.2f", c.MeanBurst()), "  1 ")
	bars := make([]rune, len(c.Bursts))
	for i, n := range c.Bursts {
		if bars[i] = '·'; n > 0 {
			bars[i] = '▁' + rune(7*n/slices.Max(c.Bursts[:]))
		}
	}
	return [][]chart.Span{append(line, chart.Span{Text: string(bars), Style: chart.Fg(themes.Warn)}, chart.Span{Text: " 8+", Style: chart.Fg(themes.Dim)})}
}

// drawBursts charts how many runs of wrong symbols had each length.
func drawBursts(a chart.Area, c phy.Count) {
	const widest, tallest = 8, 10
	mean := fmt.Sprintf("%.2f", c.MeanBurst())
	writeLine(a.Row(0), labelled(fitting(a.W()-len(mean), "bursts by length in symbols; average ", "bursts average "), mean))
	pitch, rows := min(a.W()/len(c.Bursts), widest), min(a.H()-3, tallest)
	for i, n := range c.Bursts {
		column, share := a.Sub(i*pitch, 1, pitch-1, rows+2), float64(n)/float64(slices.Max(c.Bursts[:]))
		bar := column.Sub(0, 1, column.W(), rows)
		bar.Row(rows-1).Fill('·', chart.Fg(themes.Faint))
		for x := range bar.W() {
			bar.Column(x, share, themes.Warn)
		}
		if n > 0 {
			column.Centre(rows-int(math.Ceil(share*float64(rows))), fitting(column.W(), numeral.Count(n), thousands(float64(n))), chart.Style{})
		}
		length := strconv.Itoa(i + 1)
		if i == len(c.Bursts)-1 {
			length += "+"
		}
		column.Centre(rows+1, length, chart.Fg(themes.Dim))
	}
}

// drawProofs lists how long a run with no error must be to prove some usual rates.
func (r *Readings) drawProofs(a chart.Area) {
	bits, takes := min(a.W()/2, 20), min(a.W()-2, 34)
	row := func(y int, style chart.Style, texts ...string) {
		a.Text(0, y, texts[0], style)
		a.Right(bits, y, texts[1], style)
		a.Right(takes, y, texts[2], style)
	}
	row(0, chart.Fg(themes.Dim), "to prove", "bits", "of link")
	for y, power := range []int{-6, -9, -12, -15} {
		ber := math.Pow10(power)
		row(1+y, chart.Style{}, "1e"+strconv.Itoa(power), "3e"+strconv.Itoa(-power), r.timeToProve(ber))
		if r.Count.High <= ber {
			a.Set(takes+1, 1+y, '✓', chart.Fg(themes.Good))
		}
	}
}

// proofLines says how long a real tester would take to show the statistical BER.
func (r *Readings) proofLines() [][]chart.Span {
	if r.Count.BitErrors > 0 {
		return nil
	}
	ber := max(r.Lane.BER(), math.Pow10(leastExponent))
	return [][]chart.Span{labelled("to prove ", phy.FormatBER(ber), " takes ", r.timeToProve(ber), " of link")}
}

func (r *Readings) timeToProve(ber float64) string {
	takes := time.Duration(3 / ber / float64(r.Lane.Config().BitRate()) * float64(time.Second))
	words := setting.KindTime.Format(takes.Seconds())
	switch hours := takes.Hours(); {
	case hours >= 48:
		words = setting.Plural(int64(math.Round(hours/24)), "day")
	case hours >= 2:
		words = setting.Plural(int64(math.Round(hours)), "hour")
	}
	return words
}

func (r *Readings) fecLines() [][]chart.Span {
	if r.Test.Inverted {
		return [][]chart.Span{{{Text: "the pair's wires are swapped", Style: chart.Fg(themes.Bad)}}}
	}
	plain := r.Count.Interleaved[0]
	lines := [][]chart.Span{labelled("FEC codeword error rate ", phy.FormatBER(r.codewords))}
	if r.Count.BitErrors == 0 || plain.Total == 0 {
		return lines
	}
	lines = append(lines, labelled("  counted ", numeral.Count(plain.Failed), " of ", numeral.Count(plain.Total), ", worst ", strconv.Itoa(plain.Worst)+"/15"))
	if plain.Failed > 0 {
		two, four := r.Count.Interleaved[1], r.Count.Interleaved[2]
		lines = append(lines, labelled("  interleaved by 2: ", numeral.Count(two.Failed), ", by 4: ", numeral.Count(four.Failed)))
	}
	return lines
}

// loadLines gives what the link's own traffic has met, beside the test pattern.
func (v *view) loadLines() [][]chart.Span {
	if !hasLane(v.Frame) || v.Links[0].Frames == 0 {
		return nil
	}
	l := &v.Links[0]
	lines := [][]chart.Span{labelled("traffic so far: ", numeral.Count(l.CRCErrors), " corrupt of ", numeral.Count(l.Frames))}
	if l.InjectedBER > 0 {
		lines = append(lines, labelled("  with ", phy.FormatBER(l.InjectedBER), " injected"))
	}
	return lines
}
