// Package xdiff plans a change to XRs, claims, Compositions or XRDs. It reconciles each XR that
// the change reaches on a [live.Cluster], over a real cluster or over what a git revision composes.
package xdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fnpipe/fnpipe/internal/base/once"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/internal/xr/live"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/plan"
)

// Request says what to compare with what.
type Request struct {
	// Paths are the files and folders of the change.
	Paths []string
	// Base is a git revision to compare with. If it is empty, that is the cluster.
	Base    string
	Cluster kube.Options
	// Confined keeps the revision's symbolic links inside the working folder.
	Confined bool
	// OnlyReads does without dry runs, as if the user had no right to them.
	OnlyReads bool
	// Namespace is that of the XRs that name none, and the only one that is searched.
	Namespace string
	Settle    bool
	// These are as in [xrender.Sources].
	Project                   string
	Mocks, CRDs, TemplateDirs []string
	// Timeout bounds each run of a pipeline, unless it is zero.
	Timeout        time.Duration
	MaxMessageSize int
	Colour         bool
	// NewPlanner returns a planner that honours the lock of a file or folder of Compositions.
	NewPlanner func(catalog *xrender.Catalog, compositions string) (*plan.Planner, error)
}

const (
	concurrency = 8
	// manyXRs is the number from which listing a kind costs less than asking for each object.
	manyXRs = 10
)

// Run makes the plan. What fails for one XR is in the plan, and not in the error.
func Run(ctx context.Context, request Request) (*Plan, error) {
	if len(request.Mocks) > 0 && !request.Settle && request.Base == "" {
		return nil, errors.New("mocks need --settle or --base")
	}
	w, err := load(request)
	if err != nil {
		return nil, err
	}
	if request.Base != "" {
		return w.againstBase(ctx)
	}
	return w.againstCluster(ctx)
}

func (w *world) againstCluster(ctx context.Context) (*Plan, error) {
	client, err := kube.New(w.Cluster)
	if err != nil {
		return nil, fmt.Errorf("%w; or compare with a git revision, with --base", err)
	}
	if w.server, err = live.Connect(ctx, client); err != nil {
		return nil, err
	}
	w.source, w.now = w.server, time.Now()
	w.schemas.FetchWith(w.server.CRD)
	if err := w.readInstalled(ctx); err != nil {
		return nil, err
	}
	if err := w.sortObjects(cmp.Or(w.Namespace, client.Namespace)); err != nil {
		return nil, err
	}
	if len(w.manifests)+len(w.roots) == 0 {
		return nil, errors.New("the files hold no Composition or XRD, and no XR or claim of a kind that the cluster defines")
	} else if err := w.passOverOthers(); err != nil {
		return nil, err
	}
	reached, err := w.reach(ctx)
	if err != nil {
		return nil, err
	}
	w.server.Wide = w.server.Wide || len(w.roots)+len(reached) >= manyXRs
	jobs := w.applyManifests(ctx)
	more, err := w.runAll(ctx, append(w.roots, reached...))
	if err != nil {
		return nil, err
	}
	return w.report(ctx, append(jobs, more...), &sensitive.Values{})
}

// runAll plans the roots, which are in order of depth. One that an outer XR's job has met is left out.
func (w *world) runAll(ctx context.Context, roots []root) (jobs []*job, err error) {
	if w.planner, err = w.NewPlanner(w.catalog, w.lockPath()); err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, w.planner.Close(), context.Cause(ctx)) }()
	w.pipelines = &once.Map[*composition, *xrender.Pipeline]{}
	met := map[object.Identity]bool{}
	for len(roots) > 0 {
		var running errgroup.Group
		running.SetLimit(concurrency)
		first := len(jobs)
		for depth := roots[0].depth; len(roots) > 0 && roots[0].depth == depth; roots = roots[1:] {
			if r := roots[0]; !met[object.Identify(r.object).Unversioned()] {
				j := w.newJob(r)
				jobs = append(jobs, j)
				running.Go(func() error { j.run(ctx); return nil })
			}
		}
		_ = running.Wait()
		for _, j := range jobs[first:] {
			for id := range j.met {
				met[id] = true
			}
		}
	}
	return jobs, nil
}
