package chart

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// toASCII returns the one ASCII character that best stands for r.
func toASCII(r rune) byte {
	if r < utf8.RuneSelf {
		return byte(r)
	}
	if c := symbolToASCII(r); c != 0 {
		return c
	}
	switch {
	case IsDots(r):
		return brailleToASCII(uint8(r - brailleBlank))
	case r >= '─' && r <= '╿': // the corners and junctions of boxes
		return '+'
	case r >= '▀' && r <= '▟':
		return '#'
	case r >= 'α' && r <= 'ω':
		return "abgdezhqiklunxoprsstufcyw"[r-'α']
	case r >= 'Α' && r <= 'Ω':
		return "ABGDEZHQIKLMNXOPRSSTUFCYW"[r-'Α']
	case unicode.IsSpace(r):
		return ' '
	}
	// Accents, superscripts and the like decompose to a plain character.
	if plain := norm.NFKD.String(string(r)); plain[0] > ' ' && plain[0] < utf8.RuneSelf {
		return plain[0]
	}
	return '?'
}

func symbolToASCII(r rune) byte {
	switch r {
	case '─', '┄', '┈', '╴', '╶', '–', '—', '−', '‐', '‑', '▃', '▄', '↔':
		return '-'
	case '━', '═', '╍', '┅', '╸', '╺', '▅', '▆', '≡', '▬':
		return '='
	case '│', '┃', '║', '╵', '╷', '▏', '▕', '▎', '▍', '▌', '▐', '‖', '⏸', '↕', '❚':
		return '|'
	case '┊', '┆', '╎', '┋', '▒':
		return ':'
	case '░', '·', '…', '⋯', '∙', '▂':
		return '.'
	case '▁':
		return '_'
	case '▓':
		return '%'
	case '╱', '÷':
		return '/'
	case '╲':
		return '\\'
	case '✓', '✔', '±', '✚':
		return '+'
	case '✗', '✘', '✕', '×', '╳':
		return 'x'
	case '→', '▶', '▸', '►', '▷', '▹', '›', '»', '≥', '⇒', '❯', '↳', '⇥':
		return '>'
	case '←', '◀', '◂', '◄', '◁', '◃', '‹', '«', '≤', '↵', '⏎':
		return '<'
	case '↑', '▲', '▴', '△', '⇧':
		return '^'
	case '↓', '▼', '▾', '▽':
		return 'v'
	case '●', '•', '◆', '★', '✱', '◉':
		return '*'
	case '○', '◦', '◇', '°', '◌', '◐', '□', '☐':
		return 'o'
	case '■', '▪', '◼', '⏹', '≠':
		return '#'
	case '↻', '↺', '⟳':
		return '@'
	case '≈', '∞', '╌':
		return '~'
	case '⚠':
		return '!'
	case 'µ':
		return 'u'
	case '‘', '’', '′':
		return '\''
	case '“', '”', '″':
		return '"'
	}
	return 0
}

// brailleToASCII picks a character by which rows of the cell have dots.
func brailleToASCII(dots uint8) byte {
	top, upper, lower, bottom := dots&0x09 != 0, dots&0x12 != 0, dots&0x24 != 0, dots&0xc0 != 0
	switch {
	case dots == 0:
		return ' '
	case dots == allDots:
		return '*'
	case top && (lower || bottom), upper && bottom:
		return '|'
	case top:
		return '\''
	case upper:
		return '-'
	case lower:
		return '.'
	default:
		return '_'
	}
}

const (
	brailleBlank = '\u2800'
	allDots      = 0xff
)
