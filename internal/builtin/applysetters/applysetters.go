// Package applysetters is the catalog's apply-setters function.
package applysetters

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/fieldpath"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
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
	run := run{patterns: map[string]*pattern{}}
	if list.Config != nil {
		run.setters = list.Config.Root.Get("data")
	}
	if !run.setters.IsNull() && run.setters.Kind() != yamltree.Mapping {
		return krm.ConfigError(list.Config, fmt.Errorf("data is %s, not a mapping", run.setters.Kind()))
	}
	for _, r := range list.Items {
		if err := run.apply(r); err != nil {
			return krm.ResourceError(r, err)
		}
	}
	if run.matched == 0 && a.mustMatch {
		return errors.New(`no "# kpt-set:" comment names a setter of the config; v0.2 accepts that`)
	}
	list.Reportf(kpt.SeverityInfo, nil, "set %s", krm.Count(run.matched, "field"))
	return nil
}

type run struct {
	setters  *yamltree.Node
	patterns map[string]*pattern // by comment
	matched  int
}

func (run *run) apply(r *resource.Resource) (err error) {
	r.Root.Walk(func(path []yamltree.PathStep, n *yamltree.Node) bool {
		if comment := n.Comment(); err == nil && strings.HasPrefix(comment, marker) {
			if err = run.set(path, n, run.pattern(comment)); err != nil {
				err = fmt.Errorf("%s: %w", fieldpath.Format(path), err)
			}
		}
		return err == nil
	})
	return err
}

func (run *run) pattern(comment string) *pattern {
	p := run.patterns[comment]
	if p == nil {
		p = newPattern(strings.TrimSpace(comment[len(marker):]), run.setters)
		run.patterns[comment] = p
	}
	return p
}

func (run *run) set(path []yamltree.PathStep, n *yamltree.Node, p *pattern) error {
	isList := n.Kind() == yamltree.Sequence && path[len(path)-1].Index < 0
	if !p.applies || n.Kind() != yamltree.Scalar && !isList {
		return nil
	}
	run.matched++
	if p.err != nil {
		return p.err
	}
	if isList {
		return setList(n, p)
	}
	text, err := p.expand(n.Text())
	if err == nil {
		krm.Retype(n, path, text)
	}
	return err
}

func setList(n *yamltree.Node, p *pattern) error {
	list, err := p.list()
	if err != nil || yamltree.Equal(n, list) {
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
