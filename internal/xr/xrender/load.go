// Package xrender renders composite resources from files. It fills a cluster in
// memory, reconciles each XR once, and prints what "crossplane render" prints.
package xrender

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema"
	"github.com/fnpipe/fnpipe/internal/xr/memory"
	"github.com/fnpipe/fnpipe/internal/xr/mock"
	"github.com/fnpipe/fnpipe/resource"
)

// Sources says where a run's inputs are. Each path is a file or a folder.
type Sources struct {
	// Composites holds XRs and claims. If it is "-", they come from Stdin.
	Composites string
	Stdin      io.Reader
	// Project is a project's file. If it and Functions are empty, each functionRef is an ID.
	Project                                      string
	Compositions, Functions                      string
	Definitions, Observed, Required, Credentials []string
	Schemas                                      string
	// CRDs hold the schemas of composed kinds. FetchCRD, which may be nil, is asked for the others.
	CRDs     []string
	FetchCRD func(group, kind string) (*structpb.Struct, error)
	// Providers are packages that have more: each an image, or a YAML file that names some.
	Providers []string
	// Mocks are files that say how resources behave while XRs settle.
	Mocks []string
	// These are KEY=VALUE pairs. Each annotation is set on every function.
	ContextFiles, ContextValues, Annotations []string
	// UnlistedAreIDs takes a functionRef that Functions lacks for an ID, as the controller does.
	UnlistedAreIDs bool
	// TemplateDirs stand for folders of a function's image. Each is PATH=DIR, or DIR for any path.
	TemplateDirs []string
}

// World is all that a run knows.
type World struct {
	// Warnings concern the inputs as a whole.
	Warnings []string
	// lateWarnings come up while XRs are rendered, and go in the last report.
	lateWarnings []string
	// doubts name the observed resources that a given XR may have, and that are ignored.
	doubts      []string
	definitions map[*crossplane.Definition]manifest.Document

	catalog  *Catalog
	types    Definitions
	roots    []root
	observed *observed
	// given are the objects of the cluster, which each XR's job forks.
	given   []*structpb.Struct
	cluster *memory.Cluster
	schemas schema.OpenAPI
	context *structpb.Struct
	mocks   mock.Set
}

// root is a composite resource that the user gave, or the one for a claim.
type root struct {
	position         string
	composite, claim *structpb.Struct
	// unreadable, if set, stands for a whole file.
	unreadable error
}

// newWorld reads the XRDs and the CRDs, which win over the cluster's.
func newWorld(catalog *Catalog, sources Sources) (*World, error) {
	w := &World{catalog: catalog, types: Definitions{}, definitions: map[*crossplane.Definition]manifest.Document{}, cluster: &memory.Cluster{Overlooks: true}}
	if sources.FetchCRD != nil {
		w.cluster.Schemas.FetchWith(sources.FetchCRD)
	}
	if err := AddCRDs(&w.cluster.Schemas, sources.CRDs); err != nil {
		return nil, err
	}
	return w, w.loadDefinitions(sources.Definitions)
}

// Load reads the rest of the sources.
func Load(catalog *Catalog, sources Sources) (*World, error) {
	w, err := newWorld(catalog, sources)
	if err != nil {
		return nil, err
	}
	existing, err := ReadObjects(sources.Observed...)
	if err != nil {
		return nil, err
	}
	w.observed = newObserved(existing)
	if err := w.loadRoots(sources.Composites, sources.Stdin); err != nil {
		return nil, err
	}
	if err := w.assignObserved(); err != nil {
		return nil, err
	}
	required, requiredErr := ReadObjects(sources.Required...)
	credentials, err := readCredentials(sources.Credentials)
	if err := cmp.Or(requiredErr, err); err != nil {
		return nil, err
	}
	w.fillCluster(required, credentials)
	if w.schemas, err = loadSchemas(sources.Schemas); err != nil {
		return nil, err
	}
	if err := w.mocks.Read(sources.Mocks...); err != nil {
		return nil, err
	}
	w.context, err = loadContext(sources.ContextFiles, sources.ContextValues)
	return w, err
}

