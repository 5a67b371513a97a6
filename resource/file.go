package resource

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// MaxFileSize is the size in bytes of the largest file or stream that is read, and of all of a tree's files.
const MaxFileSize = 256 << 20

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB", MaxFileSize>>20)

// budget is what the files of one tree have used of the limits that they share.
type budget struct {
	bytes atomic.Int64
	yaml  yamltree.Budget
}

// file is a file as it was read.
type file struct {
	name string // relative to the tree, with forward slashes
	// target is where a symbolic link leads, and otherwise the name.
	target   string
	info     fs.FileInfo
	text     string
	encoding encoding
	docs     []*yamltree.Document
	// holdsResources says of each document whether resources came from it.
	holdsResources []bool
	// budget is nil for a file that is read on its own.
	budget *budget
}

// origin is where a resource was read.
type origin struct {
	file   *file
	doc    int
	line   int
	inList bool
}

// AtFile puts a file's name on an error, as "name:line:" if it knows its line.
func AtFile(name string, err error) error {
	if fault, ok := errors.AsType[*yamltree.Error](err); ok && fault.Line > 0 {
		return fmt.Errorf("%s:%d: %s", name, fault.Line, fault.Message)
	}
	if fault, ok := errors.AsType[*fs.PathError](err); ok {
		err = fault.Err
	}
	return fmt.Errorf("%s: %w", name, err)
}

// ReadText reads a file of at most [MaxFileSize] with [DecodeText]. Its errors name the file.
func ReadText(name string) (string, error) {
	f := file{name: name}
	err := f.load(name)
	return f.text, err
}

// ReadFile reads the resources of one file, which are then in no package.
func ReadFile(name string) ([]*Resource, error) {
	f := &file{name: name}
	if err := f.load(name); err != nil {
		return nil, err
	}
	resources, _, err := f.parse(".", name)
	return resources, err
}

func (f *file) load(location string) error {
	flags := os.O_RDONLY
	if f.target != "" {
		flags |= syscall.O_NONBLOCK // means nothing to a regular file, and spares Go four system calls
	}
	opened, err := os.OpenFile(location, flags, 0)
	if err != nil {
		return AtFile(f.name, err)
	}
	defer opened.Close()
	if f.info, err = opened.Stat(); err != nil {
		return AtFile(f.name, err)
	}
	return f.read(opened, f.info.Size())
}

func (f *file) read(r io.Reader, size int64) error {
	if size > MaxFileSize {
		return AtFile(f.name, errTooLarge)
	}
	if f.budget != nil && f.budget.bytes.Add(size) > MaxFileSize {
		return fmt.Errorf("%s: the folder's files together are %w; list those that hold no resources in %s", f.name, errTooLarge, ignoreFileName)
	}
	data, err := readAll(io.LimitReader(r, MaxFileSize+1), size)
	if err == nil {
		f.text, f.encoding, err = decode(unsafe.String(unsafe.SliceData(data), len(data))) // nothing else has data
	}
	if err != nil {
		return AtFile(f.name, err)
	}
	return nil
}

// readAll takes a size of 0 to be unknown.
func readAll(r io.Reader, size int64) ([]byte, error) {
	if size == 0 {
		return io.ReadAll(r) // which wastes less than a buffer that doubles
	}
	data := make([]byte, size+1)
	read, err := io.ReadFull(r, data)
	if err == nil { // the file has grown
		rest, err := io.ReadAll(r)
		return append(data, rest...), err
	}
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:read], err
}

// parse returns the file's resources, and the lines of its other documents.
func (f *file) parse(pkg, path string) (resources []*Resource, otherLines []int, err error) {
	parse := yamltree.Parse
	if f.budget != nil {
		parse = f.budget.yaml.ParseLazily
	}
	if f.docs, err = parse(f.text); err != nil {
		return nil, nil, AtFile(f.name, err)
	}
	f.holdsResources = make([]bool, len(f.docs))
	for i, doc := range f.docs {
		if doc.Root.IsNull() {
			continue
		}
		roots, inList := []*yamltree.Node{doc.Root}, isList(doc.Root)
		if inList {
			roots = nil
			for _, item := range doc.Root.Get("items").Items() {
				roots = append(roots, item)
			}
		}
		for _, root := range roots {
			r := &Resource{Root: root, Package: pkg, Path: path, Index: len(resources), origin: &origin{f, i, root.Line(), inList}}
			if path == "" { // in a stream, only its annotation can show a kustomization
				r.Path = cmp.Or(r.Annotation(PathAnnotation), r.Annotation(LegacyPathAnnotation))
			}
			if !inList && r.isPlainData() {
				otherLines = append(otherLines, root.Line())
				continue
			}
			if r.Kind() == ListKind && root.Get("items") == nil {
				return nil, nil, fmt.Errorf("%s: the ResourceList has no items; the function that made it may have failed", r.Position())
			}
			if err := cmp.Or(checkIsNoTemplate(doc), CheckIsOne(root)); err != nil {
				return nil, nil, AtFile(f.name, err)
			}
			if err := r.Validate(); err != nil {
				return nil, nil, fmt.Errorf("%s: %w", r.Position(), err)
			}
			resources, f.holdsResources[i] = append(resources, r), true
		}
	}
	return resources, otherLines, nil
}

// warnings returns one for each document of resources that has a key twice.
func (f *file) warnings() (warnings []string) {
	for i, doc := range f.docs {
		repeat := doc.Repeat()
		if repeat == nil || !f.holdsResources[i] {
			continue
		}
		warnings = append(warnings, fmt.Sprintf("%s:%d: the key %.60q is also on line %d; the last counts, but a strict kubectl refuses both, so remove one",
			f.name, repeat.Line, repeat.Key, repeat.FirstLine))
	}
	return warnings
}

// isList recognises a ResourceList, and what "kubectl get -o yaml" prints for several objects.
func isList(root *yamltree.Node) bool {
	kind, items := root.Get("kind").Text(), root.Get("items")
	if kind == ListKind { // kpt's SDK leaves out an empty list, but not the config
		return items.Kind() == yamltree.Sequence || items.IsNull() && (items != nil || root.Get("functionConfig") != nil)
	}
	return strings.HasSuffix(kind, "List") && root.Get("apiVersion") != nil &&
		items.Kind() == yamltree.Sequence && root.Get("metadata", "name") == nil
}

func (r *Resource) isPlainData() bool {
	return r.Root.Kind() != yamltree.Mapping || r.Root.Get("apiVersion") == nil && r.Root.Get("kind") == nil && !r.isKustomization()
}

// isRunResults recognises what --results-dir wrote, which is about a package and no part of it.
func (r *Resource) isRunResults() bool {
	return r.Kind() == "FunctionResultList" && r.APIVersion() == kpt.APIVersion
}
