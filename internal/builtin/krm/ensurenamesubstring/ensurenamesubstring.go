// Package ensurenamesubstring is the catalog's ensure-name-substring function.
package ensurenamesubstring

import (
	"context"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "ensure-name-substring",
	Releases: []builtin.Release{"v0.2.0", "v0.2.1"},
	KRM:      func(builtin.Release) function.KRM { return function.KRMFunc(process) },
}

// fixedNames are the types whose names mean something to Kubernetes or to kpt.
var fixedNames = []krm.Type{
	{Kind: "CustomResourceDefinition"},
	{Kind: "Namespace"},
	{Group: "apiregistration.k8s.io", Kind: "APIService"},
	{Group: "kpt.dev", Kind: "Kptfile"},
}

func process(_ context.Context, list *function.ResourceList) error {
	if !krm.IsConfigMap(list.Config) && !krm.IsConfig(list.Config, configKind) {
		return krm.WrongConfig(list.Config, configKind)
	}
	c, err := readConfig(list.Config)
	if err != nil {
		return krm.ConfigError(list.Config, err)
	}
	if err := new(krm.Writes).Text(len(list.Items), c.Substring); err != nil {
		return err
	}
	if err := krm.CheckUnique(list.Items); err != nil {
		return err
	}
	renamed := newRenames()
	var edited []*resource.Resource
	named := 0
	for _, r := range list.Items {
		old := krm.IDOf(r)
		if old.Name == "" || slices.ContainsFunc(fixedNames, func(t krm.Type) bool { return t.Selects(old.Type) }) {
			continue
		}
		named++
		changed, err := c.ensure(r)
		if err != nil {
			return err
		}
		if changed {
			edited = append(edited, r)
		}
		if r.Name() != old.Name {
			renamed.add(r, old)
		}
	}
	for _, r := range edited {
		renamed.updateDependency(r)
	}
	for _, r := range list.Items {
		if err := renamed.updateReferences(r); err != nil {
			return krm.ResourceError(r, err)
		}
	}
	list.Reportf(kpt.SeverityInfo, nil, "%q is in the names of %s", c.Substring, krm.Count(named, "resource"))
	return nil
}

// ensure adds the substring to each name field that lacks it.
func (c *config) ensure(r *resource.Resource) (changed bool, err error) {
	err = fieldspec.VisitAll(r, c.rules, func(f fieldspec.Field) error {
		name := f.Value.Text()
		if strings.Contains(name, c.Substring) {
			return nil
		}
		changed = true
		if c.EditMode == appendMode {
			return f.SetText(name + c.Substring)
		}
		return f.SetText(c.Substring + name)
	})
	return changed, err
}
