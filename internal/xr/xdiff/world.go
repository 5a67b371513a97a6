package xdiff

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/api/v1alpha1"
	"github.com/fnpipe/fnpipe/internal/base/once"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/xr/live"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
	"github.com/fnpipe/fnpipe/internal/xr/xrender"
	"github.com/fnpipe/fnpipe/plan"
)

// world is the given files, laid over what exists.
type world struct {
	Request
	source live.Source
	// server is nil where there is no cluster.
	server *live.Server
	now    time.Time

	// manifests are the given Compositions and XRDs. sortObjects takes the roots out of others.
	manifests, others []manifest.Document
	roots             []root
	definitions       xrender.Definitions
	// givenXRDs are those in the files. The cluster does not have the editedXRDs, and so cannot judge their XRs.
	givenXRDs, editedXRDs map[*crossplane.Definition]bool
	compositions          []*composition
	installed             map[string]crossplane.Function
	// packages has the image of each given Function.
	packages  map[string]string
	revisions once.Map[string, *composition]

	schemas   schema.Store
	mocks     mock.Set
	catalog   *xrender.Catalog
	planner   *plan.Planner
	pipelines *once.Map[*composition, *xrender.Pipeline]
	warnings  []string
}

type composition struct {
	*crossplane.Composition
	document manifest.Document
	// root is the folder that its steps may read. One of the cluster has none.
	root  string
	given bool
	// status is that of one of the cluster.
	status *structpb.Struct
	// revision and functions are set if it stands for one of fnpipe's CompositionRevisions.
	revision  string
	functions map[string]crossplane.Function
}

// root is an XR or a claim to plan for, or a given Composition or XRD.
type root struct {
	object *structpb.Struct
	// position is empty for one that was found in the cluster.
	position string
	// depth counts the XRs above it.
	depth int
	// removed marks one that only the base revision has.
	removed bool
}

func load(request Request) (w *world, err error) {
	w = &world{
		Request: request, definitions: xrender.Definitions{}, packages: map[string]string{},
		givenXRDs: map[*crossplane.Definition]bool{}, editedXRDs: map[*crossplane.Definition]bool{},
	}
	if err := cmp.Or(xrender.AddCRDs(&w.schemas, w.CRDs), w.mocks.Read(w.Mocks...)); err != nil {
		return nil, err
	}
	var functions []manifest.Document
	seen, positions := map[string]bool{}, map[object.Identity]string{}
	for _, path := range w.Paths {
		documents, err := manifest.Read(path, true)
		if err != nil {
			return nil, err
		}
		for _, d := range documents {
			id, key := object.Identify(d.Object), filepath.Clean(d.Position())+object.Identify(d.Object).String()
			if seen[key] {
				continue // The paths overlap.
			}
			seen[key] = true
			switch kind := xrender.ManifestKind(id); {
			case kind == "":
				w.others = append(w.others, d)
			case id.Name == "":
				return nil, fmt.Errorf("%s: the %s needs a metadata.name", d.Position(), kind)
			case kind == crossplane.FunctionKind:
				functions, w.packages[id.Name] = append(functions, d), object.Text(d.Object, "spec", "package")
			case positions[id.Unversioned()] != "":
				return nil, repeated(d, positions[id.Unversioned()])
			default:
				positions[id.Unversioned()], w.manifests = d.Position(), append(w.manifests, d)
				if err := w.addManifest(d, xrender.RootOf(path), true); err != nil {
					return nil, err
				}
			}
		}
	}
	w.catalog, err = xrender.NewCatalog(w.Project, w.TemplateDirs, functions)
	return w, err
}

func repeated(d manifest.Document, first string) error {
	return fmt.Errorf("%s: %s is also at %s, and a cluster holds only one; name paths that have it once", d.Position(), object.Identify(d.Object), first)
}

func (w *world) addManifest(d manifest.Document, root string, given bool) error {
	if object.Identify(d.Object).Kind == crossplane.CompositionKind {
		c := &composition{Composition: &crossplane.Composition{}, document: d, root: root, given: given}
		w.compositions = append(w.compositions, c)
		return d.Decode(c.Composition)
	}
	t, err := w.definitions.Add(d, &w.schemas)
	if err == nil {
		w.givenXRDs[t] = given
	}
	return err
}

func (c *composition) composes() object.Identity {
	return object.Identity{APIVersion: c.Spec.CompositeTypeRef.APIVersion, Kind: c.Spec.CompositeTypeRef.Kind}
}

func (w *world) hasComposition(id object.Identity) bool {
	return slices.ContainsFunc(w.compositions, func(c *composition) bool { return c.composes().GroupKind() == id.GroupKind() })
}

// sortObjects makes roots of the XRs and claims, and drops what "compose" has printed, such as a golden file.
func (w *world) sortObjects(namespace string) error {
	var others []manifest.Document
	index := map[object.Identity]int{}
	for _, d := range w.others {
		id := object.Identify(d.Object)
		t := w.definitions.Of(id)
		switch {
		case id.Kind == "" || object.Annotation(d.Object, crossplane.ResourceNameAnnotation) != "" && object.Controller(d.Object) != nil:
			continue
		case t == nil && (w.server != nil || !w.hasComposition(id)):
			others = append(others, d)
			continue
		case id.Name == "":
			return fmt.Errorf("%s: the %s needs a metadata.name", d.Position(), id.Kind)
		case t == nil:
		case !w.definitions.IsClaim(id) && t.Scope() != crossplane.ScopeNamespaced:
			d.Object = object.Set(d.Object, nil, "metadata", "namespace")
		case id.Namespace == "":
			d.Object = object.SetText(d.Object, namespace, "metadata", "namespace")
		}
		key, r := object.Identify(d.Object).Unversioned(), root{object: d.Object, position: d.Position()}
		switch i, taken := index[key]; {
		case !taken:
			index[key], w.roots = len(w.roots), append(w.roots, r)
		case object.Child(d.Object, "status") != nil:
		case object.Child(w.roots[i].object, "status") != nil:
			w.roots[i] = r
		default:
			return repeated(d, w.roots[i].position)
		}
	}
	w.others = others
	return nil
}

// passOverOthers says which kinds a plan for a cluster leaves out. It fails for what looks like a misspelt XR.
func (w *world) passOverOthers() error {
	var kinds []string
	for _, d := range w.others {
		id := object.Identify(d.Object)
		for known := range w.definitions {
			if known.Group != id.Group() {
				continue
			} else if _, err := w.server.Scope(id); err != nil {
				return fmt.Errorf("%s: %w", d.Position(), err)
			}
		}
		kinds = append(kinds, id.Kind)
	}
	if slices.Sort(kinds); len(kinds) > 0 {
		w.warnings = append(w.warnings, "these kinds are no XRs or claims, so the plan leaves them out: "+strings.Join(slices.Compact(kinds), ", "))
	}
	return nil
}

// lockPath returns the first Composition's file if a lock is beside it, and otherwise the path that led to it.
func (w *world) lockPath() string {
	if len(w.compositions) == 0 || w.compositions[0].root == "" {
		return w.Paths[0]
	}
	first := w.compositions[0]
	if paths.Exists(filepath.Join(filepath.Dir(first.document.File), v1alpha1.LockFileName)) {
		return first.document.File
	}
	return first.root
}
