package gotemplating

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

var (
	errTooMany = fmt.Errorf("the result is over the limit of %d items", maxItems)
	errCycle   = errors.New("a dict cannot contain itself")
)

// precondition refuses a call whose result could not be built, or never printed.
type precondition func(args []reflect.Value) error

// checkItems takes a float, which a product of two sizes cannot overflow.
func checkItems(count float64) error {
	if count > maxItems {
		return errTooMany
	}
	return nil
}

// preconditions covers the functions whose result can dwarf their arguments.
func preconditions(name string) precondition {
	number := func(v reflect.Value) float64 { return float64(v.Int()) }
	length := func(size func(a []reflect.Value) float64) precondition {
		return func(a []reflect.Value) error { return limit.Text(size(a)) }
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
		return func(a []reflect.Value) error { return limit.Replacement(a[2].String(), a[0].String(), a[1].String()) }
	case "printf":
		return func(a []reflect.Value) error { return limit.Format(a[0].String(), a[1].Interface().([]any)) }
	case "join":
		return length(func(a []reflect.Value) float64 { return float64(a[0].Len()) * itemsIn(a[1]) })
	case "wrapWith":
		return length(func(a []reflect.Value) float64 {
			return float64(a[1].Len()) * float64(a[2].Len()) / max(number(a[0])/2, 1)
		})
	case "split", "splitList":
		return func(a []reflect.Value) error { return checkItems(float64(strings.Count(a[1].String(), a[0].String()))) }
	case "splitn":
		return func(a []reflect.Value) error { return checkItems(float64(strings.Count(a[2].String(), a[0].String()))) }
	case "regexReplaceAll", "mustRegexReplaceAll", "regexReplaceAllLiteral", "mustRegexReplaceAllLiteral":
		return withRegexp(func(re *regexp.Regexp, a []reflect.Value) error {
			return limit.RegexpReplacement(re, a[1].String(), a[2].String())
		})
	case "regexFindAll", "mustRegexFindAll", "regexSplit", "mustRegexSplit":
		return withRegexp(func(re *regexp.Regexp, a []reflect.Value) error { return limit.Matches(re, a[1].String(), maxItems) })
	case "fromJson", "mustFromJson", "fromYaml":
		return func(a []reflect.Value) error { return manifest.CheckLimits(a[0].String()) }
	case "concat", "keys":
		return checkGathering
	case "uniq", "mustUniq":
		return checkComparisons
	case "dict":
		return checkKeys
	case "slice", "mustSlice": // which print an index that is no number
		return func(a []reflect.Value) error { return new(limit.Size).Add(a[1]) }
	case "randAlpha", "randAlphaNum", "randAscii", "randNumeric", "randBytes":
		return func(a []reflect.Value) error { return checkItems(number(a[0])) }
	case "set":
		return func(a []reflect.Value) error { return checkAcyclic(a[0].Interface(), a[2].Interface()) }
	case "merge", "mustMerge", "mergeOverwrite", "mustMergeOverwrite":
		return checkMerge
	}
	return nil
}

func itemsIn(v reflect.Value) float64 {
	length, _ := checkLength(v)
	return float64(length)
}

// withRegexp spares short arguments the cost of compiling the pattern twice.
func withRegexp(check func(*regexp.Regexp, []reflect.Value) error) precondition {
	const short = 256
	return func(a []reflect.Value) error {
		if !slices.ContainsFunc(a, func(v reflect.Value) bool { return v.Kind() == reflect.String && v.Len() > short }) {
			return nil
		}
		if err := limit.Source(a[0].String()); err != nil {
			return err
		}
		if re, err := regexp.Compile(a[0].String()); err == nil {
			return check(re, a)
		}
		return nil // the function has its own way to fail
	}
}

func checkGathering(args []reflect.Value) error {
	count := 0.0
	for _, part := range args[0].Seq2() {
		count += itemsIn(part)
	}
	return checkItems(count)
}

// checkComparisons is for a function that compares each item with each, and cannot be cancelled.
func checkComparisons(args []reflect.Value) error {
	if itemsIn(args[0]) > maxCompared {
		return fmt.Errorf("the list is over the limit of %d items", maxCompared)
	}
	return nil
}

// checkKeys is for dict, which prints a key that is no string.
func checkKeys(args []reflect.Value) error {
	var size limit.Size
	for i := 0; i < args[0].Len(); i += 2 {
		if err := size.Add(args[0].Index(i)); err != nil {
			return err
		}
	}
	return nil
}

// checkSeries takes a step of 0 to mean one at a time towards the end.
func checkSeries(start, end, step float64) error {
	if step == 0 {
		step = math.Copysign(1, end-start)
	}
	return checkItems((end - start) / step)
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
	return search.check(value, 0)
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

func (s *cycleSearch) check(value any, depth int) error {
	v := reflect.ValueOf(value)
	switch {
	case v.Kind() != reflect.Map && v.Kind() != reflect.Slice:
		return nil
	case v.Kind() == reflect.Map && !v.IsNil() && v.Pointer() == s.target:
		return errCycle
	case depth > limit.MaxDepth:
		return limit.ErrTooLarge
	}
	id := span{v.Pointer(), v.Len()}
	if s.seen[id] {
		return nil
	}
	if s.seen == nil {
		s.seen = map[span]bool{}
	}
	s.seen[id] = true
	for _, item := range v.Seq2() {
		if err := s.check(item.Interface(), depth+1); err != nil {
			return err
		}
	}
	return nil
}
