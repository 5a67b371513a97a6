// Package setlabels is the catalog's set-labels function.
package setlabels

import (
	"cmp"
	"context"
	"errors"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/english"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "set-labels",
	Releases: []builtin.Release{"v0.1.5", "v0.2.0", "v0.2.1", "v0.2.2", "v0.2.3", "v0.2.4", "v0.2.5"},
	KRM: func(release builtin.Release) function.KRM {
		if !release.AtLeast("v0.2.0") {
			return krm.Builtin(processAsKustomize)
		}
		return krm.Builtin(process)
	},
}

const configKind = "SetLabels"

func process(_ context.Context, step *krm.Step) error {
	labels, err := readConfig(step.Config)
	if err != nil {
		return err
	}
	entries, items := fieldspec.Entries(labels), krm.WithoutLocalConfig(step.Items)
	if len(entries) == 0 && len(items) > 0 {
		return reportNoLabels(step)
	}
	l := labeller{step: step, entries: entries, places: places()}
	return l.run(items)
}

// processAsKustomize is v0.1, which is kustomize's commonLabels.
func processAsKustomize(_ context.Context, step *krm.Step) error {
	var c struct {
		Labels     map[string]string `json:"labels"`
		Fields     []fieldspec.Spec  `json:"additionalLabelFields"`
		FieldSpecs []fieldspec.Spec  `json:"fieldSpecs"`
	}
	var err error
	switch {
	case krm.IsConfigMap(step.Config):
		c.Labels, err = krm.Data(step.Config)
	case krm.IsConfig(step.Config, configKind, "SetLabelConfig"):
		err = step.Config.Root.Decode(&c)
	default:
		return krm.WrongConfig(step.Config, configKind)
	}
	if err == nil && len(c.Labels) == 0 {
		err = errors.New("no labels are given")
	}
	additional, fieldsErr := fieldspec.CompileEither("additionalLabelFields", c.Fields, c.FieldSpecs)
	if err := cmp.Or(krm.ConfigError(step.Config, cmp.Or(err, fieldsErr)), krm.CheckUnique(step.Items)); err != nil {
		return err
	}
	l := labeller{step: step, entries: fieldspec.Entries(c.Labels), places: kustomizePlaces(), additional: additional}
	return l.run(step.Items)
}

func (l *labeller) run(items []*resource.Resource) error {
	if err := fieldspec.CheckSize(l.entries, len(items)); err != nil {
		return err
	}
	l.replaced = map[fieldspec.Entry]string{}
	err := parallel.EachIfMany(len(items), func(i int) error { return krm.ResourceError(items[i], l.label(items[i])) })
	if err == nil && len(l.replaced) > 0 {
		err = parallel.EachIfMany(len(items), func(i int) error { return krm.ResourceError(items[i], l.follow(items[i])) })
	}
	if err != nil {
		return err
	}
	l.step.Reportf(kpt.SeverityInfo, nil, "set %s on %s", english.Count(len(l.entries), "label"), english.Count(len(items), "resource"))
	return nil
}

func readConfig(config *resource.Resource) (map[string]string, error) {
	switch {
	case config == nil:
		return nil, nil
	case krm.IsConfigMap(config):
		labels, err := krm.Data(config)
		return labels, krm.ConfigError(config, err)
	case krm.IsConfigOfAnyVersion(config, configKind):
		var typed struct {
			Labels map[string]string `json:"labels"`
		}
		err := krm.DecodeJSON(config.Root, &typed)
		return typed.Labels, krm.ConfigError(config, err)
	}
	return nil, krm.WrongConfig(config, configKind)
}

// reportNoLabels fails a step that has no config of its own, while a config file
// may be left empty for whoever takes the package to fill in.
func reportNoLabels(step *krm.Step) error {
	if step.Config == nil || krm.IsConfigMap(step.Config) && step.Config.Name() == "function-input" {
		return errors.New("no labels are given; list them in the step's configMap or in a SetLabels")
	}
	step.Reportf(kpt.SeverityWarning, nil, "the config has no labels")
	return nil
}
