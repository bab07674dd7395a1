package labs

import (
	"encoding/json"
	"math"
	"testing"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/fabric/metric"
)

// FuzzAnswer holds that any answer is refused, or is a number that can be shown and stored.
func FuzzAnswer(f *testing.F) {
	for _, seed := range []string{"3.39 kW", "62,000 µs", "1/16", "5 %", "1e300 TW", "12.5GB/s", "2×", "nan", "1,5 KB"} {
		f.Add(seed)
	}
	questions := []*Question{{units: []string{"W", "watts"}}, {units: []string{"GHz"}}, {}, {}, {}, {}}
	for i, like := range []metric.Value{{Kind: setting.KindTime}, {Kind: setting.KindSize}, {Kind: setting.KindRate}, {Share: true}} {
		questions[i+2].value.like = like
	}
	f.Fuzz(func(t *testing.T, answer string) {
		for _, q := range questions {
			v, err := q.readNumber(answer)
			if err != nil && textfile.Printable(err.Error()) != err.Error() || err == nil && (math.IsNaN(v.Number) || math.IsInf(v.Number, 0)) {
				t.Errorf("%q gives %s, %q", answer, q.word(v), err)
			}
		}
	})
}

// FuzzRecord reads the files in which a workspace keeps its progress.
func FuzzRecord(f *testing.F) {
	for _, seed := range []string{`{"format":1,"student":"s1","answer":"2"}`, "null", `{"format":9,"answer":[]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := parseRecord("f", text); err == nil && !json.Valid([]byte(text)) {
			t.Errorf("%q is taken", text)
		}
	})
}

// FuzzFill puts a student's numbers into any text, in each style.
func FuzzFill(f *testing.F) {
	for _, seed := range []string{"$rate ${$delay * 2} $$ $ ${", `"$word" $loop`, "${$rate / 0} ${round($delay, $delay - $delay)}", "${(}${$}", "${$twice * 1e300}"} {
		f.Add(seed)
	}
	at := &textfile.Entry{}
	n := numbers{names: map[string]number{"twice": {at: at, text: "2 * $delay", derived: true}}}
	for name, text := range map[string]string{"rate": "10M", "delay": "1ms", "share": "5%", "word": "a$rate", "loop": "$loop"} {
		n.names[name] = number{at: at, text: text, value: typed(text)}
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, how := range []style{asSetting, asProse, asExpression} {
			if _, err := n.fillFile("f", text, how); err != nil && textfile.Printable(err.Error()) != err.Error() {
				t.Errorf("the error is %q", err)
			}
		}
	})
}
