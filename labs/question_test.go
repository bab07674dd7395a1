package labs_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/fabriclab/fabriclab/labs"
)

func TestJudge(t *testing.T) {
	const guess, why, size, words = 0, 1, 2, 3
	questions := loadFixture(t).Steps()[0].Questions
	for _, c := range []struct {
		question     int
		answer       string
		right        bool
		truth, reply string
	}{
		{guess, "62ms", true, "62 ms", "Ten round trips."},
		{guess, " 0.06 s ", true, "62 ms", "Ten round trips."},
		{guess, "62,000 µs", true, "62 ms", "Ten round trips."},
		{guess, "15 ms", false, "62 ms", "It waits.\n\nTen round trips."},
		{guess, "62 us", false, "62 ms", "That is 1,000 times too little."},
		{guess, "500 ms", false, "62 ms", "That is 8 times too much."},
		{guess, "100 ms", false, "62 ms", "That is too high."},
		{why, "2", true, "Waiting", "Yes.\n\nSo widen it."},
		{why, "B", true, "Waiting", "Yes."},
		{why, "loss", false, "", "None."},
		{size, "10 KB", true, "10 KB", "All of it."},
		{size, "1,250 B", false, "", "That is 8 times too little."},
		{size, "80MB", false, "", "That is 8,000 times too much."},
		{size, "40 KB", false, "", "That is too high."},
		{size, "20 KB", false, "", "That is the right order of size"},
		{size, "5 KB", false, "", "That is the right order of size"},
		{words, "It waits for each ACK.", true, "", "The sender waits."},
	} {
		f, err := questions[c.question].Judge(t.Context(), c.answer)
		if err != nil || f.Right != c.right || f.Truth != c.truth || !strings.HasPrefix(f.Reply, c.reply) {
			t.Errorf("%q: got %+v, %v", c.answer, f, err)
		}
		if c.truth == "" && !c.right && strings.Contains(f.Reply, "\n") {
			t.Errorf("%q gives the answer away: %q", c.answer, f.Reply)
		}
	}
	if got := questions[why].Spell("2"); got != "b) Waiting" {
		t.Errorf("the second option is spelt %q", got)
	}
	for _, c := range []struct {
		question     int
		answer, want string
	}{
		{guess, "62", "unit"}, {guess, "62 KB", "62 KB"}, {guess, "", "empty"}, {size, "10", "no unit"}, {size, "1,5 KB", "1,5"},
		{why, "3", "1 to 2"}, {words, "no", "sentence"}, {words, strings.Repeat("so ", 2000), "longer"},
	} {
		if _, err := questions[c.question].Judge(t.Context(), c.answer); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.20q: got %v, want %s", c.answer, err, c.want)
		}
	}
}

func TestPredictionFollowsTheStarter(t *testing.T) {
	q := loadFixture(t, `"10KB"`, `"20KB"`).Steps()[0].Questions[0]
	if f, err := q.Judge(t.Context(), "62ms"); err != nil || f.Right || f.Truth != "124 ms" {
		t.Errorf("got %+v, %v", f, err)
	}
}

func TestFirstPredictionAndRightAnswerStand(t *testing.T) {
	w, step := newWorkspace(t)
	guess, why := step.Questions[0], step.Questions[1]
	answer(t, w, guess, "1s")
	if f := answer(t, w, guess, "62ms"); f.Right || f.Given != "1 s" {
		t.Errorf("a second prediction gave %+v", f)
	}
	for _, text := range []string{"1", "2", "1"} {
		answer(t, w, why, text)
	}
	if p := reopen(t, w).Progress(step); !p.Predicted || p.Answers["guess"].Text != "1s" || !p.Answers["why"].Right {
		t.Errorf("got %+v", p)
	}
}

func TestAQuestionTakesItsOwnUnit(t *testing.T) {
	course, err := labs.Builtin()
	if err != nil {
		t.Fatal(err)
	}
	steps := course.Steps()
	watts := steps[slices.IndexFunc(steps, func(s *labs.Step) bool { return s.Name() == "profiling/power" })].Questions[0]
	for _, answer := range []string{"3390", "3390 W", "3,390w", "3390 Watts", "3.39 kW"} {
		if f, err := watts.Judge(t.Context(), answer); err != nil || !f.Right || !strings.HasSuffix(f.Truth, "390 W") {
			t.Errorf("%q: got %+v, %v", answer, f, err)
		}
	}
	for _, answer := range []string{"3390 J", "W"} {
		if _, err := watts.Judge(t.Context(), answer); err == nil {
			t.Errorf("%q is taken", answer)
		}
	}
}
