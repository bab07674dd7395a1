package tui

import "testing"

const twoHosts = "[topology]\nkind = 'star'\nhosts = 2\n"

func playToTheEnd(t *testing.T, text string) *driver {
	t.Helper()
	d, _ := play(t, text)
	d.app.session.runner.RunWhole()
	d.until("the end", d.app.session.ended)
	return d
}

func TestJobsAloneTakeThePlaceOfFlows(t *testing.T) {
	d := playToTheEnd(t, twoHosts+"[mpi]\nprogram = '''\n0 compute 30us\n1 compute 10us\nall allreduce 8B\n'''\n")
	d.resize(80, 24)
	d.sees("3 Apps", "Timeline", "MPI functions", "time in MPI", "of it in MPI")
	for _, key := range []string{"1", "2", "3", "]", "]", "]", "4", "5"} {
		d.press(key)
		d.lacks("flow")
		d.lacks("Controller")
	}
	d.press("3", "]", "]", "j")
	d.sees("Rank 1 on h1", "10 µs")
}

func TestTheTimelineKeepsItsFutureWhenRewound(t *testing.T) {
	d := playToTheEnd(t, twoHosts+"[mpi]\nprogram = '''\nall compute 10us\n0 compute 90us\nall barrier\n'''\n")
	s := d.app.session
	whole := s.snap.Frame.MPI.Timelines[1].Steps
	s.runner.Seek(s.snap.Reached / 20)
	d.until("the cursor", func() bool { return s.snap.Rewound && s.snap.Frame.Now == s.snap.Cursor })
	m := s.snap.Frame.MPI
	if middle := len(whole) / 2; m.Jobs[0].MPIUS != 0 || m.Timelines[1].Steps[middle] != whole[middle] || whole[middle].Function != "MPI_Barrier" {
		t.Errorf("before the barrier the job has %v µs in MPI, and its timeline %+v", m.Jobs[0].MPIUS, m.Timelines[1].Steps[middle])
	}
}

func TestTwoJobsAreToldApart(t *testing.T) {
	d := playToTheEnd(t, twoHosts+"[mpi]\nworkload = 'ping-pong'\niterations = 2\n[[jobs]]\nname = 'gold'\n[[jobs]]\nname = 'tin'\n[[flows]]\nfrom = 'h0'\nto = 'h1'\nsize = 1000\n")
	d.resize(80, 24)
	d.sees("3 Flows", "6 Apps", "7 Controller")
	d.press("6")
	d.sees("gold 1", "tin 1", "MPI functions of gold")
	d.press("a")
	d.sees("MPI functions of tin")
}

func TestAStuckJobSaysWhoWaitsForWhom(t *testing.T) {
	d := playToTheEnd(t, twoHosts+"[mpi]\nprogram = '''\nall send +1 64KiB\nall recv -1 64KiB\n'''\n")
	d.sees("MPI deadlock", "rank 0 waits in MPI_Send for rank 1", "0 → 1 → 0")
}

func TestJobsAloneGetNoEmptyPanel(t *testing.T) {
	a, err := newPlayApp("phase", nil, Options{Paused: true})
	d := drive(t, a, err)
	d.resize(140, 50)
	d.sees("Timeline", "Latest", "No marks, pauses")
	if indexOf(d.app.session.overview.panels, "rate") >= 0 {
		t.Error("the rates of flows are offered, and there are none")
	}
}
