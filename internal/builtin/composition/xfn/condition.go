package xfn

import (
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// Condition is a Crossplane status condition.
type Condition struct {
	Type               string  `json:"type"`
	Status             string  `json:"status"`
	Reason             string  `json:"reason"`
	Message            string  `json:"message"`
	LastTransitionTime *string `json:"lastTransitionTime"`
	ObservedGeneration int64   `json:"observedGeneration"`
}

// Time returns the condition's last transition in UTC, or zero if it has none.
func (c Condition) Time() (time.Time, error) {
	if c.LastTransitionTime == nil {
		return time.Time{}, nil
	}
	t, err := time.Parse(time.RFC3339, *c.LastTransitionTime)
	if err != nil {
		return time.Time{}, fmt.Errorf("lastTransitionTime: %w", err)
	}
	return t.UTC(), nil
}

// FindCondition returns the condition of a type from a resource's status, with
// the status Unknown if there is none. Like Crossplane it finds nothing, and
// returns false, if there is no status or any of the conditions is malformed.
func FindCondition(status *structpb.Value, conditionType string) (Condition, bool) {
	if status == nil || (status.GetStructValue() == nil && !fieldpath.IsNull(status)) {
		return Condition{}, false
	}
	var conditions []Condition
	if _, err := (Schema{}).Decode("", object.Field(status.GetStructValue(), "conditions"), &conditions); err != nil {
		return Condition{}, false
	}
	found := Condition{Type: conditionType, Status: "Unknown"}
	for i := len(conditions) - 1; i >= 0; i-- {
		if _, err := conditions[i].Time(); err != nil {
			return Condition{}, false
		}
		if conditions[i].Type == conditionType {
			found = conditions[i]
		}
	}
	return found, true
}

// ConditionStatus returns the status of a resource's condition, or "" where
// [FindCondition] finds nothing.
func ConditionStatus(resource *structpb.Struct, conditionType string) string {
	condition, _ := FindCondition(object.Field(resource, "status"), conditionType)
	return condition.Status
}
