package xrender

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
	"github.com/fnpipe/fnpipe/internal/schema"
)

// review is what checking a Composition or an XRD found.
type review struct {
	refusals []Refusal
	warnings []string
}

// lazyReviews checks each Composition and XRD when an XR first uses it. The keys are their pointers.
func (w *World) lazyReviews(ctx context.Context) map[any]func() review {
	reviews := map[any]func() review{}
	for composition, d := range w.catalog.documents {
		reviews[composition] = sync.OnceValue(func() review {
			faults, warnings := schema.CheckComposition(ctx, d.Object)
			return reviewOf(d, append(faults, w.checkTypeRef(composition)...), warnings)
		})
	}
	for definition, d := range w.definitions {
		reviews[definition] = sync.OnceValue(func() review {
			faults, warnings := schema.CheckDefinition(ctx, d.Object, definition)
			return reviewOf(d, faults, warnings)
		})
	}
	return reviews
}

// checkTypeRef demands the one version that a cluster composes.
func (w *World) checkTypeRef(composition *crossplane.Composition) []string {
	ref := composition.Spec.CompositeTypeRef
	t := w.types.Of(object.Identity{APIVersion: ref.APIVersion, Kind: ref.Kind})
	if t == nil {
		return nil
	}
	for _, version := range t.Spec.Versions {
		if version.Referenceable && t.Spec.Group+"/"+version.Name != ref.APIVersion {
			return []string{fmt.Sprintf("spec.compositeTypeRef.apiVersion: Invalid value: the XRD's referenceable version is %s", version.Name)}
		}
	}
	return nil
}

func reviewOf(d manifest.Document, faults, warnings []string) (r review) {
	subject := func(fault string) string {
		path, _, _ := strings.Cut(fault, ": ")
		return fmt.Sprintf("%s:%d: %s", d.File, lineOf(d, path), object.Identify(d.Object))
	}
	for _, fault := range faults {
		r.refusals = append(r.refusals, Refusal{Subject: subject(fault), Fault: fault})
	}
	for _, warning := range warnings {
		r.warnings = append(r.warnings, subject(warning)+": "+warning)
	}
	return r
}

// lineOf returns the line of as much of a path as a document has.
func lineOf(d manifest.Document, path string) int {
	node, line := d.Tree, d.Tree.Line()
	for _, key := range strings.FieldsFunc(path, func(r rune) bool { return strings.ContainsRune(".[]", r) }) {
		if index, err := strconv.Atoi(key); err == nil && node.Item(index) != nil {
			node = node.Item(index)
			line = node.Line()
		} else if node.Get(key) != nil {
			node, line = node.Get(key), node.KeyLine(key)
		} else {
			break
		}
	}
	return line
}

// checkManifest reports the faults of a Composition or an XRD, once in a job.
func (j *job) checkManifest(pointer any) {
	check := j.reviews[pointer]
	if check == nil || j.reviewed[pointer] || j.options.Validation == Ignore {
		return
	}
	if j.reviewed == nil {
		j.reviewed = map[any]bool{}
	}
	j.reviewed[pointer] = true
	j.Warnings = append(j.Warnings, check().warnings...)
	for _, refusal := range check().refusals {
		j.refuse(j.options.Validation, refusal)
	}
}
