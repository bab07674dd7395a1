package engine

import "testing"

func TestTimesSideBySideCanBeToldApart(t *testing.T) {
	for _, c := range []struct {
		a, b Time
		want string
	}{
		{0, 4_180_000, "0 s, 4.18 µs"},
		{20 * Microsecond, 30 * Microsecond, "20 µs, 30 µs"},
		{12_601_230_000, 12_605_410_000, "12.6012 ms, 12.6054 ms"},
		{12_649_000_000, 12_651_000_000, "12.649 ms, 12.651 ms"},
		{999_900_000, 1_000_100_000, "999.9 µs, 1.0001 ms"},
		{100 * Second, 100*Second + 1, "100 s, 100.000000000001 s"},
		{12_601_230_000, 12_601_230_000, "12.6 ms, 12.6 ms"},
		{Millisecond, Never, "1 ms, never"},
	} {
		if got := c.a.Beside(c.b) + ", " + c.b.Beside(c.a); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
