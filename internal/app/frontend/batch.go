package frontend

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/functionconfig"
	"github.com/fnpipe/fnpipe/internal/base/ignore"
	"github.com/fnpipe/fnpipe/internal/base/once"
	"github.com/fnpipe/fnpipe/internal/run/resultcache"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/render"
)

// Batch is what the packages of one command share: the user's files, the executors and what those
// have started, the plan, and the locks of the folders above. It is safe for concurrent use.
type Batch struct {
	options *Options
	planner func() (*plan.Planner, error)
	configs func() (*functionconfig.Snapshot, error)
	started *plan.Planner
	results *resultcache.Cache
	// locksAbove is by a package's parent folder, and provided by function and pin.
	locksAbove once.Map[string, *plan.Lock]
	provided   once.Map[pinnedFunction, []error]
}

// NewBatch does no work yet. Pulls and warnings that concern no one package go to out. The caller closes the batch.
func (o *Options) NewBatch(out Console) *Batch {
	b := &Batch{options: o, results: resultcache.Default()}
	b.planner = sync.OnceValues(func() (*plan.Planner, error) {
		planner, err := o.newPlanner(out)
		if err == nil {
			planner.Memo, b.started = &plan.Memo{}, planner
		}
		return planner, err
	})
	b.configs = sync.OnceValues(func() (*functionconfig.Snapshot, error) {
		configs, _, err := o.loadConfigs()
		return configs, err
	})
	return b
}

// Check returns the fault in the options or the user's files that would fail every package.
func (b *Batch) Check() error {
	_, err := b.planner()
	return err
}

// LoadPackage is [Options.LoadPackage].
func (b *Batch) LoadPackage(ctx context.Context, out Console, dir string) (*render.Package, Subject, error) {
	return b.options.loadPackage(ctx, out, dir, "", func(dir string) (*plan.Lock, error) {
		if ignore.IsRepository(dir) {
			return nil, nil
		}
		return b.locksAbove.Get(filepath.Dir(dir), func() (*plan.Lock, error) { return lockAbove(dir) })
	})
}

// Planner returns a planner that honours the subject's lock. It needs no closing.
func (b *Batch) Planner(s Subject) (*plan.Planner, error) {
	if err := b.options.checkLocked(s); err != nil {
		return nil, err
	}
	shared, err := b.planner()
	if err != nil {
		return nil, err
	}
	return shared.Borrow(s.Lock), nil
}

// UseCache changes the choices whose results can be kept, so that they are.
func (b *Batch) UseCache(choices []plan.Choice) {
	for i, choice := range choices {
		offer := choice.Offer
		if b.results == nil || offer.KRM == nil || offer.Fingerprint == nil || !offer.Deterministic && !choice.Step.Deterministic {
			continue
		}
		cached := *offer
		cached.KRM = func(ctx context.Context) (function.KRM, error) {
			fingerprint, err := offer.Fingerprint(ctx)
			return b.results.Wrap(fingerprint, function.KRMFunc(func(ctx context.Context, list *function.ResourceList) error {
				fn, err := offer.KRM(ctx)
				if err != nil {
					return err
				}
				return fn.Process(ctx, list)
			})), err
		}
		choices[i].Offer = &cached
	}
}

// Close stops what the executors have started, once every package is done.
func (b *Batch) Close() error {
	if b.results != nil {
		b.results.Trim()
	}
	if b.started == nil {
		return nil
	}
	return b.started.Close()
}
