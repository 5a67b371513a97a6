package patchandtransform

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/internal/builtin/composition/xfn"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/fieldpath"
)

// check judges an observed resource. An error means that it is not ready.
type check func(resource *structpb.Struct) (bool, error)

// errNoCondition is fatal, because the releases crash where it arises.
var errNoCondition = required("matchCondition")

func compileCheck(in checkInput) (check, error) {
	switch in.Type {
	case "None":
		return func(*structpb.Struct) (bool, error) { return true, nil }, nil
	case "MatchCondition":
		return compileConditionCheck(in)
	case "NonEmpty":
		return checkField(in, func(*structpb.Value) (bool, error) { return true, nil })
	case "MatchTrue", "MatchFalse":
		return checkField(in, equals(structpb.NewBoolValue(in.Type == "MatchTrue")))
	case "MatchString":
		if in.MatchString == nil {
			return nil, required("matchString")
		}
		return checkField(in, equals(structpb.NewStringValue(*in.MatchString)))
	case "MatchInteger":
		if in.MatchInteger == nil {
			return nil, required("matchInteger")
		}
		return checkField(in, func(*structpb.Value) (bool, error) {
			return false, errors.New("MatchInteger never matches, because the function reads every number as a float")
		})
	}
	return nil, fmt.Errorf("type: there is no readiness check of the type %q", in.Type)
}

func compileConditionCheck(in checkInput) (check, error) {
	want := in.MatchCondition
	switch {
	case want == nil:
		return func(*structpb.Struct) (bool, error) { return false, errNoCondition }, nil
	case want.Type == "":
		return nil, required("matchCondition.type")
	case want.Status == "":
		return nil, required("matchCondition.status")
	}
	return func(resource *structpb.Struct) (bool, error) {
		return xfn.ConditionStatus(resource, want.Type) == want.Status, nil
	}, nil
}

func checkField(in checkInput, test func(*structpb.Value) (bool, error)) (check, error) {
	if in.FieldPath == nil {
		return nil, required("fieldPath")
	}
	path := fieldpath.Parse(*in.FieldPath)
	return func(resource *structpb.Struct) (bool, error) {
		value, err := path.Get(resource)
		if err != nil {
			return false, err
		}
		ok, err := test(value)
		if err != nil {
			return false, fmt.Errorf("%s: %w", path, err)
		}
		return ok, nil
	}, nil
}

func equals(want *structpb.Value) func(*structpb.Value) (bool, error) {
	return func(got *structpb.Value) (bool, error) {
		if object.TypeOf(got) != object.TypeOf(want) {
			return false, fmt.Errorf("found %s, not %s", object.TypeOf(got), object.TypeOf(want))
		}
		return got.AsInterface() == want.AsInterface(), nil
	}
}

// isReady runs a template's checks, or looks at the Ready condition if it has none.
func (r *render) isReady(t *template, resource *structpb.Struct) (bool, error) {
	if len(t.checks) == 0 {
		return xfn.ConditionStatus(resource, "Ready") == "True", nil
	}
	for i, check := range t.checks {
		ok, err := check(resource)
		if errors.Is(err, errNoCondition) {
			return false, fmt.Errorf("readinessChecks[%d].%w", i, err)
		}
		if err != nil && !r.isMissing(err) {
			r.call.Warnf("resource %q: readinessChecks[%d]: %v", t.name, i, err)
		}
		if !ok {
			return false, nil
		}
	}
	return true, nil
}
