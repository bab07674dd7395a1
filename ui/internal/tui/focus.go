package tui

import "slices"

// pane is a part of the live view that can have the keyboard.
type pane uint8

const (
	stepPane pane = iota
	knobPane
	mainPane
)

// wideEnough is the width from which the side column stays beside every tab.
const wideEnough = 130

func (s *session) sideShown() bool {
	if s.presenting {
		return false
	}
	if s.tab == 0 {
		return !s.overview.zoomed
	}
	return s.app.width >= wideEnough
}

// panes lists those that are on the screen.
func (s *session) panes() []pane {
	var panes []pane
	if s.sideShown() && s.lesson != nil {
		panes = append(panes, stepPane)
	}
	if s.sideShown() && len(s.knobs.list) > 0 && !s.predicting() {
		panes = append(panes, knobPane)
	}
	return append(panes, mainPane)
}

// focused returns the pane that has the keyboard, which is always one on the screen.
func (s *session) focused() pane {
	if slices.Contains(s.panes(), s.focus) {
		return s.focus
	}
	return mainPane
}

// focusOn gives a pane the keyboard, and brings it into view.
func (s *session) focusOn(p pane) {
	if p != s.focus {
		s.focus, s.field = p, nil
	}
	if p != mainPane && !s.sideShown() {
		s.tab, s.overview.zoomed = 0, false
	}
	if s.lesson != nil && p != stepPane {
		s.lesson.zoomed = false
	}
}

// moveFocus goes to the next pane, or to the next tab where there is only one.
func (s *session) moveFocus(by int) {
	panes := s.panes()
	if len(panes) == 1 {
		s.goTo((s.tab + by + len(s.tabs)) % len(s.tabs))
		return
	}
	s.focusOn(panes[(slices.Index(panes, s.focused())+by+len(panes))%len(panes)])
}

func (s *session) goTo(tab int) {
	if tab >= len(s.tabs) {
		return
	}
	s.closeWhy()
	s.tab, s.field, s.overview.zoomed = tab, nil, false
	if s.focusOn(mainPane); tab == 0 {
		s.focus = s.panes()[0]
	}
}

func (s *session) back() {
	switch {
	case s.lesson != nil && s.lesson.zoomed:
		s.lesson.zoomed = false
	case s.tab != 0 || s.overview.zoomed || s.focused() != s.panes()[0]:
		s.goTo(0)
	case s.lesson != nil:
		s.app.course.open()
	}
}