func (w *World) warnf(format string, args ...any) {
	w.Warnings = append(w.Warnings, fmt.Sprintf(format, args...))
}

func (w *World) loadDefinitions(paths []string) error {
	add := func(d manifest.Document) error {
		t, err := w.types.Add(d, &w.cluster.Schemas)
		w.definitions[t] = d
		return err
	}
	for _, path := range paths {
		if err := readKind(path, crossplane.DefinitionKind, add); err != nil {
			return err
		}
	}
	defined := func(c *crossplane.Composition) bool {
		return w.types.Of(object.Identity{APIVersion: c.Spec.CompositeTypeRef.APIVersion, Kind: c.Spec.CompositeTypeRef.Kind}) != nil
	}
	if len(paths) > 0 && !slices.ContainsFunc(w.catalog.compositions, defined) {
		return fmt.Errorf("no XRD in --xrd defines %s", w.catalog.types())
	}
	return nil
}

func (w *World) loadRoots(path string, stdin io.Reader) error {
	files, err := manifest.Files(path, true, manifest.Extensions...)
	if err != nil {
		return err
	}
	perFile, errs, err := readComposites(files, stdin)
	if err != nil {
		return err
	}
	for i, documents := range perFile {
		if errs[i] != nil && len(files) == 1 {
			return errs[i]
		} else if errs[i] != nil {
			w.roots = append(w.roots, root{unreadable: errs[i]})
			continue
		}
		for _, d := range documents {
			if id := object.Identify(d.Object); ManifestKind(id) == "" && !accompanies(id, files[i]) {
				w.addRoot(d)
			}
		}
	}
	w.warnOfRepeats()
	if len(w.roots) == 0 {
		return fmt.Errorf("%s holds no composite resource; the arguments are XR COMPOSITION [FUNCTIONS]", path)
	}
	return nil
}

// accompanies reports whether a document is of a kind that lies beside XRs, and cannot be one.
func accompanies(id object.Identity, file string) bool {
	switch id.Group() {
	case crossplane.APIExtensionsGroup, crossplane.PackageGroup, "meta." + crossplane.PackageGroup, crossplane.OwnGroup,
		"dev.crossplane.io", "meta.dev.upbound.io", "kustomize.config.k8s.io":
		return true
	}
	return id.APIVersion == "v1" || strings.HasPrefix(filepath.Base(file), "kustomization.")
}

func (w *World) warnOfRepeats() {
	first := map[object.Identity]string{}
	for _, r := range w.roots {
		id := object.Identify(r.composite)
		if position, repeated := first[id]; repeated && id.Name != "" {
			w.warnf("%s: %s is also at %s; a cluster would hold only one of them", r.position, id, position)
		} else {
			first[id] = r.position
		}
	}
}

func (w *World) addRoot(d manifest.Document) {
	r := root{position: d.Position(), composite: d.Object}
	if id := object.Identify(d.Object); w.types.IsClaim(id) {
		r.claim = inNamespace(d.Object)
		r.composite = compositeFor(r.claim, w.types.Of(id), w.observed)
	}
	w.roots = append(w.roots, r)
}

// readComposites is [manifest.ReadEach], for which "-" is standard input.
func readComposites(files []string, stdin io.Reader) ([][]manifest.Document, []error, error) {
	if files[0] != "-" {
		return manifest.ReadEach(files)
	}
	data, err := io.ReadAll(io.LimitReader(stdin, resource.MaxFileSize+1))
	if err != nil {
		return nil, nil, err
	}
	documents, err := manifest.Parse("stdin", data)
	return [][]manifest.Document{documents}, []error{err}, nil
}

// uidOf returns a composite resource's own UID, the observed one's, or else the
// one that "crossplane render" derives.
func (w *World) uidOf(composite *structpb.Struct) string {
	id := object.Identify(composite)
	if uid := cmp.Or(object.UID(composite), object.UID(w.observed.find(id)), w.observed.claimedUIDs[id.Unversioned()]); uid != "" {
		return uid
	}
	return memory.UID(id)
}
