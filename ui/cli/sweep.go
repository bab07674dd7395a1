package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/ui/internal/digest"
	"github.com/fabriclab/fabriclab/ui/internal/numeral"
	"github.com/fabriclab/fabriclab/ui/internal/sweep"
)

type sweepOptions struct {
	sets, varied, metrics, where []string
	minimise, maximise           string
	seeds, sample                int
	sampleSeed                   uint64

	out, resume, shard        string
	json, fresh, merge, slurm bool
	jobs, shards              int
	sbatch                    []string
}

func sweepCommand() *cobra.Command {
	var o sweepOptions
	cmd := &cobra.Command{
		Use:   "sweep SCENARIO --vary KEY=V1,V2,…",
		Short: "Run a grid or a sample of settings and seeds, here or with Slurm",
		Long: "Run a scenario over a grid or a random sample of settings and seeds.\n\n" +
			"A value may be a range: 1..10, 100KB..500KB:5 or 100KB..1600KB:5log.\n" +
			"A sweep may have " + numeral.Count(sweep.MaxRuns) + " runs. With --out, the same command resumes it.",
		Example: "  fabriclab sweep incast --vary switch.ecn.kmin=50KB..800KB:5log --seeds 3 --out kmin \\\n" +
			`    --minimise 'p99(port("s0:h0").queue)' --where 'port("s0:h0").utilization > 0.95'` + "\n" +
			"  fabriclab sweep websearch --vary cc.algo=dcqcn,hpcc --seeds 50 --out big --slurm\n" +
			"  fabriclab sweep --merge big",
		ValidArgsFunction: completeScenario,
		RunE:              o.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&o.varied, "vary", nil, "give a setting several values, as `KEY=V1,V2,...`; may be repeated")
	setFlag(cmd, &o.sets)
	flags.IntVar(&o.seeds, "seeds", 0, "run each point with the seeds 1 to `N`")
	flags.IntVar(&o.sample, "sample", 0, "run only `N` points, drawn from the grid at random")
	flags.Uint64Var(&o.sampleSeed, "sample-seed", 0, "draw the sample with seed `N`")
	flags.StringArrayVar(&o.metrics, "metric", nil, "measure `EXPR`; may be repeated")
	flags.StringVar(&o.minimise, "minimise", "", "rank the points by `EXPR`, lowest first")
	flags.StringVar(&o.maximise, "maximise", "", "rank the points by `EXPR`, highest first")
	flags.StringArrayVar(&o.where, "where", nil, "rule out points unless `EXPR` holds for every seed; may be repeated")
	flags.BoolVar(&o.json, "json", false, "print one line of JSON for each run")
	flags.StringVar(&o.out, "out", "", "keep the runs in `DIR`, and write report.html, plots and CSV files there")
	flags.BoolVar(&o.fresh, "fresh", false, "first discard the runs that --out holds")
	flags.StringVar(&o.resume, "resume", "", "go on with the sweep in `DIR`, in place of naming a scenario")
	flags.IntVar(&o.jobs, "jobs", 0, "do `N` runs at a time (default: one for each core)")
	flags.StringVar(&o.shard, "shard", "", "run only part `I/N`, with I from 0")
	flags.BoolVar(&o.slurm, "slurm", false, "submit the shards to Slurm as a job array")
	flags.IntVar(&o.shards, "shards", 0, "with --slurm, cut the sweep into `N` shards (default 16)")
	flags.StringArrayVar(&o.sbatch, "sbatch", nil, "pass `OPTION` to sbatch, as in --sbatch=--time=30; may be repeated")
	flags.BoolVar(&o.merge, "merge", false, "gather the shards in the folders given as arguments")
	return cmd
}

