package scenario

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/fabric/internal/plan"
)

// maxListSize leaves room for the flows.csv of a run of a million flows.
const maxListSize = 200_000_000

// listedFlow is one row of a flow list. What the row leaves out is zero, or −1 for a priority.
type listedFlow struct {
	name        string
	src, dst    string
	size        engine.Bytes
	start, stop engine.Time
	priority    int8
}

// listReader reads a list of flows from CSV.
type listReader struct {
	table   *flowTable
	net     *network
	text    string
	comma   rune
	numbers numberStyle
	// at is the row being read. Its source is filled in for a fault.
	at      origin
	header  []string
	columns []column
	// algo is the first in that column, and mixed is true once another has followed.
	algo  string
	mixed bool
	// warnings name the columns that are not read.
	warnings []string
}

// openList reads the bytes of the table's CSV file, and returns the most flows that they can make.
func (t *flowTable) openList(d *document) (_ int64, err error) {
	if err := t.refuse("the flows are listed in a file", "from", "to", "pattern", "count", "stagger", "load", "sizes"); err != nil {
		return 0, err
	}
	if t.list, err = t.readFile(d, "csv", maxListSize); err != nil {
		return 0, err
	}
	rows := max(textfile.CountLines(t.list)-1, 0)
	if rows > maxFlows {
		return 0, t.at("csv").fault(fmt.Sprintf("the list is longer than the limit of %d rows", maxFlows), "shorten it")
	}
	return int64(rows) * int64(len(t.launches)), nil
}

// readList reads the rows of the file that openList opened.
func (t *flowTable) readList(net *network) error {
	text, err := textfile.Decode(t.list)
	if err != nil {
		return err
	}
	r := listReader{table: t, net: net, text: textfile.UnixLines(text), at: origin{pos: setting.Pos{File: t.file.path}}}
	t.file.flows, err = r.read()
	if fault, ok := errors.AsType[*setting.Error](err); ok && fault.File == t.file.path && fault.Line > 0 {
		fault.Source, _, _ = strings.Cut(r.after(fault.Line-1), "\n")
	}
	t.file.warnings = r.warnings
	t.checkColumns()
	return err
}

// after returns the text that follows the first n lines.
func (r *listReader) after(n int) string {
	rest := r.text
	for range n {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return rest
}

func records(text string, comma rune) *csv.Reader {
	in := csv.NewReader(strings.NewReader(text))
	in.Comma, in.Comment, in.FieldsPerRecord, in.ReuseRecord = comma, '#', -1, true
	in.LazyQuotes, in.TrimLeadingSpace = true, comma != '\t'
	return in
}

func (r *listReader) read() (flows []listedFlow, err error) {
	if err := r.findHeader(); err != nil {
		return nil, err
	}
	above := r.at.pos.Line
	rows := r.after(above)
	r.numbers = numberStyle{at: &r.at, decimalComma: r.comma != ',' && hasDecimalComma(rows)}
	for in := records(rows, r.comma); ; {
		cells, err := in.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, r.at.fault("cannot read the row after this one: "+err.Error(), "check its quotes")
		}
		line, _ := in.FieldPos(0)
		r.at.pos.Line = above + line
		if cells = trimCells(cells); len(cells) == 0 || slices.Equal(cells, r.header) {
			continue
		}
		flow, err := r.row(cells)
		if err != nil {
			return nil, err
		}
		flows = append(flows, flow)
	}
	if len(flows) == 0 {
		return nil, r.at.fault("the file lists no flows", "add a row for each, below this header")
	}
	return flows, nil
}

