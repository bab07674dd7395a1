package fabric

import (
	"encoding/csv"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/fabriclab/fabriclab/algos"
	"github.com/fabriclab/fabriclab/fabric/scenario"
)

// effect is one line of testdata/effects.txt, which explains them.
type effect struct {
	verb, set string
	given     []string
}

func (e effect) key() string {
	key, _, _ := strings.Cut(e.set, "=")
	return key
}

// declared names what the line is about, as declaredSettings does.
func (e effect) declared() string {
	name, isParam := strings.CutPrefix(e.key(), "cc.params.")
	for _, word := range slices.Backward(e.given) {
		if algo, ok := strings.CutPrefix(word, "cc.algo="); ok && isParam {
			return algo + " " + name
		}
	}
	key := regexp.MustCompile(`\.\w+:\w+\.`).ReplaceAllString(e.key(), ".") // less the name of a link
	return regexp.MustCompile(`\.\d+\.`).ReplaceAllString(key, ".N.")
}

// declaredSettings says of each setting and parameter whether it is live.
func declaredSettings() map[string]bool {
	live := map[string]bool{}
	for _, d := range scenario.Settings() {
		live[d.Key] = d.Live
	}
	for _, a := range algos.Builtin() {
		for _, d := range a.Params {
			live[a.Name+" "+d.Key] = true
		}
	}
	return live
}

func readEffects(t *testing.T) (all []effect) {
	t.Helper()
	text, err := os.ReadFile("testdata/effects.txt")
	if err != nil {
		t.Fatal(err)
	}
	reader := csv.NewReader(strings.NewReader(string(text)))
	reader.Comma, reader.Comment, reader.FieldsPerRecord = ' ', '#', -1
	rows, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	names := map[string][]string{}
	for _, row := range rows {
		e := effect{verb: row[0], set: row[1]}
		for _, word := range row[2:] {
			if names[word] == nil || e.verb == "waits" {
				e.given = append(e.given, word)
			} else {
				e.given = append(e.given, names[word]...)
			}
		}
		if e.verb == "let" {
			names[e.set] = e.given
			continue
		}
		if all = append(all, e); strings.HasPrefix(e.set, "mpi.") && !strings.Contains(strings.Join(e.given, " "), "jobs.") {
			words := append([]string{e.set}, e.given...)
			for i, word := range words {
				if field, ok := strings.CutPrefix(word, "mpi."); ok {
					words[i] = "jobs.0." + field
				}
			}
			all = append(all, effect{e.verb, words[0], words[1:]})
		}
	}
	return all
}

// effectFiles returns the files that the lines name.
func effectFiles() fstest.MapFS {
	channel := "# GHz S DB R 50\n"
	for i := 1; i <= 12; i++ {
		channel += fmt.Sprintf("%d -20 0 %d %d %[2]d %[3]d -20 0\n", 5*i, -i, -20*i)
	}
	pairs := "# GHz S RI R 50\n" // through paths 1→2 and 3→4, and weaker ones 1→3 and 2→4
	for i := 1; i <= 12; i++ {
		pairs += fmt.Sprintf("%d 0 0 .6 0 .1 0 0 0\n.6 0 0 0 0 0 .1 0\n.1 0 0 0 0 0 .6 0\n0 0 .1 0 .6 0 0 0\n", 5*i)
	}
	files := fstest.MapFS{}
	for name, text := range map[string]string{
		"half.star": "def init(qp):\n    qp.rate = qp.line_rate / 2\n", "controls/cc_algo": "dctcp\n",
		"a.csv": "src,dst,size\nh1,h0,1KB\n", "b.csv": "src,dst,size\nh1,h0,2KB\n", "a.cdf": "1000 0\n2000 1\n", "b.cdf": "1000 0\n9000 1\n",
		"a.trace": "a.ranks\n", "a.ranks": "0 sleep 1e-6\n0 compute 1000\n1 compute 200\n", "b.trace": "b.ranks\n", "b.ranks": "0 barrier\n1 barrier\n",
		"two.s2p": channel, "four.s4p": pairs,
	} {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return files
}

func TestNoSettingIsIgnored(t *testing.T) {
	files, outcomes := effectFiles(), map[string]string{}
	load := func(t *testing.T, set []string) (*scenario.Scenario, error) {
		t.Helper()
		return scenario.ParseIn(files, "test.toml", "", settings(t, set...)...)
	}
	outcome := func(t *testing.T, given []string, more ...string) string {
		t.Helper()
		set := slices.Concat(given, more)
		id := strings.Join(set, " ")
		if outcomes[id] == "" {
			s, err := load(t, set)
			if err != nil {
				t.Fatal(err)
			}
			if i := slices.IndexFunc(s.Warnings(), saysIdle); i >= 0 && len(more) > 0 {
				t.Error(s.Warnings()[i])
			}
			outcomes[id] = encode(t, finish(t, New(s)))
			for _, c := range s.Cues() { // which are for the live view
				outcomes[id] += fmt.Sprint(c.At, c.On, c.Speed, c.Panels, c.Caption)
			}
		}
		return outcomes[id]
	}

	live, shown := declaredSettings(), map[string]bool{"format": true} // which has only one value
	for _, e := range readEffects(t) {
		if e.verb == "walk" || e.verb == "waits" {
			continue
		}
		shown[e.declared()] = shown[e.declared()] || e.verb != "idle"
		t.Run(e.verb+" "+e.declared(), func(t *testing.T) {
			if e.verb == "idle" {
				if _, err := load(t, e.given); err != nil {
					t.Fatal(err)
				}
				s, err := load(t, append(e.given, e.set))
				field := e.key()[strings.LastIndex(e.key(), ".")+1:]
				if err == nil && !slices.ContainsFunc(s.Warnings(), func(w string) bool { return saysIdle(w) && strings.Contains(w, field) }) {
					t.Errorf("%s is accepted without a word", e.set)
				}
				return
			}
			if outcome(t, e.given, e.set) == outcome(t, e.given) {
				t.Errorf("%s changes nothing", e.set)
			}
			// Both runs have an event, so that only what it sets can tell them apart.
			during := slices.Concat(e.given, []string{"events.0.at=1ps", "events.0.set.nic.rate_step=0G"})
			if live[e.declared()] && e.verb != "begins" && outcome(t, during, "events.0.set."+e.set) == outcome(t, during) {
				t.Errorf("%s is live, and changes nothing during a run", e.set)
			}
		})
	}
	for name := range live {
		if !shown[name] {
			t.Errorf("no line of testdata/effects.txt shows what %s changes", name)
		}
	}
}

func saysIdle(warning string) bool { return strings.Contains(warning, "has no effect") }
