package schema

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
)

// InvalidError lists all that is wrong with an object, each as "path: fault".
type InvalidError struct {
	Source     string
	Violations []string
}

func (e *InvalidError) Error() string {
	return fmt.Sprintf("it is not valid under %s:\n  %s", e.Source, strings.Join(e.Violations, "\n  "))
}

// Status makes it the error that an API server would give.
func (e *InvalidError) Status() metav1.Status {
	return metav1.Status{Status: metav1.StatusFailure, Reason: metav1.StatusReasonInvalid, Message: e.Error()}
}

// validator is the schema of one version of a kind, compiled.
type validator struct {
	structure *structural.Structural
	// status is nil if the schema has none.
	openAPI, status validation.SchemaValidator
	shape           *shape
	// rules is nil, and no CEL environment is built, if the schema has none.
	rules *cel.Validator
}

func compile(schema *extv1.JSONSchemaProps) (v *validator, err error) {
	var internal apiextensions.JSONSchemaProps
	if err := extv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(schema, &internal, nil); err != nil {
		return nil, err
	}
	v = &validator{shape: shapeOf(internal)}
	if v.structure, err = structural.NewStructural(&internal); err != nil {
		return nil, err
	}
	if err := defaulting.PruneDefaults(v.structure); err != nil {
		return nil, err
	}
	if v.openAPI, _, err = validation.NewSchemaValidator(&internal); err != nil {
		return nil, err
	}
	if status, ok := internal.Properties["status"]; ok {
		if v.status, _, err = validation.NewSchemaValidator(&status); err != nil {
			return nil, err
		}
	}
	v.rules = cel.NewValidator(v.structure, true, celconfig.PerCallLimit)
	return v, nil
}

// admit takes the API server's steps for a new custom resource, in its order, and edits o.
func (v *validator) admit(ctx context.Context, o map[string]any) (pruned, violations []string) {
	pruned, faults := v.decode(o)
	if !v.shape.fits(o) {
		faults = append(faults, validation.ValidateCustomResource(nil, o, v.openAPI)...)
	}
	return pruned, v.judge(ctx, o, faults)
}

// admitStatus takes its steps for a write of the status.
func (v *validator) admitStatus(ctx context.Context, o map[string]any) (pruned, violations []string) {
	pruned, faults := v.decode(o)
	if status, ok := o["status"]; ok && v.status != nil && (v.shape == nil || !v.shape.properties["status"].fits(status)) {
		faults = append(faults, validation.ValidateCustomResource(field.NewPath("status"), status, v.status)...)
	}
	return pruned, v.judge(ctx, o, faults)
}

func (v *validator) decode(o map[string]any) (pruned []string, faults field.ErrorList) {
	pruned = pruning.PruneWithOptions(o, v.structure, true, structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(o, v.structure)
	if fault := objectmeta.Coerce(nil, o, v.structure, false, false); fault != nil {
		faults = append(faults, fault)
	}
	defaulting.Default(o, v.structure)
	return pruned, faults
}

// judge adds the checks that follow OpenAPI's to its faults.
func (v *validator) judge(ctx context.Context, o map[string]any, faults field.ErrorList) (violations []string) {
	faults = append(faults, objectmeta.Validate(ctx, nil, o, v.structure, false)...)
	faults = append(faults, listtype.ValidateListSetsAndMaps(nil, v.structure, o)...)
	if v.rules != nil && !slices.ContainsFunc(faults, blocksRules) {
		broken, _ := v.rules.Validate(ctx, nil, v.structure, o, nil, celconfig.RuntimeCELCostBudget)
		faults = append(faults, broken...)
	}
	for _, fault := range faults {
		violations = append(violations, describe(fault))
	}
	slices.Sort(violations)
	return slices.Compact(violations)
}

// blocksRules reports a fault after which the types and sizes that CEL rules count on may not hold.
func blocksRules(fault *field.Error) bool {
	return slices.Contains([]field.ErrorType{
		field.ErrorTypeNotSupported, field.ErrorTypeRequired, field.ErrorTypeTooLong, field.ErrorTypeTooMany, field.ErrorTypeTypeInvalid,
	}, fault.Type)
}

// describe gives the API server's message, with the path once. It leaves out a
// string's value, which may be a secret, unless that is meant to be one of an enum.
func describe(fault *field.Error) string {
	if text, ok := fault.BadValue.(string); ok && fault.Type != field.ErrorTypeNotSupported {
		fault.BadValue, fault.Detail = field.OmitValueType{}, strings.TrimSuffix(fault.Detail, ": "+strconv.Quote(text))
	}
	if path, rest, ok := strings.Cut(fault.Detail, " in body "); ok && strings.HasSuffix(fault.Field, path) {
		fault.Detail = rest
	}
	return strings.TrimPrefix(fault.Error(), "<nil>: ") // That is the path of the root.
}

// describeWithoutValue leaves out a value that is a whole part of a schema.
func describeWithoutValue(fault *field.Error) string {
	if _, isText := fault.BadValue.(string); !isText {
		fault.BadValue = field.OmitValueType{}
	}
	return describe(fault)
}
