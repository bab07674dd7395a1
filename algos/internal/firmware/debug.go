package firmware

import (
	"cmp"
	"debug/dwarf"
	"encoding/binary"
	"math"
	"path"
	"slices"
	"sort"
	"strings"

	"github.com/fabriclab/fabriclab/engine/setting"
)

// location is a line of the user's source.
type location struct {
	file string
	line int
}

// lineTable maps offsets in the code section to source lines. A line is known
// by its number in rows, from 1; 0 is no line of the user's.
type lineTable struct{ rows []lineRow }

type lineRow struct {
	offset int
	location
	number int // of the first row with this location
}

func (t *lineTable) index(offset int) int {
	return sort.Search(len(t.rows), func(i int) bool { return t.rows[i].offset > offset }) - 1
}

func (t *lineTable) at(offset int) int { return t.from(offset, offset) }

// from returns the first line in a stretch of code.
func (t *lineTable) from(offset, end int) int {
	const lookAhead = 16
	first := max(t.index(offset), 0)
	for _, row := range t.rows[first:min(first+lookAhead, len(t.rows))] {
		if row.offset > offset && row.offset >= end {
			break
		}
		if row.number != 0 {
			return row.number
		}
	}
	return 0
}

func (t *lineTable) locate(number int) location {
	if number < 1 || number > len(t.rows) {
		return location{}
	}
	return t.rows[number-1].location
}

// field is one member of a context.
type field struct {
	name, shape  string
	offset, size int
	kind         setting.Kind
	// read is nil unless it is one number.
	read func([]byte) float64
}

// debugInfo is what a module's DWARF sections tell. All of it may be missing.
type debugInfo struct {
	lines    lineTable
	contexts map[string][]field // by algo_id, as written
}

func readDebugInfo(custom map[string][]byte) (info debugInfo) {
	info.contexts = map[string][]field{}
	// Package dwarf does not promise to survive damaged input, and a module runs without this.
	defer func() {
		if recover() != nil {
			info = debugInfo{}
		}
	}()
	d, err := dwarf.New(custom[".debug_abbrev"], nil, nil, custom[".debug_info"], custom[".debug_line"], nil, custom[".debug_ranges"], custom[".debug_str"])
	if err != nil {
		return info
	}
	for entries := d.Reader(); ; {
		e, err := entries.Next()
		if e == nil || err != nil {
			break
		}
		name, _ := e.Val(dwarf.AttrName).(string)
		if id, ok := strings.CutPrefix(name, "ucc_context_"); ok && e.Tag == dwarf.TagVariable {
			if t, err := d.Type(e.Val(dwarf.AttrType).(dwarf.Offset)); err == nil {
				info.contexts[id] = fieldsOf(t)
			}
		} else if e.Tag == dwarf.TagCompileUnit {
			info.lines.read(d, e)
		}
	}
	info.lines.number()
	return info
}

func (t *lineTable) read(d *dwarf.Data, unit *dwarf.Entry) {
	lines, err := d.LineReader(unit)
	if lines == nil || err != nil {
		return
	}
	// The linker gives the functions that it discarded an address of about 2³².
	var e dwarf.LineEntry
	for lines.Next(&e) == nil {
		if e.Address > maxModule || e.EndSequence || e.File == nil {
			continue
		}
		row := lineRow{offset: int(e.Address)}
		if base := path.Base(e.File.Name); e.Line > 0 && base != "ucc.h" && base != "support.h" {
			row.location = location{e.File.Name, e.Line}
		}
		t.rows = append(t.rows, row)
	}
}

func (t *lineTable) number() {
	slices.SortStableFunc(t.rows, func(a, b lineRow) int { return cmp.Compare(a.offset, b.offset) })
	numbers := map[location]int{{}: 0}
	for i := range t.rows {
		row := &t.rows[i]
		if _, seen := numbers[row.location]; !seen {
			numbers[row.location] = i + 1
		}
		row.number = numbers[row.location]
	}
}

// plain strips a type of its typedefs and qualifiers, and returns the unit that they named.
func plain(t dwarf.Type) (dwarf.Type, setting.Kind) {
	const deepest = 32
	kind := setting.KindNumber
	for range deepest {
		switch named := t.(type) {
		case *dwarf.QualType:
			t = named.Type
		case *dwarf.TypedefType:
			if i := slices.Index([]string{"ucc_rate", "ucc_time", "ucc_size"}, named.Name); i >= 0 {
				kind = paramKinds()[i+1]
			}
			t = named.Type
		}
	}
	return t, kind
}

// fieldsOf lists the members of the struct that a pointer points to, but for
// pointers and bit fields, which mean nothing to another version.
func fieldsOf(pointer dwarf.Type) []field {
	pointer, _ = plain(pointer)
	target, _ := plain(pointer.(*dwarf.PtrType).Type)
	context, ok := target.(*dwarf.StructType)
	if !ok {
		return nil
	}
	var fields []field
	for _, member := range context.Field {
		t, kind := plain(member.Type)
		if _, isPointer := t.(*dwarf.PtrType); isPointer || member.BitSize != 0 {
			continue
		}
		f := field{name: member.Name, shape: t.Common().Name, offset: int(member.ByteOffset), size: int(t.Size()), kind: kind, read: numberReader(t)}
		if a, ok := t.(*dwarf.ArrayType); ok {
			element, _ := plain(a.Type)
			f.shape = "[]" + element.Common().Name
		}
		fields = append(fields, f)
	}
	return fields
}

func numberReader(t dwarf.Type) func([]byte) float64 {
	size := int(t.Size())
	if size < 1 || size > 8 {
		return nil
	}
	load := func(b []byte) uint64 {
		var word [8]byte
		copy(word[:], b[:size])
		return binary.LittleEndian.Uint64(word[:])
	}
	switch t.(type) {
	case *dwarf.FloatType:
		if size == 4 {
			return func(b []byte) float64 { return float64(math.Float32frombits(uint32(load(b)))) }
		}
		return func(b []byte) float64 { return math.Float64frombits(load(b)) }
	case *dwarf.IntType, *dwarf.CharType, *dwarf.EnumType:
		return func(b []byte) float64 { return float64(int64(load(b)) << (64 - 8*size) >> (64 - 8*size)) }
	case *dwarf.UintType, *dwarf.UcharType, *dwarf.BoolType:
		return func(b []byte) float64 { return float64(load(b)) }
	}
	return nil
}
