package xr

import (
	"cmp"
	"fmt"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/schema/scope"
)

// replacements returns the resources that composed Objects would delete, if they were applied as desired.
func (p *pass) replacements() (replaced []*Resource) {
	for _, r := range p.Desired {
		if r.Err != nil || r.Live == nil || r.ID.Group() != crossplane.OwnGroup || r.ID.Kind != "Object" || !deletes(r.Live) || !deletes(r.Desired) {
			continue
		}
		before, after := wrapped(r.Live), wrapped(r.Desired)
		if before.Namespace != after.Namespace {
			if within, _ := p.Cluster.Scope(before); within == scope.Cluster {
				before.Namespace, after.Namespace = "", ""
			}
		}
		if before.Unversioned() != after.Unversioned() || configOf(r.Live) != configOf(r.Desired) {
			replaced = append(replaced, &Resource{Name: r.Name, ID: before, Live: r.Live, Wrapper: r})
		}
	}
	return replaced
}

// wrapped identifies the resource of an Object.
func wrapped(o *structpb.Struct) object.Identity {
	own, id := object.Identify(o), object.Identify(object.Child(o, "spec", "forProvider", "manifest"))
	id.Namespace, id.Name = cmp.Or(id.Namespace, own.Namespace), cmp.Or(id.Name, own.Name)
	return id
}

// configOf names the ProviderConfig of an Object. Another may lead to another cluster.
func configOf(o *structpb.Struct) [2]string {
	ref := object.Child(o, "spec", "providerConfigRef")
	if ref == nil {
		return [2]string{}
	}
	return [2]string{cmp.Or(object.Text(ref, "kind"), "ProviderConfig"), object.Text(ref, "name")}
}

// deletes reports whether an Object deletes the resource that it leaves.
func deletes(o *structpb.Struct) bool {
	spec := cluster.ObjectSpec{DeletionPolicy: object.Text(o, "spec", "deletionPolicy")}
	if object.Field(o, "spec", "managementPolicies").GetListValue() == nil {
		spec.ManagementPolicies = []cluster.ManagementAction{cluster.ActionAll}
	}
	for _, action := range object.Items(o, "spec", "managementPolicies") {
		spec.ManagementPolicies = append(spec.ManagementPolicies, cluster.ManagementAction(action.GetStringValue()))
	}
	return spec.Allows(cluster.ActionDelete)
}

// withheld reports whether a desired Object is left as it is, because the deletion of its resource is held.
func (p *pass) withheld(r *Resource) bool {
	return r.ID.Kind == "Object" && slices.ContainsFunc(p.Held, func(held *Resource) bool { return held.Wrapper == r })
}

// noteRenames lists the renames that the functions ask for and that this pass does not make.
func (p *pass) noteRenames() {
	for _, r := range p.Held {
		if r.Wrapper != nil {
			p.Renames = append(p.Renames, fmt.Sprintf("%s is not applied, since putting %s in place of %s is a deletion, which is held",
				r.Wrapper, wrapped(r.Wrapper.Desired), r.ID))
		}
	}
	for _, c := range p.Outcome.Desired {
		if c.Renamed != "" {
			p.Renames = append(p.Renames, fmt.Sprintf("composed resource %q (%s) keeps its name, and is not renamed to %s; "+
				"ask for the name that it has, or replace it by giving it a new name in the pipeline too", c.Name, object.Identify(c.Desired), c.Renamed))
		}
	}
	for i, text := range p.Renames {
		p.Renames[i] = p.redactor.Text(text)
	}
}
