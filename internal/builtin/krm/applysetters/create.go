package applysetters

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// CreateDefinition describes create-setters.
var CreateDefinition = builtin.Definition{
	ID:       "create-setters",
	Releases: []builtin.Release{"v0.1.0"},
	KRM:      func(builtin.Release) function.KRM { return krm.Builtin(createSetters) },
}

// creator marks the fields that hold the config's values.
type creator struct {
	step *krm.Step
	// scalars turns values into references, the longest first.
	scalars *strings.Replacer
	// lists has the name of each setter that is a list, by [listKey].
	lists  map[string]string
	marked int
}

func createSetters(_ context.Context, step *krm.Step) error {
	c, err := newCreator(step)
	if err != nil {
		return err
	}
	for _, r := range step.Items {
		if err := c.mark(r); err != nil {
			return krm.ResourceError(r, err)
		}
	}
	if c.marked == 0 {
		return errors.New("no field that can take a comment holds a value of the config")
	}
	step.Reportf(kpt.SeverityInfo, nil, "marked %s", english.Count(c.marked, "field"))
	return nil
}

func newCreator(step *krm.Step) (*creator, error) {
	setters, err := readValues(step.Config)
	if err != nil {
		return nil, err
	} else if len(setters.names) == 0 {
		return nil, errors.New("no setters are given; list each with its present value in the step's configMap")
	}
	c := &creator{step: step, lists: map[string]string{}}
	owners := map[string]string{} // by value
	var scalars []string
	for i, name := range setters.names {
		value := setters.nodes[i].Text()
		if value == "" {
			return nil, krm.ConfigError(step.Config, fmt.Errorf("setter %s needs a value, as a string", name))
		}
		names := owners
		if list := asList(value); list != nil {
			value, names = listKey(list), c.lists
		} else {
			scalars = append(scalars, value)
		}
		if other, taken := names[value]; taken {
			return nil, krm.Refusal("to guess between two setters of one value", krm.ConfigError(step.Config,
				fmt.Errorf("setters %s and %s have the same value, so their fields cannot be told apart; give each a step with selectors", other, name)))
		}
		names[value] = name
	}
	slices.SortStableFunc(scalars, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range scalars {
		pairs = append(pairs, value, "${"+owners[value]+"}")
	}
	c.scalars = strings.NewReplacer(pairs...)
	return c, nil
}

// listKey is the same for lists that have the same items in any order.
func listKey(list *yamltree.Node) string {
	return fmt.Sprintf("%q", slices.Sorted(slices.Values(itemTexts(list))))
}

func (c *creator) mark(r *resource.Resource) (err error) {
	inJSON := strings.EqualFold(path.Ext(r.Path), ".json")
	r.Root.AddComments(func(at []yamltree.PathStep, n *yamltree.Node) string {
		text := c.patternFor(r, at, n)
		switch {
		case text == "" || err != nil:
			return ""
		case inJSON:
			c.step.Reportf(kpt.SeverityWarning, r, "JSON has no comments, so %s marks nothing", text)
			return ""
		case strings.HasPrefix(n.Comment(), marker):
			n.SetComment("")
		case n.Comment() != "":
			c.step.Depart("moved a comment above its line", r, at)
		}
		c.marked++
		err = c.step.Written.Text(1, text)
		return marker + text
	})
	return err
}

// patternFor returns the text of a field's setter comment, or "" if it holds none of the values.
func (c *creator) patternFor(r *resource.Resource, at []yamltree.PathStep, n *yamltree.Node) string {
	if n.Kind() == yamltree.Sequence && len(c.lists) > 0 && at[len(at)-1].Index < 0 {
		if name, found := c.lists[listKey(n)]; found {
			return "${" + name + "}"
		}
	}
	text := c.scalars.Replace(n.Text())
	switch old, isMarked := strings.CutPrefix(n.Comment(), marker); {
	case text == n.Text():
		return ""
	case strings.Contains(n.Text(), "\n") || text != strings.TrimSpace(text):
		c.step.Depart("did not mark a value that a comment cannot spell", r, at)
		return ""
	case strings.HasSuffix(at[len(at)-1].Key, "config.kubernetes.io/local-config"):
		c.step.Depart("did not mark the annotation of local config", r, at)
		return ""
	case isMarked && old != text && strings.Contains(old, "${"):
		merged := c.merge(strings.TrimSpace(old))
		if merged != text {
			c.step.Depart("kept the setters that a field has", r, at)
		}
		return merged
	}
	return text
}

// merge adds the config's setters to a pattern, between those that it has.
func (c *creator) merge(text string) string {
	p := newPattern(text, values{})
	var merged strings.Builder
	for i, literal := range p.literals {
		merged.WriteString(c.scalars.Replace(literal))
		if i < len(p.setters) {
			merged.WriteString("${" + p.setters[i] + "}")
		}
	}
	return merged.String()
}
