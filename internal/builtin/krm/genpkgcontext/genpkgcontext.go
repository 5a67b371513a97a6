// Package genpkgcontext is kpt's builtins/gen-pkg-context: it gives each package
// a ConfigMap that holds its name.
package genpkgcontext

import (
	"context"
	"path"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Definition has one release, since kpt gives this function no version of its own.
var Definition = builtin.Definition{
	ID:       "gen-pkg-context",
	Releases: []builtin.Release{"v1.0.0"},
	KRM:      func(builtin.Release) function.KRM { return function.KRMFunc(process) },
}

const (
	contextName = "kptfile.kpt.dev"
	contextFile = "package-context.yaml"
	template    = `apiVersion: v1
kind: ConfigMap
metadata:
  name: ` + contextName + `
  annotations:
    config.kubernetes.io/local-config: "true"
data:
  name: example
`
)

func process(_ context.Context, list *function.ResourceList) error {
	var kept, kptfiles []*resource.Resource
	previous := map[string]*resource.Resource{}
	for _, r := range list.Items {
		switch {
		case r.APIVersion() != "v1" || r.Kind() != "ConfigMap" || r.Name() != contextName:
			if r.APIVersion() == kpt.APIVersion && r.Kind() == kpt.Kind && r.Path == kpt.FileName {
				kptfiles = append(kptfiles, r)
			}
			kept = append(kept, r)
		default:
			previous[path.Dir(r.File())] = r
		}
	}
	for _, kptfile := range kptfiles {
		root, err := yamltree.ParseValue(template)
		if err != nil {
			return err
		}
		root.Get("data").SetString("name", kptfile.Name())
		generated := resource.New(root)
		if old := previous[path.Dir(kptfile.File())]; old != nil {
			*old, generated = *old.Revised(root), old
			delete(previous, path.Dir(kptfile.File()))
		}
		if generated.Path != contextFile {
			generated.Package, generated.Path, generated.Index = kptfile.Package, contextFile, resource.NoIndex
		}
		kept = append(kept, generated)
		list.Reportf(kpt.SeverityInfo, generated, "generated package context")
	}
	// A context whose Kptfile was not among the items is not this call's to remove.
	for _, r := range list.Items {
		if previous[path.Dir(r.File())] == r {
			kept = append(kept, r)
		}
	}
	list.Items = kept
	return nil
}