// checkFlags refuses any flag that would have no effect.
func (o *sweepOptions) checkFlags(cmd *cobra.Command, args []string) error {
	const planning = "vary set seeds sample sample-seed metric minimise maximise where fresh "
	given := cmd.Flags().Changed
	for _, clash := range [][2]string{
		{"merge", planning + "resume jobs shard slurm"}, {"resume", planning + "out"}, {"slurm", "shard jobs json"}, {"minimise", "maximise"}, {"fresh", "shard"},
	} {
		for other := range strings.FieldsSeq(clash[1]) {
			if given(clash[0]) && given(other) {
				return &setting.Error{Cause: "--" + other + " does not go with --" + clash[0], Fix: "leave out one of them"}
			}
		}
	}
	for _, need := range [][2]string{{"shards", "slurm"}, {"sbatch", "slurm"}, {"sample-seed", "sample"}, {"fresh", "out"}, {"slurm", "out resume"}} {
		if others := strings.Fields(need[1]); given(need[0]) && !slices.ContainsFunc(others, given) {
			return &setting.Error{Cause: "--" + need[0] + " needs --" + others[0], Fix: "see `fabriclab sweep --help`"}
		}
	}
	for _, name := range []string{"seeds", "sample", "jobs", "shards"} {
		decl := setting.Decl{Key: "--" + name, Kind: setting.KindCount, Min: setting.Count(1), Max: setting.Count(sweep.MaxRuns)}
		if _, err := decl.Parse(cmd.Flag(name).Value.String()); given(name) && err != nil {
			return err
		}
	}
	switch {
	case o.merge && len(args) == 0:
		return &setting.Error{Cause: "--merge needs a folder", Fix: "write: fabriclab sweep --merge DIR…"}
	case o.merge:
		return nil
	case given("resume"):
		return between(0, 0)(cmd, args)
	}
	return between(1, 1)(cmd, args)
}

func (o *sweepOptions) plan(cmd *cobra.Command, name string) (*sweep.Sweep, error) {
	set, err := parseSettings(o.sets)
	if err != nil {
		return nil, err
	}
	base, err := scenario.Load(name, set...)
	if err != nil { // the settings may need what is still to be varied
		if base, err = scenario.Load(name); err != nil {
			return nil, err
		}
	}
	plan := sweep.Plan{Version: buildVersion(), Set: set, Sample: o.sample, SampleSeed: o.sampleSeed}
	plan.File, plan.Text, _ = base.Source()
	varied := o.varied
	if o.seeds > 0 {
		varied = append(varied, fmt.Sprintf("seed=1..%d", o.seeds))
	}
	if len(varied) == 0 {
		return nil, &setting.Error{Cause: "there is nothing to sweep", Fix: "add --vary KEY=V1,V2,… or --seeds N"}
	}
	for _, text := range varied {
		axis, err := sweep.ParseAxis(text, base)
		if err != nil {
			return nil, inFlag("--vary", err)
		}
		plan.Axes = append(plan.Axes, axis)
	}
	goal := sweep.Goal{Maximise: cmd.Flags().Changed("maximise")}
	for _, flag := range []struct {
		name  string
		texts []string
	}{{"metric", o.metrics}, {"minimise", []string{o.minimise}}, {"maximise", []string{o.maximise}}, {"where", o.where}} {
		if !cmd.Flags().Changed(flag.name) {
			continue
		}
		if (flag.name == "minimise" || flag.name == "maximise") && digest.IsOnlyAFigure(flag.texts[0]) {
			goal.Objective = flag.texts[0]
			continue
		}
		exprs, err := compileMetrics("--"+flag.name, flag.texts)
		if err != nil {
			return nil, err
		}
		for _, e := range exprs {
			if !slices.Contains(plan.Metrics, e.String()) {
				plan.Metrics = append(plan.Metrics, e.String())
			}
			if flag.name == "where" {
				goal.Where = append(goal.Where, e.String())
			} else if flag.name != "metric" {
				goal.Objective = e.String()
			}
		}
	}
	return sweep.New(plan, goal)
}

// open returns the sweep's folder, which is a temporary one if none was named.
func (o *sweepOptions) open(cmd *cobra.Command, args []string) (_ *sweep.Folder, temporary bool, err error) {
	if cmd.Flags().Changed("resume") {
		f, err := sweep.Open(o.resume)
		if err != nil {
			return nil, false, err
		}
		if f.Version != buildVersion() {
			return nil, false, faultIn(o.resume, "this sweep was begun by fabriclab "+f.Version+", whose results may differ", "use that one, or start the sweep again")
		}
		return f, false, f.Check()
	}
	s, err := o.plan(cmd, args[0])
	if err != nil {
		return nil, false, err
	}
	if err := s.Check(); err != nil {
		return nil, false, err
	}
	dir := o.out
	if temporary = !cmd.Flags().Changed("out"); temporary {
		dir, err = os.MkdirTemp("", "fabriclab-sweep-")
	} else {
		err = makeOut(dir)
	}
	if err != nil {
		return nil, false, err
	}
	f, err := sweep.Create(dir, s, o.fresh)
	return f, temporary, err
}

