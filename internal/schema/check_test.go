package schema

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/structpb"

	"github.com/fnpipe/fnpipe/api/crossplane"
	"github.com/fnpipe/fnpipe/config/crd"
	"github.com/fnpipe/fnpipe/internal/object"
	"github.com/fnpipe/fnpipe/internal/object/manifest"
)

func parsed(t *testing.T, text string) *structpb.Struct {
	t.Helper()
	value, err := manifest.ParseValue([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return value.GetStructValue()
}

// wantFaults demands one fault that starts with each prefix that is not empty, and no other.
func wantFaults(t *testing.T, got []string, prefixes ...string) {
	t.Helper()
	prefixes = slices.DeleteFunc(prefixes, func(prefix string) bool { return prefix == "" })
	if !slices.EqualFunc(got, prefixes, strings.HasPrefix) {
		t.Errorf("got the faults\n  %s\nwant\n  %s", strings.Join(got, "\n  "), strings.Join(prefixes, "\n  "))
	}
}

func TestKubernetesOwnKinds(t *testing.T) {
	const deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {%s selector: {matchLabels: {app: a}},
		template: {metadata: {labels: {app: %s}}, spec: {containers: [{name: a, image: a, %s}]}}}}`
	const container = "spec.template.spec.containers[0]."
	for text, want := range map[string][]string{
		fmt.Sprintf(deployment, "replicas: 2, paused: null,", "a", "resources: {limits: {cpu: 1}, requests: {cpu: 500m}}, readinessProbe: {httpGet: {port: http}}"): nil,

		fmt.Sprintf(deployment, `replicas: "2",`, "a", ""):                                    {"spec.replicas: Invalid value: must be an integer, not a string"},
		fmt.Sprintf(deployment, "replicas: 1.5,", "a", ""):                                    {"spec.replicas: Invalid value: 1.5"},
		fmt.Sprintf(deployment, "", "b", "imagee: x"):                                         {"spec.template.metadata.labels: Invalid", container + "imagee: unknown field"},
		fmt.Sprintf(deployment, "", "a", "env: [{name: A, value: 1}, {name: A}]"):             {container + "env[0].value: Invalid", container + "env[1].name: Duplicate"},
		fmt.Sprintf(deployment, "", "a", "resources: {limits: {memory: 1GB}}"):                {container + "resources.limits[memory]: Invalid value: must be a valid Quantity"},
		fmt.Sprintf(deployment, "", "a", "resources: {limits: {cpu: 1}, requests: {cpu: 2}}"): {container + "resources.requests[cpu]: Invalid"},
		fmt.Sprintf(deployment, "", "a", "volumeMounts: [{name: v, mountPath: /v}]"):          {container + "volumeMounts[0].name: Not found"},

		`{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {a: hunter2!, b/c: ""}}`:                  {"data[a]: Invalid value: must be base64", "data[b/c]: Invalid"},
		`{apiVersion: v1, kind: Namespace, metadata: {name: a.b}}`:                                           {"metadata.name: Invalid"},
		`{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {ports: [{port: 0}]}}`:                   {"spec.ports[0].port: Invalid"},
		`{apiVersion: v1, kind: Service, metadata: {name: a}, spec: {clusterIP: None}, status: {x: 1}}`:      nil,
		`{apiVersion: batch/v1beta1, kind: CronJob, metadata: {name: a}}`:                                    {"apiVersion: Kubernetes does not serve CronJob in batch/v1beta1, only in batch/v1"},
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "a:b"}, rules: []}`:         nil,
		`{apiVersion: fnpipe.dev/v1alpha1, kind: Object, metadata: {name: a}, spec: {forProvidr: {}}}`:       {"spec.forProvidr: unknown field", "spec.forProvider: Required"},
		`{apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {template: {spec: {containers: []}}}}`: {"spec.template.spec.containers: Required", "spec.template.spec.restartPolicy: Required"},
	} {
		faults, known, err := new(Store).Check(t.Context(), parsed(t, strings.ReplaceAll(text, "\t", " ")))
		if !known || err != nil || strings.Contains(fmt.Sprint(faults), "hunter2") {
			t.Errorf("%s: known %t, error %v, faults %q", text, known, err, faults)
		}
		wantFaults(t, faults, want...)
	}
}

func TestAKindWithNoSchemaHasItsMetadataChecked(t *testing.T) {
	for _, apiVersion := range []string{"v1", "apps/v1", "example.org/v1"} {
		faults, known, err := new(Store).Check(t.Context(), parsed(t, `{apiVersion: `+apiVersion+`, kind: Thing, metadata: {name: a, label: {}, labels: {a: "b c"}}, any: 1}`))
		if known || err != nil {
			t.Errorf("%s: known %t, error %v", apiVersion, known, err)
		}
		wantFaults(t, faults, "metadata.label: unknown field", "metadata.labels[a]: Invalid")
	}
}

