package firmware

import (
	"encoding/binary"

	"github.com/fabriclab/fabriclab/algos/internal/sandbox"
)

// The sections of a module that matter here (WebAssembly core specification, 5.5).
const (
	customSection = 0
	importSection = 2
	tableSection  = 4
	globalSection = 6
	exportSection = 7
	startSection  = 8
	codeSection   = 10
)

// refusal is the panic that unwinds the reading of a module.
type refusal sandbox.Problem

func refuse(cause, fix string) { panic(refusal{cause, fix}) }

const rebuild = "build it from C with `fabriclab algo build`"

func malformed() { refuse("this is not a whole WebAssembly module", rebuild) }

// reader decodes the binary format.
type reader struct {
	data []byte
	at   int
}

func (r *reader) done() bool { return r.at == len(r.data) }

func (r *reader) bytes(n int) []byte {
	if n < 0 || n > len(r.data)-r.at {
		malformed()
	}
	r.at += n
	return r.data[r.at-n : r.at]
}

func (r *reader) byte() byte { return r.bytes(1)[0] }

// number reads an unsigned LEB128 number.
func (r *reader) number() int {
	x, n := binary.Uvarint(r.data[r.at:])
	if n <= 0 || x >= 1<<31 {
		malformed()
	}
	r.at += n
	return int(x)
}

// skipNumber passes a LEB128 number of any sign and size.
func (r *reader) skipNumber() {
	for more := true; more; {
		more = r.byte() >= 0x80
	}
}

func (r *reader) sized() []byte { return r.bytes(r.number()) }

func appendNumber(to []byte, n int) []byte { return binary.AppendUvarint(to, uint64(n)) }

func appendSized(to, data []byte) []byte { return append(appendNumber(to, len(data)), data...) }

// appendConst appends i32.const n, for n ≥ 0.
func appendConst(to []byte, n int) []byte {
	to = appendNumber(append(to, opConst), n)
	if last := len(to) - 1; to[last]&0x40 != 0 { // which would read as a sign
		to[last] |= 0x80
		to = append(to, 0)
	}
	return to
}

type section struct {
	id   byte
	body []byte
}

const magic = "\x00asm\x01\x00\x00\x00"

// split returns a module's sections, with the custom ones apart, by name.
func split(module []byte) (sections []section, custom map[string][]byte) {
	r := reader{data: module}
	if string(r.bytes(len(magic))) != magic {
		malformed()
	}
	custom = map[string][]byte{}
	for !r.done() {
		s := section{r.byte(), r.sized()}
		if s.id != customSection {
			sections = append(sections, s)
			continue
		}
		named := reader{data: s.body}
		name := string(named.sized())
		custom[name] = s.body[named.at:]
	}
	return sections, custom
}
