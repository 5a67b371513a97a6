package gotemplating

import (
	"reflect"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/limit"
)

// isShallow reports whether a function only picks from or gathers its arguments,
// without looking into them. Any other may write them out or copy them.
func isShallow(name string) bool {
	if rest, ok := strings.CutPrefix(name, "must"); ok {
		name = strings.ToLower(rest)
	}
	switch name {
	case "list", "tuple", "append", "push", "prepend", "concat", "first", "rest", "last", "initial", "reverse", "slice", "chunk", "compact",
		"dict", "get", "set", "unset", "hasKey", "dig", "pluck", "keys", "values", "pick", "omit",
		"default", "empty", "coalesce", "all", "any", "ternary", "typeOf", "typeIs", "typeIsLike", "kindOf", "kindIs":
		return true
	}
	return false
}

// limited checks a function's arguments and its result. It
// keeps the signature, so it fails by panic, which text/template turns into the call's error.
func (b *budget) limited(name string, function any) any {
	f := reflect.ValueOf(function)
	call := f.Call
	if f.Type().IsVariadic() {
		call = f.CallSlice
	}
	before, shallow := preconditions(name), isShallow(name)
	takesRequest := strings.HasPrefix(name, "get") // and measures the part that it copies
	return reflect.MakeFunc(f.Type(), func(args []reflect.Value) []reflect.Value {
		var given, made limit.Size
		for i := 0; i < len(args) && !shallow && !takesRequest; i++ {
			must(given.Add(args[i]))
		}
		if before != nil {
			must(before(args))
		}
		results := call(args)
		_, err := checkLength(results[0])
		must(err)
		if !shallow {
			must(made.Add(results[0]))
		}
		must(b.check())
		return results
	}).Interface()
}

func must(err error) {
	if err != nil {
		panic(err)
	}
}

// checkLength returns the length of a list or a dict.
func checkLength(v reflect.Value) (int, error) {
	switch v.Kind() {
	case reflect.Interface:
		return checkLength(v.Elem())
	case reflect.String:
		return 0, limit.Text(float64(v.Len()))
	case reflect.Slice, reflect.Map:
		return v.Len(), checkItems(float64(v.Len()))
	default:
		return 0, nil
	}
}

// printable is put at the end of each action, since text/template formats a
// value whole before it writes any of it.
func (b *budget) printable(v reflect.Value) (reflect.Value, error) {
	b.exceeded = new(limit.Size).Add(v)
	return v, b.exceeded
}
