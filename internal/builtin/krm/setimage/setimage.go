// Package setimage is the catalog's set-image function.
package setimage

import (
	"context"
	"fmt"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "set-image",
	Releases: []builtin.Release{"v0.1.1", "v0.2.2"},
	KRM:      func(release builtin.Release) function.KRM { return setImage{rewritten: release.AtLeast("v0.2.0")} },
}

// setImage serves two programs, as upstream rewrote the function after v0.1.
type setImage struct{ rewritten bool }

func (s setImage) Process(_ context.Context, list *function.ResourceList) error {
	if !krm.IsConfigMap(list.Config) && !krm.IsConfigOfAnyVersion(list.Config, configKind) {
		return krm.WrongConfig(list.Config, configKind)
	}
	change, rules, err := s.readConfig(list.Config)
	if err != nil {
		return krm.ConfigError(list.Config, err)
	}
	if err := new(krm.Writes).Text(len(list.Items), change.NewName+change.NewTag+change.Digest+change.TagSuffix); err != nil {
		return err
	}
	rules = append(s.defaultRules(), rules...)
	total := 0
	for _, r := range list.Items {
		if r.Kind() == "CustomResourceDefinition" {
			continue
		}
		set, err := change.applyTo(r, rules)
		if err != nil {
			return err
		}
		if total += set; set == 0 {
			change.warnIfMissed(list, r)
		}
	}
	list.Reportf(kpt.SeverityInfo, nil, "set %s", krm.Count(total, "image"))
	return nil
}

func (s setImage) defaultRules() []fieldspec.Rule {
	var rules []fieldspec.Rule
	pod := func(t krm.Type, spec string) {
		rules = append(rules, fieldspec.Existing(t, spec+"/containers/image"), fieldspec.Existing(t, spec+"/initContainers/image"))
	}
	if !s.rewritten {
		pod(krm.Type{}, "spec")
		pod(krm.Type{}, "spec/template/spec")
		return rules
	}
	pod(krm.Type{Version: "v1", Kind: "Pod"}, "spec")
	for _, kind := range []string{"Deployment", "StatefulSet", "ReplicaSet", "DaemonSet"} {
		pod(krm.Type{Group: "apps", Version: "v1", Kind: kind}, "spec/template/spec")
	}
	return rules
}

func (c *change) applyTo(r *resource.Resource, rules []fieldspec.Rule) (set int, err error) {
	err = fieldspec.VisitAll(r, rules, func(f fieldspec.Field) error {
		if f.Value.Kind() == yamltree.Mapping || f.Value.Kind() == yamltree.Sequence {
			return fmt.Errorf("want an image, found %s", f.Value.Kind())
		}
		if !c.matches.MatchString(f.Value.Text()) {
			return nil
		}
		set++
		return f.SetText(c.rewrite(f.Value.Text()))
	})
	return set, err
}

// warnIfMissed points out a container that upstream passes over in silence, such as a CronJob's.
func (c *change) warnIfMissed(list *function.ResourceList, r *resource.Resource) {
	r.Root.Get("spec").Walk(func(path []yamltree.PathStep, n *yamltree.Node) bool {
		last := len(path) - 1
		if last < 2 || path[last].Key != "image" || path[last-2].Key != "containers" && path[last-2].Key != "initContainers" {
			return true
		}
		if image := n.Text(); c.matches.MatchString(image) && c.rewrite(image) != image {
			list.Reportf(kpt.SeverityWarning, r, "spec.%s stays %s, as this release does not look there; add it to additionalImageFields",
				dotpath.Format(path), image)
		}
		return false
	})
}