// trimCells takes the space from around each cell, and empty cells from the end.
func trimCells(cells []string) []string {
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// findHeader finds the first line that names a sender and a receiver, which
// also shows what parts the cells. Lines above it are a title.
func (r *listReader) findHeader() error {
	names := columnNames()
	const mostAbove, longest = 100, 10_000
	lines := strings.SplitN(r.text, "\n", mostAbove+1)
	for i, line := range lines[:min(len(lines), mostAbove)] {
		line = line[:min(len(line), longest)]
		for _, r.comma = range ",;\t| " {
			cells, _ := records(strings.TrimLeft(line, "#"), r.comma).Read() // what cannot be read is no header
			r.header, r.columns = trimCells(cells), r.columns[:0]
			for _, cell := range r.header {
				r.columns = append(r.columns, columnFor(cell, names))
			}
			// A sentence may well hold "from" and "to".
			prose := r.comma == ' ' && slices.ContainsFunc(r.columns, func(c column) bool { return c.field == "" })
			if r.has("src") && r.has("dst") && !prose {
				r.at.pos.Line = i + 1
				return r.checkHeader()
			}
		}
	}
	r.at.pos.Line = 1
	return r.at.fault("no line names the columns src and dst", "begin the file with a header such as src,dst,size,start_us")
}

func (r *listReader) has(field string) bool {
	return slices.ContainsFunc(r.columns, func(c column) bool { return c.field == field })
}

func (r *listReader) checkHeader() error {
	seen := map[string]string{}
	for i, c := range r.columns {
		heading := setting.Quote(r.header[i])
		switch {
		case c.field == "" && r.header[i] != "":
			// A misspelt column would otherwise leave every flow with the default.
			for _, word := range headingWords(r.header[i]) {
				if near, ok := setting.Suggest(word, slices.Sorted(maps.Keys(columnNames()))); ok && slices.Contains([]string{"size", "start", "stop", "priority"}, near) && !r.has(near) {
					return r.at.fault("unknown column "+heading, "name it "+near+", with any unit after it as in start_us or size_kb, or remove it")
				}
			}
			r.warnings = append(r.warnings, r.at.warning("the column "+heading+" is not read"))
		case c.field == "" || c.field == resultColumn:
		case seen[c.field] != "":
			return r.at.fault("the columns "+seen[c.field]+" and "+heading+" mean the same", "keep one")
		}
		seen[c.field] = heading
	}
	if !r.has("size") && !r.has("stop") && !r.table.has("size") && !r.table.has("stop") {
		return r.at.fault("there is no column of sizes", "add one named size or bytes, or give the [[flows]] table a size")
	}
	return nil
}

func (r *listReader) row(cells []string) (f listedFlow, err error) {
	if len(cells) > len(r.columns) {
		return f, r.at.fault(fmt.Sprintf("this row has %d cells, and the header %d", len(cells), len(r.columns)), "name every column, and put no comma in a number")
	}
	f.priority = -1
	for i, c := range r.columns {
		text := ""
		if i < len(cells) {
			text = cells[i]
		}
		optional := c.field != "src" && c.field != "dst" && c.field != "start"
		if text == "" && !optional {
			return f, r.at.fault("this row has no "+textfile.Printable(r.header[i]), "fill it in, or remove the row")
		}
		if text != "" {
			if err := r.cell(&f, c, text); err != nil {
				return f, err
			}
		}
	}
	src, dst := r.net.nodes[f.src], r.net.nodes[f.dst]
	switch {
	case src == dst:
		return f, r.at.fault(f.src+" would send to itself", "change its receiver, or remove the row")
	case !r.net.islands.Joined(src, dst):
		return f, r.at.fault(f.src+" cannot reach "+f.dst, "join them through switches; hosts do not forward")
	case f.size == 0 && f.stop == 0 && !r.table.has("size") && !r.table.has("stop"):
		return f, r.at.fault("this flow has neither a size nor a stop", "give it one, or remove the row")
	case f.stop != 0 && f.stop <= f.start:
		return f, stopsTooSoon(&r.at, f.start, f.stop)
	}
	return f, nil
}

func (r *listReader) cell(f *listedFlow, c column, text string) (err error) {
	var n int64
	numbers := r.numbers
	switch c.field {
	case "src":
		f.src, err = r.host(text)
	case "dst":
		f.dst, err = r.host(text)
	case "size":
		n, err = numbers.quantity(size("size", 1, engine.TB, ""), text, cmp.Or(c.unit, 1))
		f.size = engine.Bytes(n)
	case "start":
		n, err = numbers.quantity(instant("start", 0, maxTime, ""), text, c.unit)
		f.start = engine.Time(n)
	case "stop":
		n, err = numbers.quantity(instant("stop", 1, maxTime, ""), text, c.unit)
		f.stop = engine.Time(n)
	case "priority":
		n, err = numbers.quantity(count("priority", 0, plan.Priorities-1, ""), text, 1)
		f.priority = int8(n)
	case "algo":
		if r.algo = cmp.Or(r.algo, text); text != r.algo && !r.mixed {
			r.mixed = true
			r.warnings = append(r.warnings, r.at.warning("these flows differ in algo, but all will use their table's; give each algorithm a table and a list of its own"))
		}
	case "name":
		// Exported files guard what a spreadsheet would take for a formula.
		if f.name = text; strings.IndexAny(text, "=+-@") == 1 && text[0] == '\'' {
			f.name = text[1:]
		}
		f.name = strings.Clone(f.name) // so as not to hold on to the row
		err = checkName(f.name, &r.at)
	}
	return err
}

// host returns the name of the host that "h3", "H3" or "3" stands for.
func (r *listReader) host(text string) (string, error) {
	name := strings.ToLower(text)
	if n, err := strconv.ParseFloat(name, 64); err == nil && n >= 0 && n < maxHosts {
		name = "h" + strconv.FormatFloat(n, 'f', -1, 64)
	}
	id, err := r.net.node(name, true, &r.at)
	if err != nil {
		return "", err
	}
	return r.net.Nodes[id].Name, nil
}

// expandList adds a table's listed flows, whose times count from the launch.
func (tr *traffic) expandList(t *flowTable, group int32, l launch, net *network) (err error) {
	name, size, priority := t.get("name").Text(), t.get("size").Size(), uint8(t.get("priority").Count())
	for _, row := range t.file.flows {
		flow := plan.Flow{
			Name: cmp.Or(row.name, name), Group: group, Src: net.nodes[row.src], Dst: net.nodes[row.dst],
			Priority: priority, Size: cmp.Or(row.size, size), Start: l.start + row.start, Stop: l.stop,
		}
		if row.priority >= 0 {
			flow.Priority = uint8(row.priority)
		}
		if row.stop != 0 {
			flow.Stop = min(flow.Stop, l.start+row.stop)
		}
		if flow.Start >= flow.Stop {
			return stopsTooSoon(l.stopAt, flow.Start, flow.Stop)
		}
		if flow.Size == 0 && flow.Stop == engine.Never {
			tr.endless = cmp.Or(tr.endless, t.at(""))
		}
		if err = t.connect(net, &flow); err != nil {
			return err
		}
		tr.priorities |= 1 << flow.Priority
		tr.flows = append(tr.flows, flow)
	}
	return nil
}
