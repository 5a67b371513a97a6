package xrender

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/compose"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/base/paths"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/xr/xproject"
	"github.com/fnpipe/fnpipe/plan"
)

// Catalog is the Compositions of a run, and the Functions that they name.
type Catalog struct {
	compositions []*crossplane.Composition
	documents    map[*crossplane.Composition]manifest.Document
	positions    map[string]string // of each Composition, by name
	// origins has those of each Composition's steps, and root is the folder that they may read.
	origins map[*crossplane.Composition][]*function.Origin
	root    string
	// functions is nil if none were given.
	functions      map[string]crossplane.Function
	functionsPath  string
	unlistedAreIDs bool
	overrides      map[string]string
	// project, which may be nil, has the functions that were not given.
	project      *xproject.Project
	templateDirs map[string]string
}

func newCatalog(root string) *Catalog {
	return &Catalog{
		root: root, positions: map[string]string{}, overrides: map[string]string{},
		documents: map[*crossplane.Composition]manifest.Document{}, origins: map[*crossplane.Composition][]*function.Origin{},
	}
}

// RootOf returns the folder that the Compositions at a path may read. A pipe has none.
func RootOf(path string) string {
	if limit.Regular(path) != nil && !paths.IsDir(path) {
		return ""
	}
	return paths.Folder(path)
}

// NewCatalog returns one with no Composition, for a caller that finds them itself and uses [Catalog.Open].
func NewCatalog(project string, templateDirs []string, functions []manifest.Document) (*Catalog, error) {
	c := &Catalog{functions: map[string]crossplane.Function{}}
	for _, d := range functions {
		if err := c.addFunction(d); err != nil {
			return nil, err
		}
	}
	return c, c.loadProject(project, templateDirs)
}

// LoadCatalog reads the Compositions and the Functions. Other kinds are passed over.
func LoadCatalog(sources Sources) (*Catalog, error) {
	c := newCatalog(RootOf(sources.Compositions))
	c.functionsPath, c.unlistedAreIDs = sources.Functions, sources.UnlistedAreIDs
	for _, annotation := range sources.Annotations {
		key, value, err := cutPair("--function-annotations", annotation)
		if err != nil {
			return nil, err
		}
		c.overrides[key] = value
	}
	err := readKind(sources.Compositions, crossplane.CompositionKind, c.addComposition)
	if err == nil && sources.Functions != "" {
		c.functions = map[string]crossplane.Function{}
		err = readKind(sources.Functions, crossplane.FunctionKind, c.addFunction)
	}
	if err != nil {
		return nil, err
	}
	return c, c.loadProject(sources.Project, sources.TemplateDirs)
}

func (c *Catalog) loadProject(file string, templateDirs []string) (err error) {
	if file != "" {
		if c.project, err = xproject.Load(file); err != nil {
			return err
		}
	}
	c.templateDirs, err = parseTemplateDirs(templateDirs)
	return err
}

func cutPair(flag, pair string) (key, value string, err error) {
	key, value, ok := strings.Cut(pair, "=")
	if !ok || key == "" {
		return "", "", fmt.Errorf("%s takes KEY=VALUE, not %q", flag, pair)
	}
	return key, value, nil
}

// ManifestKind returns the kind of a Composition, Function or XRD, and otherwise "".
func ManifestKind(id object.Identity) string {
	group := map[string]string{
		crossplane.CompositionKind: crossplane.APIExtensionsGroup,
		crossplane.DefinitionKind:  crossplane.APIExtensionsGroup,
		crossplane.FunctionKind:    crossplane.PackageGroup,
	}[id.Kind]
	if group != "" && (id.Group() == group || id.Group() == crossplane.OwnGroup) {
		return id.Kind
	}
	return ""
}

// readKind calls add for each manifest of one kind, of which there must be some.
func readKind(path, kind string, add func(manifest.Document) error) error {
	documents, err := manifest.Read(path, true)
	if err != nil {
		return err
	}
	found := false
	for _, d := range documents {
		id := object.Identify(d.Object)
		if ManifestKind(id) != kind {
			continue
		}
		if found = true; id.Name == "" {
			return fmt.Errorf("%s: the %s needs a metadata.name", d.Position(), kind)
		}
		if err := add(d); err != nil {
			return err
		}
	}
	if !found && len(documents) > 0 {
		id := object.Identify(documents[0].Object)
		return fmt.Errorf("%s holds no %s; it starts with kind %q of apiVersion %q", path, kind, id.Kind, id.APIVersion)
	} else if !found {
		return fmt.Errorf("%s holds no %s", path, kind)
	}
	return nil
}

