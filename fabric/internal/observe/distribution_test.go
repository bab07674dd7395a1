package observe

import "testing"

func TestPercentilesOfNegativeValues(t *testing.T) {
	var d Distribution
	for _, x := range []float64{3, -1, 0, -200} {
		d.add(x, 1)
	}
	for p, want := range map[float64]float64{25: -200, 50: -1, 75: 0, 100: 3} {
		if got, _ := d.Percentile(p); got != want {
			t.Errorf("p%v is %v, want %v", p, got, want)
		}
	}
}

func TestPercentilesAreWeighted(t *testing.T) {
	var d Distribution
	if _, ok := d.Percentile(50); ok {
		t.Error("an empty distribution has a median")
	}
	d.add(0, 50)
	d.add(1000, 49)
	d.add(5000, 1)
	for p, want := range map[float64]float64{0: 0, 50: 0, 51: 1000, 99: 1000, 99.5: 5000, 100: 5000} {
		if got, _ := d.Percentile(p); got != want {
			t.Errorf("p%v = %v, want %v", p, got, want)
		}
	}
}
