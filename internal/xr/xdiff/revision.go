package xdiff

import (
	"cmp"
	"context"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/kube"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/xr"
)

// revised returns what an XR would run in place of its Composition, or else that. The note says why.
func (w *world) revised(ctx context.Context, composite *structpb.Struct, c *composition) (_ *composition, note string, err error) {
	t := cmp.Or(w.definitions.Of(object.Identify(composite)), &crossplane.Definition{})
	name := object.Text(composite, t.Setting("compositionRevisionRef", "name")...)
	switch {
	case name == "":
		return c, "", nil
	case isPinned(composite, t, c):
		note = "it is pinned to the revision " + name + ", so an edit of its Composition does not reach it"
	case !c.given && c.behind(name):
		note = "it runs the revision " + name + ", since the rollout of its Composition is under way, halted or undone"
	default:
		return c, "", nil
	}
	if w.server != nil {
		c, err = w.revision(ctx, name, c)
	}
	return c, note, err
}

// isPinned reports whether an XR stays with its revision, whatever becomes of its Composition.
func isPinned(composite *structpb.Struct, t *crossplane.Definition, c *composition) bool {
	selector := object.Child(composite, t.Setting("compositionRevisionSelector", "matchLabels")...)
	pinned := cmp.Or(object.Text(composite, t.Setting("compositionUpdatePolicy")...), t.Spec.DefaultCompositionUpdatePolicy) == "Manual"
	for key, value := range selector.GetFields() {
		pinned = pinned || c.Metadata.Labels[key] != value.GetStringValue()
	}
	for key, value := range t.Spec.DefaultCompositionRevisionSelector.MatchLabels {
		pinned = pinned || selector == nil && c.Metadata.Labels[key] != value
	}
	return pinned
}

// behind reports whether one of the cluster's own Compositions has changed since a revision was made of it.
func (c *composition) behind(revision string) bool {
	conditions, _ := object.Conditions(object.With(nil, "status", structpb.NewStructValue(c.status)))
	latest := object.Text(c.status, "latestRevision")
	return latest != "" && (latest != revision || kube.Conditions(conditions).Get(cluster.ConditionRevised).Status == "False")
}

// revision reads a CompositionRevision as the Composition that it once was.
func (w *world) revision(ctx context.Context, name string, of *composition) (*composition, error) {
	return w.revisions.Get(name, func() (*composition, error) {
		id := object.Identity{APIVersion: of.APIVersion, Kind: crossplane.RevisionKind, Name: name}
		o, err := w.source.Get(ctx, id)
		if o == nil {
			return nil, cmp.Or(err, fmt.Errorf("its revision %s does not exist", name))
		}
		c := &composition{Composition: &crossplane.Composition{}}
		if of.APIVersion == crossplane.OwnAPIVersion {
			c.revision, c.functions = name, map[string]crossplane.Function{}
			for _, item := range object.Items(o, "spec", "functions") {
				fn := crossplane.Function{Metadata: crossplane.Metadata{Name: object.Text(item.GetStructValue(), "name"), Annotations: map[string]string{}}}
				fn.Spec.Package = object.Text(item.GetStructValue(), "package")
				for key, value := range object.Child(item.GetStructValue(), "annotations").GetFields() {
					fn.Metadata.Annotations[key] = value.GetStringValue()
				}
				c.functions[fn.Metadata.Name] = withoutLocalSettings(fn)
			}
			o = object.With(o, "spec", object.Field(o, "spec", "composition"))
			o = object.SetText(o, of.Metadata.Annotations[cluster.ApprovalAnnotation], "metadata", "annotations", cluster.ApprovalAnnotation)
		}
		if c.document, err = documentOf(object.SetText(object.SetText(o, crossplane.CompositionKind, "kind"), of.Metadata.Name, "metadata", "name")); err != nil {
			return nil, err
		}
		return c, c.document.Decode(c.Composition)
	})
}

// functionsOf returns the Functions that the cluster has for a Composition, or that a revision has kept.
func (w *world) functionsOf(c *composition) map[string]crossplane.Function {
	if c.revision != "" {
		return c.functions
	}
	return w.installed
}

// Revision leaves out the releases, which only a cluster can resolve.
func (r *runner) Revision() xr.Revision {
	described := xr.Revision{Name: r.composition.revision, Packages: []string{}}
	for _, step := range r.composition.Spec.Pipeline {
		image := r.functionsOf(r.composition)[step.FunctionRef.Name].Spec.Package
		if given, ok := r.packages[step.FunctionRef.Name]; ok && r.composition.revision == "" {
			image = given
		}
		if image != "" {
			described.Packages = append(described.Packages, image)
		}
	}
	return described
}

// warnOfRollout tells of a given Composition whose rollout in the cluster is halted or undone.
func (w *world) warnOfRollout(installed *structpb.Struct) {
	conditions, _ := object.Conditions(installed)
	for _, c := range conditions {
		if c.Type == cluster.ConditionRolledOut && c.Message != "" {
			w.warnings = append(w.warnings, fmt.Sprintf("the plan is of every XR taking the Composition %s, whose last rollout is %s: %s",
				object.Identify(installed).Name, c.Reason, c.Message))
		}
	}
}
