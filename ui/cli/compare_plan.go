package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/algos/custom"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/ui/internal/sweep"
)

// sortArguments tells scenarios from controllers. A name such as "cubic", which
// is both, is an algorithm's if there are others and it is not named again.
func sortArguments(args []string) (scenarios, controllers []string, err error) {
	var algorithms []string
	for _, a := range algos.Builtin() {
		algorithms = append(algorithms, a.Name)
	}
	isController := func(arg string) bool {
		_, err := custom.Language(arg)
		return err == nil || slices.Contains(algorithms, strings.ToLower(arg))
	}
	isScenario := func(arg string) bool {
		_, isExample := scenario.FindExample(arg)
		_, notController := custom.Language(arg)
		info, err := os.Stat(arg)
		return isExample || notController != nil && err == nil && !info.IsDir()
	}
	others := slices.ContainsFunc(args, func(arg string) bool { return isController(arg) && !isScenario(arg) })
	for i, arg := range args {
		switch {
		case isController(arg) && (!isScenario(arg) || others && !slices.Contains(args[i+1:], arg)):
			controllers = append(controllers, arg)
		case isScenario(arg):
			scenarios = append(scenarios, arg)
		default:
			fix := "check the path, or see `fabriclab examples` and `fabriclab algos`"
			if near, ok := setting.Suggest(arg, append(algorithms, scenario.ExampleNames()...)); ok {
				fix = "did you mean " + setting.Quote(near) + "?"
			}
			return nil, nil, faultIn(arg, "there is no file, example or algorithm of this name", fix)
		}
	}
	return scenarios, controllers, nil
}

// choice is one of the ways in which sides differ.
type choice struct {
	word string
	set  []scenario.Setting
}

func controllerChoice(arg string) choice {
	if _, err := custom.Language(arg); err == nil {
		return choice{arg, []scenario.Setting{{Key: "cc.algo"}, {Key: "cc.file", Value: arg}}}
	}
	return choice{arg, []scenario.Setting{{Key: "cc.algo", Value: arg}}}
}

// cross gives each side each choice.
func cross(sides []*side, choices []choice) ([]*side, error) {
	if len(sides)*len(choices) > mostSides {
		return nil, &setting.Error{Cause: fmt.Sprintf("a comparison may have %d runs, and this has more", mostSides), Fix: "use `fabriclab sweep`"}
	}
	var crossed []*side
	for _, s := range sides {
		for _, c := range choices {
			crossed = append(crossed, &side{words: append(slices.Clip(s.words), c.word), source: s.source, set: slices.Concat(s.set, c.set)})
		}
	}
	return crossed, nil
}

func planSides(args []string, opts compareOptions) (sides []*side, err error) {
	scenarios, controllers, err := sortArguments(args)
	if err != nil {
		return nil, err
	}
	set, err := parseSettings(opts.sets)
	if err != nil {
		return nil, err
	}
	if len(scenarios) == 0 {
		scenarios = []string{"incast"}
	}
	for _, name := range scenarios {
		s := &side{source: name}
		if len(scenarios) > 1 {
			s.words = []string{strings.TrimSuffix(name, ".toml")}
		}
		sides = append(sides, s)
	}
	var choices []choice
	if len(scenarios) == 1 && len(controllers) == 1 && len(opts.varied) == 0 && len(args) > 1 {
		choices = []choice{{word: "as it is"}}
	}
	for _, arg := range controllers {
		choices = append(choices, controllerChoice(arg))
	}
	if len(choices) > 0 {
		if sides, err = cross(sides, choices); err != nil {
			return nil, err
		}
	}
	for _, text := range opts.varied {
		base, err := fabric.Open(scenarios[0], slices.Concat(sides[0].set, set)...)
		if err != nil { // the settings may need what is still to be varied
			if base, err = fabric.Open(scenarios[0]); err != nil {
				return nil, err
			}
		}
		axis, err := sweep.ParseAxis(text, base.Scenario())
		if err != nil {
			return nil, inFlag("--vary", err)
		}
		choices = nil
		for i, value := range axis.Values {
			choices = append(choices, choice{axis.Key[strings.LastIndexByte(axis.Key, '.')+1:] + "=" + axis.Name(i), []scenario.Setting{{Key: axis.Key, Value: value}}})
		}
		if sides, err = cross(sides, choices); err != nil {
			return nil, err
		}
	}
	if len(sides) < 2 || len(sides) > mostSides {
		return nil, &setting.Error{Cause: fmt.Sprintf("a comparison needs from 2 to %d runs, and this has %d", mostSides, len(sides)), Fix: "name scenarios or algorithms, or use --vary"}
	}
	for _, s := range sides {
		for _, own := range s.set {
			if slices.ContainsFunc(set, func(all scenario.Setting) bool { return strings.EqualFold(all.Key, own.Key) }) {
				return nil, faultIn("--set", own.Key+" is what the runs differ in", "leave it out of --set")
			}
		}
		s.chosen, s.set = s.set, slices.Concat(s.set, set)
	}
	return sides, nil
}
