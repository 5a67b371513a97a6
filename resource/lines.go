package resource

import (
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Lines finds fields in files as those were read, whatever steps have done to the resources since. Its zero value is ready for use.
type Lines struct {
	// roots has the resources of each file that has been asked about, by their line.
	roots map[*file]map[int]*yamltree.Node
}

// Find returns the file of a resource's tree and the line of a field, or of as much of its path as the file has.
// The file is empty for a resource that a function made or a stream brought.
func (l *Lines) Find(r *Resource, fieldPath string) (name string, line int) {
	if r.origin == nil || r.origin.file.info == nil {
		return "", 0
	}
	return l.FindInText(r, fieldPath)
}

// FindInText is [Lines.Find], and also finds a field in a stream, under the name that the stream was read by.
func (l *Lines) FindInText(r *Resource, fieldPath string) (name string, line int) {
	if r.origin == nil {
		return "", 0
	}
	line = r.origin.line
	if fieldPath == "" {
		return r.origin.file.name, line
	}
	for n := l.rootsOf(r.origin.file)[line]; n != nil; {
		var at int
		if n, at, fieldPath = descend(n, strings.TrimLeft(fieldPath, pathPunctuation)); at > 0 {
			line = at
		}
	}
	return r.origin.file.name, line
}

func (l *Lines) rootsOf(f *file) map[int]*yamltree.Node {
	if l.roots == nil {
		l.roots = map[*file]map[int]*yamltree.Node{}
	}
	if l.roots[f] == nil {
		l.roots[f] = map[int]*yamltree.Node{}
		resources, _, _ := (&file{name: f.name, text: f.text}).parse(".", f.name) // which has worked before
		for _, r := range resources {
			l.roots[f][r.origin.line] = r.Root
		}
	}
	return l.roots[f]
}

const pathPunctuation = `./[]"'`

// descend takes one step of a path. Functions write a.b[0], a.b.0, /a/b/0 or a.b[name=c], and leave the dots in a key as they are.
func descend(n *yamltree.Node, path string) (child *yamltree.Node, line int, rest string) {
	if n.Kind() == yamltree.Mapping {
		for end := len(path); end > 0; end = strings.LastIndexAny(path[:end], pathPunctuation) {
			if child := n.Get(path[:end]); child != nil {
				return child, n.KeyLine(path[:end]), path[end:]
			}
		}
		return nil, 0, ""
	}
	if index, err := strconv.Atoi(path[:strings.IndexAny(path+".", pathPunctuation)]); err == nil && index >= 0 && index < n.Len() {
		return n.Item(index), n.Item(index).Line(), strings.TrimLeft(path, "0123456789")
	}
	selector, rest, _ := strings.Cut(path, "]")
	if key, value, ok := strings.Cut(selector, "="); ok {
		for _, item := range n.Items() {
			if item.Get(key).Text() == value {
				return item, item.Line(), rest
			}
		}
	}
	return nil, 0, ""
}
