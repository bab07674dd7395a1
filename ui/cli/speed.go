package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/ui/internal/speed"
)

func speedCommand() *cobra.Command {
	var programs speed.Programs
	var runs int
	var names []string
	for _, c := range speed.Cases() {
		names = append(names, c.Name)
	}
	names = slices.Compact(names)
	cmd := &cobra.Command{
		Use:   "speed [CASE...]",
		Short: "Time the simulator itself, alone or beside htsim",
		Long: "Time the simulator itself on one core, alone or in turns with htsim, on the same topology, traffic, MTU and transport.\n" +
			"The cases are " + strings.Join(names, ", ") + ".",
		Example:   "  fabriclab bench speed\n  fabriclab bench speed perm128 --htsim uet-htsim/htsim/sim/datacenter",
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, chosen []string) (err error) {
			for _, name := range chosen {
				if !slices.Contains(names, name) {
					return &setting.Error{Cause: "there is no case " + setting.Quote(name), Fix: setting.Instead(name, names)}
				}
			}
			if runs < 1 {
				return faultIn("--runs", "there must be a run", "write 1 or more")
			}
			cases := slices.DeleteFunc(speed.Cases(), func(c speed.Case) bool { return len(chosen) > 0 && !slices.Contains(chosen, c.Name) })
			if programs.Peer, err = findPeer(programs.Peer, cases); err != nil {
				return err
			}
			if programs.Ours, err = os.Executable(); err != nil {
				return err
			}
			return timeCases(cmd, cases, programs, runs)
		},
	}
	cmd.Flags().StringVar(&programs.Peer, "htsim", "", "also time htsim_roce and htsim_uec, which are in `DIR`")
	cmd.Flags().IntVar(&runs, "runs", 3, "runs of each program; the medians are printed")
	return cmd
}

// findPeer checks that a folder, if there is one, has htsim's programs, and returns its full path.
func findPeer(dir string, cases []speed.Case) (string, error) {
	if dir == "" {
		return "", nil
	}
	full, err := filepath.Abs(dir)
	for _, c := range cases {
		if _, err := exec.LookPath(filepath.Join(full, c.PeerProgram())); err != nil {
			return "", &setting.Error{
				Pos: setting.Pos{File: "--htsim"}, Cause: "there is no program " + c.PeerProgram() + " in " + setting.Quote(dir),
				Fix: "name the folder that holds htsim's built programs",
			}
		}
	}
	return full, err
}

func timeCases(cmd *cobra.Command, cases []speed.Case, programs speed.Programs, runs int) error {
	ctx, stop := interruptible(cmd)
	defer stop()
	const columns = "%-9s %-9s %-9s %7s %9s %9s %12s"
	var p page
	p.linef(columns, "Case", "Transport", "Program", "CPU, s", "M hops/s", "Peak, MB", "Private, MB")
	for _, c := range cases {
		if err := p.send(cmd); err != nil {
			return err
		}
		r, err := c.Measure(ctx, programs, runs)
		if err != nil {
			return err
		}
		p = page{}
		row := func(program string, u speed.Usage) {
			p.linef(columns, c.Name, c.Transport, program, ratio("%.3f", u.CPU, time.Second), ratio("%.2f", r.Hops, u.CPU.Microseconds()),
				ratio("%.1f", u.Peak, engine.MB), ratio("%.1f", u.Private, engine.MB))
		}
		if row("fabriclab", r.Ours); programs.Peer != "" {
			row("htsim", r.Peer)
			p.linef(columns, c.Name, c.Transport, "ratio", ratio("%.2fx", r.Ours.CPU, r.Peer.CPU), ratio("%.1fx", r.Peer.CPU, r.Ours.CPU),
				ratio("%.2fx", r.Ours.Peak, r.Peer.Peak), ratio("%.2fx", r.Ours.Private, r.Peer.Private))
		}
	}
	return p.send(cmd)
}

// ratio formats a over b, or a dash if either is unknown.
func ratio[N ~int64](format string, a, b N) string {
	if a == 0 || b == 0 {
		return "-"
	}
	return fmt.Sprintf(format, float64(a)/float64(b))
}
