package frontend

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/fnpipe/fnpipe/executor/oci"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/app/console"
	"github.com/fnpipe/fnpipe/internal/image/module"
	"github.com/fnpipe/fnpipe/internal/image/modulecache"
	"github.com/fnpipe/fnpipe/plan"
)

// modules fetches as images are pulled.
func (o *Options) modules(images oci.Images) module.Store {
	cache := &modulecache.Cache{Dir: modulecache.DefaultDir(), Registry: images.Registry, Signatures: images.Signatures, AllowNetwork: o.AllowNetwork, NoFetch: o.NoModules}
	switch {
	case o.Offline:
		cache.NoFetch = errors.New(`--offline forbids the network; run "fnpipe install" first`)
	case images.PullPolicy == oci.PullNever:
		cache.NoFetch = errors.New(`--image-pull-policy is Never; run "fnpipe install" first`)
	case images.PullPolicy == oci.PullAlways:
		cache.MaxAge = time.Nanosecond
	}
	return cache
}

// provideModules fetches the modules of the steps whose functions are at hand.
func (p provider) provideModules(ctx context.Context, steps []plan.Step) error {
	offline := *p.planner
	offline.Policy.Offline = true
	choices, _ := offline.Plan(ctx, steps) // a step that cannot run has been reported
	var errs []error
	told := map[module.Address]bool{}
	for _, choice := range choices {
		entries, err := choice.Modules(ctx)
		errs = append(errs, err)
		for _, entry := range entries {
			if address := (module.Address{Name: entry.Function, Tag: entry.Tag}); !told[address] {
				told[address] = true
				p.console.Printf("%s is ready", console.Plain(address.String()))
			}
		}
	}
	return errors.Join(errs...)
}

// WithStepLog returns a context in which what composition steps log is printed.
func WithStepLog(ctx context.Context, out Console) context.Context {
	return function.WithLog(ctx, func(text string) { out.Printf("%s", console.Plain(strings.TrimSuffix(text, "\n"))) })
}
