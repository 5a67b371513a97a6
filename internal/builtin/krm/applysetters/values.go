package applysetters

import (
	"fmt"
	"iter"
	"path"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/internal/base/limit"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// values are the setters of a config, in its order.
type values struct {
	names []string
	nodes []*yamltree.Node
	index map[string]int
}

func readValues(config *resource.Resource) (v values, err error) {
	if config == nil {
		return v, nil
	}
	data := config.Root.Get("data")
	if !data.IsNull() && data.Kind() != yamltree.Mapping {
		return v, krm.ConfigError(config, fmt.Errorf("data is %s, not a mapping", data.Kind()))
	}
	v.index = make(map[string]int, data.Len())
	for name, node := range data.Entries() {
		v.index[name] = len(v.names)
		v.names, v.nodes = append(v.names, name), append(v.nodes, node)
	}
	return v, nil
}

func (v values) get(name string) *yamltree.Node {
	if i, given := v.index[name]; given {
		return v.nodes[i]
	}
	return nil
}

// expand returns a setter's value, with those of the later setters that it names filled in, in their order.
func (v values) expand(setter string) (text string, err error) {
	text = "${" + setter + "}"
	for i := v.index[setter]; i < len(v.names) && err == nil; i = v.nextNamed(text, i) {
		text, err = limit.ReplaceAll(text, "${"+v.names[i]+"}", v.nodes[i].Text())
	}
	return text, err
}

// nextNamed returns the position of the first setter after one that a text names, or the number of setters.
func (v values) nextNamed(text string, after int) int {
	next := len(v.names)
	for piece := range strings.SplitSeq(text, "${") {
		if name, _, closed := strings.Cut(piece, "}"); closed && v.index[name] > after {
			next = min(next, v.index[name])
		}
	}
	return next
}

// stepConfigs yields each Kptfile with the values that it gives to each of its apply-setters steps.
func stepConfigs(items []*resource.Resource) iter.Seq2[*resource.Resource, *yamltree.Node] {
	type key struct{ pkg, path, name string } // with one of the last two
	configMaps := map[key]*yamltree.Node{}
	var kptfiles []*resource.Resource
	for _, r := range items {
		if r.Kind() == kpt.Kind {
			kptfiles = append(kptfiles, r)
		} else if data := r.Root.Get("data"); data != nil {
			configMaps[key{pkg: r.Package, path: r.Path}], configMaps[key{pkg: r.Package, name: r.Name()}] = data, data
		}
	}
	return func(yield func(*resource.Resource, *yamltree.Node) bool) {
		for _, r := range kptfiles {
			for _, step := range r.Root.Get("pipeline", "mutators").Items() {
				data := step.Get("configMap")
				if file := step.Get("configPath").Text(); file != "" {
					data = configMaps[key{pkg: r.Package, path: path.Join(path.Dir(r.Path), file)}]
				} else if name := step.Get("configRef", "name").Text(); name != "" {
					data = configMaps[key{pkg: r.Package, name: name}]
				}
				if strings.Contains(step.Get("image").Text()+step.Get("function").Text(), id) && !yield(r, data) {
					return
				}
			}
		}
	}
}
