package xfn

import (
	"fmt"
	"time"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/object"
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

// Proto returns the condition as a response carries it, for a [Target].
func (c Condition) Proto(target string) *fnv1.Condition {
	out := &fnv1.Condition{Type: c.Type, Reason: c.Reason, Status: fnv1.Status_STATUS_CONDITION_UNKNOWN, Target: Target(target)}
	switch c.Status {
	case "True":
		out.Status = fnv1.Status_STATUS_CONDITION_TRUE
	case "False":
		out.Status = fnv1.Status_STATUS_CONDITION_FALSE
	}
	if c.Message != "" {
		out.Message = &c.Message
	}
	return out
}

// Target reads an input's "CompositeAndClaim". Anything else is the composite alone.
func Target(name string) *fnv1.Target {
	if name == "CompositeAndClaim" {
		return fnv1.Target_TARGET_COMPOSITE_AND_CLAIM.Enum()
	}
	return fnv1.Target_TARGET_COMPOSITE.Enum()
}

// FindCondition returns the condition of a type from a resource's status, with
// the status Unknown if there is none. Like Crossplane it finds nothing, and
// returns false, if there is no status or any of the conditions is malformed.
func FindCondition(status *structpb.Value, conditionType string) (Condition, bool) {
	if status == nil || (status.GetStructValue() == nil && !object.IsNull(status)) {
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