func TestEachOwnCRDCompiles(t *testing.T) {
	files, err := fs.Glob(crd.Files, "*")
	if err != nil || len(files) != len(ownKinds().kinds) {
		t.Fatalf("%d kinds in %q: %v", len(ownKinds().kinds), files, err)
	}
	for key := range ownKinds().kinds {
		if new(Store).Structure(object.Identity{APIVersion: crossplane.OwnAPIVersion, Kind: key.kind}) == nil {
			t.Errorf("%s has no schema", key.kind)
		}
	}
}

const bucketCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: buckets.example.org
spec:
  group: example.org
  names:
    kind: Bucket
  scope: Cluster
  versions:
  - name: v1
    served: true
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, description: "--- a"}}}}
  - {name: v0, served: false}
`

func TestCRDsAsPeopleSaveThem(t *testing.T) {
	asJSON, _ := parsed(t, bucketCRD).MarshalJSON()
	unused := strings.NewReplacer("Bucket", "Broken", "served: true", "served: [").Replace(bucketCRD)
	for name, text := range map[string]string{
		"stream":   "# CRDs\n---\n" + unused + "--- # next\n" + bucketCRD + "---\nkind: ConfigMap\n",
		"Windows":  "\ufeff" + strings.ReplaceAll(unused+"---\n"+bucketCRD, "\n", "\r\n"),
		"quoted":   strings.ReplaceAll(bucketCRD, "kind: Bucket", `kind: "Bucket" # one`),
		"indented": strings.ReplaceAll(strings.ReplaceAll(bucketCRD, "\n  ", "\n    "), "metadata:", "\nmetadata:"),
		"JSON":     string(asJSON),
		"List":     "apiVersion: v1\nkind: List\nitems:\n- " + string(asJSON),
	} {
		t.Run(name, func(t *testing.T) {
			file, store := filepath.Join(t.TempDir(), "crds.yaml"), &Store{}
			if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
			if _, err := store.AddFiles(file); err != nil {
				t.Fatal(err)
			}
			for version, want := range map[string]string{"v1": "size: Invalid", "v0": "apiVersion: the CRD buckets.example.org has no version"} {
				faults, _, err := store.Check(t.Context(), parsed(t, `{apiVersion: example.org/`+version+`, kind: Bucket, metadata: {name: a}, size: big}`))
				if err != nil {
					t.Fatal(err)
				}
				wantFaults(t, faults, want)
			}
			// A CRD is not parsed until it is used.
			_, _, err := store.Check(t.Context(), parsed(t, `{apiVersion: example.org/v1, kind: Broken}`))
			if strings.Contains(text, "Broken") && !strings.Contains(fmt.Sprint(err), "crds.yaml:1") {
				t.Errorf("a broken CRD in use gave the error %v", err)
			}
		})
	}
}

func TestCheckDefinition(t *testing.T) {
	const xrd = `{apiVersion: apiextensions.crossplane.io/v2, kind: CompositeResourceDefinition, metadata: {name: apps.example.org}, spec: {
  group: example.org, names: {kind: App, plural: apps},
  versions: [{name: v1, served: true, referenceable: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {a: {type: string}}}}}}}]}}`
	const field = "spec.versions[0].schema.openAPIV3Schema.properties[spec].properties[a]."
	for _, c := range []struct{ from, to, fault, warning string }{
		{},
		{"plural: apps", "plural: applications", "metadata.name: Invalid", ""},
		{"referenceable: true", "referenceable: false", "spec.versions: Invalid", ""},
		{"group:", "claimNames: {kind: A, plural: as}, group:", "spec.claimNames: Forbidden", ""},
		{"group:", "scop: Cluster, group:", "spec.scop: unknown field", ""},
		{"type: string", "type: string, default: 1", field + "default: Invalid", ""},
		{"type: string", "description: a", field + "type: Required", ""},
		{"type: string", "type: string, required: true", field + "required: Invalid", ""},
		{"type: string", "type: string, x-kubernetes-validations: [{rule: self > 1}]", field + "x-kubernetes-validations[0].rule: Invalid", ""},
		{"type: string", "type: array, items: {type: string, maxLenght: 1}", "", field + "items.maxLenght: "},
	} {
		o, d := parsed(t, strings.Replace(xrd, c.from, c.to, 1)), &crossplane.Definition{}
		if err := decode(o, d); err != nil {
			t.Fatal(err)
		}
		faults, warnings := CheckDefinition(t.Context(), o, d)
		wantFaults(t, faults, c.fault)
		wantFaults(t, warnings, c.warning)
	}
}
