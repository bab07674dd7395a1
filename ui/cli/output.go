package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
	"github.com/fabriclab/fabriclab/ui/internal/figure"
)

// page gathers a command's text, to be written in one piece. All that is put
// on it is made printable.
type page struct {
	text strings.Builder
	// parts holds its lines and tables again, for HTML.
	parts []pagePart
}

type pagePart struct {
	heading, line, align string
	rows                 [][]string
}

func (p *page) linef(format string, args ...any) {
	line := fmt.Sprintf(format, args...)
	p.text.WriteString(textfile.Printable(line) + "\n")
	p.parts = append(p.parts, pagePart{line: line})
}

func (p *page) blank() { p.text.WriteByte('\n') }

// section parts what follows from what came before, in HTML by a heading.
func (p *page) section(heading string) {
	p.blank()
	p.parts = append(p.parts, pagePart{heading: heading})
}

// prose adds text of several lines, indented.
func (p *page) prose(indent, text string) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		p.linef("%s", strings.TrimRight(indent+line, " \r\n"))
	}
}

// table adds rows in columns. align has an 'l' or an 'r' for each column.
func (p *page) table(align string, rows [][]string) {
	widths := columnWidths(len(align), rows)
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			gap := strings.Repeat(" ", widths[i]-ansi.StringWidth(textfile.Printable(cell)))
			if align[i] == 'r' {
				line += gap + cell + "  "
			} else {
				line += cell + gap + "  "
			}
		}
		p.text.WriteString(textfile.Printable(strings.TrimRight(line, " ")) + "\n")
	}
	p.parts = append(p.parts, pagePart{align: align, rows: rows})
}

func columnWidths(columns int, rows [][]string) []int {
	widths := make([]int, columns)
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], ansi.StringWidth(textfile.Printable(cell)))
		}
	}
	return widths
}

// wideTable adds a table in as many parts as keep it within a width, if that is
// not zero. Each part repeats the first column.
func (p *page) wideTable(align string, rows [][]string, width int) {
	widths := columnWidths(len(align), rows)
	for from, to := 1, 1; from < len(align); from = to {
		for used := widths[0]; to < len(align) && (to == from || width == 0 || used+2+widths[to] <= width); to++ {
			used += 2 + widths[to]
		}
		part := make([][]string, len(rows))
		for i, row := range rows {
			part[i] = append([]string{row[0]}, row[from:to]...)
		}
		if from > 1 {
			p.blank()
		}
		p.table(align[:1]+align[from:to], part)
	}
}

// copyTo adds the lines and tables to an HTML page. The first row of a table
// is its head, unless it has only labels and their texts.
func (p *page) copyTo(html *figure.Page) {
	for _, part := range p.parts {
		switch {
		case part.heading != "":
			html.Heading(part.heading)
		case len(part.rows) == 0:
			html.Text(part.line)
		case part.align == "ll":
			html.Table(figure.Table{Align: part.align, Rows: part.rows})
		default:
			html.Table(figure.Table{Align: part.align, Head: part.rows[0], Rows: part.rows[1:]})
		}
	}
}

// screenOf returns the width and the colours that a picture may use.
func screenOf(out io.Writer) (width int, depth chart.Depth) {
	const usual, widest = 80, 120
	width, depth = usual, chart.NoColour
	if isTerminal(out) {
		width, depth = min(cmp.Or(terminalWidth(out), usual), widest), chart.DetectDepth(os.Environ())
	}
	return width, depth
}

// terminalWidth is zero for a file or a pipe.
func terminalWidth(out io.Writer) int {
	if f, ok := out.(*os.File); ok {
		if w, _, err := term.GetSize(f.Fd()); err == nil {
			return w
		}
	}
	return 0
}

// grid adds a picture, in colour if it is bound for a terminal.
func (p *page) grid(out io.Writer, g *chart.Grid) {
	if isTerminal(out) {
		p.text.WriteString(g.Render() + "\n")
	} else {
		p.text.WriteString(g.Plain() + "\n")
	}
}

func (p *page) send(cmd *cobra.Command) error {
	_, err := io.WriteString(cmd.OutOrStdout(), p.text.String())
	return err
}

func writeJSON(w io.Writer, v any) error {
	enc := textfile.NewJSONEncoder(w)
	enc.SetIndent("", "  ")
	return enc.Encode(v)
}

// notef tells the user something that is not a result.
func notef(cmd *cobra.Command, format string, args ...any) {
	fmt.Fprintln(cmd.ErrOrStderr(), textfile.Printable(fmt.Sprintf(format, args...)))
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(f.Fd())
}
