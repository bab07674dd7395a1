package cli

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/fabric/metric"
	"github.com/fabriclab/fabriclab/fabric/scenario"
	"github.com/fabriclab/fabriclab/ui/internal/digest"
	"github.com/fabriclab/fabriclab/ui/internal/figure"
)

func newReport(title, subtitle string) *figure.Page {
	return &figure.Page{Title: title, Subtitle: subtitle, Footer: madeBy(buildVersion())}
}

func madeBy(version string) string {
	return "Simulated by fabriclab " + version + ". The same scenario and seed give the same numbers."
}

// shortName is that of a scenario's or controller's file, without its folder or ".toml".
func shortName(file string) string { return strings.TrimSuffix(filepath.Base(file), ".toml") }

// about returns the first line of the comment that a scenario opens with.
func about(text string) string {
	first, _, _ := strings.Cut(text, "\n")
	if comment, ok := strings.CutPrefix(first, "#"); ok {
		return strings.TrimSpace(comment)
	}
	return ""
}

func wordSettings(set []scenario.Setting) string {
	words := make([]string, len(set))
	for i, s := range set {
		words[i] = s.Key + "=" + s.Value
	}
	return strings.Join(words, ", ")
}

// addScenario shows a scenario's text, and what was set on top of it.
func addScenario(html *figure.Page, file, text string, set []scenario.Setting) {
	const longest = 20_000
	html.Heading("Scenario: " + file)
	if len(set) > 0 {
		html.Text("With " + wordSettings(set))
	}
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "\n… and " + setting.Plural(len(text)-longest, "more byte")
	}
	html.Code(text)
}

// removePlots removes the files of the plots in a folder's report.html, which
// would otherwise pass for those of the next.
func removePlots(dir string) error {
	html, _ := os.ReadFile(filepath.Join(dir, "report.html")) // there may be none
	files, err := os.ReadDir(dir)
	for _, file := range files {
		stem, isSVG := strings.CutSuffix(filepath.Join(dir, file.Name()), ".svg")
		if !isSVG {
			continue
		}
		if svg, _ := os.ReadFile(stem + ".svg"); figure.Shows(string(html), string(svg)) {
			err = errors.Join(err, os.Remove(stem+".svg"))
			_ = os.Remove(stem + ".png") // it may have been taken away
		}
	}
	return err
}

// saveReport writes a page as report.html, and its plots beside it.
func saveReport(dir string, html *figure.Page, plots []figure.Plot) error {
	if err := removePlots(dir); err != nil {
		return err
	}
	for _, p := range plots {
		if err := p.Save(dir); err != nil {
			return err
		}
	}
	return html.Save(filepath.Join(dir, "report.html"))
}

// edited lists the keys that were changed by hand, each with its last value.
func edited(tape fabric.Tape) (set []scenario.Setting) {
	for _, edit := range tape.Edits() {
		for _, s := range edit.Set {
			s.Value += " from " + edit.At.String()
			set = append(slices.DeleteFunc(set, func(old scenario.Setting) bool { return old.Key == s.Key }), s)
		}
	}
	return set
}

// exportLive writes the same files for the live view.
func exportLive(dir string, f *fabric.Fabric) error {
	return exportAll(dir, f, outcome{Report: f.Report()}, nil)
}

// exportAll writes the files of `run --out`.
func exportAll(dir string, f *fabric.Fabric, result outcome, exprs []*metric.Expr) error {
	if err := export(dir, f, result); err != nil {
		return err
	}
	opening := f.Tape().Scenario()
	file, text, set := opening.Source()
	html, plots := newReport(shortName(file), about(text)), digest.Plots(digest.Run{Fabric: f, Report: result.Report})
	if len(set) > 0 || len(f.Tape().Edits()) > 0 { // the comment may no longer be true
		html.Subtitle = "With " + wordSettings(slices.Concat(set, edited(f.Tape())))
	}
	addVerdict(html, thisReplay, f.Verdict())
	var cards []figure.Card
	for _, fig := range digest.Figures(result.Report) {
		if fig.Value != nil && slices.Contains(digest.Chief(), fig.Key) {
			cards = append(cards, figure.Card{Label: fig.Label, Value: fig.Axis().Format(*fig.Value)})
		}
	}
	html.Cards(cards...)
	html.Plots(plots...)
	html.Heading("Results")
	summary(result, exprs).copyTo(html)
	for _, warning := range opening.Warnings() {
		html.Text("Warning: " + warning)
	}
	if edits := f.Frame(fabric.View{Points: 1}).Edits; len(edits) > 0 {
		html.Heading("Changes during the run")
		t := figure.Table{Align: "ll", Head: []string{"time", "change"}}
		for _, e := range edits {
			t.Rows = append(t.Rows, []string{e.At.String(), e.Text})
		}
		html.Table(t)
	}
	addScenario(html, file, text, set)
	return saveReport(dir, html, plots)
}
