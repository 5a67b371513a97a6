// Package resource reads Kubernetes resources from files and writes them back
// with only their changed values altered.
package resource

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// NoIndex is the index of a resource that goes last in its file.
const NoIndex = -1

// Resource is one Kubernetes object and its place in a package.
type Resource struct {
	// Root is the object. It holds no path or index annotation.
	Root *yamltree.Node
	// Package is the folder of the owning package, relative to the root package
	// ("."). The pipeline that creates a resource fills it in.
	Package string
	// Path is the file, relative to Package and with forward slashes. The pipeline
	// gives a default to a resource that has none.
	Path string
	// Index orders the resources of one file.
	Index int

	origin *origin
}

// New returns a resource that has no file yet.
func New(root *yamltree.Node) *Resource { return &Resource{Root: root, Index: NoIndex} }

// Clone returns a copy that can be edited on its own.
func (r *Resource) Clone() *Resource {
	c := *r
	c.Root = r.Root.Clone()
	return &c
}

// APIVersion returns the object's apiVersion.
func (r *Resource) APIVersion() string { return r.Root.Get("apiVersion").Text() }

// GroupVersion splits the object's apiVersion. The core group is empty.
func (r *Resource) GroupVersion() (group, version string) {
	apiVersion := r.APIVersion()
	if group, version, ok := strings.Cut(apiVersion, "/"); ok {
		return group, version
	}
	return "", apiVersion
}

// Kind returns the object's kind.
func (r *Resource) Kind() string { return r.Root.Get("kind").Text() }

// Name returns the object's name.
func (r *Resource) Name() string { return r.Root.Get("metadata", "name").Text() }

// Namespace returns the object's namespace.
func (r *Resource) Namespace() string { return r.Root.Get("metadata", "namespace").Text() }

// Annotation returns the value of an annotation, or "".
func (r *Resource) Annotation(key string) string {
	return r.Root.Get("metadata", "annotations", key).Text()
}

// File returns the resource's file, relative to the root package.
func (r *Resource) File() string { return path.Join(r.Package, r.Path) }

// Position returns "file:line" for a resource that was read from a file, and
// otherwise its kind and name.
func (r *Resource) Position() string {
	if r.origin == nil {
		return r.String()
	}
	return fmt.Sprintf("%s:%d", r.origin.file.name, r.origin.line)
}

// String returns the resource's kind, namespace and name.
func (r *Resource) String() string {
	return strings.TrimSpace(r.Kind() + " " + path.Join(r.Namespace(), r.NameOrPrefix()))
}

// NameOrPrefix returns the object's name, or else the generateName from which the API server makes one.
func (r *Resource) NameOrPrefix() string {
	if name := r.Name(); name != "" {
		return name
	}
	return r.Root.Get("metadata", "generateName").Text()
}

// IsKptfile reports whether the resource is the one that makes its folder a package.
func (r *Resource) IsKptfile() bool { return path.Base(r.Path) == kpt.FileName && r.Kind() == kpt.Kind }

// Validate checks that the resource has an apiVersion, a kind, and a name or a
// generateName. A kustomization needs none of them.
func (r *Resource) Validate() error {
	var missing []string
	if r.APIVersion() == "" {
		missing = append(missing, "apiVersion")
	}
	if r.Kind() == "" {
		missing = append(missing, "kind")
	}
	if r.NameOrPrefix() == "" {
		missing = append(missing, "metadata.name")
	}
	if len(missing) == 0 || r.isKustomization() {
		return nil
	}
	return errors.New("resource has no " + strings.Join(missing, " or "))
}

func (r *Resource) isKustomization() bool {
	switch path.Base(r.Path) {
	case "kustomization.yaml", "kustomization.yml", "Kustomization":
		return true
	}
	return strings.HasPrefix(r.APIVersion(), "kustomize.config.k8s.io") ||
		r.APIVersion() == "" && r.Kind() == "Kustomization"
}

// DefaultPath returns the file that kpt gives a new resource.
func (r *Resource) DefaultPath() string {
	return path.Join(r.Namespace(), strings.ToLower(r.Kind())+"_"+strings.TrimSuffix(r.NameOrPrefix(), "-")+".yaml")
}
