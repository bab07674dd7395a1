package setting

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
)

func TestParse(t *testing.T) {
	share := Decl{Key: "p", Kind: KindNumber, Min: Number(0), Max: Number(1)}
	mtu := Decl{Key: "mtu", Kind: KindSize, Min: Size(64), Max: Size(9216)}
	shape := Decl{Key: "kind", Kind: KindChoice, Choices: []string{"star", "fat-tree"}}
	count, flag := Decl{Key: "n", Kind: KindCount}, Decl{Key: "pfc", Kind: KindBool}
	for _, c := range []struct {
		decl Decl
		text string
		want Value
		err  string
	}{
		{share, "1/16", Number(0.0625), ""},
		{share, "7%", Number(0.07), ""},
		{share, "1", Number(1), ""},
		{share, "1.01", Value{}, `p = "1.01" is too large; use 0 to 1`},
		{share, "nan", Value{}, `p = "nan" is not a number; write a number such as 0.25, 1/16 or 5%`},
		{share, "1/0", Value{}, `p = "1/0" is not a number; write a number such as 0.25, 1/16 or 5%`},
		{mtu, "4KiB", Size(4096), ""},
		{mtu, "63", Value{}, `mtu = "63" is too small; use 64B to 9KiB`},
		{shape, "Fat_Tree", Choice("fat-tree"), ""},
		{shape, "satr", Value{}, `kind = "satr" is not known; did you mean "star"?`},
		{shape, "\x1b[2J", Value{}, `kind = "\x1b[2J" is not known; use star or fat-tree`},
		{count, "1e3", Count(1000), ""},
		{count, "9223372036854775807", Count(math.MaxInt64), ""},
		{count, "9223372036854775808", Value{}, `n = "9223372036854775808" has too many digits; use a smaller number`},
		{count, "2.5", Value{}, `n = "2.5" is not a whole number; write digits only, such as 4`},
		{flag, "OFF", Bool(false), ""},
		{flag, "2", Value{}, `pfc = "2" is neither true nor false; write true or false`},
	} {
		got, err := c.decl.Parse(c.text)
		message := ""
		if err != nil {
			message = err.Error()
		}
		if got != c.want || message != c.err {
			t.Errorf("%q gives %v, %q; want %v, %q", c.text, got, message, c.want, c.err)
		}
	}
}

func TestValuesAreWrittenAsTyped(t *testing.T) {
	for want, v := range map[string]Value{
		"400KB": Size(400_000), "1.6MB": Size(1_600_000), "4KiB": Size(4096), "1082B": Size(1082), "0B": Size(0), "4294967297B": Size(1<<32 + 1),
		"1.5us": Time(1_500_000), "24h": Time(86_400 * engine.Second), "12.5Gbps": Rate(12_500e6), "0.00390625": Number(1.0 / 256), "": {},
	} {
		if v.String() != want {
			t.Errorf("got %q, want %q", v, want)
		}
	}
}

func TestParseReadsBackWhatStringWrites(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		n := r.Int64N(1<<(1+r.IntN(30))) * []int64{1, 10, 1000, 1024, 1 << 20, 1e6, 1e9}[r.IntN(7)]
		for _, v := range []Value{
			Count(n), Size(engine.Bytes(n)), Time(engine.Time(n)), Rate(engine.Rate(n)), Bool(n%2 == 0),
			Number(math.Ldexp(r.Float64(), r.IntN(200)-100)),
		} {
			if back, err := (Decl{Kind: v.Kind()}).Parse(v.String()); err != nil || back != v {
				t.Fatalf("%#v is written %q, which reads as %#v, %v", v, v, back, err)
			}
		}
	}
}

func TestFormat(t *testing.T) {
	for want, got := range map[string]string{
		"412 KB": KindSize.Format(412_300.5), "41.2 µs": KindTime.Format(41.2e-6), "97 Gb/s": KindRate.Format(97e9), "0.973": KindNumber.Format(0.97321),
		"1,204": KindCount.Format(1204), "-1,000,001": KindCount.Format(-1_000_001), "-": KindSize.Format(math.NaN()), "1e30": KindTime.Format(1e30),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestSuggest(t *testing.T) {
	known := []string{"algo", "buffer", "loss_rate", "to", "kmin", "kmax"}
	for word, want := range map[string]string{
		"alog": "algo", "BUFER": "buffer", "loss": "loss_rate", "algorithm": "algo", "k_max": "kmax", "colour": "", "x": "",
	} {
		if got, ok := Suggest(word, known); got != want || ok != (want != "") {
			t.Errorf("%q suggests %q, want %q", word, got, want)
		}
	}
}

func TestExponentsAreAsPeopleWriteThem(t *testing.T) {
	for x, want := range map[float64]string{1.2e-7: "1.2e-7", 3e-10: "3e-10", 2e20: "2e20", 0.25: "0.25"} {
		if rounded, exact := KindNumber.Format(x), Number(x).String(); rounded != want || exact != want {
			t.Errorf("%v is written %s and %s", x, rounded, exact)
		}
	}
}