func (o *sweepOptions) run(cmd *cobra.Command, args []string) (err error) {
	if err := o.checkFlags(cmd, args); err != nil {
		return err
	}
	if o.merge {
		return o.mergeShards(cmd, args)
	}
	shard := sweep.Whole()
	if cmd.Flags().Changed("shard") {
		if shard, err = sweep.ParseShard(o.shard); err != nil {
			return inFlag("--shard", err)
		}
	}
	f, temporary, err := o.open(cmd, args)
	if err != nil {
		return err
	}
	ctx, stop := interruptible(cmd)
	defer stop()
	if o.slurm {
		return o.submit(ctx, cmd, f)
	}
	if temporary { // or a pipe into `head` would end the program and leave the folder behind
		signal.Ignore(syscall.SIGPIPE)
	}
	err = o.runShard(ctx, cmd, f, shard)
	if stop(); errors.Is(err, context.Canceled) {
		again := "fabriclab sweep --resume " + sweep.Quote(f.Dir)
		if shard != sweep.Whole() {
			again += " --shard " + shard.String()
		}
		notef(cmd, "The runs so far are kept. To go on: %s", again)
		return err
	}
	dir := f.Dir
	if temporary {
		defer os.RemoveAll(f.Dir)
		dir = ""
	}
	if errors.Is(err, syscall.EPIPE) {
		return nil
	}
	if err != nil {
		return err
	}
	return showSweep(cmd, f, shard, dir, o.json)
}

// announce tells of a run that is done: its line of JSON if that is wanted, and why it failed if it did.
func (o *sweepOptions) announce(cmd *cobra.Command, f *sweep.Folder, run int, bar *progress) error {
	why, err := f.Failure(run)
	if why != "" {
		bar.clear()
		notef(cmd, "%s failed: %s", wordSettings(f.Settings(run)), why)
	}
	if err != nil || !o.json {
		return err
	}
	bar.clear()
	return f.WriteLine(cmd.OutOrStdout(), run)
}

func (o *sweepOptions) runShard(ctx context.Context, cmd *cobra.Command, f *sweep.Folder, shard sweep.Shard) error {
	bar, began, before := newProgress(cmd), time.Now(), f.Done(shard)
	defer bar.clear()
	if before > 0 {
		notef(cmd, "Resuming, with %s already done.", setting.Plural(before, "run"))
	}
	return f.Run(ctx, shard, cmp.Or(o.jobs, runtime.GOMAXPROCS(0)), sweep.Progress{
		Ready: func(run int) error { return o.announce(cmd, f, run, bar) },
		Count: func(done, of int) {
			const width = 20
			filled, left := width*done/max(of, 1), ""
			if done > before {
				left = fmt.Sprintf(", about %s left", (time.Since(began) / time.Duration(done-before) * time.Duration(of-done)).Round(time.Second))
			}
			bar.showf("[%-*s] %s of %s%s (Ctrl-C stops)", width, strings.Repeat("=", filled), numeral.Count(done), setting.Plural(of, "run"), left)
		},
	})
}

func (o *sweepOptions) mergeShards(cmd *cobra.Command, dirs []string) error {
	f, err := sweep.Open(dirs[0], dirs[1:]...)
	if err != nil {
		return err
	}
	if err := f.Complete(); err != nil {
		return err
	}
	dir := cmp.Or(o.out, f.Dir)
	if err := makeOut(dir); err != nil {
		return err
	}
	for run := range f.Runs() {
		if err := o.announce(cmd, f, run, &progress{}); err != nil {
			return err
		}
	}
	return showSweep(cmd, f, sweep.Whole(), dir, o.json)
}

func (o *sweepOptions) submit(ctx context.Context, cmd *cobra.Command, f *sweep.Folder) error {
	job, err := f.Submit(ctx, o.shards, o.sbatch)
	if err != nil {
		return err
	}
	var p page
	if job.Tasks == "" {
		p.linef("Every run is done, so there is nothing to submit.")
	} else {
		p.linef("Submitted job %s, with shards %s of %d.", job.ID, job.Tasks, job.Shards)
	}
	p.linef("For the results: fabriclab sweep --merge %s", sweep.Quote(f.Dir))
	return p.send(cmd)
}
