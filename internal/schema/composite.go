package schema

import (
	"cmp"
	"maps"
	"strconv"

	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/fnpipe/fnpipe/api/crossplane"
)

// maxName lets the name of a composite resource be a label's value.
const maxName = 63

type (
	node       = extv1.JSONSchemaProps
	properties = map[string]node
)

// OfComposite returns the schema of a definition's CRD: the spec and status that
// one of its versions declares, if any, and the fields that every composite resource has.
func OfComposite(d *crossplane.Definition, version *extv1.CustomResourceValidation) *extv1.JSONSchemaProps {
	var declared node
	if version != nil && version.OpenAPIV3Schema != nil {
		declared = *version.OpenAPIV3Schema
	}
	own := d.APIVersion == crossplane.OwnAPIVersion
	settings, reports := ownFields()
	if !own {
		addCrossplaneFields(d, settings, reports)
	}
	if !d.Legacy() {
		settings = properties{"crossplane": with(node{Description: "How this resource is composed."}, settings)}
	}
	spec, status := with(declared.Properties["spec"], settings), with(declared.Properties["status"], reports)
	if !own {
		spec.AdditionalProperties, status.AdditionalProperties = nil, nil // Crossplane leaves it out.
	}
	if _, taken := spec.Properties["writeConnectionSecretToRef"]; own && !taken {
		spec.Properties["writeConnectionSecretToRef"] = secretRef(d.Scope())
	}
	name := declared.Properties["metadata"].Properties["name"]
	name.Type, name.MaxLength = "string", new(min(*cmp.Or(name.MaxLength, new(int64(maxName))), maxName))

	root := with(node{Description: declared.Description, XValidations: declared.XValidations}, texts("apiVersion", "kind"))
	if len(spec.Required) > 0 || len(spec.XValidations) > 0 {
		root.Required = []string{"spec"}
	} else if own {
		// The defaults within a spec apply only if there is one.
		spec.Default = &extv1.JSON{Raw: []byte("{}")}
	}
	root.Properties["metadata"] = with(node{}, properties{"name": name})
	root.Properties["spec"], root.Properties["status"] = spec, status
	return &root
}

// ownFields returns what fnpipe's controller keeps in a spec and in a status.
func ownFields() (settings, reports properties) {
	condition := texts("type", "status", "reason", "message")
	condition["lastTransitionTime"] = node{Type: "string", Format: "date-time"}
	condition["observedGeneration"] = node{Type: "integer", Format: "int64"}
	labels := node{Type: "object", AdditionalProperties: &extv1.JSONSchemaPropsOrBool{Allows: true, Schema: &node{Type: "string"}}}
	settings = properties{
		"compositionRef":              with(node{}, texts("name"), "name"),
		"compositionSelector":         with(node{}, properties{"matchLabels": labels}, "matchLabels"),
		"compositionUpdatePolicy":     {Type: "string", Enum: []extv1.JSON{quoted("Automatic"), quoted("Manual")}},
		"compositionRevisionRef":      with(node{}, properties{"name": {Type: "string"}, "wasSynced": {Type: "boolean"}}, "name"),
		"compositionRevisionSelector": with(node{}, properties{"matchLabels": labels}, "matchLabels"),
		"resourceRefs":                listOf(with(node{}, texts("apiVersion", "kind", "namespace", "name", "resourceName"), "apiVersion", "kind"), "atomic"),
	}
	return settings, properties{
		"conditions": listOf(with(node{}, condition, "type", "status", "reason", "lastTransitionTime"), "map", "type"),
		"fnpipe":     {Type: "object", XPreserveUnknownFields: new(true), Description: "What the controller remembers of its last pass."},
	}
}

// addCrossplaneFields leaves open what differs among Crossplane's releases.
func addCrossplaneFields(d *crossplane.Definition, settings, reports properties) {
	policy := settings["compositionUpdatePolicy"]
	if d.Spec.DefaultCompositionUpdatePolicy != "" {
		policy.Default = new(quoted(d.Spec.DefaultCompositionUpdatePolicy))
	}
	settings["compositionUpdatePolicy"] = policy
	settings["compositionRevisionRef"] = settings["compositionRef"]
	settings["resourceRefs"].Items.Schema.XPreserveUnknownFields = new(true)
	// A condition in a file is often a mock, with no time or reason.
	reports["conditions"].Items.Schema.Required = []string{"type"}

	anything := node{XPreserveUnknownFields: new(true)}
	reports["lastHandledReconcileAt"], reports["crossplane"] = anything, anything
	if d.Legacy() {
		settings["claimRef"] = with(node{}, texts("apiVersion", "kind", "namespace", "name"))
		settings["writeConnectionSecretToRef"] = with(node{}, texts("name", "namespace"))
		settings["publishConnectionDetailsTo"], settings["environmentConfigRefs"] = anything, anything
		reports["connectionDetails"], reports["claimConditionTypes"] = anything, anything
	}
}

func secretRef(scope string) node {
	if scope == crossplane.ScopeNamespaced {
		return with(node{}, texts("name"), "name")
	}
	return with(node{}, texts("name", "namespace"), "name", "namespace")
}

// with returns the schema of an object that has further fields, and no default of its own.
func with(base node, fields properties, required ...string) node {
	all := properties{}
	maps.Copy(all, base.Properties)
	maps.Copy(all, fields)
	base.Type, base.Default, base.Properties, base.Required = "object", nil, all, append(base.Required, required...)
	return base
}

func texts(names ...string) properties {
	fields := properties{}
	for _, name := range names {
		fields[name] = node{Type: "string"}
	}
	return fields
}

func listOf(item node, listType string, keys ...string) node {
	return node{Type: "array", Items: &extv1.JSONSchemaPropsOrArray{Schema: &item}, XListType: &listType, XListMapKeys: keys}
}

func quoted(word string) extv1.JSON { return extv1.JSON{Raw: []byte(strconv.Quote(word))} }
