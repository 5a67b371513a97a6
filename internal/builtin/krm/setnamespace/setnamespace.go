// Package setnamespace is the catalog's set-namespace function.
package setnamespace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/parallel"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/references"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/resource"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "set-namespace",
	Releases: []builtin.Release{"v0.1.4", "v0.2.0", "v0.3.3", "v0.3.4", "v0.4.1", "v0.4.5"},
	KRM:      func(release builtin.Release) function.KRM { return krm.Builtin(programOf(release).process) },
}

func (p program) process(_ context.Context, step *krm.Step) error {
	c, err := p.readConfig(step)
	if err != nil && (p == replacing || p == rewritten) {
		return krm.Refusal("a config that gives no namespace", err)
	} else if err != nil {
		return err
	}
	if err := step.Written.Text(len(step.Items), c.Namespace); err != nil {
		return err
	}
	if p == scoped && c.Matcher != "" {
		step.Depart("honoured namespaceMatcher", nil, nil)
	}
	m := mover{
		config: c, step: step, program: p, rules: newRules(), accounts: map[string]bool{},
		vacated: map[string]bool{}, renamed: map[string]bool{}, unknown: map[string][]*resource.Resource{},
	}
	items := step.Items
	if p.isKustomize() {
		err = krm.CheckUnique(items)
	} else {
		items = parallel.Filter(items, func(r *resource.Resource) bool { return !krm.IsLocalConfig(r) })
	}
	if p == replacing {
		err = m.findOldNamespace(items)
	}
	if err != nil {
		return err
	}
	m.moved, m.placed = make([]arrival, 0, len(items)), sync.OnceValue(m.indexMoved)
	before := make([]string, len(items))
	for i, r := range items {
		before[i] = r.Namespace()
		if err := m.move(r); err != nil {
			return krm.ResourceError(r, err)
		}
	}
	for _, r := range items {
		if err := m.moveKnownReferences(r); err != nil {
			return krm.ResourceError(r, err)
		}
		if err := fieldspec.VisitAll(step, r, c.additional, func(f fieldspec.Field) error { return m.setField(f, "") }); err != nil {
			return err
		}
	}
	_ = parallel.EachIfMany(len(items), func(i int) error {
		m.followOthers(items[i], before[i])
		return nil
	})
	m.warnOfUnknownScopes()
	step.Reportf(kpt.SeverityInfo, nil, "the namespace is %q in %s", c.Namespace, krm.Count(m.fields, "field"))
	return nil
}

// rules name the fields in which the release sets a namespace.
type rules struct{ own, name, subjects, webhook, apiService fieldspec.Rule }

func newRules() rules {
	var anyType krm.Type
	return rules{
		own:        fieldspec.Created(anyType, "", "metadata/namespace"),
		name:       fieldspec.Existing(anyType, "metadata/name"),
		subjects:   fieldspec.Existing(anyType, "subjects"),
		webhook:    fieldspec.Existing(anyType, "spec/conversion/webhook/clientConfig/service"),
		apiService: fieldspec.Existing(anyType, "spec/service"),
	}
}

// placement is a resource that ends up in the namespace, by the one that it had.
type placement struct{ kind, namespace, name string }

type arrival struct {
	group string
	placement
}

type mover struct {
	config
	step    *krm.Step
	program program
	rules   rules

	moved []arrival
	// placed indexes those, once all have moved and a reference names a namespace.
	placed   func() map[placement][]string
	vacated  map[string]bool                 // the namespaces that something was moved out of
	renamed  map[string]bool                 // those whose Namespace object was renamed
	unknown  map[string][]*resource.Resource // by kind, those of unknown scope that have no namespace
	accounts map[string]bool                 // the names of the ServiceAccounts
	fields   int
}

// move sets a resource's own namespace, or a Namespace's name.
func (m *mover) move(r *resource.Resource) error {
	t := krm.TypeOf(r)
	originNamespace, originName := m.origin(r)
	if t == (krm.Type{Version: "v1", Kind: "Namespace"}) {
		old := r.Name()
		err := m.set(r, m.rules.name, originName)
		m.renamed[old] = r.Name() != old
		return err
	}
	if t.Kind == "ServiceAccount" && m.program == kustomizeWithAccounts {
		m.accounts[r.Name()] = true
	}
	if m.program == rewritten && (t.Kind == "" || t.Kind == "Namespace" && t.Version == "v1") || m.program.isKustomize() && t.Kind == "Namespace" {
		m.step.Depart("did not rename what is no Namespace", r, nil)
	}
	if !m.isNamespaced(r, t) || originNamespace == clusterScopedOrigin {
		return nil
	}
	old, known := r.Namespace(), knownToRelease(t) || r.Root.Get("metadata", "namespace") != nil
	if err := m.set(r, m.rules.own, originNamespace); err != nil || r.Namespace() != m.Namespace {
		return err
	}
	if !known && m.program >= scoped {
		m.step.Depart("gave the namespace to a newer or custom kind", r, nil)
	}
	m.moved = append(m.moved, arrival{t.Group, placement{t.Kind, old, r.Name()}})
	return nil
}

