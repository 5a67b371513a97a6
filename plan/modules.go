package plan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/executor"
	"github.com/fnpipe/fnpipe/internal/image/module"
)

// Modules fetches the source code that the step's input names, such as a KCL
// program's dependencies, and returns it as entries for a lock.
func (c Choice) Modules(ctx context.Context) (entries []v1alpha1.LockedFunction, err error) {
	if c.Offer == nil || c.Offer.Modules == nil {
		return nil, nil
	}
	modules, err := c.Offer.Modules(ctx, c.Step.Origin)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Step.Position, err)
	}
	for _, m := range modules {
		entries = append(entries, v1alpha1.LockedFunction{Function: m.Name, Tag: m.Tag, Version: m.Version, Digests: m.Digests})
	}
	return entries, nil
}

// Package fetches a Crossplane package as the lock pins it, and returns its folder and its entry for a lock.
func (p *Planner) Package(ctx context.Context, address module.Address) (dir string, entry v1alpha1.LockedFunction, err error) {
	pinned, err := p.Policy.modulePin(Step{})(address.Name, address.Tag)
	if err == nil && p.Packages == nil {
		err = errors.New("nothing here fetches packages")
	}
	if err != nil {
		return "", entry, fmt.Errorf("cannot get %s: %w", address, err)
	}
	kind := address.DigestKind()
	fetched, err := p.Packages.Fetch(ctx, module.Request{Address: address, Digest: pinned.Digests[kind], Refresh: p.Exact})
	entry = v1alpha1.LockedFunction{Function: address.Name, Tag: address.Tag, Version: cmp.Or(pinned.Version, fetched.Version)}
	entry.Digests = map[string]string{kind: fetched.Digest}
	return fetched.Dir, entry, err
}

// IsModule reports whether an entry pins a module. Modules are listed among the
// functions, whose names have no scheme, so that every release can read the lock.
func IsModule(entry v1alpha1.LockedFunction) bool {
	return strings.Contains(entry.Function, "://") || strings.Contains(entry.Function, "::")
}

// AddMissing adds each entry for whose name and tag the lock has none.
func (l *Lock) AddMissing(entries ...v1alpha1.LockedFunction) {
	for _, entry := range entries {
		if l.find(entry.Function, entry.Tag) == nil {
			l.Add(entry)
		}
	}
}

// Modules returns the entries that pin modules. The lock may be nil.
func (l *Lock) Modules() []v1alpha1.LockedFunction {
	if l == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.Functions), func(entry v1alpha1.LockedFunction) bool { return !IsModule(entry) })
}

func (p Policy) modulePin(step Step) func(name, tag string) (executor.Release, error) {
	lock := p.LockFor(step)
	return func(name, tag string) (executor.Release, error) {
		if entry := lock.find(name, tag); entry != nil && len(entry.Digests) > 0 {
			return executor.Release{Version: entry.Version, Digests: entry.Digests}, nil
		}
		if p.Locked {
			return executor.Release{}, errors.New(`the lock has no entry for it; run "fnpipe lock"`)
		}
		return executor.Release{}, nil
	}
}
