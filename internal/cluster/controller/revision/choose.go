package revision

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	cluster "github.com/fnpipe/fnpipe/api/cluster/v1alpha1"
	"github.com/fnpipe/fnpipe/api/crossplane"
)

// Settings are what an XR, or else its definition, says of revisions.
type Settings struct {
	// Revision is the one that it has, or "".
	Revision string
	Manual   bool
	// Selector is empty under the policy Manual, as in Crossplane.
	Selector labels.Set
}

// SettingsOf reads an XR's settings.
func SettingsOf(composite *unstructured.Unstructured, d *crossplane.Definition) Settings {
	s := Settings{
		Revision: text(composite.Object, d.Setting("compositionRevisionRef", "name")...),
		Manual:   cmp.Or(text(composite.Object, d.Setting("compositionUpdatePolicy")...), d.Spec.DefaultCompositionUpdatePolicy) == "Manual",
	}
	if s.Manual {
		return s
	}
	var stated bool
	if s.Selector, stated, _ = unstructured.NestedStringMap(composite.Object, d.Setting("compositionRevisionSelector", "matchLabels")...); !stated {
		s.Selector = d.Spec.DefaultCompositionRevisionSelector.MatchLabels
	}
	return s
}

// ErrPending says that the Composition's revision is about to be made, which the XR will hear of.
var ErrPending = errors.New("the revision is not made yet")

// Choice is the revision that an XR is to run.
type Choice struct {
	*Entry
	// Superseded is set if a newer one is on its way to the XR.
	Superseded bool
}

// State is a Composition's status.
type State struct {
	cluster.CompositionStatus
	name       string
	generation int64
}

// StateOf reads a Composition's status. One that is malformed counts as none, and is written anew.
func StateOf(composition *unstructured.Unstructured) State {
	s := State{name: composition.GetName(), generation: composition.GetGeneration()}
	if fields, ok := composition.Object["status"].(map[string]any); ok && runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &s.CompositionStatus) != nil {
		s.CompositionStatus = cluster.CompositionStatus{}
	}
	return s
}

// revised returns the condition Revised, or nil if that is not yet about the Composition as it is.
func (s State) revised() *metav1.Condition {
	if c := meta.FindStatusCondition(s.Conditions, cluster.ConditionRevised); c != nil && c.ObservedGeneration == s.generation {
		return c
	}
	return nil
}

func (s State) rollout(selector string) cluster.Rollout {
	if i := slices.IndexFunc(s.Rollouts, func(r cluster.Rollout) bool { return r.Selector == selector }); i >= 0 {
		return s.Rollouts[i]
	}
	return cluster.Rollout{Selector: selector}
}

// Choose returns an XR's revision. One that has a suitable revision keeps it until a rollout moves it.
func (s State) Choose(h History, settings Settings) (Choice, error) {
	current, revised := h.find(settings.Revision), s.revised()
	if settings.Manual && current != nil {
		return Choice{Entry: current}, nil
	}
	target, rollout := h.latest(settings.Selector), s.rollout(settings.Selector.String())
	halted := target != nil && rollout.Revision == target.Name && rollout.Phase == cluster.RolloutHalted
	switch {
	case current != nil && current.matches(settings.Selector):
		return Choice{Entry: current, Superseded: revised == nil || target != nil && target != current && !halted}, nil
	case revised == nil, revised.Status == metav1.ConditionTrue && h.find(s.LatestRevision) == nil:
		return Choice{}, ErrPending
	case settings.Manual && settings.Revision != "":
		return Choice{}, fmt.Errorf("it is pinned to %s, which is no revision of the Composition %s for this version of its kind; change or remove its compositionRevisionRef",
			settings.Revision, s.name)
	case halted && h.find(rollout.Stable) != nil:
		return Choice{Entry: h.find(rollout.Stable)}, nil
	case target != nil:
		return Choice{Entry: target}, nil
	case revised.Status != metav1.ConditionTrue:
		return Choice{}, fmt.Errorf("the Composition %s has no revision to run: %s", s.name, revised.Message)
	case len(settings.Selector) > 0:
		return Choice{}, fmt.Errorf("no revision of the Composition %s has the labels %s", s.name, settings.Selector)
	default:
		return Choice{}, fmt.Errorf("every revision of the Composition %s is withdrawn", s.name)
	}
}

// IsProgress reports whether all that changed in a Composition are the counts of its rollouts, which concern no XR.
func IsProgress(before, after *unstructured.Unstructured) bool {
	if before == nil || after == nil || before.GetUID() != after.GetUID() || before.GetGeneration() != after.GetGeneration() ||
		!maps.Equal(before.GetLabels(), after.GetLabels()) ||
		text(before.Object, "metadata", "annotations", cluster.ApprovalAnnotation) != text(after.Object, "metadata", "annotations", cluster.ApprovalAnnotation) {
		return false
	}
	return slices.Equal(gist(before), gist(after))
}

// gist is what [State.Choose] uses of a status. It is read in place, since each XR is asked of each change.
func gist(composition *unstructured.Unstructured) []any {
	items := func(key string) []any { list, _ := field(composition.Object, "status", key).([]any); return list }
	facts := []any{text(composition.Object, "status", "latestRevision")}
	for _, item := range items("conditions") {
		if c, _ := item.(map[string]any); c["type"] == cluster.ConditionRevised {
			facts = append(facts, c["observedGeneration"], c["message"])
		}
	}
	for _, item := range items("rollouts") {
		if r, _ := item.(map[string]any); r["phase"] == cluster.RolloutHalted {
			facts = append(facts, r["revision"])
		}
	}
	return facts
}
