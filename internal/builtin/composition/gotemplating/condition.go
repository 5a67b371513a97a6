package gotemplating

import (
	"encoding/json"
	"time"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
)

// condition is what getResourceCondition returns. Templates name its fields and
// encode it whole, so its shape is that of Crossplane's type.
type condition struct {
	Type               conditionText  `json:"type"`
	Status             conditionText  `json:"status"`
	LastTransitionTime transitionTime `json:"lastTransitionTime"`
	Reason             conditionText  `json:"reason"`
	Message            string         `json:"message,omitempty"`
	ObservedGeneration int64          `json:"observedGeneration,omitempty"`
}

// earlyCondition is that type before it had a generation.
type earlyCondition struct {
	Type               conditionText  `json:"type"`
	Status             conditionText  `json:"status"`
	LastTransitionTime transitionTime `json:"lastTransitionTime"`
	Reason             conditionText  `json:"reason"`
	Message            string         `json:"message,omitempty"`
}

// conditionText is not a plain string, so `.Status | lower` fails as it does in a cluster.
type conditionText string

// transitionTime encodes as a Kubernetes timestamp does.
type transitionTime struct{ time.Time }

// MarshalJSON implements [json.Marshaler].
func (t transitionTime) MarshalJSON() ([]byte, error) {
	if t.IsZero() {
		return []byte("null"), nil
	}
	return json.Marshal(t.Format(time.RFC3339))
}

func (t *traits) resourceConditionFunction() any {
	if t.conditionHasGeneration {
		return t.resourceCondition
	}
	return func(conditionType string, resource map[string]any) earlyCondition {
		c := t.resourceCondition(conditionType, resource)
		return earlyCondition{c.Type, c.Status, c.LastTransitionTime, c.Reason, c.Message}
	}
}

func (t *traits) resourceCondition(conditionType string, resource map[string]any) condition {
	found, ok := findCondition(conditionType, resource["resource"])
	if !ok && t.bareConditions {
		found, ok = findCondition(conditionType, resource)
	}
	if !ok {
		return condition{Type: conditionText(conditionType), Status: "Unknown"}
	}
	when, _ := found.Time() // FindCondition has checked it.
	return condition{
		Type:               conditionText(found.Type),
		Status:             conditionText(found.Status),
		LastTransitionTime: transitionTime{when},
		Reason:             conditionText(found.Reason),
		Message:            found.Message,
		ObservedGeneration: found.ObservedGeneration,
	}
}

func findCondition(conditionType string, resource any) (xfn.Condition, bool) {
	if _, ok := dig(resource, "status"); !ok {
		return xfn.Condition{}, false
	}
	// The rest of a status can be large, and is not needed.
	conditions, _ := dig(resource, "status", "conditions")
	status, err := object.FromGo(map[string]any{"conditions": conditions})
	if err != nil {
		return xfn.Condition{}, false
	}
	return xfn.FindCondition(status, conditionType)
}
