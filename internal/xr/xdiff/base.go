package xdiff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/gittree"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/object/sensitive"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
)

// maxRounds bounds how often the base's XRs run, each time seeing what the others have made.
const maxRounds = 5

const scratchPrefix = "fnpipe-base-"

// InBaseCopy reports whether a path is in the copy of a revision, which [Request.Confined] has bounded.
func InBaseCopy(path string) bool {
	return strings.HasPrefix(filepath.Clean(path), filepath.Join(os.TempDir(), scratchPrefix))
}

// againstBase settles the revision's XRs on an empty cluster in memory, and plans the working tree on that.
func (w *world) againstBase(ctx context.Context) (*Plan, error) {
	scratch, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	asRevision := strings.NewReplacer(scratch+string(filepath.Separator), w.Base+":", scratch, w.Base)
	state, known := &memory.Cluster{}, &sensitive.Values{}
	namespace := cmp.Or(w.Namespace, "default")
	if err := w.sortObjects(namespace); err != nil {
		return nil, err
	}
	base, err := w.loadBase(ctx, scratch)
	if err == nil {
		err = base.sortObjects(namespace)
	}
	if err == nil {
		err = base.fill(ctx, state, known)
	}
	if err != nil {
		return nil, fmt.Errorf("--base %s: %s", w.Base, asRevision.Replace(err.Error()))
	}
	for _, warning := range base.warnings {
		w.warnings = append(w.warnings, asRevision.Replace(warning))
	}
	for _, d := range base.others {
		state.Remove(object.Identify(d.Object))
	}
	w.stand(state, known)
	roots := append(w.roots, w.removedFrom(base)...)
	if len(roots) == 0 {
		return nil, errors.New("the files hold no XR or claim that a Composition or an XRD among them is for; name the paths of both")
	}
	jobs, err := w.runAll(ctx, roots)
	if err != nil {
		return nil, err
	}
	for _, c := range w.compositions {
		if !w.pipelines.Has(c) {
			w.warnings = append(w.warnings, fmt.Sprintf("%s: no XR in the files ran the Composition %s, so the plan says nothing of it", c.document.Position(), c.Metadata.Name))
		}
	}
	return w.report(ctx, append(w.applyManifests(ctx), jobs...), known)
}

// stand makes state the world's cluster, with the given objects that are no XRs in it.
func (w *world) stand(state *memory.Cluster, known *sensitive.Values) {
	state.Schemas, w.source, w.now = w.schemas, state, memory.Epoch
	for _, d := range w.others {
		state.Put(d.Object)
		known.AddObject(object.WithStringData(d.Object))
	}
}

// fill leaves in state what the world's XRs settle to.
func (w *world) fill(ctx context.Context, state *memory.Cluster, known *sensitive.Values) error {
	w.stand(state, known)
	for round := 1; len(w.roots) > 0; round++ {
		jobs, err := w.runAll(ctx, w.roots)
		if err != nil {
			return err
		}
		w.warnings = nil
		for _, j := range jobs {
			j.teach(ctx, known)
			j.cluster.Commit(ctx, state)
			if len(j.failures) > 0 {
				w.warnings = append(w.warnings, fmt.Sprintf("%s: %s fails there, and is compared as far as it got: %s", j.root.position, object.Identify(j.root.object), j.failures[0]))
			}
		}
		if len(jobs) == 1 || round == maxRounds || !slices.ContainsFunc(jobs, func(j *job) bool { return len(j.edits) > 0 }) {
			break
		}
	}
	return nil
}

// removedFrom returns the XRs and claims that only the base has.
func (w *world) removedFrom(base *world) (removed []root) {
	kept := map[object.Identity]bool{}
	for _, r := range w.roots {
		kept[object.Identify(r.object).Unversioned()] = true
	}
	for _, r := range base.roots {
		id := object.Identify(r.object)
		if kept[id.Unversioned()] {
			continue
		}
		if removed = append(removed, root{object: r.object, removed: true}); base.definitions.IsClaim(id) {
			removed = append(removed, root{object: xrender.CompositeFor(r.object, base.definitions.Of(id)), removed: true})
		}
	}
	return removed
}

// loadBase copies the folders that the request names out of the revision, and reads the same paths there.
func (w *world) loadBase(ctx context.Context, scratch string) (*world, error) {
	revision, err := gittree.Find(ctx, w.Base)
	if err != nil {
		return nil, err
	}
	within := "."
	if w.Confined {
		if within, err = revision.Relative("."); err != nil {
			return nil, err
		}
	}
	var folders []string
	move := func(path string) string {
		relative, failure := revision.Relative(path)
		if err = cmp.Or(err, failure); paths.IsDir(path) {
			folders = append(folders, relative)
		} else {
			folders = append(folders, filepath.Dir(relative))
		}
		return filepath.Join(scratch, relative)
	}
	request := w.Request
	request.Settle, request.Paths, request.TemplateDirs = true, nil, nil
	for _, path := range w.Paths {
		request.Paths = append(request.Paths, move(path))
	}
	if w.Project != "" {
		request.Project = move(w.Project)
	}
	for _, pair := range w.TemplateDirs {
		start := strings.Index(pair, "=") + 1
		request.TemplateDirs = append(request.TemplateDirs, pair[:start]+move(pair[start:]))
	}
	if err != nil {
		return nil, err
	} else if err := revision.Copy(ctx, scratch, within, folders); err != nil {
		return nil, err
	}
	// What the revision does not have yet is new.
	request.Paths = slices.DeleteFunc(request.Paths, func(path string) bool {
		_, empty := manifest.Files(path, true, manifest.Extensions...)
		return !paths.Exists(path) || empty != nil
	})
	request.TemplateDirs = slices.DeleteFunc(request.TemplateDirs, func(pair string) bool { return !paths.Exists(pair[strings.Index(pair, "=")+1:]) })
	if !paths.Exists(request.Project) {
		request.Project = ""
	}
	base, err := load(request)
	if err != nil || len(base.catalog.Folders()) == 0 {
		return base, err
	}
	for _, folder := range base.catalog.Folders() {
		if !paths.Contains(filepath.Join(scratch, within), folder) {
			return nil, errors.New("a Function names a folder that the revision cannot hold; give it a relative path inside the repository")
		}
	}
	// A function's build may take any file, as through a module that it replaces.
	copied, err := os.ReadDir(filepath.Join(scratch, within))
	for _, entry := range copied {
		err = errors.Join(err, os.RemoveAll(filepath.Join(scratch, within, entry.Name())))
	}
	if err != nil {
		return nil, err
	}
	return base, revision.Copy(ctx, scratch, within, []string{within})
}
