package script

import (
	"math"
	"strconv"
	"strings"
)

// kind is the type of a value. As in Starlark, it is known only at run time.
type kind uint8

const (
	unset kind = iota // a local that has not been assigned
	noneKind
	boolKind
	intKind
	floatKind
	arrayKind
	pairKind
	eventKind
	hopsKind
	hopKind
)

func (k kind) String() string {
	return [...]string{
		"nothing", "None", "a boolean", "a whole number", "a real number", "an array", "the queue pair", "the event", "the list of hops", "a hop",
	}[k]
}

// value fits in two registers, so nothing is allocated while a script runs.
type value struct {
	bits uint64
	kind kind
}

func none() value            { return value{kind: noneKind} }
func whole(n int64) value    { return value{uint64(n), intKind} }
func number(x float64) value { return value{math.Float64bits(x), floatKind} }

func boolean(b bool) value {
	if b {
		return value{1, boolKind}
	}
	return value{0, boolKind}
}

func (v value) int() int64     { return int64(v.bits) }
func (v value) real() float64  { return math.Float64frombits(v.bits) }
func (v value) isNumber() bool { return v.kind == intKind || v.kind == floatKind }

// float returns a number, or 0 or 1 for a boolean.
func (v value) float() float64 {
	if v.kind == floatKind {
		return v.real()
	}
	return float64(v.int())
}

// region says where an array's elements lie.
type region uint8

const (
	inScratch region = iota
	inState
	inConstants
)

func array(in region, start, length int) value {
	return value{uint64(in)<<48 | uint64(start)<<24 | uint64(length), arrayKind}
}

func (v value) region() region { return region(v.bits >> 48) }
func (v value) start() int     { return int(v.bits >> 24 & (1<<24 - 1)) }
func (v value) length() int    { return int(v.bits & (1<<24 - 1)) }

func (m *machine) truth(v value) bool {
	switch v.kind {
	case boolKind, intKind:
		return v.bits != 0
	case floatKind:
		return v.real() != 0
	case arrayKind:
		return v.length() > 0
	case hopsKind:
		return len(m.ev.Hops) > 0
	}
	return v.kind != noneKind
}

// text writes a value as Starlark's str does.
func (m *machine) text(v value) string {
	switch v.kind {
	case boolKind:
		return [...]string{"False", "True"}[v.bits]
	case intKind:
		return strconv.FormatInt(v.int(), 10)
	case floatKind:
		s := strings.ToLower(strconv.FormatFloat(v.real(), 'g', -1, 64))
		if !strings.ContainsAny(s, ".en") {
			s += ".0"
		}
		return s
	case arrayKind:
		const most = 100 // more than a line of output can show
		var items []string
		for _, item := range m.elements(v)[:min(v.length(), most)] {
			items = append(items, m.text(item))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return v.kind.String()
}
