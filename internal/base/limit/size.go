package limit

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

const (
	// MaxDepth is how deeply data may nest. It is far from what overflows the stack, which would end the process.
	MaxDepth = 2000
	// valueSize is about the most that a value prints as, beside its text.
	valueSize = 16
)

// ErrTooLarge is the error for data that cannot be written out.
var ErrTooLarge = fmt.Errorf("a value is over the limit of %d MiB when written out, or of %d levels", MaxText>>20, MaxDepth)

// Size is about how large Go data is when it is written out. A part that is
// shared counts each time, so a list that holds another twice is twice as large.
type Size struct{ Bytes, Values int }

// Add counts a value, and stops as soon as the sum is too large.
func (s *Size) Add(v reflect.Value) error {
	if !s.add(v, 0) {
		return ErrTooLarge
	}
	return nil
}

func (s *Size) add(v reflect.Value, depth int) bool {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	s.Bytes, s.Values = s.Bytes+depth, s.Values+1
	if v.Kind() == reflect.String {
		s.Bytes += v.Len()
	}
	if s.Bytes > MaxText || s.Values > MaxText/valueSize || depth > MaxDepth {
		return false
	}
	switch v.Kind() {
	case reflect.Slice:
		if v.Type().Elem().Kind() == reflect.Uint8 {
			s.Bytes += v.Len()
			break
		}
		for i := range v.Len() {
			if !s.add(v.Index(i), depth+1) {
				return false
			}
		}
	case reflect.Map:
		for entries := v.MapRange(); entries.Next(); {
			if !s.add(entries.Key(), depth+1) || !s.add(entries.Value(), depth+1) {
				return false
			}
		}
	}
	return true
}

// Format refuses a call of [fmt.Sprintf] whose widths or repeated arguments could make too long a result.
func Format(layout string, args []any) error {
	size, err := formattedSize(layout, args)
	return cmp.Or(err, Text(size))
}

func formattedSize(layout string, args []any) (float64, error) {
	const widest = 1e7 // that fmt accepts
	var total, largest Size
	star := 0.0 // the most that a * can stand for
	for _, arg := range args {
		var size Size
		v := reflect.ValueOf(arg)
		if err := size.Add(v); err != nil {
			return 0, err
		}
		if v.CanInt() {
			star = max(star, min(max(float64(v.Int()), -float64(v.Int())), widest))
		} else if v.CanUint() {
			star = max(star, min(float64(v.Uint()), widest))
		}
		total.Bytes += size.Bytes
		largest = Size{max(largest.Bytes, size.Bytes), max(largest.Values, size.Values)}
	}
	size := float64(len(layout) + total.Bytes)
	for _, verb, more := strings.Cut(layout, "%"); more; _, verb, more = strings.Cut(verb, "%") {
		options := verb[:len(verb)-len(strings.TrimLeft(verb, "+-# 0123456789.*[]"))]
		if strings.Contains(options, "[") {
			size += float64(largest.Bytes + valueSize*largest.Values)
		}
		width := star * float64(strings.Count(options, "*"))
		for digits := range strings.FieldsFuncSeq(options, func(r rune) bool { return r < '0' || r > '9' }) {
			number, _ := strconv.ParseFloat(digits, 64) // too many digits give infinity
			width += min(number, widest)
		}
		size += width * float64(largest.Values) // each item of a list is padded
	}
	return size, nil
}
