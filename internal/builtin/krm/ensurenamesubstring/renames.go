package ensurenamesubstring

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fnpipe/fnpipe/internal/builtin/krm"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/fieldspec"
	"github.com/fnpipe/fnpipe/internal/builtin/krm/references"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

// rename is a resource and the identity that it had.
type rename struct {
	*resource.Resource
	old krm.ID
}

// renameKey finds renames by kind, old name and the namespace of their [krm.ID].
type renameKey struct{ kind, namespace, name string }

// anyNamespace is a key's namespace under which the renames of all are found.
const anyNamespace = "*"

type renames struct {
	step    *krm.Step
	byKey   map[renameKey][]rename
	renamed map[*resource.Resource]bool
	// fixed has the kind and name of each resource that may not be renamed.
	fixed map[[2]string]bool
}

func newRenames(step *krm.Step) renames {
	return renames{step, map[renameKey][]rename{}, map[*resource.Resource]bool{}, map[[2]string]bool{}}
}

func (all renames) add(r *resource.Resource, old krm.ID) {
	all.renamed[r] = true
	keys := []renameKey{{old.Kind, anyNamespace, old.Name}}
	for _, kind := range references.KindsFor(old.Kind) {
		keys = append(keys, renameKey{kind, old.Namespace, old.Name})
	}
	for _, key := range keys {
		all.byKey[key] = append(all.byKey[key], rename{r, old})
	}
}

// followOthers updates the references that the release's kustomize does not know.
// A new name has the substring and no old one has, so nothing is renamed twice.
func (all renames) followOthers(r *resource.Resource, edited bool) {
	if len(all.renamed) == 0 {
		return
	}
	own := krm.IDOf(r).Namespace
	references.Follow(r, func(ref references.Reference) references.Target {
		byRelease := ref.Form == references.DependsOn && edited
		found := all.locate(ref, own)
		switch {
		case found == nil && byRelease && all.fixed[[2]string{ref.Kind, ref.Name}]:
			all.step.Depart("left depends-on with a name that did not change", r, nil)
		case found != nil && !byRelease:
			all.step.Depart("pointed a further reference at a new name", r, ref.Path)
		}
		if found != nil {
			ref.Name = found.Name()
		}
		return ref.Target
	})
}

// locate returns the renamed resource that a reference in a namespace means, or nil.
func (all renames) locate(ref references.Reference, own string) *resource.Resource {
	isDependency := ref.Form == references.DependsOn || ref.Form == references.DependsOnList
	// One that names no namespace is indexed under "default", and may be applied to any.
	for i, namespace := range []string{cmp.Or(ref.Namespace, own), "", "default"} {
		for _, candidate := range all.byKey[renameKey{ref.Kind, namespace, ref.Name}] {
			unplaced := candidate.Namespace() == "" && (isDependency || all.step.Scope(candidate.old.Type) != scope.Namespaced)
			if ref.Admits(candidate.old.Group) && (i < 2 || unplaced) {
				return candidate.Resource
			}
		}
	}
	return nil
}

func (all renames) updateReferences(r *resource.Resource) error {
	known := referencesByKind()[r.Kind()]
	if len(known) == 0 || len(all.renamed) == 0 {
		return nil
	}
	from := referrer{all, r, krm.IDOf(r), subjectNamespaces(r)}
	for _, ref := range known {
		if !ref.Selects(from.id.Type) || ref.isRoleRef && !namesType(r.Root.Get("roleRef"), ref.to) {
			continue
		}
		if err := ref.Visit(all.step, r, func(f fieldspec.Field) error { return from.update(f, ref.to) }); err != nil {
			return err
		}
	}
	return nil
}

// namesType reports whether a roleRef may mean a role of this type.
func namesType(roleRef *yamltree.Node, t krm.Type) bool {
	return krm.Type{Group: roleRef.Get("apiGroup").Text(), Kind: roleRef.Get("kind").Text()}.Selects(t)
}

// subjectNamespaces returns where a RoleBinding's ServiceAccounts live.
func subjectNamespaces(r *resource.Resource) []string {
	var namespaces []string
	for _, subject := range r.Root.Get("subjects").Items() {
		if namespace := subject.Get("namespace").Text(); namespace != "" && subject.Get("kind").Text() == "ServiceAccount" {
			namespaces = append(namespaces, namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// referrer is a resource whose references are being updated.
type referrer struct {
	renames
	resource          *resource.Resource
	id                krm.ID
	subjectNamespaces []string
}

// update follows a reference, which is a name, a mapping with a name, or a list of those.
func (from referrer) update(f fieldspec.Field, to krm.Type) error {
	switch f.Value.Kind() {
	case yamltree.Sequence:
		for i := range f.Value.Len() {
			if err := from.update(f.Item(i), to); err != nil {
				return err
			}
		}
	case yamltree.Mapping:
		return from.updateMapping(f, to)
	default:
		if f.Value.Text() == "" && from.fixed[[2]string{"", ""}] {
			f.Depart("left an empty reference empty")
		}
		if target := from.find(to, f.Value.Text(), ""); target != nil {
			return f.SetText(target.Name())
		}
	}
	return nil
}

func (from referrer) updateMapping(f fieldspec.Field, to krm.Type) error {
	if f.Value.Get("name") == nil {
		return errors.New("the reference has no name")
	}
	target := from.find(to, f.Value.Get("name").Text(), f.Value.Get("namespace").Text())
	if target == nil {
		return nil
	}
	if kind := f.Value.Get("kind").Text(); kind == "User" || kind == "Group" {
		f.Depart("left a user or group that has a ServiceAccount's name")
		return nil
	}
	entries := []fieldspec.Entry{{Key: "name", Value: target.Name()}}
	if target.Namespace() != "" {
		entries = append(entries, fieldspec.Entry{Key: "namespace", Value: target.Namespace()})
	}
	return f.SetEntries(entries)
}

// find returns the renamed resource that a reference means, or nil. Of several,
// kustomize takes the first if the referrer was renamed too, and otherwise none.
func (from referrer) find(to krm.Type, name, namespace string) *resource.Resource {
	var found *resource.Resource
	for _, within := range from.namespacesToSearch(to, namespace) {
		for _, candidate := range from.byKey[renameKey{to.Kind, within, name}] {
			switch {
			case !to.Selects(candidate.old.Type):
			case found == nil:
				found = candidate.Resource
			case from.renamed[from.resource]:
				return found
			default:
				return nil
			}
		}
	}
	return found
}

// namespacesToSearch takes the namespace that the reference gives, if any.
func (from referrer) namespacesToSearch(to krm.Type, given string) []string {
	switch {
	case given != "":
		return []string{given}
	case from.id.Namespace == "":
		return []string{anyNamespace}
	}
	namespaces := []string{from.id.Namespace, ""}
	for _, namespace := range from.subjectNamespaces {
		if to.Kind == "ServiceAccount" && namespace != from.id.Namespace {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}
