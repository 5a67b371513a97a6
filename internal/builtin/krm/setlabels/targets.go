package setlabels

import (
	"sync"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
)

// mode is how a place takes labels.
type mode uint8

const (
	add mode = iota
	// update only follows a change of value, since a new key would narrow what the selector selects.
	update
	// narrow adds to a selector, but makes none: a Service without one has endpoints of its own.
	narrow
)

// target is a place for labels.
type target struct {
	fieldspec.Rule
	mode   mode
	ofPods bool
}

const otherKinds = "*"

// table holds the places of each kind. Its targets are in the usual order of the
// fields, so that an anchor is edited before its aliases and they can stay aliases.
type table struct {
	targets map[string][]target
	// selectors are the LabelSelectors that select pods.
	selectors map[string][]fieldspec.Rule
	// kustomize adds keys to the selectors that are there, and creates missing templates.
	kustomize bool
}

var (
	places          = sync.OnceValue(func() table { return newTable(false) })
	kustomizePlaces = sync.OnceValue(func() table { return newTable(true) })
)

func newTable(kustomize bool) table {
	t := table{map[string][]target{otherKinds: {ownLabels(false)}, "Pod": {ownLabels(true)}}, map[string][]fieldspec.Rule{}, kustomize}
	t.affinity(krm.Type{Version: "v1", Kind: "Pod"}, "spec")

	t.put(target{Rule: fieldspec.Created(krm.Type{Version: "v1", Kind: "Service"}, "", "spec/selector"), mode: narrow})
	controller := krm.Type{Version: "v1", Kind: "ReplicationController"}
	t.put(target{Rule: fieldspec.Created(controller, "", "spec/selector"), mode: narrow})
	t.pod(controller, "spec/template")

	statefulSet := krm.Type{Group: "apps", Kind: "StatefulSet"}
	for _, workload := range []krm.Type{{Kind: "Deployment"}, {Kind: "ReplicaSet"}, {Kind: "DaemonSet"}, statefulSet} {
		t.put(target{Rule: fieldspec.Created(workload, "", "spec/selector/matchLabels")})
		t.follow(workload, "spec/selector")
		t.pod(workload, "spec/template")
	}
	t.put(target{Rule: fieldspec.Created(statefulSet, "spec/volumeClaimTemplates", "metadata/labels")})

	job, cronJob := krm.Type{Group: "batch", Kind: "Job"}, krm.Type{Group: "batch", Kind: "CronJob"}
	t.selector(job, "spec/selector")
	t.pod(job, "spec/template")
	t.put(target{Rule: t.labelsOf(cronJob, "spec/jobTemplate")})
	t.selector(cronJob, "spec/jobTemplate/spec/selector")
	t.pod(cronJob, "spec/jobTemplate/spec/template")

	t.selector(krm.Type{Group: "policy", Kind: "PodDisruptionBudget"}, "spec/selector")
	for _, owner := range []string{"spec", "spec/ingress/from", "spec/egress/to"} {
		t.selector(krm.Type{Group: "networking.k8s.io", Kind: "NetworkPolicy"}, owner+"/podSelector")
	}
	return t
}

func ownLabels(ofPods bool) target {
	return target{Rule: fieldspec.Created(krm.Type{}, "", "metadata/labels"), ofPods: ofPods}
}

func (t table) put(place target) {
	if t.targets[place.Kind] == nil {
		t.targets[place.Kind] = []target{ownLabels(false)}
	}
	t.targets[place.Kind] = append(t.targets[place.Kind], place)
}

func (t table) follow(kind krm.Type, selector string) {
	t.selectors[kind.Kind] = append(t.selectors[kind.Kind], fieldspec.Existing(kind, selector))
}

func (t table) selector(kind krm.Type, path string) {
	place := target{Rule: fieldspec.Existing(kind, path+"/matchLabels"), mode: update}
	if t.kustomize {
		place.mode = add
	}
	t.put(place)
	t.follow(kind, path)
}

func (t table) labelsOf(kind krm.Type, template string) fieldspec.Rule {
	if t.kustomize {
		return fieldspec.Created(kind, "", template+"/metadata/labels")
	}
	return fieldspec.Created(kind, template, "metadata/labels")
}

// kustomizeKnowsPods reports whether the table is kustomize's, and that sets the selectors within a kind's pods.
func (t table) kustomizeKnowsPods(kind krm.Type) bool {
	return t.kustomize && (kind.Kind == "Deployment" || kind.Kind == "StatefulSet")
}

func (t table) pod(kind krm.Type, template string) {
	t.put(target{Rule: t.labelsOf(kind, template), ofPods: true})
	if spread := template + "/spec/topologySpreadConstraints/labelSelector"; !t.kustomize || t.kustomizeKnowsPods(kind) {
		t.selector(kind, spread)
	} else {
		t.follow(kind, spread)
	}
	t.affinity(kind, template+"/spec")
}

func (t table) affinity(kind krm.Type, podSpec string) {
	note := t.follow
	if t.kustomizeKnowsPods(kind) {
		note = t.selector
	}
	for _, affinity := range []string{"/affinity/podAffinity/", "/affinity/podAntiAffinity/"} {
		note(kind, podSpec+affinity+"requiredDuringSchedulingIgnoredDuringExecution/labelSelector")
		note(kind, podSpec+affinity+"preferredDuringSchedulingIgnoredDuringExecution/podAffinityTerm/labelSelector")
	}
}
