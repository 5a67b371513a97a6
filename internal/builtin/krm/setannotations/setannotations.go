// Package setannotations is the catalog's set-annotations function.
package setannotations

import (
	"context"
	"errors"
	"slices"
	"sync"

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
	ID:       "set-annotations",
	Releases: []builtin.Release{"v0.1.4", "v0.1.5", "v0.1.6", "v0.1.7"},
	KRM:      func(builtin.Release) function.KRM { return krm.WithPlaces(krm.Builtin(process)) },
}

const configKind, legacyConfigKind = "SetAnnotations", "SetAnnotationConfig"

type config struct {
	Annotations map[string]string `json:"annotations"`
	Fields      []fieldspec.Spec  `json:"additionalAnnotationFields"`
	FieldSpecs  []fieldspec.Spec  `json:"fieldSpecs"`
}

func process(_ context.Context, step *krm.Step) error {
	if !krm.IsConfigMap(step.Config) && !krm.IsConfig(step.Config, configKind, legacyConfigKind) {
		return krm.WrongConfig(step.Config, configKind)
	}
	entries, additional, err := readConfig(step.Config)
	if err != nil {
		return krm.ConfigError(step.Config, err)
	}
	if err := krm.CheckUnique(step.Items); err != nil {
		return err
	}
	if err := fieldspec.CheckSize(entries, len(step.Items)); err != nil {
		return err
	}
	rules := slices.Concat(additional, defaultRules())
	annotate := func(f fieldspec.Field) error { return f.SetEntries(entries) }
	err = parallel.EachIfMany(len(step.Items), func(i int) error {
		r := step.Items[i]
		if krm.IsNamesake(r) {
			step.Depart("gave no pod template to another group's "+r.Kind(), r, nil)
			return fieldspec.VisitAll(step, r, slices.Concat(additional, []fieldspec.Rule{annotationsOf(krm.Type{}, "")}), annotate)
		}
		return fieldspec.VisitAll(step, r, rules, annotate)
	})
	if err != nil {
		return err
	}
	step.Reportf(kpt.SeverityInfo, nil, "set %s on %s", english.Count(len(entries), "annotation"), english.Count(len(step.Items), "resource"))
	return nil
}

func readConfig(r *resource.Resource) ([]fieldspec.Entry, []fieldspec.Rule, error) {
	var c config
	var err error
	if krm.IsConfigMap(r) {
		c.Annotations, err = krm.Data(r)
	} else {
		err = r.Root.Decode(&c)
	}
	if err != nil {
		return nil, nil, err
	}
	if len(c.Annotations) == 0 {
		return nil, nil, errors.New("no annotations are given")
	}
	rules, err := fieldspec.CompileEither("additionalAnnotationFields", c.Fields, c.FieldSpecs)
	return fieldspec.Entries(c.Annotations), rules, err
}

func annotationsOf(t krm.Type, owner string) fieldspec.Rule {
	return fieldspec.Created(t, "", owner+"metadata/annotations")
}

var defaultRules = sync.OnceValue(func() []fieldspec.Rule {
	cronJob := krm.Type{Group: "batch", Kind: "CronJob"}
	rules := []fieldspec.Rule{
		annotationsOf(krm.Type{}, ""), annotationsOf(cronJob, "spec/jobTemplate/"), annotationsOf(cronJob, "spec/jobTemplate/spec/template/"),
	}
	for _, t := range []krm.Type{
		{Kind: "Deployment"}, {Kind: "ReplicaSet"}, {Kind: "DaemonSet"}, {Kind: "StatefulSet"},
		{Group: "batch", Kind: "Job"}, {Version: "v1", Kind: "ReplicationController"},
	} {
		rules = append(rules, annotationsOf(t, "spec/template/"))
	}
	return rules
})
