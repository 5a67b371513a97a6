// Package setnamespace is the catalog's set-namespace function.
package setnamespace

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource"
)

// Definition describes the builtin.
var Definition = builtin.Definition{
	ID:       "set-namespace",
	Releases: []builtin.Release{"v0.4.1", "v0.4.5"},
	KRM: func(release builtin.Release) function.KRM {
		return setNamespace{rewritten: release.AtLeast("v0.4.5")}
	},
}

// setNamespace serves two programs, as upstream rewrote the function after v0.4.1.
type setNamespace struct{ rewritten bool }

func (s setNamespace) Process(_ context.Context, list *function.ResourceList) error {
	c, err := readConfig(list.Config)
	if err != nil {
		return err
	}
	if err := new(krm.Writes).Text(len(list.Items), c.Namespace); err != nil {
		return err
	}
	if !s.rewritten && c.Matcher != "" {
		list.Reportf(kpt.SeverityWarning, nil, "this release ignores namespaceMatcher; v0.4.5 honours it")
		c.Matcher = ""
	}
	m := mover{config: c, rewritten: s.rewritten, vacated: map[string]bool{}, rules: newRules()}
	items := slices.DeleteFunc(slices.Clone(list.Items), krm.IsLocalConfig)
	dependencies := m.findDependencies(items)
	for _, r := range items {
		if err := m.move(r); err != nil {
			return krm.ResourceError(r, err)
		}
	}
	m.follow(dependencies)

	if s.rewritten {
		warnOfSubjects(list, items, c.Namespace)
	} else if err := krm.CheckUnique(items); err != nil {
		list.Reportf(kpt.SeverityWarning, nil, "%v", err)
	}
	list.Reportf(kpt.SeverityInfo, nil, "the namespace is %q in %s", c.Namespace, krm.Count(m.placed, "field"))
	return nil
}

// rules name the fields that hold a namespace.
type rules struct{ own, name, subjects, webhook, apiService fieldspec.Rule }

func newRules() rules {
	var anyType krm.Type
	return rules{
		own:        fieldspec.Created(anyType, "", "metadata/namespace"),
		name:       fieldspec.Existing(anyType, "metadata/name"),
		subjects:   fieldspec.Existing(anyType, "subjects/namespace"),
		webhook:    fieldspec.Created(anyType, "spec/conversion/webhook/clientConfig/service", "namespace"),
		apiService: fieldspec.Created(anyType, "spec/service", "namespace"),
	}
}

type mover struct {
	config
	rewritten bool
	rules     rules

	vacated map[string]bool // the namespaces that something was moved out of
	placed  int
}

func (m *mover) move(r *resource.Resource) error {
	t := krm.TypeOf(r)
	namespaced := isNamespaced(r, t)
	if !namespaced || !m.rewritten {
		if err := m.moveReferences(r, t); err != nil {
			return err
		}
	}
	if !namespaced {
		return nil
	}
	origin, _ := m.origin(r)
	if origin == clusterScopedOrigin {
		return nil
	}
	return m.set(r, m.rules.own, origin)
}

func (m *mover) moveReferences(r *resource.Resource, t krm.Type) error {
	switch {
	case t == krm.Type{Version: "v1", Kind: "Namespace"}:
		_, origin := m.origin(r)
		return m.set(r, m.rules.name, origin)
	case t == krm.Type{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}:
		return m.set(r, m.rules.webhook, "")
	case t == krm.Type{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}:
		return m.set(r, m.rules.apiService, "")
	case isBinding(t.Kind):
		return m.set(r, m.rules.subjects, "")
	}
	return nil
}

// set moves a rule's fields. The matcher may name a field's value or its origin.
func (m *mover) set(r *resource.Resource, rule fieldspec.Rule, origin string) error {
	return rule.Visit(r.Root, func(f fieldspec.Field) error {
		old := f.Value.Text()
		if m.rewritten {
			old = cmp.Or(old, "default")
		}
		if old != m.Namespace && m.Matcher != "" && m.Matcher != old && m.Matcher != origin {
			return f.SetText(old)
		}
		if old != m.Namespace {
			m.vacated[old] = true
		}
		m.placed++
		return f.SetText(m.Namespace)
	})
}

const clusterScopedOrigin = "~C"

// origin returns the namespace and name that a resource has in the package it was fetched from.
func (m *mover) origin(r *resource.Resource) (namespace, name string) {
	identifier := r.Annotation("internal.kpt.dev/upstream-identifier")
	if !m.rewritten || identifier == "" {
		return "", ""
	}
	if parts := strings.Split(strings.TrimSpace(identifier), "|"); len(parts) == 4 {
		return parts[2], parts[3]
	}
	return "", ""
}

// isNamespaced takes a type of unknown scope to be namespaced if the resource has a namespace.
func isNamespaced(r *resource.Resource, t krm.Type) bool {
	scope := t.Scope()
	return scope == krm.Namespaced || scope == krm.UnknownScope && r.Root.Get("metadata", "namespace") != nil
}

func isBinding(kind string) bool { return kind == "RoleBinding" || kind == "ClusterRoleBinding" }

// warnOfSubjects points out each RoleBinding that has lost its ServiceAccount.
func warnOfSubjects(list *function.ResourceList, items []*resource.Resource, namespace string) {
	var bindings []*resource.Resource
	for _, r := range items {
		if r.Kind() == "RoleBinding" {
			bindings = append(bindings, r)
		}
	}
	if len(bindings) == 0 {
		return
	}
	accounts := map[[2]string]bool{}
	for _, r := range items {
		if r.Kind() == "ServiceAccount" {
			accounts[[2]string{r.Namespace(), r.Name()}] = true
		}
	}
	for _, r := range bindings {
		for _, subject := range r.Root.Get("subjects").Items() {
			left, name := subject.Get("namespace").Text(), subject.Get("name").Text()
			if left != "" && accounts[[2]string{namespace, name}] && !accounts[[2]string{left, name}] {
				list.Reportf(kpt.SeverityWarning, r,
					"subject %s stays in namespace %q, while its ServiceAccount is in %q; v0.4.1 moves both", name, left, namespace)
			}
		}
	}
}
