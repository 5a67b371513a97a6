// Package xrender renders composite resources from files. It stands in for the
// cluster around package compose, and prints what "crossplane render" prints.
package xrender

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/uuid"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema/xrd"
	"github.com/fnpipe/fnpipe/resource"
)

// Sources says where a run's inputs are. Each path is a file or a folder.
type Sources struct {
	// Composites holds XRs and claims. If it is "-", they come from Stdin.
	Composites                                   string
	Stdin                                        io.Reader
	Definitions, Observed, Required, Credentials []string
	Schemas                                      string
	// ContextFiles and ContextValues are KEY=VALUE pairs.
	ContextFiles, ContextValues []string
}

// World is all that a run knows.
type World struct {
	// Warnings concern the inputs as a whole.
	Warnings []string

	catalog  *Catalog
	types    map[groupKind]*xrd.Type // by the composite's kind and by the claim's
	roots    []root
	observed *observed
	store    *store
	schemas  schemas
	context  *structpb.Struct
}

type groupKind struct{ group, kind string }

// root is a composite resource that the user gave, or the one for a claim.
type root struct {
	position         string
	composite, claim *structpb.Struct
	// unreadable, if set, stands for a whole file.
	unreadable error
}

// Load reads the sources.
func Load(catalog *Catalog, sources Sources) (w *World, err error) {
	w = &World{catalog: catalog, types: map[groupKind]*xrd.Type{}}
	if err := w.loadDefinitions(sources.Definitions); err != nil {
		return nil, err
	}
	existing, err := readObjects(sources.Observed)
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
	if err := w.loadStore(sources); err != nil {
		return nil, err
	}
	if w.schemas, err = loadSchemas(sources.Schemas); err != nil {
		return nil, err
	}
	w.context, err = loadContext(sources.ContextFiles, sources.ContextValues)
	return w, err
}

func (w *World) warnf(format string, args ...any) {
	w.Warnings = append(w.Warnings, fmt.Sprintf(format, args...))
}

// typeOf returns the definition of a composite resource or a claim, or nil.
func (w *World) typeOf(id object.Identity) *xrd.Type { return w.types[groupKind{id.Group(), id.Kind}] }

func (w *World) loadDefinitions(paths []string) error {
	for _, path := range paths {
		if err := readKind(path, crossplane.DefinitionKind, w.addDefinition); err != nil {
			return err
		}
	}
	defined := func(c *crossplane.Composition) bool {
		return w.typeOf(object.Identity{APIVersion: c.Spec.CompositeTypeRef.APIVersion, Kind: c.Spec.CompositeTypeRef.Kind}) != nil
	}
	if len(paths) > 0 && !slices.ContainsFunc(w.catalog.compositions, defined) {
		return fmt.Errorf("no XRD in --xrd defines %s", w.catalog.types())
	}
	return nil
}

func (w *World) addDefinition(d manifest.Document) error {
	definition := &crossplane.Definition{}
	if err := d.Decode(definition); err != nil {
		return err
	}
	t, err := xrd.Compile(definition)
	if err != nil {
		return fmt.Errorf("%s: XRD %s: %w", d.Position(), definition.Metadata.Name, err)
	}
	if t.UncheckedRules > 0 {
		w.warnf("%s: the XRD's CEL rules (x-kubernetes-validations) are not checked; it has %d", d.Position(), t.UncheckedRules)
	}
	w.types[groupKind{t.Spec.Group, t.Spec.Names.Kind}] = t
	if claim := t.Spec.ClaimNames.Kind; claim != "" && t.Legacy() {
		w.types[groupKind{t.Spec.Group, claim}] = t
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
			if id := object.Identify(d.Object); manifestKind(id) == "" && !accompanies(id, files[i]) {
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
	case crossplane.APIExtensionsGroup, crossplane.PackageGroup, "meta." + crossplane.PackageGroup, crossplane.OwnGroup, "kustomize.config.k8s.io":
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
	id := object.Identify(d.Object)
	r := root{position: d.Position(), composite: d.Object}
	if t := w.typeOf(id); t != nil && id.Kind != t.Spec.Names.Kind {
		r.claim = inNamespace(d.Object)
		r.composite = compositeFor(r.claim, t, w.observed)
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
	for _, known := range []*structpb.Struct{composite, w.observed.find(id)} {
		if uid := object.UID(known); uid != "" {
			return uid
		}
	}
	version := id.APIVersion
	if id.Group() == "" {
		version = "/" + version
	}
	return uuid.NewSHA1(uuid.Nil, []byte(version+", Kind="+id.Kind+"\x00"+id.Namespace+"\x00"+id.Name)).String()
}

// readObjects reads what stands for the contents of a cluster.
func readObjects(paths []string) (all []manifest.Document, err error) {
	for _, path := range paths {
		documents, err := manifest.Read(path, false)
		if err != nil {
			return nil, err
		}
		for _, d := range documents {
			if id := object.Identify(d.Object); id.Kind == "" {
				return nil, fmt.Errorf("%s: the object has no kind", d.Position())
			} else if id.APIVersion != renderAPIVersion {
				all = append(all, d)
			}
		}
	}
	return all, nil
}

func loadContext(files, values []string) (*structpb.Struct, error) {
	fields := object.Fields{}
	for _, source := range []struct {
		flag  string
		pairs []string
		read  func(string) (string, error)
	}{
		{"--context-files", files, resource.ReadText},
		{"--context-values", values, func(text string) (string, error) { return text, nil }},
	} {
		for _, pair := range source.pairs {
			key, value, err := cutPair(source.flag, pair)
			if err != nil {
				return nil, err
			}
			text, err := source.read(value)
			if err == nil {
				fields[key], err = manifest.ParseValue([]byte(text))
			}
			if err != nil {
				return nil, fmt.Errorf("%s %s: %w", source.flag, key, err)
			}
		}
	}
	return &structpb.Struct{Fields: fields}, nil
}
