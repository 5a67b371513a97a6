package setnamespace

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// This file has what only the releases before v0.4 do.

func readKustomizeConfig(r *resource.Resource) (c config, err error) {
	if krm.IsConfigMap(r) {
		data, err := krm.Data(r)
		if err == nil && data["namespaceMatcher"] != "" {
			err = krm.Refusal("a namespaceMatcher that would be ignored", errors.New("this release has no namespaceMatcher, and moves everything; use v0.4.5"))
		}
		return config{Namespace: data["namespace"]}, err
	}
	var typed struct {
		Namespace  string           `json:"namespace"`
		Fields     []fieldspec.Spec `json:"additionalNamespaceFields"`
		FieldSpecs []fieldspec.Spec `json:"fieldSpecs"`
	}
	if err := r.Root.Decode(&typed); err != nil {
		return c, err
	}
	// kustomize has code of its own for these.
	isSpecial := func(s fieldspec.Spec) bool {
		return s.Path == "metadata/namespace" || s.Path == "subjects" && isBinding(s.Kind)
	}
	c.Namespace = typed.Namespace
	c.additional, err = fieldspec.CompileEither("additionalNamespaceFields", slices.DeleteFunc(typed.Fields, isSpecial), slices.DeleteFunc(typed.FieldSpecs, isSpecial))
	return c, err
}

func isBinding(kind string) bool { return kind == "RoleBinding" || kind == "ClusterRoleBinding" }

func (m *mover) moveKustomizeReferences(r *resource.Resource, t krm.Type) error {
	switch {
	case krm.IsDefinition(r):
		return m.rules.webhook.Visit(m.step, r, func(service fieldspec.Field) error {
			if service.Value.Get("namespace").IsNull() {
				return nil
			}
			return m.moveService(service)
		})
	case t.Group == "apiregistration.k8s.io" && t.Kind == "APIService":
		return m.visitExisting(r, m.rules.apiService, "service", m.moveService)
	case isBinding(t.Kind):
		return m.rules.subjects.Visit(m.step, r, m.moveNamedSubjects)
	}
	return nil
}

// moveNamedSubjects goes by a subject's name alone, and gives it a namespace if it has none.
func (m *mover) moveNamedSubjects(subjects fieldspec.Field) error {
	for i, subject := range subjects.Value.Items() {
		name, kind := subject.Get("name").Text(), subject.Get("kind").Text()
		switch {
		case name == "default" && (kind == "User" || kind == "Group"):
			subjects.Item(i).Depart("gave no namespace to a user or group")
		case name == "default", kind == "ServiceAccount" && m.accounts[name]:
			if err := m.moveReference(subjects.Item(i), "ServiceAccount"); err != nil {
				return err
			}
		}
	}
	return nil
}

// findOldNamespace makes the matcher the one namespace that v0.3 replaces. Where that is in doubt, the release changes nothing and passes.
func (m *mover) findOldNamespace(items []*resource.Resource) error {
	var objects []string
	used := map[string]bool{}
	use := func(holder *yamltree.Node) { used[holder.Get("namespace").Text()] = true }
	for _, r := range items {
		use(r.Root.Get("metadata"))
		switch t := krm.TypeOf(r); {
		case t == krm.Type{Version: "v1", Kind: "Namespace"}:
			objects = append(objects, r.Name())
		case krm.IsDefinition(r):
			use(r.Root.Get("spec", "conversion", "webhook", "clientConfig", "service"))
		case t.Kind == "APIService":
			use(r.Root.Get("spec", "service"))
		case isBinding(t.Kind):
			for _, subject := range r.Root.Get("subjects").Items() {
				use(subject)
			}
		}
	}
	delete(used, "")
	var err error
	switch names := slices.Sorted(maps.Keys(used)); {
	case m.Matcher != "" && len(objects) > 0:
		err = errors.New("this release takes a namespaceMatcher or a Namespace in the package, but not both")
	case m.Matcher != "":
	case len(objects) > 1:
		err = fmt.Errorf("this release replaces one namespace, but the package has the Namespaces %s", krm.Some(objects, 5))
	case len(objects) == 1:
		m.Matcher = objects[0]
	case len(names) > 1:
		err = fmt.Errorf("this release replaces one namespace, but the package uses %s; name one as namespaceMatcher", krm.Some(names, 5))
	case len(names) == 0:
		err = errors.New("this release only replaces a namespace, and no resource has one; v0.4 adds it")
	default:
		m.Matcher = names[0]
	}
	return krm.Refusal("to pass without a namespace to replace", err)
}
