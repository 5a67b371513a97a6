// Package manifest reads and writes YAML as Kubernetes' own tools do: as YAML
// 1.1, in which a bare on is true, and with sorted keys.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Extensions are those of the files that count in a folder.
var Extensions = []string{".yaml", ".yml"}

// Document is one object of a file.
type Document struct {
	Object *structpb.Struct
	File   string
	// Tree is the object as it is written, which knows its lines.
	Tree *yamltree.Node
}

// Position returns "file:line".
func (d Document) Position() string { return fmt.Sprintf("%s:%d", d.File, d.Tree.Line()) }

// Decode stores the object in a struct, following "json" tags.
func (d Document) Decode(into any) error {
	if err := d.Tree.Decode(into); err != nil {
		return resource.AtFile(d.File, err)
	}
	return nil
}

// Files returns path itself or, if it is a folder, its files with one of the
// extensions, in order. Hidden entries are left out.
func Files(path string, recursive bool, extensions ...string) (files []string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Reading it gives the better error.
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		hidden := strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil || name == ".":
			return err
		case entry.IsDir() && (hidden || !recursive):
			return fs.SkipDir
		case !entry.IsDir() && !hidden && slices.Contains(extensions, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
			return limit.Regular(filepath.Join(path, name))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	} else if len(files) == 0 {
		return nil, fmt.Errorf("%s has no %s file", path, strings.Join(extensions, " or "))
	}
	return files, nil
}

// Read returns the objects in a file, or in a folder's YAML files.
func Read(path string, recursive bool) ([]Document, error) {
	files, err := Files(path, recursive, Extensions...)
	if err != nil {
		return nil, err
	}
	perFile, errs, err := ReadEach(files)
	if err := cmp.Or(err, cmp.Or(errs...)); err != nil {
		return nil, err
	}
	return slices.Concat(perFile...), nil
}

// ReadEach returns each file's objects or its error, so that one bad file does
// not hide the others. It fails as a whole if together they are past a limit.
func ReadEach(files []string) (perFile [][]Document, errs []error, err error) {
	var (
		budget  yamltree.Budget
		size    atomic.Int64
		streams = make([][]*yamltree.Document, len(files))
	)
	perFile, errs = make([][]Document, len(files)), make([]error, len(files))
	// Converting takes far more memory than parsing, so all files pass the limits first.
	err = parallel.Each(len(files), func(i int) error {
		var text string
		if text, errs[i] = resource.ReadText(files[i]); size.Add(int64(len(text))) > resource.MaxFileSize {
			return fmt.Errorf("%s: the folder's files together are larger than the limit of %d MiB", files[i], resource.MaxFileSize>>20)
		}
		if errs[i] == nil {
			streams[i], errs[i] = parseStream(&budget, files[i], text)
		}
		if _, malformed := errors.AsType[*SyntaxError](errs[i]); text != "" && !malformed {
			return errs[i]
		}
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	_ = parallel.Each(len(files), func(i int) error {
		if errs[i] == nil {
			perFile[i], errs[i] = convert(files[i], streams[i])
		}
		return nil
	})
	return perFile, errs, nil
}

// SyntaxError is a fault in a file's YAML. Its message may quote the file.
type SyntaxError struct {
	File    string
	Line    int
	Message string
}

func (e *SyntaxError) Error() string { return fmt.Sprintf("%s:%d: %s", e.File, e.Line, e.Message) }

// Parse returns the objects of a stream. A List, as kubectl prints it, gives its items.
func Parse(file string, data []byte) ([]Document, error) {
	text, err := resource.DecodeText(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	stream, err := parseStream(&yamltree.Budget{}, file, text)
	if err != nil {
		return nil, err
	}
	return convert(file, stream)
}

// parseStream fails with a [*SyntaxError], unless the text is past a limit.
func parseStream(budget *yamltree.Budget, file, text string) ([]*yamltree.Document, error) {
	stream, err := budget.Parse(text)
	if fault, ok := errors.AsType[*yamltree.Error](err); ok && !fault.PastLimit {
		return nil, &SyntaxError{file, fault.Line, fault.Message}
	} else if err != nil {
		return nil, resource.AtFile(file, err)
	}
	return stream, nil
}

func convert(file string, stream []*yamltree.Document) ([]Document, error) {
	found := make([][]Document, len(stream))
	err := parallel.Each(len(stream), func(i int) error {
		root := stream[i].Root
		if root.IsNull() {
			return nil
		}
		value, err := valueOf(root)
		if fault, ok := errors.AsType[*yamltree.Error](err); ok {
			return &SyntaxError{file, fault.Line, fault.Message}
		} else if err != nil {
			return &SyntaxError{file, root.Line(), "in the document that starts here: " + err.Error()}
		}
		found[i], err = unwrap(Document{value.GetStructValue(), file, root})
		return err
	})
	return slices.Concat(found...), err
}

func unwrap(d Document) (items []Document, err error) {
	if d.Object == nil {
		return nil, fmt.Errorf("%s: want a Kubernetes object, found %s", d.Position(), d.Tree.Kind())
	}
	if slices.ContainsFunc(d.Tree.Repeats(), func(r yamltree.Repeat) bool { return r.Key == "kind" }) {
		return nil, fmt.Errorf(`%s: "kind" is given twice; put a line "---" between two objects`, d.Position())
	}
	if id := object.Identify(d.Object); id.Kind != "List" || id.APIVersion != "v1" {
		return []Document{d}, nil
	}
	for i, item := range object.Items(d.Object, "items") {
		inner, err := unwrap(Document{item.GetStructValue(), d.File, d.Tree.Get("items").Item(i)})
		if err != nil {
			return nil, err
		}
		items = append(items, inner...)
	}
	return items, nil
}

// ParseValue reads one YAML or JSON value of any type.
func ParseValue(data []byte) (*structpb.Value, error) {
	text, err := resource.DecodeText(data)
	if err != nil {
		return nil, err
	}
	root, err := yamltree.ParseValue(text)
	if err != nil || root == nil {
		return structpb.NewNullValue(), err
	}
	return valueOf(root)
}

// ObjectOf returns what Kubernetes reads in a tree, which it leaves as it is. It returns nil if that is no mapping.
func ObjectOf(root *yamltree.Node) (*structpb.Struct, error) {
	value, err := valueOf(root.Clone())
	return value.GetStructValue(), err
}

func valueOf(root *yamltree.Node) (*structpb.Value, error) {
	if err := root.Canonicalize(); err != nil {
		return nil, err
	}
	return convertNode(root)
}

func convertNode(n *yamltree.Node) (_ *structpb.Value, err error) {
	switch n.Kind() {
	case yamltree.Mapping:
		fields := make(object.Fields, n.Len())
		for key, child := range n.Entries() {
			if fields[key], err = convertNode(child); err != nil {
				return nil, err
			}
		}
		return object.Map(fields), nil
	case yamltree.Sequence:
		items := make([]*structpb.Value, n.Len())
		for i, child := range n.Items() {
			if items[i], err = convertNode(child); err != nil {
				return nil, err
			}
		}
		return object.List(items...), nil
	}
	return object.FromGo(n.Value())
}
