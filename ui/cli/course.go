package cli

import (
	"errors"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/labs"
	"github.com/fabriclab/fabriclab/ui/internal/grade"
)

func instructorCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "course",
		Short: "Set up a course for a class",
		Args:  onlyCommands,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(newCourseCommand(), packCommand(), autograderCommand(), updateCommand())
	return cmd
}

func newCourseCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "new DIR [LAB]...",
		Short:   "Write a course file that chooses labs, their order and their weights",
		Example: "  fabriclab course new networks first-packet bufferbloat aimd",
		Args:    between(1, 1000),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := labs.NewCourse(args[0], args[1:])
			if errors.Is(err, fs.ErrExist) {
				return faultIn(file, "there is a course here already, and it is left as it is", "edit it, or name another folder")
			}
			if err != nil {
				return err
			}
			var p page
			p.linef("Wrote %s. Edit it, then make the students' bundle with `fabriclab course pack %s`.", file, args[0])
			return p.send(cmd)
		},
	}
}

// courseHere loads the course in the folder named, or else in this one, or else the built-in one.
func courseHere(cmd *cobra.Command, args []string) (*labs.Course, error) {
	switch {
	case len(args) > 0:
		return loadCourse(args[0])
	case holdsCourse("."):
		return loadCourse(".")
	}
	notef(cmd, "There is no course.toml here, so this is the built-in course. `fabriclab course new` starts your own.")
	return labs.Builtin()
}

func packCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "pack [DIR]",
		Short: "Write the students' bundle, without solutions or hidden cases",
		Args:  between(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			course, err := courseHere(cmd, args)
			if err != nil {
				return err
			}
			data, err := course.Pack()
			if err == nil {
				err = saveZip(out, data)
			}
			if err != nil {
				return err
			}
			var p page
			p.linef("Wrote %s, with %s. Each student runs:", out, setting.Plural(len(course.Labs), "lab"))
			p.linef("  fabriclab init DIR --course %s --student ID", out)
			return p.send(cmd)
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "course.zip", "the zip `FILE` to write")
	return cmd
}

func autograderCommand() *cobra.Command {
	var out, roster, binary string
	cmd := &cobra.Command{
		Use:   "autograder [DIR]",
		Short: "Write the autograder zip for Gradescope",
		Long:  "Write the autograder zip for Gradescope. It holds this program and your whole copy of\nthe course, so keep it from students.",
		Args:  between(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			course, err := courseHere(cmd, args)
			if err == nil {
				_, err = readRoster(roster)
			}
			if err == nil && binary == "" {
				binary, err = os.Executable()
			}
			if err != nil {
				return err
			}
			data, static, err := grade.Autograder(course, binary, roster)
			if err == nil {
				err = saveZip(out, data)
			}
			if err != nil {
				return err
			}
			if !static {
				notef(cmd, "warning: %s needs a C library as new as this machine's; one built with CGO_ENABLED=0 runs on any image", binary)
			}
			var p page
			p.linef("Wrote %s. Upload it to a programming assignment on Gradescope.", out)
			if roster == "" {
				p.linef("With no --roster, a student's ID must be her email address or student ID on Gradescope.")
			}
			return p.send(cmd)
		},
	}
	cmd.Flags().StringVarP(&out, "out", "o", "autograder.zip", "the zip `FILE` to write")
	cmd.Flags().StringVar(&roster, "roster", "", "a `CSV` file that gives the ID for each email address")
	cmd.Flags().StringVar(&binary, "binary", "", "a fabriclab for Linux on x86-64, as a `FILE`, if this is not one")
	return cmd
}

func updateCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "update BUNDLE",
		Short: "Give your workspace a later bundle of its course, keeping all your work",
		Args:  between(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			dir, err := labs.Enclosing(".")
			if errors.Is(err, labs.ErrNoWorkspace) {
				return &setting.Error{Cause: "this folder is not in a workspace", Fix: "go to yours"}
			}
			if err != nil {
				return err
			}
			ws, err := labs.Update(dir, args[0])
			if err != nil {
				return err
			}
			var p page
			p.linef("The course now has %s. None of your files was changed.", setting.Plural(len(ws.Course().Labs), "lab"))
			return p.send(cmd)
		},
	}
}
