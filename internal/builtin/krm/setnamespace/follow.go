package setnamespace

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/references"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/resource"
)

const followed = "pointed a further reference at the new namespace"

// moveKnownReferences sets the references that a release sets, whatever they name.
func (m *mover) moveKnownReferences(r *resource.Resource) error {
	switch t := krm.TypeOf(r); {
	case m.program.isKustomize():
		return m.moveKustomizeReferences(r, t)
	case t == krm.Type{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}:
		return m.visitExisting(r, m.rules.webhook, "conversion webhook", m.moveService)
	case t == krm.Type{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"}:
		return m.visitExisting(r, m.rules.apiService, "service", m.moveService)
	case t.Kind == "ClusterRoleBinding", t.Kind == "RoleBinding" && m.program != rewritten:
		return m.visitExisting(r, m.rules.subjects, "subjects", m.moveSubjects)
	}
	return nil
}

func (m *mover) visitExisting(r *resource.Resource, rule fieldspec.Rule, what string, visit func(fieldspec.Field) error) error {
	found := false
	err := rule.Visit(m.step, r, func(f fieldspec.Field) error {
		found = true
		return visit(f)
	})
	if !found {
		m.step.Depart("invented no "+what, r, nil)
	}
	return err
}

func (m *mover) moveService(service fieldspec.Field) error {
	return m.moveReference(service, "Service")
}

func (m *mover) moveSubjects(subjects fieldspec.Field) error {
	for i, subject := range subjects.Value.Items() {
		if !subject.Get("namespace").IsNull() {
			if err := m.moveReference(subjects.Item(i), "ServiceAccount"); err != nil {
				return err
			}
		}
	}
	return nil
}

// moveReference spares what belongs to the cluster, such as an account of
// kube-system: moving that would grant its rights to another.
func (m *mover) moveReference(f fieldspec.Field, kind string) error {
	ref := references.Reference{Kind: kind, Target: references.Target{Namespace: f.Value.Get("namespace").Text(), Name: f.Value.Get("name").Text()}}
	namespace := f.Key("namespace")
	if m.isForeign(ref) {
		if m.matches(namespace, "") {
			namespace.Depart("left a reference into one of Kubernetes' own namespaces")
		}
		return nil
	}
	return m.setField(namespace, "")
}

// isForeign reports whether a reference is into a namespace that Kubernetes reserves, and to nothing of the package.
func (m *mover) isForeign(ref references.Reference) bool {
	return strings.HasPrefix(ref.Namespace, "kube-") && ref.Namespace != m.Namespace &&
		!m.wasIn(ref.Namespace, ref) && !m.wasIn("", ref) && !m.wasIn(m.Namespace, ref)
}

// wasIn reports whether the resource that a reference names was in a namespace, and is in the new one now.
func (m *mover) wasIn(namespace string, ref references.Reference) bool {
	return slices.ContainsFunc(m.placed()[placement{ref.Kind, namespace, ref.Name}], ref.Admits)
}

// followOthers updates each other reference to what has moved. before is the namespace that the resource had.
func (m *mover) followOthers(r *resource.Resource, before string) {
	references.Follow(r, func(ref references.Reference) references.Target {
		target := ref.Target
		switch {
		case ref.Form == references.Template:
			if m.templateMoves(r, before, ref.Name) {
				target.Name = m.Namespace
			}
		case ref.Kind == "Namespace" && ref.Admits(""):
			if m.renamed[ref.Name] {
				target.Name = m.Namespace
			}
		case ref.Namespace != "" && m.hasMoved(ref):
			target.Namespace = m.Namespace
		}
		if target != ref.Target && !m.releaseFollows(r, ref) {
			m.step.Depart(followed, r, ref.Path)
		}
		return target
	})
}

func (m *mover) hasMoved(ref references.Reference) bool {
	if m.wasIn(ref.Namespace, ref) {
		return true
	}
	// Every namespace has a default account, and a renamed one takes all its accounts along.
	if ref.Kind == "ServiceAccount" && !m.isForeign(ref) && (m.renamed[ref.Namespace] || ref.Name == "default" && m.vacated[ref.Namespace]) {
		return true
	}
	return m.vacated[ref.Namespace] && (m.wasIn("", ref) || m.wasIn(m.Namespace, ref))
}

// templateMoves reports whether the namespace in a template is its owner's. In Kubernetes' own kinds it always is.
func (m *mover) templateMoves(owner *resource.Resource, before, namespace string) bool {
	t := krm.TypeOf(owner)
	return owner.Namespace() == m.Namespace && (namespace == cmp.Or(before, "default") ||
		scope.Of(t.Group, t.Kind) == scope.Namespaced && (before == "" || m.vacated[namespace]))
}

// releaseFollows reports whether the release updates a reference too. v0.3 and v0.4.1
// miss the core group, and look only at resources that hold a namespace.
func (m *mover) releaseFollows(r *resource.Resource, ref references.Reference) bool {
	return ref.Form == references.DependsOn && ref.Namespace != "" && !m.program.isKustomize() && (m.program == rewritten || ref.Group != "" && r.Namespace() != "")
}