func (c *Catalog) addComposition(d manifest.Document) error {
	composition := &crossplane.Composition{}
	if err := d.Decode(composition); err != nil {
		return err
	}
	name := composition.Metadata.Name
	if first, taken := c.positions[name]; taken {
		return fmt.Errorf("%s: the Composition %q is already given at %s", d.Position(), name, first)
	}
	for i := range composition.Spec.Pipeline {
		step := manifest.Document{File: d.File, Tree: d.Tree.Get("spec", "pipeline").Item(i)}
		composition.Spec.Pipeline[i].Position = step.Position()
		origin := &function.Origin{File: d.File, Input: step.Tree.Get("input"), Dir: filepath.Dir(d.File), Root: c.root}
		c.origins[composition] = append(c.origins[composition], origin)
	}
	c.documents[composition] = d
	c.compositions, c.positions[name] = append(c.compositions, composition), d.Position()
	return nil
}

func (c *Catalog) addFunction(d manifest.Document) error {
	var fn crossplane.Function
	if err := d.Decode(&fn); err != nil {
		return err
	}
	folder := fn.Metadata.Annotations[crossplane.FolderAnnotation]
	if folder == "" && function.IsFolderPath(fn.Spec.Package) {
		folder = fn.Spec.Package
	}
	if folder != "" {
		fn.Spec = crossplane.FunctionSpec{Folder: function.ByFolder(filepath.Dir(d.File), folder).Folder}
	}
	name := fn.Metadata.Name
	if other, taken := c.functions[name]; taken && (other.Spec != fn.Spec || !maps.Equal(other.Metadata.Annotations, fn.Metadata.Annotations)) {
		return fmt.Errorf("%s: another Function %q is already given, and differs", d.Position(), name)
	}
	c.functions[name] = fn
	return nil
}

func (c *Catalog) resolve(name string) (crossplane.Function, error) {
	fn, err := c.lookUp(name)
	if err != nil {
		return fn, err
	}
	annotations := maps.Collect(maps.All(fn.Metadata.Annotations))
	maps.Copy(annotations, c.overrides)
	if folder := c.overrides[crossplane.FolderAnnotation]; folder != "" {
		fn.Spec = crossplane.FunctionSpec{Folder: folder}
	}
	fn.Metadata = crossplane.Metadata{Name: name, Annotations: annotations}
	return fn, nil
}

// Steps returns the steps of every Composition.
func (c *Catalog) Steps() (all []plan.Step, err error) {
	var errs []error
	for _, composition := range c.compositions {
		steps, err := c.stepsOf(composition)
		all, errs = append(all, steps...), append(errs, err)
	}
	return all, errors.Join(errs...)
}

func (c *Catalog) stepsOf(composition *crossplane.Composition) ([]plan.Step, error) {
	steps, err := compose.Steps(composition, c.resolve)
	if _, located := errors.AsType[*compose.StepError](err); err != nil && !located {
		err = fmt.Errorf("%s: %w", c.positions[composition.Metadata.Name], err)
	}
	for i := range steps {
		steps[i].Origin = c.inProject(*c.origins[composition][i], steps[i].Function)
	}
	return steps, err
}

// ofType returns the Compositions for an object's apiVersion and kind.
func (c *Catalog) ofType(id object.Identity) (found []*crossplane.Composition) {
	for _, composition := range c.compositions {
		if composition.Spec.CompositeTypeRef == (crossplane.TypeReference{APIVersion: id.APIVersion, Kind: id.Kind}) {
			found = append(found, composition)
		}
	}
	return found
}

// types lists what the Compositions are for.
func (c *Catalog) types() string {
	var types []string
	for _, composition := range c.compositions {
		ref := composition.Spec.CompositeTypeRef
		types = append(types, fmt.Sprintf("%s of %s", ref.Kind, ref.APIVersion))
	}
	slices.Sort(types)
	return strings.Join(slices.Compact(types), ", ")
}
