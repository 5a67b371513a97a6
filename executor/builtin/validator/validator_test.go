package validator

import (
	"testing"

	"github.com/fnpipe/fnpipe/function"
	"github.com/fnpipe/fnpipe/internal/builtin"
	"github.com/fnpipe/fnpipe/internal/testkit/krmtest"
)

const (
	misspelt = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, dta: {on: 1}}\n"
	widget   = "{apiVersion: x.io/v1, kind: Widget, metadata: {name: w}, size: 7}\n"
	crd      = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.x.io}
spec:
  group: x.io
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
  - name: v1
    served: true
    storage: true
    schema: {openAPIV3Schema: {type: object, properties: {size: {type: integer, x-kubernetes-validations: [{rule: self < 5, message: too large}]}}}}
`
)

func standIn(id string) builtin.Definition {
	return builtin.Definition{ID: id, Releases: []builtin.Release{"v0.1.0"}, KRM: func(builtin.Release) function.KRM { return For(id) }}
}

func TestConfig(t *testing.T) {
	set := krmtest.ConfigMap
	krmtest.Run(t, standIn("kubeconform"), []krmtest.Case{
		{Name: "an unknown field warns", File: misspelt, Reports: "unknown field warning"},
		{Name: "strict", Config: set("{strict: 'true'}"), File: misspelt, Error: "would refuse 1 resource"},
		{Name: "strict at the top", Config: krmtest.Config("Kubeconform", "strict: true"), File: misspelt, Error: "would refuse"},
		{Name: "a rule of the API server", Exception: true, File: "{apiVersion: v1, kind: Namespace, metadata: {name: a.b}}\n", Error: "would refuse"},
		{Name: "a CRD beside it", Exception: true, File: widget + crd, Reports: "too large", Error: "would refuse 1 resource"},
		{Name: "no schema", Exception: true, File: widget, Error: "no schema for Widget of x.io/v1"},
		{Name: "ignored", Config: set("{ignore_missing_schemas: 'true'}"), File: widget, Reports: "not checked"},
		{Name: "skipped", Config: set("{skip_kinds: 'Pod, x.io/v1/Widget,ConfigMap', strict: 'true'}"), File: widget + "---\n" + misspelt},
		{Name: "not for a cluster", Reports: "checked 0 resources", File: `
{apiVersion: kpt.dev/v1, kind: Kptfile, metadata: {name: p}}
---
{apiVersion: kustomize.config.k8s.io/v1beta1, kind: Kustomization}
---
{apiVersion: x.io/v1, kind: Values, metadata: {name: v, annotations: {config.kubernetes.io/local-config: "true"}}}
`},
		{Name: "Kubernetes' own location", Config: set("{schema_location: default, additional_schema_locations: 'file:///crds'}"), File: misspelt},
		{Name: "another location", Exception: true, Config: set("{schema_location: 'file:///mine'}"), File: misspelt, Error: "schema_location is not read"},
		{Name: "a further location that matters", Exception: true, File: widget, Error: "may have the schema of Widget",
			Config: set("{additional_schema_locations: 'file:///crds', ignore_missing_schemas: 'true'}")},
		{Name: "misspelt key", Exception: true, Config: set("{strcit: 'true'}"), Error: `unknown key "strcit"`},
		{Name: "no boolean", Exception: true, Config: set("{strict: sure}"), Error: "must be true or false"},
	})
	krmtest.Run(t, standIn("kubeval"), []krmtest.Case{{Name: "kubeval fails too", File: widget, Error: "no schema for Widget"}})
}
