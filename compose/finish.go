package compose

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	fnv1 "github.com/crossplane/function-sdk-go/proto/v1"
	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// finish turns the last desired state into the outcome.
func (r *run) finish() error {
	desired, observed := r.desired.GetResources(), r.observed.GetResources()
	var unready []string
	for _, name := range slices.Sorted(maps.Keys(desired)) {
		c := Composed{Name: name, Observed: observed[name].GetResource(), Ready: desired[name].GetReady() == fnv1.Ready_READY_TRUE}
		var err error
		if c.Desired, err = r.own(name, desired[name].GetResource(), c.Observed); err != nil {
			return fmt.Errorf("composed resource %q: %w", name, err)
		}
		c.Renamed = renamed(r.Composite, desired[name].GetResource(), c.Observed)
		if !c.Ready {
			unready = append(unready, name)
		}
		r.outcome.Desired = append(r.outcome.Desired, c)
	}
	for _, name := range slices.Sorted(maps.Keys(observed)) {
		if _, kept := desired[name]; !kept {
			r.outcome.Dropped = append(r.outcome.Dropped, Composed{Name: name, Observed: observed[name].GetResource()})
		}
	}
	r.noteIgnored()
	composite := r.desired.GetComposite()
	r.outcome.Status = object.Child(composite.GetResource(), "status")
	r.outcome.ConnectionDetails = composite.GetConnectionDetails()
	r.outcome.Ready = readiness(composite.GetReady(), unready)
	return nil
}

// own gives a desired resource its name, and the metadata that ties it to the composite resource.
func (r *run) own(name string, desired, observed *structpb.Struct) (*structpb.Struct, error) {
	if !object.HasKind(desired) {
		return nil, errors.New("it needs a kind and a well-formed apiVersion")
	}
	metadata := object.Overlay(object.Child(desired, "metadata"), nil).GetFields()
	maps.Copy(metadata, naming(r.Composite, name, desired, observed))
	maps.DeleteFunc(metadata, func(_ string, value *structpb.Value) bool { return value == nil })
	if got := metadata["name"].GetStringValue(); !validName(got, object.Identify(desired)) {
		return nil, fmt.Errorf(`%q is not a valid name: use at most 253 lower-case letters, digits, "-" and "."`, got)
	}
	if asked, own := metadata["namespace"].GetStringValue(), object.Identify(r.Composite).Namespace; own != "" {
		if asked != "" && asked != own {
			r.warnf("NamespaceOverridden", "cannot create composed resource %q in namespace %q, using XR namespace %q instead", name, asked, own)
		}
		metadata["namespace"] = structpb.NewStringValue(own)
	}
	metadata["annotations"] = r.addStrings(name, metadata, "annotations", object.Strings(crossplane.ResourceNameAnnotation, name))
	metadata["labels"] = r.addStrings(name, metadata, "labels", inheritedLabels(r.Composite))
	var err error
	if metadata["ownerReferences"], err = ownedBy(r.Composite, desired); err != nil {
		return nil, err
	}
	return object.With(desired, "metadata", object.Map(metadata)), nil
}

func inheritedLabels(composite *structpb.Struct) *structpb.Struct {
	claim, claimNamespace := object.Label(composite, crossplane.ClaimNameLabel), object.Label(composite, crossplane.ClaimNamespaceLabel)
	if claim == "" || claimNamespace == "" {
		claim, claimNamespace = "", ""
	}
	return object.Strings(crossplane.CompositeLabel, object.Label(composite, crossplane.CompositeLabel),
		crossplane.ClaimNameLabel, claim, crossplane.ClaimNamespaceLabel, claimNamespace)
}

// addStrings adds to labels or annotations. Crossplane reads them with an accessor
// that gives up on a value that is no string, and so loses them all.
func (r *run) addStrings(name string, metadata object.Fields, field string, added *structpb.Struct) *structpb.Value {
	all := object.Overlay(metadata[field].GetStructValue(), added)
	var mistyped []string
	for key, value := range metadata[field].GetStructValue().GetFields() {
		if _, isText := object.AsString(value); !isText && !object.IsNull(value) {
			mistyped = append(mistyped, key)
		} else if object.IsNull(all.Fields[key]) {
			all.Fields[key] = structpb.NewStringValue("")
		}
	}
	if len(mistyped) > 0 {
		r.warnf(ReasonCompose, "composed resource %q loses all its %s, as it does in Crossplane, because %q is not a string; quote its value",
			name, field, slices.Min(mistyped))
		all = added
	}
	return structpb.NewStructValue(all)
}

func ownedBy(composite, desired *structpb.Struct) (*structpb.Value, error) {
	uid := object.UID(composite)
	if other := object.Controller(desired); other != nil && object.Text(other, "uid") != uid {
		return nil, fmt.Errorf("it is already controlled by %s %s", object.Text(other, "kind"), object.Text(other, "name"))
	}
	var owners []*structpb.Value
	for _, owner := range object.Items(desired, "metadata", "ownerReferences") {
		owners = append(owners, typedOwner(owner.GetStructValue()))
	}
	i := slices.IndexFunc(owners, func(owner *structpb.Value) bool { return object.Text(owner.GetStructValue(), "uid") == uid })
	if i < 0 {
		return object.List(append(owners, object.ControllerReference(composite))...), nil
	}
	owners[i] = object.ControllerReference(composite)
	return object.List(owners...), nil
}

// typedOwner returns an owner reference as it comes out of Kubernetes' Go type.
func typedOwner(owner *structpb.Struct) *structpb.Value {
	fields := object.Fields{}
	for _, key := range []string{"apiVersion", "kind", "name", "uid"} {
		fields[key] = structpb.NewStringValue(object.Text(owner, key))
	}
	for _, key := range []string{"controller", "blockOwnerDeletion"} {
		if flag, ok := object.Field(owner, key).GetKind().(*structpb.Value_BoolValue); ok {
			fields[key] = structpb.NewBoolValue(flag.BoolValue)
		}
	}
	return object.Map(fields)
}

func readiness(stated fnv1.Ready, unready []string) Condition {
	switch {
	case stated == fnv1.Ready_READY_FALSE:
		return Condition{Type: "Ready", Status: "False", Reason: "Creating"}
	case stated == fnv1.Ready_READY_TRUE || len(unready) == 0:
		return Condition{Type: "Ready", Status: "True", Reason: "Available"}
	default:
		return Condition{Type: "Ready", Status: "False", Reason: "Creating", Message: "Unready resources: " + firstThree(unready)}
	}
}

func firstThree(names []string) string {
	switch {
	case len(names) > 3:
		return fmt.Sprintf("%s, and %d more", strings.Join(names[:3], ", "), len(names)-3)
	case len(names) == 3:
		return names[0] + ", " + names[1] + ", and " + names[2]
	default:
		return strings.Join(names, ", ")
	}
}
