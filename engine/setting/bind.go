package setting

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fabriclab/fabriclab/engine"
)

// Parse binds text to the setting, checking its type, unit and range. An error
// is an *Error with no position, for the caller to place.
func (d Decl) Parse(text string) (Value, error) {
	text = strings.TrimSpace(text)
	v, err := d.read(text)
	if bad, ok := errors.AsType[*engine.UnitError](err); ok {
		return Value{}, &Error{Cause: d.subject(text) + " " + bad.Cause, Fix: bad.Fix}
	}
	switch {
	case d.Min.IsSet() && v.less(d.Min):
		return Value{}, &Error{Cause: d.subject(text) + " is too small", Fix: "use " + d.Range()}
	case d.Max.IsSet() && d.Max.less(v):
		return Value{}, &Error{Cause: d.subject(text) + " is too large", Fix: "use " + d.Range()}
	}
	return v, nil
}

// Range says what the setting takes, such as "64B to 9KiB" or "true or false".
// It is empty if any value of its kind will do.
func (d Decl) Range() string {
	switch {
	case d.Kind == KindBool:
		return "true or false"
	case d.Kind == KindChoice:
		return strings.Join(d.Choices, ", ")
	case d.Min.IsSet() && d.Min == d.Max:
		return d.Min.String()
	case d.Min.IsSet() && d.Max.IsSet():
		return d.Min.String() + " to " + d.Max.String()
	case d.Min.IsSet():
		return d.Min.String() + " or more"
	case d.Max.IsSet():
		return "up to " + d.Max.String()
	}
	return ""
}

func (d Decl) subject(text string) string {
	if d.Key == "" {
		return Quote(text)
	}
	return d.Key + " = " + Quote(text)
}

// read returns text as a value of d's kind, or an *engine.UnitError.
func (d Decl) read(text string) (Value, error) {
	switch d.Kind {
	case KindBool:
		return readBool(text)
	case KindCount:
		return readCount(text)
	case KindNumber:
		if d.Unit != "" {
			return readMeasure(text, d.Unit)
		}
		x, err := readNumber(text)
		return Number(x), err
	case KindTime:
		t, err := engine.ParseTime(text)
		return Time(t), err
	case KindSize:
		b, err := engine.ParseBytes(text)
		return Size(b), err
	case KindRate:
		r, err := engine.ParseRate(text)
		return Rate(r), err
	case KindChoice:
		return readChoice(text, d.Choices)
	default:
		return Text(text), nil
	}
}

func readBool(text string) (Value, error) {
	switch strings.ToLower(text) {
	case "true", "on", "yes":
		return Bool(true), nil
	case "false", "off", "no":
		return Bool(false), nil
	}
	return Value{}, &engine.UnitError{Cause: "is neither true nor false", Fix: "write true or false"}
}

func readCount(text string) (Value, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return Count(n), nil
	}
	x, err := readNumber(text)
	switch {
	case err != nil || x != math.Trunc(x):
		return Value{}, &engine.UnitError{Cause: "is not a whole number", Fix: "write digits only, such as 4"}
	case math.Abs(x) > 1<<53:
		return Value{}, &engine.UnitError{Cause: "has too many digits", Fix: "use a smaller number"}
	}
	return Count(int64(x)), nil
}

// readNumber takes a decimal, a fraction such as 1/16, or a percentage.
func readNumber(text string) (float64, error) {
	top, bottom, isFraction := strings.Cut(text, "/")
	if !isFraction {
		bottom = "1"
		if percent, ok := strings.CutSuffix(text, "%"); ok {
			top = strings.TrimSpace(percent) + "e-2"
		}
	}
	a, errTop := strconv.ParseFloat(strings.TrimSpace(top), 64)
	b, errBottom := strconv.ParseFloat(strings.TrimSpace(bottom), 64)
	x := a / b
	if errTop != nil || errBottom != nil || math.IsNaN(x) || math.IsInf(x, 0) || math.IsInf(b, 0) {
		return 0, &engine.UnitError{Cause: "is not a number", Fix: "write a number such as 0.25, 1/16 or 5%"}
	}
	if x == 0 {
		return 0, nil // not −0
	}
	return x, nil
}

// readChoice ignores letter case and what stands between words, so that
// "Fat_Tree" and "fattree" are both "fat-tree".
func readChoice(text string, choices []string) (Value, error) {
	squeeze := func(r rune) rune {
		if r == '-' || r == '_' || r == ' ' {
			return -1
		}
		return r
	}
	word := strings.Map(squeeze, text)
	for _, c := range choices {
		if strings.EqualFold(word, strings.Map(squeeze, c)) {
			return Choice(c), nil
		}
	}
	return Value{}, &engine.UnitError{Cause: "is not known", Fix: Instead(text, choices)}
}

func (v Value) less(w Value) bool {
	if v.kind == KindNumber || w.kind == KindNumber {
		return v.Float() < w.Float()
	}
	return v.whole < w.whole
}

// String names the kind, such as "size".
func (k Kind) String() string {
	names := [...]string{"none", "flag", "count", "number", "time", "size", "rate", "choice", "text"}
	if int(k) >= len(names) {
		return fmt.Sprintf("Kind(%d)", k)
	}
	return names[k]
}
