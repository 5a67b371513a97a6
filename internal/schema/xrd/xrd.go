package xrd

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// maxName is the longest name of a composite resource, which must fit in a label.
const maxName = 63

// Type is a definition with its schemas compiled. It is safe for concurrent use.
type Type struct {
	*crossplane.Definition
	// UncheckedRules counts the CEL rules, which are not evaluated.
	UncheckedRules int

	schemas map[string]*schema // by apiVersion
}

// Compile checks a definition and prepares its schemas.
func Compile(definition *crossplane.Definition) (*Type, error) {
	spec := definition.Spec
	if spec.Group == "" || spec.Names.Kind == "" || len(spec.Versions) == 0 {
		return nil, errors.New("it needs spec.group, spec.names.kind and spec.versions")
	}
	t := &Type{Definition: definition, schemas: map[string]*schema{}}
	if scope := t.Scope(); !t.Legacy() && scope != crossplane.ScopeCluster && scope != crossplane.ScopeNamespaced {
		return nil, fmt.Errorf("spec.scope must be Namespaced, Cluster or LegacyCluster, not %q", scope)
	}
	for _, version := range spec.Versions {
		declared, rules, err := parseSchema(version.Schema.OpenAPIV3Schema)
		if err != nil {
			return nil, fmt.Errorf("the schema of version %s: %w", version.Name, err)
		}
		t.UncheckedRules += rules
		t.schemas[spec.Group+"/"+version.Name] = t.withOwnFields(declared)
	}
	return t, nil
}

// Legacy reports whether the type is that of Crossplane v1. It is false for nil.
func (t *Type) Legacy() bool { return t != nil && t.Scope() == crossplane.ScopeLegacyCluster }

// HasConnectionSecret reports whether the type can have a connection Secret, which
// in Crossplane only a legacy one can. It is false for nil.
func (t *Type) HasConnectionSecret() bool {
	return t.Legacy() || t != nil && t.APIVersion == crossplane.OwnAPIVersion
}

// withOwnFields builds the whole schema from the declared spec and status.
func (t *Type) withOwnFields(declared *schema) *schema {
	settings := anything()
	settings.Type, settings.Properties = "object", map[string]*schema{}
	if policy := t.Spec.DefaultCompositionUpdatePolicy; policy != "" {
		settings.Properties["compositionUpdatePolicy"] = &schema{Type: "string", fallback: structpb.NewStringValue(policy)}
	}
	spec := withFields(declared.Properties["spec"])
	status := withFields(declared.Properties["status"], "conditions", "lastHandledReconcileAt", "crossplane")
	if t.Legacy() {
		spec = withFields(spec, "compositionRef", "compositionSelector", "compositionRevisionRef", "compositionRevisionSelector",
			"compositionUpdatePolicy", "claimRef", "resourceRefs", "writeConnectionSecretToRef", "publishConnectionDetailsTo", "environmentConfigRefs")
		status = withFields(status, "connectionDetails", "claimConditionTypes")
		maps.Copy(spec.Properties, settings.Properties)
	} else {
		spec.Properties["crossplane"] = settings
		if t.HasConnectionSecret() && spec.Properties["writeConnectionSecretToRef"] == nil {
			spec = withFields(spec, "writeConnectionSecretToRef")
		}
	}
	root := withFields(nil, "apiVersion", "kind", "metadata")
	root.Properties["spec"], root.Properties["status"] = spec, status
	return root
}

// withFields returns an object's schema that also admits anything under the names.
func withFields(base *schema, names ...string) *schema {
	s := schema{}
	if base != nil {
		s = *base
	}
	// Crossplane does not carry a default of the whole spec or status into the CRD.
	s.Type, s.fallback, s.Properties = "object", nil, maps.Collect(maps.All(s.Properties))
	for _, name := range names {
		s.Properties[name] = anything()
	}
	return &s
}

// InvalidError lists all that is wrong with a composite resource, each as "path: fault".
type InvalidError struct {
	Definition string
	Violations []string
}

func (e *InvalidError) Error() string {
	return fmt.Sprintf("it is not valid under the XRD %s:\n  %s", e.Definition, strings.Join(e.Violations, "\n  "))
}

// Admit returns a composite resource with its defaults and without its unknown
// fields, whose paths it lists even if the resource is invalid.
func (t *Type) Admit(composite *structpb.Struct) (admitted *structpb.Struct, unknown []string, err error) {
	id := object.Identify(composite)
	root, ok := t.schemas[id.APIVersion]
	if !ok {
		return nil, nil, fmt.Errorf("the XRD %s has no version %s, only %s",
			t.Metadata.Name, id.APIVersion, strings.Join(slices.Sorted(maps.Keys(t.schemas)), ", "))
	}
	value := root.normalize(structpb.NewStructValue(composite), "", &unknown)
	admitted = value.GetStructValue()

	var v validator
	v.check(root, value, "")
	if spec := root.Properties["spec"]; admitted.GetFields()["spec"] == nil {
		v.check(spec, spec.normalize(object.Map(nil), "spec", new([]string)), "spec")
	}
	if len(id.Name) > maxName {
		v.failf("metadata.name", "must have at most %d characters, not %d", maxName, len(id.Name))
	}
	slices.Sort(unknown)
	if slices.Sort(v.violations); len(v.violations) > 0 {
		return nil, unknown, &InvalidError{Definition: t.Metadata.Name, Violations: slices.Compact(v.violations)}
	}
	return admitted, unknown, nil
}

// ComposedAs returns the apiVersion in which a cluster composes the type, or ""
// if it takes a webhook to get there.
func (t *Type) ComposedAs() string {
	for _, version := range t.Spec.Versions {
		if version.Referenceable && t.Spec.Conversion.Strategy != "Webhook" {
			return t.Spec.Group + "/" + version.Name
		}
	}
	return ""
}
