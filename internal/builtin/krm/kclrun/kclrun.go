// Package kclrun stands in for kpt-kcl, which edits a package with the KCL program of a KCLRun.
package kclrun

import (
	"context"
	"errors"
	"slices"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/kclprogram"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Definition describes the builtin.
var Definition = define(builtin.Host{})

func define(host builtin.Host) builtin.Definition {
	return builtin.Definition{
		ID:       "kpt-kcl",
		Prefixes: []string{"docker.io/kcllang", "kcllang"},
		Releases: []builtin.Release{"v0.10.0", "v0.10.1"},
		Worker:   &builtin.Worker{Missing: kclprogram.Missing, With: define, Fetch: kclprogram.Fetch},
		KRM: func(builtin.Release) function.KRM {
			return krm.Builtin(func(ctx context.Context, step *krm.Step) error { return process(ctx, step, host) })
		},
	}
}

type constraints struct {
	ResourceRules []struct {
		APIVersions []string `json:"apiVersions"`
		Kinds       []string `json:"kinds"`
	} `json:"resourceRules"`
}

func (c constraints) match(r *resource.Resource) bool {
	admits := func(names []string, name string) bool {
		return len(names) == 0 || slices.Contains(names, "*") || slices.Contains(names, name)
	}
	for _, rule := range c.ResourceRules {
		if admits(rule.APIVersions, r.APIVersion()) && admits(rule.Kinds, r.Kind()) {
			return true
		}
	}
	return len(c.ResourceRules) == 0
}

func readConfig(config *resource.Resource) (spec kclprogram.Spec, matching constraints, err error) {
	if config == nil || !kclprogram.IsKCLRun(config.Root) || config.Root.Get("spec", "source").Text() == "" {
		return spec, matching, krm.ConfigError(config, errors.New("want a krm.kcl.dev/v1alpha1 KCLRun with a spec.source"))
	}
	err = config.Root.Get("spec").Decode(&spec)
	if rules := config.Root.Get("spec", "matchConstraints"); err == nil && rules != nil {
		err = rules.Decode(&matching)
	}
	config.Root.QuoteBooleanWords() // a config is no Kubernetes object, and its yes is a word
	return spec, matching, krm.ConfigError(config, err)
}

func process(ctx context.Context, step *krm.Step, host builtin.Host) error {
	spec, matching, err := readConfig(step.Config)
	if err != nil {
		return err
	}
	seen := &function.ResourceList{Config: step.Config, Dir: step.Dir}
	var unseen []*resource.Resource
	for _, r := range step.Items {
		if matching.match(r) && !kclprogram.IsKCLRun(r.Root) {
			seen.Items = append(seen.Items, r)
		} else {
			unseen = append(unseen, r)
		}
	}
	list := seen.Export()
	var params any = struct{}{}
	if given := list.Get("functionConfig", "spec", "params"); !given.IsNull() {
		params = given.Value()
	}
	output, err := kclprogram.New(spec, host).Run(ctx, kclprogram.Input{
		Credentials: spec.Credentials, Params: params, Items: list.Get("items").Value(), ResourceList: func() any { return list.Value() },
	})
	step.Stderr = output.Log
	if err != nil {
		return err
	}
	if output.Whole && output.Last.Get("kind") == nil {
		return function.ErrNoItems
	}
	items := slices.DeleteFunc(output.Items, (*yamltree.Node).IsNull)
	for _, item := range items {
		if i := senderOf(item, list.Get("items")); i >= 0 && !spec.Config.ShowHidden && restoreHidden(seen.Items[i].Root, item) {
			step.Depart(`kept the keys that start with "_"`, seen.Items[i], nil)
		}
	}
	// Like another program's output, this has been through JSON, which respells values.
	if err := seen.Unmarshal(yamltree.Encode(resource.Wrap(yamltree.List(items...), nil)), nil, 0); err != nil {
		return err
	}
	for _, r := range unseen {
		step.Depart("kept what the program was not shown", r, nil)
	}
	step.Items = inOrderOf(step.Items, append(seen.Items, unseen...))
	return nil
}

// inOrderOf puts the resources that were there before in their old order, and new ones last.
func inOrderOf(before, after []*resource.Resource) []*resource.Resource {
	distance := make(map[*resource.Resource]int, len(before)) // from the end
	for i, r := range before {
		distance[r] = len(before) - i
	}
	slices.SortStableFunc(after, func(a, b *resource.Resource) int { return distance[b] - distance[a] })
	return after
}
