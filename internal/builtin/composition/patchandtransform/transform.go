package patchandtransform

import (
	"errors"
	"fmt"
	"regexp"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
)

// transform works on plain Go data, where int64 and float64 are told apart.
type transform func(in any, warn func(string)) (any, error)

func failing(err error) transform {
	return func(any, func(string)) (any, error) { return nil, err }
}

func wrongInput(kind, want string, got any) error {
	return fmt.Errorf("a %s transform needs %s, not %s", kind, want, typeOf(got))
}

func typeOf(data any) string {
	value, _ := object.FromGo(data) // Only a NaN or an infinity fails.
	if value == nil {
		return "a number"
	}
	return object.TypeOf(value)
}

// compileTransform also refuses, if checked is set, what would run but makes no sense.
func (t *traits) compileTransform(in transformInput, checked bool) (transform, error) {
	switch {
	case in.Type == "math" && in.Math != nil:
		return t.compileMath(*in.Math)
	case in.Type == "map" && in.Map != nil:
		return compileMap(in.Map)
	case in.Type == "match" && in.Match != nil:
		return compileMatch(in.Match, checked)
	case in.Type == "string" && in.String != nil:
		return t.compileString(in.String, checked)
	case in.Type == "convert" && in.Convert != nil:
		return compileConvert(in.Convert)
	}
	switch in.Type {
	case "math", "map", "match", "string", "convert":
		return nil, required(in.Type)
	}
	return nil, fmt.Errorf("type must be math, map, match, string or convert, not %q", in.Type)
}

func (t *traits) compileMath(in mathInput) (transform, error) {
	if in.Type == "" && !t.mathNeedsType {
		in.Type = "Multiply"
	}
	switch {
	case in.Type == "Multiply" && in.Multiply != nil:
		return multiply(*in.Multiply), nil
	case in.Type == "ClampMin" && in.ClampMin != nil:
		return clamp(*in.ClampMin, func(n, bound int64) bool { return n < bound }), nil
	case in.Type == "ClampMax" && in.ClampMax != nil:
		return clamp(*in.ClampMax, func(n, bound int64) bool { return n > bound }), nil
	}
	return nil, errors.New("math needs the type Multiply with multiply, ClampMin with clampMin, or ClampMax with clampMax")
}

func multiply(factor int64) transform {
	return func(in any, _ func(string)) (any, error) {
		switch n := in.(type) {
		case int64:
			return n * factor, nil
		case float64:
			return n * float64(factor), nil
		}
		return nil, wrongInput("math", "a number", in)
	}
}

// clamp compares without the fraction, so 10.5 passes a maximum of 10.
func clamp(bound int64, beyond func(n, bound int64) bool) transform {
	return func(in any, _ func(string)) (any, error) {
		var whole int64
		switch n := in.(type) {
		case int64:
			whole = n
		case float64:
			whole = int64(n)
		default:
			return nil, wrongInput("math", "a number", in)
		}
		if beyond(whole, bound) {
			return bound, nil
		}
		return in, nil
	}
}

func compileMap(pairs *structpb.Struct) (transform, error) {
	if len(pairs.GetFields()) == 0 {
		return nil, errors.New("map needs at least one pair")
	}
	return func(in any, _ func(string)) (any, error) {
		key, ok := in.(string)
		if !ok {
			return nil, wrongInput("map", "a string", in)
		}
		value := pairs.GetFields()[key]
		if object.IsNull(value) {
			return nil, fmt.Errorf("the map has no value for %q", key)
		}
		return object.ToGo(value, object.Floats), nil
	}, nil
}

func compileMatch(in *matchInput, checked bool) (transform, error) {
	if checked && len(in.Patterns) == 0 {
		return nil, errors.New("match.patterns needs at least one item")
	}
	matchers := make([]matcher, len(in.Patterns))
	for i, pattern := range in.Patterns {
		var err error
		if matchers[i], err = compilePattern(pattern); err == nil {
			continue
		}
		if err = fmt.Errorf("match.patterns[%d].%w", i, err); checked {
			return nil, err
		}
		matchers[i] = func(string) (bool, error) { return false, err }
	}
	return func(data any, _ func(string)) (any, error) { return match(in, matchers, data) }, nil
}

type matcher func(string) (bool, error)

func compilePattern(in patternInput) (matcher, error) {
	switch {
	case in.Type == "literal" && in.Literal != nil:
		return func(text string) (bool, error) { return text == *in.Literal, nil }, nil
	case in.Type == "" && in.Literal != nil:
		// The releases accept this pattern, but cannot run it.
		return func(string) (bool, error) { return false, errors.New("a pattern needs the type literal or regexp") }, nil
	case in.Type == "regexp" && in.Regexp != nil:
		re, err := regexp.Compile(*in.Regexp)
		if err != nil {
			return nil, fmt.Errorf("regexp: %w", err)
		}
		return func(text string) (bool, error) { return re.MatchString(text), nil }, nil
	}
	return nil, errors.New("type must be literal or regexp, with a field of that name")
}

func match(in *matchInput, matchers []matcher, data any) (any, error) {
	for i, matches := range matchers {
		text, isString := data.(string)
		if !isString {
			return nil, wrongInput("match", "a string", data)
		}
		if ok, err := matches(text); ok || err != nil {
			return object.ToGo(in.Patterns[i].Result, object.Floats), err
		}
	}
	if in.FallbackTo != "Input" {
		return object.ToGo(in.FallbackValue, object.Floats), nil
	}
	if in.FallbackValue != nil {
		return nil, errors.New("a match cannot have both a fallbackValue and fallbackTo: Input")
	}
	return data, nil
}
