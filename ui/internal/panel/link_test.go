package panel

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/themes"
)

// linkFrame runs one 200G link layer with a round trip of 200 ns.
func linkFrame(t *testing.T, until engine.Time, set string) *fabric.Frame {
	t.Helper()
	var all []scenario.Setting
	for text := range strings.FieldsSeq("topology.rate=200G topology.delay=40ns link.profile=frame link.pretrained=true link.late_acks=0 cc.algo=none " + set) {
		s, _ := scenario.ParseSetting(text)
		all = append(all, s)
	}
	s, err := network(t, custom("h0-h1")).With(all...)
	if err != nil {
		t.Fatal(err)
	}
	return frameOf(s, until, math.MaxInt)
}

func TestTheAnalyserHoldsAnErrorAndItsRepair(t *testing.T) {
	s := draw(t, "analyser", 70, 20, linkFrame(t, 50*engine.Microsecond, "link.inject_ber=1e-6"), Options{})
	bad, nak, replay := s.find(t, "bad CRC"), s.find(t, "NAK "), s.find(t, "on NAK")
	if s.find(t, "+0 ns").y != bad.y || s.find(t, "+211 ns").y > nak.y || nak.y <= bad.y || replay.y <= nak.y {
		t.Errorf("got\n%s", s.text)
	}
}

func TestTheLadderShowsAStall(t *testing.T) {
	s := draw(t, "frames", 60, 14, linkFrame(t, 250*engine.Nanosecond, "port.frame_credits=4"), Options{})
	if s.find(t, "frame 0..3").y >= s.find(t, "VC3 is out of credits").y || s.find(t, "ACK 0..3").y <= s.find(t, "out of credits").y {
		t.Errorf("got\n%s", s.text)
	}
}

func TestCreditBarsKeepTheirLength(t *testing.T) {
	// A loop of 23 frame times: 9.8 in flight, 13.2 returning, and 23 of 46 held.
	f := linkFrame(t, 20*engine.Microsecond, "port.frame_credits=46")
	s := draw(t, "channels", 46+18, 8, f, Options{})
	inBar := func(role themes.Role, glyph string) (n int) {
		for _, at := range s.cells(role, oneOf(glyph)) {
			if at.y == s.find(t, "VC3").y {
				n++
			}
		}
		return n
	}
	held, flying, back := inBar(themes.Good, "█"), inBar(themes.Accent, "▶"), inBar(themes.Edit, "◀")
	if held+flying+back != 46 || held != 23 || flying < 9 || flying > 10 {
		t.Errorf("got\n%s", s.text)
	}
	draw(t, "channels", 64, 12, f, Options{}).find(t, "held           23  by the sender")
	draw(t, "credits", 70, 12, f, Options{}).find(t, "23 fill the link")
}

func TestTrainingMarksTheStateThatFails(t *testing.T) {
	f := linkFrame(t, 35*engine.Microsecond, "link.fault=clock-offset port.h0:h1.retry_timer=2us")
	s := draw(t, "training", 60, 11, f, Options{})
	if s.find(t, "✗ CDR_LOCK").y != s.find(t, "300 ppm").y || strings.Contains(s.text, "✓ POLARITY") {
		t.Errorf("got\n%s", s.text)
	}
	s.find(t, "attempt 2 of 8")
	draw(t, "training", 40, 5, f, Options{}).find(t, "✗ CDR_LOCK")
	if ends := draw(t, "ends", 50, 9, f, Options{}); ends.find(t, "≠").y != ends.find(t, "timer").y {
		t.Errorf("got\n%s", ends.text)
	}
}

func TestTheBERLineRunsAlongItsLabel(t *testing.T) {
	for h := 6; h < 30; h++ {
		s := draw(t, "ber", 50, h, linkFrame(t, engine.Microsecond, "duration=1us link.inject_ber=0.99e-6"), Options{})
		dots := s.cells(themes.Bad, func(r rune) bool { return r >= '⠀' && r <= '⣿' })
		if !strings.Contains(s.text, "1e-6┤") {
			continue // not every decade has room for a label
		}
		if len(dots) == 0 || dots[0].y != s.find(t, "1e-6┤").y {
			t.Fatalf("got\n%s", s.text)
		}
	}
}

