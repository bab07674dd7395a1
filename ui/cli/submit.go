package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/labs"
	"github.com/fabriclab/fabriclab/ui/internal/grade"
)

func submitCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "submit",
		Short: "Make the zip file to hand in, and preview its score",
		Long:  "Put your answers and files into one zip file, and grade that as your instructor will.\nNothing is sent anywhere: upload the file yourself.",
		Args:  between(0, 0),
		RunE: inWorkspace(func(cmd *cobra.Command, ws *labs.Workspace, _ []string) error {
			file := cmp.Or(out, filepath.Join(ws.Dir(), "submission-"+fileStem(ws.Student())+".zip"))
			data, err := ws.Submission()
			if err == nil {
				err = saveZip(file, data)
			}
			if err != nil {
				return err
			}
			class, err := runGrader(cmd, grade.Grader{Course: ws.Course(), Limit: grade.DefaultLimit, SkipHidden: true}, []string{file})
			if err != nil {
				return err
			}
			var p page
			p.scoreByLab(class.Reports[0])
			p.blank()
			if ws.Student() == "" {
				p.linef("This workspace has no student ID, so a class's grader would expect other numbers.")
			}
			p.linef("Upload %s", file)
			return p.send(cmd)
		}),
	}
	cmd.Flags().StringVarP(&out, "out", "o", "", "the zip `FILE` to write, in place of one in the workspace")
	return cmd
}

// saveZip will not replace a file of another kind, which a slip in --out may name.
func saveZip(file string, data []byte) error {
	if !strings.EqualFold(filepath.Ext(file), ".zip") {
		return faultIn(file, "this is not the name of a zip file", "end it with .zip")
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return textfile.Save(file, data)
}

// scoreByLab adds each lab's points and what is left to do in it, and then the total.
func (p *page) scoreByLab(rep *grade.Report) {
	var rows [][]string
	for _, results := range byLab(rep.Results) {
		var left []string
		begun := false
		for _, r := range results {
			if begun = begun || r.Attempted; !r.Done {
				left = append(left, r.Step.ID)
			}
		}
		state := "✓"
		if !begun {
			state = "not begun"
		} else if len(left) > 0 {
			state = "unfinished: " + strings.Join(left, ", ")
		}
		rows = append(rows, []string{results[0].Step.Lab.ID, points(results), state})
	}
	p.table("lrl", append(rows, []string{"Score", points(rep.Results)}))
	if len(rep.Notes) > 0 {
		p.blank()
	}
	for _, note := range rep.Notes {
		p.linef("! %s", note)
	}
}

func points(results []*labs.Result) string {
	sheet := labs.Score(results)
	return fmt.Sprintf("%g of %g", sheet.Score, sheet.MaxScore)
}

func byLab(results []*labs.Result) [][]*labs.Result {
	var groups [][]*labs.Result
	for _, r := range results {
		if r.Step.Number == 1 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], r)
	}
	return groups
}