// indexMoved returns the groups of each placement.
func (m *mover) indexMoved() map[placement][]string {
	placed := map[placement][]string{}
	for _, moved := range m.moved {
		for _, kind := range references.KindsFor(moved.kind) {
			if key := (placement{kind, moved.namespace, moved.name}); !slices.Contains(placed[key], moved.group) {
				placed[key] = append(placed[key], moved.group)
			}
		}
	}
	return placed
}

// isNamespaced takes a type of unknown scope to be namespaced if the resource has a namespace.
func (m *mover) isNamespaced(r *resource.Resource, t krm.Type) bool {
	hasNamespace := r.Root.Get("metadata", "namespace") != nil
	switch known := m.step.Scope(t); {
	case m.program == replacing:
		return r.Namespace() != ""
	case m.program.isKustomize() && r.NameOrPrefix() == "":
		m.step.Depart("passed over a kustomization with no name", r, nil)
		return false
	case m.program.isKustomize() && known != scope.Cluster:
		return true
	case known == scope.Cluster && (hasNamespace || m.program.isKustomize()) && !knownToRelease(t):
		m.step.Depart("did not move a cluster-scoped resource", r, nil)
		return false
	case known != scope.Unknown:
		return known == scope.Namespaced
	case !hasNamespace && reachesCluster(t):
		m.unknown[t.Kind] = append(m.unknown[t.Kind], r)
	}
	return hasNamespace
}

func reachesCluster(t krm.Type) bool {
	return t.Kind != "" && t.Kind != "Kustomization" && t.Group != "kustomize.config.k8s.io" && t.Group != "kpt.dev" && t.Group != "fn.kpt.dev"
}

func (m *mover) set(r *resource.Resource, rule fieldspec.Rule, origin string) error {
	return rule.Visit(m.step, r, func(f fieldspec.Field) error {
		old := f.Value.Text()
		if m.matches(f, origin) && old != m.Namespace {
			m.vacated[cmp.Or(old, "default")] = true
		}
		return m.setField(f, origin)
	})
}

// matches applies the matcher, which may name a field's value or its origin.
func (m *mover) matches(f fieldspec.Field, origin string) bool {
	old := f.Value.Text()
	if m.program == replacing {
		return old == m.Matcher || old == m.Namespace
	}
	old = cmp.Or(old, "default")
	return m.Matcher == "" || m.Matcher == old || m.Matcher == origin || old == m.Namespace
}

func (m *mover) setField(f fieldspec.Field, origin string) error {
	if m.matches(f, origin) {
		m.fields++
		return f.SetText(m.Namespace)
	}
	if m.program == rewritten && f.Value.Text() == "" {
		f.Depart(`did not write "default" where namespaceMatcher does not match`)
	}
	return nil
}

const clusterScopedOrigin = "~C"

// origin returns the namespace and name that a resource has in the package it was fetched from.
func (m *mover) origin(r *resource.Resource) (namespace, name string) {
	identifier := r.Annotation("internal.kpt.dev/upstream-identifier")
	if m.program != rewritten || identifier == "" {
		return "", ""
	}
	if parts := strings.Split(strings.TrimSpace(identifier), "|"); len(parts) == 4 {
		return parts[2], parts[3]
	}
	m.step.Depart("ignored a malformed upstream-identifier", r, nil)
	return "", ""
}

func (m *mover) warnOfUnknownScopes() {
	for _, kind := range slices.Sorted(maps.Keys(m.unknown)) {
		var names []string
		for _, r := range m.unknown[kind] {
			names = append(names, r.Name())
		}
		m.step.Reportf(kpt.SeverityWarning, m.unknown[kind][0],
			"the scope of %s is not known, so no namespace is set on %s; if it is namespaced, give it any namespace or add its CRD",
			kind, krm.Some(names, 20))
	}
}
