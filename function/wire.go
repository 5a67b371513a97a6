package function

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Export returns the ResourceList as a function outside the engine sees it, with
// annotations that say where each item lives. The tree shares nodes with the
// items, so it must not be changed.
func (l *ResourceList) Export() *yamltree.Node {
	items := make([]*yamltree.Node, len(l.Items))
	_ = parallel.EachIfMany(len(items), func(i int) error {
		item, id := l.Items[i], strconv.Itoa(i+1)
		annotations := append(make([]string, 0, 6), resource.IDAnnotation, id, resource.LegacyIDAnnotation, id)
		if dir := l.packageDir(item); dir != "" {
			annotations = append(annotations, resource.PackageAnnotation, dir)
		}
		items[i] = item.Annotated(item.Path, annotations...)
		return nil
	})
	var config *yamltree.Node
	if l.Config != nil {
		config = l.Config.Annotated(l.Config.Path)
	}
	return resource.Wrap(yamltree.List(items...), config)
}

// packageDir returns the value of an item's package-path annotation, or "".
func (l *ResourceList) packageDir(item *resource.Resource) string {
	if l.Dir == "" || item.Package == "" {
		return ""
	}
	return filepath.Join(l.Dir, item.Package)
}

// Import replaces the items with those of a ResourceList that a function made
// from [ResourceList.Export]. An item that came from the input gets back its
// comments, its layout and the spelling of each value that did not change.
// Import takes ownership of the tree, and ignores its results.
func (l *ResourceList) Import(output *yamltree.Node) error { return l.takeItems(output, false) }

// takeItems also undoes, for an external function, what its YAML library did to values.
func (l *ResourceList) takeItems(output *yamltree.Node, external bool) error {
	items := output.Get("items")
	if !items.IsNull() && items.Kind() != yamltree.Sequence {
		return fmt.Errorf("the output's items is %s, not a list", items.Kind())
	}
	returned := make([]returnedItem, items.Len())
	err := parallel.EachIfMany(len(returned), func(i int) error {
		item := items.Item(i)
		if item.Kind() != yamltree.Mapping {
			return fmt.Errorf("item %d of the output is %s, not a resource", i, item.Kind())
		}
		if err := resource.CheckIsOne(item); err != nil {
			return fmt.Errorf("in the output, %w", err)
		}
		returned[i].root = item
		if item.Line() > 0 { // it was read as part of the list
			returned[i].root = item.Lifted()
		}
		returned[i].place = resource.TakePlace(returned[i].root)
		returned[i].reencoded = external && !returned[i].place.KeptSpelling
		return nil
	})
	if err != nil {
		return err
	}
	adopted, err := l.adopt(returned)
	if err != nil {
		return err
	}
	l.Items = adopted
	return nil
}

// Marshal returns the text that a function reads on its standard input.
func (l *ResourceList) Marshal() []byte { return yamltree.EncodeUnambiguous(l.Export()) }

// Unmarshal takes in what a function left behind when it exited: its results,
// its log and, if its exit code is 0, its items.
func (l *ResourceList) Unmarshal(stdout, stderr []byte, exitCode int) error {
	l.Stdout, l.Stderr = stdout, string(stderr)
	output, err := parseOutput(string(stdout))
	if err == nil {
		if l.Results, err = DecodeResults(output.Get("results")); err != nil {
			err = fmt.Errorf("the output's results are malformed: %w", err)
		}
	}
	if exitCode != 0 {
		return &ExitError{Code: exitCode}
	}
	if err != nil {
		return err
	}
	// kpt's SDK leaves out an empty list, but repeats the config, which output that was cut short would not.
	items := output.Get("items")
	if leftOut := items == nil && output.Get("functionConfig") != nil; items.IsNull() && !leftOut && len(l.Items) > 0 {
		return ErrNoItems
	}
	return l.takeItems(output, true)
}

// ErrNoItems is the error for a ResourceList whose items are missing or null, which only a validator may print.
var ErrNoItems = errors.New(`the output has no items; to delete every resource, print "items: []"`)

func parseOutput(stdout string) (*yamltree.Node, error) {
	doc, err := yamltree.ParseDocument(stdout)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the output is not a ResourceList: %w", err)
	case doc == nil:
		return nil, errors.New("the function printed nothing; it must print a ResourceList")
	case doc.Root.Get("kind").Text() != resource.ListKind:
		return nil, fmt.Errorf("the output is not a ResourceList; it starts with %.60q", stdout)
	}
	output := doc.Root
	doc.AttachFeet(output.Get("items"))
	if strings.HasPrefix(strings.TrimSpace(stdout), "{") {
		output.ResetStyle() // so that JSON does not end up in YAML files
	}
	return output, nil
}
