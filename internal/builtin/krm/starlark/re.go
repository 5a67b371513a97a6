package starlark

import (
	"cmp"
	"maps"
	"regexp"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
)

// The re module looks like Python's, but has Go's syntax and results of its own
// shapes. As upstream's does, it accepts and ignores flags and sub's count.

// reArguments holds the arguments of any of the operations.
type reArguments struct {
	text, replacement string
	limit, ignored    int
}

type reOperation struct {
	parameters func(*reArguments) []any
	// lists is set if the result has an item for each match.
	lists bool
	apply func(*regexp.Regexp, *reArguments) starlark.Value
}

func reOperations() map[string]reOperation {
	onText := func(a *reArguments) []any { return []any{"string", &a.text, "flags?", &a.ignored} }
	return map[string]reOperation{
		"search": {onText, false, func(re *regexp.Regexp, a *reArguments) starlark.Value {
			if span := re.FindStringIndex(a.text); span != nil {
				return fromYAML([]any{span[0], span[1]})
			}
			return starlark.None
		}},
		"match": {onText, true, func(re *regexp.Regexp, a *reArguments) starlark.Value {
			var matches []starlark.Value
			for _, groups := range re.FindAllStringSubmatch(a.text, -1) {
				matches = append(matches, stringTuple(groups))
			}
			return starlark.NewList(matches)
		}},
		"findall": {onText, true, func(re *regexp.Regexp, a *reArguments) starlark.Value {
			return stringTuple(re.FindAllString(a.text, -1))
		}},
		"split": {
			func(a *reArguments) []any {
				return []any{"string", &a.text, "maxsplit?", &a.limit, "flags?", &a.ignored}
			},
			true,
			func(re *regexp.Regexp, a *reArguments) starlark.Value {
				return stringTuple(re.Split(a.text, cmp.Or(a.limit, -1)))
			},
		},
		"sub": {
			func(a *reArguments) []any {
				return []any{"repl", &a.replacement, "string", &a.text, "count?", &a.ignored, "flags?", &a.ignored}
			},
			false,
			func(re *regexp.Regexp, a *reArguments) starlark.Value {
				return starlark.String(re.ReplaceAllString(a.text, a.replacement))
			},
		},
	}
}

// run applies an operation unless its result would be too large.
func (o reOperation) run(re *regexp.Regexp, a *reArguments) (starlark.Value, error) {
	var err error
	if o.lists {
		err = limit.Matches(re, a.text, maxValues/10) // a match takes that much more than an item
	} else if a.replacement != "" {
		err = limit.RegexpReplacement(re, a.text, a.replacement)
	}
	if err != nil {
		return nil, err
	}
	return o.apply(re, a), nil
}

func reModule() *starlarkstruct.Module {
	operations, cache := reOperations(), regexpCache{}
	members := functions{"compile": func(c call) (starlark.Value, error) {
		var pattern string
		var ignored int
		if err := c.unpack("pattern", &pattern, "flags?", &ignored); err != nil {
			return nil, err
		}
		re, err := cache.compile(pattern)
		return &compiledRegexp{re, operations}, err
	}}
	for name, operation := range operations {
		members[name] = func(c call) (starlark.Value, error) {
			var pattern string
			var arguments reArguments
			if err := c.unpack(append([]any{"pattern", &pattern}, operation.parameters(&arguments)...)...); err != nil {
				return nil, err
			}
			re, err := cache.compile(pattern)
			if err != nil && name == "sub" {
				return nil, krm.Refusal("re.sub with a malformed pattern", err)
			} else if err != nil {
				return nil, err
			}
			return operation.run(re, &arguments)
		}
	}
	return module("re", members)
}

// regexpCache spares a script that loops over resources from compiling in each turn.
type regexpCache map[string]*regexp.Regexp

func (c regexpCache) compile(pattern string) (*regexp.Regexp, error) {
	const capacity = 256
	if re := c[pattern]; re != nil {
		return re, nil
	}
	if err := limit.Source(pattern); err != nil {
		return nil, err
	}
	re, err := regexp.Compile(pattern)
	if err == nil && len(c) < capacity {
		c[pattern] = re
	}
	return re, err
}

// compiledRegexp is what re.compile returns.
type compiledRegexp struct {
	re         *regexp.Regexp
	operations map[string]reOperation
}

func (r *compiledRegexp) String() string        { return r.re.String() }
func (r *compiledRegexp) Type() string          { return "regexp" }
func (r *compiledRegexp) Freeze()               {}
func (r *compiledRegexp) Truth() starlark.Bool  { return r.String() != "" }
func (r *compiledRegexp) Hash() (uint32, error) { return starlark.String(r.String()).Hash() }
func (r *compiledRegexp) AttrNames() []string   { return slices.Sorted(maps.Keys(r.operations)) }

func (r *compiledRegexp) Attr(name string) (starlark.Value, error) {
	operation, ok := r.operations[name]
	if !ok {
		return nil, nil
	}
	return moduleFunc(func(c call) (starlark.Value, error) {
		var arguments reArguments
		if err := c.unpack(operation.parameters(&arguments)...); err != nil {
			return nil, err
		}
		return operation.run(r.re, &arguments)
	}).builtin(name), nil
}
