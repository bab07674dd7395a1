package handout

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/labs"
	"github.com/fabriclab/fabriclab/ui/internal/digest"
	"github.com/fabriclab/fabriclab/ui/internal/figure"
	"github.com/fabriclab/fabriclab/ui/internal/live"
)

// mostPlots keeps a run to one row of the page.
const mostPlots = 2

// figures is what one run shows.
type figures struct {
	// name begins the names of their files.
	name  string
	plots []figure.Plot
	// picture is a PNG of a lane's instruments, or nil.
	picture []byte
}

// draw runs a version of a step, and plots what the step's panels would show.
func draw(ctx context.Context, step *labs.Step, sc *scenario.Scenario, version string) (figures, error) {
	out := figures{name: step.ID + "-" + version}
	if step.Contest != nil {
		plot, err := contestPlot(ctx, step.Contest, sc, version)
		out.plots = append(out.plots, plot)
		return out, err
	}
	f := fabric.New(sc)
	f.Record(engine.Millisecond)
	view := live.ViewOf(f, step.View.Ports, step.View.Flows)
	f.Frame(view) // so that their history is kept, however large the fabric
	if err := f.Run(ctx); err != nil {
		return out, err
	}
	run := digest.Run{Fabric: f, Report: f.Report()}
	if links := f.Frame(view).Links; len(links) > 0 && links[0].Phy != nil {
		var png bytes.Buffer
		err := figure.Sheet{Lane: links[0].Phy, Heading: "Link " + links[0].Name, Plots: step.View.Panels, Seed: 1}.Write(&png, figure.PNG)
		if err != nil && !errors.Is(err, figure.ErrNoPlots) {
			return out, err
		}
		out.picture = png.Bytes()
	}
	out.plots = digest.Panels(run, step.View.Panels, step.View.Ports, step.View.Flows)
	if len(out.plots) == 0 && out.picture == nil {
		out.plots = digest.Plots(run)
	}
	out.plots = out.plots[:min(len(out.plots), mostPlots)]
	return out, nil
}

func contestPlot(ctx context.Context, c *labs.Contest, entry *scenario.Scenario, name string) (figure.Plot, error) {
	p := figure.Plot{
		Name: "contest", Title: "Throughput against delay", Note: "Over the whole suite, with each one's score; up and to the left is better",
		X: figure.Axis{Label: "Delay", Kind: setting.KindTime, Log: true, Tight: true}, Y: figure.Axis{Label: "Throughput", Share: true, Tight: true},
	}
	baselines, err := c.Baselines(ctx)
	if err != nil {
		return p, err
	}
	own, err := c.Run(ctx, entry)
	own.Name = name
	for _, group := range [][]labs.Standing{baselines, {own}} {
		dots := figure.Series{Style: figure.Dots}
		for _, s := range group {
			dots.X, dots.Y = append(dots.X, s.Delay), append(dots.Y, s.Throughput)
			dots.Labels = append(dots.Labels, fmt.Sprintf("%s %.0f", s.Name, s.Score))
		}
		p.Series = append(p.Series, dots)
	}
	return p, err
}
