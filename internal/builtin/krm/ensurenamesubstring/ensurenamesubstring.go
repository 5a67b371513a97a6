// Package ensurenamesubstring is the catalog's ensure-name-substring function.
package ensurenamesubstring

import (
	"context"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "ensure-name-substring",
	Releases: []builtin.Release{"v0.2.0", "v0.2.1"},
	KRM: func(release builtin.Release) function.KRM {
		return krm.Builtin(func(_ context.Context, step *krm.Step) error {
			err := process(step)
			if err == nil && release.AtLeast("v0.2.1") {
				step.Depart("left each resource in its file", nil, nil)
			}
			return err
		})
	},
}

// fixedNames are the types whose names mean something to Kubernetes or to kpt.
var fixedNames = []krm.Type{
	{Kind: "CustomResourceDefinition"},
	{Kind: "Namespace"},
	{Group: "apiregistration.k8s.io", Kind: "APIService"},
	{Group: "kpt.dev", Kind: "Kptfile"},
}

func process(step *krm.Step) error {
	if !krm.IsConfigMap(step.Config) && !krm.IsConfig(step.Config, configKind) {
		return krm.WrongConfig(step.Config, configKind)
	}
	c, err := readConfig(step.Config)
	if err != nil {
		return krm.ConfigError(step.Config, err)
	}
	if err := step.Written.Text(len(step.Items), c.Substring); err != nil {
		return err
	}
	if err := krm.CheckUnique(step.Items); err != nil {
		return err
	}
	renamed := newRenames(step)
	edited := map[*resource.Resource]bool{}
	named := 0
	for _, r := range step.Items {
		old := krm.IDOf(r)
		if r.NameOrPrefix() == "" || slices.ContainsFunc(fixedNames, func(t krm.Type) bool { return t.Selects(old.Type) }) {
			renamed.fixed[[2]string{old.Kind, old.Name}] = true
			continue
		}
		named++
		if edited[r], err = c.ensure(step, r); err != nil {
			return err
		}
		if r.Name() != old.Name {
			renamed.add(r, old)
		}
	}
	for _, r := range step.Items {
		if err := renamed.updateReferences(r); err != nil {
			return krm.ResourceError(r, err)
		}
		renamed.followOthers(r, edited[r])
	}
	step.Reportf(kpt.SeverityInfo, nil, "%q is in the names of %s", c.Substring, english.Count(named, "resource"))
	return nil
}

// ensure adds the substring to each name field that lacks it.
func (c *config) ensure(step *krm.Step, r *resource.Resource) (changed bool, err error) {
	rules := c.rules
	if r.Name() == "" {
		if err := c.ensureInPrefix(fieldspec.Root(step, r).Key("metadata").Key("generateName")); err != nil {
			return false, krm.ResourceError(r, err)
		}
		rules = rules[1:] // the first is the name's
	}
	err = fieldspec.VisitAll(step, r, rules, func(f fieldspec.Field) error {
		if f.InList() {
			f.Depart("put the substring once in a field of each item of a list")
		}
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

// ensureInPrefix edits a generateName. A dash at its end stays there, before the random suffix.
func (c *config) ensureInPrefix(f fieldspec.Field) error {
	f.Depart("put the substring in a generateName")
	switch prefix := f.Value.Text(); {
	case strings.Contains(prefix, c.Substring):
		return nil
	case c.EditMode != appendMode:
		return f.SetText(c.Substring + prefix)
	case strings.HasSuffix(prefix, "-"):
		return f.SetText(strings.TrimSuffix(prefix, "-") + strings.TrimSuffix(c.Substring, "-") + "-")
	default:
		return f.SetText(prefix + c.Substring)
	}
}
