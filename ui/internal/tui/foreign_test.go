package tui

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/fabriclab/fabriclab/fabric"
	"github.com/fabriclab/fabriclab/labs"
	"github.com/fabriclab/fabriclab/ui/internal/panel"
)

// orders holds control sequences that would retitle, clear and ring a terminal, and turn its text round.
const orders = "\x1b]0;retitled\x07\x1b[2J\u009b5m\u202e"

// obeysNothing checks that the only control sequences sent are styles.
func (d *driver) obeysNothing(view string) {
	d.Helper()
	text := regexp.MustCompile(`\x1b\[[0-9;]*m|\n`).ReplaceAllString(view, "")
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
		d.Fatalf("a control character is sent: %q", text)
	}
}

// foreignCourse writes the test course with wide characters and control sequences in its text.
func foreignCourse(t *testing.T) (dir string) {
	dir = scratch(t)
	check(t, os.CopyFS(dir, os.DirFS("testdata/course")))
	const quoted = `\u001b]0;retitled\u0007\u001b[2J`
	edit := func(name string, pairs ...string) {
		path := filepath.Join(dir, "pipe", name)
		save(t, path, strings.NewReplacer(pairs...).Replace(read(t, path)))
	}
	edit("lab.toml", "The pipe", "管道"+quoted, "Fill it", "填满管道 🚀", "link use", "链路利用率"+quoted,
		"Always", "总是"+quoted, "Will the link be busy?", "链路会一直忙吗？", "Look at the window.", "看窗口。"+quoted)
	edit("fill.md", "One host sends to another", "主机 h0 向另一台主机发送数据，发送速度受到**窗口**的限制；\n窗口越大，在途的数据就越多。&#27;[2J"+orders)
	return dir
}

func TestForeignTextInALab(t *testing.T) {
	course, err := labs.Load(os.DirFS(foreignCourse(t)))
	check(t, err)
	ws, err := labs.Create(scratch(t), course, "")
	check(t, err)
	d := openCourse(t, ws)
	for _, next := range [][]string{
		{"填满管道"}, {"链路会一直忙吗？", "enter"}, {"How much", "a", "enter"}, {"四十", "enter", "四十" + orders},
		{"Watch the run", "ctrl+u", "40KB", "enter"}, {"总是", "enter"}, {"看窗口", "h"},
	} {
		d.press(next[1:]...)
		d.sees(next[0])
		d.fits()
	}
	d.meddle("foreign")
}

func TestForeignTextInARun(t *testing.T) {
	script := filepath.Join(scratch(t), "控制器.star")
	save(t, script, `def on_ack(qp):
    qp.label("减速\x1b[2J")
    print("速率\x1b]0;retitled\x07", qp.rate)
`)
	d, _ := play(t, strings.Replace(incast, "h1..h3", "h1", 1)+"name = '训练任务'\nfile = '"+script+"'\n")
	d.resize(140, 40)
	d.press("+++++")
	for _, tab := range [][2]string{{"6", "速率"}, {"3", "训练任务"}, {"5", "训练任务"}, {"w", "Where the time went"}} {
		d.press(tab[0])
		d.sees(tab[1])
		d.fits()
	}
	d.meddle("foreign")
}

func TestChineseFillsItsLines(t *testing.T) {
	useInks()
	var lines []string
	for _, line := range newMarkdown().render("主机 h0 向另一台**主机发送**数据，速度\n受到 window 的限制。", 20) {
		lines = append(lines, strings.TrimSpace(ansi.Strip(line)))
	}
	if got, want := strings.Join(lines, "|"), "主机 h0 向另一台主机|发送数据，速度受到|window 的限制。"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := wrap("速率为100Gb/s。", 12); strings.TrimSpace(got[1]) != "100Gb/s。" {
		t.Errorf("a unit is broken: %q", got)
	}
}

// stain returns a copy of a list with control sequences in one text of each item.
func stain[T any](list []T, text func(*T) *string) []T {
	list = slices.Clone(list)
	for i := range list {
		*text(&list[i]) = "名" + orders + *text(&list[i])
	}
	return list
}

// stained returns a frame with names that no file would be allowed to give.
func stained(clean *fabric.Frame) *fabric.Frame {
	f, network := *clean, *clean.Network
	network.Nodes = stain(network.Nodes, func(n *fabric.Node) *string { return &n.Name })
	network.Ports = stain(network.Ports, func(p *fabric.Port) *string { return &p.Name })
	f.Network = &network
	f.Flows = stain(f.Flows, func(flow *fabric.FlowState) *string { return &flow.Label })
	f.Ports = stain(f.Ports, func(p *fabric.PortState) *string { return &p.Name })
	f.Links = stain(f.Links, func(l *fabric.LinkState) *string { return &l.Name })
	f.Log = stain(f.Log, func(e *fabric.LogEntry) *string { return &e.Text })
	f.Stages = stain(f.Stages, func(s *fabric.Stage) *string { return &s.Label })
	f.Deadlock = stain(f.Deadlock, func(name *string) *string { return name })
	if f.MPI != nil {
		mpi := *f.MPI
		mpi.Jobs = stain(mpi.Jobs, func(j *fabric.JobReport) *string { return &j.Name })
		f.MPI = &mpi
	}
	return &f
}

// keepsNamesAsText draws the view with control sequences in the names of its
// flows, jobs, hosts and ports. On the Overview it draws every panel so.
func (d *driver) keepsNamesAsText() {
	d.Helper()
	s := d.app.session
	if s == nil || s.snap.Frame == nil {
		return
	}
	clean, overview := s.snap.Frame, *s.overview
	defer func() { s.snap.Frame, *s.overview = clean, overview }()
	s.snap.Frame = stained(clean)
	d.fits()
	if d.app.front() == screen(s) && s.lesson == nil && !s.predicting() && !strings.Contains(d.screen(), "名") {
		d.Errorf("no name is shown in\n%s", d.screen())
	}
	for _, p := range panel.All() {
		if s.tab == 0 && s.lesson == nil && p.Relevant(clean) {
			s.overview.selected, s.overview.zoomed = p, true
			d.obeysNothing(d.app.View())
		}
	}
}

func TestAFileCannotNameAnythingWithControlSequences(t *testing.T) {
	d, path := play(t, incast)
	d.until("the file to be read", func() bool { return len(d.app.session.files.queue) == 0 })
	const star = "topology = { kind = 'star', hosts = 2 }\n"
	for _, name := range []string{`\u001b]0;retitled\u0007\u009b2J\u202e`, orders} { // escaped, and raw
		for what, text := range map[string]string{
			"flow": star + `flows = [{ name = "f` + name + `", from = "h0", to = "h1" }]`,
			"job":  star + `jobs = [{ name = "j` + name + `", workload = "stream" }]`,
			"host": `topology = { kind = "custom", links = [{ a = "h0", b = "h` + name + `" }] }`,
		} {
			save(t, path, text+"\n")
			d.until("the "+what+"'s name to be refused", func() bool {
				return d.app.session.files.problem != nil && strings.Contains(d.screen(), "retitled")
			})
			d.fits()
			save(t, path, incast)
			d.until("the error to clear", func() bool { return d.app.session.files.problem == nil })
		}
	}
}
