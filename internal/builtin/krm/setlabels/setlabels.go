// Package setlabels is the catalog's set-labels function.
package setlabels

import (
	"context"
	"errors"
	"slices"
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
	ID:       "set-labels",
	Releases: []builtin.Release{"v0.2.0", "v0.2.1", "v0.2.2", "v0.2.3", "v0.2.4"},
	KRM:      func(builtin.Release) function.KRM { return function.KRMFunc(process) },
}

const configKind = "SetLabels"

func process(_ context.Context, list *function.ResourceList) error {
	labels, err := readConfig(list.Config)
	if err != nil {
		return err
	}
	entries, items := fieldspec.Entries(labels), slices.DeleteFunc(slices.Clone(list.Items), krm.IsLocalConfig)
	if len(entries) == 0 && len(items) > 0 {
		return reportNoLabels(list)
	}
	if err := fieldspec.CheckSize(entries, len(items)); err != nil {
		return err
	}
	err = parallel.EachIfMany(len(items), func(i int) error { return krm.ResourceError(items[i], label(items[i], entries)) })
	if err != nil {
		return err
	}
	for _, r := range items {
		if r.Kind() == "" {
			list.Reportf(kpt.SeverityWarning, r, "a kustomization with no kind gets a selector too; add \"kind: Kustomization\" to it")
		}
	}
	list.Reportf(kpt.SeverityInfo, nil, "set %s on %s", krm.Count(len(entries), "label"), krm.Count(len(items), "resource"))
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
func reportNoLabels(list *function.ResourceList) error {
	if list.Config == nil || krm.IsConfigMap(list.Config) && list.Config.Name() == "function-input" {
		return errors.New("no labels are given; list them in the step's configMap or in a SetLabels")
	}
	list.Reportf(kpt.SeverityWarning, nil, "the config has no labels")
	return nil
}

func label(r *resource.Resource, entries []fieldspec.Entry) error {
	t := krm.TypeOf(r)
	targets := targetsByKind()[t.Kind]
	if targets == nil {
		targets = targetsByKind()[otherKinds]
	}
	for _, target := range targets {
		if !target.Overlaps(t) {
			continue
		}
		err := target.Visit(r.Root, func(f fieldspec.Field) error {
			if target.adds {
				return f.SetEntries(entries)
			}
			return f.UpdateEntries(entries)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// target is a place for labels. One that does not add only follows a change of
// value, since a new key would narrow what its selector selects.
type target struct {
	fieldspec.Rule
	adds bool
}

const otherKinds = "*"

// targetsByKind lists each kind's targets in the usual order of its fields, so
// that an anchor is edited before its aliases and they can stay aliases. As
// upstream, a kustomization with no kind is of every kind.
var targetsByKind = sync.OnceValue(func() map[string][]target {
	everywhere := target{fieldspec.Created(krm.Type{}, "", "metadata/labels"), true}
	byKind := map[string][]target{"": {everywhere}, otherKinds: {everywhere}}
	put := func(t target) {
		if byKind[t.Kind] == nil {
			byKind[t.Kind] = []target{everywhere}
		}
		byKind[t.Kind] = append(byKind[t.Kind], t)
		byKind[""] = append(byKind[""], t)
	}
	add := func(t krm.Type, below, path string) { put(target{fieldspec.Created(t, below, path), true}) }
	update := func(t krm.Type, selector string) { put(target{fieldspec.Existing(t, selector+"/matchLabels"), false}) }
	pod := func(t krm.Type, template string) {
		add(t, template, "metadata/labels")
		update(t, template+"/spec/topologySpreadConstraints/labelSelector")
	}

	add(krm.Type{Version: "v1", Kind: "Service"}, "", "spec/selector")
	controller := krm.Type{Version: "v1", Kind: "ReplicationController"}
	add(controller, "", "spec/selector")
	pod(controller, "spec/template")

	statefulSet := krm.Type{Group: "apps", Kind: "StatefulSet"}
	for _, t := range []krm.Type{{Kind: "Deployment"}, {Kind: "ReplicaSet"}, {Kind: "DaemonSet"}, statefulSet} {
		add(t, "", "spec/selector/matchLabels")
		pod(t, "spec/template")
	}
	add(statefulSet, "spec/volumeClaimTemplates", "metadata/labels")

	job, cronJob := krm.Type{Group: "batch", Kind: "Job"}, krm.Type{Group: "batch", Kind: "CronJob"}
	update(job, "spec/selector")
	pod(job, "spec/template")
	add(cronJob, "spec/jobTemplate", "metadata/labels")
	update(cronJob, "spec/jobTemplate/spec/selector")
	pod(cronJob, "spec/jobTemplate/spec/template")

	update(krm.Type{Group: "policy", Kind: "PodDisruptionBudget"}, "spec/selector")
	for _, owner := range []string{"spec", "spec/ingress/from", "spec/egress/to"} {
		update(krm.Type{Group: "networking.k8s.io", Kind: "NetworkPolicy"}, owner+"/podSelector")
	}
	return byKind
})
