package krm

import (
	"context"
	"strings"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// WithPlaces lets a function read and set the path and index annotations, which
// resources in memory lack. That costs a copy of the package, so it is done only
// for a config that names one of them.
func WithPlaces(process function.KRMFunc) function.KRM {
	return function.KRMFunc(func(ctx context.Context, list *function.ResourceList) error {
		if list.Config == nil || !namesPlace(list.Config.Root) {
			return process(ctx, list)
		}
		exported := list.Export().Clone()
		view := function.ResourceList{Config: list.Config}
		for i, item := range exported.Get("items").Items() {
			annotated := *list.Items[i]
			annotated.Root = item
			view.Items = append(view.Items, &annotated)
		}
		err := process(ctx, &view)
		list.Results = append(list.Results, view.Results...)
		if err != nil {
			return err
		}
		return list.Import(exported)
	})
}

func namesPlace(config *yamltree.Node) bool {
	// The current names end with the legacy ones.
	names := func(text string) bool {
		return strings.Contains(text, resource.LegacyPathAnnotation) || strings.Contains(text, resource.LegacyIndexAnnotation)
	}
	found := false
	config.Walk(func(path []yamltree.PathStep, n *yamltree.Node) bool {
		found = found || names(n.Text()) || len(path) > 0 && names(path[len(path)-1].Key)
		return !found
	})
	return found
}
