package xdiff

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr"
	"github.com/fnpipe/fnpipe/internal/xr/live"
)

const crossplaneVersion = crossplane.APIExtensionsGroup + "/v1"

// readInstalled adds the cluster's XRDs, Compositions and Functions, but for those that are given.
func (w *world) readInstalled(ctx context.Context) error {
	given := map[object.Identity]bool{}
	for _, d := range w.manifests {
		given[object.Identify(d.Object).Unversioned()] = true
	}
	w.installed = map[string]crossplane.Function{}
	for _, kind := range []object.Identity{
		{APIVersion: crossplaneVersion, Kind: crossplane.DefinitionKind},
		{APIVersion: crossplaneVersion, Kind: crossplane.CompositionKind},
		{APIVersion: crossplane.PackageGroup + "/v1", Kind: crossplane.FunctionKind},
	} {
		for _, kind.APIVersion = range []string{kind.APIVersion, crossplane.OwnAPIVersion} {
			found, err := w.list(ctx, kind)
			if err != nil {
				return err
			}
			for _, o := range found {
				if given[object.Identify(o).Unversioned()] {
					w.warnOfRollout(o)
				} else if err := w.addInstalled(o); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// list returns the objects of a kind, in order.
func (w *world) list(ctx context.Context, kind object.Identity) ([]*structpb.Struct, error) {
	found, err := w.server.List(ctx, xr.Query{Identity: kind})
	if err != nil {
		return nil, fmt.Errorf("cannot list the kind %s: %w", kind.Kind, err)
	}
	slices.SortFunc(found, func(a, b *structpb.Struct) int {
		x, y := object.Identify(a), object.Identify(b)
		return cmp.Or(cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Name, y.Name))
	})
	return found, nil
}

func documentOf(o *structpb.Struct) (manifest.Document, error) {
	text, err := manifest.Marshal(shown(o))
	if err != nil {
		return manifest.Document{}, err
	}
	documents, err := manifest.Parse("the cluster's "+object.Identify(o).String(), text)
	if err != nil {
		return manifest.Document{}, err
	}
	return documents[0], nil
}

func (w *world) addInstalled(o *structpb.Struct) error {
	d, err := documentOf(o)
	if err != nil {
		return err
	} else if object.Identify(o).Kind != crossplane.FunctionKind {
		// One that is broken serves no XR, and is no fault of this change.
		if err := w.addManifest(d, "", false); err != nil {
			w.warnings = append(w.warnings, err.Error())
		} else if object.Identify(o).Kind == crossplane.CompositionKind {
			w.compositions[len(w.compositions)-1].status = object.Child(o, "status")
		}
		return nil
	}
	var fn crossplane.Function
	err = d.Decode(&fn)
	w.installed[fn.Metadata.Name] = withoutLocalSettings(fn)
	return err
}

// withoutLocalSettings keeps a cluster from saying which program or address this machine runs or calls.
func withoutLocalSettings(fn crossplane.Function) crossplane.Function {
	maps.DeleteFunc(fn.Metadata.Annotations, func(key, _ string) bool {
		return strings.HasPrefix(key, "render.crossplane.io/") || key == crossplane.ExecAnnotation || key == crossplane.FolderAnnotation
	})
	return fn
}

// choose returns the Composition that an XR selects.
func (w *world) choose(composite *structpb.Struct) (*composition, error) {
	id := object.Identify(composite)
	t := w.definitions.Of(id)
	candidates := map[*crossplane.Composition]*composition{}
	for _, c := range w.compositions {
		// Each controller knows only its own Compositions.
		if c.composes().GroupKind() == id.GroupKind() && (w.server == nil || t == nil || (c.APIVersion == crossplane.OwnAPIVersion) == (t.APIVersion == crossplane.OwnAPIVersion)) {
			candidates[c.Composition] = c
		}
	}
	matches, err := compose.Select(composite, t, slices.Collect(maps.Keys(candidates)))
	if err != nil {
		return nil, err
	}
	return candidates[matches[0]], nil
}

// reach finds the cluster's XRs that a given Composition or XRD is for, outer ones first.
func (w *world) reach(ctx context.Context) (roots []root, _ error) {
	listed, used := map[object.GroupKind]bool{}, map[*composition]bool{}
	for _, d := range w.manifests {
		kind := object.Referent(object.Child(d.Object, "spec", "compositeTypeRef"))
		if object.Identify(d.Object).Kind == crossplane.DefinitionKind {
			kind = object.Identity{APIVersion: object.Text(d.Object, "spec", "group") + "/v1", Kind: object.Text(d.Object, "spec", "names", "kind")}
		}
		t := w.definitions.Of(kind)
		if t == nil || listed[kind.GroupKind()] {
			continue
		}
		listed[kind.GroupKind()], kind.Namespace = true, w.Namespace
		found, err := w.list(ctx, w.definitions.ComposedAs(kind))
		if err != nil {
			return nil, err
		}
		w.server.Wide = w.server.Wide || len(found) >= manyXRs
		for _, o := range found {
			// One that has lost its Composition to the change is reached too, and fails.
			c, err := w.choose(o)
			used[c] = true
			if lost := err != nil && w.isGiven(object.Text(o, t.Setting("compositionRef", "name")...)); !w.givenXRDs[t] && !lost && (c == nil || !c.given) || object.IsDeleting(o) {
				continue
			}
			// A given XR or claim goes first, and its job meets this one if it is the same.
			roots = append(roots, root{object: o, depth: 1 + w.depthOf(ctx, o)})
		}
	}
	for _, c := range w.compositions {
		if c.given && !used[c] {
			w.warnings = append(w.warnings, fmt.Sprintf("%s: no XR in the cluster uses the Composition %s", c.document.Position(), c.Metadata.Name))
		}
	}
	slices.SortStableFunc(roots, func(a, b root) int { return cmp.Compare(a.depth, b.depth) })
	return roots, nil
}

func (w *world) isGiven(name string) bool {
	return slices.ContainsFunc(w.compositions, func(c *composition) bool { return c.given && c.Metadata.Name == name })
}

// depthOf counts the XRs above one, as far as they can be read.
func (w *world) depthOf(ctx context.Context, o *structpb.Struct) (depth int) {
	scopes := live.NewCluster(w.source, w.schemas)
	for ; depth < xr.MaxDepth; depth++ {
		owner := object.Referent(object.Controller(o))
		if owner.Namespace = object.Identify(o).Namespace; w.definitions.Of(owner) == nil {
			break
		}
		o, _ = w.source.Get(ctx, scopes.Place(owner))
	}
	return depth
}
