// Package setimage is the catalog's set-image function.
package setimage

import (
	"cmp"
	"context"
	"fmt"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "set-image",
	Releases: []builtin.Release{"v0.1.1", "v0.2.2"},
	KRM: func(release builtin.Release) function.KRM {
		return krm.Builtin(setImage{rewritten: release.AtLeast("v0.2.0")}.process)
	},
}

// setImage serves two programs, as upstream rewrote the function after v0.1.
type setImage struct{ rewritten bool }

func (s setImage) process(_ context.Context, step *krm.Step) error {
	if !krm.IsConfigMap(step.Config) && !krm.IsConfigOfAnyVersion(step.Config, configKind) {
		return krm.WrongConfig(step.Config, configKind)
	}
	change, rules, err := s.readConfig(step.Config)
	if err != nil {
		return krm.ConfigError(step.Config, err)
	}
	if err := step.Written.Text(len(step.Items), change.NewName+change.NewTag+change.Digest+change.TagSuffix); err != nil {
		return err
	}
	rules = append(s.releaseRules(), rules...)
	e := editor{change: change, rewritten: s.rewritten, done: map[*yamltree.Node]bool{}}
	for _, r := range step.Items {
		if r.Kind() == "CustomResourceDefinition" {
			continue
		}
		if err := fieldspec.VisitAll(step, r, rules, e.set); err != nil {
			return err
		}
		if err := e.setElsewhere(fieldspec.Root(step, r)); err != nil {
			return krm.ResourceError(r, err)
		}
	}
	step.Reportf(kpt.SeverityInfo, nil, "set %s", english.Count(len(e.done), "image"))
	return nil
}

// releaseRules name the fields that the release looks at.
func (s setImage) releaseRules() []fieldspec.Rule {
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

type editor struct {
	*change
	rewritten bool
	// done keeps a field that is reached twice from getting a tagSuffix twice.
	done map[*yamltree.Node]bool
}

func (e editor) set(f fieldspec.Field) error {
	if f.Value.Kind() == yamltree.Mapping || f.Value.Kind() == yamltree.Sequence {
		return fmt.Errorf("want an image, found %s", f.Value.Kind())
	}
	old := f.Value.Text()
	if e.done[f.Value] || !e.matches.MatchString(old) {
		return nil
	}
	image := e.rewrite(old)
	if _, tag, digest := split(old); !e.rewritten && tag != "" && digest != "" && image != old {
		f.Depart("matched an image that has both a tag and a digest")
	}
	err := f.SetText(image)
	e.done[f.Current()] = true
	return err
}

// setElsewhere sets the images of the containers and volumes that the rules
// missed, at any depth and in any kind.
func (e editor) setElsewhere(f fieldspec.Field) error {
	for i, item := range f.Value.Items() {
		if item.Kind() != yamltree.Scalar {
			if err := e.setElsewhere(f.Item(i)); err != nil {
				return err
			}
		}
	}
	for key, field := range f.Fields() {
		if field.Value.Kind() == yamltree.Scalar || key == "status" {
			continue
		}
		if err := cmp.Or(e.setInList(field, key), e.setElsewhere(field)); err != nil {
			return err
		}
	}
	return nil
}

func (e editor) setInList(list fieldspec.Field, key string) error {
	if key != "containers" && key != "initContainers" && key != "ephemeralContainers" && key != "volumes" {
		return nil
	}
	for i := range list.Value.Items() {
		image := list.Item(i).Key("image")
		if key == "volumes" {
			image = image.Key("reference")
		}
		old := image.Value.Text()
		if old == "" || e.done[image.Value] || !e.matches.MatchString(old) {
			continue
		}
		if e.rewrite(old) != old {
			image.Depart("set an image in a further pod template or volume")
		}
		if err := e.set(image); err != nil {
			return err
		}
	}
	return nil
}
