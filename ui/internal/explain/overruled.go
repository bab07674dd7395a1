package explain

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// Overruling is an event or a recorded edit that takes the place of a setting that the user gave.
type Overruling struct {
	Key, Value string
	At         engine.Time
}

func (o Overruling) String() string {
	return textfile.Printable(fmt.Sprintf("an edit during the run sets %s to %s at %s", o.Key, o.Value, o.At))
}

// Overrulings lists, in time order, the last edit of each key up to some time
// that undoes what was given.
func Overrulings(tape fabric.Tape, given []scenario.Setting, until engine.Time) (last []Overruling) {
	edits := slices.Concat(tape.Scenario().Edits(), tape.Edits())
	slices.SortStableFunc(edits, func(a, b scenario.Edit) int { return cmp.Compare(a.At, b.At) })
	for _, edit := range edits {
		for _, set := range edit.Set {
			replaces := func(g scenario.Setting) bool {
				if strings.EqualFold(g.Key, "cc.file") && g.Value != "" && set.Value != "" && tape.Scenario().Overrules(set, "cc.algo") {
					return true // to choose an algorithm is to give up the file
				}
				return tape.Scenario().Overrules(set, g.Key) && (!strings.EqualFold(g.Key, "cc.algo") || set.Value != "")
			}
			repeats := func(g scenario.Setting) bool {
				return strings.EqualFold(g.Key, set.Key) && strings.EqualFold(g.Value, set.Value)
			}
			earlier := func(o Overruling) bool { return strings.EqualFold(o.Key, set.Key) }
			if edit.At <= until && slices.ContainsFunc(given, replaces) && (slices.ContainsFunc(last, earlier) || !slices.ContainsFunc(given, repeats)) {
				last = append(slices.DeleteFunc(last, earlier), Overruling{set.Key, cmp.Or(set.Value, "the default"), edit.At})
			}
		}
	}
	return last
}