func TestLinkPanelsStayInTheirRectangles(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for _, set := range []string{
		"link.fault=polarity", "link.inject_ber=0.3", "link.h0:h1.up=false", "link.phy.loss=0dB link.phy.modulation=nrz", "link.profile=infiniband link.inject_ber=1e-5",
		"link.profile=ethernet link.phy.dfe=0", "link.profile=flit link.loss_rate=0.1", "port.drain=1G port.byte_credits=1MB port.frame_credits=999",
	} {
		f := linkFrame(t, 240*engine.Microsecond, set)
		for _, name := range strings.Fields("ber replays credits stalls channels training ends analyser frames topology") {
			p, _ := Find(name)
			for _, theme := range []string{"dark", "ascii", "monochrome"} {
				checkRectangle(t, p, f, Options{}, look(t, theme), 22+random.IntN(90), 5+random.IntN(30))
				checkRectangle(t, p, f, Options{}, look(t, theme), 22, 5)
			}
		}
	}
}

func TestTheGrantIsInTheUnitOfTheBars(t *testing.T) {
	for set, want := range map[string]string{"port.byte_credits=8KB": "8 KB granted", "port.frame_credits=30": "30 frames granted"} {
		draw(t, "channels", 60, 8, linkFrame(t, 20*engine.Microsecond, set), Options{}).find(t, want)
	}
}

func TestTheRateSaysWhenAllIsDropped(t *testing.T) {
	draw(t, "rate", 40, 10, linkFrame(t, 5*engine.Millisecond, "link.fault=polarity"), Options{}).find(t, "all dropped")
	if s := draw(t, "rate", 40, 10, linkFrame(t, 20*engine.Microsecond, ""), Options{}); strings.Contains(s.text, "dropped") {
		t.Errorf("got\n%s", s.text)
	}
}

func TestAShortLadderReachesTheReplay(t *testing.T) {
	events := []fabric.LinkEvent{{Kind: fabric.LinkDamaged}}
	for range 5 {
		events = append(events, fabric.LinkEvent{Kind: fabric.LinkAck}, fabric.LinkEvent{Kind: fabric.LinkCredit})
	}
	events = append(events, fabric.LinkEvent{Kind: fabric.LinkNAK}, fabric.LinkEvent{Cause: "nak"})
	got := upToTheReplay(events, 0, &fabric.LinkState{}, 4)
	if len(got) != 4 || got[1].Kind != fabric.LinkAck || got[2].Kind != fabric.LinkNAK {
		t.Errorf("got %+v", got)
	}
}

func TestCloseEditsOfOneSettingShowTheirValues(t *testing.T) {
	s := draw(t, "ber", 48, 12, frameOf(example(t, "hot-cable"), 1100*engine.Microsecond, math.MaxInt), Options{Horizon: 3 * engine.Millisecond})
	if s.find(t, "=70C").x >= s.find(t, "temperature=85C").x {
		t.Errorf("got\n%s", s.text)
	}
}

func TestATallHeatMapGivesEachPortAColumn(t *testing.T) {
	s := draw(t, "heat", 60, 24, frameOf(network(t, `kind = "star", hosts = 2`), 50*engine.Microsecond, math.MaxInt), Options{})
	heights := map[int]int{}
	for _, at := range s.cells(themes.Heat(themes.HeatLevels-1), oneOf("█▇")) {
		heights[at.x]++
	}
	if heights[s.find(t, "s0:h0").x] != tallestPort-1 || heights[s.find(t, "h1:s0").x] != tallestPort-1 {
		t.Errorf("got\n%s", s.text)
	}
}
