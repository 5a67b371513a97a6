// Package fieldspec finds fields by kustomize's field specs, whose paths are
// split by slashes and pass through every item of a list.
package fieldspec

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Spec is a field spec as a config gives it.
type Spec struct {
	krm.Type
	Path   string `json:"path"`
	Create bool   `json:"create"`
}

// Rule names a field of the resources whose type it selects.
type Rule struct {
	krm.Type
	keys []string
	// required is how many of the keys must be there; the others are created.
	required int
	// belowList is set if a config asked to create a field of a list's items.
	belowList bool
}

// Existing returns a rule for a field that is never created.
func Existing(t krm.Type, path string) Rule {
	keys := dotpath.SplitEscaped(path, "/")
	return Rule{Type: t, keys: keys, required: len(keys)}
}

// Created returns a rule for a field that is created, with its parents, wherever
// the path below is found. An empty below is the top of the resource.
func Created(t krm.Type, below, path string) Rule {
	rule := Rule{Type: t}
	if below != "" {
		rule = Existing(t, below)
	}
	rule.keys = append(rule.keys, dotpath.SplitEscaped(path, "/")...)
	return rule
}

// Compile checks the specs of a config.
func Compile(specs []Spec) ([]Rule, error) {
	rules := make([]Rule, len(specs))
	for i, spec := range specs {
		rule := Existing(spec.Type, strings.TrimPrefix(spec.Path, "/"))
		if spec.Create {
			rule.required = 0
		}
		for j, key := range rule.keys {
			key, isList := strings.CutSuffix(key, "[]")
			if key == "" || key[0] == '[' {
				return nil, krm.Refusal(krm.MalformedPath, fmt.Errorf("path %q is not field names joined by slashes", spec.Path))
			}
			rule.keys[j] = key
			if isList {
				rule.required, rule.belowList = max(rule.required, j+1), spec.Create
			}
		}
		rules[i] = rule
	}
	return rules, nil
}

// CompileEither is [Compile] for a config field that was once called fieldSpecs.
func CompileEither(name string, specs, legacy []Spec) ([]Rule, error) {
	if specs != nil && legacy != nil {
		return nil, errors.New("fieldSpecs is the old name of " + name + "; give only one of them")
	}
	return Compile(append(specs, legacy...))
}

// VisitAll calls [Rule.Visit] for each of the rules that selects a resource.
func VisitAll(step *krm.Step, r *resource.Resource, rules []Rule, visit func(Field) error) error {
	t := krm.TypeOf(r)
	for _, rule := range rules {
		if !rule.Selects(t) {
			continue
		}
		if err := rule.Visit(step, r, visit); err != nil {
			return krm.ResourceError(r, err)
		}
	}
	return nil
}

// Visit calls visit for each of the rule's fields in a resource, whatever its
// type. A field that is missing or null is visited only if the rule creates it.
func (r Rule) Visit(step *krm.Step, in *resource.Resource, visit func(Field) error) error {
	path := pathPool.Get().(*[usualDepth]yamltree.PathStep)
	defer pathPool.Put(path)
	return r.descend(Field{in.Root, step, in, path[:0]}, 0, visit)
}

func (r Rule) descend(at Field, depth int, visit func(Field) error) error {
	isNull := at.Value.IsNull()
	switch {
	case isNull && depth < r.required && r.belowList:
		at.Depart("created no parents for a list that is missing")
		return nil
	case isNull && (depth <= r.required || at.isItem()):
		return nil
	case depth == len(r.keys):
		return at.wrap(visit(at))
	case isNull, at.Value.Kind() == yamltree.Mapping:
		return r.descend(at.Key(r.keys[depth]), depth+1, visit)
	case at.Value.Kind() == yamltree.Scalar:
		return at.wrap(errors.New("want a mapping or a list, found a scalar"))
	}
	for i := range at.Value.Len() {
		if err := r.descend(at.Item(i), depth, visit); err != nil {
			return err
		}
	}
	return nil
}
