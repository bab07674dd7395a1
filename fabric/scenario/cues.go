package scenario

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
)

const (
	cuesTable = "cues"
	maxCues   = 1000
)

func cueDecls() []decl {
	return []decl{
		instant("cues.N.at", 0, maxTime, "when the live view pauses; with on, when it begins to wait").auto("after the cue before"),
		choice("cues.N.on", "the event that it pauses at", "mark", "cnp", "pause", "drop", "replay", "edit").auto("none"),
		instant("cues.N.speed", engine.Nanosecond, 100*engine.Second, "simulated time that passes in each second from there on").auto("as before"),
		text("cues.N.panels", "one or two panels to show from there on").auto("as before"),
		text("cues.N.caption", "words to show from there on").auto("none"),
	}
}

// Cue is a place where the live view pauses. Cues never change a result.
type Cue struct {
	// At is its time or, if On names an event, the earliest that the event counts.
	At engine.Time
	On string
	// Speed and Panels are those of the latest cue, up to this one, that gives any.
	Speed   engine.Time
	Panels  []string
	Caption string

	at, panelsAt *origin
}

// PanelFault returns an error that points at the cue's panels.
func (c Cue) PanelFault(cause, fix string) error { return c.panelsAt.fault(cause, fix) }

// Cues returns the [[cues]], in the file's order. Callers must not change the result.
func (s *Scenario) Cues() []Cue { return s.cues }

func readCues(d *document) (cues []Cue, err error) {
	var c Cue
	for i := range d.arrays[cuesTable] {
		v := d.element(cuesTable, i)
		at := v.get("at").Or(setting.Time(c.At)).Time()
		switch {
		case !v.has("at") && !v.has("on"):
			return nil, v.at("").fault("this cue has neither a time nor an event", `add at = "2ms" or on = "cnp"`)
		case at < c.At:
			return nil, v.at("at").fault("this cue is earlier than the one before it", "write the cues in the order in which they come")
		}
		c.At, c.On, c.Caption = at, v.get("on").Text(), v.get("caption").Text()
		c.at = cmp.Or(v.at("at"), v.at("on"))
		c.Speed = v.get("speed").Or(setting.Time(c.Speed)).Time()
		if v.has("panels") {
			c.Panels, c.panelsAt = strings.Split(v.get("panels").Text(), ","), v.at("panels")
		}
		if len(c.Panels) > 2 {
			return nil, c.PanelFault(fmt.Sprintf("this cue has %d panels", len(c.Panels)), "name one or two")
		}
		cues = append(cues, c)
	}
	return cues, nil
}

// checkCues warns of those that the run is too short for. Each comes later than
// the last, and only one that waits for no event can come at the very end.
func (s *Scenario) checkCues() {
	earliest := engine.Time(-1)
	for _, c := range s.cues {
		if earliest = max(earliest+1, c.At); earliest > s.plan.Duration || earliest == s.plan.Duration && c.On != "" {
			s.notes.warn(c.at.warning("this cue comes after the run has ended, at " + s.plan.Duration.String()))
		}
	}
}
