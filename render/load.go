// Package render runs the pipelines of kpt packages.
//
// [Load] reads a package, a [plan.Planner] plans its [Package.Steps],
// [Package.Run] runs them, and [Package.Changes] says what to write.
package render

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/plan"
	"github.com/fnpipe/fnpipe/resource"
)

// Options says how a package is read.
type Options struct {
	// ImagePrefix is for images whose name has no "/". It defaults to the catalog's.
	ImagePrefix string
	// CopyOf, unless it is empty, is the folder of which the package is a copy. A function's folder is found from there.
	CopyOf string
}

// Package is a package and its subpackages, in memory. It can be run once.
type Package struct {
	Tree *resource.Tree

	home          string // from which the paths of functions start
	root          *node
	order         []*node // in which the pipelines run
	nodes         map[string]*node
	saveOnFailure bool
	breadthFirst  bool
	// pristineKptfile is the root's, for recording a failure.
	pristineKptfile *resource.Resource
}

// node is one package of the tree.
type node struct {
	dir       string
	children  []*node
	kptfile   *resource.Resource
	prefer    plan.Preference
	steps     []Step
	resources []*resource.Resource
}

// Load reads a package and checks every Kptfile in it.
func Load(ctx context.Context, dir string, options Options) (*Package, error) {
	tree, err := resource.ReadTree(ctx, dir)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(tree.Packages, ".") {
		if info, err := os.Stat(dir); err == nil && !info.IsDir() {
			return nil, fmt.Errorf("%s is a file; give the folder of a package", dir)
		}
		return nil, fmt.Errorf("%s has no %s, so it is not a package; \"fnpipe eval\" runs a function on any folder", dir, kpt.FileName)
	}
	p := &Package{Tree: tree, home: cmp.Or(options.CopyOf, tree.Dir), nodes: make(map[string]*node, len(tree.Packages))}
	for _, dir := range tree.Packages {
		p.nodes[dir] = &node{dir: dir}
	}
	for _, r := range tree.Resources {
		p.nodes[r.Package].resources = append(p.nodes[r.Package].resources, r)
	}
	for _, dir := range tree.Packages {
		n := p.nodes[dir]
		if dir != "." {
			parent := p.enclosing(path.Dir(dir))
			parent.children, n.prefer = append(parent.children, n), parent.prefer
		}
		if err := p.readKptfile(n, cmp.Or(options.ImagePrefix, function.KRMCatalog)); err != nil {
			return nil, err
		}
	}
	p.root = p.nodes["."]
	p.pristineKptfile = p.root.kptfile.Clone()
	p.saveOnFailure = strings.EqualFold(p.root.kptfile.Annotation(kpt.SaveOnFailureAnnotation), "true")
	p.breadthFirst = strings.EqualFold(p.root.kptfile.Annotation(kpt.BreadthFirstAnnotation), "true")
	p.order = p.pipelineOrder()
	return p, nil
}

func (p *Package) enclosing(dir string) *node {
	for p.nodes[dir] == nil {
		dir = path.Dir(dir)
	}
	return p.nodes[dir]
}

func (p *Package) pipelineOrder() (order []*node) {
	for _, n := range p.nodes {
		slices.SortFunc(n.children, func(a, b *node) int { return cmp.Compare(a.dir, b.dir) })
	}
	if p.breadthFirst {
		order = []*node{p.root}
		for i := 0; i < len(order); i++ {
			order = append(order, order[i].children...)
		}
		return order
	}
	var childrenFirst func(*node)
	childrenFirst = func(n *node) {
		for _, child := range n.children {
			childrenFirst(child)
		}
		order = append(order, n)
	}
	childrenFirst(p.root)
	return order
}

// Steps returns the steps of every pipeline, in the order in which they run.
func (p *Package) Steps() (steps []plan.Step) {
	for _, n := range p.order {
		steps = slices.Grow(steps, len(n.steps))
		for _, step := range n.steps {
			steps = append(steps, step.Step)
		}
	}
	return steps
}

// StepPackages returns the folder of the package of each of [Package.Steps].
func (p *Package) StepPackages() (dirs []string) {
	for _, n := range p.order {
		for range n.steps {
			dirs = append(dirs, n.dir)
		}
	}
	return dirs
}

func inFile(resources []*resource.Resource, name string) (found []*resource.Resource) {
	for _, r := range resources {
		if r.Path == name {
			found = append(found, r)
		}
	}
	return found
}

func (p *Package) readKptfile(n *node, imagePrefix string) (err error) {
	name := path.Join(n.dir, kpt.FileName)
	if found := inFile(n.resources, kpt.FileName); len(found) == 1 {
		n.kptfile = found[0]
	} else if n.kptfile, err = p.Tree.Kptfile(n.dir); err != nil {
		return err
	}
	kptfile, err := decodeKptfile(n.kptfile)
	if err != nil {
		return resource.AtFile(name, err)
	}
	prefer, err := plan.ParsePreference(kptfile.Metadata.Annotations[kpt.PreferAnnotation])
	if err != nil {
		return fmt.Errorf("%s:%d: %w", name, n.kptfile.Root.Get("metadata", "annotations", kpt.PreferAnnotation).Line(), err)
	}
	n.prefer = cmp.Or(prefer, n.prefer)
	for _, list := range []struct {
		key   string
		specs []kpt.Step
	}{{"mutators", kptfile.Pipeline.Mutators}, {"validators", kptfile.Pipeline.Validators}} {
		for i, spec := range list.specs {
			written := n.kptfile.Root.Get("pipeline", list.key).Item(i)
			position := fmt.Sprintf("%s:%d", name, written.Line())
			step, err := NewStep(spec, imagePrefix)
			step.Position, step.Package, step.Validator = position, n.dir, list.key == "validators"
			step.Prefer, step.Deterministic = cmp.Or(step.Prefer, n.prefer), declaresDeterministic(kptfile, step)
			if step.Function.Folder != "" {
				step.Function = function.ByFolder(filepath.Join(p.home, n.dir), spec.Function)
			}
			if err == nil {
				err = p.configure(&step, n, written)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", position, err)
			}
			n.steps = append(n.steps, step)
		}
	}
	return nil
}
