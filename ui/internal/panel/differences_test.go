package panel

import (
	"testing"

	"github.com/fabriclab/fabriclab/fabric"
)

func TestDifferencesIgnoreFractionsOfAByte(t *testing.T) {
	queue := func(mean float64) *fabric.Report {
		return &fabric.Report{Stopped: fabric.Duration, Ports: []fabric.PortReport{{Name: "p", QueueMeanBytes: mean}}}
	}
	if rows := differences(queue(0.3), queue(0.08), "p"); len(rows) != 0 {
		t.Errorf("queues that both read 0 B give %+v", rows)
	}
	if rows := differences(queue(0.6), queue(1.4), "p"); len(rows) != 1 || rows[0].change != "same" {
		t.Errorf("queues that both read 1 B give %+v", rows)
	}
}

func TestAChangeIsNeverRoundedToAllOrNothing(t *testing.T) {
	for is, want := range map[float64]string{0: "-100%", 25: "÷4K", 50_000: "-50%", 100_001: "<0.1%"} {
		if got := change(100_000, is); got != want {
			t.Errorf("from 100,000 to %v is %q, want %q", is, got, want)
		}
	}
}
