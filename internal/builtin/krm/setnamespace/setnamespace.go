// Package setnamespace is the catalog's set-namespace function.
package setnamespace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/base/english"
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
		vacated: map[string]bool{}, renamed: map[string]bool{}, unknown: map[*resource.Resource]bool{},
	}
	items := parallel.Filter(step.Items, func(r *resource.Resource) bool {
		step.Scope(krm.TypeOf(r)) // which may read the CRDs, and must do so before they are being edited
		return p.isKustomize() || !krm.IsLocalConfig(r)
	})
	switch {
	case p.isKustomize():
		err = krm.CheckUnique(items)
	case p == replacing:
		err = m.findOldNamespace(items)
	}
	if err == nil {
		err = m.moveAll(items)
	}
	if err != nil {
		return err
	}
	m.warnOfUnknownScopes(items)
	step.Reportf(kpt.SeverityInfo, nil, "the namespace is %q in %s", c.Namespace, english.Count(int(m.fields.Load()), "field"))
	return nil
}

// moveAll moves the resources, and then the references to them.
func (m *mover) moveAll(items []*resource.Resource) error {
	m.moved, m.placed = make([]arrival, 0, len(items)), sync.OnceValue(m.indexMoved)
	before := make([]string, len(items))
	err := parallel.EachIfMany(len(items), func(i int) error {
		before[i] = items[i].Namespace()
		return krm.ResourceError(items[i], m.move(items[i]))
	})
	if err != nil {
		return err
	}
	return parallel.EachIfMany(len(items), func(i int) error {
		r := items[i]
		if err := m.moveKnownReferences(r); err != nil {
			return krm.ResourceError(r, err)
		}
		if err := fieldspec.VisitAll(m.step, r, m.additional, func(f fieldspec.Field) error { return m.setField(f, "") }); err != nil {
			return err
		}
		m.followOthers(r, before[i])
		return nil
	})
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
	fields  atomic.Int64

	// mu guards the rest while resources move. Afterwards it is only read.
	mu    sync.Mutex
	moved []arrival
	// placed indexes those, once all have moved and a reference names a namespace.
	placed   func() map[placement][]string
	vacated  map[string]bool             // the namespaces that something was moved out of
	renamed  map[string]bool             // those whose Namespace object was renamed
	unknown  map[*resource.Resource]bool // those of unknown scope that have no namespace
	accounts map[string]bool             // the names of the ServiceAccounts
}

func (m *mover) note(record func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	record()
}

// move sets a resource's own namespace, or a Namespace's name.
func (m *mover) move(r *resource.Resource) error {
	t := krm.TypeOf(r)
	originNamespace, originName := m.origin(r)
	if t == (krm.Type{Version: "v1", Kind: "Namespace"}) {
		old := r.Name()
		err := m.set(r, m.rules.name, originName)
		if r.Name() != old {
			m.note(func() { m.renamed[old] = true })
		}
		return err
	}
	if t.Kind == "ServiceAccount" && m.program == kustomizeWithAccounts {
		m.note(func() { m.accounts[r.Name()] = true })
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
	moved := arrival{t.Group, placement{t.Kind, old, r.Name()}}
	m.note(func() { m.moved = append(m.moved, moved) })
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
		m.note(func() { m.unknown[r] = true })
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
			m.note(func() { m.vacated[cmp.Or(old, "default")] = true })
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
		m.fields.Add(1)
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

func (m *mover) warnOfUnknownScopes(items []*resource.Resource) {
	byKind := map[string][]*resource.Resource{}
	for _, r := range items {
		if m.unknown[r] {
			byKind[r.Kind()] = append(byKind[r.Kind()], r)
		}
	}
	for _, kind := range slices.Sorted(maps.Keys(byKind)) {
		var names []string
		for _, r := range byKind[kind] {
			names = append(names, r.Name())
		}
		m.step.Reportf(kpt.SeverityWarning, byKind[kind][0],
			"the scope of %s is not known, so no namespace is set on %s; if it is namespaced, give it any namespace or add its CRD",
			kind, krm.Some(names, 20))
	}
}
