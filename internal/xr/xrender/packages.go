package xrender

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/xr/xproject"
	"github.com/fnpipe/fnpipe/plan"
)

// Package is a Crossplane package that has the schemas of composed kinds.
type Package struct {
	module.Address
	// Optional marks a project's dependency, without which the run goes on.
	Optional bool
}

// NamesFile tells a file among [Sources.Providers] from an image.
func NamesFile(provider string) bool {
	return slices.Contains(manifest.Extensions, filepath.Ext(provider))
}

// Packages lists those of the project, and then those that the sources name.
func Packages(sources Sources) (all []Package, _ error) {
	if sources.Project != "" {
		addresses, err := xproject.Packages(sources.Project)
		if err != nil {
			return nil, err
		}
		for _, address := range addresses {
			all = append(all, Package{Address: address, Optional: true})
		}
	}
	for _, provider := range sources.Providers {
		if !NamesFile(provider) {
			all = append(all, Package{Address: xproject.PackageOf(provider)})
			continue
		}
		addresses, err := xproject.Packages(provider)
		if err != nil {
			return nil, err
		} else if len(addresses) == 0 {
			return nil, fmt.Errorf("%s names no provider or configuration", provider)
		}
		for _, address := range addresses {
			all = append(all, Package{Address: address})
		}
	}
	return all, nil
}

// UsePackages adds the schemas in the sources' packages. If all are
// optional, none is fetched until a kind turns up that has no other schema.
func (w *World) UsePackages(ctx context.Context, sources Sources, planner *plan.Planner) error {
	packages, err := Packages(sources)
	if err != nil {
		return err
	}
	load := sync.OnceValues(func() (*schema.Store, error) {
		store := &schema.Store{}
		for _, p := range packages {
			dir, _, err := planner.Package(ctx, p.Address)
			if err == nil {
				_, err = store.AddFiles(filepath.Join(dir, module.PackageFile))
			}
			if err != nil && !p.Optional {
				return nil, err
			} else if err != nil {
				w.lateWarnings = append(w.lateWarnings, fmt.Sprintf("the kinds of a dependency of the project are not checked: %v", err))
			}
		}
		return store, nil
	})
	if slices.ContainsFunc(packages, func(p Package) bool { return !p.Optional }) {
		_, err = load()
	}
	w.cluster.Schemas.FallBackOn(load)
	return err
}
