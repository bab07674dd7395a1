package firmware

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

// printf formats as C does. The arguments lie in memory from args on, each
// aligned to its size.
func printf(memory []byte, format, args int) string {
	next := func(size int) uint64 {
		var raw [8]byte
		if args = (args + size - 1) / size * size; args >= 0 && args <= len(memory)-size {
			copy(raw[:], memory[args:args+size])
		}
		args += size
		return binary.LittleEndian.Uint64(raw[:])
	}
	var out strings.Builder
	for rest := string(cString(memory, format)); ; {
		plain, spec, _ := strings.Cut(rest, "%")
		out.WriteString(plain)
		end := strings.IndexAny(spec, "%diuxXocsfFeEgGp")
		if end < 0 {
			return out.String()
		}
		verb, size := spec[end], 4
		flags := strings.TrimRight(spec[:end], "hlzjt")
		if length := spec[len(flags):end]; length == "ll" || length == "j" {
			size = 8
		}
		if width, precision, _ := strings.Cut(strings.TrimLeft(flags, "+- #0"), "."); len(width) > 2 || len(precision) > 2 {
			flags = "" // wider than a line
		}
		switch rest = spec[end+1:]; verb {
		case '%':
			out.WriteByte('%')
		case 'd', 'i':
			fmt.Fprintf(&out, "%"+flags+"d", int64(next(size))<<(64-8*size)>>(64-8*size))
		case 'u':
			fmt.Fprintf(&out, "%"+flags+"d", next(size))
		case 'p':
			fmt.Fprintf(&out, "%#x", next(size))
		case 's':
			fmt.Fprintf(&out, "%"+flags+"s", cString(memory, int(int32(next(size)))))
		case 'x', 'X', 'o', 'c':
			fmt.Fprintf(&out, "%"+flags+string(verb), next(size))
		default:
			if !strings.Contains(flags, ".") {
				flags += ".6"
			}
			fmt.Fprintf(&out, "%"+flags+string(verb), math.Float64frombits(next(8)))
		}
	}
}
