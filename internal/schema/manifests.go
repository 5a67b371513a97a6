package schema

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync"

	"google.golang.org/protobuf/types/known/structpb"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	extv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	crdvalidation "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/internal/object"
)

// These have every field of Crossplane's manifests. Package crossplane has those that fnpipe reads, and its own.
type (
	manifestOf[Spec any] struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     Spec              `json:"spec"`
		Status   any               `json:"status"`
	}
	compositionSpec struct {
		CompositeTypeRef crossplane.TypeReference `json:"compositeTypeRef"`
		Mode             string                   `json:"mode"`
		Pipeline         []pipelineStep           `json:"pipeline"`
		SecretsNamespace string                   `json:"writeConnectionSecretsToNamespace"`
	}
	pipelineStep struct {
		Step         string                   `json:"step"`
		FunctionRef  crossplane.NameReference `json:"functionRef"`
		Input        map[string]any           `json:"input"`
		Credentials  []crossplane.Credential  `json:"credentials"`
		Requirements crossplane.Requirements  `json:"requirements"`
	}
	definitionSpec struct {
		Group          string                              `json:"group"`
		Names          extv1.CustomResourceDefinitionNames `json:"names"`
		ClaimNames     extv1.CustomResourceDefinitionNames `json:"claimNames"`
		Scope          string                              `json:"scope"`
		Versions       []definitionVersion                 `json:"versions"`
		Conversion     extv1.CustomResourceConversion      `json:"conversion"`
		SecretKeys     []string                            `json:"connectionSecretKeys"`
		Default        crossplane.NameReference            `json:"defaultCompositionRef"`
		Enforced       crossplane.NameReference            `json:"enforcedCompositionRef"`
		UpdatePolicy   string                              `json:"defaultCompositionUpdatePolicy"`
		DeletePolicy   string                              `json:"defaultCompositeDeletePolicy"`
		RevisionChoice metav1.LabelSelector                `json:"defaultCompositionRevisionSelector"`
		Metadata       struct {
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
	}
	definitionVersion struct {
		Name               string                                 `json:"name"`
		Referenceable      bool                                   `json:"referenceable"`
		Served             bool                                   `json:"served"`
		Deprecated         bool                                   `json:"deprecated"`
		DeprecationWarning string                                 `json:"deprecationWarning"`
		Schema             crossplane.VersionSchema               `json:"schema"`
		Columns            []extv1.CustomResourceColumnDefinition `json:"additionalPrinterColumns"`
		Subresources       extv1.CustomResourceSubresources       `json:"subresources"`
	}
)

var manifestRules = sync.OnceValue(func() rules {
	combined := rules{
		reflect.TypeFor[compositionSpec](): all(required("compositeTypeRef", "pipeline"), enum("mode", "Pipeline"),
			func(w *walker, o *structpb.Struct) { w.unique(o, "pipeline", "step") }),
		reflect.TypeFor[pipelineStep]():                checkStep,
		reflect.TypeFor[crossplane.TypeReference]():    required("apiVersion", "kind"),
		reflect.TypeFor[crossplane.NameReference]():    required("name"),
		reflect.TypeFor[crossplane.Credential]():       all(required("name", "source"), enum("source", "None", "Secret")),
		reflect.TypeFor[crossplane.SecretReference]():  required("namespace", "name"),
		reflect.TypeFor[crossplane.RequiredResource](): required("requirementName", "apiVersion", "kind"),
		reflect.TypeFor[crossplane.RequiredSchema]():   required("requirementName", "apiVersion", "kind"),
		reflect.TypeFor[definitionSpec](): all(enum("defaultCompositionUpdatePolicy", "Automatic", "Manual"),
			enum("defaultCompositeDeletePolicy", "Background", "Foreground")),
		reflect.TypeFor[definitionVersion](): required("name", "served", "referenceable"),
	}
	maps.Copy(combined, nativeRules())
	return combined
})

func checkStep(w *walker, o *structpb.Struct) {
	w.require(o, "step", "functionRef")
	w.unique(o, "credentials", "name")
	if object.Child(o, "input") != nil {
		w.require(o, "input.apiVersion", "input.kind")
	}
}

// checkManifest holds one of fnpipe's manifests to its CRD, and one of Crossplane's to a Go type.
func checkManifest[Spec any](ctx context.Context, o *structpb.Struct, versions ...string) []string {
	if object.Identify(o).Group() == crossplane.OwnGroup {
		faults, _, err := ownKinds().Check(ctx, o)
		if err != nil {
			return []string{err.Error()}
		}
		return faults
	}
	w := &walker{rules: manifestRules()}
	w.walkStruct(o, reflect.TypeFor[manifestOf[Spec]]())
	w.format(o, validation.IsDNS1123Subdomain, "metadata", "name")
	w.oneOf(o, "apiVersion", versions...)
	return w.sorted()
}

// CheckComposition lists why a cluster would refuse a Composition, and what only some would.
func CheckComposition(ctx context.Context, o *structpb.Struct) (faults, warnings []string) {
	for _, field := range []string{"patchSets", "publishConnectionDetailsWithStoreConfigRef", "resources"} {
		if object.Field(o, "spec", field) != nil && object.Identify(o).Group() != crossplane.OwnGroup {
			o, warnings = object.Set(o, nil, "spec", field), append(warnings, "spec."+field+": only Crossplane v1 accepts this field")
		}
	}
	return checkManifest[compositionSpec](ctx, o, crossplane.APIExtensionsGroup+"/v1"), warnings
}

