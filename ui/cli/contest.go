package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/labs"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/panel"
)

func contestCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "contest [STEP]",
		Short: "Score your controller on a suite of networks, beside the built-in ones",
		Long: "Score your controller on a contest's networks, and plot it beside the built-in\n" +
			"algorithms and your earlier attempts. Without a STEP, it takes the first\n" +
			"contest that you have not finished.",
		Args: between(0, 1),
		RunE: inWorkspace(func(cmd *cobra.Command, ws *labs.Workspace, args []string) error {
			step, err := contestStep(ws, args)
			if err != nil {
				return err
			}
			ctx, stop := interruptible(cmd)
			defer stop()
			board, err := ws.Board(ctx, step)
			if board == nil {
				return err
			}
			if err != nil {
				notef(cmd, "warning: this attempt was not noted: %v", err)
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), board)
			}
			return sendBoard(cmd, step, board)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// contestStep returns the first unfinished contest among the steps named, or else the last.
func contestStep(ws *labs.Workspace, names []string) (*labs.Step, error) {
	steps, err := namedSteps(ws.Course(), ws.Dir(), names)
	if err != nil {
		return nil, err
	}
	steps = slices.DeleteFunc(steps, func(s *labs.Step) bool { return s.Contest == nil })
	if len(steps) == 0 {
		return nil, &setting.Error{Cause: "there is no contest among those steps", Fix: "use `fabriclab lab check` for other steps"}
	}
	return firstUndone(ws, steps), nil
}

func sendBoard(cmd *cobra.Command, step *labs.Step, board *labs.Board) error {
	row := func(o labs.Outcome) []string {
		throughput, delay, score := panel.Figures(o)
		return []string{o.Name, throughput, delay, score}
	}
	var p page
	p.titlef("%s: %s scores %.1f", step.Name(), step.Title, board.Yours.Score)
	p.blank()
	p.grid(cmd.OutOrStdout(), boardPlot(step, board))
	rows := [][]string{{"controller", "throughput", "delay", "score"}}
	for _, s := range board.Ranking(-1) {
		rows = append(rows, row(s.Outcome))
	}
	p.blank()
	p.headedTable("lrrr", rows, func(row, _ int) bool { return rows[1+row][0] == board.Yours.Name })
	rows = [][]string{{"yours, on", "throughput", "delay", "score", "best built-in"}}
	for i, o := range board.Yours.Networks {
		ranking := slices.DeleteFunc(board.Ranking(i), func(s labs.Standing) bool { return s.Name == board.Yours.Name })
		rows = append(rows, append(row(o), fmt.Sprintf("%.1f, %s", ranking[0].On(i).Score, ranking[0].Name)))
	}
	p.blank()
	p.headedTable("lrrrl", rows, nil)
	p.blank()
	p.linef("Score = 100 × throughput × %s ÷ (%[1]s + delay); the geometric mean of the networks'.", step.Contest.Allowance())
	return p.send(cmd)
}

func boardPlot(step *labs.Step, board *labs.Board) *chart.Grid {
	grid := chart.NewGrid(72, 18, chart.InlineLook(chart.DetectDepth(os.Environ())))
	panel.DrawContest(grid.Area(), board, -1, step.Contest.Allowance(), false)
	return grid
}
