// Package applysetters is the catalog's functions for setters: apply-setters, create-setters and list-setters.
package applysetters

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/dotpath"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// Definition describes apply-setters.
var Definition = builtin.Definition{
	ID:       id,
	Releases: []builtin.Release{"v0.1.1", "v0.2.0", "v0.2.1", "v0.2.2", "v0.2.3", "v0.2.4"},
	KRM: func(release builtin.Release) function.KRM {
		return krm.Builtin(applySetters{mustMatch: !release.AtLeast("v0.2.0")}.process)
	},
}

const (
	id     = "apply-setters"
	marker = "# kpt-set: "
	// mostNamed is how many setters a message names.
	mostNamed = 20

	splitByEvidence = "split a value as the config and the package show"
)

type applySetters struct{ mustMatch bool }

func (a applySetters) process(_ context.Context, step *krm.Step) error {
	setters, err := readValues(step.Config)
	if err != nil {
		return err
	}
	run := run{step: step, setters: setters, used: map[string]bool{}}
	fields := run.findAll()
	if slices.ContainsFunc(fields, field.needsEvidence) {
		run.evidence = gather(step.Items, run.setters, fields)
	}
	for _, f := range fields {
		if err := run.set(f); err != nil {
			return krm.ResourceError(f.resource, fmt.Errorf("%s: %w", dotpath.Format(f.path), err))
		}
	}
	if run.matched == 0 && a.mustMatch {
		return errors.New(`no "# kpt-set:" comment names a setter of the config; v0.2 accepts that`)
	}
	run.warnOfUnused()
	step.Reportf(kpt.SeverityInfo, nil, "set %s", english.Count(run.matched, "field"))
	return nil
}

type run struct {
	step     *krm.Step
	setters  values
	patterns sync.Map // a *pattern for each comment
	evidence evidence
	used     map[string]bool
	matched  int
}

// field is a value that has a setter comment.
type field struct {
	resource *resource.Resource
	path     []yamltree.PathStep
	node     *yamltree.Node
	pattern  *pattern
	// inText is set if the comment is only a line of the value.
	inText bool
}

func (f field) applies() bool { return len(f.pattern.given) > 0 }
func (f field) isScalar() bool {
	return !f.inText && f.node.Kind() == yamltree.Scalar && !isBlank(f.node)
}

func (f field) isList() bool {
	return f.node.Kind() == yamltree.Sequence && f.path[len(f.path)-1].Index < 0
}

func (run *run) findAll() []field {
	found := make([][]field, len(run.step.Items))
	_ = parallel.EachIfMany(len(found), func(i int) error {
		found[i] = run.find(run.step.Items[i])
		return nil
	})
	return slices.Concat(found...)
}

func (run *run) find(r *resource.Resource) (fields []field) {
	r.Root.Walk(func(path []yamltree.PathStep, n *yamltree.Node) bool {
		if comment := n.Comment(); strings.HasPrefix(comment, marker) {
			fields = append(fields, field{r, slices.Clone(path), n, run.pattern(comment), false})
		}
		if n.IsQuoted() {
			if start := strings.Index(n.Text(), marker); start >= 0 {
				line, _, _ := strings.Cut(n.Text()[start:], "\n")
				fields = append(fields, field{r, slices.Clone(path), n, run.pattern(line), true})
			}
		}
		return n.MayContain(marker)
	})
	return fields
}

func (run *run) pattern(comment string) *pattern {
	p, known := run.patterns.Load(comment)
	if !known {
		p = newPattern(strings.TrimSpace(comment[len(marker):]), run.setters)
		run.patterns.Store(comment, p)
	}
	return p.(*pattern)
}

func (run *run) set(f field) error {
	switch {
	case f.inText:
		run.warn(f, "%q is text inside the value, not a comment, so it sets nothing", marker+f.pattern.text)
		return nil
	case !f.applies():
		return nil
	case !f.isScalar() && !f.isList():
		run.warn(f, "%q sets nothing, as it follows neither a value nor the key of a list", marker+f.pattern.text)
		return nil
	}
	run.matched++
	for setter := range f.pattern.given {
		run.used[setter] = true
	}
	switch {
	case f.pattern.err != nil:
		return f.pattern.err
	case f.isList():
		return run.setList(f)
	default:
		return run.setScalar(f)
	}
}

func (run *run) setScalar(f field) error {
	text, err := run.newValue(f)
	if err != nil {
		return err
	}
	if strings.Contains(text, "${") {
		if unknown := reference().FindAllString(text, mostNamed); unknown != nil {
			return fmt.Errorf("the config has no value for %s, which is left in %q", strings.Join(unknown, ", "), text)
		}
	}
	if err := run.step.Written.Text(1, text); err != nil {
		return err
	}
	run.step.Retype(f.resource, f.path, f.node, text)
	return nil
}

// newValue keeps, of each setter that the config lacks, its part of the current value.
func (run *run) newValue(f field) (string, error) {
	p, current := f.pattern, f.node.Text()
	if !p.partial {
		return p.fill(nil), nil
	}
	const guess = "to guess how a value splits among its setters"
	c := run.evidence.choose(f)
	switch {
	case c.tooMany:
		return "", krm.Refusal(guess, fmt.Errorf("%q splits among its setters in too many ways; add %s to the config", current, p.lacking(nil)))
	case c.parts == nil:
		return "", fmt.Errorf("the config has no value for %s, and none can be read from %q", p.lacking(nil), current)
	case c.rival != nil:
		inDoubt := p.lacking(func(i int) bool { return c.parts[i] != c.rival[i] })
		return "", krm.Refusal(guess, fmt.Errorf("%q could become %q or %q; add %s to the config", current, p.fill(c.parts), p.fill(c.rival), inDoubt))
	}
	text := p.fill(c.parts)
	if c.shown != nil && !run.evidence.showsLacking(f, c.parts) && p.fill(c.shown) != text {
		run.warn(f, "%q fits the config, but other fields suggest %q; add %s to the config", text, p.fill(c.shown), p.lacking(nil))
	}
	if !p.releaseGives(current, text) {
		run.step.Depart(splitByEvidence, f.resource, f.path)
	}
	return text, nil
}

func (run *run) warn(f field, format string, args ...any) {
	run.step.Reportf(kpt.SeverityWarning, f.resource, format, args...)
	run.step.Results[len(run.step.Results)-1].Field = &kpt.Field{Path: dotpath.Format(f.path)}
}

func (run *run) warnOfUnused() {
	var unused []string
	for _, setter := range run.setters.names {
		if !run.used[setter] {
			unused = append(unused, "${"+setter+"}")
		}
	}
	if len(unused) > 0 {
		run.step.Reportf(kpt.SeverityWarning, nil, `no field has a "# kpt-set:" comment with %s`, krm.Some(unused, mostNamed))
	}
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

func (run *run) setList(f field) error {
	n := f.node
	list, err := f.pattern.list()
	if err != nil || yamltree.Equal(n, list) {
		return err
	}
	if err := run.step.Written.Node(list); err != nil {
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
	run.step.KeepStrings(f.resource, f.path, n)
	return nil
}
