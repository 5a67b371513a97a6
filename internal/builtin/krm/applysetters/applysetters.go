// Package applysetters is the catalog's apply-setters function.
package applysetters

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "apply-setters",
	Releases: []builtin.Release{"v0.1.1", "v0.2.0", "v0.2.1", "v0.2.2"},
	KRM: func(release builtin.Release) function.KRM {
		return applySetters{mustMatch: !release.AtLeast("v0.2.0")}
	},
}

const marker = "# kpt-set: "

type applySetters struct{ mustMatch bool }

func (a applySetters) Process(_ context.Context, list *function.ResourceList) error {
	var run run
	if list.Config != nil {
		run.setters = list.Config.Root.Get("data")
	}
	if !run.setters.IsNull() && run.setters.Kind() != yamltree.Mapping {
		return krm.ConfigError(list.Config, fmt.Errorf("data is %s, not a mapping", run.setters.Kind()))
	}
	err := parallel.EachIfMany(len(list.Items), func(i int) error { return krm.ResourceError(list.Items[i], run.apply(list.Items[i])) })
	if err != nil {
		return err
	}
	if run.matched.Load() == 0 && a.mustMatch {
		return errors.New(`no "# kpt-set:" comment names a setter of the config; v0.2 accepts that`)
	}
	list.Reportf(kpt.SeverityInfo, nil, "set %s", krm.Count(int(run.matched.Load()), "field"))
	return nil
}

type run struct {
	setters  *yamltree.Node
	patterns sync.Map // a *pattern for each comment
	matched  atomic.Int64
	written  krm.Writes
}

func (run *run) apply(r *resource.Resource) (err error) {
	r.Root.Walk(func(path []yamltree.PathStep, n *yamltree.Node) bool {
		if comment := n.Comment(); err == nil && strings.HasPrefix(comment, marker) {
			if err = run.set(path, n, run.pattern(comment)); err != nil {
				err = fmt.Errorf("%s: %w", dotpath.Format(path), err)
			}
		}
		return err == nil
	})
	return err
}

func (run *run) pattern(comment string) *pattern {
	p, known := run.patterns.Load(comment)
	if !known {
		p = newPattern(strings.TrimSpace(comment[len(marker):]), run.setters)
		run.patterns.Store(comment, p)
	}
	return p.(*pattern)
}

func (run *run) set(path []yamltree.PathStep, n *yamltree.Node, p *pattern) error {
	isList := n.Kind() == yamltree.Sequence && path[len(path)-1].Index < 0
	if !p.applies || n.Kind() != yamltree.Scalar && !isList || isBlank(n) {
		return nil
	}
	run.matched.Add(1)
	if p.err != nil {
		return p.err
	}
	if isList {
		return run.setList(n, p)
	}
	text, err := p.expand(n.Text())
	if err == nil {
		err = run.written.Text(1, text)
	}
	if err == nil {
		krm.Retype(n, path, text)
	}
	return err
}

// isBlank reports whether nothing is written between a key and its comment.
// Upstream's parser then gives the comment to the key, where it has no effect.
func isBlank(n *yamltree.Node) bool {
	if !n.IsNull() {
		return false
	}
	entry := yamltree.Map()
	entry.Add("key", n.Copy())
	return strings.HasPrefix(string(yamltree.Encode(entry)), "key: #")
}

func (run *run) setList(n *yamltree.Node, p *pattern) error {
	list, err := p.list()
	if err != nil || yamltree.Equal(n, list) {
		return err
	}
	if err := run.written.Node(list); err != nil {
		return err
	}
	items := make([]*yamltree.Node, list.Len())
	for i, item := range list.Items() {
		items[i] = item.Copy()
	}
	if n.Len() == 0 { // "[]" is the only way to write an empty list, not a choice of style
		n.Replace(yamltree.List())
	}
	n.SetItems(items)
	return nil
}
