package scenario

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/engine"
)

// star is the least scenario. Its last line is line 7, in a [[flows]] table.
const star = `[topology]
kind = "star"
hosts = 4
[[flows]]
from = "h1..h2"
to = "h0"
size = "1MB"
`

// settings reads "a=1 b=2".
func settings(text string) []Setting {
	var set []Setting
	for field := range strings.FieldsSeq(text) {
		s, _ := ParseSetting(field)
		set = append(set, s)
	}
	return set
}

func parse(t testing.TB, text, set string) *Scenario {
	t.Helper()
	s, err := Parse("f", text, settings(set)...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// expect checks the values in force, written "a=1 b=2".
func expect(t *testing.T, s *Scenario, want string) {
	t.Helper()
	for _, w := range settings(want) {
		if _, v, ok := s.Lookup(w.Key); !ok || v.String() != w.Value {
			t.Errorf("%s is %q (found: %v), want %q", w.Key, v, ok, w.Value)
		}
	}
}

func TestSpellingDoesNotMatter(t *testing.T) {
	clean := parse(t, star+`[switch]
ecn = { kmin = "100KB" }
[link."h1:s0"]
rate = "25Gbps"
[[events]]
at = "1ms"
set = { "switch.ecn.kmax" = "1MB" }`, "")
	messy := parse(t, strings.ReplaceAll(`Format = 1 # a comment

SWITCH.ECN.KMIN = 100_000
link."S0:H1#1".Rate = " 3.125 GB/s "
[[Events]]
At = "1000 µs"
Set.switch.ecn.kmax = "1000kb"
[[FLOWS]]
To = "H0"
From = "h1 .. h2"
Size = 1e6
priority = 3
[Topology]
Hosts = "4"
Kind = "STAR"
delay = "1000ns"`, "\n", "\r\n"), "")
	if changes := Diff(clean, messy); changes != nil {
		t.Errorf("they differ in %v", changes)
	}
	a, b := *clean.plan, *messy.plan
	a.Groups, b.Groups = nil, nil // they hold functions
	if !reflect.DeepEqual(a, b) {
		t.Errorf("the plans differ:\n%+v\n%+v", a, b)
	}
}

func TestSetReachesEverything(t *testing.T) {
	s := parse(t, star, `flows[0].size=2MB flows.0.from=[h2,h3] cc.params.window=5KB cc.algo=none topology.rate=25G Switch.ECN=off nic."h1..h2".mtu=500 `+
		`flows.1.from=h0 flows.1.to=h1 events.0.at=1ms events.0.set.link.loss_rate=1% duration='2ms'`)
	expect(t, s, "flows.0.size=2MB cc.params.window=5KB link.h3:s0.rate=25Gbps switch.s0.ecn.enabled=false nic.h2.mtu=500B nic.h3.mtu=1KB flows.1.to=h1 duration=2ms")
	if got := plainly(flowsOf(s), s.Edits()); got != "h2>h0 h3>h0 h0>h1[{1 ms [{link.loss_rate 1%}]}]" {
		t.Errorf("got %s", got)
	}
	expect(t, parse(t, star, "flows.0.size="), "flows.0.size=")
}

func TestLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, name := range ExampleNames() {
		e, _ := FindExample(name)
		if s, err := Load(strings.ToUpper(e.Name)); err != nil || s.Ends() != nil || len(s.Warnings()) > 0 || !strings.HasPrefix(e.Text, "# ") {
			t.Errorf("the example %s is not clean: %v", e.Name, err)
		}
	}
	// A file goes before the example of its name, but a folder does not.
	if err := os.WriteFile("incast", []byte("\xef\xbb\xbf"+star), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir("lossy", 0o700); err != nil {
		t.Fatal(err)
	}
	for name, hosts := range map[string]int{"incast": 4, "lossy": 2} {
		if s, err := Load(name); err != nil || s.plan.Graph.Hosts != hosts {
			t.Errorf("%s: %v", name, err)
		}
	}
	for name, want := range map[string]string{"deadlok": `did you mean the example "deadlock"?`, filepath.Join("no", "such"): "no file or example", ".": "folder"} {
		if _, err := Load(name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", name, err, want)
		}
	}
}

func TestEnds(t *testing.T) {
	for set, ends := range map[string]bool{
		"": true, "flows.0.size=": false, "flows.0.size= duration=1ms": true, "flows.0.size= flows.0.stop=1ms": true,
		"flows.0.size= flows.0.name=a events.0.at=1ms events.0.stop=a":                                                  true,
		"flows.0.size= flows.0.name=a flows.0.start=0 events.0.at=1ms events.0.stop=a events.1.at=2ms events.1.start=a": false,
	} {
		if err := parse(t, star, set).Ends(); (err == nil) != ends {
			t.Errorf("with %q, Ends gives %v", set, err)
		}
	}
}

func TestEditLeavesDefaultsWhereTheRunBegan(t *testing.T) {
	s := parse(t, star, "")
	edit := func(set string) *Scenario {
		next, err := s.Edit(settings(set)...)
		if err != nil {
			t.Fatal(err)
		}
		if next.plan.Graph != s.plan.Graph || &next.plan.Flows[0] != &s.plan.Flows[0] || next.plan.Groups[0].Algo != s.plan.Groups[0].Algo {
			t.Error("the edit has its own graph, flows or algorithm")
		}
		return next
	}
	// Headroom is 2 µs of the link, 3 packets of 1,082 bytes and 2 pause frames of 84.
	expect(t, edit("link.rate=10G"), "link.h0:s0.rate=10Gbps switch.ecn.kmin=400KB switch.buffer=32MB switch.headroom=28414B")
	expect(t, edit("link.rate=400G"), "switch.ecn.kmin=400KB switch.buffer=32MB switch.headroom=103414B")
	fresh, err := s.With(Setting{Key: "link.rate", Value: "10G"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, fresh, "switch.ecn.kmin=40KB switch.buffer=3.2MB switch.headroom=5914B")
	expect(t, s, "link.h0:s0.rate=100Gbps")

	for _, set := range []string{"nic.mtu=500", "flows.0.size=1", "switch.trim=false", "link.h0:s0.delay=2us", "seed=2", "flows.1.rate=1G", "events.0.at=1ms"} {
		if _, err := s.Edit(settings(set)...); err == nil || !strings.Contains(err.Error(), "cannot change during a run") {
			t.Errorf("editing %s gives %v", set, err)
		}
	}
}

func TestParametersFollowTheAlgorithm(t *testing.T) {
	const text = star + `[[flows]]
from = "h3"
to = "h0"
algo = "dctcp"
[[flows]]
from = "h3"
to = "h1"
algo = "none"
[[flows]]
from = "h3"
to = "h2"
params.window = "9KB"
[cc]
algo = "none"
params = { window = "5KB" }`
	groups := func(s *Scenario) (all []string) {
		for _, g := range s.plan.Groups {
			all = append(all, fmt.Sprint(g.Algo.Name, g.Params))
		}
		return all
	}
	if got, want := groups(parse(t, text, "")), []string{"nonemap[window:5KB]", "dctcpmap[]", "nonemap[window:5KB]", "nonemap[window:9KB]"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	s := parse(t, text, "cc.params.g=0.5 cc.algo=dctcp")
	if got, want := groups(s), []string{"dctcpmap[g:0.5]", "dctcpmap[g:0.5]", "nonemap[]", "dctcpmap[g:0.5]"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if w := s.Warnings(); len(w) != 2 || w[0] != "f:22:12: cc.params.window = 5KB is dropped, as dctcp does not take it" {
		t.Errorf("the warnings are %q", w)
	}
	next, err := s.Edit(Setting{Key: "cc.algo", Value: "dcqcn"})
	if err != nil {
		t.Fatal(err)
	}
	expect(t, next, "cc.params.g=0.5")
}

func TestWarnings(t *testing.T) {
	for set, want := range map[string]string{
		"":                                 "",
		"cc.algo=dctcp switch.ecn=false":   "dctcp relies on ECN marks, and no switch makes any",
		"switch.queue_limit=1MB":           "--set: switch.queue_limit has no effect while pfc is on",
		"switch.pfc=false switch.xoff=1MB": "--set: switch.xoff has no effect while pfc is off",
		"switch.xoff=1MB switch.alpha=1":   "--set: switch.alpha has no effect while xoff fixes the threshold",
		"switch.ecn=false switch.ecn.pmax=1 cc.algo=none":                              "--set: switch.ecn.pmax has no effect while ecn is off",
		"flows.0.algo=none cc.algo=dctcp":                                              "--set: cc.algo has no effect while every [[flows]] table has its own algo",
		"topology.rate=1G link.rate=2G":                                                "--set: topology.rate has no effect while link.rate is set",
		"duration=1ms flows.0.stagger=1ms":                                             "the run ends at 1 ms, before 1 of its flows start",
		"switch.queue_limit=1MB events.0.at=1ms events.0.set.switch.pfc=false":         "",
		"duration=1ms events.0.at=2ms events.0.fail=h1:s0":                             "--set: this event comes after the run has ended, at 1 ms",
		"cc.algo=none cc.params.window=1MB events.0.at=1ms events.0.set.cc.algo=dctcp": "--set: cc.params.window = 1MB is dropped, as dctcp does not take it",
	} {
		if got := strings.Join(parse(t, star, set).Warnings(), "\n"); got != want {
			t.Errorf("with %q the warning is %q, want %q", set, got, want)
		}
	}
}

func TestDiff(t *testing.T) {
	const base = "cc.algo=none cc.params.window=5KB switch.ecn.kmin=100KB"
	from := parse(t, star, base)
	for set, want := range map[string]string{
		"nic.mtu=1000 switch.ecn.kmin=0.1MB":       "[]",
		"switch.ecn.kmin=50KB flows.0.rate=1G":     "[{{switch.ecn.kmin 50KB} true} {{flows.0.rate 1Gbps} true}]",
		"switch.ecn.kmin= topology.hosts=5":        "[{{topology.hosts 5} false} {{switch.ecn.kmin } true}]",
		"nic.retry_limit=7 switch.s0.pfc=true":     "[{{nic.retry_limit 7} true} {{switch.s0.pfc true} true}]",
		"cc.algo=dctcp cc.params.g=1":              "[{{cc.algo dctcp} true} {{cc.params.g 1} true} {{cc.params.window } true}]",
		"flows.1.algo=none flows.1.pattern=incast": "[{{flows.1.algo none} false} {{flows.1.pattern incast} false}]",
	} {
		to, err := from.With(settings(set)...)
		if err != nil {
			t.Fatal(err)
		}
		changes := Diff(from, to)
		if got := plainly(changes); got != want {
			t.Errorf("with %q the changes are %s, want %s", set, got, want)
		}
		var replay []Setting
		for _, c := range changes {
			replay = append(replay, c.Setting)
		}
		if again, err := from.With(replay...); err != nil || Diff(again, to) != nil {
			t.Errorf("the changes of %q do not lead to it: %v", set, err)
		}
	}
}

func TestAUsersParametersAreTheFirstKeys(t *testing.T) {
	s, err := Load("check-incast", Setting{Key: "cc.file", Value: "example:rtt.star"})
	if err != nil {
		t.Fatal(err)
	}
	if keys := s.Keys(); !strings.HasPrefix(keys[0], "cc.params.") || !slices.Contains(keys, "cc.algo") {
		t.Errorf("the keys are %v", keys)
	}
}

func TestAControllerIsNoScenario(t *testing.T) {
	for _, file := range []string{"mine.star", "mine.C", "mine.wasm"} {
		if _, err := Load(file); err == nil || !strings.Contains(err.Error(), "--set cc.file="+file) {
			t.Errorf("%s gives %v", file, err)
		}
	}
}

func TestKeysAreLiveAndSpeltAsInTheFile(t *testing.T) {
	s := parse(t, star+"[link.'s0:h1']\nrate = '25G'\ndelay = '2us'", "")
	keys := s.Keys()
	for _, want := range []string{"cc.algo", "switch.ecn.kmin", "link.s0:h1.rate", "cc.params.g"} {
		if !slices.Contains(keys, want) {
			t.Errorf("%s is not among %v", want, keys)
		}
	}
	for _, key := range keys {
		_, v, _ := s.Lookup(key)
		if _, err := s.Edit(Setting{Key: key, Value: v.String()}); err != nil {
			t.Errorf("%s cannot be set to its own value: %v", key, err)
		}
	}
	for _, key := range []string{"", "nope", "flows.1.size", "switch.s1.pfc", "link.h0:h1.rate", "cc.params.nope", "events.0.at"} {
		if _, _, ok := s.Lookup(key); ok {
			t.Errorf("%q is found", key)
		}
	}
}

func TestEditsAreInTimeOrder(t *testing.T) {
	s := parse(t, star+`[[events]]
at = "2ms"
restore = "s0:h1"
[[events]]
at = "1ms"
fail = "H1:s0"
[events.set.switch]
pfc = false`, "")
	want := []Edit{
		{engine.Millisecond, []Setting{{Key: "link.h1:s0.up", Value: "false"}, {Key: "switch.pfc", Value: "false"}}},
		{2 * engine.Millisecond, []Setting{{Key: "link.s0:h1.up", Value: "true"}}},
	}
	if !reflect.DeepEqual(s.Edits(), want) {
		t.Fatalf("got %v, want %v", s.Edits(), want)
	}
	for i, e := range s.Edits() {
		var err error
		if s, err = s.Edit(e.Set...); err != nil || s.plan.Links[1].Down != (i == 0) {
			t.Errorf("edit %d: %v", i, err)
		}
	}
}

func BenchmarkParseFatTree8192(b *testing.B) {
	for b.Loop() {
		parse(b, star, "topology.kind=fat-tree topology.hosts=8192")
	}
}

func BenchmarkEditFatTree8192(b *testing.B) {
	s := parse(b, star, "topology.kind=fat-tree topology.hosts=8192")
	for b.Loop() {
		if _, err := s.Edit(Setting{Key: "switch.ecn.kmin", Value: "100KB"}); err != nil {
			b.Fatal(err)
		}
	}
}

// plainly prints settings without the file that none of them carries.
func plainly(values ...any) string {
	return strings.ReplaceAll(fmt.Sprint(values...), " "+fmt.Sprint(carried{}), "")
}
