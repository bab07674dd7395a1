package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"

	"github.com/fabriclab/fabriclab/engine/textfile"
)

// progress keeps one line about long work up to date, if standard error is a
// terminal. Short work shows nothing.
type progress struct {
	out   io.Writer // nil if it is no terminal
	due   time.Time
	width int // of the line on show
}

func newProgress(cmd *cobra.Command) *progress {
	if !isTerminal(cmd.ErrOrStderr()) {
		return &progress{}
	}
	return &progress{out: cmd.ErrOrStderr(), due: time.Now().Add(500 * time.Millisecond)}
}

func (p *progress) showf(format string, args ...any) {
	if p.out == nil || time.Now().Before(p.due) {
		return
	}
	line := textfile.Printable(fmt.Sprintf(format, args...))
	p.width = max(p.width, ansi.StringWidth(line))
	fmt.Fprintf(p.out, "\r%-*s", p.width, line)
	p.due = time.Now().Add(100 * time.Millisecond)
}

func (p *progress) clear() {
	if p.width > 0 {
		fmt.Fprintf(p.out, "\r%*s\r", p.width, "")
		p.width = 0
	}
}
