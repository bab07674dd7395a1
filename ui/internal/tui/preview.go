package tui

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"github.com/fabriclab/fabriclab/labs"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/watch"
)

// Draft is a lab or course that is being written.
type Draft struct {
	Dir string
	// Load reads it from Dir.
	Load func() (*labs.Course, error)
	// Step names the step to open.
	Step string
}

// Preview is Course for an author: ws is a workspace to throw away, and
// follows the draft as its files are saved.
func Preview(ws *labs.Workspace, draft Draft, opts Options) error {
	a, err := newPreviewApp(ws, draft, opts)
	if err != nil {
		return err
	}
	return a.run()
}

func newPreviewApp(ws *labs.Workspace, draft Draft, opts Options) (*app, error) {
	a, err := newCourseApp(ws, opts)
	if err != nil {
		return nil, err
	}
	a.author = &author{app: a, draft: draft, stopVerifying: func() {}}
	a.author.ctx, a.author.close = context.WithCancel(context.Background())
	a.course.goToStep(draft.Step)
	a.session = newStepSession(a, ws, a.course.steps[a.course.cursor])
	return a, nil
}

// author reloads a draft, and says what is wrong with it.
type author struct {
	app   *app
	draft Draft
	// broken is why the draft does not load, and unsound what verifying the step on screen found.
	broken, unsound error
	step            *labs.Step
	stopVerifying   context.CancelFunc

	ctx   context.Context
	close context.CancelFunc
}

type (
	// draftMsg brings the draft as it now is, and the watcher that will see the next save.
	draftMsg struct {
		ws      *labs.Workspace
		err     error
		watcher *watch.Watcher
	}
	verifiedMsg struct{ verdict labs.Verdict }
)

// watch follows the files that are in the draft's folder now.
func (au *author) watch() *watch.Watcher {
	const most = 2000 // the whole built-in course has under 400
	var paths []string
	_ = filepath.WalkDir(au.draft.Dir, func(path string, entry fs.DirEntry, err error) error { // Load reports what cannot be read
		switch {
		case err != nil || len(paths) == most:
			return fs.SkipAll
		case !entry.IsDir():
			paths = append(paths, path)
		case path != au.draft.Dir && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		}
		return nil
	})
	return watch.Files(paths, au.app.opts.Poll)
}

// await reloads the draft at the next save. While it is broken it also does so
// now and then, since the cure may be a file that is not there to be watched.
func (au *author) await(w *watch.Watcher) tea.Cmd {
	ws := au.app.course.ws
	var retry <-chan time.Time
	if au.broken != nil {
		retry = time.After(time.Second)
	}
	return background(func() tea.Msg {
		defer w.Close()
		select {
		case <-au.ctx.Done():
			return nil
		case <-w.Changes():
		case <-retry:
		}
		msg := draftMsg{watcher: au.watch()}
		course, err := au.draft.Load()
		if msg.err = err; err == nil {
			msg.ws, msg.err = ws.Follow(course)
		}
		return msg
	})
}

func (au *author) onDraft(msg draftMsg) tea.Cmd {
	a := au.app
	if au.broken = msg.err; msg.err != nil {
		a.fileChanged()
		return au.await(msg.watcher)
	}
	was := a.course
	a.course = newCourseMap(a, msg.ws)
	a.course.cursor, a.dialog = clamp(was.cursor, len(a.course.steps)), nil
	a.course.goToStep(was.steps[was.cursor].Name())
	var cmd tea.Cmd
	if s := a.session; s != nil && s.lesson != nil {
		cmd = a.course.begin(a.course.cursor)
		a.session.lesson.zoomed, a.session.lesson.text.YOffset = s.lesson.zoomed, s.lesson.text.YOffset
	}
	a.sayOfFile(themes.Good, "Reloaded the lab.")
	return tea.Batch(cmd, au.await(msg.watcher))
}

// verify starts to verify the step on screen, if that is another than before.
func (au *author) verify() tea.Cmd {
	s := au.app.session
	if s == nil || s.lesson == nil || s.lesson.step == au.step {
		return nil
	}
	au.stopVerifying()
	ctx, stop := context.WithCancel(au.ctx)
	step := s.lesson.step
	au.step, au.unsound, au.stopVerifying = step, nil, stop
	return background(func() tea.Msg {
		verdicts, err := labs.Verify(ctx, []*labs.Step{step}, nil)
		if err != nil {
			return nil
		}
		return verifiedMsg{verdicts[0]}
	})
}

func (au *author) onVerified(v labs.Verdict) {
	switch {
	case v.Step != au.step || v.Skipped != nil:
	case len(v.Problems) > 0:
		au.unsound = v.Problems[0]
	default:
		au.app.sayOfFile(themes.Good, "✓ This step verifies. Watching %s: save a file and it reloads.", tail(au.draft.Dir, max(au.app.width, minWidth)-62))
	}
}

// draw shows what is wrong, and returns the rest of c.
func (au *author) draw(c canvas) canvas {
	if au.broken != nil {
		return drawProblem(c, au.broken, "the last good version of the lab is shown")
	}
	if au.app.session == nil {
		return c
	}
	return drawProblem(c, au.unsound, "found by lab verify")
}

// goToStep puts the cursor on the step with that name, if there is one.
func (m *courseMap) goToStep(name string) {
	if at := slices.IndexFunc(m.steps, func(s *labs.Step) bool { return s.Name() == name }); at >= 0 {
		m.cursor = at
	}
}
