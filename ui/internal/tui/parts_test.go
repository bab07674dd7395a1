package tui

import (
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/fabriclab/fabriclab/engine/setting"
)

func TestNudgesGoByRoundSteps(t *testing.T) {
	size := setting.Decl{Kind: setting.KindSize, Min: setting.Size(0), Max: setting.Size(9216)}
	share := setting.Decl{Kind: setting.KindNumber, Min: setting.Number(0), Max: setting.Number(1)}
	for _, c := range []struct {
		decl  setting.Decl
		by    int
		steps string
	}{
		{size, 1, "0B 1KB 1200B 1500B 2KB 2500B 3KB 4KB 5KB 6KB 8KB 9KiB"},
		{size, -1, "1234B 1200B 1KB 0B"},
		{share, 1, "0.45 0.5 0.6 0.8 1"},
		{share, -1, "0.000015 0.000012 0.00001 0"},
		{setting.Decl{Kind: setting.KindCount, Min: setting.Count(1), Max: setting.Count(15)}, 1, "7 8 9 10 12 15"},
		{setting.Decl{Kind: setting.KindTime, Min: setting.Time(3e7)}, -1, "55us 50us 40us 30us"},
		{setting.Decl{Kind: setting.KindRate, Max: setting.Rate(4e10)}, 1, "20Gbps 25Gbps 30Gbps 40Gbps"},
	} {
		want := strings.Fields(c.steps)
		v, err := c.decl.Parse(want[0])
		check(t, err)
		var got []string
		for more := true; more && len(got) < 50; v, more = nudge(roundStops(c.decl, v), v, c.by) {
			got = append(got, v.String())
		}
		if !slices.Equal(got[1:], want[1:]) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestChoicesGoRound(t *testing.T) {
	decl := setting.Decl{Kind: setting.KindChoice, Choices: []string{"a", "b", "c"}}
	first := setting.Choice("a")
	if v, _ := nudge(roundStops(decl, first), first, -1); v.Text() != "c" {
		t.Errorf("before a comes %v", v)
	}
}

func TestMarkdown(t *testing.T) {
	useInks()
	const source = "# Title\n\nThe queue is 100 KB, **so**\n`kmin` &lt; \\*it\\*.\x1b[2J\n\n" +
		"1. one two three four\n2. five\n   - six\n\n> quoted\n\n```\na  = 1\n```\n\n| x | y |\n|---|---|\n| 1 | 2 |\n"
	const want = `Title

The queue is
100 KB, so kmin <
*it*.�[2J

1. one two three
   four
2. five
   • six

│ quoted

  a  = 1

x  y
────
1  2`
	var lines []string
	for _, line := range newMarkdown().render(source, 18) {
		lines = append(lines, strings.TrimRight(ansi.Strip(line), " "))
	}
	if got := strings.TrimSpace(strings.Join(lines, "\n")); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
