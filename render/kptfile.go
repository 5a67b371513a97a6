package render

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/fnpipe/fnpipe/api/kpt"
	"github.com/fnpipe/fnpipe/resource"
	"github.com/fnpipe/fnpipe/resource/yamltree"
)

func decodeKptfile(r *resource.Resource) (kptfile kpt.Kptfile, err error) {
	if r.APIVersion() != kpt.APIVersion || r.Kind() != kpt.Kind {
		message := fmt.Sprintf("it is %s %s, but must be %s %s", r.APIVersion(), r.Kind(), kpt.APIVersion, kpt.Kind)
		if strings.HasPrefix(r.APIVersion(), "kpt.dev/v1alpha") {
			message += "; see https://kpt.dev/installation/migration"
		}
		return kptfile, &yamltree.Error{Line: r.Root.Line(), Message: message}
	}
	if err := r.Root.DecodeStrict(&kptfile); err != nil {
		return kptfile, err
	}
	return kptfile, checkNoStrayPipeline(r.Root)
}

// deterministicAnnotation lists the functions of a Kptfile's own steps whose results may be cached.
// It is no field of a step, which kpt would refuse.
const deterministicAnnotation = "fnpipe.dev/deterministic"

func declaresDeterministic(kptfile kpt.Kptfile, step Step) bool {
	isSeparator := func(r rune) bool { return r == ',' || unicode.IsSpace(r) }
	return slices.Contains(strings.FieldsFunc(kptfile.Metadata.Annotations[deterministicAnnotation], isSeparator), step.Label())
}

// checkNoStrayPipeline finds steps that are indented under a section which a render does not read.
func checkNoStrayPipeline(root *yamltree.Node) (err error) {
	root.Walk(func(path []yamltree.PathStep, n *yamltree.Node) bool {
		if len(path) < 2 || err != nil {
			return len(path) == 0 || err == nil && path[0].Key != "pipeline" && path[0].Key != "metadata"
		}
		key := path[len(path)-1].Key
		// Deeper down a section has free-form data, in which only the shape of a pipeline counts.
		hasSteps := n.Kind() == yamltree.Sequence || n.Get("mutators") != nil || n.Get("validators") != nil
		if (key == "pipeline" || key == "mutators" || key == "validators") && (len(path) == 2 || hasSteps) {
			err = &yamltree.Error{Line: keyLine(root, path), Message: fmt.Sprintf(
				"%s is indented under %s, where no step runs; pipeline belongs at the top, with mutators and validators under it", key, path[0].Key)}
		}
		return err == nil
	})
	return err
}

// IsManagedByKpt reports whether a Kptfile has an upstream or an inventory. "kpt pkg" or
// "kpt live" then reads it and those below it, and refuses a step with fnpipe's own fields.
func IsManagedByKpt(kptfile *resource.Resource) bool {
	root := kptfile.Root
	return !root.Get("upstream").IsNull() || !root.Get("upstreamLock").IsNull() || !root.Get("inventory").IsNull()
}

// ownFields are those of a step, beside function, that kpt refuses.
var ownFields = []string{"prefer", "resources", "timeout"}

// keyLine returns the line of the key that ends a path.
func keyLine(root *yamltree.Node, path []yamltree.PathStep) int {
	for _, step := range path[:len(path)-1] {
		if step.Index >= 0 {
			root = root.Item(step.Index)
		} else {
			root = root.Get(step.Key)
		}
	}
	return root.KeyLine(path[len(path)-1].Key)
}
