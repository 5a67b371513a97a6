package schema

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"google.golang.org/protobuf/types/known/structpb"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fnpipe/fnpipe/internal/object"
)

// Check lists why a cluster would refuse to create an object, each as "path: fault". An unknown
// field is a fault. The status is passed over. If the kind is not known, only the metadata is checked.
func (s *Store) Check(ctx context.Context, o *structpb.Struct) (faults []string, known bool, err error) {
	id := object.Identify(o)
	if object.Field(o, "status") != nil {
		o = object.With(o, "status", nil)
	}
	v, _, err := s.validatorOf(id)
	if invalid, ok := errors.AsType[*InvalidError](err); ok {
		return invalid.Violations, true, nil
	} else if err != nil {
		return nil, false, err
	}
	if v == nil {
		if faults, known = checkNative(o); known && len(faults) == 0 && id.Kind == crdKind {
			return checkCRD(ctx, o), true, nil
		} else if known {
			return faults, true, nil
		}
		return CheckMetadata(o), false, nil
	}
	unknown, violations := v.admit(ctx, object.ToMap(o, object.Integers))
	return slices.Concat(CheckMetadata(o), UnknownFields(unknown), violations), true, nil
}

// CheckStatus lists why a cluster would refuse to apply a custom resource's status.
func (s *Store) CheckStatus(ctx context.Context, o *structpb.Struct) ([]string, error) {
	v, _, err := s.validatorOf(object.Identify(o))
	if v == nil {
		return nil, err
	}
	if v.rules == nil {
		o = object.With(nil, "status", object.Field(o, "status")) // Only a rule can read the rest.
	}
	unknown, violations := v.admitStatus(ctx, object.ToMap(o, object.Integers))
	return append(UnknownFields(unknown), violations...), nil
}

// CheckMetadata lists the faults in a custom resource's metadata, which no schema describes.
func CheckMetadata(o *structpb.Struct) []string {
	w := newWalker()
	w.enter(step{key: "metadata"}, object.Field(o, "metadata"), reflect.TypeFor[metav1.ObjectMeta]())
	// RBAC's kinds, which allow more, are not custom resources, but their old versions get here.
	if id := object.Identify(o); id.Group() != "rbac.authorization.k8s.io" {
		w.format(o, validation.IsDNS1123Subdomain, "metadata", "name")
	}
	return w.sorted()
}

const unknownField = ": unknown field"

// UnknownFields makes a fault of each path that was pruned.
func UnknownFields(paths []string) (faults []string) {
	for _, path := range paths {
		faults = append(faults, path+unknownField)
	}
	return faults
}
