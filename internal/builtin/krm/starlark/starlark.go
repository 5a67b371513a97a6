// Package starlark is the catalog's starlark function. A script sees the
// resources and its config, and no environment, file or network.
package starlark

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:         "starlark",
	Releases:   []builtin.Release{"v0.3.0", "v0.4.0", "v0.4.1", "v0.4.2", "v0.4.3", "v0.5.0", "v0.5.5"},
	Interprets: true,
	KRM: func(release builtin.Release) function.KRM {
		return interpreter{release, limits{maxSteps}}
	},
}

const configKind = "StarlarkRun"

type interpreter struct {
	release builtin.Release
	limits
}

func (in interpreter) Process(ctx context.Context, list *function.ResourceList) error {
	return krm.Builtin(in.process)(ctx, list)
}

func (in interpreter) process(ctx context.Context, step *krm.Step) error {
	list := step.ResourceList
	source, field, err := readSource(list.Config)
	if err != nil {
		return err
	}
	list.Config.Root.QuoteBooleanWords() // a config is no Kubernetes object, and its yes is a word
	name, sent := cmp.Or(list.Config.Name(), "script"), list.Export()
	view := partialView(sent, source)
	list.Stderr, err = in.run(ctx, name, source, view.Dict)
	// A deferred value may be the cause of any failure, but for that of a limit.
	if err != nil && ctx.Err() == nil && !strings.Contains(err.Error(), "computation cancelled") {
		view = wholeView(sent)
		list.Stderr, err = in.run(ctx, name, source, view.Dict)
	}
	err = withTrace(err, placesOf(function.OriginOf(ctx), source, field))
	if ctx.Err() == nil { // an interrupted script may still be running
		err = cmp.Or(err, takeResults(step, view.Dict))
	}
	if err != nil {
		return err
	}
	output, err := returnedItems(view)
	if err != nil {
		return err
	}
	if err := list.Import(output); err != nil {
		return err
	}
	if in.release.AtLeast("v0.4.0") {
		sortNewResources(list.Items)
	}
	return nil
}

// readSource returns the script, and its path in the config.
func readSource(config *resource.Resource) (source string, field []string, err error) {
	switch {
	case krm.IsConfigMap(config):
		field = []string{"data", "source"}
	case krm.IsConfig(config, configKind):
		field = []string{"source"}
	default:
		return "", nil, krm.WrongConfig(config, configKind)
	}
	if source = config.Root.Get(field...).Text(); source == "" {
		err = errors.New(`"source" must hold the script, as a string`)
	} else if function.IsScriptFile(source) {
		err = errors.New(`"source" names a file, which only a step of a Kptfile or --fn-config can do`)
	}
	return source, field, krm.ConfigError(config, err)
}

// returnedItems returns a ResourceList of the items alone; the script's changes to its config are dropped.
func returnedItems(view view) (*yamltree.Node, error) {
	items, found, _ := view.Get(starlark.String("items"))
	if !found || items == starlark.None {
		return nil, krm.Refusal("a script that removes its items",
			errors.New(`the script removed ctx.resource_list["items"]; to delete every resource, set it to []`))
	}
	node, err := view.itemNodes(items)
	if err != nil {
		return nil, fmt.Errorf("the script's items%w", err)
	}
	return resource.Wrap(node, nil), nil
}

// sortNewResources orders the resources that have no place yet as kpt's SDK
// does, which decides their order in a file that they share.
func sortNewResources(items []*resource.Resource) {
	type keyed struct {
		key string
		*resource.Resource
	}
	var positions []int
	var added []keyed
	for i, r := range items {
		if r.Index == resource.NoIndex {
			positions = append(positions, i)
			added = append(added, keyed{strings.Join([]string{r.APIVersion(), r.Kind(), r.Namespace(), r.Name()}, " "), r})
		}
	}
	slices.SortStableFunc(added, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
	for i, position := range positions {
		items[position] = added[i].Resource
	}
}
