package gotemplating

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"strings"
)

var (
	errTooLong = fmt.Errorf("the result is over the limit of %d MiB", maxBytes>>20)
	errTooMany = fmt.Errorf("the result is over the limit of %d items", maxItems)
	errCycle   = errors.New("a dict cannot contain itself")
)

// precondition refuses a call whose result could not be built, or never printed.
type precondition func(args []reflect.Value) error

// limited checks a function's arguments and the size of its result. It keeps the
// signature, so it fails by panic, which text/template turns into the call's error.
func limited(function any, before precondition) any {
	f := reflect.ValueOf(function)
	if kind := f.Type().Out(0).Kind(); before == nil && kind != reflect.String && kind != reflect.Slice && kind != reflect.Interface {
		return function
	}
	call := f.Call
	if f.Type().IsVariadic() {
		call = f.CallSlice
	}
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		if before != nil {
			if err := before(args); err != nil {
				panic(err)
			}
		}
		results := call(args)
		if err := checkSize(results[0]); err != nil {
			panic(err)
		}
		return results
	}).Interface()
}

func checkSize(v reflect.Value) error {
	switch v.Kind() {
	case reflect.Interface:
		return checkSize(v.Elem())
	case reflect.String:
		return within(float64(v.Len()), maxBytes, errTooLong)
	case reflect.Slice:
		return within(float64(v.Len()), maxItems, errTooMany)
	default:
		return nil
	}
}

// within takes a float, which a product of two sizes cannot overflow.
func within(size, limit float64, err error) error {
	if size > limit {
		return err
	}
	return nil
}

// preconditions covers the functions whose result can dwarf their arguments.
func preconditions(name string) precondition {
	number := func(v reflect.Value) float64 { return float64(v.Int()) }
	length := func(size func(a []reflect.Value) float64) precondition {
		return func(a []reflect.Value) error { return within(size(a), maxBytes, errTooLong) }
	}
	switch name {
	case "until":
		return func(a []reflect.Value) error { return checkSeries(0, number(a[0]), 0) }
	case "untilStep":
		return func(a []reflect.Value) error { return checkStep(number(a[0]), number(a[1]), number(a[2])) }
	case "seq":
		return func(a []reflect.Value) error { return checkSeq(a[0]) }
	case "repeat":
		return length(func(a []reflect.Value) float64 { return number(a[0]) * float64(a[1].Len()) })
	case "indent", "nindent":
		return length(func(a []reflect.Value) float64 { return number(a[0]) * float64(1+strings.Count(a[1].String(), "\n")) })
	case "replace":
		return length(func(a []reflect.Value) float64 {
			return float64(strings.Count(a[2].String(), a[0].String())) * float64(a[1].Len())
		})
	case "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes":
		return func(a []reflect.Value) error { return within(number(a[0]), maxItems, errTooMany) }
	case "set":
		return func(a []reflect.Value) error { return checkAcyclic(a[0].Interface(), a[2].Interface()) }
	case "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite":
		return checkMerge
	}
	return nil
}

// checkSeries takes a step of 0 to mean one at a time towards the end.
func checkSeries(start, end, step float64) error {
	if step == 0 {
		step = math.Copysign(1, end-start)
	}
	return within((end-start)/step, maxItems, errTooMany)
}

func checkStep(start, end, step float64) error {
	if step == 0 {
		return nil
	}
	// Sprig's counter would wrap around and never reach the end.
	if math.Abs(end+step) >= math.MaxInt64 {
		return errTooMany
	}
	return checkSeries(start, end, step)
}

func checkSeq(bounds reflect.Value) error {
	at := func(i int) float64 { return float64(bounds.Index(i).Int()) }
	switch bounds.Len() {
	case 1:
		return checkSeries(0, at(0), 0)
	case 2:
		return checkSeries(at(0), at(1), 0)
	case 3:
		return checkStep(at(0), at(2), at(1))
	}
	return nil
}

func checkMerge(args []reflect.Value) error {
	for _, source := range args[1].Seq2() {
		if err := checkMergeInto(args[0].Interface(), source.Interface()); err != nil {
			return err
		}
	}
	return nil
}

// checkMergeInto follows a merge: where both sides have a dict it goes further in,
// and anything else may be stored in the destination.
func checkMergeInto(destination, source any) error {
	into, _ := destination.(map[string]any)
	from, _ := source.(map[string]any)
	for key, value := range from {
		check, holder := checkAcyclic, destination
		if _, isDict := value.(map[string]any); isDict {
			if inner, isDict := into[key].(map[string]any); isDict {
				check, holder = checkMergeInto, inner
			}
		}
		if err := check(holder, value); err != nil {
			return err
		}
	}
	return nil
}

// checkAcyclic refuses to store value in a dict that it leads back to, since
// printing the two would overflow the stack and end the process.
func checkAcyclic(dict, value any) error {
	search := cycleSearch{target: reflect.ValueOf(dict).Pointer()}
	if search.reaches(value) {
		return errCycle
	}
	return nil
}

type cycleSearch struct {
	target uintptr
	seen   map[span]bool
}

// span identifies a dict or a list.
type span struct {
	start  uintptr
	length int
}

func (s *cycleSearch) reaches(value any) bool {
	v := reflect.ValueOf(value)
	if v.Kind() != reflect.Map && v.Kind() != reflect.Slice {
		return false
	}
	if v.Kind() == reflect.Map && !v.IsNil() && v.Pointer() == s.target {
		return true
	}
	id := span{v.Pointer(), v.Len()}
	if s.seen[id] {
		return false
	}
	if s.seen == nil {
		s.seen = map[span]bool{}
	}
	s.seen[id] = true
	for _, item := range v.Seq2() {
		if s.reaches(item.Interface()) {
			return true
		}
	}
	return false
}
