package tui

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"

	"github.com/fabriclab/fabriclab/engine/setting"
	"github.com/fabriclab/fabriclab/engine/textfile"
	"github.com/fabriclab/fabriclab/themes"
	"github.com/fabriclab/fabriclab/ui/internal/chart"
)

// useInks makes Lip Gloss emit the codes that stand for roles. Its output only
// ever goes to the grid, which fits it to the theme and the terminal, so Lip
// Gloss need ask the terminal nothing.
func useInks() {
	lipgloss.SetColorProfile(termenv.ANSI256)
	lipgloss.SetHasDarkBackground(true)
}

func ink(role themes.Role) lipgloss.Style {
	return lipgloss.NewStyle().Foreground(lipgloss.Color(chart.Ink(role)))
}

// paint returns anyone's text as one styled line.
func paint(role themes.Role, text string) string { return ink(role).Render(textfile.Printable(text)) }

func strong(role themes.Role, text string) string {
	return ink(role).Bold(true).Render(textfile.Printable(text))
}

func span(role themes.Role, text string) chart.Span {
	return chart.Span{Text: text, Style: chart.Fg(role)}
}

// shortPath gives a path from the current folder, if it lies below that.
func shortPath(path string) string {
	if here, err := os.Getwd(); err == nil {
		if rel, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return path
}

// tail shortens text from the left, which suits paths.
func tail(text string, width int) string {
	if chart.Width(text) <= width {
		return text
	}
	runes := []rune(text)
	runes = runes[max(len(runes)-max(width, 0), 0):]
	for len(runes) > 0 && chart.Width(string(runes)) >= width {
		runes = runes[1:]
	}
	return "…" + string(runes)
}

// cause words an error without its place.
func cause(err error) string {
	fault, ok := errors.AsType[*setting.Error](err)
	if !ok {
		return err.Error()
	}
	return (&setting.Error{Cause: fault.Cause, Fix: fault.Fix}).Error()
}