// CheckDefinition lists why a cluster would refuse an XRD, or the CRD that is made of it.
// Its warnings are the keywords that a schema cannot have, which Crossplane drops.
func CheckDefinition(ctx context.Context, o *structpb.Struct, d *crossplane.Definition) (faults, warnings []string) {
	const v1, v2 = crossplane.APIExtensionsGroup + "/v1", crossplane.APIExtensionsGroup + "/v2"
	w := &walker{faults: checkManifest[definitionSpec](ctx, o, v1, v2)}
	if d.APIVersion == v2 {
		w.oneOf(o, "spec.scope", crossplane.ScopeNamespaced, crossplane.ScopeCluster)
	}
	for _, field := range []string{"claimNames", "connectionSecretKeys"} {
		if object.Field(o, "spec", field) != nil && !d.Legacy() && d.APIVersion != crossplane.OwnAPIVersion {
			w.fault("spec."+field, "Forbidden: only an XRD of the scope LegacyCluster may have it")
		}
	}
	referenceable := 0
	for i, version := range d.Spec.Versions {
		if version.Referenceable {
			referenceable++
		}
		path, written := fmt.Sprintf("spec.versions[%d]", i), object.Items(o, "spec", "versions")[i].GetStructValue()
		keywords := &walker{}
		keywords.enter(step{key: path + ".schema.openAPIV3Schema"}, object.Field(written, "schema", "openAPIV3Schema"), reflect.TypeFor[node]())
		malformed := false
		for _, fault := range keywords.sorted() {
			if at, unknown := strings.CutSuffix(fault, unknownField); unknown {
				warnings = append(warnings, at+": a schema has no such keyword, so it has no effect")
			} else {
				w.faults, malformed = append(w.faults, fault), true
			}
		}
		if !malformed {
			w.faults = append(w.faults, checkVersion(ctx, o, d, i)...)
		}
	}
	if referenceable != 1 {
		w.fault("spec.versions", "Invalid value: exactly one version must be referenceable, not %d", referenceable)
	}
	return w.sorted(), warnings
}

// checkVersion has the API server judge a CRD with one of an XRD's versions, the cost of its CEL rules included.
func checkVersion(ctx context.Context, o *structpb.Struct, d *crossplane.Definition, i int) (faults []string) {
	path := fmt.Sprintf("spec.versions[%d]", i)
	whole, err := ofVersion(d, d.Spec.Versions[i])
	if err != nil {
		return []string{path + ".schema: " + err.Error()}
	}
	var written manifestOf[definitionSpec]
	if decode(o, &written) != nil {
		return nil // The field of the wrong type has been reported.
	}
	version := written.Spec.Versions[i]
	crd := &extv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: d.Metadata.Name, Annotations: written.Spec.Metadata.Annotations}}
	crd.Spec = extv1.CustomResourceDefinitionSpec{
		Group: d.Spec.Group, Names: written.Spec.Names, Scope: extv1.ClusterScoped,
		Versions: []extv1.CustomResourceDefinitionVersion{{
			Name: version.Name, Served: true, Storage: true, AdditionalPrinterColumns: version.Columns,
			Schema: &extv1.CustomResourceValidation{OpenAPIV3Schema: whole},
		}},
	}
	return judgeCRD(ctx, crd, path)
}

// checkCRD has the API server judge a CRD whose fields are of the right types.
func checkCRD(ctx context.Context, o *structpb.Struct) []string {
	crd := &extv1.CustomResourceDefinition{}
	if err := decode(o, crd); err != nil {
		return []string{"spec: Invalid value: " + err.Error()}
	}
	// A client sends none of these, or the server takes them off.
	crd.ObjectMeta = metav1.ObjectMeta{Name: crd.Name, Annotations: crd.Annotations}
	return (&walker{faults: judgeCRD(ctx, crd, "spec.versions[0]")}).sorted()
}

// judgeCRD is given the path under which the CRD's first version is written.
func judgeCRD(ctx context.Context, crd *extv1.CustomResourceDefinition, path string) (faults []string) {
	extv1.SetObjectDefaults_CustomResourceDefinition(crd)
	var internal apiextensions.CustomResourceDefinition
	if err := extv1.Convert_v1_CustomResourceDefinition_To_apiextensions_CustomResourceDefinition(crd, &internal, nil); err != nil {
		return []string{path + ": " + err.Error()}
	}
	// What all versions of a CRD share has a path of its own.
	paths := strings.NewReplacer("spec.validation.", path+".schema.", "spec.additionalPrinterColumns", path+".additionalPrinterColumns",
		"spec.subresources", path+".subresources", "spec.versions[0]", path, "spec.version:", path+".name:")
	for _, fault := range crdvalidation.ValidateCustomResourceDefinition(ctx, &internal) {
		if !strings.HasPrefix(fault.Field, "status.") { // which only repeats a fault of the spec
			faults = append(faults, paths.Replace(describeWithoutValue(fault)))
		}
	}
	return faults
}
