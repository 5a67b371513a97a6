// Package setannotations is the catalog's set-annotations function.
package setannotations

import (
	"context"
	"errors"
	"sync"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "set-annotations",
	Releases: []builtin.Release{"v0.1.4", "v0.1.5"},
	KRM:      func(builtin.Release) function.KRM { return krm.WithPlaces(process) },
}

const configKind, legacyConfigKind = "SetAnnotations", "SetAnnotationConfig"

type config struct {
	Annotations map[string]string `json:"annotations"`
	Fields      []fieldspec.Spec  `json:"additionalAnnotationFields"`
	FieldSpecs  []fieldspec.Spec  `json:"fieldSpecs"`
}

func process(_ context.Context, list *function.ResourceList) error {
	if !krm.IsConfigMap(list.Config) && !krm.IsConfig(list.Config, configKind, legacyConfigKind) {
		return krm.WrongConfig(list.Config, configKind)
	}
	entries, rules, err := readConfig(list.Config)
	if err != nil {
		return krm.ConfigError(list.Config, err)
	}
	if err := krm.CheckUnique(list.Items); err != nil {
		return err
	}
	if err := fieldspec.CheckSize(entries, len(list.Items)); err != nil {
		return err
	}
	annotate := func(f fieldspec.Field) error { return f.SetEntries(entries) }
	err = parallel.EachIfMany(len(list.Items), func(i int) error { return fieldspec.VisitAll(list.Items[i], rules, annotate) })
	if err != nil {
		return err
	}
	list.Reportf(kpt.SeverityInfo, nil, "set %s on %s", krm.Count(len(entries), "annotation"), krm.Count(len(list.Items), "resource"))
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
	return fieldspec.Entries(c.Annotations), append(rules, defaultRules()...), err
}

var defaultRules = sync.OnceValue(func() []fieldspec.Rule {
	rule := func(t krm.Type, owner string) fieldspec.Rule {
		return fieldspec.Created(t, "", owner+"metadata/annotations")
	}
	cronJob := krm.Type{Group: "batch", Kind: "CronJob"}
	rules := []fieldspec.Rule{
		rule(krm.Type{}, ""), rule(cronJob, "spec/jobTemplate/"), rule(cronJob, "spec/jobTemplate/spec/template/"),
	}
	for _, t := range []krm.Type{
		{Kind: "Deployment"}, {Kind: "ReplicaSet"}, {Kind: "DaemonSet"}, {Kind: "StatefulSet"},
		{Group: "batch", Kind: "Job"}, {Version: "v1", Kind: "ReplicationController"},
	} {
		rules = append(rules, rule(t, "spec/template/"))
	}
	return rules
})
