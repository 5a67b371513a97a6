package resource

import (
	"fmt"
	"io"
	"path"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// The type of the object that carries resources to and from a function.
const (
	ListAPIVersion = "config.kubernetes.io/v1"
	ListKind       = "ResourceList"
)

// Wrap returns a ResourceList of the given items. config may be nil.
func Wrap(items, config *yamltree.Node) *yamltree.Node {
	list := yamltree.Map()
	list.Add("apiVersion", yamltree.String(ListAPIVersion))
	list.Add("kind", yamltree.String(ListKind))
	list.Add("items", items)
	if config != nil {
		list.Add("functionConfig", config)
	}
	return list
}

// Stream is a ResourceList, or a stream of resources, that was read from a pipe.
type Stream struct {
	// Resources have the paths that their annotations gave, or none. They keep the
	// annotations by which the program that sent them will know them again.
	Resources []*Resource
	// Config is a ResourceList's functionConfig, or nil.
	Config *Resource
	// Warnings are like [Tree.Warnings].
	Warnings []string
}

// ReadStream reads a ResourceList or a stream of resources. name is for errors.
func ReadStream(name string, r io.Reader) (*Stream, error) {
	f := &file{name: name}
	if err := f.read(r, 0); err != nil {
		return nil, err
	}
	resources, otherLines, err := f.parse(".", "")
	if err != nil {
		return nil, err
	}
	if len(otherLines) > 0 {
		return nil, fmt.Errorf("%s:%d: not a resource: it has no apiVersion or kind", name, otherLines[0])
	}
	if strings.TrimSpace(f.text) == "" {
		return nil, fmt.Errorf("%s is empty; the command before this one may have failed", name)
	}
	stream := &Stream{Resources: resources, Warnings: f.warnings()}
	for _, doc := range f.docs {
		if !isList(doc.Root) {
			continue
		}
		doc.AttachFeet(doc.Root.Get("items"))
		if config := doc.Root.Get("functionConfig"); config.Len() > 0 {
			stream.Config = New(config)
		}
	}
	for _, r := range resources {
		if r.origin.inList {
			r.Root = r.Root.Lifted()
		}
		place := takePlace(r.Root, wireAnnotations[:placeAnnotations])
		r.Index = NoIndex
		if file := place.Path.Value(); file != "" {
			r.Path = CleanPath(file)
		}
		if index, err := strconv.Atoi(place.Index.Value()); err == nil && index >= 0 {
			r.Index = index
		}
	}
	return stream, nil
}

// Settle readies a stream's resources for files: it takes off the annotations
// that only a function's caller needs, and gives each a path.
func Settle(resources []*Resource) {
	for _, r := range resources {
		TakePlace(r.Root)
		if r.Path == "" {
			r.Path = r.DefaultPath()
		}
	}
}

// CleanPath normalises a path annotation, in which a leading "/" means the package's root.
func CleanPath(name string) string { return path.Clean(strings.TrimLeft(name, "/")) }

// Wrapped returns a ResourceList whose items are annotated with their files. config may be nil.
func Wrapped(resources []*Resource, config *Resource) *yamltree.Node {
	items := yamltree.List()
	for _, r := range resources {
		file := ""
		if r.Path != "" {
			file = r.File()
		}
		items.Append(r.withComments(r.Annotated(file)))
	}
	if config == nil {
		return Wrap(items, nil)
	}
	return Wrap(items, config.Root)
}
