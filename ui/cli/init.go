package cli

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/labs"
)

func initCommand() *cobra.Command {
	var student, bundle string
	cmd := &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Make a workspace for the course, without opening it",
		Long:    "Make a workspace for the course in DIR, or in ./" + labs.DefaultDir + ". No file is overwritten.",
		Example: "  fabriclab init\n  fabriclab init networks --course networks.zip --student s1234567",
		Args:    between(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir := append(args, labs.DefaultDir)[0]
			ws, err := createWorkspace(dir, bundle, student)
			if errors.Is(err, labs.ErrExists) {
				return faultIn(dir, "this is already a workspace, and is left as it is", "run `fabriclab` in it, or name another folder")
			}
			if err != nil {
				return err
			}
			var p page
			p.linef("Made a workspace in %s, with %s.", ws.Dir(), setting.Plural(len(ws.Course().Labs), "lab"))
			if ws.Student() != "" {
				p.linef("Its numbers are those of the ID %s. If that is not yours, make another now.", ws.Student())
			}
			p.linef("Run `fabriclab` there to begin.")
			return p.send(cmd)
		},
	}
	cmd.Flags().StringVar(&student, "student", "", "your student `ID`, from which your numbers are drawn")
	cmd.Flags().StringVar(&bundle, "course", "", "the `BUNDLE` that your instructor gave you; needs --student")
	return cmd
}

func createWorkspace(dir, bundle, student string) (*labs.Workspace, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if outer, err := labs.Enclosing(absolute); err == nil && outer != absolute {
		return nil, faultIn(dir, "this is inside the workspace "+outer, "run `fabriclab` to carry on there, or name a folder outside it")
	}
	if bundle != "" {
		return labs.CreateFrom(dir, bundle, student)
	}
	course, err := labs.Builtin()
	if err != nil {
		return nil, err
	}
	return labs.Create(dir, course, student)
}
