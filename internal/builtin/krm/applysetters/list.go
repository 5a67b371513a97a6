package applysetters

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/redact"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// ListDefinition describes list-setters.
var ListDefinition = builtin.Definition{
	ID:       "list-setters",
	Releases: []builtin.Release{"v0.1.0"},
	KRM:      func(builtin.Release) function.KRM { return krm.Builtin(listSetters) },
}

// listed is what is known of one setter.
type listed struct {
	value, kind string
	fields      int
	// inSecret is set if it is part of a Secret's value.
	inSecret bool
}

const stringKind, listKind = "str", "array"

type listing map[string]*listed

// get returns a setter, which has this value and kind if it is new.
func (l listing) get(name, value, kind string) *listed {
	if l[name] == nil {
		l[name] = &listed{value: value, kind: kind}
	}
	return l[name]
}

func listSetters(_ context.Context, step *krm.Step) error {
	setters, run := listing{}, run{step: step}
	for kptfile, data := range stepConfigs(step.Items) {
		if kptfile.File() != kpt.FileName && kptfile != step.Items[0] {
			continue // a subpackage's values are listed as its fields show them
		}
		for name, value := range data.Entries() {
			setters[name] = &listed{value: value.Text(), kind: stringKind}
			if list := asList(value.Text()); list != nil {
				setters[name] = &listed{value: formatList(itemTexts(list)), kind: listKind}
			}
		}
	}
	fields := run.findAll()
	run.evidence = gather(step.Items, values{}, fields)
	for _, f := range fields {
		run.count(setters, f)
	}
	if len(setters) == 0 {
		return errors.New(`no setters are found: no field has a "# kpt-set:" comment, and no apply-setters step has a config`)
	}
	for _, name := range slices.Sorted(maps.Keys(setters)) {
		s := setters[name]
		if s.inSecret {
			s.value = redact.Placeholder
			step.Depart("hid a value that is part of a Secret's", nil, nil)
		}
		// These are the release's words, since scripts read them.
		step.Reportf(kpt.SeverityInfo, nil, "Name: %s, Value: %s, Type: %s, Count: %d", name, s.value, s.kind, s.fields)
	}
	return nil
}

// count adds a field to each of the setters that it names.
func (run *run) count(setters listing, f field) {
	var parts []string
	kind := listKind
	switch {
	case len(f.pattern.setters) == 1 && !f.inText && len(f.path) > 0 && f.isList():
		parts = []string{formatList(slices.Sorted(slices.Values(itemTexts(f.node))))}
	case len(f.pattern.setters) > 0 && f.isScalar():
		parts = run.split(f)
		kind = cmp.Or(map[yamltree.Type]string{yamltree.IntType: "int", yamltree.FloatType: "float", yamltree.BoolType: "bool"}[f.node.Type()], stringKind)
	}
	for i, part := range parts {
		if f.pattern.first[i] != i {
			continue
		}
		s := setters.get(f.pattern.setters[i], part, kind)
		if s.fields++; s.kind == stringKind {
			s.kind = kind
		}
		s.inSecret = s.inSecret || f.resource.Kind() == "Secret" && (f.path[0].Key == "data" || f.path[0].Key == "stringData")
	}
}

// split returns the part of each of a field's setters, or nil if that is in doubt.
func (run *run) split(f field) []string {
	c := run.evidence.choose(f)
	if c.parts == nil || c.tooMany || c.rival != nil {
		run.warn(f, "the value does not split in one way among %s, so it is not counted", f.pattern.lacking(nil))
		c.parts = nil
	}
	if !slices.Equal(c.parts, f.pattern.releaseSplit(f.node.Text())) {
		run.step.Depart(splitByEvidence, f.resource, f.path)
	}
	return c.parts
}

// asList returns the list that a setter's value spells, or nil.
func asList(text string) *yamltree.Node {
	if list, err := yamltree.ParseValue(text); err == nil && list.Kind() == yamltree.Sequence {
		return list
	}
	return nil
}

func itemTexts(list *yamltree.Node) (texts []string) {
	for _, item := range list.Items() {
		text := item.Text()
		if item.Kind() != yamltree.Scalar {
			text = strings.Join(strings.Fields(string(yamltree.EncodeJSON(item))), " ")
		}
		texts = append(texts, text)
	}
	return texts
}

func formatList(texts []string) string { return "[" + strings.Join(texts, ", ") + "]" }
