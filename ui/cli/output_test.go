package cli

import "testing"

func TestAWideTableIsParted(t *testing.T) {
	var p page
	p.wideTable("lrrr", [][]string{{"in", "aaa", "bbb", "ccc"}, {"x", "1", "2", "3"}}, len("in  aaa  bbb"))
	if got, want := p.text.String(), "in  aaa  bbb\nx     1    2\n\nin  ccc\nx     3\n"; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}
