package figure

import (
	"bytes"
	"cmp"
	_ "embed" // the page's template
	"html/template"
	"io"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"

	"github.com/fabriclab/fabriclab/engine/textfile"
)

//go:embed page.html
var pageTemplate string

// Page is one HTML file that needs no other, runs no script, and prints well.
// Its methods add blocks from the top down. All that they are given stays text,
// but for the marks of Markdown.
type Page struct {
	Title, Subtitle, Footer string

	blocks []block
	err    error
}

// Card is a headline figure.
type Card struct{ Label, Value string }

// Table is rows of text.
type Table struct {
	// Align has an 'l' or an 'r' for each column.
	Align string
	// Head names the columns. Without it, the first column names the rows.
	Head []string
	Rows [][]string
	// Strong, if not nil, picks the cells to stress.
	Strong func(row, column int) bool
}

// block is one part of a page; one field is set.
type block struct {
	Heading, Text, Alert, Code string
	Prose                      template.HTML
	Cards                      []Card
	Rows                       [][]tableCell
	Plots                      []inlinePlot
	Ruled                      int
}

type tableCell struct {
	Text                string
	Head, Right, Strong bool
}

// Bar reports whether the cell is a bar of a histogram.
func (c tableCell) Bar() bool { return strings.HasPrefix(c.Text, "█") }

type inlinePlot struct {
	Title string
	SVG   template.HTML
}

// Heading begins a section.
func (p *Page) Heading(text string) { p.add(block{Heading: textfile.Printable(text)}) }

// Text adds a paragraph.
func (p *Page) Text(text string) { p.add(block{Text: textfile.Printable(text)}) }

// Alert adds a paragraph that a reader must not miss.
func (p *Page) Alert(text string) { p.add(block{Alert: textfile.Printable(text)}) }

// Code adds lines in a fixed-width font.
func (p *Page) Code(text string) { p.add(block{Code: strings.TrimSpace(text)}) }

// Cards adds a row of headline figures.
func (p *Page) Cards(cards ...Card) { p.add(block{Cards: cards}) }

// Ruled adds empty lines to write on.
func (p *Page) Ruled(lines int) { p.add(block{Ruled: lines}) }

// Markdown adds prose, with tables. HTML in it is left out.
func (p *Page) Markdown(source string) {
	var html strings.Builder
	p.err = cmp.Or(p.err, goldmark.New(goldmark.WithExtensions(extension.Table)).Convert([]byte(source), &html))
	p.add(block{Prose: template.HTML(html.String())})
}

// Table adds a table.
func (p *Page) Table(t Table) {
	var rows [][]tableCell
	addRow := func(row int, texts []string) {
		cells := make([]tableCell, len(texts))
		for i, text := range texts {
			cells[i] = tableCell{textfile.Printable(text), row < 0 || i == 0 && t.Head == nil, t.Align[i] == 'r', row >= 0 && t.Strong != nil && t.Strong(row, i)}
		}
		rows = append(rows, cells)
	}
	if t.Head != nil {
		addRow(-1, t.Head)
	}
	for i, row := range t.Rows {
		addRow(i, row)
	}
	p.add(block{Rows: rows})
}

// Plots adds plots, two abreast where there is room.
func (p *Page) Plots(plots ...Plot) {
	var b block
	for _, plot := range plots {
		var svg strings.Builder
		p.err = cmp.Or(p.err, plot.Write(&svg, SVG))
		_, element, _ := strings.Cut(svg.String(), "<svg")
		b.Plots = append(b.Plots, inlinePlot{textfile.Printable(plot.Title), template.HTML("<svg" + element)})
	}
	p.add(b)
}

func (p *Page) add(b block) { p.blocks = append(p.blocks, b) }

// Write writes the page.
func (p *Page) Write(w io.Writer) error {
	if p.err != nil {
		return p.err
	}
	return template.Must(template.New("page").Parse(pageTemplate)).Execute(w, struct {
		Title, Subtitle, Footer string
		Blocks                  []block
	}{textfile.Printable(p.Title), textfile.Printable(p.Subtitle), textfile.Printable(p.Footer), p.blocks})
}

// Shows reports whether a page's HTML has in it the plot whose SVG file is given.
func Shows(html, svg string) bool {
	_, element, found := strings.Cut(svg, "<svg")
	return found && strings.Contains(html, element)
}

// Save writes the page to a file.
func (p *Page) Save(path string) error {
	var file bytes.Buffer
	if err := p.Write(&file); err != nil {
		return err
	}
	return textfile.Save(path, file.Bytes())
}
