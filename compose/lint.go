package compose

import (
	"fmt"
	"slices"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"

	"github.com/fnpipe/fnpipe/internal/object"
)

// noteReplaced tells of each resource that a step has put another in place of,
// which happens when two steps use one name.
func (r *run) noteReplaced(step string, next *fnv1.State) {
	var found []string
	for name, earlier := range r.desired.GetResources() {
		before, after := earlier.GetResource(), next.GetResources()[name].GetResource()
		if after == nil || before == after {
			continue
		}
		was, is := object.Identify(before), object.Identify(after)
		if was.Kind != "" && (was.Kind != is.Kind || was.Group() != is.Group()) {
			found = append(found, fmt.Sprintf("step %q replaces %q, which was %s of %s, with %s of %s", step, name, was, was.APIVersion, is, is.APIVersion))
		} else if was.Name != "" && is.Name == "" {
			found = append(found, fmt.Sprintf("step %q replaces %q, the %s of an earlier step, which loses metadata.name", step, name, was))
		} else if lost := object.Lost(object.With(before, "metadata", nil), after); len(lost) > 0 {
			found = append(found, fmt.Sprintf("step %q replaces %q, the %s of an earlier step, which loses %s", step, name, was, firstThree(lost)))
		}
	}
	slices.Sort(found)
	for _, message := range found {
		r.note(message)
	}
}

// noteIgnored tells of what the steps ask of the composite resource in vain.
func (r *run) noteIgnored() {
	if paths := object.Ignored(r.desired.GetComposite().GetResource(), r.Composite); len(paths) > 0 {
		r.note(fmt.Sprintf("a cluster drops the pipeline's change to the XR's %s, since functions can set only its status", firstThree(paths)))
	}
}

func (r *run) note(message string) {
	r.outcome.Surprises = append(r.outcome.Surprises, r.secrets.Text(message))
}
